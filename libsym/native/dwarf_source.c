/* DWARF as a symbol source, whichever format of file holds it. It sorts addresses by unit, shares the units
 * out among threads, and turns what they find into stacks. */
#include "libsym/native/dwarf_source.h"

#include <stdatomic.h>
#include <sys/param.h>

#include "formats/base/parallel.h"
#include "formats/base/sort.h"
#include "libsym/native/dwarf_parts.h"
#include "libsym/native/symbol_cache.h"
#include "libsym/native/symbol_source.h"

enum {
    /* A few look-ups do not repay the start of a thread. */
    FEWEST_UNITS_A_THREAD = 4,
};

struct dwarf_sources {
    bool out_of_memory; /* stays set, since what was learnt may be incomplete */
    struct source_files files;
    struct unit_index index;
    struct source_reader readers[MAX_JOBS];
    unsigned reader_count;
    uint32_t whole_units; /* at the start, that are known to need no other file */
    struct error problem; /* holds the text of the binary's `sources_problem` */
};

struct query {
    uint64_t key; /* its address, and then its unit's row */
    size_t position;
};

struct batch {
    struct dwarf_sources *sources;
    uint64_t base;
    const uint64_t *addresses;
    VECTOR(struct query) queries;
    VECTOR(uint32_t) starts; /* of each unit's queries, and then their end */
    atomic_size_t next_unit;
    struct source_place *places; /* one for each query */
};

static void note_problem(struct binary *binary, const char *problem)
{
    if (!problem || binary->sources_problem)
        return;
    error_set(&binary->dwarf->problem, "%s", problem);
    binary->sources_problem = binary->dwarf->problem.message;
}

static void open_readers(struct dwarf_sources *sources, size_t wanted)
{
    while (sources->reader_count < wanted)
        source_reader_open(&sources->readers[sources->reader_count++], &sources->files);
}

static void load_file(struct binary *binary, struct dwarf_file *file, const struct stored_dwarf *stored,
                      unsigned jobs)
{
    struct error err;
    if (dwarf_sections_load(&file->sections, stored, jobs, &err)) {
        binary->dwarf->out_of_memory |= err.code == ERROR_MEMORY;
        if (file == &binary->dwarf->files.supplement)
            error_in_file(&err, "its dwz file");
        note_problem(binary, err.message);
    }
    binary->dwarf->out_of_memory |= !dwarf_file_list_units(file);
}

/* Leaves `binary->dwarf` NULL for a binary without DWARF. False when memory runs out. */
static bool load_once(struct binary *binary, unsigned jobs)
{
    if (binary->dwarf)
        return !binary->dwarf->out_of_memory;
    struct stored_dwarf program = dwarf_source_stored(binary);
    if (!dwarf_is_stored(&program))
        return true;
    struct dwarf_sources *sources = binary->dwarf = calloc(1, sizeof *sources);
    if (!sources)
        return false;
    if (program.needs_supplement && !binary->supplement.handle)
        note_problem(binary,
                     "the dwz file that its DWARF refers to was not found, so some inline frames have "
                     "no names");
    struct stored_dwarf supplement = elf_stored_dwarf(&binary->supplement, "");
    load_file(binary, &sources->files.program, &program, jobs);
    load_file(binary, &sources->files.supplement, &supplement, jobs);
    sources->files.wants_scopes = binary->wants_scopes;
    sources->out_of_memory |= !split_packages_open(&sources->files, binary, jobs);
    open_readers(sources, 1);
    unit_index_read(&sources->index, &sources->readers[0]);
    return !sources->out_of_memory;
}

