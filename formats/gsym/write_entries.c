/* Joins neighbouring spans into entries, and encodes their lines and their trees of inlined calls. */
#include <sys/param.h>

#include "formats/base/limits.h"
#include "formats/gsym/layout.h"
#include "formats/gsym/writer.h"

#define UNKNOWN_NAME "??" /* since LLVM refuses an entry without one */

enum {
    LEAST_LINE_STEP = -4,
    LINE_STEPS = 15,
};

struct call_key {
    struct gsym_function function;
    struct gsym_place place;
    uint32_t caller;
};

/* Two calls with the same key give the same frames, so they are one. The first is the entry's own function.
 */
struct gsym_call {
    struct call_key key;
    uint32_t first_callee; /* these are NO_INDEX for none */
    uint32_t last_callee;
    uint32_t next;
    uint32_t first_range;
    uint32_t last_range;
    uint32_t range_count;
};

struct gsym_range {
    uint64_t start;
    uint64_t end;
    uint32_t next;
};

static bool is_exact(const struct gsym_writer *writer)
{
    return writer->notes.flags & GSYM_IS_EXACT;
}

static struct gsym_function function_of(struct gsym_writer *writer, const struct source_frame *frame)
{
    struct gsym_function function = {.name = gsym_add_text(writer, frame->function)};
    if (is_exact(writer)) {
        function.file = gsym_add_file(writer, frame->function_file);
        function.line = frame->function_line;
    }
    return function;
}

static struct gsym_place place_of(struct gsym_writer *writer, const struct source_frame *frame)
{
    return (struct gsym_place){gsym_add_file(writer, frame->file), frame->line,
                               is_exact(writer) ? frame->column : 0,
                               is_exact(writer) ? frame->discriminator : 0};
}

static void add_column(struct buffer *details, struct gsym_place place)
{
    buffer_add_unsigned(details, (uint64_t)place.column << 1 | (place.discriminator != 0));
    if (place.discriminator)
        buffer_add_unsigned(details, place.discriminator);
}

static void add_row(struct gsym_writer *writer, uint64_t address, struct gsym_place place)
{
    struct gsym_draft *draft = &writer->draft;
    struct buffer *out = &draft->lines;
    if (out->bytes.count == 0) {
        buffer_add_signed(out, LEAST_LINE_STEP);
        buffer_add_signed(out, LEAST_LINE_STEP + LINE_STEPS - 1);
        buffer_add_unsigned(out, place.line);
        draft->row = (struct gsym_place){.file = 1, .line = place.line};
        draft->row_address = draft->start;
    } else if (memcmp(&place, &draft->row, sizeof place) == 0) {
        return;
    }
    if (place.file != draft->row.file) {
        buffer_add_byte(out, LINES_SET_FILE);
        buffer_add_unsigned(out, place.file);
    }
    int64_t step = (int64_t)place.line - draft->row.line;
    uint64_t advance = address - draft->row_address;
    if (step < LEAST_LINE_STEP || step >= LEAST_LINE_STEP + LINE_STEPS ||
        (step &&
         LINES_FIRST_SPECIAL + (uint64_t)(step - LEAST_LINE_STEP) + advance * LINE_STEPS > UINT8_MAX)) {
        buffer_add_byte(out, LINES_ADVANCE_LINE);
        buffer_add_signed(out, step);
        step = 0;
    }
    uint64_t special = LINES_FIRST_SPECIAL + (uint64_t)(step - LEAST_LINE_STEP) + advance * LINE_STEPS;
    buffer_add_byte(out, special <= UINT8_MAX ? (uint8_t)special : LINES_ADVANCE_ADDRESS);
    if (special > UINT8_MAX)
        buffer_add_unsigned(out, advance);
    if (is_exact(writer))
        add_column(&draft->row_details, place);
    draft->row = place;
    draft->row_address = address;
}

/* NO_INDEX when memory runs out. */
static uint32_t add_call(struct gsym_draft *draft, struct call_key key)
{
    uint32_t index = draft->calls.count;
    if (!vector_push(&draft->calls,
                     (struct gsym_call){key, NO_INDEX, NO_INDEX, NO_INDEX, NO_INDEX, NO_INDEX, 0}))
        return NO_INDEX;
    if (key.caller == NO_INDEX)
        return index;
    struct gsym_call *caller = &draft->calls.items[key.caller];
    *(caller->first_callee == NO_INDEX ? &caller->first_callee
                                       : &draft->calls.items[caller->last_callee].next) = index;
    caller->last_callee = index;
    return index;
}

