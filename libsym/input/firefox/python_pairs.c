/* samply gives each Python call two frames: a label, f:file, and below it the code, py::f:file. */
#include "libsym/input/firefox/naming.h"

#define PREFIX "py::"

bool firefox_fold_python_pairs(struct named_capture *named, struct capture_tables *tables)
{
    bool has_python = false;
    for (uint32_t i = 0; i < tables->frames.count; i++) {
        struct bytes name = capture_frame_name(&named->capture, tables, &tables->frames.items[i]);
        if (!bytes_start_with(name, PREFIX) ||
            !memchr(name.data + strlen(PREFIX), ':', name.size - strlen(PREFIX)) ||
            memmem(name.data + strlen(PREFIX), name.size - strlen(PREFIX), "::", 2))
            continue; /* C++ has a namespace py too */
        if (!firefox_replace_with_call(named, &tables->frames.items[i], name))
            return false;
        has_python = true;
    }
    for (uint32_t i = 0; has_python && i < tables->stacks.count; i++) {
        const struct profile_stack *stack = &tables->stacks.items[i];
        const struct capture_frame *code = &tables->frames.items[stack->frame];
        if (!code->replacement_count || stack->parent == NO_INDEX)
            continue;
        struct capture_frame *label = &tables->frames.items[tables->stacks.items[stack->parent].frame];
        if (!label->replacement && label->address == NO_ADDRESS &&
            bytes_equal(capture_frame_name(&named->capture, tables, label),
                        bytes_from(capture_frame_name(&named->capture, tables, code), strlen(PREFIX))))
            label->replacement = code->replacement; /* none of them: it is dropped */
    }
    return true;
}
