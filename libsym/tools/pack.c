/* Runs a conversion, and lists its files and its decisions in a manifest while they are still open. */
#include "libsym/tools/pack.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "formats/base/json.h"
#include "formats/base/text.h"
#include "formats/bundle/bundle.h"
#include "libsym/input/bundle/symbols.h"
#include "libsym/input/conversion.h"
#include "libsym/input/firefox/naming.h"
#include "libsym/native/debug_map.h"
#include "libsym/tools/compact.h"
#include "libsym/tools/used_symbols.h"

enum {
    LONGEST_BASE_NAME = 72,
};

struct packer {
    const input_list *inputs;
    const struct pack_style *style;
    struct mapped_file rewritten;       /* takes the place of the recording, unless it is empty */
    bool packs_indexes;                 /* in place of binaries */
    struct raw_stacks locations;        /* of the rewritten recording, if so */
    VECTOR(struct mapped_file) indexes; /* beside the modules; the first with some binary has its index */
    struct output_file *out;
    struct session *session;
    cJSON *manifest;
    tar_members members;
    struct arena arena;
    VECTOR(char) kernel_text;
    bool out_of_memory;
};

static void add_integer(cJSON *object, const char *key, int64_t value)
{
    char text[sizeof "-9223372036854775808"];
    snprintf(text, sizeof text, "%" PRId64, value);
    cJSON_AddStringToObject(object, key, text);
}

static const char *add_member(struct packer *packer, const char *name, struct bytes contents)
{
    packer->out_of_memory |= !name || !vector_push(&packer->members, (struct tar_member){name, contents});
    return name ? name : "";
}

/* The base name is kept, since a map's has its pid. */
static const char *add_file(struct packer *packer, const char *folder, const char *path,
                            struct bytes contents)
{
    char *base =
        arena_copy(&packer->arena, bytes_slice(bytes_of_string(text_base_name(path)), 0, LONGEST_BASE_NAME));
    for (char *at = base; at && *at; at++) {
        if (!isalnum((unsigned char)*at) && !strchr("+-_", *at) && (*at != '.' || at == base))
            *at = '_';
    }
    return add_member(packer,
                      arena_format(&packer->arena, "%s/%u/%s", folder, packer->members.count,
                                   base && *base ? base : "file"),
                      contents);
}

static void add_fault(cJSON *entry, const struct input *input)
{
    if (input->wrapping_fault)
        json_add_text(entry, "compression_fault", input->wrapping_fault == WRAPPING_CUT ? "cut" : "damaged");
}

static void pack_capture(struct packer *packer, const struct conversion *conversion)
{
    const struct input *input = conversion->input;
    const struct named_capture *capture = input->kind == INPUT_CAPTURE ? conversion->state : NULL;
    cJSON *entry = cJSON_AddObjectToObject(packer->manifest, "capture");
    bool is_rewritten = packer->rewritten.bytes.size > 0;
    json_add_text(
        entry, "member",
        add_member(packer, "capture/data", is_rewritten ? packer->rewritten.bytes : input->file.bytes));
    add_fault(entry, input);
    if (capture && capture->sidecar_text.size)
        json_add_text(entry, "sidecar", add_member(packer, "capture/syms.json", capture->sidecar_text));
    cJSON *parts = cJSON_AddArrayToObject(entry, "parts");
    for (uint32_t i = 0; !is_rewritten && i < input->parts.count; i++) {
        const char *name = arena_format(&packer->arena, "capture/data.%u", i);
        cJSON_AddItemToArray(parts,
                             cJSON_CreateString(add_member(packer, name, input->parts.items[i].bytes)));
    }
    cJSON_AddBoolToObject(entry, "lacks_parts", input->lacks_parts);
}

/* `entries` are beside the set's files. Of those who share a dump, only its owner is listed. */
static void add_owners(struct packer *packer, const struct jit_set *set, cJSON **entries)
{
    struct index_map count_by_pid = {0};
    for (uint32_t i = 0; i < set->processes.count; i++) {
        int32_t pid = set->table->processes.items[i].facts.pid;
        uint32_t earlier = index_map_get(&count_by_pid, (uint32_t)pid, 0) + 1; /* NO_INDEX gives 0 */
        packer->out_of_memory |= !index_map_put(&count_by_pid, (uint32_t)pid, 0, earlier);
        for (enum jit_kind kind = 0; kind < JIT_KIND_COUNT; kind++) {
            const struct jit_file *file = jit_set_file_of(set, i, kind);
            if (!file || (file->is_view && set->files.items[file->whole].process != i))
                continue;
            cJSON *entry = entries[file->is_view ? file->whole : file - set->files.items];
            cJSON *owner = json_append_object(cJSON_GetObjectItem(entry, "processes"));
            add_integer(owner, "pid", pid);
            add_integer(owner, "earlier", earlier);
        }
    }
    index_map_free(&count_by_pid);
}

