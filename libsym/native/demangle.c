/* For C++ and Rust, calls libiberty through its callback entry points, the ones that never exit. */
#include "libsym/native/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

#include "formats/base/limits.h"
#include "formats/base/text.h"

#define OCAML_PREFIX "caml"
#define LEGACY_RUST_HASH_START "17h"

struct name_buffer {
    char text[LONGEST_DEMANGLED_NAME];
    size_t length;
    jmp_buf overflow;
};

/* A short name can refer back to its own parts and so expand without end. Only a jump stops libiberty. */
static void append(const char *text, size_t length, void *context)
{
    struct name_buffer *buffer = context;
    if (length > sizeof buffer->text - buffer->length)
        longjmp(buffer->overflow, 1);
    memcpy(buffer->text + buffer->length, text, length);
    buffer->length += length;
}

static bool expand(const char *mangled, int options, struct name_buffer *buffer)
{
    if (setjmp(buffer->overflow))
        return false;
    /* Rust goes first, since its legacy names are valid C++ names too. */
    buffer->length = 0;
    bool may_be_rust = mangled[1] == 'R' || strstr(mangled, LEGACY_RUST_HASH_START);
    if (may_be_rust && rust_demangle_callback(mangled, 0, append, buffer))
        return true;
    buffer->length = 0;
    return cplus_demangle_v3_callback(mangled, options, append, buffer);
}

/* A module's name starts with a capital, which the runtime's own functions, such as caml_alloc, lack. */
static bool is_ocaml(struct bytes name)
{
    struct cursor in = cursor_over(name, false);
    uint8_t initial = cursor_take(&in, OCAML_PREFIX) ? cursor_u8(&in) : 0;
    return initial >= 'A' && initial <= 'Z';
}

/* Passes `$2b` and returns `+`. Returns 0 if no such escape is next. */
static char take_ocaml_escape(struct cursor *in)
{
    struct cursor ahead = *in;
    if (cursor_u8(&ahead) != '$')
        return 0;
    int high = hex_digit_value(cursor_u8(&ahead));
    int low = hex_digit_value(cursor_u8(&ahead));
    if (high < 0 || low < 0 || high + low == 0)
        return 0;
    *in = ahead;
    return (char)(high << 4 | low);
}

/* The number at the end stays, as in perf: it alone tells one `fun` or `loop` of a module from another. */
static const char *demangle_ocaml(struct arena *arena, struct bytes name)
{
    struct cursor in = cursor_over(bytes_from(name, strlen(OCAML_PREFIX)), false);
    char *text = arena_allocate(arena, name.size);
    for (char *out = text; text && cursor_left(&in); out++) {
        if (cursor_take(&in, "__"))
            *out = '.';
        else if (!(*out = take_ocaml_escape(&in)))
            *out = (char)cursor_u8(&in);
    }
    return text;
}

const char *demangle_name(struct arena *arena, struct bytes name, enum demangle_style style)
{
    if (is_ocaml(name))
        return demangle_ocaml(arena, name);
    if (name.size > LONGEST_DEMANGLED_NAME || !(bytes_start_with(name, "_Z") || bytes_start_with(name, "_R")))
        return NULL;
    /* A suffix such as @plt is no part of the mangling. */
    const uint8_t *mark = memchr(name.data, '@', name.size);
    struct bytes suffix = bytes_from(name, mark ? (size_t)(mark - name.data) : name.size);
    const char *mangled = arena_copy(arena, bytes_of(name.data, name.size - suffix.size));
    struct name_buffer buffer;
    if (!mangled || !expand(mangled, style == DEMANGLE_FULL ? DMGL_PARAMS | DMGL_ANSI : DMGL_ANSI, &buffer))
        return NULL;
    char *text = arena_allocate(arena, buffer.length + suffix.size + 1);
    if (text)
        memcpy(mempcpy(text, buffer.text, buffer.length), suffix.data, suffix.size);
    return text;
}
