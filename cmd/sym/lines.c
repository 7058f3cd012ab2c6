/* Cuts input into lines. */
#include "cmd/sym/lines.h"

#include <poll.h>
#include <unistd.h>

bool lines_come_within(const struct line_reader *reader, int milliseconds)
{
    struct pollfd input = {.fd = reader->descriptor, .events = POLLIN};
    return poll(&input, 1, milliseconds) > 0;
}

int lines_read(struct line_reader *reader, struct error *err)
{
    reader->end -= reader->start;
    memmove(reader->buffer, reader->buffer + reader->start, reader->end);
    reader->start = 0;
    ssize_t size;
    while ((size = read(reader->descriptor, reader->buffer + reader->end,
                        sizeof reader->buffer - reader->end)) < 0) {
        if (errno != EINTR && errno != EAGAIN)
            return error_system(err, "%s: cannot read", reader->name);
        lines_come_within(reader, -1);
    }
    reader->last_read_size = (size_t)size;
    reader->end += (size_t)size;
    reader->has_ended = size == 0;
    return 0;
}

bool lines_next(struct line_reader *reader, struct input_line *line)
{
    struct bytes piece =
        bytes_slice(bytes_of(reader->buffer, reader->end), reader->start, LONGEST_INPUT_LINE);
    const uint8_t *newline = memchr(piece.data, '\n', piece.size);
    bool is_cut = !newline && piece.size == LONGEST_INPUT_LINE;
    if (piece.size == 0 || (!newline && !is_cut && !reader->has_ended))
        return false;
    if (newline)
        piece.size = (size_t)(newline - piece.data) + 1;
    size_t length = piece.size - (newline != NULL) - bytes_end_with(piece, "\r\n");
    *line = (struct input_line){.text = bytes_slice(piece, 0, length),
                                .ending = bytes_from(piece, length),
                                .is_whole = !reader->is_within_line && !is_cut,
                                .is_first_piece = !reader->is_within_line};
    reader->is_within_line = is_cut;
    reader->start += piece.size;
    return true;
}