static void add_clock(const struct jit_set *set, const struct jit_file *dump, cJSON *entry)
{
    add_integer(entry, "modified_ns", (int64_t)nanoseconds_of(dump->file.status.st_mtim));
    double tick = set->processes.items[dump->process].evidence.ticks.nominal_length;
    if (tick > 0)
        cJSON_AddNumberToObject(entry, "nominal_tick_ns", tick);
    if (set->options->has_clock_offset || dump->packing.has_clock_offset)
        add_integer(entry, "clock_offset_ns", dump->clock.offset);
}

static void pack_jit_files(struct packer *packer, const struct jit_set *set)
{
    cJSON *list = cJSON_AddArrayToObject(packer->manifest, "jit");
    cJSON **entries = (cJSON **)arena_allocate(&packer->arena, (set->files.count + 1) * sizeof(cJSON *));
    packer->out_of_memory |= !entries;
    if (!entries)
        return;
    for (uint32_t i = 0; i < set->files.count; i++) {
        const struct jit_file *file = &set->files.items[i];
        if (file->is_view || file->process == NO_INDEX)
            continue;
        cJSON *entry = entries[i] = json_append_object(list);
        json_add_text(entry, "member", add_file(packer, "jit", file->path, file->file.bytes));
        json_add_text(entry, "kind", file->kind == JIT_DUMP ? "jitdump" : "map");
        cJSON_AddArrayToObject(entry, "processes");
        if (file->kind == JIT_DUMP)
            add_clock(set, file, entry);
    }
    add_owners(packer, set, entries);
    /* The named files are the first of the set, in the order of the inputs. */
    for (uint32_t i = 0, named = 0; i < packer->inputs->count && named < set->files.count; i++) {
        if (packer->inputs->items[i].path == set->files.items[named].path)
            add_fault(entries[named++], &packer->inputs->items[i]);
    }
}

/* A file that several modules use is stored once. */
static void add_symbol_file(struct packer *packer, cJSON *entry, const char *key, const struct module *module,
                            struct bytes contents)
{
    if (contents.size == 0)
        return;
    const char *name = NULL;
    for (uint32_t i = 1; !name && i < packer->members.count; i++) {
        struct bytes stored = packer->members.items[i].contents;
        if (stored.data == contents.data || bytes_equal(stored, contents))
            name = packer->members.items[i].name;
    }
    json_add_text(entry, key, name ? name : add_file(packer, key, module->name, contents));
}

static bool is_indexed(const struct packer *packer, const struct module *module)
{
    return packer->packs_indexes && module->binary && !module->identity.is_injected;
}

static uint32_t first_module_with(const struct module_table *table, const struct binary *binary)
{
    uint32_t index = 0;
    while (table->modules.items[index].binary != binary)
        index++;
    return index;
}

static int make_indexes(struct packer *packer, struct error *err)
{
    const struct module_table *table = &packer->session->modules;
    const struct raw_stacks *raw = packer->rewritten.bytes.size ? &packer->locations : &packer->session->raw;
    for (uint32_t i = 0; i < table->modules.count; i++) {
        const struct module *module = &table->modules.items[i];
        if (!vector_push(&packer->indexes, (struct mapped_file){0}))
            return error_memory(err);
        if (is_indexed(packer, module) && first_module_with(table, module->binary) == i &&
            used_symbols_index(packer->session, raw, module->binary, &packer->indexes.items[i], err))
            return -1;
    }
    return 0;
}

static void pack_files(struct packer *packer, const struct module *module, cJSON *entry)
{
    macho_gather_objects(module->binary, packer->session->report);
    for (enum binary_role role = 0; role < BINARY_ROLE_COUNT; role++)
        add_symbol_file(packer, entry, bundle_role_keys[role], module, module->binary->files[role].contents);
    if (binary_reads_beside(module->binary))
        report_warn(packer->session->report, WARNING_NOT_PACKED, "any .dwo or .dwp files of %s",
                    module->path);
}

