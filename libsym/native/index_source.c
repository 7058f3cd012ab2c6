/* Indexes in the GSYM format as a symbol source. */
#include "libsym/native/index_source.h"

#include <sys/param.h>

#include "formats/base/limits.h"
#include "formats/base/sort.h"
#include "libsym/native/placement.h"
#include "libsym/native/symbol_source.h"

#define MACHO_PROGRAM_BASE UINT64_C(0x100000000)

enum {
    FEWEST_QUESTIONS_A_SHARE = 1024,
    SHARES_A_JOB = 4,             /* since some take much longer than others */
    LOWEST_FIXED_BASE = 0x200000, /* of an ELF program that is not position-independent */
    PAGE_SIZE_OF_MAPPINGS = 4096,
    MACHO_UUID_SIZE = 16,
};

bool index_stands_in(const struct binary *binary)
{
    return binary->format == &native_index_source;
}

static int attach(struct binary *binary, enum binary_role role, int descriptor, struct error *err)
{
    if (binary->index)
        return error_set(err, "cannot be added to an index");
    struct index_source *source = arena_allocate(&binary->names, sizeof *source);
    if (source ? file_map_descriptor(descriptor, &source->mapped, err) : error_memory(err))
        return -1;
    if (gsym_open(&source->gsym, source->mapped.bytes, err)) {
        file_unmap(&source->mapped);
        return -1;
    }
    binary->index = source;
    binary->files[role].contents = source->mapped.bytes;
    return 0;
}

/* LLVM does not store the image base. */
static bool looks_like_macho_program(const struct gsym *gsym)
{
    return !gsym->has_notes && gsym->build_id.size == MACHO_UUID_SIZE &&
           gsym->base_address / MACHO_PROGRAM_BASE == 1;
}

static int open_file(struct binary *binary, int descriptor, struct image_choice choice, struct error *err)
{
    (void)choice;
    if (attach(binary, BINARY_OWN, descriptor, err))
        return -1;
    const struct gsym *gsym = &binary->index->gsym;
    binary->build_id = gsym->build_id;
    binary->base_address = looks_like_macho_program(gsym) ? MACHO_PROGRAM_BASE : gsym->notes.image_base;
    binary->has_plain_guid = looks_like_macho_program(gsym) || gsym->notes.flags & GSYM_HAS_PLAIN_GUID;
    binary->had_unwind_table = gsym->notes.flags & GSYM_HAD_UNWIND_TABLE;
    binary->is_debug_file = gsym->notes.flags & GSYM_HAD_DEBUG_FILE || !(gsym->notes.flags & GSYM_IS_EXACT);
    return 0;
}

static int stand_in(struct binary *binary, const struct module_identity *identity, struct error *err)
{
    const struct gsym *gsym = &binary->index->gsym;
    if (identity->build_id.size > binary->build_id.size && binary->build_id.size == PERF_BUILD_ID_SIZE)
        binary->build_id = identity->build_id;
    if (gsym->regions.size || (gsym->has_notes && (identity->mapped_size == 0 || gsym->count == 0)))
        return 0;
    if (identity->mapped_size == 0 &&
        (gsym->base_address < LOWEST_FIXED_BASE || looks_like_macho_program(gsym)))
        return 0;
    struct code_extent_in_image code = {gsym->base_address - binary->base_address, 0};
    code.end = gsym->count ? gsym_entry_end(gsym, gsym->count - 1) - binary->base_address : 0;
    return placement_settle(binary, identity, &code, 1, false, err);
}

static bool code_address(const struct binary *binary, uint64_t file_offset, uint64_t *address)
{
    bool is_found = binary->has_code_shift;
    if (is_found)
        *address = file_offset + binary->code_shift;
    struct gsym_region region;
    for (uint32_t i = 0; i < MOST_GSYM_REGIONS && gsym_region_at(&binary->index->gsym, i, &region); i++) {
        if (file_offset < (region.file_offset & -(uint64_t)PAGE_SIZE_OF_MAPPINGS) ||
            file_offset >= region.file_offset + region.size)
            continue;
        *address = file_offset - region.file_offset + region.address - binary->base_address;
        is_found = true;
        if (file_offset >= region.file_offset)
            break;
    }
    return is_found;
}

static bool list_code(const struct binary *binary, region_list *regions)
{
    struct gsym_region region;
    bool ok = true;
    for (uint32_t i = 0; ok && i < MOST_GSYM_REGIONS && gsym_region_at(&binary->index->gsym, i, &region); i++)
        ok = vector_push(regions, region);
    return ok;
}

