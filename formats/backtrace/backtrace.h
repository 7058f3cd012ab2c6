/* Finds a frame in a line of a log, whatever comes before and after it. The time taken is linear in the line.
 */
#pragma once

#include "formats/base/build_id.h"

enum backtrace_style {
    BACKTRACE_SANITIZER,        /* #1 0x55d0c1 (/bin/app+0x10c1) (BuildId: 3c7f) */
    BACKTRACE_THREAD_SANITIZER, /* #1 <null> <null> (app+0x10c1) (BuildId: 3c7f) */
    BACKTRACE_SUMMARY,          /* SUMMARY: AddressSanitizer: SEGV (/bin/app+0x10c1) (BuildId: 3c7f) */
    BACKTRACE_GLIBC,            /* ./app(main+0x21) [0x55d0c2], ./app(+0x10c2)[0x55d0c2] or ./app[0x4010c2] */
};

/* Its bytes are parts of the line. */
struct backtrace_frame {
    enum backtrace_style style;
    struct bytes module;
    struct bytes architecture; /* as in app:arm64; or empty */
    struct build_id build_id;
    uint64_t offset;    /* from the symbol if there is one, else the file's own address */
    struct bytes names; /* the part that names would replace; for glibc it is empty, and follows the frame */

    /* The sanitizers'. */
    uint64_t number;
    bool has_function;  /* it was named as far as a symbol table goes */
    struct bytes place; /* the module, the offset and the build id, with their brackets */

    /* glibc's. */
    struct bytes symbol;
    uint64_t address; /* in the process */
    bool is_absolute; /* it has no offset, so `offset` is that address */
    bool is_doubtful; /* it may be ordinary text, such as table[0x10000] */
};

/* `line` has no line ending. False if it has no frame, or one that has a source file already. */
bool backtrace_find_frame(struct bytes line, struct backtrace_frame *frame);

/* glibc does not mark where a path starts, so `module` is the shortest likely one. This extends `*path`, a
 * part of the line, to the next place where it may start. False if there is none. */
bool backtrace_widen_path(struct bytes line, struct bytes *path);
