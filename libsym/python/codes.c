/* How a code object is told from an earlier one at its address depends on the version:
 * - from 3.14, the interpreter counts the code objects that it frees, and no check is needed while that
 * stands;
 * - from 3.12, each has a serial number among its fields;
 * - before that, its strings may have been freed and made again in the same places too, so their text is
 * compared.
 */
#include "libsym/python/codes.h"

#include <sys/param.h>

#include "formats/cpython/line_table.h"

enum {
    FIRST_NUMBERING_VERSION = 12,
    LARGEST_HEAD = 256,
    LARGEST_LINE_TABLE = 64 << 20,
    CODE_UNIT_SIZE = 2,
    MOST_WITNESSES = 4,
    LARGEST_WITNESS = 512,
};

/* Memory that does not change while the code object lives. */
struct witness {
    uint64_t address;
    size_t size;
    uint8_t *data;
};

struct known_code {
    struct python_site site; /* less what depends on the instruction */
    struct bytes lines;
    int64_t bytecode_size;
    int64_t first_traceable; /* in bytes */
    struct witness witnesses[MOST_WITNESSES];
    unsigned witness_count; /* 0 once it is forgotten */
    uint32_t round;
    uint64_t round_generation;
    uint64_t trusted_generation;
};

static void forget(struct known_code *code)
{
    for (unsigned i = 0; i < code->witness_count; i++)
        free(code->witnesses[i].data);
    free((void *)code->lines.data);
    *code = (struct known_code){0};
}

static bool add_witness(struct known_code *code, uint64_t address, struct bytes seen)
{
    size_t size = MIN(seen.size, LARGEST_WITNESS);
    uint8_t *data = malloc(size + 1);
    if (data)
        code->witnesses[code->witness_count++] =
            (struct witness){address, size, memcpy(data, seen.data, size)};
    return data != NULL;
}

static bool needs_text_compared(const struct code_cache *cache)
{
    return cache->runtime->minor_version < FIRST_NUMBERING_VERSION;
}

static bool read_name(struct code_cache *cache, struct known_code *code, uint64_t object, uint32_t *string)
{
    struct string_place place;
    if (!object_find_characters(cache->runtime, object, &place))
        return false;
    uint8_t *data = target_copy(cache->runtime->target, place.address, place.size);
    bool ok =
        data && (!needs_text_compared(cache) || add_witness(code, place.address, bytes_of(data, place.size)));
    if (ok)
        *string = object_intern_characters(cache->strings, &place, data);
    free(data);
    return ok;
}

static bool read_lines(struct code_cache *cache, struct known_code *code, uint64_t object)
{
    const struct python_runtime *runtime = cache->runtime;
    uint64_t size = target_word(runtime->target, object + runtime->layout.object_length);
    uint64_t address = object + runtime->layout.bytes_data;
    uint8_t *data = size < LARGEST_LINE_TABLE ? target_copy(runtime->target, address, size + 1) : NULL;
    code->lines = bytes_of(data, size);
    return data && (!needs_text_compared(cache) || add_witness(code, address, bytes_of(data, size + 1)));
}

static uint64_t pointer_of(struct bytes head, int32_t offset)
{
    return copied_number(head, offset, sizeof(uint64_t));
}

static bool is_code_object(struct code_cache *cache, uint64_t address, struct bytes head)
{
    uint64_t type = pointer_of(head, cache->runtime->layout.object_type);
    if (!cache->code_type && object_is_of_type(cache->runtime, address, "code"))
        cache->code_type = type;
    return type && type == cache->code_type;
}

