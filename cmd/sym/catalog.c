/* A breakpad id is 16 bytes in hex and then an age. They are a Mach-O file's UUID, or the start of an ELF
 * file's build id, read as a little-endian GUID. The id alone decides: a name only says where to look. */
#include "cmd/sym/answers.h"

#include <unistd.h>

#include "formats/base/text.h"
#include "libsym/native/search.h"
#include "libsym/native/symbol_source.h"
#include "libsym/native/verify.h"

enum {
    GUID_SIZE = 16,
};

/* Only PDB files have an age other than 0. */
static bool read_breakpad_id(const char *text, struct build_id *guid)
{
    *guid = (struct build_id){.size = GUID_SIZE};
    for (size_t i = 0; i < GUID_SIZE; i++, text += 2) {
        int high = hex_digit_value((uint8_t)text[0]);
        int low = high < 0 ? -1 : hex_digit_value((uint8_t)text[1]);
        if (low < 0)
            return false;
        guid->data[i] = (uint8_t)(high << 4 | low);
    }
    return text[strspn(text, "0")] == '\0';
}

static bool has_id(const struct binary *binary, const struct build_id *guid)
{
    struct build_id id = verify_short_id(binary);
    if (id.size && binary->format->has_turned_guid)
        id = verify_turn_guid(id);
    return build_id_matches(guid, &id);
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
                err, "%s: is neither ELF nor Mach-O, as the modules of a request or a log must be", path);
    }
    return 0;
}

static void try_named_file(const struct catalog *catalog, const char *path, const char *name,
                           const struct build_id *guid, struct binary *binary)
{
    struct report *report = catalog->finder->report;
    struct error err;
    int descriptor = search_open(&(struct search){.finder = catalog->finder}, path,
                                 (struct image_choice){.uuid = guid}, binary, &err);
    if (descriptor >= 0) {
        error_set(&err, "%s", has_id(binary, guid) ? "used" : "is not the build that the request names");
        close(descriptor);
    }
    report_trace(report, "%s: %s: %s", name, path, err.message);
    if (binary_is_open(binary) && has_id(binary, guid))
        return;
    if (strcmp(text_base_name(path), name) == 0)
        report_warn(report, binary_is_open(binary) ? WARNING_BUILD_ID_MISMATCH : WARNING_BINARY_MISSING,
                    "%s: %s", path, err.message);
    binary_close(binary);
}

/* A request does not say which kind of file it means, so the id is tried in both orders. */
static void search(const struct catalog *catalog, const char *name, const struct build_id *guid,
                   struct module *module, struct binary *binary)
{
    const struct build_id orders[] = {verify_turn_guid(*guid), *guid};
    for (size_t i = 0; i < COUNT_OF(orders) && !binary_is_open(binary); i++) {
        *module = (struct module){
            .identity = {.kind = MODULE_FILE, .path = bytes_of_string(name), .short_id = orders[i]},
            .path = name,
            .name = name,
        };
        finder_seek_binary(catalog->finder, module, &(struct origin){0}, binary);
        if (!has_id(binary, guid))
            binary_close(binary);
    }
}

int catalog_open(const struct catalog *catalog, const char *name, const char *breakpad_id,
                 sym_module **module, struct error *err)
{
    struct build_id guid;
    struct binary binary = {0};
    struct module found = {0};
    *module = NULL;
    name = text_base_name(name);
    if (read_breakpad_id(breakpad_id, &guid)) {
        for (uint32_t i = 0; i < catalog->files->count && !binary_is_open(&binary); i++)
            try_named_file(catalog, catalog->files->items[i], name, &guid, &binary);
        if (!binary_is_open(&binary))
            search(catalog, name, &guid, &found, &binary);
    }
    if (binary_is_open(&binary)) {
        *module = module_of_binary(catalog->finder, &binary, catalog->jobs, err);
        return *module ? 0 : -1;
    }
    struct report *report = catalog->finder->report;
    if (found.problem_text && found.problem == WARNING_BUILD_ID_MISMATCH)
        report_warn(report, found.problem, "%s", found.problem_text);
    else
        report_warn(report, WARNING_BINARY_MISSING, "%s: no file has the id %s", name, breakpad_id);
    return 0;
}
