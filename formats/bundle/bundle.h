/* A bundle's manifest and members. docs/bundles.md gives the format. */
#pragma once

#include "formats/base/index_map.h"
#include "formats/base/json.h"
#include "formats/bundle/tar.h"

#define BUNDLE_MANIFEST "jd2ff-bundle.json"

enum {
    BUNDLE_FIRST_VERSION = 1,
    BUNDLE_VERSION_WITH_INDEXES = 2,
    BUNDLE_VERSION = BUNDLE_VERSION_WITH_INDEXES, /* the highest that is read */
};

/* A zeroed one is closed. */
struct bundle {
    cJSON *manifest;
    int version;
    tar_members members;
    struct index_map by_name;
    struct arena arena;
};

static inline bool bundle_is_bundle(struct bytes contents)
{
    return tar_starts_with(contents, BUNDLE_MANIFEST);
}

/* `contents` must outlive the bundle. Close it whether or not this succeeds. */
int bundle_open(struct bundle *bundle, struct bytes contents, struct error *err);

/* The member that a string of the manifest names. NULL if there is none, or `name` is anything else. */
const struct tar_member *bundle_member(const struct bundle *bundle, const cJSON *name);

void bundle_close(struct bundle *bundle);

/* Integers are decimal strings, since JSON's numbers lose bits. 0 if there is none. */
static inline int64_t manifest_integer(const cJSON *object, const char *key)
{
    return strtoll(json_text(object, key), NULL, 10);
}
