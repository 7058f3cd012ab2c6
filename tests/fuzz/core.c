/* A core file: its notes, and the images, objects, line tables and stacks of the CPython in it. */
#include "tests/fuzz/support/target.h"

#include "libsym/python/tasks.h"

static void read_threads(struct python_process *process)
{
    struct thread_table *table = &process->threads;
    if (threads_look(table) != THREADS_LISTED)
        return;
    for (uint32_t i = 0; i < table->threads.count; i++) {
        python_process_read(process, &table->threads.items[i]);
        FUZZ_REQUIRE(process->stack.count >= process->frames.count);
        threads_read_name(table, &table->threads.items[i], &process->watch->profile->strings);
    }
    struct task_table tasks = {.process = process, .wants_description = true};
    struct error err;
    if (tasks_check_version(process, &err) == 0 && tasks_find_asyncio(&tasks, &err) == 0 &&
        tasks_read(&tasks))
        tasks_link(&tasks);
    tasks_free(&tasks);
}

void fuzz_one(struct bytes input)
{
    struct options options = {0};
    struct report report = {0};
    struct profile profile = {0};
    struct python_watch watch = {
        .profile = &profile, .wants_native = true, .wants_locals = true, .may_stop = true};
    struct error err;
    session_start(&watch.session, &options, &profile.strings, &report);
    struct target *target = core_target_open("core", input, &watch.session.modules, &err);
    if (target) {
        struct python_process process;
        if (python_process_open(&process, &watch, target, &err) == RUNTIME_FOUND)
            read_threads(&process);
        python_process_close(&process);
    }
    session_free(&watch.session);
    profile_free(&profile);
    report_free(&report);
}
