/* What the back ends share. */
#include "libsym/python/target.h"

#include "formats/base/text.h"

#define DELETED_MARK " (deleted)"

bool target_regions_add(struct target_regions *regions, struct target_region region, struct bytes path)
{
    char *copy = arena_copy(&regions->paths, path);
    if (!copy)
        return false;
    region.is_deleted = text_ends_with(copy, DELETED_MARK);
    if (region.is_deleted)
        copy[strlen(copy) - strlen(DELETED_MARK)] = '\0';
    region.path = copy[0] == '/' || strcmp(copy, VDSO_PATH) == 0 ? copy : "";
    return vector_push(&regions->list, region);
}

void target_regions_free(struct target_regions *regions)
{
    vector_free(&regions->list);
    arena_free(&regions->paths);
}
