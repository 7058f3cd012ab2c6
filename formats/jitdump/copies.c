/* Matches bytes against the starts of earlier blocks. */
#include "formats/jitdump/damage.h"

/* Extends `run` by as much of `block` as the input repeats after it. */
static struct jitdump_run match_block(const struct jitdump_run_search *search, struct jitdump_run run,
                                      struct jitdump_block block)
{
    struct jitdump_history *history = search->history;
    for (; block.record < history->records.count && run.size < search->input.size; block.record++) {
        struct bytes record = history->records.items[block.record];
        struct bytes wanted = bytes_slice(record, block.offset, search->input.size - run.size);
        history->effort_left -= 1 + (int64_t)(wanted.size / JITDUMP_BLOCK_SIZE);
        if (!bytes_equal(wanted, bytes_slice(search->input, run.size, wanted.size)))
            break;
        run.size += wanted.size;
        if (block.record && wanted.size == record.size) {
            run.records++;
            run.record_bytes += record.size;
        }
        block.offset = 0;
    }
    return run;
}

static void open_run(struct jitdump_run_search *search, struct jitdump_run run)
{
    struct jitdump_run *runs = search->open_runs;
    unsigned place = 0;
    while (place < search->open_count && runs[place].size > run.size)
        place++;
    bool is_known = place < search->open_count && runs[place].size == run.size;
    if (is_known || search->open_count == JITDUMP_MOST_OPEN_RUNS)
        return;
    memmove(runs + place + 1, runs + place, (search->open_count++ - place) * sizeof *runs);
    runs[place] = run;
}

static void open_longer_runs(struct jitdump_run_search *search, struct jitdump_run run)
{
    struct jitdump_history *history = search->history;
    for (uint32_t i = history->blocks.count; i-- && history->effort_left > 0;) {
        struct jitdump_run longer = match_block(search, run, history->blocks.items[i]);
        /* A whole record is in the stream only once, so it rules out every other reading. */
        if (longer.records > run.records) {
            search->open_runs[0] = longer;
            search->open_count = 1;
            return;
        }
        if (longer.size > run.size)
            open_run(search, longer);
    }
}

struct jitdump_run_search jitdump_search_runs(struct jitdump_history *history, struct bytes input)
{
    return (struct jitdump_run_search){.history = history, .input = input, .open_count = 1};
}

bool jitdump_next_run(struct jitdump_run_search *search, struct jitdump_run *run)
{
    if (search->open_count == 0)
        return false;
    *run = search->open_runs[--search->open_count];
    open_longer_runs(search, *run);
    return true;
}

struct jitdump_run jitdump_copy_at(struct jitdump_reader *reader, uint64_t offset)
{
    struct jitdump_run_search search = {.history = &reader->history,
                                        .input = bytes_from(reader->input, offset)};
    struct jitdump_run empty = {0};
    open_longer_runs(&search, empty);
    return search.open_count ? search.open_runs[search.open_count - 1] : empty;
}
