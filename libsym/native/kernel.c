/* Turns a kallsyms list into symbol tables. The list has no sizes, so a symbol ends where the next starts. */
#include "libsym/native/kernel.h"

#include "formats/base/file.h"
#include "formats/base/limits.h"
#include "formats/base/sort.h"
#include "formats/kallsyms/kallsyms.h"
#include "libsym/native/kernel_cache.h"
#include "libsym/native/search.h"

#define RUNNING_KERNEL_SYMBOLS "/proc/kallsyms"

enum {
    KERNEL_PAGE_SIZE = 4096,
};

struct landmarks {
    uint64_t base;
    uint64_t text_end;
    bool has_addresses;
};

static struct kernel_part *find_part(const struct kernel_symbols *kernel, struct bytes module)
{
    uint32_t part = index_map_get(&kernel->part_by_name, index_hash_bytes(module), 0);
    bool is_found = part != NO_INDEX && bytes_equal(kernel->parts.items[part].module, module);
    return is_found ? &kernel->parts.items[part] : NULL;
}

struct kernel_part *kernel_symbols_add_part(struct kernel_symbols *kernel, struct bytes module)
{
    bool ok = index_map_put(&kernel->part_by_name, index_hash_bytes(module), 0, kernel->parts.count) &&
              vector_push(&kernel->parts, (struct kernel_part){.module = module});
    return ok ? vector_last(&kernel->parts) : NULL;
}

static bool is_named(const struct kallsyms_entry *entry, const char *name)
{
    return bytes_equal(entry->name, bytes_of_string(name));
}

/* Data, and the markers that end a text section, only bound the code before them: they get no name. */
static bool add_entry(struct kernel_symbols *kernel, const struct kallsyms_entry *entry)
{
    bool continues = kernel->parts.count && bytes_equal(vector_last(&kernel->parts)->module, entry->module);
    struct kernel_part *part = continues ? vector_last(&kernel->parts) : find_part(kernel, entry->module);
    part = part ? part : kernel_symbols_add_part(kernel, entry->module);
    if (!part)
        return false;
    bool is_code = entry->is_code && !is_named(entry, "_etext") && !is_named(entry, "_einittext");
    struct symbol symbol = {.address = entry->address, .name = is_code ? entry->name : bytes_of("", 0)};
    return vector_push(&part->symbols, symbol);
}

static bool read_entries(struct kernel_symbols *kernel, const char *base_symbol, struct landmarks *landmarks)
{
    struct cursor in = cursor_over(kernel->text, false);
    struct kallsyms_entry entry;
    while (kallsyms_next(&in, &entry)) {
        landmarks->has_addresses |= entry.address != 0;
        if (entry.module.size == 0 && base_symbol && is_named(&entry, base_symbol))
            landmarks->base = entry.address;
        if (entry.module.size == 0 && is_named(&entry, "_etext"))
            landmarks->text_end = entry.address;
        if (!add_entry(kernel, &entry))
            return false;
    }
    return true;
}

static uint64_t first_page_of_code(const symbol_table *symbols)
{
    for (uint32_t i = 0; i < symbols->count; i++) {
        if (symbols->items[i].name.size)
            return symbols->items[i].address & ~(uint64_t)(KERNEL_PAGE_SIZE - 1);
    }
    return 0;
}

static bool finish_part(struct kernel_part *part, uint64_t kernel_base)
{
    symbol_table *symbols = &part->symbols;
    if (!vector_sort_by_key(symbols))
        return false;
    uint64_t base = part->module.size ? first_page_of_code(symbols) : kernel_base;
    uint64_t start = vector_last(symbols)->address;
    uint64_t end = (start | (KERNEL_PAGE_SIZE - 1)) + 1; /* the last one is taken to fill its page */
    for (uint32_t i = symbols->count; i-- > 0;) {
        struct symbol *symbol = &symbols->items[i];
        if (symbol->address < start) {
            end = start;
            start = symbol->address;
        }
        symbol->size = symbol->name.size ? end - start : 0;
        symbol->address -= base;
    }
    return symbol_table_finish(symbols);
}

static int read_list(struct kernel_symbols *kernel, const char *path, const struct origin *origin,
                     struct error *err)
{
    struct landmarks landmarks = {0};
    if (file_read(path, LARGEST_KALLSYMS, &kernel->text, err))
        return -1;
    if (!read_entries(kernel, origin->kernel_base_symbol, &landmarks))
        return error_memory(err);
    if (kernel->parts.count == 0)
        return error_set(err, "is not a list of kernel symbols");
    if (!landmarks.has_addresses)
        return error_set(err, "shows no addresses; only root sees them where kernel.kptr_restrict is set");
    kernel->code_size = landmarks.base ? landmarks.text_end - landmarks.base : 0;
    /* Without a base in both, the list can only be taken to be from the recorded boot. */
    uint64_t base = origin->kernel_base && landmarks.base ? landmarks.base : origin->kernel_base;
    for (uint32_t i = 0; i < kernel->parts.count; i++) {
        if (!finish_part(&kernel->parts.items[i], base))
            return error_memory(err);
    }
    return 0;
}