/* Leaves the queries in order of unit and then of address, without those that no unit holds. */
static bool group_queries(struct batch *batch, size_t count)
{
    struct dwarf_sources *sources = batch->sources;
    if (!vector_reserve(&batch->queries, count))
        return false;
    struct query *queries = batch->queries.items;
    for (size_t i = 0; i < count; i++)
        queries[i] = (struct query){batch->base + batch->addresses[i], i};
    if (!sort_by_key(queries, count, sizeof *queries))
        return false;
    for (size_t i = 0; i < count; i++) {
        uint32_t row = unit_index_find(&sources->index, &sources->readers[0], queries[i].key);
        if (row != NO_INDEX)
            queries[batch->queries.count++] = (struct query){row, queries[i].position};
    }
    bool ok = vector_sort_by_key(&batch->queries);
    for (uint32_t i = 0; ok && i < batch->queries.count; i++) {
        if (i == 0 || queries[i].key != queries[i - 1].key)
            ok = vector_push(&batch->starts, i);
    }
    return ok && vector_push(&batch->starts, batch->queries.count);
}

static uint64_t row_of_group(const struct batch *batch, size_t group)
{
    return batch->queries.items[batch->starts.items[group]].key;
}

static void search_units(void *context, size_t thread)
{
    struct batch *batch = context;
    struct source_reader *reader = &batch->sources->readers[thread];
    for (size_t group; !reader->out_of_memory && (group = batch->next_unit++) + 1 < batch->starts.count;) {
        uint64_t index = row_of_group(batch, group);
        struct indexed_unit *row = &batch->sources->index.units.items[index];
        if (!row->unit)
            row->unit = source_unit_open(reader, &reader->files->program.units.items[index]);
        reader->out_of_memory |= !row->unit;
        for (uint32_t i = batch->starts.items[group]; row->unit && i < batch->starts.items[group + 1]; i++) {
            uint64_t address = batch->base + batch->addresses[batch->queries.items[i].position];
            batch->places[i] = source_unit_find(row->unit, reader, address);
        }
    }
}

static bool search(struct binary *binary, struct batch *batch, unsigned jobs)
{
    struct dwarf_sources *sources = batch->sources;
    size_t groups = batch->starts.count - 1;
    batch->places = calloc((size_t)batch->queries.count + 1, sizeof *batch->places);
    if (!batch->places)
        return false;
    size_t threads = MAX(1, MIN(MIN(jobs, MAX_JOBS), groups / FEWEST_UNITS_A_THREAD));
    open_readers(sources, threads);
    parallel_for(jobs, threads, search_units, batch);
    for (unsigned i = 0; i < sources->reader_count; i++) {
        if (source_reader_ran_out(&sources->readers[i]))
            return false;
    }
    if (sources->index.is_damaged)
        note_problem(binary, "some of its DWARF units cannot be read");
    for (size_t group = 0; group < groups; group++)
        note_problem(binary,
                     source_unit_problem(sources->index.units.items[row_of_group(batch, group)].unit));
    return true;
}

/* A frame has its own scope's function, and the place where the scope inside it is called. */
static bool make_stack(const struct source_place *place, struct arena *arena, struct source_stack *stack)
{
    uint32_t count = !place->scope && place->file;
    for (const struct source_scope *scope = place->scope; scope; scope = scope->caller)
        count++;
    if (count == 0 || stack->count)
        return true;
    struct source_frame *frame = arena_allocate(arena, count * sizeof *frame);
    if (!frame)
        return false;
    *stack = (struct source_stack){frame, count};
    *frame = (struct source_frame){.file = place->file,
                                   .line = place->line,
                                   .column = place->column,
                                   .discriminator = place->discriminator};
    for (const struct source_scope *scope = place->scope; scope; scope = scope->caller, frame++) {
        frame->function = scope->call->function;
        frame->function_file = scope->call->function_file;
        frame->function_line = scope->call->function_line;
        if (scope->caller)
            frame[1] = *scope->call;
    }
    return true;
}

bool dwarf_source_find_frames(struct binary *binary, const struct source_query *query)
{
    if (query->count && !load_once(binary, query->jobs))
        return false;
    struct dwarf_sources *sources = binary->dwarf;
    if (!sources || query->count == 0)
        return true;
    struct batch batch = {.sources = sources, .base = binary->base_address, .addresses = query->addresses};
    bool ok = group_queries(&batch, query->count) && search(binary, &batch, query->jobs);
    sources->out_of_memory = !ok;
    for (uint32_t i = 0; ok && i < batch.queries.count; i++)
        ok = make_stack(&batch.places[i], query->arena, &query->stacks[batch.queries.items[i].position]);
    vector_free(&batch.queries);
    vector_free(&batch.starts);
    free(batch.places);
    return ok;
}

