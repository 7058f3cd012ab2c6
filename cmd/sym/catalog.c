/* A breakpad id is 16 bytes in hex and then an age. They are a Mach-O file's UUID, or the start of an ELF
 * file's build id, read as a little-endian GUID. The id alone decides: a name only says where to look. */
#include "cmd/sym/answers.h"

#include <unistd.h>

#include "formats/base/text.h"
#include "libsym/native/breakpad.h"
#include "libsym/native/verify.h"

static bool has_id(const struct binary *binary, const struct breakpad_id *wanted)
{
    struct breakpad_id id = breakpad_id_of(binary);
    return breakpad_id_equals(wanted, &id);
}

int catalog_check(const struct catalog *catalog, struct error *err)
{
    for (uint32_t i = 0; i < catalog->files->count; i++) {
        const char *path = catalog->files->items[i];
        struct mapped_file file = {0};
        if (file_map(path, &file, err))
            return error_in_file(err, path);
        report_add_found_file(catalog->finder->report, &file.status);
        bool is_binary = binary_is_recognised(file.bytes);
        file_unmap(&file);
        if (!is_binary)
            return error_set(
                err,
                "%s: is neither ELF, Mach-O, GSYM nor a Breakpad symbol file, as the modules of a "
                "request or a log must be",
                path);
    }
    return 0;
}

static void try_named_file(const struct catalog *catalog, const char *path, const char *name,
                           const struct breakpad_id *id, struct binary *binary)
{
    struct report *report = catalog->finder->report;
    struct error err;
    int descriptor = search_open(&(struct search){.finder = catalog->finder, .takes_symbol_files = true},
                                 path, (struct image_choice){.uuid = &id->guid}, binary, &err);
    if (descriptor >= 0) {
        error_set(&err, "%s", has_id(binary, id) ? "used" : "is not the build that the request names");
        close(descriptor);
    }
    report_trace(report, "%s: %s: %s", name, path, err.message);
    if (binary_is_open(binary) && has_id(binary, id))
        return;
    if (strcmp(text_base_name(path), name) == 0)
        report_warn(report, binary_is_open(binary) ? WARNING_BUILD_ID_MISMATCH : WARNING_BINARY_MISSING,
                    "%s: %s", path, err.message);
    binary_close(binary);
}

static bool search_symbol_files(const struct catalog *catalog, const char *name, const struct breakpad_id *id,
                                enum breakpad_places places, struct module *module, struct binary *binary)
{
    struct search search = {.finder = catalog->finder,
                            .subject = name,
                            .file_name = name,
                            .problem = module->problem,
                            .problem_text = module->problem_text};
    bool is_found =
        breakpad_seek_stand_in(&search, &(struct module_identity){.breakpad_id = *id}, places, binary);
    module->problem = search.problem;
    module->problem_text = search.problem_text;
    return is_found;
}

/* A request does not say which kind of file it means, so the id is tried in both orders. */
static void search(const struct catalog *catalog, const char *name, const struct breakpad_id *id,
                   struct module *module, struct binary *binary)
{
    if (search_symbol_files(catalog, name, id, BREAKPAD_IN_STORES, module, binary))
        return;
    const struct build_id orders[] = {verify_turn_guid(id->guid), id->guid};
    for (size_t i = 0; i < COUNT_OF(orders) && !binary_is_open(binary); i++) {
        *module = (struct module){
            .identity = {.kind = MODULE_FILE, .path = bytes_of_string(name), .short_id = orders[i]},
            .path = name,
            .name = name,
        };
        finder_seek_binary(catalog->finder, module, &(struct origin){0}, binary);
        if (binary_is_open(binary) && !has_id(binary, id))
            binary_close(binary);
    }
    if (!binary_is_open(binary))
        search_symbol_files(catalog, name, id, BREAKPAD_ANYWHERE, module, binary);
}

int catalog_open(const struct catalog *catalog, const char *name, const char *breakpad_id,
                 sym_module **module, struct error *err)
{
    struct breakpad_id id = breakpad_read_id(bytes_of_string(breakpad_id));
    struct binary binary = {0};
    struct module found = {0};
    *module = NULL;
    name = text_base_name(name);
    if (id.guid.size) {
        for (uint32_t i = 0; i < catalog->files->count && !binary_is_open(&binary); i++) {
            const char *path = catalog->files->items[i];
            if (!catalog->tries_files_by_name || strcmp(text_base_name(path), name) == 0)
                try_named_file(catalog, path, name, &id, &binary);
        }
        if (!binary_is_open(&binary))
            search(catalog, name, &id, &found, &binary);
    }
    if (binary_is_open(&binary)) {
        *module = module_of_binary(catalog->finder, &binary, catalog->jobs, err);
        return *module ? 0 : -1;
    }
    struct report *report = catalog->finder->report;
    if (found.problem_text &&
        (found.problem == WARNING_BUILD_ID_MISMATCH || found.problem == WARNING_SYMBOL_FILE_DAMAGED))
        report_warn(report, found.problem, "%s", found.problem_text);
    else
        report_warn(report, WARNING_BINARY_MISSING, "%s: no file has the id %s", name, breakpad_id);
    return 0;
}
