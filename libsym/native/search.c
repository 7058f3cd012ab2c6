/* Opens the files that a search comes by, and knows the places whose paths follow from a build id. */
#include "libsym/native/search.h"

#include <stdio.h>
#include <unistd.h>

#include "formats/base/file.h"
#include "formats/base/text.h"

int search_open(struct search *search, const char *path, struct image_choice choice, struct binary *binary,
                struct error *err)
{
    struct stat status;
    int descriptor = file_open_regular(path, &status, err);
    if (descriptor >= 0) {
        report_add_found_file(search->finder->report, &status);
        if (binary_open(binary, descriptor, path, choice, err) == 0) {
            if (search->takes_symbol_files || !binary_is_symbol_file(binary))
                return descriptor;
            binary_close(binary);
            error_set(err, "is a symbol file, and not a binary");
        }
        close(descriptor);
    }
    search->finder->report->out_of_memory |= err->code == ERROR_MEMORY;
    return -1;
}

void search_refuse(struct search *search, const char *path, enum warning_code code, const char *cause)
{
    struct report *report = search->finder->report;
    report_trace(report, "%s: %s: %s", search->subject, path, cause);
    if (search->problem_text && (search->problem != WARNING_BINARY_MISSING || code == WARNING_BINARY_MISSING))
        return;
    search->problem = code;
    search->problem_text = report_format(report, "%s: %s", path, cause);
}

void search_accept(struct search *search, const char *path)
{
    report_trace(search->finder->report, "%s: %s: used", search->subject, path);
    search->problem_text = NULL;
}

bool search_path(struct search *search, const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    return length > 0 && length < (int)sizeof path && search->try_path(search, path);
}

bool search_below_sysroot(struct search *search, const char *path)
{
    const char *sysroot = search->finder->options->sysroot;
    return sysroot && search_path(search, "%s%s%s", sysroot, text_ends_with(sysroot, "/") ? "" : "/",
                                  path + (path[0] == '/'));
}

bool search_system_path(struct search *search, const char *path)
{
    return search_below_sysroot(search, path) || search->try_path(search, path);
}

bool search_perf_cache_path(const struct build_id *id, const char *entry, char path[PATH_MAX])
{
    const char *home = getenv("HOME");
    if (!home || id->size == 0)
        return false;
    struct arena arena = {0};
    const char *hex = text_hex(&arena, build_id_bytes(id));
    bool ok = hex && snprintf(path, PATH_MAX, "%s/.debug/.build-id/%.2s/%s/%s", home, hex, hex + 2, entry) <
                         PATH_MAX;
    arena_free(&arena);
    return ok;
}

bool search_id_trees(struct search *search, const char *entry)
{
    struct report *report = search->finder->report;
    const text_list *folders = &search->finder->options->symbol_folders;
    const char *id =
        search->build_id.size ? text_hex(&report->arena, build_id_bytes(&search->build_id)) : NULL;
    if (!id)
        return false;
    const char *link = report_format(report, ".build-id/%.2s/%s", id, id + 2);
    for (uint32_t i = 0; i < folders->count; i++) {
        if (search_path(search, "%s/%s", folders->items[i], link) ||
            search_path(search, "%s/%s.debug", folders->items[i], link))
            return true;
    }
    char cached[PATH_MAX];
    return search_system_path(search, report_format(report, SYSTEM_DEBUG_FOLDER "/%s.debug", link)) ||
           (search_perf_cache_path(&search->build_id, entry, cached) && search->try_path(search, cached));
}
