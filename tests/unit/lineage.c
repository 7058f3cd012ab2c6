/* Inherited mappings, and the match by address, against a plain walk over random families. */
#include "libsym/jit/match.h"
#include "tests/support/test.h"

enum {
    ADDRESSES = 24,
    ROUNDS = 60,
};

static uint64_t pick(uint64_t *state, uint64_t bound)
{
    *state = hash_words(*state, 1);
    return *state % bound;
}

/* Process n has pid n + 1. Every other family is also indexed after each event. */
static void grow_family(struct process_table *table, uint64_t seed)
{
    uint64_t state = seed;
    processes_current_thread(table, 1, 1);
    for (uint64_t time = 1; time < 8 * seed; time++) {
        uint32_t count = table->processes.count;
        uint32_t process = pick(&state, 4) < seed % 5 ? count - 1 : (uint32_t)pick(&state, count);
        uint64_t start = pick(&state, ADDRESSES);
        struct mapping mapping = {.time = time, .start = start, .end = start + pick(&state, 8)};
        mapping.module = pick(&state, 3) ? NO_INDEX : 0;
        int32_t parent = (int32_t)process + 1;
        if (pick(&state, 3)) {
            ck_assert(processes_fork(table, time, parent, parent, (int32_t)count + 1, (int32_t)count + 1));
        } else {
            ck_assert(processes_add_mapping(table, process, &mapping));
            table->processes.items[process].has_anonymous_code |= mapping_holds_jit_code(&mapping);
        }
        ck_assert(seed % 2 || processes_index(table));
    }
    ck_assert(processes_index(table));
}

static const struct mapping *mapping_by_walk(const struct process_table *table, uint32_t index,
                                             uint64_t address)
{
    for (uint64_t time = NO_TIME; index != NO_INDEX; index = table->processes.items[index].forked_from) {
        const struct process *process = &table->processes.items[index];
        for (uint32_t i = process->space.mappings.count; i-- > 0;) {
            const struct mapping *mapping = &process->space.mappings.items[i];
            if (mapping->time <= time && mapping->start <= address && address < mapping->end)
                return mapping;
        }
        time = process->facts.start_time;
    }
    return NULL;
}

static bool descends_by_walk(const struct process_table *table, uint32_t process, uint32_t ancestor)
{
    while (process != NO_INDEX && process != ancestor)
        process = table->processes.items[process].forked_from;
    return process == ancestor;
}

TEST_EACH(a_child_has_the_nearest_ancestors_mapping_as_of_the_fork, ROUNDS)
{
    struct string_table strings = {0};
    struct process_table table = {.strings = &strings};
    grow_family(&table, (uint64_t)_i);
    bool agrees = true;
    for (uint32_t process = 0; process < table.processes.count; process++) {
        for (uint64_t address = 0; address < ADDRESSES + 8; address++) {
            struct moment end = moment_at(NO_TIME);
            agrees &= processes_find_mapping(&table, process, address, &end) ==
                      mapping_by_walk(&table, process, address);
        }
        for (uint32_t other = 0; other < table.processes.count; other++)
            agrees &=
                processes_descends_from(&table, process, other) == descends_by_walk(&table, process, other);
    }
    ck_assert(agrees);
    processes_free(&table);
    string_table_free(&strings);
}

static uint32_t best_by_walk(const struct process_table *table, const struct jit_file *file)
{
    uint32_t best = NO_INDEX;
    uint32_t best_inside = 0;
    bool has_rival = false;
    for (uint32_t process = 0; process < table->processes.count; process++) {
        uint32_t inside = 0;
        uint32_t outside = 0;
        for (uint32_t i = 0; i < file->codes.count; i++) {
            const struct mapping *mapping = mapping_by_walk(table, process, file->codes.items[i].address);
            inside += mapping && mapping_holds_jit_code(mapping);
            outside += !mapping;
        }
        if (inside > outside && inside > best_inside) {
            best = process;
            best_inside = inside;
            has_rival = false;
        } else if (inside > outside && inside == best_inside) {
            has_rival |= !descends_by_walk(table, process, best);
        }
    }
    return has_rival ? NO_INDEX : best;
}

TEST_EACH(a_file_goes_to_the_process_that_its_addresses_single_out, ROUNDS)
{
    struct string_table strings = {0};
    struct process_table table = {.strings = &strings};
    struct jit_set set = {.table = &table};
    struct timeline mappers = {0};
    grow_family(&table, (uint64_t)_i);
    for (uint32_t i = 0; i < table.processes.count; i++)
        ck_assert(vector_push(&set.processes, (struct jit_process){.files = {NO_INDEX, NO_INDEX}}));
    ck_assert(jit_fit_list_mappers(&table, &mappers));
    for (uint64_t round = 0, state = (uint64_t)_i; round < ROUNDS; round++) {
        struct jit_file file = {.kind = JIT_MAP, .is_named = true};
        for (uint64_t i = 0; i < round % 8; i++)
            ck_assert(vector_push(&file.codes, (struct jit_code){.address = pick(&state, ADDRESSES)}));
        ck_assert_uint_eq(jit_fit_by_address(&set, &mappers, &file), best_by_walk(&table, &file));
        jit_file_free(&file);
    }
    timeline_free(&mappers);
    jit_set_free(&set);
    processes_free(&table);
    string_table_free(&strings);
}
