/* Opens a bundle, and checks its version. */
#include "formats/bundle/bundle.h"

enum {
    LARGEST_MANIFEST = 64 << 20,
};

static int read_manifest(struct bundle *bundle, struct bytes text, struct error *err)
{
    if (text.size > LARGEST_MANIFEST)
        return error_limit(err, "has a manifest of more than %d MiB, which is the limit",
                           LARGEST_MANIFEST >> 20);
    errno = 0;
    bundle->manifest = cJSON_ParseWithLength((const char *)text.data, text.size);
    if (!bundle->manifest && errno == ENOMEM)
        return error_memory(err);
    const cJSON *version = json_item(bundle->manifest, "version");
    if (!version || !cJSON_IsNumber(version) || version->valueint < 1)
        return error_set(err, "has a manifest that is not JSON with a version");
    bundle->version = version->valueint;
    if (bundle->version > BUNDLE_VERSION)
        return error_limit(err,
                           "is a bundle of version %d, and this release reads up to %d; use a newer jd2ff",
                           bundle->version, BUNDLE_VERSION);
    return 0;
}

int bundle_open(struct bundle *bundle, struct bytes contents, struct error *err)
{
    if (tar_read(contents, &bundle->arena, &bundle->members, err))
        return -1;
    if (bundle->members.count == 0 || strcmp(bundle->members.items[0].name, BUNDLE_MANIFEST) != 0)
        return error_set(err, "does not start with a manifest");
    for (uint32_t i = 1; i < bundle->members.count; i++) {
        if (!index_map_put(&bundle->by_name, index_hash_bytes(bytes_of_string(bundle->members.items[i].name)),
                           0, i))
            return error_memory(err);
    }
    return read_manifest(bundle, bundle->members.items[0].contents, err);
}

const struct tar_member *bundle_member(const struct bundle *bundle, const cJSON *name)
{
    const char *text = cJSON_GetStringValue(name);
    uint32_t index =
        text ? index_map_get(&bundle->by_name, index_hash_bytes(bytes_of_string(text)), 0) : NO_INDEX;
    bool is_found = index != NO_INDEX && strcmp(bundle->members.items[index].name, text) == 0;
    return is_found ? &bundle->members.items[index] : NULL;
}

void bundle_close(struct bundle *bundle)
{
    cJSON_Delete(bundle->manifest);
    vector_free(&bundle->members);
    index_map_free(&bundle->by_name);
    arena_free(&bundle->arena);
    *bundle = (struct bundle){0};
}
