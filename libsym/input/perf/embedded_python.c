/* Counts each process's stacks that pass through the interpreter. */
#include "libsym/input/perf/stacks.h"

#include "formats/base/text.h"

enum {
    /* A program may start an interpreter that it never gives work. */
    PERCENT_THAT_SHOWS_USE = 1,
};

struct stack_tally {
    uint64_t all;
    uint64_t in_interpreter;
};

static bool has_process_in_doubt(const struct process_table *table)
{
    for (uint32_t i = 0; i < table->processes.count; i++) {
        if (table->processes.items[i].maps_python && !table->processes.items[i].is_python)
            return true;
    }
    return false;
}

/* A stack's parent is in an earlier row. */
static void mark_stacks(const struct session *session, bool *is_in_interpreter)
{
    const struct raw_stacks *raw = &session->raw;
    for (uint32_t i = 0; i < raw->stacks.count; i++) {
        uint32_t parent = raw->stacks.items[i].parent;
        const struct location *location = &raw->locations.items[raw->stacks.items[i].frame];
        is_in_interpreter[i] = (parent != NO_INDEX && is_in_interpreter[parent]) ||
                               (location->kind == LOCATION_MODULE &&
                                session->modules.modules.items[location->owner].is_interpreter);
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

bool perf_find_embedded_pythons(const struct selection *selection)
{
    struct session *session = selection->recording->session;
    if (session->raw.stacks.count == 0 || !has_process_in_doubt(&session->processes))
        return true;
    bool *is_in_interpreter = calloc(session->raw.stacks.count, sizeof *is_in_interpreter);
    struct stack_tally *tallies = calloc(session->processes.processes.count, sizeof *tallies);
    bool ok = is_in_interpreter && tallies;
    if (ok) {
        mark_stacks(session, is_in_interpreter);
        judge_processes(&session->processes, selection, is_in_interpreter, tallies);
    }
    free(is_in_interpreter);
    free(tallies);
    return ok;
}
