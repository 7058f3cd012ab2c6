/* The identity of one build of a binary. */
#pragma once

#include "formats/base/cursor.h"

enum {
    BUILD_ID_MAX_SIZE = 64,
    PERF_BUILD_ID_SIZE = 20,
};

struct build_id {
    uint8_t size; /* 0 if there is none */
    uint8_t data[BUILD_ID_MAX_SIZE];
};

static inline struct build_id build_id_of(struct bytes source)
{
    struct build_id id = {.size =
                              (uint8_t)(source.size < BUILD_ID_MAX_SIZE ? source.size : BUILD_ID_MAX_SIZE)};
    if (id.size)
        memcpy(id.data, source.data, id.size);
    return id;
}

static inline struct bytes build_id_bytes(const struct build_id *id)
{
    return bytes_of(id->data, id->size);
}

/* Reads pairs of hex digits. False if there are none, too many, or an odd one. */
bool build_id_read(struct cursor *in, struct build_id *id);

/* perf keeps 20 bytes of an id: it cuts longer ones, and old versions pad shorter ones with zeros. */
static inline bool build_id_matches(const struct build_id *recorded, const struct build_id *actual)
{
    if (recorded->size == 0 || actual->size == 0)
        return false;
    if (recorded->size != actual->size && recorded->size != PERF_BUILD_ID_SIZE)
        return false;
    return memcmp(recorded->data, actual->data, recorded->size) == 0;
}