static bool read_code(struct code_cache *cache, struct known_code *code, uint64_t address)
{
    const struct python_layout *layout = &cache->runtime->layout;
    uint8_t room[LARGEST_HEAD];
    size_t fixed_end = (size_t)layout->code_lines + sizeof(uint64_t);
    struct bytes head = bytes_of(room, MIN(MAX(fixed_end, (size_t)layout->code_bytecode), sizeof room));
    if (!target_read(cache->runtime->target, address, room, head.size) ||
        !is_code_object(cache, address, head))
        return false;
    code->site.first_line = (uint32_t)copied_number(head, layout->code_first_line, sizeof(uint32_t));
    if (layout->code_bytecode) {
        code->bytecode_size = (int64_t)(uint32_t)pointer_of(head, layout->object_length) * CODE_UNIT_SIZE;
        code->first_traceable =
            (int64_t)copied_number(head, layout->code_first_traceable, sizeof(uint32_t)) * CODE_UNIT_SIZE;
    }
    struct bytes fixed = bytes_from(bytes_slice(head, 0, fixed_end), (uint64_t)layout->code_first_line);
    if (!add_witness(code, address + layout->code_first_line, fixed) ||
        !read_name(cache, code, pointer_of(head, layout->code_qualified_name), &code->site.qualified_name) ||
        !read_name(cache, code, pointer_of(head, layout->code_file), &code->site.file))
        return false;
    uint64_t name = pointer_of(head, layout->code_name);
    code->site.name = name == pointer_of(head, layout->code_qualified_name)
                          ? code->site.qualified_name
                          : object_intern_string(cache->runtime, name, cache->strings);
    return code->site.name != NO_INDEX && read_lines(cache, code, pointer_of(head, layout->code_lines));
}

/* Each interpreter numbers its code objects from 1, so each has its own scope. */
static uint32_t find_code(const struct code_cache *cache, const struct code_position *position)
{
    uint32_t row = index_map_get(&cache->code_by_address, position->code, position->interpreter);
    return row != NO_INDEX && cache->codes.items[row].witness_count ? row : NO_INDEX;
}

static uint32_t learn_code(struct code_cache *cache, const struct code_position *position)
{
    struct known_code code = {0};
    uint32_t row = cache->codes.count;
    cache->has_learnt = true;
    if (read_code(cache, &code, position->code) && vector_reserve(&cache->codes, row + 1) &&
        index_map_put(&cache->code_by_address, position->code, position->interpreter, row)) {
        cache->codes.items[cache->codes.count++] = code;
        return row;
    }
    forget(&code);
    return NO_INDEX;
}

static void expect_code(struct code_cache *cache, const struct code_position *position)
{
    uint32_t row = find_code(cache, position);
    if (row == NO_INDEX)
        return;
    struct known_code *code = &cache->codes.items[row];
    if (code->round == cache->round ||
        (position->generation && code->trusted_generation == position->generation))
        return;
    code->round = cache->round;
    code->round_generation = position->generation;
    if (!vector_push(&cache->doubted, row))
        forget(code);
}

static bool read_witnesses(struct code_cache *cache)
{
    bool ok = true;
    gather_clear(&cache->witnessed);
    for (uint32_t i = 0; ok && i < cache->doubted.count; i++) {
        const struct known_code *code = &cache->codes.items[cache->doubted.items[i]];
        for (unsigned at = 0; ok && at < code->witness_count; at++)
            ok = gather_add(&cache->witnessed, code->witnesses[at].address, code->witnesses[at].size);
    }
    return ok && gather_read(&cache->witnessed, cache->runtime->target);
}

bool codes_check(struct code_cache *cache, const struct python_frame *frames, uint32_t count)
{
    cache->round++;
    cache->doubted.count = 0;
    cache->has_learnt = false;
    for (uint32_t i = 0; i < count; i++)
        expect_code(cache, &frames[i].position);
    bool is_read = cache->doubted.count && read_witnesses(cache);
    bool are_all_same = true;
    uint32_t piece = 0;
    for (uint32_t i = 0; i < cache->doubted.count; i++) {
        struct known_code *code = &cache->codes.items[cache->doubted.items[i]];
        bool is_same = is_read;
        for (unsigned at = 0; is_read && at < code->witness_count; at++) {
            const struct witness *witness = &code->witnesses[at];
            is_same &= memcmp(gather_piece(&cache->witnessed, piece++), witness->data, witness->size) == 0;
        }
        if (!is_same)
            forget(code);
        are_all_same &= is_same;
    }
    return are_all_same;
}