/* Calls with one hash take successive scopes of the index. */
static uint32_t find_call(struct gsym_draft *draft, struct call_key key)
{
    uint64_t hash = index_hash_bytes(bytes_of(&key, sizeof key));
    uint32_t scope = 0;
    for (uint32_t index; (index = index_map_get(&draft->call_index, hash, scope)) != NO_INDEX; scope++) {
        if (memcmp(&draft->calls.items[index].key, &key, sizeof key) == 0)
            return index;
    }
    uint32_t index = add_call(draft, key);
    return index != NO_INDEX && index_map_put(&draft->call_index, hash, scope, index) ? index : NO_INDEX;
}

static bool add_range(struct gsym_draft *draft, struct gsym_call *call, uint64_t start, uint64_t end)
{
    struct gsym_range *last = call->range_count ? &draft->ranges.items[call->last_range] : NULL;
    if (last && last->end == start) {
        last->end = end;
        return true;
    }
    *(last ? &last->next : &call->first_range) = draft->ranges.count;
    call->last_range = draft->ranges.count;
    call->range_count++;
    return vector_push(&draft->ranges, (struct gsym_range){start, end, NO_INDEX});
}

/* A span mostly has the calls of the one before. */
static bool add_calls(struct gsym_writer *writer, const struct gsym_span *span)
{
    struct gsym_draft *draft = &writer->draft;
    uint32_t count = MIN(span->stack.count, DEEPEST_GSYM_INLINE);
    if (!vector_reserve(&draft->path, count))
        return false;
    const struct source_frame *frame = &span->stack.frames[span->stack.count - 1];
    uint32_t call = 0;
    for (uint32_t depth = 1; depth < count; depth++, frame--) {
        struct call_key key = {function_of(writer, frame - 1), place_of(writer, frame), call};
        call = depth < draft->path.count ? draft->path.items[depth] : NO_INDEX;
        if (call == NO_INDEX || memcmp(&draft->calls.items[call].key, &key, sizeof key) != 0)
            call = draft->path.items[depth] = find_call(draft, key);
        if (call == NO_INDEX || !add_range(draft, &draft->calls.items[call], span->start, span->end))
            return false;
    }
    draft->path.count = count;
    return true;
}

/* A call's ranges count from the start of its caller's first. */
// NOLINTNEXTLINE(misc-no-recursion): DEEPEST_GSYM_INLINE bounds it.
static void encode_call(struct gsym_writer *writer, const struct gsym_call *call, uint64_t base)
{
    struct gsym_draft *draft = &writer->draft;
    struct buffer *out = &draft->inlines;
    buffer_add_unsigned(out, call->range_count);
    for (uint32_t at = call->first_range; at != NO_INDEX; at = draft->ranges.items[at].next) {
        buffer_add_unsigned(out, draft->ranges.items[at].start - base);
        buffer_add_unsigned(out, draft->ranges.items[at].end - draft->ranges.items[at].start);
    }
    buffer_add_byte(out, call->first_callee != NO_INDEX);
    buffer_add_u32(out, call->key.function.name);
    buffer_add_unsigned(out, call->key.place.file);
    buffer_add_unsigned(out, call->key.place.line);
    if (is_exact(writer) && call->key.caller != NO_INDEX) {
        add_column(&draft->call_details, call->key.place);
        buffer_add_unsigned(&draft->call_details, call->key.function.file);
        buffer_add_unsigned(&draft->call_details, call->key.function.line);
    }
    for (uint32_t at = call->first_callee; at != NO_INDEX; at = draft->calls.items[at].next)
        encode_call(writer, &draft->calls.items[at], draft->ranges.items[call->first_range].start);
    if (call->first_callee != NO_INDEX)
        buffer_add_unsigned(out, 0);
}

static void add_part(struct buffer *out, enum part_type type, const struct buffer *part)
{
    out->out_of_memory |= part->out_of_memory;
    if (part->bytes.count == 0 && type != PART_END)
        return;
    buffer_add_u32(out, type);
    buffer_add_u32(out, part->bytes.count);
    buffer_add(out, buffer_bytes(part));
}