/* Tables that count from the list's own base are the same for every recording, and only those are kept. */
static int read_running_list(struct kernel_symbols *kernel, const struct cache_folder *cache,
                             const struct origin *origin, struct error *err)
{
    char name[LONGEST_KERNEL_ENTRY_NAME];
    bool is_cached =
        cache->path && origin->kernel_base_symbol && kernel_cache_name(origin->kernel_base_symbol, name);
    if (is_cached && kernel_cache_read(cache, name, kernel))
        return 0;
    if (read_list(kernel, RUNNING_KERNEL_SYMBOLS, origin, err))
        return -1;
    if (is_cached && kernel->code_size)
        kernel_cache_write(cache, name, kernel);
    return 0;
}

static int load(struct kernel_symbols *kernel, struct kernel_list list, const struct origin *origin,
                bool needs_proof, struct error *err)
{
    if (list.path ? read_list(kernel, list.path, origin, err)
                  : read_running_list(kernel, &list.cache, origin, err))
        return -1;
    /* The exact length of the code tells one build from another well enough. */
    if (needs_proof && (!kernel->code_size || kernel->code_size != origin->kernel_size))
        return error_set(err, "is not known to be the recorded kernel's");
    return 0;
}

static int load_named_or_running(struct kernel_symbols *kernel, struct kernel_list list,
                                 const struct origin *origin, struct error *err)
{
    enum likeness likeness = list.path ? LIKENESS_SAME : origin_kernel_likeness(origin);
    if (likeness == LIKENESS_DIFFERENT)
        return error_set(err, "the recorded kernel is not the one that runs here");
    if (!list.path && origin->kernel_base == 0)
        return error_set(err, "the recording does not say where the kernel was loaded");
    if (load(kernel, list, origin, likeness == LIKENESS_UNKNOWN, err) == 0)
        return 0;
    kernel_symbols_free(kernel);
    return error_in_file(err, list.path ? list.path : RUNNING_KERNEL_SYMBOLS);
}

static int load_anew(struct kernel_symbols *kernel, struct kernel_list list, const struct origin *origin,
                     struct error *err)
{
    if (load_named_or_running(kernel, list, origin, err) == 0)
        return 0;
    char cached[PATH_MAX];
    struct stat status;
    struct error cause = {0};
    if (list.path || !origin->kernel_base ||
        !search_perf_cache_path(&origin->kernel_build_id, "kallsyms", cached) || stat(cached, &status) ||
        !S_ISREG(status.st_mode) ||
        load_named_or_running(kernel, (struct kernel_list){.path = cached}, origin, &cause))
        return cause.code == ERROR_MEMORY ? error_memory(err) : -1;
    err->message[0] = '\0';
    return 0;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return hash_words(hash, text ? index_hash_bytes(bytes_of_string(text)) : 0);
}

int kernel_symbols_load(struct kernel_symbols *kernel, struct kernel_list list, const struct origin *origin,
                        struct error *err)
{
    uint64_t key = hash_words(index_hash_bytes(build_id_bytes(&origin->kernel_build_id)),
                              hash_words(origin->kernel_base, origin->kernel_size));
    key = hash_text(hash_text(hash_text(key, origin->host_name), origin->kernel_release),
                    origin->kernel_base_symbol) |
          1;
    if (kernel->origin_key == key)
        return 0;
    kernel_symbols_free(kernel);
    int status = load_anew(kernel, list, origin, err);
    kernel->origin_key = status == 0 ? key : 0;
    return status;
}

bool kernel_running_has_recorded_size(const struct origin *origin)
{
    struct kernel_symbols kernel = {0};
    struct error ignored;
    bool has_size =
        origin->kernel_base && load(&kernel, (struct kernel_list){0}, origin, true, &ignored) == 0;
    kernel_symbols_free(&kernel);
    return has_size;
}

const symbol_table *kernel_symbols_of(const struct kernel_symbols *kernel, struct bytes module)
{
    const struct kernel_part *part = find_part(kernel, module);
    return part ? &part->symbols : NULL;
}

void kernel_symbols_free(struct kernel_symbols *kernel)
{
    for (uint32_t i = 0; i < kernel->parts.count; i++)
        vector_free(&kernel->parts.items[i].symbols);
    vector_free(&kernel->parts);
    index_map_free(&kernel->part_by_name);
    free((void *)kernel->text.data);
    file_unmap(&kernel->entry);
    *kernel = (struct kernel_symbols){0};
}
