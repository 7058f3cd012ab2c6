/* Turns a capture's libraries into modules, and gives those without a binary the symbols that samply saved.
 */
#include "formats/base/text.h"
#include "formats/bundle/bundle.h"
#include "libsym/input/firefox/naming.h"
#include "libsym/native/verify.h"

#define SIDECAR_SUFFIX ".syms.json"

enum {
    GUID_SIZE = 16,
};

/* Reads hex digits, passing over dashes. */
static struct build_id id_from_hex(const char *text, size_t most_bytes)
{
    struct build_id id = {0};
    for (; id.size < most_bytes; text += 2) {
        text += *text == '-';
        if (hex_digit_value((uint8_t)text[0]) < 0 || hex_digit_value((uint8_t)text[1]) < 0)
            break;
        id.data[id.size++] =
            (uint8_t)(hex_digit_value((uint8_t)text[0]) << 4 | hex_digit_value((uint8_t)text[1]));
    }
    static const uint8_t zeros[BUILD_ID_MAX_SIZE];
    return memcmp(id.data, zeros, id.size) == 0 ? (struct build_id){0} : id;
}

static const char *field_of(struct named_capture *named, uint32_t library, const char *key)
{
    return capture_text(&named->capture, json_find(named->capture.libraries.items[library], key));
}

static bool is_from_macos(struct named_capture *named, const char *path)
{
    const char *system = capture_text(&named->capture, json_get(&named->capture.meta, "oscpu"));
    return strcasestr(system, "mac") || text_ends_with(path, ".dylib");
}

static uint32_t add_module(struct named_capture *named, uint32_t library)
{
    const char *path = field_of(named, library, "path");
    const char *architecture = field_of(named, library, "arch");
    const char *debug_name = field_of(named, library, "debugName");
    const char *breakpad_id = field_of(named, library, "breakpadId");
    struct build_id guid = id_from_hex(breakpad_id, GUID_SIZE);
    struct module_identity identity = {
        .path = bytes_of_string(*path ? path : field_of(named, library, "name")),
        .build_id = id_from_hex(field_of(named, library, "codeId"), BUILD_ID_MAX_SIZE),
        .breakpad_id = breakpad_read_id(bytes_of_string(guid.size ? breakpad_id : "")),
        .debug_name = *debug_name ? debug_name : NULL,
        .architecture = *architecture ? architecture : NULL,
    };
    if (identity.build_id.size == 0 && is_from_macos(named, path))
        identity.build_id = guid;
    else if (identity.build_id.size == 0)
        identity.short_id = verify_turn_guid(guid);
    if (strcmp(field_of(named, library, "name"), KERNEL_PATH) == 0) {
        identity.kind = MODULE_KERNEL;
        /* Its addresses count from _text, wherever that was. */
        struct origin *origin = &named->session->modules.origin;
        origin->kernel_build_id = identity.build_id;
        origin->kernel_base_symbol = "_text";
        origin->kernel_base = 1;
    } else if (identity.build_id.size == 0 && guid.size == 0) {
        identity.kind = MODULE_SPECIAL; /* nothing could vouch for a file */
    } else {
        identity.kind = strcmp(path, VDSO_PATH) == 0 ? MODULE_VDSO : MODULE_FILE;
    }
    return modules_intern(&named->session->modules, &identity);
}

static bool has_file_offsets(const struct named_capture *named, uint32_t library)
{
    return json_is(json_find(named->capture.libraries.items[library], FILE_OFFSETS_KEY), 't');
}

static void warn_of_unplaced_offset(struct named_capture *named, struct module *module)
{
    if (module->problem_text)
        return;
    module->problem = WARNING_BINARY_MISSING;
    module->problem_text =
        "has frames at offsets in its file, which only the binary itself can place, not a debug file";
    report_warn(named->session->report, module->problem, "%s: %s", module->path, module->problem_text);
}

bool firefox_locate_in_library(struct named_capture *named, struct capture_frame *frame)
{
    uint32_t *module = &named->module_of_library[frame->library];
    if (*module == NO_INDEX)
        *module = add_module(named, frame->library);
    if (*module == NO_INDEX)
        return false;
    uint64_t address = frame->address;
    if (has_file_offsets(named, frame->library)) {
        const struct binary *binary = modules_binary(&named->session->modules, *module);
        if (binary && !binary_code_address(binary, address, &address)) {
            warn_of_unplaced_offset(named, &named->session->modules.modules.items[*module]);
            return true;
        }
    }
    frame->location = raw_stacks_location(&named->session->raw, LOCATION_MODULE, *module, address, NULL);
    return frame->location != NO_INDEX;
}

static void read_sidecar(struct named_capture *named, const char *path, struct bytes contents)
{
    struct report *report = named->session->report;
    struct bytes root;
    struct error err;
    if (json_check(contents, &root, &err)) {
        report_note(report, "%s: not used: %s", path, err.message);
        return;
    }
    named->sidecar_text = contents;
    report->out_of_memory |= !json_list_items(json_find(root, "string_table"), &named->saved_strings) ||
                             !json_list_items(json_find(root, "data"), &named->saved_libraries);
}

