/* Spells the paths of perf's cache. */
#include "libsym/native/perf_cache.h"

#include <stdio.h>
#include <stdlib.h>

#include "formats/base/text.h"

bool perf_cache_path(const struct build_id *id, const char *entry, char path[PATH_MAX])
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
