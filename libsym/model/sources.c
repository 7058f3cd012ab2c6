/* A name is mapped by the first prefix that fits. If it is then relative, each folder is tried as its start.
 */
#include "libsym/model/sources.h"

#include <limits.h>
#include <stdio.h>

#include "formats/base/file.h"
#include "formats/base/limits.h"
#include "formats/base/text.h"

/* What follows `folder` in the path, without a slash before it; NULL if the path is not below it. */
static const char *below(struct bytes folder, const char *path)
{
    bool is_root = bytes_equal(folder, bytes_of_string("/"));
    while (bytes_end_with(folder, "/"))
        folder.size--;
    if (folder.size == 0 && !is_root)
        return *path == '/' ? NULL : path;
    bool is_below = strncmp(path, (const char *)folder.data, folder.size) == 0 && path[folder.size] == '/';
    return is_below ? path + folder.size + 1 : NULL;
}

/* `is_mapped` tells that a relative result counts from the working folder, as the user typed it. */
static const char *map_name(const struct source_options *options, const char *name, struct arena *arena,
                            bool *is_mapped)
{
    for (uint32_t i = 0; i < options->prefixes.count; i++) {
        const char *prefix = options->prefixes.items[i];
        const char *replacement = strchr(prefix, '=') + 1;
        const char *rest = below(bytes_of(prefix, (size_t)(replacement - 1 - prefix)), name);
        *is_mapped = rest && *replacement;
        if (rest)
            return arena_format(arena, "%s%s%s", replacement, *replacement ? "/" : "", rest);
    }
    return name;
}

static bool is_allowed(const struct source_options *options, const char *real_path)
{
    char folder[PATH_MAX];
    for (uint32_t i = 0; i < options->folders.count; i++) {
        if (realpath(options->folders.items[i], folder) && below(bytes_of_string(folder), real_path))
            return true;
    }
    return false;
}

static bool find_file(const struct source_options *options, const char *name, struct arena *arena,
                      char real_path[PATH_MAX])
{
    bool is_mapped = false;
    const char *path = map_name(options, name, arena, &is_mapped);
    if (path && realpath(path, real_path) && is_allowed(options, real_path))
        return true;
    for (uint32_t i = 0; path && *path != '/' && !is_mapped && i < options->folders.count; i++) {
        const char *joined = arena_format(arena, "%s/%s", options->folders.items[i], path);
        if (joined && realpath(joined, real_path) && is_allowed(options, real_path))
            return true;
    }
    return false;
}

static int copy_text(struct bytes contents, struct arena *arena, struct bytes *text, struct error *err)
{
    if (contents.size > LARGEST_SOURCE_FILE)
        return error_limit(err, "is larger than %d MiB, which is the limit", LARGEST_SOURCE_FILE >> 20);
    if (contents.size && memchr(contents.data, '\0', contents.size))
        return error_set(err, "is not text, or is UTF-16");
    struct cursor in = cursor_over(contents, false);
    cursor_take(&in, BYTE_ORDER_MARK);
    text->size = cursor_left(&in);
    text->data = (const uint8_t *)arena_copy(arena, cursor_rest(&in));
    return text->data ? 0 : error_memory(err);
}

int sources_read(const struct source_options *options, const char *name, struct arena *arena,
                 struct source_file *file, struct error *err)
{
    char real_path[PATH_MAX];
    if (!find_file(options, name, arena, real_path)) {
        errno = arena->out_of_memory ? ENOMEM : ENOENT;
        return error_system(err, "is not below a folder of sources");
    }
    struct mapped_file mapped = {0};
    if (file_map(real_path, &mapped, err))
        return -1;
    file->status = mapped.status;
    int status = copy_text(mapped.bytes, arena, &file->text, err);
    file_unmap(&mapped);
    return status;
}

struct gatherer {
    struct profile *profile;
    const struct source_options *options;
    struct report *report;
    struct index_map tried;
    uint32_t found_count;
    size_t total_size;
};

static bool read_file(struct gatherer *gatherer, uint32_t name, struct arena *arena)
{
    struct profile *profile = gatherer->profile;
    const char *path = profile_text(profile, name);
    struct source_file file = {0};
    struct error err;
    if (gatherer->total_size > MOST_SOURCE_TEXT ? error_limit(&err, "is past the limit on all sources")
                                                : sources_read(gatherer->options, path, arena, &file, &err)) {
        (error_is_absent(&err) ? report_trace : report_note)(gatherer->report, "%s: %s", path, err.message);
        return err.code != ERROR_MEMORY;
    }
    if (profile->wall_start_time && nanoseconds_of(file.status.st_mtim) > profile->wall_start_time)
        report_note(gatherer->report, "%s is newer than the recording, so its lines may have moved", path);
    report_add_found_file(gatherer->report, &file.status);
    gatherer->total_size += file.text.size;
    return profile_add_source(profile, name, file.text);
}

/* A text that came with the profile is the one that its lines are of, so it stays. */
static bool add_file(struct gatherer *gatherer, uint32_t name)
{
    if (name == EMPTY_STRING || index_map_get(&gatherer->tried, name, 0) != NO_INDEX)
        return true;
    struct arena arena = {0};
    bool ok = index_map_put(&gatherer->tried, name, 0, 0) &&
              (profile_source_text(gatherer->profile, name) || read_file(gatherer, name, &arena));
    gatherer->found_count += profile_source_text(gatherer->profile, name) != NULL;
    arena_free(&arena);
    return ok;
}

bool sources_add_to_profile(struct profile *profile, const struct source_options *options,
                            struct report *report)
{
    struct gatherer gatherer = {profile, options, .report = report};
    bool ok = profile->has_sources = true;
    for (uint32_t i = 0; ok && i < profile->frames.count; i++) {
        const struct profile_frame *frame = &profile->frames.items[i];
        ok = add_file(&gatherer, profile->functions.items[frame->function].file) &&
             add_file(&gatherer, frame->file);
    }
    if (gatherer.tried.count == 0)
        report_note(report, "the profile names no source file; for native code, compile with -g");
    else if (gatherer.found_count == 0)
        report_note(report,
                    "the folders that you gave hold none of the profile's source files; -v lists them, and "
                    "--source-prefix OLD=NEW maps the folders of another machine");
    else
        report_note(report, "read the text of %u source %s; the profile names %zu in all",
                    gatherer.found_count, text_plural(gatherer.found_count, "file", "files"),
                    (size_t)gatherer.tried.count);
    index_map_free(&gatherer.tried);
    return ok;
}

struct bytes sources_line(struct bytes text, uint32_t line)
{
    struct cursor in = cursor_over(text, false);
    for (; line > 1 && cursor_left(&in); line--)
        text_read_line(&in);
    text_skip_blanks(&in);
    return text_read_line(&in);
}
