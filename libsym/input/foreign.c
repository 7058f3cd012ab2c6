/* Recognises files that are not read, from their first bytes. */
#include "libsym/input/foreign.h"

#include "formats/base/text.h"
#include "formats/breakpad/breakpad.h"
#include "formats/elf/elf_file.h"

#define GIVE_RECORDING "; give the perf.data file that it was made from"

enum {
    START_SIZE = 64 << 10,
    TAR_MAGIC_OFFSET = 257,
    UTF16_CHARACTERS_CHECKED = 8,
};

static bool start_holds(struct bytes contents, const char *text)
{
    struct bytes start = bytes_slice(contents, 0, START_SIZE);
    return memmem(start.data, start.size, text, strlen(text)) != NULL;
}

const char *foreign_describe_text(struct bytes contents)
{
    bool has_comments = bytes_start_with(contents, "#");
    if (has_comments && (start_holds(contents, "\n# Samples: ") || start_holds(contents, "\n# Overhead ")))
        return "is the text that `perf report` prints, not a recording" GIVE_RECORDING;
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
