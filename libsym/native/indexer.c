/* Lists the addresses where an answer may change, and asks the usual look-up about each. So an index cannot
 * disagree with the files that it was made from. */
#include "libsym/native/indexer.h"

#include <sys/param.h>

#include "formats/base/limits.h"
#include "formats/base/sort.h"
#include "libsym/native/dwarf_source.h"
#include "libsym/native/symbol_source.h"

enum {
    BATCH_SIZE = 1 << 16,
    WORD_BITS = 64,
};

/* A bit for each address from the image base on. */
struct change_set {
    uint64_t *words;
    uint64_t end;
};

struct batch {
    struct gsym_writer *writer;
    struct binary *binary;
    uint64_t addresses[BATCH_SIZE + 1]; /* the last only ends the span before it */
    struct source_stack stacks[BATCH_SIZE];
    size_t count;
    struct arena arena;
    struct background_task encoder;
};

static void mark(struct change_set *set, uint64_t address)
{
    if (address < set->end)
        set->words[address / WORD_BITS] |= UINT64_C(1) << address % WORD_BITS;
}

static bool list_changes(struct binary *binary, const struct index_request *request, change_list *changes,
                         bool *wants_each_byte)
{
    if (request->takes_only_dwarf)
        return dwarf_source_list_changes(binary, request->jobs, changes);
    FOR_EACH_SYMBOL_SOURCE (source) {
        if (source->list_changes && !source->list_changes(binary, request->jobs, changes))
            return false;
        *wants_each_byte |= source->has_frames && source->has_frames(binary);
    }
    return true;
}

static bool find_changes(struct binary *binary, const struct index_request *request, struct change_set *set)
{
    const symbol_table *symbols = binary_symbols(binary);
    change_list changes = {0};
    bool wants_each_byte = false;
    bool ok = symbols && (request->skips_frames || list_changes(binary, request, &changes, &wants_each_byte));
    for (uint32_t i = 0; ok && i < symbols->count; i++) {
        uint64_t start = binary->base_address + symbols->items[i].address;
        ok = vector_push(&changes, start) && vector_push(&changes, start + symbols->items[i].size);
    }
    for (uint32_t i = 0; i < changes.count; i++) {
        changes.items[i] -= binary->base_address;
        set->end = changes.items[i] < MOST_INDEXED_CODE ? MAX(set->end, changes.items[i] + 1) : set->end;
    }
    set->words = ok ? calloc(set->end / WORD_BITS + 1, sizeof(uint64_t)) : NULL;
    for (uint32_t i = 0; set->words && i < changes.count; i++)
        mark(set, changes.items[i]);
    for (uint32_t i = 0; set->words && wants_each_byte && i < symbols->count; i++) {
        const struct symbol *symbol = &symbols->items[i];
        for (uint64_t at = symbol->address; at - symbol->address < symbol->size && at < set->end; at++)
            mark(set, at);
    }
    vector_free(&changes);
    return set->words != NULL;
}

/* The first change at or after `from`, or the set's end. */
static uint64_t next_change(const struct change_set *set, uint64_t from)
{
    while (from < set->end) {
        uint64_t word = set->words[from / WORD_BITS] >> from % WORD_BITS;
        if (word)
            return from + (uint64_t)__builtin_ctzll(word);
        from = (from / WORD_BITS + 1) * WORD_BITS;
    }
    return set->end;
}

static struct gsym_symbol describe_symbol(const struct binary *binary, const struct symbol *symbol)
{
    if (!symbol)
        return (struct gsym_symbol){0};
    return (struct gsym_symbol){binary->base_address + symbol->address, symbol->size, symbol->name,
                                symbol->file};
}

static void *encode_batch(void *context)
{
    struct batch *batch = context;
    const struct binary *binary = batch->binary;
    const symbol_table *symbols = &binary->symbols;
    const struct symbol *symbol = NULL;
    uint64_t symbol_holds_until = 0;
    for (size_t i = 0; i < batch->count; i++) {
        uint64_t address = batch->addresses[i];
        if (address >= symbol_holds_until) {
            uint32_t next = vector_count_up_to(symbols, address);
            symbol = symbol_table_find(symbols, address);
            symbol_holds_until = MIN(next < symbols->count ? symbols->items[next].address : UINT64_MAX,
                                     symbol ? symbol->address + symbol->size : UINT64_MAX);
        }
        struct gsym_span span = {binary->base_address + address,
                                 binary->base_address + batch->addresses[i + 1],
                                 describe_symbol(binary, symbol), batch->stacks[i]};
        gsym_add_span(batch->writer, &span);
    }
    gsym_forget_texts(batch->writer);
    return NULL;
}

/* Returns where the next batch starts. */
static uint64_t fill_batch(struct batch *batch, const struct change_set *set, uint64_t address)
{
    arena_free(&batch->arena);
    batch->arena = (struct arena){0};
    for (batch->count = 0; batch->count < BATCH_SIZE && address + 1 < set->end;
         address = next_change(set, address + 1))
        batch->addresses[batch->count++] = address;
    memset(batch->stacks, 0, batch->count * sizeof *batch->stacks);
    return batch->addresses[batch->count] = address;
}

