/* Reads lines as they come, from a file or a pipe, in bounded memory. No byte is dropped. */
#pragma once

#include "formats/base/cursor.h"
#include "formats/base/error.h"

enum {
    LONGEST_INPUT_LINE = 16 << 10,
    LINES_BUFFER_SIZE = 64 << 10,
};

/* A line that is too long comes in pieces. Its bytes last until the next lines_read. */
struct input_line {
    struct bytes text;
    struct bytes ending; /* LF, CRLF or nothing */
    bool is_whole;
    bool is_first_piece;
};

/* Set the first two fields in a zeroed one. */
struct line_reader {
    int descriptor;
    const char *name;
    size_t last_read_size;
    bool has_ended;
    bool is_within_line;
    size_t start;
    size_t end;
    uint8_t buffer[LINES_BUFFER_SIZE];
};

/* Waits for more input, or its end. Call it once lines_next has given all that there is. */
int lines_read(struct line_reader *reader, struct error *err);

bool lines_next(struct line_reader *reader, struct input_line *line);

/* Whether lines_read would return within that time. */
bool lines_come_within(const struct line_reader *reader, int milliseconds);
