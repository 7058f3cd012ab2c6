/* The names that runtimes give their dumps and maps. Bun puts a thread's id before the pid, and in a
 * temporary folder adds random letters and leaves out the extension: jit-TID-PID.dump, jit-TID-PID-XXXXXX. */
#include "libsym/jit/jit_file.h"

#include <ctype.h>

#include "formats/base/text.h"

enum {
    MOST_ID_DIGITS = 10,
    RANDOM_LETTERS = 6,
};

static struct bytes base_name(struct bytes path)
{
    const uint8_t *slash = path.size ? memrchr(path.data, '/', path.size) : NULL;
    return slash ? bytes_from(path, (size_t)(slash - path.data) + 1) : path;
}

/* Takes a dash and an id off the start. 0, with nothing taken, if they are not there. */
static int32_t take_id(struct bytes *text)
{
    size_t end = 1;
    while (end < text->size && end <= MOST_ID_DIGITS && isdigit(text->data[end]))
        end++;
    struct bytes rest = bytes_from(*text, end);
    uint64_t id = bytes_start_with(*text, "-") ? text_decimal(bytes_slice(*text, 1, end - 1)) : 0;
    if (id == 0 || id > INT32_MAX || !(bytes_start_with(rest, "-") || bytes_start_with(rest, ".")))
        return 0;
    *text = rest;
    return (int32_t)id;
}

static int32_t pid_of_dump(struct bytes name)
{
    if (!bytes_start_with(name, "jit-"))
        return 0;
    struct bytes rest = bytes_from(name, strlen("jit"));
    int32_t first = take_id(&rest);
    int32_t second = take_id(&rest);
    bool is_temporary = bytes_start_with(rest, "-") && rest.size > RANDOM_LETTERS;
    if (is_temporary)
        rest = bytes_from(rest, 1 + RANDOM_LETTERS);
    if (rest.size == 0 && is_temporary)
        return second;
    return bytes_equal(rest, bytes_of_string(".dump")) ? second ? second : first : 0;
}

static int32_t pid_of_map(struct bytes name)
{
    struct bytes rest = bytes_from(name, strlen("perf"));
    int32_t pid = bytes_start_with(name, "perf") ? take_id(&rest) : 0;
    return bytes_equal(rest, bytes_of_string(".map")) ? pid : 0;
}

int32_t jit_pid_from_path(const char *path, enum jit_kind kind)
{
    struct bytes name = bytes_of_string(text_base_name(path));
    return kind == JIT_DUMP ? pid_of_dump(name) : pid_of_map(name);
}

bool jit_path_is_of_dump(struct bytes path)
{
    struct bytes name = base_name(path);
    return (bytes_start_with(name, "jit-") && bytes_end_with(name, ".dump")) || pid_of_dump(name);
}
