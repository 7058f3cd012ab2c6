/* Go's runtime moves between the stack of a goroutine, that of its thread and that for signals. A frame size
 * means nothing in code that does so, and would lead to whatever an earlier call left on the stack. */
#include "libsym/native/go_unwind.h"

#include "formats/base/text.h"
#include "libsym/unwind/go_code.h"

enum {
    /* The most code between a change of the stack pointer and the matching one of the frame pointer. */
    PROLOGUE_TAIL_SIZE = 16,
    EPILOGUE_HEAD_SIZE = 8,
};

static const struct {
    const char *name;
    enum go_code_kind kind;
} known_functions[] = {
    {"runtime.goexit", GO_CODE_ROOT},
    {"runtime.mstart", GO_CODE_ROOT},
    {"runtime.rt0_go", GO_CODE_ROOT},
    /* These two leave their goroutine for good, and another thread may already be running it. */
    {"runtime.mcall", GO_CODE_ROOT},
    {"runtime.morestack", GO_CODE_ROOT},
    {"runtime.asyncPreempt", GO_CODE_INJECTED},
    {"runtime.sigpanic", GO_CODE_INJECTED},
    {"runtime.asmcgocall", GO_CODE_LINKED},
    {"runtime.nanotime1", GO_CODE_LINKED},
    {"runtime.vgetrandom1", GO_CODE_LINKED},
    {"time.now", GO_CODE_LINKED},
    {"runtime.systemstack", GO_CODE_ADRIFT},
    /* Go marks this one as a top frame, though it has interrupted something. */
    {"runtime.sigtramp", GO_CODE_ADRIFT},
    {"runtime.debugCallV2", GO_CODE_ADRIFT},
    /* A handler returns to the start of one of these. */
    {"runtime.sigreturn", GO_CODE_ADRIFT},
    {"runtime.sigreturn__sigaction", GO_CODE_ADRIFT},
};

/* Old tables do not mark the assembly that writes the stack pointer, so only simple leaves are trusted. */
static bool may_write_stack_pointer(struct go_table *table, const struct go_function *function,
                                    int32_t frame_size)
{
    if (table->version >= GO_1_18)
        return function->writes_stack_pointer;
    struct go_frame frames[DEEPEST_GO_INLINING];
    const char *file = go_frames_at(table, function, 0, frames) ? frames[0].file : NULL;
    if (!file || !text_ends_with(file, ".s"))
        return !file;
    return frame_size > 0 || strstr(file, "runtime/asm_") || strstr(file, "runtime/sys_");
}

static enum go_code_kind kind_of_function(struct go_table *table, const struct go_function *function,
                                          int32_t frame_size)
{
    bool may_switch = may_write_stack_pointer(table, function, frame_size);
    for (size_t i = 0; i < COUNT_OF(known_functions); i++) {
        /* The compiler's wrapper of a function in assembly has the same name. */
        if (strcmp(function->name, known_functions[i].name) == 0 &&
            (known_functions[i].kind != GO_CODE_LINKED || function->writes_stack_pointer))
            return known_functions[i].kind;
    }
    if (function->is_top_frame)
        return GO_CODE_ROOT;
    return may_switch ? GO_CODE_ADRIFT : GO_CODE_CALLED;
}

static bool is_frame_pointer_set(struct go_value frame, uint64_t offset)
{
    return frame.value > 0 && offset - frame.start >= PROLOGUE_TAIL_SIZE &&
           frame.end - offset > EPILOGUE_HEAD_SIZE;
}

const struct unwind_rule *go_unwind_rule(struct go_table *table, enum architecture architecture,
                                         uint64_t address, struct arena *arena)
{
    struct go_function function;
    struct go_value frame;
    if (!go_function_find(table, address, &function))
        return NULL;
    uint64_t offset = address - function.address;
    if (!go_value_at(table, &function, GO_FRAME_SIZES, offset, &frame))
        return NULL;
    enum go_code_kind kind = kind_of_function(table, &function, frame.value);
    if (kind == GO_CODE_LINKED && !is_frame_pointer_set(frame, offset))
        kind = GO_CODE_ADRIFT;
    return go_code_rule(architecture, kind, frame.value, arena);
}