static void pack_module(struct packer *packer, const struct module *module, cJSON *entry)
{
    const char *key = bundle_module_key(&packer->arena, module);
    packer->out_of_memory |= !key;
    cJSON_AddStringToObject(entry, "key", key ? key : "");
    if (is_indexed(packer, module))
        add_symbol_file(
            packer, entry, bundle_role_keys[BINARY_OWN], module,
            packer->indexes.items[first_module_with(&packer->session->modules, module->binary)].bytes);
    else if (module->binary)
        pack_files(packer, module, entry);
    if (module->problem_text) {
        json_add_text(entry, "warning", warning_name(module->problem));
        json_add_text(entry, "problem", module->problem_text);
    }
}

static void pack_modules(struct packer *packer, const struct module_table *table)
{
    cJSON *list = cJSON_AddArrayToObject(packer->manifest, "modules");
    for (uint32_t i = 0; i < table->modules.count; i++) {
        const struct module *module = &table->modules.items[i];
        if (module->binary || module->problem_text)
            pack_module(packer, module, json_append_object(list));
    }
}

static void add_kernel_line(struct packer *packer, const char *line)
{
    packer->out_of_memory |= !line;
    for (; line && *line; line++)
        packer->out_of_memory |= !vector_push(&packer->kernel_text, *line);
}

/* Symbols are known by their place in memory. A table's first is kept, so that the table stays listed. */
static void mark_kernel_symbols(struct packer *packer, const struct raw_stacks *raw, struct index_map *used)
{
    struct module_table *table = &packer->session->modules;
    for (uint32_t i = 0; i < raw->locations.count; i++) {
        const struct location *location = &raw->locations.items[i];
        if (location->kind != LOCATION_MODULE || !module_is_kernel(&table->modules.items[location->owner]))
            continue;
        const symbol_table *symbols = modules_symbols(table, location->owner);
        if (!symbols)
            continue;
        const struct symbol *found[] = {symbols->items, symbol_table_find(symbols, location->address),
                                        symbol_table_find(symbols, location->address + 1)};
        for (size_t j = 0; j < COUNT_OF(found); j++)
            packer->out_of_memory |= !index_map_put(used, (uintptr_t)found[j], 0, 0);
    }
}

static void add_kernel_part(struct packer *packer, const struct kernel_part *part,
                            const struct index_map *used)
{
    if (index_map_get(used, (uintptr_t)part->symbols.items, 0) == NO_INDEX)
        return;
    add_kernel_line(packer,
                    arena_format(&packer->arena, "[%.*s]\n", (int)part->module.size, part->module.data));
    for (uint32_t i = 0; i < part->symbols.count; i++) {
        const struct symbol *symbol = &part->symbols.items[i];
        if (index_map_get(used, (uintptr_t)symbol, 0) != NO_INDEX)
            add_kernel_line(packer,
                            arena_format(&packer->arena, "%" PRIx64 " %" PRIx64 " %.*s\n", symbol->address,
                                         symbol->size, (int)symbol->name.size, symbol->name.data));
    }
}

static void pack_kernel(struct packer *packer, const struct raw_stacks *raw)
{
    struct module_table *table = &packer->session->modules;
    if (!table->has_sought_kernel)
        return;
    modules_load_kernel(table);
    cJSON *entry = cJSON_AddObjectToObject(packer->manifest, "kernel");
    if (table->kernel_problem.message[0]) {
        json_add_text(entry, "problem", table->kernel_problem.message);
        return;
    }
    struct index_map used = {0};
    mark_kernel_symbols(packer, raw, &used);
    for (uint32_t i = 0; i < table->kernel.parts.count; i++)
        add_kernel_part(packer, &table->kernel.parts.items[i], &used);
    index_map_free(&used);
    struct bytes text = bytes_of(packer->kernel_text.items, packer->kernel_text.count);
    json_add_text(entry, "symbols", add_member(packer, "kernel/symbols.txt", text));
}

