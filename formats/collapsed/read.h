/* Reads the lines of collapsed stacks, as any tool writes them and any editor saves them. */
#pragma once

#include "formats/base/cursor.h"

enum collapsed_line_kind {
    COLLAPSED_STACK,
    COLLAPSED_BAD,
    COLLAPSED_AMBIGUOUS, /* its count has a comma or the like */
};

struct collapsed_line {
    enum collapsed_line_kind kind;
    struct bytes stack;
    struct bytes count_text;
    long double count;
    unsigned decimals;   /* that the count needs */
    bool has_two_counts; /* or its last frame ends in a number */
};

struct collapsed_reader {
    struct cursor in;
    uint64_t line_number; /* starts at 0 */
};

/* Passes blank lines and comments. False at the end. */
bool collapsed_reader_next(struct collapsed_reader *reader, struct collapsed_line *line);

/* Ask about perf maps first: a name there may end in a number. */
bool collapsed_is_stacks(struct bytes contents);
