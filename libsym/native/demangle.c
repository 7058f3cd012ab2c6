/* Calls libiberty through its callback entry points, the ones that never exit. */
#include "libsym/native/demangle.h"

#include <libiberty/demangle.h>

enum {
    LONGEST_NAME = 16 << 10,
};

struct name_buffer {
    char text[LONGEST_NAME];
    size_t length;
    bool overflowed;
};

static void append(const char *text, size_t length, void *context)
{
    struct name_buffer *buffer = context;
    buffer->overflowed |= length > sizeof buffer->text - buffer->length;
    if (buffer->overflowed)
        return;
    memcpy(buffer->text + buffer->length, text, length);
    buffer->length += length;
}

const char *demangle(struct arena *arena, struct bytes name, enum demangle_style style)
{
    if (!bytes_start_with(name, "_Z") && !bytes_start_with(name, "_R"))
        return NULL;
    const char *mangled = arena_copy(arena, name);
    if (!mangled)
        return NULL;
    struct name_buffer buffer;
    buffer.length = 0;
    buffer.overflowed = false;
    /* Rust goes first, since its legacy names are valid C++ names too. */
    if (!rust_demangle_callback(mangled, 0, append, &buffer)) {
        buffer.length = 0;
        if (!cplus_demangle_v3_callback(mangled, style == DEMANGLE_FULL ? DMGL_PARAMS | DMGL_ANSI : DMGL_ANSI,
                                        append, &buffer))
            return NULL;
    }

    return buffer.overflowed ? NULL : arena_copy(arena, bytes_of(buffer.text, buffer.length));
}