static struct symbol symbol_of(const struct binary *binary, uint32_t entry)
{
    struct gsym_symbol found =
        entry == NO_INDEX ? (struct gsym_symbol){0} : gsym_symbol_of(&binary->index->gsym, entry);
    return (struct symbol){found.address - binary->base_address, found.size, found.name, found.file,
                           .outer = NO_INDEX};
}

static const struct symbol *symbol_at(struct binary *binary, uint64_t address)
{
    struct index_source *source = binary->index;
    address += binary->base_address;
    if (address >= source->last_start && address < source->last_end)
        return source->last_symbol;
    uint32_t entry = gsym_find(&source->gsym, address);
    struct symbol found = symbol_of(binary, entry);
    struct symbol *symbol =
        found.size && found.name.size ? arena_allocate(&binary->names, sizeof *symbol) : NULL;
    if (!symbol)
        return NULL;
    *symbol = found;
    source->last_start = address;
    source->last_end = gsym_entry_holds_until(&source->gsym, entry);
    return source->last_symbol = symbol;
}

static bool function_bounds(struct binary *binary, uint64_t address, uint64_t *start, uint64_t *size)
{
    struct symbol found = symbol_of(binary, gsym_find(&binary->index->gsym, binary->base_address + address));
    *start = found.address;
    *size = found.size;
    return found.size > 0;
}

/* Our own names were chosen among all aliases. LLVM's yield to those that the binary has. */
static bool add_symbols(struct binary *binary)
{
    const struct gsym *gsym = binary->index ? &binary->index->gsym : NULL;
    for (uint32_t i = 0; gsym && i < gsym->count; i++) {
        struct symbol symbol = symbol_of(binary, i);
        symbol.rank = gsym->has_notes ? UINT32_MAX : 0;
        if (symbol.name.size && !vector_push(&binary->symbols, symbol))
            return false;
    }
    return !gsym || symbol_table_finish(&binary->symbols);
}

struct share {
    const struct gsym *gsym;
    const struct gsym_question *questions;
    size_t count;
    struct arena arena;
    int status;
    struct error err;
};

static void answer_share(void *context, size_t index)
{
    struct share *share = (struct share *)context + index;
    share->status = gsym_find_frames(share->gsym, share->questions, share->count, &share->arena, &share->err);
}

static bool answer(struct binary *binary, const struct gsym *gsym, const struct gsym_question *questions,
                   size_t count, const struct source_query *query)
{
    size_t share_count =
        MAX(1, MIN((size_t)MIN(query->jobs, MAX_JOBS) * SHARES_A_JOB, count / FEWEST_QUESTIONS_A_SHARE));
    struct share *shares = calloc(share_count, sizeof *shares);
    if (!shares)
        return false;
    for (size_t i = 0; i < share_count; i++) {
        size_t first = count * i / share_count;
        shares[i] = (struct share){gsym, questions + first, .count = count * (i + 1) / share_count - first};
    }
    parallel_for(query->jobs, share_count, answer_share, shares);
    bool ok = true;
    for (size_t i = 0; i < share_count; i++) {
        ok &= !shares[i].status || shares[i].err.code != ERROR_MEMORY;
        if (shares[i].status && !binary->sources_problem)
            binary->sources_problem = arena_format(&binary->names, "%s", shares[i].err.message);
        arena_adopt(query->arena, &shares[i].arena);
    }
    free(shares);
    return ok;
}

bool index_find_frames(struct binary *binary, const struct gsym *gsym, const struct source_query *query)
{
    struct gsym_question *questions = calloc(query->count + 1, sizeof *questions);
    size_t count = 0;
    for (size_t i = 0; questions && i < query->count; i++) {
        if (query->stacks[i].count == 0)
            questions[count++] =
                (struct gsym_question){binary->base_address + query->addresses[i], &query->stacks[i]};
    }
    bool ok = questions && sort_by_key(questions, count, sizeof *questions) &&
              answer(binary, gsym, questions, count, query);
    free(questions);
    return ok;
}

static bool find_frames(struct binary *binary, const struct source_query *query)
{
    return !binary->index || index_find_frames(binary, &binary->index->gsym, query);
}

static bool has_frames(struct binary *binary)
{
    return binary->index != NULL;
}

static void close_file(struct binary *binary)
{
    if (binary->index)
        file_unmap(&binary->index->mapped);
}

const struct symbol_source native_index_source = {
    .recognises = gsym_is_index,
    .open = open_file,
    .attach = attach,
    .code_address = code_address,
    .list_code = list_code,
    .function_bounds = function_bounds,
    .stand_in = stand_in,
    .symbol_at = symbol_at,
    .has_turned_guid = true,
    .find_files = index_seek_for,
    .add_symbols = add_symbols,
    .find_frames = find_frames,
    .has_frames = has_frames,
    .close = close_file,
};
