/* Takes off only the suffixes that gcc and LLVM are known to add, since other languages have dots in their
 * names, and a suffix such as ._omp_fn.0 or .resume marks code of its own. */
#include "libsym/native/clones.h"

#include <ctype.h>

#include "formats/base/vector.h"

#define DEMANGLED_MARK " [clone "

/* Each is followed by a dot and a number. */
static const char *const numbered_kinds[] = {
    ".constprop", ".isra", ".part", ".cold", ".lto_priv", ".llvm", ".__uniq", ".specialized", ".localalias"};
static const char *const bare_kinds[] = {".cold", ".warm", ".localalias"};

static struct bytes without_ending(struct bytes name, const char *const *endings, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (name.size > strlen(endings[i]) && bytes_end_with(name, endings[i]))
            return bytes_of(name.data, name.size - strlen(endings[i]));
    }
    return name;
}

static struct bytes without_number(struct bytes name)
{
    size_t size = name.size;
    while (size && isdigit(name.data[size - 1]))
        size--;
    return size && size < name.size && name.data[size - 1] == '.' ? bytes_of(name.data, size - 1) : name;
}

/* A demangler writes each suffix as ` [clone .cold]`. */
static struct bytes without_one_suffix(struct bytes name)
{
    bool is_demangled = bytes_end_with(name, "]");
    struct bytes whole = bytes_of(name.data, name.size - is_demangled);
    struct bytes kind = without_number(whole);
    struct bytes rest = kind.size < whole.size
                            ? without_ending(kind, numbered_kinds, COUNT_OF(numbered_kinds))
                            : without_ending(kind, bare_kinds, COUNT_OF(bare_kinds));
    if (rest.size == kind.size)
        return name;
    if (!is_demangled)
        return rest;
    return bytes_end_with(rest, DEMANGLED_MARK) ? bytes_of(rest.data, rest.size - strlen(DEMANGLED_MARK))
                                                : name;
}

/* gcc numbers the functions that it makes itself, and those that are nested in another. */
static bool is_from_gcc_or_llvm(struct bytes name)
{
    return bytes_start_with(name, "_Z") || without_number(name).size < name.size ||
           !(memchr(name.data, '.', name.size) || memchr(name.data, '/', name.size));
}

struct bytes clones_original(struct bytes name)
{
    struct bytes original = name;
    for (struct bytes shorter; (shorter = without_one_suffix(original)).size < original.size;)
        original = shorter;
    bool is_plain = original.size == name.size || bytes_end_with(name, "]") || is_from_gcc_or_llvm(original);
    return is_plain ? original : name;
}

bool clones_may_be_go(struct bytes name)
{
    struct bytes rest = without_ending(name, bare_kinds, COUNT_OF(bare_kinds));
    return rest.size < name.size && !bytes_start_with(name, "_Z") && clones_original(name).size == rest.size;
}

const struct symbol *clones_go_mark(const symbol_table *symbols)
{
    for (uint32_t i = 0; i < symbols->count; i++) {
        if (bytes_equal(symbols->items[i].name, bytes_of_string("runtime.main")))
            return &symbols->items[i];
    }
    return NULL;
}
