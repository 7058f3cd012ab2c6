/* Python frames take the place of the C frame that their anchor lies in. */
#include "libsym/python/native.h"

/* Up to 3.9 nothing of a frame is on the C stack, but each has a call of the loop to itself. Those are paired
 * from the root if it was reached, because the innermost call may be starting or ending, with no frame. */
static void anchor_by_count(python_frame_list *python, const struct native_stack *native)
{
    uint32_t calls = 0;
    for (uint32_t i = 0; i < native->frames.count; i++)
        calls += native->frames.items[i].is_loop_call;
    if (calls > python->count + 1 || (native->is_whole && calls < python->count))
        return;
    uint32_t spare = calls > python->count;
    uint32_t next = 0;
    for (uint32_t i = 0; i < native->frames.count; i++) {
        if (native->frames.items[i].is_loop_call && next++ >= spare)
            python->items[next - spare - 1].anchor = native->frames.items[i].bottom;
    }
}

static bool lies_in(uint64_t anchor, const struct native_frame *frame)
{
    return anchor >= frame->bottom && anchor < frame->top;
}

static void append(merged_list *merged, enum merged_kind kind, uint32_t row)
{
    merged->items[merged->count++] = (struct merged_frame){kind, row};
}

/* Returns how many Python frames found their place. If some did not, the C frames past the last place that is
 * certain are dropped: those frames may belong anywhere among them. */
static uint32_t interleave(const python_frame_list *python, const struct native_stack *native,
                           merged_list *merged)
{
    uint32_t placed = 0;
    uint32_t certain = 0;
    bool has_passed_loop = false;
    for (uint32_t i = 0; i < native->frames.count; i++) {
        const struct native_frame *frame = &native->frames.items[i];
        uint32_t before = placed;
        while (placed < python->count && lies_in(python->items[placed].anchor, frame))
            append(merged, MERGED_PYTHON, python->items[placed++].site);
        if (placed == before && !frame->is_loop && !native_is_trampoline(native, i))
            append(merged, MERGED_NATIVE, frame->location);
        has_passed_loop = placed == before && (has_passed_loop || frame->is_loop_call);
        if (placed > before || (!has_passed_loop && (!native->is_whole || placed == 0)))
            certain = merged->count;
    }
    /* A whole C stack with no loop in it says nothing of where the frames belong. */
    if (placed == 0 && !has_passed_loop && native->is_whole)
        certain = 0;
    if (placed < python->count)
        merged->count = certain;
    return placed;
}

bool merge_stacks(python_frame_list *python, const struct native_stack *native, merged_list *merged)
{
    merged->count = 0;
    if (!vector_reserve(merged, (size_t)python->count + (native ? native->frames.count : 0) + 1))
        return false;
    uint32_t placed = 0;
    if (native) {
        if (python->count && python->items[0].anchor == 0)
            anchor_by_count(python, native);
        placed = interleave(python, native, merged);
        if (placed < python->count || !native->is_whole)
            append(merged, MERGED_GAP, 0);
    }
    for (; placed < python->count; placed++)
        append(merged, MERGED_PYTHON, python->items[placed].site);
    return true;
}
