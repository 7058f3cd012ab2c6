/* Counts each process's stacks that pass through the interpreter. */
#include "libsym/input/perf/embedded_python.h"

#include "formats/base/text.h"

enum {
    /* A program may start an interpreter that it never gives work. */
    PERCENT_THAT_SHOWS_USE = 1,
};

struct stack_tally {
    uint64_t all;
    uint64_t in_interpreter;
};

static bool is_in_doubt(const struct process *process)
{
    return process->maps_python && !process->is_python;
}

static bool has_process_in_doubt(const struct process_table *table)
{
    for (uint32_t i = 0; i < table->processes.count; i++) {
        if (is_in_doubt(&table->processes.items[i]))
            return true;
    }
    return false;
}

/* A stack's parent is in an earlier row. */
static void mark_stacks(const struct recording *recording, const struct raw_stacks *raw,
                        bool *is_in_interpreter)
{
    for (uint32_t i = 0; i < raw->stacks.count; i++) {
        uint32_t parent = raw->stacks.items[i].parent;
        const struct location *location = &raw->locations.items[raw->stacks.items[i].frame];
        is_in_interpreter[i] = (parent != NO_INDEX && is_in_interpreter[parent]) ||
                               (location->kind == LOCATION_MODULE &&
                                recording->session->modules.modules.items[location->owner].is_interpreter);
    }
}

static void judge_processes(struct process_table *table, const struct selection *selection,
                            const bool *is_in_interpreter, struct stack_tally *tallies)
{
    for (uint32_t i = 0; i < selection->records.count; i++) {
        const struct wanted_record *record = &selection->records.items[i];
        if (record->process == NO_INDEX || record->stack == NO_INDEX)
            continue;
        tallies[record->process].all++;
        tallies[record->process].in_interpreter += is_in_interpreter[record->stack];
    }
    for (uint32_t i = 0; i < table->processes.count; i++)
        table->processes.items[i].is_python |=
            text_percent(tallies[i].in_interpreter, tallies[i].all) >= PERCENT_THAT_SHOWS_USE;
}

bool find_embedded_pythons(struct recording *recording, const struct selection *selection,
                           const struct raw_stacks *raw)
{
    if (raw->stacks.count == 0 || !has_process_in_doubt(&recording->session->processes))
        return true;
    bool *is_in_interpreter = calloc(raw->stacks.count, sizeof *is_in_interpreter);
    struct stack_tally *tallies = calloc(recording->session->processes.processes.count, sizeof *tallies);
    bool ok = is_in_interpreter && tallies;
    if (ok) {
        mark_stacks(recording, raw, is_in_interpreter);
        judge_processes(&recording->session->processes, selection, is_in_interpreter, tallies);
    }
    free(is_in_interpreter);
    free(tallies);
    return ok;
}
