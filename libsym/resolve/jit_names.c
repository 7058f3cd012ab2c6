/* A mangled name may stand alone, or amid a runtime's own text: JS:_ZN1a1fE-7-turbofan, wasm[0]::_ZN1a1fE. */
#include "libsym/resolve/jit_names.h"

#include <ctype.h>

#include "libsym/jit/numba.h"
#include "libsym/native/demangle.h"

static bool is_word_character(uint8_t character)
{
    return isalnum(character) || character == '_' || character == '$';
}

/* The first word that starts as a mangled name does; empty if there is none. */
static struct bytes find_mangled(struct bytes name)
{
    for (size_t start = 0; start < name.size; start++) {
        if (name.data[start] != '_' || (start && is_word_character(name.data[start - 1])))
            continue;
        struct bytes rest = bytes_from(name, start);
        if (!bytes_start_with(rest, "_Z") && !bytes_start_with(rest, "_R"))
            continue;
        size_t size = 0;
        while (size < rest.size && (is_word_character(rest.data[size]) || rest.data[size] == '.'))
            size++;
        return bytes_slice(rest, 0, size);
    }
    return (struct bytes){0};
}

static const char *demangle_within(struct arena *arena, struct bytes name, enum demangle_style style)
{
    struct bytes mangled = find_mangled(name);
    const char *demangled = mangled.size ? demangle_name(arena, mangled, style) : NULL;
    if (!demangled)
        return NULL;
    size_t start = (size_t)(mangled.data - name.data);
    struct bytes after = bytes_from(name, start + mangled.size);
    return arena_format(arena, "%.*s%s%.*s", (int)start, name.data, demangled, (int)after.size, after.data);
}

const char *jit_names_demangle(struct arena *arena, struct bytes name)
{
    bool is_wrapper;
    const char *python_name = numba_name(arena, name, &is_wrapper);
    if (python_name || bytes_start_with(name, "py::"))
        return python_name;
    return demangle_within(arena, name, DEMANGLE_FULL);
}

static bool describe_numba(struct string_table *strings, struct arena *scratch, struct bytes name,
                           struct profile_function *function)
{
    bool is_wrapper;
    const char *python_name = numba_name(scratch, name, &is_wrapper);
    if (!python_name)
        return false;
    function->name = string_intern_text(strings, python_name);
    function->is_script = !is_wrapper;
    return true;
}

static bool describe_mangled(struct string_table *strings, struct arena *scratch,
                             struct profile_function *function)
{
    struct bytes name = string_bytes(strings, function->name);
    const char *whole = demangle_within(scratch, name, DEMANGLE_FULL);
    if (!whole)
        return false;
    const char *spelling = demangle_within(
        scratch, function->spelling == EMPTY_STRING ? name : string_bytes(strings, function->spelling),
        DEMANGLE_NAME_ONLY);
    function->name = string_intern_text(strings, whole);
    if (spelling)
        function->spelling = string_intern_text(strings, spelling);
    /* Only a compiler mangles names, so this is the program's code and no stub of the runtime. */
    function->is_script = true;
    return true;
}

void jit_names_describe(struct string_table *strings, const struct jit_runtime *runtime,
                        const struct jit_code *code, struct profile_function *function,
                        struct profile_frame *frame)
{
    jit_describe(strings, runtime, code, function, frame);
    struct arena scratch = {0};
    bool is_mangled =
        function->category != CATEGORY_PYTHON && (describe_numba(strings, &scratch, code->name, function) ||
                                                  describe_mangled(strings, &scratch, function));
    function->has_arguments &= !is_mangled;
    strings->out_of_memory |= scratch.out_of_memory;
    arena_free(&scratch);
}
