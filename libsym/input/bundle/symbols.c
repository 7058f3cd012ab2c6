/* Opens a bundle's binaries, debug files and kernel symbols. */
#include "libsym/input/bundle/symbols.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "formats/base/file.h"
#include "formats/base/text.h"
#include "formats/bundle/bundle.h"
#include "libsym/native/symbol_source.h"

const char *const bundle_role_keys[BINARY_ROLE_COUNT] = {"binary", "debug", "supplement", "breakpad",
                                                         "index"};

const char *bundle_module_key(struct arena *arena, const struct module *module)
{
    const struct module_identity *identity = &module->identity;
    const char *id = text_hex(arena, build_id_bytes(&identity->build_id));
    const char *path = text_printable(arena, identity->path);
    return id && path ? arena_format(arena, "%s:%" PRIu64 ":%" PRIu64 ":%d:%s", id, identity->inode,
                                     identity->inode_generation, identity->is_deleted, path)
                      : NULL;
}

static const cJSON *find_entry(const struct bundle *bundle, struct module_table *table,
                               const struct module *module)
{
    const char *key = bundle_module_key(&table->arena, module);
    table->report->out_of_memory |= !key;
    const cJSON *entry = key ? json_first(bundle->manifest, "modules") : NULL;
    while (entry && strcmp(json_text(entry, "key"), key) != 0)
        entry = entry->next;
    return entry;
}

static void set_problem(struct module_table *table, struct module *module, const char *name,
                        const char *cause)
{
    module->problem = WARNING_BINARY_MISSING;
    module->problem_text = report_format(table->report, "%s: %s", name, cause);
}

static int open_own_file(const struct module *module, struct binary *binary, int descriptor,
                         struct error *err)
{
    struct image_choice choice = {module->identity.architecture, &module->identity.build_id};
    if (binary_open(binary, descriptor, NULL, choice, err))
        return -1;
    if (!binary->format->stand_in || binary->format->stand_in(binary, &module->identity, err) == 0)
        return 0;
    binary_close(binary);
    return -1;
}

/* A member has no place on this machine, so it gets no path, and nothing is looked for beside it. libelf
 * writes to memory that it is lent, so it gets a nameless copy to map. */
static bool open_member(struct module_table *table, struct module *module, struct binary *binary,
                        enum binary_role role, const struct tar_member *member)
{
    struct error err;
    int descriptor = memfd_create("member", MFD_CLOEXEC);
    bool ok = descriptor >= 0 && file_write_all(descriptor, member->contents) == 0;
    if (!ok)
        error_system(&err, "cannot be copied to memory");
    else if (role == BINARY_OWN)
        ok = open_own_file(module, binary, descriptor, &err) == 0;
    else
        ok = binary_attach(binary, role, descriptor, NULL, &err) == 0;
    if (descriptor >= 0)
        close(descriptor);
    table->report->out_of_memory |= !ok && err.code == ERROR_MEMORY;
    if (!ok)
        set_problem(table, module, member->name, err.message);
    return ok;
}

/* Modules that name the same members and the same image need only one copy of them. */
static void open_members(struct module_table *table, uint32_t index, const struct tar_member *const *members,
                         bool may_search)
{
    struct module *module = &table->modules.items[index];
    const char *architecture = module->identity.architecture;
    uint64_t key = hash_words(index_hash_bytes(build_id_bytes(&module->identity.build_id)),
                              index_hash_bytes(bytes_of_string(architecture ? architecture : "")));
    key = hash_words(key, index_hash_bytes(bytes_of(members, BINARY_ROLE_COUNT * sizeof(void *)))) | 1;
    for (uint32_t i = 0; i < table->modules.count && !module->binary; i++) {
        if (table->modules.items[i].provider_key == key)
            module->binary = table->modules.items[i].binary;
    }
    struct binary binary = {0};
    if (module->binary || !open_member(table, module, &binary, BINARY_OWN, members[BINARY_OWN]))
        return;
    module->provider_key = key;
    for (enum binary_role role = BINARY_DEBUG; role < BINARY_ROLE_COUNT; role++) {
        if (members[role] && !open_member(table, module, &binary, role, members[role]))
            module->provider_key = 0;
    }
    modules_adopt_binary(table, index, &binary, may_search && !binary_has_debug_file(&binary));
}

/* Where the bundle has no binary, this machine is searched only if the user has named places to search. */
static bool open_module(void *context, struct module_table *table, uint32_t index)
{
    const struct bundle *bundle = context;
    struct module *module = &table->modules.items[index];
    const struct native_options *options = table->options;
    bool may_search = options->symbol_folders.count || options->sysroot || options->uses_debuginfod;
    const cJSON *entry = find_entry(bundle, table, module);
    const struct tar_member *members[BINARY_ROLE_COUNT];
    for (enum binary_role role = 0; role < BINARY_ROLE_COUNT; role++)
        members[role] = bundle_member(bundle, json_item(entry, bundle_role_keys[role]));
    if (!members[BINARY_OWN] && may_search)
        return false;
    if (warning_from_name(json_text(entry, "warning"), &module->problem))
        module->problem_text = report_format(table->report, "%s", json_text(entry, "problem"));
    else if (!members[BINARY_OWN] &&
             (module->identity.kind == MODULE_FILE || module->identity.kind == MODULE_VDSO))
        set_problem(table, module, module->path, "is not in the bundle");
    if (members[BINARY_OWN])
        open_members(table, index, members, may_search);
    if (module->binary)
        report_trace(table->report, "%s: the bundle's %s: used", module->name, members[BINARY_OWN]->name);
    return true;
}

static bool add_kernel_line(struct kernel_symbols *kernel, struct bytes line)
{
    struct cursor in = cursor_over(line, false);
    if (bytes_start_with(line, "["))
        return kernel_symbols_add_part(kernel, bytes_slice(line, 1, line.size - 2)) != NULL;
    struct symbol symbol = {0};
    if (kernel->parts.count == 0 || !text_read_hex(&in, &symbol.address) || !text_skip_blanks(&in) ||
        !text_read_hex(&in, &symbol.size) || !text_skip_blanks(&in))
        return true;
    symbol.name = cursor_rest(&in);
    return vector_push(&vector_last(&kernel->parts)->symbols, symbol);
}

static void load_kernel(void *context, struct module_table *table)
{
    const struct bundle *bundle = context;
    const cJSON *entry = json_item(bundle->manifest, "kernel");
    const struct tar_member *member = bundle_member(bundle, json_item(entry, "symbols"));
    if (!member) {
        const char *problem = json_text(entry, "problem");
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

bool bundle_provide_symbols(struct module_table *table, const struct bundle *bundle)
{
    struct provider provider = {.context = (void *)bundle, .open = open_module, .load_kernel = load_kernel};
    return !bundle || modules_add_provider(table, provider);
}
