/* JSLB: a table of slabs, each JSON text or a typed array, in which {"$s": N} stands for slab N. It is read
 * in place. Plain JSON is a document too, whose only slab is its root. */
#pragma once

#include "formats/base/sink.h"
#include "formats/jsontext/jsontext.h"

enum slab_type {
    SLAB_INT8,
    SLAB_UINT8,
    SLAB_INT16,
    SLAB_UINT16,
    SLAB_INT32,
    SLAB_UINT32,
    SLAB_FLOAT32,
    SLAB_FLOAT64,
    SLAB_INT64,
    SLAB_UINT64,
    SLAB_JSON,
};

struct slab {
    enum slab_type type;
    struct bytes contents; /* JSON has no white space around it */
};

/* A zeroed one is closed. */
struct document {
    struct bytes contents;
    struct bytes root;
    VECTOR(struct slab) slabs; /* none for plain JSON */
};

bool slabs_is_container(struct bytes contents);

/* Checks all that the root leads to, so that the other functions can take any value from it. Close it whether
 * or not this succeeds. */
int slabs_open(struct document *document, struct bytes contents, struct error *err);

/* After work on `size` bytes, lets a large container's pages go, so that few are in memory at a time. */
void slabs_release_pages(const struct document *document, uint64_t size);

void slabs_close(struct document *document);

/* The slab that the value stands for, or NULL. */
const struct slab *slabs_find(const struct document *document, struct bytes value);

/* The value itself, or the JSON that it stands for. One that stands for a typed array stays as it is. */
struct bytes slabs_resolve(const struct document *document, struct bytes value);

/* The next placeholder in JSON text that starts outside a string. Empty if there is none. */
struct bytes slabs_next_placeholder(struct bytes text);

/* json_open_object and json_list_items, with the value and its parts resolved. */
bool slabs_open_object(const struct document *document, struct bytes value, struct arena *arena,
                       struct json_object *object);
bool slabs_list_items(const struct document *document, struct bytes array, json_list *list);

static inline size_t slabs_item_size(enum slab_type type)
{
    static const uint8_t sizes[] = {1, 1, 2, 2, 4, 4, 4, 8, 8, 8, 1};
    return sizes[type];
}

struct slab_size {
    enum slab_type type;
    uint64_t size;
};

/* Writes the header and the table. The first slab is the root. The slabs follow in order, each after a call
 * of slabs_align. */
int slabs_write_table(struct sink *out, const struct slab_size *slabs, uint32_t count, struct error *err);

void slabs_align(struct sink *out);
