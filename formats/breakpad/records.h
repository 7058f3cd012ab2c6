/* What the parts of the Breakpad reader share: the kinds of record, and their fields. */
#pragma once

#include "formats/breakpad/breakpad.h"

enum breakpad_record {
    RECORD_LINE, /* or anything else that has no keyword */
    RECORD_INLINE,
    RECORD_FUNC,
    RECORD_PUBLIC,
    RECORD_FILE,
    RECORD_INLINE_ORIGIN,
    RECORD_STACK,
    RECORD_MODULE,
    RECORD_INFO,
    RECORD_OTHER, /* an empty line, or a keyword of a later version */
};

struct cursor breakpad_start(struct bytes contents);

/* Takes the next line. `fields` gets what follows its keyword, without the blanks around that. */
enum breakpad_record breakpad_next_record(struct cursor *in, struct cursor *fields);

/* These pass the blanks after the field. One that is absent or malformed overruns the cursor. */
uint64_t breakpad_hex(struct cursor *fields);
/* NO_INDEX for -1, which stands for no file. */
uint32_t breakpad_decimal(struct cursor *fields);
/* An address and a size, which together stay within 64 bits. */
struct breakpad_range breakpad_range(struct cursor *fields);
/* The rest of the line. */
struct bytes breakpad_last_field(struct cursor *fields);

/* Keeps the first problem. `at` is in the line that has it. */
void breakpad_note_problem(struct breakpad_file *file, const uint8_t *at, const char *what);
