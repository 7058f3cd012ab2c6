/* Applies changes to the processes, and notes what their mappings say of them. */
#include "libsym/resolve/session.h"

#include <ctype.h>

#include "formats/base/text.h"
#include "libsym/jit/names.h"

void session_start(struct session *session, const struct options *options, struct string_table *strings,
                   struct report *report)
{
    *session = (struct session){
        .options = options,
        .report = report,
        .processes = {.strings = strings},
        .modules = {.options = &options->native, .report = report},
        .jit = {.options = &options->jit, .table = &session->processes, .report = report},
        .kernel_module = NO_INDEX,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
}

/* CPython's own files are called python3.13, libpython3.13.so.1.0 and the like. */
static void note_python(struct process *process, struct module *module)
{
    bool is_library = text_starts_with(module->name, "lib");
    const char *name = module->name + (is_library ? strlen("lib") : 0);
    const char *version = text_starts_with(name, "python") ? name + strlen("python") : NULL;
    if (!version || (*version && !isdigit((unsigned char)*version)))
        return;
    module->is_interpreter = true;
    process->maps_python = true;
    process->is_python |= !is_library;
    if (process->python_minor_version == 0 && text_starts_with(version, "3."))
        process->python_minor_version = (unsigned)strtoul(version + strlen("3."), NULL, 10);
}

static bool apply_to_process(struct session *session, const struct change *change)
{
    uint32_t index = processes_current(&session->processes, change->pid);
    if (index == NO_INDEX)
        return false;
    struct process *process = &session->processes.processes.items[index];
    if (change->kind == CHANGE_DUMP) {
        process->dump_path = change->text;
        process->dump_time = change->time;
        return true;
    }
    if (mapping_holds_jit_code(&change->mapping)) {
        process->maps_anonymous_code = true;
        process->has_anonymous_code = true;
    }
    if (change->mapping.module != NO_INDEX) {
        struct module *module = &session->modules.modules.items[change->mapping.module];
        module->is_program |= process->forked_from == NO_INDEX && process->space.mappings.count == 0;
        note_python(process, module);
        if (!process->runtime)
            process->runtime = jit_runtime_of_module(module->name);
        module->runtime = process->runtime;
        if (module->identity.kind == MODULE_VDSO && process->replaced != NO_INDEX &&
            process->loaded_time == 0)
            process->loaded_time = change->time;
    }
    return processes_add_mapping(&session->processes, index, &change->mapping);
}

bool session_apply(struct session *session, const struct change *change)
{
    struct process_table *table = &session->processes;
    session->change_count++;
    switch (change->kind) {
    case CHANGE_MAPPING:
        return change->pid == KERNEL_PID ? processes_add_mapping(table, KERNEL_SPACE, &change->mapping)
                                         : apply_to_process(session, change);
    case CHANGE_DUMP:
        return apply_to_process(session, change);
    case CHANGE_EXEC:
        return processes_exec(table, change->time, change->pid, change->tid) &&
               processes_rename(table, change->pid, change->tid, change->text);
    case CHANGE_NAME:
        return processes_rename(table, change->pid, change->tid, change->text);
    case CHANGE_FORK:
        return processes_fork(table, change->time, change->parent.pid, change->parent.tid, change->pid,
                              change->tid);
    case CHANGE_EXIT:
        return processes_exit(table, change->time, change->pid, change->tid);
    }
    return true;
}

uint32_t session_place_sample(struct session *session, uint64_t time, int32_t pid, int32_t tid,
                              bool is_in_user_code)
{
    struct process_table *table = &session->processes;
    uint32_t thread = processes_current_thread(table, pid, tid);
    if (thread == NO_INDEX)
        return NO_INDEX;
    struct process *process = &table->processes.items[table->threads.items[thread].process];
    process->samples++;
    if (is_in_user_code && process->first_user_time == 0)
        process->first_user_time = time;
    return thread;
}

void session_free(struct session *session)
{
    raw_stacks_free(&session->raw);
    derived_rules_free(&session->derived);
    jit_set_free(&session->jit);
    modules_free(&session->modules);
    processes_free(&session->processes);
}
