/* Keeps the table of modules. */
#include "libsym/native/modules.h"

#include <sys/param.h>

#include "formats/base/text.h"
#include "libsym/native/finder.h"
#include "libsym/native/symbol_cache.h"
#include "libsym/native/symbol_source.h"

#define DELETED_SUFFIX " (deleted)"

bool modules_strip_deleted_suffix(struct bytes *path)
{
    struct bytes suffix = bytes_of_string(DELETED_SUFFIX);
    if (path->size < suffix.size || !bytes_equal(bytes_from(*path, path->size - suffix.size), suffix))
        return false;
    path->size -= suffix.size;
    return true;
}

static bool is_same_module(const struct module_identity *left, const struct module_identity *right)
{
    return bytes_equal(left->path, right->path) && left->kind == right->kind && left->inode == right->inode &&
           left->inode_generation == right->inode_generation && left->is_deleted == right->is_deleted &&
           breakpad_id_equals(&left->breakpad_id, &right->breakpad_id) &&
           bytes_equal(build_id_bytes(&left->short_id), build_id_bytes(&right->short_id)) &&
           bytes_equal(build_id_bytes(&left->build_id), build_id_bytes(&right->build_id));
}

/* A capture from Windows has paths that start with a drive or a server. */
static const char *name_in_path(const char *path)
{
    const char *name = text_base_name(path);
    bool is_from_windows = path[0] == '\\' || (path[0] && path[1] == ':');
    const char *backslash = is_from_windows ? strrchr(name, '\\') : NULL;
    return backslash ? backslash + 1 : name;
}

static uint32_t add_module(struct module_table *table, const struct module_identity *identity)
{
    struct module module = {.identity = *identity, .path = arena_copy(&table->arena, identity->path)};
    if (!module.path)
        return NO_INDEX;
    module.identity.path = bytes_of_string(module.path);
    module.name = name_in_path(module.path);
    return vector_push(&table->modules, module) ? table->modules.count - 1 : NO_INDEX;
}

static uint64_t hash_identity(const struct module_identity *identity)
{
    uint64_t file = hash_words(identity->inode, identity->inode_generation);
    return hash_words(hash_words(index_hash_bytes(identity->path), file),
                      index_hash_bytes(build_id_bytes(&identity->build_id)));
}

static bool await_build_id(struct module_table *table, uint32_t index)
{
    struct module *module = &table->modules.items[index];
    if (module->identity.build_id.size || module->identity.is_deleted)
        return true;
    uint64_t hash = index_hash_bytes(module->identity.path);
    module->previous_at_path = index_map_get(&table->last_by_path, hash, 0);
    return index_map_put(&table->last_by_path, hash, 0, index);
}

/* Modules with one hash take successive scopes of `by_identity`. */
uint32_t modules_intern(struct module_table *table, const struct module_identity *identity)
{
    uint64_t hash = hash_identity(identity);
    uint32_t scope = 0;
    for (uint32_t index; (index = index_map_get(&table->by_identity, hash, scope)) != NO_INDEX; scope++) {
        struct module_identity *known = &table->modules.items[index].identity;
        if (is_same_module(known, identity)) {
            known->mapped_time = MIN(known->mapped_time, identity->mapped_time);
            return index;
        }
    }
    uint32_t index = add_module(table, identity);
    bool ok = index != NO_INDEX && index_map_put(&table->by_identity, hash, scope, index) &&
              await_build_id(table, index);
    return ok ? index : NO_INDEX;
}

/* The modules before one that has its id got theirs at the same time, or earlier. */
void modules_set_build_id(struct module_table *table, const char *path, const struct build_id *id)
{
    uint32_t index = index_map_get(&table->last_by_path, index_hash_bytes(bytes_of_string(path)), 0);
    while (id->size && index != NO_INDEX && !table->modules.items[index].has_late_build_id) {
        struct module *module = &table->modules.items[index];
        if (strcmp(module->path, path) == 0) {
            module->identity.build_id = *id;
            module->has_late_build_id = true;
        }
        index = module->previous_at_path;
    }
}

static struct finder *ready_finder(struct module_table *table)
{
    table->finder.options = table->options;
    table->finder.report = table->report;
    return &table->finder;
}

