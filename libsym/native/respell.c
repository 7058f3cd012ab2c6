/* Works on the text alone, and leaves a name as it is where that leaves doubt. */
#include "libsym/native/respell.h"

#include <ctype.h>
#include <stdio.h>

#include "formats/base/limits.h"
#include "formats/base/text.h"
#include "formats/base/vector.h"
#include "libsym/native/demangle.h"

#define RUST_HASH_START "::h"

enum {
    RUST_HASH_DIGITS = 16,
};

static bool has_rust_hash(struct bytes name)
{
    struct cursor in =
        cursor_over(bytes_from(name, name.size - RUST_HASH_DIGITS - strlen(RUST_HASH_START)), false);
    uint64_t hash;
    return cursor_take(&in, RUST_HASH_START) && text_read_hex(&in, &hash) && !cursor_left(&in);
}

/* NULL when memory runs out. */
static char *mangle_path(struct arena *arena, struct bytes path)
{
    char *mangled = arena_allocate(arena, 2 * path.size + sizeof "_ZN65536E");
    if (!mangled)
        return NULL;
    char *end = stpcpy(mangled, "_ZN");
    while (path.size) {
        const uint8_t *colons = memmem(path.data, path.size, "::", 2);
        size_t length = colons ? (size_t)(colons - path.data) : path.size;
        end += sprintf(end, "%zu%.*s", length, (int)length, (const char *)path.data);
        path = bytes_from(path, length + 2);
    }
    *end = 'E';
    return mangled;
}

/* Breakpad's dump_syms demangles Rust's older names as C++, which leaves a hash, and escapes such as $LT$. */
const char *respell_rust(struct arena *arena, struct bytes name)
{
    if (!has_rust_hash(name))
        return NULL;
    struct bytes path = bytes_of(name.data, name.size - RUST_HASH_DIGITS - strlen(RUST_HASH_START));
    bool has_escapes = name.size <= LONGEST_DEMANGLED_NAME && memchr(path.data, '$', path.size);
    const char *mangled = has_escapes ? mangle_path(arena, name) : NULL;
    const char *demangled = mangled ? demangle_name(arena, bytes_of_string(mangled), DEMANGLE_FULL) : NULL;
    return demangled ? demangled : arena_copy(arena, path);
}

static struct bytes without_qualifiers(struct bytes name)
{
    static const char *const last_first[] = {" &&", " &", " volatile", " const"};
    for (size_t i = 0; i < COUNT_OF(last_first); i++) {
        if (bytes_end_with(name, last_first[i]))
            name.size -= strlen(last_first[i]);
    }
    return name;
}

static bool starts_operator(struct bytes name, size_t at)
{
    struct cursor in = cursor_over(bytes_from(name, at), false);
    if ((at && name.data[at - 1] != ':' && name.data[at - 1] != ' ') || !cursor_take(&in, "operator"))
        return false;
    uint8_t next = cursor_u8(&in);
    return !isalnum(next) && next != '_';
}

/* The return type ends at the last space outside brackets. An operator's name, and the scope of a function
 * that is local to another, as in `f() const::`, have such spaces of their own. */
static struct bytes without_return_type(struct bytes name)
{
    size_t start = 0;
    int depth = 0;
    for (size_t at = 0; at < name.size && (depth || !starts_operator(name, at)); at++) {
        uint8_t character = name.data[at];
        depth += character == '<' || character == '(' || character == '{';
        depth -= character == '>' || character == ')' || character == '}';
        struct bytes rest = bytes_from(name, at);
        if (character == ' ' && depth == 0 && !bytes_start_with(rest, " const::") &&
            !bytes_start_with(rest, " const &") && !bytes_start_with(rest, " &"))
            start = at + 1;
    }
    return bytes_from(name, start);
}

/* Only the instances of a template show their return type. */
struct bytes respell_name_only(struct bytes name)
{
    struct bytes call = without_qualifiers(name);
    struct bytes head = bytes_end_with(call, ")") ? text_without_arguments(call) : call;
    if (head.size < call.size && bytes_end_with(head, ">"))
        return without_return_type(head);
    return head.size < call.size && !text_has_argument_list(name) ? head : bytes_of("", 0);
}
