/* Checks the container, and follows its placeholders. */
#include "formats/slabs/slabs.h"

#include <endian.h>
#include <sys/param.h>

#include "formats/base/file.h"
#include "formats/base/limits.h"
#include "formats/base/sort.h"

#define MAGIC "\xdc\xdfJSLB\x01"
#define PLACEHOLDER_KEY "\"$s\""

enum {
    VERSION = 1,
    HEADER_SIZE = 20,
    ENTRY_SIZE = 12,
    ALIGNMENT = 8,
    SIZE_WORTH_RELEASING = 1 << 20,
};

struct checker {
    struct document *document;
    bool *is_used;
    uint64_t bytes_left; /* that the document may still come to, with every placeholder replaced */
};

bool slabs_is_container(struct bytes contents)
{
    return bytes_start_with(contents, MAGIC);
}

static struct cursor past_space(struct cursor in)
{
    while (in.at < in.end && *in.at <= ' ')
        in.at++;
    return in;
}

static bool take_token(struct cursor *in, const char *token)
{
    *in = past_space(*in);
    return cursor_take(in, token);
}

/* The placeholder that `text` starts with, or nothing. `index` is NO_INDEX unless it holds a whole number. */
static struct bytes read_placeholder(struct bytes text, uint32_t *index)
{
    struct cursor in = cursor_over(text, false);
    if (!cursor_take(&in, "{") || !take_token(&in, PLACEHOLDER_KEY) || !take_token(&in, ":"))
        return bytes_of(text.data, 0);
    in = past_space(in);
    const uint8_t *digits = in.at;
    while (in.at < in.end && *in.at >= '0' && *in.at <= '9')
        in.at++;
    *index = json_to_index(bytes_of(digits, (size_t)(in.at - digits)));
    return bytes_of(text.data, take_token(&in, "}") ? cursor_offset(&in) : 0);
}

struct bytes slabs_next_placeholder(struct bytes text)
{
    bool is_in_string = false;
    for (size_t at = 0; at < text.size; at++) {
        uint8_t next = text.data[at];
        uint32_t unused;
        if (next == '"')
            is_in_string = !is_in_string;
        else if (next == '\\')
            at++;
        else if (next == '{' && !is_in_string && read_placeholder(bytes_from(text, at), &unused).size)
            return read_placeholder(bytes_from(text, at), &unused);
    }
    return bytes_of(text.data + text.size, 0);
}

const struct slab *slabs_find(const struct document *document, struct bytes value)
{
    uint32_t index = NO_INDEX;
    return document->slabs.count && read_placeholder(value, &index).size && index < document->slabs.count
               ? &document->slabs.items[index]
               : NULL;
}

struct bytes slabs_resolve(const struct document *document, struct bytes value)
{
    for (const struct slab *slab; (slab = slabs_find(document, value)) && slab->type == SLAB_JSON;)
        value = slab->contents;
    return value;
}

bool slabs_open_object(const struct document *document, struct bytes value, struct arena *arena,
                       struct json_object *object)
{
    value = slabs_resolve(document, value);
    if (!json_open_object(slabs_find(document, value) ? bytes_of("", 0) : value, arena, object))
        return false;
    for (uint32_t i = 0; i < object->count; i++)
        object->members[i].value = slabs_resolve(document, object->members[i].value);
    return true;
}

bool slabs_list_items(const struct document *document, struct bytes array, json_list *list)
{
    if (!json_list_items(slabs_resolve(document, array), list))
        return false;
    for (uint32_t i = 0; document->slabs.count && i < list->count; i++)
        list->items[i] = slabs_resolve(document, list->items[i]);
    return true;
}

/* A slab of JSON is used once, so that there is no loop, and each piece of text has one place. */
// NOLINTNEXTLINE(misc-no-recursion): DEEPEST_SLAB bounds it.
static int check_slab(struct checker *checker, uint32_t index, unsigned depth, struct error *err)
{
    if (index >= checker->document->slabs.count)
        return error_set(err, "refers to a slab that is not there");
    struct slab *slab = &checker->document->slabs.items[index];
    if (slab->contents.size > checker->bytes_left)
        return error_limit(err, "its slabs are used more than %d times over", MOST_SLAB_PASSES);
    checker->bytes_left -= slab->contents.size;
    if (slab->type != SLAB_JSON)
        return 0;
    if (checker->is_used[index] || depth > DEEPEST_SLAB)
        return error_limit(err, "its slab %u is used twice, or is nested more than %d deep", index,
                           DEEPEST_SLAB);
    checker->is_used[index] = true;
    struct error cause;
    if (json_check(slab->contents, &slab->contents, &cause))
        return error_set(err, "slab %u: %s", index, cause.message);
    struct bytes rest = slab->contents;
    for (struct bytes found; (found = slabs_next_placeholder(rest)).size;) {
        uint32_t inner = NO_INDEX;
        read_placeholder(found, &inner);
        if (check_slab(checker, inner, depth + 1, err))
            return -1;
        rest = bytes_from(rest, (size_t)(found.data - rest.data) + found.size);
    }
    return 0;
}

