/* A process that the caller describes: finds the module at each address and time, and asks each module once.
 */
#include "formats/base/sort.h"
#include "libsym/api/results.h"

struct process_mapping {
    sym_module *module; /* or NULL */
    uint64_t file_offset;
};

struct process_jit {
    sym_module *module;
    int64_t clock_offset;
};

struct sym_process {
    VECTOR(struct process_mapping) mappings;
    VECTOR(struct span) spans; /* beside the mappings */
    VECTOR(struct process_jit) jit_files;
    struct timeline timeline; /* made again by the first look-up after a new mapping */
    bool is_indexed;
};

struct native_query {
    uint64_t key; /* brings one module's together */
    sym_module *module;
    uint64_t address;
    uint32_t row;
};

typedef VECTOR(struct native_query) query_list;

static int publish_memory_error(struct sym_error *error)
{
    struct error err;
    error_memory(&err);
    return publish_error(error, &err);
}

sym_process *sym_process_new(struct sym_error *error)
{
    sym_process *process = calloc(1, sizeof *process);
    if (!process)
        publish_memory_error(error);
    return process;
}

void sym_process_free(sym_process *process)
{
    if (!process)
        return;
    vector_free(&process->mappings);
    vector_free(&process->spans);
    vector_free(&process->jit_files);
    timeline_free(&process->timeline);
    free(process);
}

int sym_process_add_mapping(sym_process *process, sym_module *module, uint64_t start, uint64_t size,
                            uint64_t file_offset, uint64_t time, struct sym_error *error)
{
    if (module && module_is_jit(module))
        return publish_message(error, "a jitdump or a perf map is added with sym_process_add_jit");
    if (size == 0 || size > UINT64_MAX - start)
        return publish_message(error, "the mapping is empty, or passes the end of memory");
    struct span span = {time, start, start + size, process->mappings.count};
    if (!vector_reserve(&process->spans, (size_t)process->spans.count + 1) ||
        !vector_push(&process->mappings, (struct process_mapping){module, file_offset}))
        return publish_memory_error(error);
    process->spans.items[process->spans.count++] = span;
    process->is_indexed = false;
    return 0;
}

int sym_process_add_jit(sym_process *process, sym_module *module, int64_t clock_offset,
                        struct sym_error *error)
{
    if (!module || !module_is_jit(module))
        return publish_message(error, "the module is neither a jitdump nor a perf map");
    if (!vector_push(&process->jit_files, (struct process_jit){module, clock_offset}))
        return publish_memory_error(error);
    return 0;
}

static bool index_mappings(sym_process *process)
{
    if (process->is_indexed)
        return true;
    timeline_free(&process->timeline);
    process->timeline = (struct timeline){0};
    for (uint32_t i = 0; i < process->spans.count; i++) {
        if (!vector_push(&process->timeline.spans, process->spans.items[i]))
            return false;
    }
    process->is_indexed = timeline_index(&process->timeline);
    return process->is_indexed;
}

struct jit_choice {
    sym_module *module;
    struct jit_match match;
    uint64_t load_time; /* on the process's clock */
};

static struct jit_choice ask_jit_file(const struct process_jit *file, uint64_t address, const uint64_t *time)
{
    uint64_t own_time = 0;
    if (time && __builtin_sub_overflow(*time, file->clock_offset, &own_time))
        own_time = file->clock_offset < 0 ? UINT64_MAX : 0;
    struct jit_choice choice = {file->module, match_jit_code(file->module, address, time ? &own_time : NULL),
                                0};
    if (choice.match.span && file->module->jit.kind == JIT_DUMP)
        choice.load_time =
            jit_clock_convert(&(struct jit_clock){.offset = file->clock_offset}, choice.match.span->time);
    return choice;
}

/* A dump that knows the address overrules a map, which has no times. */
static int rank_of(const struct jit_choice *choice)
{
    if (choice->match.status == SYM_NO_SYMBOL)
        return 0;
    if (choice->module->jit.kind == JIT_MAP)
        return 1;
    return choice->match.span ? 3 : 2;
}

static struct jit_choice choose_jit_code(const sym_process *process, uint64_t address, const uint64_t *time)
{
    struct jit_choice best = {.match.status = SYM_NO_SYMBOL};
    for (uint32_t i = 0; i < process->jit_files.count; i++) {
        struct jit_choice choice = ask_jit_file(&process->jit_files.items[i], address, time);
        int lead = rank_of(&choice) - rank_of(&best);
        if (lead > 0 || (lead == 0 && choice.match.span && choice.load_time >= best.load_time))
            best = choice;
    }
    return best;
}

/* Answers at once, or else adds a query. Within a mapped file, only a later load describes the code. */
static bool locate(const sym_process *process, sym_results *results, uint32_t index, uint64_t address,
                   const uint64_t *time, query_list *queries)
{
    struct result *row = &results->rows[index];
    struct moment moment = moment_at(time ? *time : UINT64_MAX);
    const struct span *span = timeline_find(&process->timeline, address, &moment);
    const struct process_mapping *mapping = span ? &process->mappings.items[span->value] : NULL;
    sym_module *binary = mapping ? mapping->module : NULL;
    struct jit_choice jit = choose_jit_code(process, address, time);
    if (jit.module && (!binary || (jit.load_time && jit.load_time >= span->time)))
        return answer_from_jit(results, row, jit.module, address, jit.match);
    row->answer = (struct sym_answer){.module = binary, .status = binary ? SYM_OUTSIDE_CODE : SYM_UNMAPPED};
    struct native_query query = {.key = (uintptr_t)binary, .module = binary, .row = index};
    return !binary ||
           !binary_code_address(&binary->binary, mapping->file_offset + (address - span->start),
                                &query.address) ||
           vector_push(queries, query);
}

static bool answer_queries(sym_results *results, query_list *queries)
{
    uint64_t *addresses = calloc((size_t)queries->count + 1, sizeof *addresses);
    uint32_t *rows = calloc((size_t)queries->count + 1, sizeof *rows);
    bool ok = addresses && rows && vector_sort_by_key(queries);
    size_t count = 0;
    for (uint32_t i = 0; ok && i < queries->count; i++) {
        const struct native_query *query = &queries->items[i];
        addresses[count] = query->address;
        rows[count++] = query->row;
        if (i + 1 < queries->count && query[1].module == query->module)
            continue;
        ok = answer_from_binary(results, query->module, addresses, rows, count);
        count = 0;
    }
    free(addresses);
    free(rows);
    return ok;
}

sym_results *sym_process_lookup(sym_process *process, const uint64_t *addresses, const uint64_t *times,
                                size_t count, uint32_t flags, struct sym_error *error)
{
    sym_results *results = results_new(count, flags, error);
    if (!results)
        return NULL;
    query_list queries = {0};
    bool ok = index_mappings(process);
    for (uint32_t i = 0; ok && i < count; i++)
        ok = locate(process, results, i, addresses[i], times ? &times[i] : NULL, &queries);
    ok = ok && answer_queries(results, &queries);
    vector_free(&queries);
    return results_finish(results, ok, error);
}
