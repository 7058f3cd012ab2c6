/* Opens a bundle's binaries, debug files and kernel symbols. */
#include "libsym/input/bundle/symbols.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "formats/base/file.h"
#include "formats/base/text.h"
#include "formats/bundle/bundle.h"
#include "libsym/native/finder.h"
#include "libsym/native/macho_binary.h"

const char *bundled_module_key(struct arena *arena, const struct module *module)
{
    const struct module_identity *identity = &module->identity;
    const char *id = text_hex(arena, build_id_bytes(&identity->build_id));
    const char *path = text_printable(arena, identity->path);
    return id && path ? arena_format(arena, "%s:%" PRIu64 ":%" PRIu64 ":%d:%s", id, identity->inode,
                                     identity->inode_generation, identity->is_deleted, path)
                      : NULL;
}

static const cJSON *find_entry(struct module_table *table, const struct module *module)
{
    const char *key = bundled_module_key(&table->arena, module);
    const cJSON *entry = key ? manifest_first(table->bundle->manifest, "modules") : NULL;
    while (entry && strcmp(manifest_text(entry, "key"), key) != 0)
        entry = entry->next;
    return entry;
}

/* libelf writes to memory that it is lent, so it gets a nameless copy to map. */
static int copy_member(const struct tar_member *member, struct error *err)
{
    int descriptor = memfd_create("member", MFD_CLOEXEC);
    if (descriptor >= 0 && file_write_all(descriptor, member->contents) == 0)
        return descriptor;
    error_system(err, "cannot be copied to memory");
    if (descriptor >= 0)
        close(descriptor);
    return -1;
}

static void set_problem(struct module_table *table, struct module *module, const char *name,
                        const char *cause)
{
    module->problem = WARNING_BINARY_MISSING;
    module->problem_text = report_format(table->report, "%s: %s", name, cause);
}

static void open_companion(struct module_table *table, struct module *module, const cJSON *name,
                           struct elf_file *file)
{
    const struct tar_member *member = bundle_member(table->bundle, name);
    if (!member)
        return;
    struct error err;
    int descriptor = copy_member(member, &err);
    if (descriptor < 0 || (module->binary.macho ? binary_attach_dsym(&module->binary, descriptor, &err)
                                                : elf_file_open(file, descriptor, &err)))
        set_problem(table, module, member->name, err.message);
    if (descriptor >= 0)
        close(descriptor);
}

static void open_binary(struct module_table *table, struct module *module, const struct tar_member *member)
{
    struct binary *binary = &module->binary;
    struct image_choice choice = {module->identity.architecture, &module->identity.build_id};
    struct error err;
    int descriptor = copy_member(member, &err);
    if (descriptor < 0 || binary_open(binary, descriptor, member->name, choice, &err))
        set_problem(table, module, member->name, err.message);
    else
        report_trace(table->report, "%s: the bundle's %s: used", module->name, member->name);
    if (descriptor >= 0)
        close(descriptor);
    /* It has no place on this machine, so nothing is to be looked for beside it. */
    free(binary->path);
    binary->path = NULL;
}

bool bundled_module_open(struct module_table *table, struct module *module)
{
    const struct native_options *options = table->options;
    bool may_search = options->symbol_folders.count || options->sysroot || options->uses_debuginfod;
    const cJSON *entry = find_entry(table, module);
    const struct tar_member *member = bundle_member(table->bundle, manifest_item(entry, "binary"));
    if (!member && may_search)
        return false;
    if (warning_from_name(manifest_text(entry, "warning"), &module->problem))
        module->problem_text = report_format(table->report, "%s", manifest_text(entry, "problem"));
    else if (!member && (module->identity.kind == MODULE_FILE || module->identity.kind == MODULE_VDSO))
        set_problem(table, module, module->path, "is not in the bundle");
    if (member)
        open_binary(table, module, member);
    if (!binary_is_open(&module->binary))
        return true;
    open_companion(table, module, manifest_item(entry, "debug"), &module->binary.debug);
    open_companion(table, module, manifest_item(entry, "supplement"), &module->binary.supplement);
    if (may_search && module->binary.elf.handle && !module->binary.debug.handle) {
        table->finder.options = options;
        table->finder.report = table->report;
        find_debug_files(&table->finder, &module->binary);
    }
    return true;
}

static bool add_kernel_line(struct kernel_symbols *kernel, struct bytes line)
{
    struct cursor in = cursor_over(line, false);
    if (bytes_start_with(line, "[")) {
        struct kernel_part part = {.module = bytes_slice(line, 1, line.size - 2)};
        return index_map_put(&kernel->part_by_name, index_hash_bytes(part.module), 0, kernel->parts.count) &&
               vector_push(&kernel->parts, part);
    }
    struct symbol symbol = {0};
    if (kernel->parts.count == 0 || !text_read_hex(&in, &symbol.address) || !text_skip_blanks(&in) ||
        !text_read_hex(&in, &symbol.size) || !text_skip_blanks(&in))
        return true;
    symbol.name = cursor_rest(&in);
    return vector_push(&vector_last(&kernel->parts)->symbols, symbol);
}

void bundled_kernel_load(struct module_table *table)
{
    const cJSON *entry = manifest_item(table->bundle->manifest, "kernel");
    const struct tar_member *member = bundle_member(table->bundle, manifest_item(entry, "symbols"));
    if (!member) {
        const char *problem = manifest_text(entry, "problem");
        error_set(&table->kernel_problem, "%s", *problem ? problem : "the bundle has no kernel symbols");
        return;
    }
    bool ok = true;
    for (struct cursor in = cursor_over(member->contents, false); ok && cursor_left(&in);)
        ok = add_kernel_line(&table->kernel, text_read_line(&in));
    for (uint32_t i = 0; ok && i < table->kernel.parts.count; i++)
        ok = symbol_table_finish(&table->kernel.parts.items[i].symbols);
    if (ok)
        return;
    kernel_symbols_free(&table->kernel);
    error_memory(&table->kernel_problem);
}
