/* Reads each folder once, which is cheaper than trying names for thousands of processes. */
#include "libsym/jit/match.h"

#include <dirent.h>

#include "formats/base/text.h"

#define TMP "/tmp/"

uint32_t jit_search_first(const struct jit_search *search, enum jit_kind kind, int32_t pid)
{
    return index_map_get(&search->first_by_pid, (uint32_t)pid, kind);
}

static bool add_candidate(struct jit_search *search, const char *prefix, const char *name, enum jit_kind kind)
{
    int32_t pid = jit_pid_from_path(name, kind);
    if (pid == 0)
        return true;
    struct jit_candidate candidate = {arena_format(&search->arena, "%s%s", prefix, name), kind,
                                      strcmp(prefix, TMP) == 0, jit_search_first(search, kind, pid)};
    return candidate.path && vector_push(&search->candidates, candidate) &&
           index_map_put(&search->first_by_pid, (uint32_t)pid, kind, search->candidates.count - 1);
}

/* `prefix` is empty for the working folder, and otherwise ends in a slash. */
static bool list_folder(struct jit_search *search, const char *prefix)
{
    if (!prefix)
        return false;
    DIR *folder = opendir(*prefix ? prefix : ".");
    if (!folder)
        return errno != ENOMEM;
    bool ok = true;
    for (const struct dirent *entry; ok && (entry = readdir(folder));)
        ok = add_candidate(search, prefix, entry->d_name, JIT_DUMP) &&
             add_candidate(search, prefix, entry->d_name, JIT_MAP);
    closedir(folder);
    return ok;
}

/* Each candidate goes to the front of its chain, so the folders are listed last to first. */
bool jit_search_list(struct jit_search *search, const char *recording_path, const text_list *folders)
{
    bool ok = list_folder(search, TMP);
    for (uint32_t i = folders->count; ok && i-- > 0;) {
        const char *folder = folders->items[i];
        ok = list_folder(
            search, arena_format(&search->arena, "%s%s", folder, text_ends_with(folder, "/") ? "" : "/"));
    }
    size_t folder_length = (size_t)(text_base_name(recording_path) - recording_path);
    return ok && list_folder(search, arena_copy(&search->arena, bytes_of(recording_path, folder_length)));
}

void jit_search_free(struct jit_search *search)
{
    arena_free(&search->arena);
    vector_free(&search->candidates);
    index_map_free(&search->first_by_pid);
}