/* Binaries that have no place on this machine are not kept for later conversions, since they fill memory. */
void modules_adopt_binary(struct module_table *table, uint32_t index, struct binary *binary,
                          bool seeks_debug_files)
{
    struct module *module = &table->modules.items[index];
    struct finder *finder = ready_finder(table);
    if (seeks_debug_files)
        finder_seek_debug_files(finder, binary);
    else
        symbol_cache_offer(finder, binary);
    struct binary_cache *cache = binary->files[BINARY_OWN].path ? finder_cache(finder) : &finder->own_cache;
    uint32_t known = cache->binaries.count;
    module->was_sought = true;
    module->binary = binary_cache_share(cache, binary, table->options->skips_dwarf);
    table->report->out_of_memory |= !module->binary;
    if (module->binary && cache->binaries.count == known)
        report_trace(table->report, "%s: already loaded", module->name);
}

static void seek_binary(struct module_table *table, uint32_t index)
{
    for (uint32_t i = 0; i < table->providers.count; i++) {
        const struct provider *provider = &table->providers.items[i];
        if (provider->open && provider->open(provider->context, table, index))
            return;
    }
    struct binary binary = {0};
    finder_seek_binary(ready_finder(table), &table->modules.items[index], &table->origin, &binary);
    if (binary_is_open(&binary))
        modules_adopt_binary(table, index, &binary, true);
}

struct binary *modules_binary(struct module_table *table, uint32_t index)
{
    struct module *module = &table->modules.items[index];
    if (module->was_sought)
        return module->binary;
    module->was_sought = true;
    seek_binary(table, index);
    for (uint32_t i = 0; i < table->providers.count && !module->binary && !module->saved.count; i++) {
        const struct provider *provider = &table->providers.items[i];
        if (provider->list_symbols && !provider->list_symbols(provider->context, table, index))
            table->report->out_of_memory = true;
    }
    return module->binary;
}

static const symbol_table *list_saved(struct module_table *table, struct module *module)
{
    struct symbol whole = {.size = UINT32_MAX, .name = module->identity.path, .outer = NO_INDEX};
    if (module->identity.kind == MODULE_KERNEL_ROUTINE && !module->saved.count)
        table->report->out_of_memory |= !vector_push(&module->saved, whole);
    return module->saved.count ? &module->saved : NULL;
}

/* Names that came with the recording: a provider's, such as samply's sidecar, or a kernel routine's own. */
const struct symbol_source native_saved_source = {.list = list_saved};

static const symbol_table *listed_symbols(struct module_table *table, struct module *module)
{
    FOR_EACH_SYMBOL_SOURCE (source) {
        const symbol_table *listed = source->list ? source->list(table, module) : NULL;
        if (listed)
            return listed;
    }
    return NULL;
}

/* A list spares the search for a binary, and the search may bring a list. */
const symbol_table *modules_symbols(struct module_table *table, uint32_t index)
{
    struct module *module = &table->modules.items[index];
    const symbol_table *listed = listed_symbols(table, module);
    if (listed)
        return listed;
    struct binary *binary = modules_binary(table, index);
    return binary ? binary_symbols(binary) : listed_symbols(table, module);
}

const struct symbol *modules_symbol_at(struct module_table *table, uint32_t index, uint64_t address)
{
    struct module *module = &table->modules.items[index];
    bool is_plain = module->binary && !module_is_kernel(module) && !module->saved.count;
    const symbol_table *listed = is_plain ? NULL : listed_symbols(table, module);
    struct binary *binary = listed ? NULL : modules_binary(table, index);
    if (binary)
        return binary_symbol_at(binary, address);
    listed = listed ? listed : listed_symbols(table, module);
    return listed ? symbol_table_find(listed, address) : NULL;
}

void modules_warn(struct module_table *table, uint32_t index)
{
    const struct module *module = &table->modules.items[index];
    if (module->problem_text)
        report_warn(table->report, module->problem, "%s", module->problem_text);
    const char *problem = module->binary ? module->binary->sources_problem : NULL;
    if (problem)
        report_warn(table->report, WARNING_DWARF_INCOMPLETE, "%s: %s", module->name, problem);
    FOR_EACH_SYMBOL_SOURCE (source) {
        if (source->warn)
            source->warn(table, index);
    }
}

void modules_free(struct module_table *table)
{
    parallel_finish(&table->kernel_task);
    for (uint32_t i = 0; i < table->modules.count; i++)
        vector_free(&table->modules.items[i].saved);
    for (uint32_t i = 0; i < table->providers.count; i++) {
        if (table->providers.items[i].close)
            table->providers.items[i].close(table->providers.items[i].context);
    }
    vector_free(&table->providers);
    vector_free(&table->modules);
    index_map_free(&table->by_identity);
    index_map_free(&table->last_by_path);
    if (table->kernel.origin_key && table->options->cache)
        table->options->cache->kernel = table->kernel;
    else
        kernel_symbols_free(&table->kernel);
    finder_free(&table->finder);
    arena_free(&table->arena);
}