/* What cannot be looked at counts as private. */
static void narrow_by_path(struct audience *audience, const char *path)
{
    struct stat status = {0};
    struct stat found;
    bool may_open = stat(path, &found) == 0 && (S_ISREG(found.st_mode) || S_ISDIR(found.st_mode));
    int descriptor = may_open ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : -1;
    if (descriptor >= 0) {
        file_status(descriptor, &status);
        close(descriptor);
    }
    audience_narrow(audience, &status);
}

/* The found files include the binaries, and the parts of a directory. */
static int restrict_output(const struct packer *packer, struct error *err)
{
    struct audience audience = packer->session->report->found_audience;
    for (uint32_t i = 0; i < packer->inputs->count; i++) {
        const struct input *input = &packer->inputs->items[i];
        audience_narrow(&audience, &input->file.status);
        if (input->directory)
            narrow_by_path(&audience, input->directory);
    }
    if (packer->session->options->native.kallsyms)
        narrow_by_path(&audience, packer->session->options->native.kallsyms);
    return output_file_restrict(packer->out, &audience, err) ? error_in_file(err, "the bundle") : 0;
}

/* An earlier release refuses by its version a bundle whose names it would not find. */
static int needed_version(const struct packer *packer)
{
    const struct module_table *table = &packer->session->modules;
    for (uint32_t i = 0; i < table->modules.count; i++) {
        const struct module *module = &table->modules.items[i];
        if (is_indexed(packer, module) || (module->binary && module->binary->index))
            return BUNDLE_VERSION_WITH_INDEXES;
    }
    return BUNDLE_FIRST_VERSION;
}

static int pack(struct packer *packer, struct conversion *conversion, struct error *err)
{
    struct session *session = packer->session = &conversion->session;
    report_progress(session->report, "packing", 1);
    if (make_indexes(packer, err))
        return -1;
    cJSON_AddNumberToObject(packer->manifest, "version", needed_version(packer));
    json_add_text(packer->manifest, "writer", "jdpack " JD2FF_VERSION);
    add_member(packer, BUNDLE_MANIFEST, bytes_of("", 0));
    pack_capture(packer, conversion);
    pack_jit_files(packer, &session->jit);
    pack_modules(packer, &session->modules);
    pack_kernel(packer, &session->raw);
    if (restrict_output(packer, err))
        return -1;
    char *text = packer->out_of_memory ? NULL : cJSON_Print(packer->manifest);
    if (!text)
        return error_memory(err);
    packer->members.items[0].contents = bytes_of_string(text);
    int status = tar_write(&packer->members, packer->style->is_zstd, &packer->out->sink, err);
    cJSON_free(text);
    return status;
}

static int rewrite_recording(struct packer *packer, struct conversion *conversion, struct error *err)
{
    if (!packer->style->is_compact)
        return 0;
    packer->packs_indexes = compact_can_spare_binaries(conversion);
    if (!packer->packs_indexes)
        report_note(
            conversion->session.report,
            "the binaries are packed whole, since reading this recording takes more than their names");
    bool is_wanted = conversion->input->kind == INPUT_RECORDING &&
                     (packer->packs_indexes || compact_is_of_use(conversion));
    return is_wanted ? compact_rewrite(conversion, &packer->rewritten,
                                       packer->packs_indexes ? &packer->locations : NULL, err)
                     : 0;
}

int pack_bundle(const input_list *inputs, const struct options *options, const struct pack_style *style,
                struct output_file *out, struct report *report, struct error *err)
{
    struct packer packer = {.inputs = inputs, .style = style, .out = out, .manifest = cJSON_CreateObject()};
    struct profile profile = {0};
    struct conversion conversion;
    bool failed = conversion_open(&conversion, inputs, options, &profile, report, err) ||
                  conversion_check_has_code(&conversion, err) ||
                  rewrite_recording(&packer, &conversion, err) || conversion_read(&conversion, err) ||
                  pack(&packer, &conversion, err);
    conversion_close(&conversion);
    profile_free(&profile);
    file_unmap(&packer.rewritten);
    raw_stacks_free(&packer.locations);
    for (uint32_t i = 0; i < packer.indexes.count; i++)
        file_unmap(&packer.indexes.items[i]);
    vector_free(&packer.indexes);
    cJSON_Delete(packer.manifest);
    vector_free(&packer.members);
    vector_free(&packer.kernel_text);
    arena_free(&packer.arena);
    return failed ? -1 : 0;
}
