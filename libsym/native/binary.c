/* Passes each question about a binary to its symbol sources. */
#include "libsym/native/binary.h"

#include <unistd.h>

#include "libsym/native/symbol_source.h"

enum {
    RECOGNISED_SIZE = 64,
};

const struct symbol_source *const symbol_sources[] = {
    &native_kallsyms_source, &native_saved_source, &native_elf_source,
    &native_macho_source,    &native_go_source,    &native_dwarf_source,
    &native_breakpad_source, &native_index_source, NULL,
};

const struct symbol_source *symbol_source_recognising(struct bytes start)
{
    FOR_EACH_SYMBOL_SOURCE (source) {
        if (source->recognises && source->recognises(start))
            return source;
    }
    return NULL;
}

bool binary_is_recognised(struct bytes contents)
{
    return symbol_source_recognising(contents) != NULL;
}

static int describe_file(struct binary_file *file, int descriptor, const char *path, struct error *err)
{
    if (fstat(descriptor, &file->status))
        return error_system(err, "cannot read");
    file->path = path ? strdup(path) : NULL;
    return path && !file->path ? error_memory(err) : 0;
}

static int open_by_format(struct binary *binary, int descriptor, struct image_choice choice,
                          struct error *err)
{
    uint8_t start[RECOGNISED_SIZE];
    ssize_t size = pread(descriptor, start, sizeof start, 0);
    if (size < 0)
        return error_system(err, "cannot read");
    if (bytes_start_with(bytes_of(start, (size_t)size), "MZ"))
        return error_set(err, "is a PE file, which is not read; for a .NET assembly, record with "
                              "DOTNET_ReadyToRun=0, so that the JIT compiles and names its code");
    binary->format = symbol_source_recognising(bytes_of(start, (size_t)size));
    return binary->format ? binary->format->open(binary, descriptor, choice, err)
                          : error_set(err, "is not an ELF file");
}

int binary_open(struct binary *binary, int descriptor, const char *path, struct image_choice choice,
                struct error *err)
{
    *binary = (struct binary){0};
    if (describe_file(&binary->files[BINARY_OWN], descriptor, path, err) == 0 &&
        open_by_format(binary, descriptor, choice, err) == 0)
        return 0;
    binary_close(binary);
    return -1;
}

int binary_attach(struct binary *binary, enum binary_role role, int descriptor, const char *path,
                  struct error *err)
{
    const struct symbol_source *format = role == BINARY_BREAKPAD ? &native_breakpad_source : binary->format;
    format = role == BINARY_INDEX ? &native_index_source : format;
    if (binary->has_read_symbols || !format->attach)
        return error_set(err, "cannot be added to a binary that is already in use, or takes no debug file");
    struct binary_file file = {0};
    if (describe_file(&file, descriptor, path, err) || format->attach(binary, role, descriptor, err)) {
        free(file.path);
        return -1;
    }
    file.contents = binary->files[role].contents;
    free(binary->files[role].path);
    binary->files[role] = file;
    return 0;
}

struct bytes binary_code_at(const struct binary *binary, uint64_t address, enum architecture *architecture)
{
    return binary->format->code_at ? binary->format->code_at(binary, address, architecture) : bytes_of("", 0);
}

bool binary_code_address(const struct binary *binary, uint64_t file_offset, uint64_t *address)
{
    return binary->format->code_address && binary->format->code_address(binary, file_offset, address);
}

bool binary_function_bounds(struct binary *binary, uint64_t address, uint64_t *start, uint64_t *size)
{
    return binary->format->function_bounds && binary->format->function_bounds(binary, address, start, size);
}

const symbol_table *binary_symbols(struct binary *binary)
{
    if (binary->has_read_symbols)
        return binary->names.out_of_memory ? NULL : &binary->symbols;
    FOR_EACH_SYMBOL_SOURCE (source) {
        if (source->add_symbols && !source->add_symbols(binary)) {
            binary->symbols.count = 0;
            return NULL;
        }
    }
    binary->has_read_symbols = true;
    return binary->names.out_of_memory ? NULL : &binary->symbols;
}

bool binary_is_symbol_file(const struct binary *binary)
{
    return binary->format && binary->format->stand_in;
}

bool binary_prepare_symbols(struct binary *binary)
{
    return binary->format->symbol_at || binary_symbols(binary);
}

const struct symbol *binary_symbol_at(struct binary *binary, uint64_t address)
{
    if (binary->format->symbol_at)
        return binary->format->symbol_at(binary, address);
    const symbol_table *symbols = binary_symbols(binary);
    return symbols ? symbol_table_find(symbols, address) : NULL;
}

bool binary_find_sources(struct binary *binary, const struct source_query *query)
{
    FOR_EACH_SYMBOL_SOURCE (source) {
        if (source->find_frames && !source->find_frames(binary, query))
            return false;
    }
    return true;
}

bool binary_reads_beside(struct binary *binary)
{
    FOR_EACH_SYMBOL_SOURCE (source) {
        if (source->reads_beside && source->reads_beside(binary))
            return true;
    }
    return false;
}

void binary_close(struct binary *binary)
{
    binary_close_unwind_tables(binary);
    FOR_EACH_SYMBOL_SOURCE (source) {
        if (source->close)
            source->close(binary);
    }
    vector_free(&binary->symbols);
    arena_free(&binary->names);
    for (enum binary_role role = 0; role < BINARY_ROLE_COUNT; role++)
        free(binary->files[role].path);
    *binary = (struct binary){0};
}