/* Returns their offset, or NO_INDEX if the entry itself says all that is to be kept. */
static uint32_t add_details(struct gsym_writer *writer)
{
    const struct gsym_draft *draft = &writer->draft;
    const struct gsym_identity *identity = &draft->identity;
    struct buffer *out = &writer->details;
    uint32_t offset = out->bytes.count;
    bool keeps_frames = is_exact(writer) && identity->has_frames;
    bool keeps_file = draft->symbol_file && (is_exact(writer) || !identity->has_file);
    if (!keeps_frames && !keeps_file && draft->symbol_name && identity->symbol_address == draft->start &&
        identity->symbol_size == draft->end - draft->start)
        return NO_INDEX;
    buffer_add_unsigned(out,
                        (draft->symbol_name ? DETAIL_HAS_NAME : 0) | (keeps_frames ? DETAIL_HAS_FRAMES : 0));
    buffer_add_signed(out, identity->symbol_size ? (int64_t)(identity->symbol_address - draft->start) : 0);
    buffer_add_unsigned(out, identity->symbol_size);
    buffer_add_unsigned(out, draft->symbol_file);
    if (!keeps_frames)
        return offset;
    buffer_add_unsigned(out, identity->function.name);
    buffer_add_unsigned(out, identity->function.file);
    buffer_add_unsigned(out, identity->function.line);
    buffer_add_unsigned(out, draft->row_details.bytes.count);
    buffer_add(out, buffer_bytes(&draft->row_details));
    buffer_add(out, buffer_bytes(&draft->call_details));
    out->out_of_memory |= draft->row_details.out_of_memory || draft->call_details.out_of_memory;
    return offset;
}

void gsym_end_entry(struct gsym_writer *writer)
{
    struct gsym_draft *draft = &writer->draft;
    if (draft->end == 0 || writer->out_of_memory)
        return;
    uint32_t name = draft->symbol_name ? draft->symbol_name : draft->identity.function.name;
    name = name ? name : gsym_add_text(writer, UNKNOWN_NAME);
    struct gsym_call *own = draft->calls.items;
    own->key.function.name = name;
    if (draft->calls.count > 1 &&
        !(writer->out_of_memory |= !add_range(draft, own, draft->start, draft->end)))
        encode_call(writer, own, draft->start);
    if (draft->lines.bytes.count)
        buffer_add_byte(&draft->lines, LINES_END);
    struct buffer *out = &writer->entries;
    writer->out_of_memory |= !vector_push(
        &writer->listings, (struct gsym_listing){draft->start, out->bytes.count, add_details(writer)});
    buffer_add_u32(out, (uint32_t)(draft->end - draft->start));
    buffer_add_u32(out, name);
    add_part(out, PART_LINES, &draft->lines);
    add_part(out, PART_INLINES, &draft->inlines);
    add_part(out, PART_END, &(struct buffer){0});
    buffer_add(out, bytes_of("\0\0\0", -out->bytes.count % sizeof(uint32_t)));
    draft->end = 0;
}

static void start_entry(struct gsym_writer *writer, const struct gsym_span *span,
                        struct gsym_identity identity)
{
    struct gsym_draft *draft = &writer->draft;
    draft->identity = identity;
    draft->start = span->start;
    draft->symbol_name = span->symbol.name.size ? gsym_add_bytes(writer, span->symbol.name) : 0;
    draft->symbol_file =
        is_exact(writer) || !identity.has_file ? gsym_add_text(writer, span->symbol.file) : 0;
    draft->lines.bytes.count = draft->row_details.bytes.count = 0;
    draft->inlines.bytes.count = draft->call_details.bytes.count = 0;
    draft->calls.count = draft->ranges.count = draft->path.count = 0;
    index_map_free(&draft->call_index);
    writer->out_of_memory |= add_call(draft, (struct call_key){.caller = NO_INDEX}) == NO_INDEX;
}

/* Code with lines gets other entries than code without, since LLVM fails at a gap in a table of lines. */
void gsym_add_span(struct gsym_writer *writer, const struct gsym_span *span)
{
    struct gsym_draft *draft = &writer->draft;
    struct source_stack stack = span->stack;
    bool has_function = stack.count && stack.frames[stack.count - 1].function;
    if (!span->symbol.size && !(is_exact(writer) ? stack.count : has_function))
        return;
    struct gsym_identity identity = {span->symbol.address, span->symbol.size, .has_frames = stack.count > 0,
                                     .has_file = stack.count && stack.frames->file};
    if (stack.count && (is_exact(writer) || !span->symbol.name.size))
        identity.function = function_of(writer, &stack.frames[stack.count - 1]);
    if (draft->end != span->start || !draft->end ||
        memcmp(&identity, &draft->identity, sizeof identity) != 0) {
        gsym_end_entry(writer);
        start_entry(writer, span, identity);
    }
    draft->end = span->end;
    if (identity.has_file || (stack.count && is_exact(writer)))
        add_row(writer, span->start, place_of(writer, stack.frames));
    writer->out_of_memory = writer->out_of_memory || (stack.count && !add_calls(writer, span));
}

void gsym_draft_free(struct gsym_draft *draft)
{
    vector_free(&draft->lines.bytes);
    vector_free(&draft->row_details.bytes);
    vector_free(&draft->inlines.bytes);
    vector_free(&draft->call_details.bytes);
    vector_free(&draft->calls);
    vector_free(&draft->ranges);
    vector_free(&draft->path);
    index_map_free(&draft->call_index);
}
