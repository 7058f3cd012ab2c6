/* DWARF gives each function its file. Without it, the symbol table says which file a local symbol is from;
 * but a clone is local even where its function is not. */
#include "libsym/resolve/namesakes.h"

#include "libsym/native/clones.h"

#define SEVERAL_FILES (NO_INDEX - 1)

static bool is_go(struct namesakes *namesakes, struct module_table *modules, uint32_t module)
{
    uint32_t answer = index_map_get(&namesakes->is_go, module, 0);
    if (answer != NO_INDEX)
        return answer;
    const symbol_table *symbols = modules_symbols(modules, module);
    answer = symbols && clones_go_mark(symbols);
    namesakes->out_of_memory |= !index_map_put(&namesakes->is_go, module, 0, answer);
    return answer;
}

/* The symbol has the better alias, but DWARF knows what a copy is a copy of, whatever its suffix. */
struct bytes namesakes_name(struct namesakes *namesakes, struct module_table *modules,
                            struct sampled_symbol sampled)
{
    struct bytes name = sampled.symbol->name;
    const char *declared = sampled.source ? sampled.source->function : NULL;
    if (declared && bytes_start_with(name, declared) &&
        bytes_start_with(bytes_from(name, strlen(declared)), "."))
        name.size = strlen(declared);
    return clones_may_be_go(name) && is_go(namesakes, modules, sampled.module) ? name : clones_original(name);
}

/* A mangled name says whether its function is the file's own. Each file may have clones of an inline one. */
static uint32_t file_of(struct namesakes *namesakes, const struct symbol *symbol)
{
    struct bytes name = symbol->name;
    bool is_shared = (bytes_start_with(name, "_Z") || bytes_start_with(name, "_R")) &&
                     !bytes_start_with(name, "_ZL") && !bytes_start_with(name, "_ZZ") &&
                     !memmem(name.data, name.size, "_GLOBAL__N", strlen("_GLOBAL__N"));
    return symbol->file && !is_shared ? string_intern_text(&namesakes->strings, symbol->file) : EMPTY_STRING;
}

void namesakes_note(struct namesakes *namesakes, struct sampled_symbol sampled, struct bytes name)
{
    if (sampled.source)
        return;
    uint32_t key = string_intern(&namesakes->strings, name);
    uint32_t file = file_of(namesakes, sampled.symbol);
    bool is_clone = name.size < sampled.symbol->name.size;
    struct index_map *files = is_clone ? &namesakes->clone_files : &namesakes->only_files;
    uint32_t before = index_map_get(files, key, sampled.module);
    namesakes->out_of_memory |=
        !index_map_put(files, key, sampled.module,
                       before == NO_INDEX || before == file ? file : SEVERAL_FILES) ||
        (!is_clone && !index_map_put(&namesakes->originals, pair_key(key, file), sampled.module, true)) ||
        namesakes->strings.out_of_memory;
}

static bool has_original(const struct namesakes *namesakes, uint32_t module, uint32_t name, uint32_t file)
{
    return index_map_get(&namesakes->originals, pair_key(name, file), module) != NO_INDEX;
}

const char *namesakes_file(struct namesakes *namesakes, struct sampled_symbol sampled, struct bytes name)
{
    uint32_t key = string_intern(&namesakes->strings, name);
    uint32_t file = file_of(namesakes, sampled.symbol);
    /* A clone whose own file has no function of the name is taken to be of the global one. */
    if (file == EMPTY_STRING || (has_original(namesakes, sampled.module, key, EMPTY_STRING) &&
                                 !has_original(namesakes, sampled.module, key, file)))
        return NULL;
    uint32_t originals = index_map_get(&namesakes->only_files, key, sampled.module);
    uint32_t clones = index_map_get(&namesakes->clone_files, key, sampled.module);
    bool is_alone = (originals == NO_INDEX || originals == file) && (clones == NO_INDEX || clones == file);
    return is_alone ? NULL : sampled.symbol->file;
}

void namesakes_free(struct namesakes *namesakes)
{
    string_table_free(&namesakes->strings);
    index_map_free(&namesakes->is_go);
    index_map_free(&namesakes->originals);
    index_map_free(&namesakes->only_files);
    index_map_free(&namesakes->clone_files);
}