struct lister {
    struct dwarf_sources *sources;
    atomic_size_t next_unit;
    change_list changes[MAX_JOBS];
};

static void list_units(void *context, size_t thread)
{
    struct lister *lister = context;
    struct source_reader *reader = &lister->sources->readers[thread];
    for (size_t index;
         !reader->out_of_memory && (index = lister->next_unit++) < lister->sources->index.units.count;) {
        struct indexed_unit *row = &lister->sources->index.units.items[index];
        if (!row->has_code)
            continue;
        if (!row->unit)
            row->unit = source_unit_open(reader, &reader->files->program.units.items[index]);
        reader->out_of_memory |= !row->unit;
        if (row->unit)
            source_unit_list_changes(row->unit, reader, &lister->changes[thread]);
    }
}

bool dwarf_source_list_changes(struct binary *binary, unsigned jobs, change_list *changes)
{
    if (!load_once(binary, jobs))
        return false;
    struct dwarf_sources *sources = binary->dwarf;
    if (!sources)
        return true;
    struct lister lister = {.sources = sources};
    size_t threads = MAX(1, MIN(MIN(jobs, MAX_JOBS), sources->index.units.count / FEWEST_UNITS_A_THREAD));
    open_readers(sources, threads);
    bool ok = unit_index_list_changes(&sources->index, &sources->readers[0], changes);
    parallel_for(jobs, threads, list_units, &lister);
    for (size_t i = 0; i < threads; i++) {
        const change_list *more = &lister.changes[i];
        ok = ok && !source_reader_ran_out(&sources->readers[i]) &&
             vector_reserve(changes, (size_t)changes->count + more->count);
        for (uint32_t at = 0; ok && at < more->count; at++)
            changes->items[changes->count++] = more->items[at];
        vector_free(&lister.changes[i]);
    }
    sources->out_of_memory = !ok;
    return ok;
}

static bool find_frames(struct binary *binary, const struct source_query *query)
{
    return binary->cached ? symbol_cache_find_frames(binary, query) : dwarf_source_find_frames(binary, query);
}

struct stored_dwarf dwarf_source_stored(const struct binary *binary)
{
    return binary->format->dwarf ? binary->format->dwarf(binary) : (struct stored_dwarf){0};
}

/* Split DWARF needs .debug_addr, so most programs are not read to answer this. */
static bool has_split_units(struct binary *binary)
{
    if (dwarf_source_stored(binary).of[DEBUG_ADDR].bytes.size == 0)
        return false;
    if (!load_once(binary, 1))
        return true;
    struct dwarf_sources *sources = binary->dwarf;
    if (!sources)
        return false;
    const struct dwarf_file *program = &sources->files.program;
    struct unit_root root;
    for (; sources->whole_units < program->units.count; sources->whole_units++) {
        if (dwarf_reader_root(&sources->readers[0].program, &program->units.items[sources->whole_units],
                              &root) &&
            root.split_name && !split_unit_is_inside(&sources->files, &root, &sources->out_of_memory))
            return true;
    }
    return false;
}

void dwarf_source_close(struct binary *binary)
{
    struct dwarf_sources *sources = binary->dwarf;
    if (!sources)
        return;
    unit_index_free(&sources->index);
    for (unsigned i = 0; i < sources->reader_count; i++)
        source_reader_close(&sources->readers[i]);
    dwarf_file_free(&sources->files.program);
    dwarf_file_free(&sources->files.supplement);
    split_packages_close(&sources->files);
    free(sources);
    binary->dwarf = NULL;
}

static void close_sources(struct binary *binary)
{
    symbol_cache_close(binary);
    dwarf_source_close(binary);
}

const struct symbol_source native_dwarf_source = {
    .find_files = symbol_cache_offer,
    .find_frames = find_frames,
    .list_changes = dwarf_source_list_changes,
    .warn = symbol_cache_report,
    .reads_beside = has_split_units,
    .close = close_sources,
};