void codes_trust_round(struct code_cache *cache)
{
    for (uint32_t i = 0; i < cache->doubted.count; i++) {
        struct known_code *code = &cache->codes.items[cache->doubted.items[i]];
        code->trusted_generation = code->round_generation;
    }
}

/* 3.11 and 3.12 point at the instruction before, so a new frame points before the code. */
static bool is_within(const struct known_code *code, int64_t offset)
{
    return offset >= -CODE_UNIT_SIZE && offset < code->bytecode_size;
}

static int64_t offset_in_own_copy(struct code_cache *cache, uint32_t row,
                                  const struct code_position *position)
{
    const struct python_runtime *runtime = cache->runtime;
    uint32_t copy =
        index_map_intern(&cache->copy_by_index, row, position->bytecode_index, &cache->bytecode_copies, 0);
    if (copy == NO_INDEX)
        return INT64_MAX;
    uint64_t *start = &cache->bytecode_copies.items[copy];
    if (!is_within(&cache->codes.items[row], (int64_t)(position->instruction - *start))) {
        uint64_t copies = target_word(runtime->target, position->code + runtime->layout.code_bytecode_copies);
        *start = target_word(runtime->target, copies + runtime->layout.bytecode_copies_items +
                                                  position->bytecode_index * sizeof(uint64_t));
    }
    return (int64_t)(position->instruction - *start);
}

static int64_t offset_of(struct code_cache *cache, uint32_t row, const struct code_position *position)
{
    const struct python_runtime *runtime = cache->runtime;
    if (!runtime->layout.code_bytecode)
        return (int64_t)(int32_t)position->instruction * (runtime->minor_version == 10 ? CODE_UNIT_SIZE : 1);
    if (position->bytecode_index)
        return offset_in_own_copy(cache, row, position);
    return (int64_t)(position->instruction - position->code - runtime->layout.code_bytecode);
}

static struct python_site make_site(const struct python_runtime *runtime, const struct known_code *code,
                                    const struct code_position *position, int64_t offset)
{
    const struct python_layout *layout = &runtime->layout;
    struct python_site site = code->site;
    site.line = cpython_line_at(runtime->minor_version, code->lines, site.first_line, offset);
    if (layout->code_bytecode) {
        int32_t opcode = (int32_t)target_number(runtime->target, position->instruction, 1);
        site.is_before_start = offset < code->first_traceable;
        site.is_return =
            opcode && (opcode == layout->return_opcode || opcode == layout->return_constant_opcode);
    }
    return site;
}

uint32_t codes_site(struct code_cache *cache, const struct code_position *position)
{
    uint32_t row = find_code(cache, position);
    if (row == NO_INDEX && (row = learn_code(cache, position)) == NO_INDEX)
        return NO_INDEX;
    const struct known_code *code = &cache->codes.items[row];
    int64_t offset = offset_of(cache, row, position);
    if (cache->runtime->layout.code_bytecode && !is_within(code, offset))
        return NO_INDEX;
    return index_map_intern(&cache->site_by_offset, (uint64_t)offset, row, &cache->sites,
                            make_site(cache->runtime, code, position, offset));
}

void codes_free(struct code_cache *cache)
{
    for (uint32_t i = 0; i < cache->codes.count; i++)
        forget(&cache->codes.items[i]);
    vector_free(&cache->codes);
    vector_free(&cache->sites);
    index_map_free(&cache->code_by_address);
    index_map_free(&cache->site_by_offset);
    index_map_free(&cache->copy_by_index);
    vector_free(&cache->bytecode_copies);
    vector_free(&cache->doubted);
    gather_free(&cache->witnessed);
}
