/* Keeps the table of modules. */
#include "libsym/native/modules.h"

#include <sys/param.h>

#include "formats/base/text.h"
#include "libsym/input/bundle/symbols.h"
#include "libsym/native/cache.h"
#include "libsym/native/finder.h"

#define DELETED_SUFFIX " (deleted)"

enum {
    LONGEST_KERNEL_MODULE_NAME = 64,
};

bool strip_deleted_suffix(struct bytes *path)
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
           bytes_equal(build_id_bytes(&left->short_id), build_id_bytes(&right->short_id)) &&
           bytes_equal(build_id_bytes(&left->build_id), build_id_bytes(&right->build_id));
}

static uint32_t add_module(struct module_table *table, const struct module_identity *identity)
{
    struct module module = {.identity = *identity, .path = arena_copy(&table->arena, identity->path)};
    if (!module.path)
        return NO_INDEX;
    module.identity.path = bytes_of_string(module.path);
    module.name = text_base_name(module.path);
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

void modules_adopt_binary(struct module_table *table, uint32_t index)
{
    struct module *module = &table->modules.items[index];
    module->was_sought = true;
    find_debug_files(ready_finder(table), &module->binary);
}

static void seek_files(struct module_table *table, struct module *module)
{
    if (table->bundle && bundled_module_open(table, module))
        return;
    find_module_binary(ready_finder(table), module, &table->origin);
    if (binary_cache_take(table->options->cache, &module->binary))
        report_trace(table->report, "%s: already loaded", module->name);
    else if (binary_is_open(&module->binary))
        find_debug_files(&table->finder, &module->binary);
}

struct binary *modules_binary(struct module_table *table, uint32_t index)
{
    struct module *module = &table->modules.items[index];
    if (!module->was_sought) {
        module->was_sought = true;
        seek_files(table, module);
    }
    return binary_is_open(&module->binary) ? &module->binary : NULL;
}

static void *load_kernel_in_background(void *context)
{
    struct module_table *table = context;
    kernel_symbols_load(&table->kernel, table->options->kallsyms, &table->kernel_origin,
                        &table->kernel_problem);
    return NULL;
}

void modules_start_kernel(struct module_table *table)
{
    if (table->has_sought_kernel || table->bundle)
        return;
    table->kernel_origin = table->origin;
    table->has_sought_kernel = parallel_start(&table->kernel_task, load_kernel_in_background, table);
}

void modules_load_kernel(struct module_table *table)
{
    parallel_finish(&table->kernel_task);
    if (table->has_sought_kernel)
        return;
    table->has_sought_kernel = true;
    if (table->bundle && !table->options->kallsyms) {
        bundled_kernel_load(table);
        return;
    }
    kernel_symbols_load(&table->kernel, table->options->kallsyms, &table->origin, &table->kernel_problem);
}

/* perf says /lib/modules/.../snd-pcm.ko.xz or [snd_pcm], and kallsyms says snd_pcm. */
static const symbol_table *kernel_module_symbols(const struct module_table *table,
                                                 const struct module *module)
{
    char name[LONGEST_KERNEL_MODULE_NAME];
    size_t length = 0;
    for (const char *at = module->name + (module->name[0] == '[');
         *at && !strchr(".]", *at) && length < sizeof name; at++)
        name[length++] = (char)(*at == '-' ? '_' : *at);
    return length ? kernel_symbols_of(&table->kernel, bytes_of(name, length)) : NULL;
}

static const symbol_table *routine_symbols(struct module *module)
{
    symbol_table *symbols = &module->binary.symbols;
    struct symbol whole = {.size = UINT32_MAX, .name = module->identity.path, .outer = NO_INDEX};
    return symbols->count || vector_push(symbols, whole) ? symbols : NULL;
}

const symbol_table *modules_symbols(struct module_table *table, uint32_t index)
{
    struct module *module = &table->modules.items[index];
    if (module->identity.kind == MODULE_KERNEL_ROUTINE)
        return routine_symbols(module);
    if (!module_is_kernel(module)) {
        struct binary *binary = modules_binary(table, index);
        if (binary)
            return binary_symbols(binary);
        return module->binary.symbols.count ? &module->binary.symbols : NULL; /* that came with a capture */
    }
    modules_load_kernel(table);
    if (module->identity.kind == MODULE_KERNEL_MODULE)
        return kernel_module_symbols(table, module);
    const symbol_table *listed = kernel_symbols_of(&table->kernel, bytes_of("", 0));
    struct binary *vmlinux = listed ? NULL : modules_binary(table, index);
    return vmlinux ? binary_symbols(vmlinux) : listed;
}

void modules_warn(struct module_table *table, uint32_t index)
{
    const struct module *module = &table->modules.items[index];
    struct report *report = table->report;
    if (module->problem_text)
        report_warn(report, module->problem, "%s", module->problem_text);
    if (binary_sources_problem(&module->binary))
        report_warn(report, WARNING_DWARF_INCOMPLETE, "%s: %s", module->name,
                    binary_sources_problem(&module->binary));
    if (!module_is_kernel(module) || modules_symbols(table, index))
        return;
    if (!table->kernel_problem.message[0])
        report_warn(report, WARNING_KERNEL_SYMBOLS_MISSING, "kallsyms does not list %s", module->name);
    else if (report->warnings[WARNING_KERNEL_SYMBOLS_MISSING].case_count == 0)
        report_warn(report, WARNING_KERNEL_SYMBOLS_MISSING, "kernel frames have no names: %s",
                    table->kernel_problem.message);
}

void modules_free(struct module_table *table)
{
    parallel_finish(&table->kernel_task);
    for (uint32_t i = 0; i < table->modules.count; i++)
        binary_cache_put(table->options->cache, &table->modules.items[i].binary);
    vector_free(&table->modules);
    index_map_free(&table->by_identity);
    index_map_free(&table->last_by_path);
    kernel_symbols_free(&table->kernel);
    finder_free(&table->finder);
    arena_free(&table->arena);
}