static void open_bundled_sidecar(struct named_capture *named, const struct bundle *bundle)
{
    const struct tar_member *member =
        bundle_member(bundle, json_item(json_item(bundle->manifest, "capture"), "sidecar"));
    if (member)
        read_sidecar(named, member->name, member->contents);
}

/* profile.json.gz has profile.json.syms.json, or in some versions profile.syms.json. */
static void open_sidecar_beside(struct named_capture *named, const char *path)
{
    struct report *report = named->session->report;
    size_t length = strlen(path);
    for (int attempt = 0; attempt < 2; attempt++) {
        const char *dot = memrchr(path, '.', length);
        length = dot && dot > text_base_name(path) ? (size_t)(dot - path) : length;
        const char *sidecar = report_format(report, "%.*s" SIDECAR_SUFFIX, (int)length, path);
        struct error err;
        if (file_map(sidecar, &named->sidecar, &err) == 0) {
            report_add_found_file(report, &named->sidecar.status);
            read_sidecar(named, sidecar, named->sidecar.bytes);
            return;
        }
        report->out_of_memory |= err.code == ERROR_MEMORY;
        if (error_is_absent(&err))
            report_trace(report, "%s: %s", sidecar, err.message);
        else
            report_note(report, "%s: not used: %s", sidecar, err.message);
    }
}

/* A symbol without a size reaches as far as the addresses that samply found in it. Its inline frames hold
 * for only one of those, and are not used. */
static bool take_symbols(struct named_capture *named, struct bytes entry, symbol_table *symbols)
{
    const json_list *strings = &named->saved_strings;
    struct bytes item;
    for (struct cursor in = json_enter(json_find(entry, "symbol_table"), '['); json_next_item(&in, &item);) {
        uint32_t name = json_to_index(json_find(item, "symbol"));
        struct symbol symbol = {.address = json_to_whole(json_find(item, "rva"), 0),
                                .size = json_to_whole(json_find(item, "size"), 0)};
        symbol.name = name < strings->count ? json_to_text(strings->items[name], &named->capture.arena)
                                            : bytes_of("", 0);
        if (!vector_push(symbols, symbol))
            return false;
    }
    for (struct cursor in = json_enter(json_find(entry, "known_addresses"), '[');
         json_next_item(&in, &item);) {
        struct cursor pair = json_enter(item, '[');
        uint64_t address = json_to_whole(json_take_item(&pair), 0);
        uint32_t index = json_to_index(json_take_item(&pair));
        struct symbol *symbol = index < symbols->count ? &symbols->items[index] : NULL;
        if (symbol && address >= symbol->address && address - symbol->address >= symbol->size)
            symbol->size = address - symbol->address + 1;
    }
    for (uint32_t i = 0; i < symbols->count; i++)
        symbols->items[i].size *= symbols->items[i].name.size > 0;
    return symbol_table_finish(symbols);
}

/* No file could be supplied for these, on any machine. */
static void excuse_system_library(struct named_capture *named, struct module *module)
{
    bool is_of_system =
        text_starts_with(module->path, "/usr/lib/") || text_starts_with(module->path, "/System/");
    if (!is_of_system || !is_from_macos(named, module->path) || !module->problem_text ||
        module->problem != WARNING_BINARY_MISSING)
        return;
    module->problem_text = NULL;
    named->cached_libraries++;
}

/* Without the binary, nothing leads from an offset in its file to the addresses that a sidecar has. */
bool firefox_list_saved_symbols(void *context, struct module_table *table, uint32_t index)
{
    struct named_capture *named = context;
    struct module *module = &table->modules.items[index];
    uint32_t library = 0;
    while (library < named->capture.libraries.count &&
           (named->module_of_library[library] != index || has_file_offsets(named, library)))
        library++;
    if (library == named->capture.libraries.count || module_is_kernel(module))
        return true;
    struct build_id wanted = id_from_hex(field_of(named, library, "breakpadId"), GUID_SIZE);
    if (!named->sought_sidecar && named->input->bundle)
        open_bundled_sidecar(named, named->input->bundle);
    else if (!named->sought_sidecar)
        open_sidecar_beside(named, named->input->path);
    named->sought_sidecar = true;
    bool ok = true;
    for (uint32_t i = 0; ok && i < named->saved_libraries.count && module->saved.count == 0; i++) {
        struct bytes entry = named->saved_libraries.items[i];
        struct build_id saved =
            id_from_hex(capture_text(&named->capture, json_find(entry, "debug_id")), GUID_SIZE);
        if (!build_id_matches(&wanted, &saved))
            continue;
        module->problem_text = NULL;
        report_note(table->report,
                    "%s: not here; named from samply's " SIDECAR_SUFFIX " file, without inline frames",
                    module->name);
        ok = take_symbols(named, entry, &module->saved);
    }
    excuse_system_library(named, module);
    return ok;
}
