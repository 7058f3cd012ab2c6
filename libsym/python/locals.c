/* A frame has a slot for each name of its code. Before 3.11 the names are in three tuples, and an argument
 * that an inner function uses moves to a second slot. */
#include "libsym/python/locals.h"

#include <sys/param.h>

#include "formats/base/limits.h"
#include "libsym/python/values.h"

enum {
    CODE_HAS_VARIABLE_ARGUMENTS = 1 << 2,
    CODE_HAS_VARIABLE_KEYWORDS = 1 << 3,
    KIND_IS_IN_CELL = 0x40 | 0x80,
};

struct slots {
    uint64_t names[MOST_SHOWN_LOCALS];
    uint8_t kinds[MOST_SHOWN_LOCALS];
    size_t count;
    size_t argument_count;
};

static void add_names(const struct python_runtime *runtime, uint64_t field, uint8_t kind, struct slots *slots)
{
    uint64_t tuple = target_word(runtime->target, field);
    uint64_t count = target_word(runtime->target, tuple + runtime->layout.object_length);
    count = MIN(count, MOST_SHOWN_LOCALS - slots->count);
    if (!target_read(runtime->target, tuple + runtime->layout.tuple_items, slots->names + slots->count,
                     count * sizeof *slots->names))
        return;
    memset(slots->kinds + slots->count, kind, count);
    slots->count += count;
}

static void read_slots(const struct python_runtime *runtime, uint64_t code, struct slots *slots)
{
    const struct python_layout *layout = &runtime->layout;
    struct target *target = runtime->target;
    uint64_t flags = target_number(target, code + layout->code_flags, sizeof(uint32_t));
    slots->count = 0;
    slots->argument_count = target_number(target, code + layout->code_argument_count, sizeof(uint32_t)) +
                            target_number(target, code + layout->code_keyword_count, sizeof(uint32_t)) +
                            !!(flags & CODE_HAS_VARIABLE_ARGUMENTS) + !!(flags & CODE_HAS_VARIABLE_KEYWORDS);
    add_names(runtime, code + layout->code_local_names, 0, slots);
    if (layout->code_local_kinds) {
        target_read(target, target_word(target, code + layout->code_local_kinds) + layout->bytes_data,
                    slots->kinds, slots->count);
    } else {
        add_names(runtime, code + layout->code_cell_names, KIND_IS_IN_CELL, slots);
        add_names(runtime, code + layout->code_free_names, KIND_IS_IN_CELL, slots);
    }
}

static bool is_argument(const struct slots *slots, size_t slot)
{
    for (size_t i = 0; i <= slot && i < slots->argument_count; i++) {
        if (slots->names[i] == slots->names[slot])
            return true;
    }
    return false;
}

/* 0 if it is not bound. A cell's first member is what it holds. */
static uint64_t value_in_slot(const struct python_runtime *runtime, uint64_t frame, const struct slots *slots,
                              size_t slot)
{
    uint64_t value =
        target_word(runtime->target, frame + runtime->layout.frame_locals + slot * sizeof value) &
        ~(uint64_t)REFERENCE_TAG_BITS;
    if (value && slots->kinds[slot] & KIND_IS_IN_CELL && object_is_of_type(runtime, value, "cell"))
        return target_word(runtime->target, value + runtime->layout.object_first_member);
    return value;
}

static bool read_frame(struct code_cache *codes, const struct python_frame *frame, local_list *locals)
{
    struct slots slots;
    struct buffer text = {0};
    bool ok = true;
    read_slots(codes->runtime, frame->position.code, &slots);
    for (size_t i = 0; ok && i < slots.count; i++) {
        uint64_t value = value_in_slot(codes->runtime, frame->address, &slots, i);
        uint32_t name =
            value ? object_intern_string(codes->runtime, slots.names[i], codes->strings) : NO_INDEX;
        if (name == NO_INDEX)
            continue;
        text.bytes.count = 0;
        value_spell(codes->runtime, value, &text);
        struct python_local local = {name, string_intern(codes->strings, buffer_bytes(&text)),
                                     is_argument(&slots, i)};
        ok = !text.out_of_memory && vector_push(locals, local);
    }
    vector_free(&text.bytes);
    return ok;
}

bool locals_read(struct code_cache *codes, struct python_frame *frames, uint32_t count, local_list *locals)
{
    bool ok = true;
    for (uint32_t i = 0; ok && i < count; i++) {
        frames[i].first_local = locals->count;
        ok = read_frame(codes, &frames[i], locals);
        frames[i].local_count = locals->count - frames[i].first_local;
    }
    return ok;
}
