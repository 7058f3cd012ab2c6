/* What the back ends share. */
#include "libsym/python/target.h"

#include "libsym/native/modules.h"

void *target_copy(struct target *target, uint64_t address, size_t size)
{
    void *copy = malloc(size + 1);
    if (copy && target_read(target, address, copy, size))
        return copy;
    free(copy);
    return NULL;
}

bool target_regions_add(struct target_regions *regions, struct target_region region, struct bytes path)
{
    region.is_deleted = modules_strip_deleted_suffix(&path);
    const char *copy = arena_copy(&regions->paths, path);
    if (!copy)
        return false;
    region.path = copy[0] == '/' || strcmp(copy, VDSO_PATH) == 0 ? copy : "";
    return vector_push(&regions->list, region);
}

void target_regions_free(struct target_regions *regions)
{
    vector_free(&regions->list);
    arena_free(&regions->paths);
}
