/* A binary's instructions, the bounds of its functions, and its imports that never return. */
#include "libsym/native/code_source.h"

#include <fnmatch.h>

/* The deriver finds this out for a binary's own functions, but cannot look into another's. */
static bool is_dead_end(const char *name)
{
    static const char *const patterns[] = {
        "abort",
        "exit",
        "_exit",
        "_Exit",
        "quick_exit",
        "pthread_exit",
        "thrd_exit",
        "err",
        "errx",
        "verr",
        "verrx",
        "*longjmp",
        "__longjmp_chk",
        "__assert*",
        "__*_fail",
        "__libc_fatal",
        "__libc_start_main",
        "__pthread_unwind_next",
        "_dl_fatal_printf",
        "_dl_signal_e*",
        "_Unwind_Resume",
        "__cxa_*throw*",
        "__cxa_bad_*",
        "__cxa_call_*",
        "_ZSt9terminatev",
        "_ZSt*__throw_*",
        "_ZSt*__glibcxx_assert_fail*",
        "_ZSt17rethrow_exception*",
        "_ZN4core9panicking*",
        "*Py_Fatal*",
        "Py_Exit*",
        "_gfortran_*_error*",
        "_gfortran_stop_*",
    };
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    }
    return false;
}

static bool note_slot(void *context, const struct plt_stub *slot)
{
    struct code_source *source = context;
    return !slot->target || !is_dead_end(slot->target) ||
           index_map_put(&source->dead_ends, slot->address - source->binary->elf.base_address, 0, 0);
}

static bool never_returns(void *context, uint64_t slot)
{
    const struct code_source *source = context;
    return index_map_get(&source->dead_ends, slot, 0) != NO_INDEX;
}

static struct bytes code_at(void *context, uint64_t address)
{
    const struct elf_file *elf = &((const struct code_source *)context)->binary->elf;
    address += elf->base_address;
    for (uint32_t i = 0; i < elf->segments.count; i++) {
        const struct elf_segment *segment = &elf->segments.items[i];
        if (segment->is_executable && address - segment->address < segment->file_size)
            return elf_loaded_bytes(elf, address);
    }
    return bytes_of("", 0);
}

static bool find_function(void *context, uint64_t address, struct function_bounds *bounds)
{
    const struct binary *binary = ((const struct code_source *)context)->binary;
    const struct symbol *symbol = symbol_table_find(&binary->symbols, address);
    if (!symbol)
        return false;
    bool is_part = memmem(symbol->name.data, symbol->name.size, ".cold", strlen(".cold")) ||
                   memmem(symbol->name.data, symbol->name.size, ".__part.", strlen(".__part."));
    bool is_entry_point = symbol->address + binary->elf.base_address == binary->elf.entry_address;
    *bounds = (struct function_bounds){symbol->address, symbol->address + symbol->size,
                                       .is_called = !is_part && !is_entry_point};
    return true;
}

bool code_source_open(struct code_source *source, struct binary *binary, struct derive_source *result)
{
    *source = (struct code_source){.binary = binary};
    *result = (struct derive_source){code_at, find_function, never_returns, source};
    return binary_symbols(binary) && elf_visit_import_slots(&binary->elf, note_slot, source);
}

void code_source_close(struct code_source *source)
{
    index_map_free(&source->dead_ends);
}
