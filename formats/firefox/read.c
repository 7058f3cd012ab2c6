/* Reads the outline of a processed profile. */
#include "formats/firefox/read.h"

#include <math.h>

#include "formats/base/text.h"

#define LATEST_MILLISECONDS 9e12

bool capture_is_document(struct bytes contents)
{
    if (slabs_is_container(contents))
        return true;
    struct cursor in = cursor_over(contents, false);
    cursor_take(&in, BYTE_ORDER_MARK);
    const char *expected = "{\"";
    while (*expected && cursor_left(&in)) {
        uint8_t next = cursor_u8(&in);
        if (next == (uint8_t)*expected)
            expected++;
        else if (next > ' ')
            return false;
    }
    return !*expected;
}

static int check_version(struct capture *capture, const struct json_object *root, struct error *err)
{
    capture->version = json_to_index(json_get(&capture->meta, "preprocessedProfileVersion"));
    if (capture->version == NO_INDEX && json_get(&capture->meta, "version").size)
        return error_set(err, "is a profile in the Gecko format; load it at profiler.firefox.com and "
                              "download it from there, to get the processed format");
    if (json_get(root, "string_table").size)
        return error_set(err, "is samply's file of symbols; name the profile, and this is found beside it");
    if (capture->version == NO_INDEX || !json_is(json_get(root, "threads"), '['))
        return error_set(err, "is JSON, but not a Firefox profile");
    if (capture->version > NEWEST_CAPTURE_VERSION)
        return error_set(err,
                         "is a Firefox profile of format %u, newer than the %d to %d that this version reads",
                         capture->version, OLDEST_CAPTURE_VERSION, NEWEST_CAPTURE_VERSION);
    if (capture->version < OLDEST_CAPTURE_VERSION)
        return error_set(err,
                         "is a Firefox profile of format %u, older than the %d to %d that this version reads",
                         capture->version, OLDEST_CAPTURE_VERSION, NEWEST_CAPTURE_VERSION);
    return 0;
}

static int read_strings(struct capture *capture, struct bytes array, struct error *err)
{
    if (!json_is(array, '['))
        return error_set(err, "has no stringArray");
    bool ok = vector_push(&capture->strings, (struct capture_strings){.text = array}) &&
              slabs_list_items(&capture->document, array, &vector_last(&capture->strings)->values);
    return ok ? 0 : error_memory(err);
}

static int read_shared(struct capture *capture, const struct json_object *shared, struct error *err)
{
    if (!json_get(shared, "stringArray").size)
        return 0;
    struct table sources;
    if (read_strings(capture, json_get(shared, "stringArray"), err) ||
        read_open_table(capture, shared, "sources", &sources, err))
        return -1;
    capture->sources = sources.object;
    struct column files = table_column(&sources, "filename");
    for (uint32_t row = 0; row < sources.length; row++) {
        uint32_t file = next_index(&files);
        if (read_check_index(&sources, row, "filename", file, capture->strings.items[0].values.count, true,
                             err))
            return -1;
        if (!vector_push(&capture->source_files, file))
            return error_memory(err);
    }
    return json_get(shared, "stackTable").size ? read_tables(capture, shared, 0, err) : 0;
}

static int read_thread(struct capture *capture, struct bytes text, bool shares_strings, bool shares_tables,
                       struct error *err)
{
    if (!vector_push(&capture->threads, (struct capture_thread){0}))
        return error_memory(err);
    struct capture_thread *thread = vector_last(&capture->threads);
    if (!slabs_open_object(&capture->document, text, &capture->arena, &thread->object))
        return error_memory(err);
    if (!shares_strings && read_strings(capture, json_get(&thread->object, "stringArray"), err))
        return -1;
    if (!shares_tables && read_tables(capture, &thread->object, capture->strings.count - 1, err))
        return -1;
    thread->tables = capture->tables.count - 1;
    int status = read_uses(capture, thread, err);
    slabs_release_pages(&capture->document, (uint64_t)thread->uses.count * sizeof *thread->uses.items);
    return status;
}

int capture_read(struct capture *capture, struct bytes contents, struct error *err)
{
    *capture = (struct capture){0};
    struct json_object root;
    struct json_object shared;
    if (slabs_open(&capture->document, contents, err))
        return -1;
    if (!slabs_open_object(&capture->document, capture->document.root, &capture->arena, &root) ||
        !slabs_open_object(&capture->document, json_get(&root, "meta"), &capture->arena, &capture->meta) ||
        !slabs_open_object(&capture->document, json_get(&root, "shared"), &capture->arena, &shared) ||
        !slabs_list_items(&capture->document, json_get(&root, "libs"), &capture->libraries) ||
        !slabs_list_items(&capture->document, json_get(&capture->meta, "categories"), &capture->categories))
        return error_memory(err);
    if (check_version(capture, &root, err) || read_shared(capture, &shared, err))
        return -1;
    bool shares_strings = capture->strings.count > 0;
    bool shares_tables = capture->tables.count > 0;
    struct bytes thread;
    for (struct cursor in = json_enter(json_get(&root, "threads"), '['); json_next_item(&in, &thread);) {
        if (read_thread(capture, thread, shares_strings, shares_tables, err))
            return -1;
    }
    return 0;
}

struct bytes capture_string(struct capture *capture, const struct capture_tables *tables, uint32_t string)
{
    const struct capture_strings *strings = &capture->strings.items[tables->strings];
    return string < strings->values.count ? json_to_text(strings->values.items[string], &capture->arena)
                                          : bytes_of("", 0);
}

const char *capture_text(struct capture *capture, struct bytes value)
{
    const char *text = arena_copy(&capture->arena, json_to_text(value, &capture->arena));
    return text ? text : "";
}

uint64_t capture_cell_time(struct cell cell, uint64_t otherwise)
{
    double milliseconds = column_number(cell, NAN);
    if (isnan(milliseconds))
        return otherwise;
    double nanoseconds = fmin(milliseconds, LATEST_MILLISECONDS) * 1e6;
    return CAPTURE_EPOCH + (uint64_t)llround(fmax(nanoseconds, 1 - (double)CAPTURE_EPOCH));
}

void capture_free(struct capture *capture)
{
    for (uint32_t i = 0; i < capture->strings.count; i++)
        vector_free(&capture->strings.items[i].values);
    for (uint32_t i = 0; i < capture->tables.count; i++) {
        vector_free(&capture->tables.items[i].functions);
        vector_free(&capture->tables.items[i].frames);
        vector_free(&capture->tables.items[i].stacks);
    }
    for (uint32_t i = 0; i < capture->threads.count; i++) {
        vector_free(&capture->threads.items[i].uses);
        vector_free(&capture->threads.items[i].places);
    }
    vector_free(&capture->source_files);
    vector_free(&capture->libraries);
    vector_free(&capture->categories);
    vector_free(&capture->strings);
    vector_free(&capture->tables);
    vector_free(&capture->threads);
    slabs_close(&capture->document);
    arena_free(&capture->arena);
}
