/* Applies a recording's changes in time order, and gives each sample its thread as of its time. */
#include "formats/base/limits.h"
#include "formats/base/sort.h"
#include "libsym/input/perf/execs.h"
#include "libsym/input/perf/recording.h"
#include "libsym/jit/names.h"
#include "libsym/process/python_names.h"

static void note_python(struct process *process, const struct module *module)
{
    enum python_file file = python_file_named(module->name);
    if (file == NOT_PYTHON)
        return;
    process->maps_python = true;
    process->is_python |= file == PYTHON_PROGRAM;
    if (process->python_minor_version == 0)
        process->python_minor_version = python_minor_version(module->name);
}

static bool apply_to_process(struct recording *recording, const struct change *change)
{
    uint32_t index = processes_current(&recording->processes, change->pid);
    if (index == NO_INDEX)
        return false;
    struct process *process = &recording->processes.processes.items[index];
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
        struct module *module = &recording->modules.modules.items[change->mapping.module];
        note_python(process, module);
        if (!process->runtime)
            process->runtime = jit_runtime_of_module(module->name);
        module->runtime = process->runtime;
        if (module->identity.kind == MODULE_VDSO && process->replaced != NO_INDEX &&
            process->loaded_time == 0)
            process->loaded_time = change->time;
    }
    return processes_add_mapping(&recording->processes, index, &change->mapping);
}

static bool apply(struct recording *recording, const struct change *change)
{
    struct process_table *table = &recording->processes;
    switch (change->kind) {
    case CHANGE_MAPPING:
        return change->pid == KERNEL_PID ? processes_add_mapping(table, KERNEL_SPACE, &change->mapping)
                                         : apply_to_process(recording, change);
    case CHANGE_DUMP:
        return apply_to_process(recording, change);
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

static bool apply_up_to(struct recording *recording, uint64_t time, uint32_t *next)
{
    for (; *next < recording->changes.count && recording->changes.items[*next].time <= time; (*next)++) {
        if (!apply(recording, &recording->changes.items[*next]))
            return false;
    }
    return true;
}

static bool place_sample(struct process_table *table, struct sample_head *sample)
{
    sample->thread = processes_current_thread(table, sample->pid, sample->tid);
    if (sample->thread == NO_INDEX)
        return false;
    const struct profile_thread *thread = &table->threads.items[sample->thread];
    sample->thread_name = thread->name;
    struct process *process = &table->processes.items[thread->process];
    process->samples++;
    if (sample->user_address && process->first_user_time == 0)
        process->first_user_time = sample->time;
    return true;
}

static bool replay_up_to(struct recording *recording, uint64_t time, uint32_t *next_switch,
                         uint32_t *next_change)
{
    for (; *next_switch < recording->switches.count && recording->switches.items[*next_switch].time <= time;
         (*next_switch)++) {
        struct context_switch *change = &recording->switches.items[*next_switch];
        if (!apply_up_to(recording, change->time, next_change))
            return false;
        change->thread = processes_current_thread(&recording->processes, change->pid, change->tid);
        if (change->thread == NO_INDEX)
            return false;
    }
    return apply_up_to(recording, time, next_change);
}

bool recording_replay(struct recording *recording)
{
    if (!vector_sort_by_key(&recording->changes) || !vector_sort_by_key(&recording->switches) ||
        !find_unflagged_execs(recording))
        return false;
    uint32_t next_switch = 0;
    uint32_t next_change = 0;
    for (uint32_t i = 0; i < recording->samples.count; i++) {
        struct sample_head *sample = &recording->samples.items[i];
        if (!replay_up_to(recording, sample->time, &next_switch, &next_change) ||
            !place_sample(&recording->processes, sample))
            return false;
    }
    if (!replay_up_to(recording, NO_TIME, &next_switch, &next_change))
        return false;
    vector_free(&recording->changes);
    if (recording->processes.disinherited)
        report_warn(recording->report, WARNING_FORKS_TOO_DEEP,
                    "%s: more than %d forks follow one another with no exec, so the code that the later "
                    "processes inherited has no names",
                    recording->input->path, MOST_GENERATIONS);
    return processes_index(&recording->processes);
}
