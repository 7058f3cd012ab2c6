/* Reads [wrapper.]_ZN part... B uid B flags E types, where a part or a tag is a length and that much text. */
#include "libsym/jit/numba.h"

#include <ctype.h>

#define MANGLED "_ZN"
#define CPYTHON "cpython" /* the outermost scope of the wrapper that the interpreter calls */

static bool take(struct cursor *in, const char *wanted)
{
    struct cursor ahead = *in;
    if (!bytes_equal(cursor_bytes(&ahead, strlen(wanted)), bytes_of_string(wanted)))
        return false;
    *in = ahead;
    return true;
}

/* Empty if there is none. */
static struct bytes take_counted(struct cursor *in)
{
    uint64_t size = 0;
    for (struct cursor ahead = *in; size <= cursor_left(in); *in = ahead) {
        uint8_t digit = cursor_u8(&ahead);
        if (!isdigit(digit))
            break;
        size = size * 10 + (uint64_t)(digit - '0');
    }
    return cursor_bytes(in, size);
}

/* C++ has such tags too, but not this pair. */
static bool has_numba_tags(struct cursor in)
{
    struct bytes uid = take(&in, "B") ? take_counted(&in) : (struct bytes){0};
    return uid.size > 1 && uid.data[0] == 'v' && isdigit(uid.data[1]) && take(&in, "B") &&
           take_counted(&in).size;
}

/* An escape looks like any other underscore and two letters, so only those of <locals> and its kin are read.
 */
static char *put_part(char *out, struct bytes part)
{
    const size_t escape_size = strlen("_3c");
    if (!bytes_start_with(part, "_3c") || !bytes_end_with(part, "_3e"))
        return mempcpy(out, part.data, part.size);
    out = mempcpy(stpcpy(out, "<"), part.data + escape_size, part.size - 2 * escape_size);
    return stpcpy(out, ">");
}

/* Takes a wrapper's prefix, such as `cfunc.`, `__gufunc__.` or `.kernel.1407___gufunc__.`, and gives its
 * first word. */
static struct bytes take_prefix(struct cursor *in)
{
    const uint8_t *dot =
        cursor_left(in) ? memmem(in->at, cursor_left(in), "." MANGLED, strlen("." MANGLED)) : NULL;
    struct bytes prefix = cursor_bytes(in, dot ? (size_t)(dot + 1 - in->at) : 0);
    size_t start = 0;
    while (start < prefix.size && !isalpha(prefix.data[start]))
        start++;
    size_t end = start;
    while (end < prefix.size && isalpha(prefix.data[end]))
        end++;
    return bytes_slice(prefix, start, end - start);
}

const char *numba_name(struct arena *arena, struct bytes name, bool *is_wrapper)
{
    struct cursor in = cursor_over(name, false);
    struct bytes wrapper = take_prefix(&in);
    if (!take(&in, MANGLED))
        return NULL;
    if (take(&in, "7" CPYTHON))
        wrapper = bytes_of_string(CPYTHON);
    char *shown = arena_allocate(arena, name.size + 1);
    char *end = shown;
    for (struct bytes part; shown && (part = take_counted(&in)).size;)
        end = put_part(end == shown ? end : stpcpy(end, "."), part);
    if (end == shown || !has_numba_tags(in))
        return NULL;
    *is_wrapper = wrapper.size > 0;
    return *is_wrapper ? arena_format(arena, "%s [%.*s wrapper]", shown, (int)wrapper.size, wrapper.data)
                       : shown;
}
