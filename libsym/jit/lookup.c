/* Finds the JIT code at an address: in the process's dump, then in its map, then in what its parent had
 * when it forked. */
#include <sys/param.h>

#include "libsym/jit/jit_set.h"

/* A sample may come this much before its code's load, on an estimated clock or a lazy log. */
#define EARLY_SAMPLE_SLACK UINT64_C(20000000)

struct question {
    const struct jit_set *set;
    uint64_t address;
    const struct mapping *mapping;
    bool is_for_maps; /* alone, although the address is in a file */
};

/* Returns the code's span, or NULL. */
static const struct span *find_in_file(const struct question *question, const struct jit_file *file,
                                       struct moment *moment, struct jit_hit *hit)
{
    const struct span *span = file ? jit_file_find(file, question->address, moment, &hit->is_guess) : NULL;
    if (span) {
        hit->file = (uint32_t)(file - question->set->files.items);
        hit->code = span->value;
    }
    return span;
}

static bool is_file_backed(const struct question *question)
{
    return question->mapping && !mapping_holds_jit_code(question->mapping);
}

/* After the end of a cut dump, a runtime that reuses addresses may have done so again. */
static bool is_past_cut(const struct jit_file *dump, struct moment *moment)
{
    if (!dump->timeline.reuses_addresses || !dump->contents.cut_bytes)
        return false;
    uint64_t end = vector_last(&dump->timeline.spans)->time;
    if (moment->time < end)
        moment->until = MIN(moment->until, end);
    else
        moment->from = MAX(moment->from, end);
    return moment->time >= end;
}

/* Within a mapped file, only a load that came after the mapping can be trusted to describe it. */
static bool find_in_own_files(const struct question *question, uint32_t process, struct moment *moment,
                              struct jit_hit *hit)
{
    const struct jit_file *map = jit_set_file_of(question->set, process, JIT_MAP);
    if (question->is_for_maps)
        return find_in_file(question, map, moment, hit);
    const struct jit_file *dump = jit_set_file_of(question->set, process, JIT_DUMP);
    const struct span *span = find_in_file(question, dump, moment, hit);
    if (is_file_backed(question))
        return span && span->time >= question->mapping->time;
    if (span) {
        hit->is_guess |= is_past_cut(dump, moment);
        return true;
    }
    return find_in_file(question, map, moment, hit);
}

static bool is_shared(const struct question *question)
{
    return question->mapping && question->mapping->is_shared;
}

/* Of two ancestors, the nearer comes later in the table. */
static uint32_t next_heir(const struct question *question, uint32_t heir)
{
    const struct jit_set *set = question->set;
    const struct lineage *dumps = is_shared(question) ? &set->dumps_ever : &set->dumps_at_fork;
    uint32_t by_dump = lineage_next_heir(dumps, set->table, heir, question->address);
    uint32_t by_map = lineage_next_heir(&set->maps, set->table, heir, question->address);
    if (question->is_for_maps)
        return by_map;
    return is_file_backed(question) ? by_dump : MAX(by_dump, by_map);
}

/* Memory that was mapped after the fork is the child's own, whatever the parent has at that address.
 * Memory that they share goes on changing for both. */
static bool find_inherited(const struct question *question, uint32_t process, struct moment *moment,
                           struct jit_hit *hit)
{
    const struct jit_set *set = question->set;
    const struct process *processes = set->table->processes.items;
    for (uint32_t heir = process; processes[heir].forked_from != NO_INDEX; heir = next_heir(question, heir)) {
        uint32_t parent = processes[heir].forked_from;
        struct moment fork = moment_at(processes[heir].facts.start_time);
        if (!find_in_own_files(question, parent, is_shared(question) ? moment : &fork, hit))
            continue;
        if (question->mapping && !processes_find_mapping(set->table, parent, question->address, &fork))
            return false;
        /* A map does not say what the parent added after the fork, where the child may have added its own. */
        hit->is_guess |= !is_shared(question) && set->files.items[hit->file].kind == JIT_MAP &&
                         !jit_set_file_of(set, process, JIT_MAP);
        return true;
    }
    return false;
}

/* An address that only one function ever held needs no clock. */
static bool find_loaded_later(const struct question *question, uint32_t process, struct moment *moment,
                              struct jit_hit *hit)
{
    const struct jit_file *dump = jit_set_file_of(question->set, process, JIT_DUMP);
    struct moment now = moment_at(moment->time);
    if (!dump || is_file_backed(question) || timeline_find(&dump->timeline, question->address, &now))
        return false;
    struct moment load = moment_at(now.until);
    const struct span *first = find_in_file(question, dump, &load, hit);
    if (first && load.until != UINT64_MAX) {
        uint64_t trusted_from = first->time - MIN(first->time, EARLY_SAMPLE_SLACK);
        if (moment->time < trusted_from) {
            moment->until = MIN(moment->until, trusted_from);
            return false;
        }
        moment->from = MAX(moment->from, trusted_from);
    }
    return first;
}

/* A child's map does not say when the child overwrote inherited code. CPython never overwrites any. */
static bool may_hide_inherited(const struct question *question, uint32_t process, struct moment *moment,
                               struct jit_hit own)
{
    const struct jit_file *file = &question->set->files.items[own.file];
    struct jit_hit inherited;
    return file->kind == JIT_MAP && !file->is_python &&
           find_inherited(question, process, moment, &inherited) &&
           !bytes_equal(jit_set_code(question->set, own)->name, jit_set_code(question->set, inherited)->name);
}

static bool answer(const struct question *question, uint32_t process, struct moment *moment,
                   struct jit_hit *hit)
{
    if (process >= question->set->processes.count)
        return false;
    if (!find_in_own_files(question, process, moment, hit))
        return find_inherited(question, process, moment, hit) ||
               find_loaded_later(question, process, moment, hit);
    hit->is_guess |= may_hide_inherited(question, process, moment, *hit);
    return true;
}

bool jit_set_find(const struct jit_set *set, uint32_t process, uint64_t address,
                  const struct mapping *mapping, struct moment *moment, struct jit_hit *hit)
{
    return answer(&(struct question){set, address, mapping, false}, process, moment, hit);
}

bool jit_set_find_in_maps(const struct jit_set *set, uint32_t process, uint64_t address,
                          const struct mapping *mapping, struct moment *moment, struct jit_hit *hit)
{
    return set->files.count && answer(&(struct question){set, address, mapping, true}, process, moment, hit);
}
