/* Rules for the code of Go's compiler and assembler, of which only the size of each frame is known. */
#pragma once

#include "libsym/unwind/rule.h"

enum go_code_kind {
    GO_CODE_CALLED,
    /* A signal handler made it look as if the interrupted instruction had called it. */
    GO_CODE_INJECTED,
    /* It may have moved to another stack, and its frame pointer still points at its frame. */
    GO_CODE_LINKED,
    /* It may have moved to another stack, and nothing shows the way back. */
    GO_CODE_ADRIFT,
    /* A goroutine or a thread starts here, or the scheduler does, which never returns. */
    GO_CODE_ROOT,
};

/* `frame_size` is how far the stack pointer is below its value on entry. The rule may be allocated in
 * `arena`. NULL for an architecture whose Go code is not unwound, and when memory runs out. */
const struct unwind_rule *go_code_rule(enum architecture architecture, enum go_code_kind kind,
                                       int32_t frame_size, struct arena *arena);

/* These say whether a rule, which may be NULL, is one of those above: that of GO_CODE_ROOT, or one for code
 * that may have moved to another stack. */
bool go_code_is_root(const struct unwind_rule *rule);
bool go_code_switches_stacks(const struct unwind_rule *rule);