static int check_apart(const struct document *document, struct error *err)
{
    struct extent {
        uint64_t start;
        uint64_t end;
    };
    VECTOR(struct extent) extents = {0};
    bool ok = true;
    for (uint32_t i = 0; ok && i < document->slabs.count; i++) {
        struct bytes contents = document->slabs.items[i].contents;
        ok = document->slabs.items[i].type != SLAB_JSON ||
             vector_push(&extents,
                         (struct extent){(uintptr_t)contents.data, (uintptr_t)contents.data + contents.size});
    }
    ok = ok && vector_sort_by_key(&extents);
    bool overlaps = false;
    for (uint32_t i = 1; ok && i < extents.count; i++)
        overlaps |= extents.items[i].start < extents.items[i - 1].end;
    vector_free(&extents);
    if (!ok)
        return error_memory(err);
    return overlaps ? error_set(err, "two of its slabs overlap") : 0;
}

static int read_table(struct document *document, struct bytes contents, uint32_t *root, struct error *err)
{
    struct cursor in = cursor_over(contents, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    cursor_skip(&in, sizeof MAGIC);
    uint32_t version = cursor_u32(&in);
    uint32_t count = cursor_u32(&in);
    *root = cursor_u32(&in);
    if (!cursor_overran(&in) && version != VERSION)
        return error_set(err, "is JSLB of version %u, and only version %d is read", version, VERSION);
    struct cursor table = cursor_items(&in, count, ENTRY_SIZE);
    if (cursor_overran(&in))
        return error_set(err, "is cut short in its table of slabs");
    for (uint32_t i = 0; i < count; i++) {
        uint32_t type = cursor_u32(&table);
        uint32_t offset = cursor_u32(&table);
        uint32_t size = cursor_u32(&table);
        if (type > SLAB_JSON || size % slabs_item_size(type))
            return error_set(err,
                             "its slab %u is of an unknown type, or of a size that does not fit its type", i);
        if ((uint64_t)offset + size > contents.size)
            return error_set(err, "is cut short: its slab %u ends past the file's end", i);
        if (!vector_push(&document->slabs, (struct slab){type, bytes_slice(contents, offset, size)}))
            return error_memory(err);
    }
    if (*root >= count || document->slabs.items[*root].type != SLAB_JSON)
        return error_set(err, "has no slab of JSON at its root");
    return check_apart(document, err);
}

int slabs_open(struct document *document, struct bytes contents, struct error *err)
{
    *document = (struct document){.contents = contents};
    if (!slabs_is_container(contents))
        return json_check(contents, &document->root, err);
    uint32_t root = 0;
    if (read_table(document, contents, &root, err))
        return -1;
    struct checker checker = {document, calloc((size_t)document->slabs.count + 1, sizeof(bool)),
                              (uint64_t)contents.size * MOST_SLAB_PASSES};
    int status = checker.is_used ? check_slab(&checker, root, 0, err) : error_memory(err);
    free(checker.is_used);
    document->root = document->slabs.items[root].contents;
    return status;
}

void slabs_release_pages(const struct document *document, uint64_t size)
{
    if (document->slabs.count && size >= SIZE_WORTH_RELEASING)
        file_release_pages(document->contents);
}

void slabs_close(struct document *document)
{
    vector_free(&document->slabs);
}

static void write_word(struct sink *out, uint64_t value)
{
    uint32_t word = htole32((uint32_t)value);
    sink_write(out, bytes_of(&word, sizeof word));
}

int slabs_write_table(struct sink *out, const struct slab_size *slabs, uint32_t count, struct error *err)
{
    sink_write(out, bytes_of(MAGIC, sizeof MAGIC));
    write_word(out, VERSION);
    write_word(out, count);
    write_word(out, 0);
    uint64_t offset = HEADER_SIZE + (uint64_t)count * ENTRY_SIZE;
    for (uint32_t i = 0; i < count; i++) {
        offset = roundup(offset, ALIGNMENT);
        write_word(out, slabs[i].type);
        write_word(out, offset);
        write_word(out, slabs[i].size);
        offset += slabs[i].size;
    }
    return offset > UINT32_MAX ? error_limit(err, "the named profile passes the 4 GiB that JSLB can hold")
                               : 0;
}

void slabs_align(struct sink *out)
{
    while (sink_size(out) % ALIGNMENT)
        sink_character(out, '\0');
}
