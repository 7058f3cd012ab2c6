/* The table of symbol sources. */
#include "libsym/native/symbol_source.h"

extern const struct symbol_source native_kallsyms_source, native_saved_source, native_elf_source,
    native_macho_source, native_dwarf_source;

const struct symbol_source *const symbol_sources[] = {
    &native_kallsyms_source, &native_saved_source, &native_elf_source,
    &native_macho_source,    &native_dwarf_source, NULL,
};

_Static_assert(COUNT_OF(symbol_sources) - 1 <= MOST_SYMBOL_SOURCES, "a binary has a state for each source");

const struct symbol_source *symbol_source_recognising(struct bytes start)
{
    FOR_EACH_SYMBOL_SOURCE (source) {
        if (source->recognises && source->recognises(start))
            return source;
    }
    return NULL;
}

void **symbol_source_state(const struct symbol_source *source, struct binary *binary)
{
    size_t row = 0;
    while (symbol_sources[row] != source)
        row++;
    return &binary->states[row];
}
