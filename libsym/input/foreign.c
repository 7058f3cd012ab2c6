/* Recognises files that are not read, from their first bytes. */
#include "libsym/input/foreign.h"

#include <stdio.h>

#include "formats/base/text.h"
#include "formats/breakpad/breakpad.h"
#include "formats/elf/elf_file.h"

#define GIVE_RECORDING "; give the perf.data file that it was made from"

enum {
    START_SIZE = 64 << 10,
    LINE_SIZE = 4096,
    TAR_MAGIC_OFFSET = 257,
    UTF16_CHARACTERS_CHECKED = 8,
};

static bool start_holds(struct bytes contents, const char *text)
{
    struct bytes start = bytes_slice(contents, 0, START_SIZE);
    return memmem(start.data, start.size, text, strlen(text)) != NULL;
}

/* The first line that is neither empty nor a comment. */
static struct bytes first_line(struct bytes contents)
{
    struct cursor in = cursor_over(bytes_slice(contents, 0, START_SIZE), false);
    struct bytes line;
    do
        line = text_read_line(&in);
    while (cursor_left(&in) && (line.size == 0 || bytes_start_with(line, "#")));
    return line;
}

/* The thread, perhaps the CPU, and the time, as in "12/13 [001] 5.123456: ". */
static bool starts_as_sample(const char *text)
{
    int thread = 0, processor = 0, point = 0, colon = 0;
    sscanf(text, "%*[-0-9/]%*[ ]%n[%*[-0-9]]%*[ ]%n", &thread, &processor);
    text += processor ? processor : thread;
    sscanf(text, "%*[0-9].%n%*[0-9]%n", &point, &colon);
    return thread && colon - point >= 6 && colon - point <= 9 && text_starts_with(text + colon, ": ");
}

static bool is_sample_line(struct bytes text)
{
    char line[LINE_SIZE + 1] = {0};
    if (text.size == 0 || memchr(text.data, 0, text.size))
        return false;
    memcpy(line, text.data, bytes_slice(text, 0, LINE_SIZE).size);
    for (const char *word = line; *word; word++) {
        if ((word == line || word[-1] == ' ') && starts_as_sample(word))
            return true;
    }
    return false;
}

const char *foreign_describe_text(struct bytes contents)
{
    bool has_comments = bytes_start_with(contents, "#");
    if (has_comments && (start_holds(contents, "\n# Samples: ") || start_holds(contents, "\n# Overhead ")))
        return "is the text that `perf report` prints, not a recording" GIVE_RECORDING;
    if (is_sample_line(first_line(contents)) || bytes_start_with(contents, "# ========\n# captured on"))
        return "is the text that `perf script` prints, not a recording" GIVE_RECORDING;
    return NULL;
}

/* By its byte order mark, or by the zero beside each of its first characters. */
static bool is_utf16(struct bytes contents)
{
    if (bytes_start_with(contents, "\xff\xfe") || bytes_start_with(contents, "\xfe\xff"))
        return true;
    struct cursor in = cursor_over(contents, false);
    for (int i = 0; i < UTF16_CHARACTERS_CHECKED; i++) {
        uint8_t first = cursor_u8(&in);
        uint8_t second = cursor_u8(&in);
        if ((first && second) || (first | second) < '\t')
            return false;
    }
    return true;
}

const char *foreign_describe_file(struct bytes contents)
{
    if (elf_is_elf(contents))
        return "is a program or library, not a recording; binaries are found through the recording";
    if (bytes_start_with(bytes_from(contents, TAR_MAGIC_OFFSET), "ustar") ||
        bytes_start_with(contents, "PK\003\004"))
        return "is an archive; unpack it, and give the files in it";
    if (bytes_start_with(contents, "\3757zXZ") || bytes_start_with(contents, "BZh"))
        return "is compressed with xz or bzip2, and only gzip and zstd are read; decompress it first";
    if (is_utf16(contents))
        return UTF16_EXPLANATION;
    if (breakpad_is_symbol_file(contents))
        return "is a Breakpad symbol file, not a recording; give its folder with --symbol-dir";
    return NULL;
}