/* One batch is encoded while the next is looked up. */
static bool add_all_spans(struct gsym_writer *writer, struct binary *binary,
                          const struct index_request *request, const struct change_set *set)
{
    struct batch *batches = calloc(2, sizeof *batches);
    bool ok = batches != NULL;
    for (uint64_t address = next_change(set, 0), turn = 0; ok && address + 1 < set->end; turn ^= 1) {
        struct batch *batch = &batches[turn];
        address = fill_batch(batch, set, address);
        batch->writer = writer;
        batch->binary = binary;
        struct source_query query = {batch->addresses, batch->count, request->jobs, &batch->arena,
                                     batch->stacks};
        ok = request->skips_frames ||
             (request->takes_only_dwarf ? dwarf_source_find_frames : binary_find_sources)(binary, &query);
        parallel_finish(&batches[turn ^ 1].encoder);
        if (ok && (request->jobs < 2 || !parallel_start(&batch->encoder, encode_batch, batch)))
            encode_batch(batch);
    }
    for (int i = 0; batches && i < 2; i++) {
        parallel_finish(&batches[i].encoder);
        arena_free(&batches[i].arena);
    }
    free(batches);
    return ok;
}

static void find_anchors(const struct binary *binary, struct gsym_notes *notes)
{
    struct elf_symbol symbol;
    for (struct elf_symbols table = elf_open_symbols(&binary->elf, SHT_SYMTAB);
         (int64_t)binary->base_address < 0 && elf_next_symbol(&table, &symbol);) {
        for (int i = 0; i < GSYM_ANCHOR_COUNT; i++)
            notes->anchors[i] =
                strcmp(symbol.name, gsym_anchor_names[i]) == 0 ? symbol.address : notes->anchors[i];
    }
}

static bool start_writer(struct gsym_writer *writer, const struct binary *binary, uint32_t flags)
{
    bool has_plain_guid = !binary->format->has_turned_guid || binary->has_plain_guid;
    *writer = (struct gsym_writer){
        .notes = {.image_base = binary->base_address,
                  .flags = flags | (has_plain_guid ? GSYM_HAS_PLAIN_GUID : 0)},
        .build_id = binary->build_id,
    };
    find_anchors(binary, &writer->notes);
    return !binary->format->list_code || binary->format->list_code(binary, &writer->regions);
}

int indexer_write_all(struct binary *binary, const struct index_request *request, struct sink *out,
                      struct error *err)
{
    struct gsym_writer writer;
    struct change_set set = {0};
    bool ok = start_writer(&writer, binary, request->flags) && find_changes(binary, request, &set) &&
              add_all_spans(&writer, binary, request, &set);
    writer.notes.fingerprint = request->fingerprint;
    int status = ok ? gsym_write(&writer, out, err) : error_memory(err);
    free(set.words);
    gsym_writer_free(&writer);
    return status;
}

static void add_used_address(struct gsym_writer *writer, struct binary *binary, struct used_address used,
                             struct source_stack stack)
{
    struct symbol bounds = {0};
    const struct symbol *symbol = binary_symbol_at(binary, used.asked);
    if (!symbol && binary_function_bounds(binary, used.asked, &bounds.address, &bounds.size) &&
        !binary_symbol_at(binary, bounds.address))
        symbol = &bounds;
    uint64_t start = binary->base_address + used.address;
    if (used.address < MOST_INDEXED_CODE)
        gsym_add_span(writer, &(struct gsym_span){start, start + 1, describe_symbol(binary, symbol), stack});
}

int indexer_write_some(struct binary *binary, const struct used_address *used, size_t count, unsigned jobs,
                       struct sink *out, struct error *err)
{
    struct gsym_writer writer;
    struct arena arena = {0};
    uint32_t flags = GSYM_IS_EXACT | (binary_has_debug_file(binary) ? GSYM_HAD_DEBUG_FILE : 0) |
                     (binary_has_unwind_table(binary) ? GSYM_HAD_UNWIND_TABLE : 0);
    uint64_t *asked = arena_allocate(&arena, (count + 1) * sizeof *asked);
    struct source_stack *stacks = arena_allocate(&arena, (count + 1) * sizeof *stacks);
    bool ok = start_writer(&writer, binary, flags) && asked && stacks;
    for (size_t i = 0; ok && i < count; i++)
        asked[i] = used[i].asked;
    ok = ok && binary_find_sources(binary, &(struct source_query){asked, count, jobs, &arena, stacks});
    for (size_t i = 0; ok && i < count; i++)
        add_used_address(&writer, binary, used[i], stacks[i]);
    int status = ok && !binary->names.out_of_memory ? gsym_write(&writer, out, err) : error_memory(err);
    gsym_writer_free(&writer);
    arena_free(&arena);
    return status;
}
