/* Reads and writes the headers of an archive's members, which are text in columns. */
#include "formats/archive/archive.h"

#include <limits.h>
#include <stdio.h>

#include "formats/base/text.h"

#define MAGIC "!<arch>\n"
#define HEADER_END "`\n"
#define BSD_LONG_NAME "#1/"

enum {
    NAME_WIDTH = 16,
    TIME_WIDTH = 12,
    OWNER_AND_MODE_WIDTH = 20,
    LENGTH_WIDTH = 10,
    HEADER_SIZE = 60,
};

bool archive_is_archive(struct bytes contents)
{
    return bytes_start_with(contents, MAGIC);
}

struct archive_reader archive_start(struct bytes contents)
{
    struct archive_reader reader = {.in = cursor_over(contents, false)};
    if (!cursor_take(&reader.in, MAGIC))
        cursor_fail(&reader.in);
    return reader;
}

static struct bytes read_column(struct cursor *in, size_t width)
{
    struct bytes column = cursor_bytes(in, width);
    while (bytes_end_with(column, " "))
        column.size--;
    return column;
}

/* The name follows the header in BSD's way. In GNU's it is in a table, or in the header, and ends in a slash.
 */
static struct bytes read_name(const struct archive_reader *reader, struct bytes column, struct cursor *body)
{
    if (bytes_start_with(column, BSD_LONG_NAME) && column.size > strlen(BSD_LONG_NAME))
        return cursor_padded_string(body, text_decimal(bytes_from(column, strlen(BSD_LONG_NAME))));
    if (bytes_start_with(column, "/") && column.size > 1) {
        struct cursor table = cursor_over(
            bytes_slice(reader->long_names, text_decimal(bytes_from(column, 1)), PATH_MAX), false);
        column = text_read_line(&table);
    }
    return bytes_slice(column, 0, column.size - bytes_end_with(column, "/"));
}

bool archive_next(struct archive_reader *reader, struct archive_member *member)
{
    struct cursor *in = &reader->in;
    if (cursor_left(in) == 0)
        return false;
    struct bytes name = read_column(in, NAME_WIDTH);
    member->time = text_decimal(read_column(in, TIME_WIDTH));
    cursor_skip(in, OWNER_AND_MODE_WIDTH);
    uint64_t size = text_decimal(read_column(in, LENGTH_WIDTH));
    if (!cursor_take(in, HEADER_END))
        cursor_fail(in);
    struct cursor body = cursor_part(in, size);
    cursor_skip(in, cursor_left(in) ? size % 2 : 0);
    member->name = read_name(reader, name, &body);
    member->contents = cursor_rest(&body);
    if (bytes_equal(name, bytes_of_string("//")))
        reader->long_names = member->contents;
    return !cursor_overran(in);
}

static void put(archive_buffer *archive, struct bytes data)
{
    memcpy(archive->items + archive->count, data.data, data.size);
    archive->count += (uint32_t)data.size;
}

bool archive_append(archive_buffer *archive, const char *name, struct bytes contents)
{
    if (!vector_reserve(archive, archive->count + sizeof MAGIC + HEADER_SIZE + contents.size))
        return false;
    char header[2 * HEADER_SIZE];
    snprintf(header, sizeof header, "%s%-*.*s%-*s%-*s%-*zu" HEADER_END, archive->count ? "" : MAGIC,
             NAME_WIDTH, NAME_WIDTH, name, TIME_WIDTH, "0", OWNER_AND_MODE_WIDTH, "0     0     644",
             LENGTH_WIDTH, contents.size);
    put(archive, bytes_of_string(header));
    put(archive, contents);
    put(archive, bytes_of("\n", contents.size % 2));
    return true;
}
