/* Copies a capture's text, and swaps the pieces that change. */
#include "formats/firefox/patch.h"

#include "formats/base/json.h"
#include "formats/base/sort.h"
#include "formats/firefox/writer.h"

enum edit_kind {
    EDIT_TABLE,
    EDIT_STACKS,
    EDIT_STRINGS,
    EDIT_CATEGORIES,
    EDIT_SYMBOLICATED,
};

struct edit {
    uint64_t offset;
    uint64_t size;
    enum edit_kind kind;
    uint32_t owner; /* the tables, the thread or the strings */
    uint32_t part;  /* which table, or which of the thread's places */
};

typedef VECTOR(struct edit) edit_list;

static bool add_edit(const struct capture *capture, edit_list *edits, struct bytes old, enum edit_kind kind,
                     uint32_t owner, uint32_t part)
{
    return old.size == 0 || vector_push(edits, (struct edit){(uint64_t)(old.data - capture->text.data),
                                                             old.size, kind, owner, part});
}

static struct bytes closing_bracket(struct bytes container, char opener)
{
    return json_is(container, opener) ? bytes_from(container, container.size - 1) : bytes_of("", 0);
}

static bool list_table_edits(const struct capture *capture, edit_list *edits)
{
    bool ok = capture->tables.count == 0 ||
              add_edit(capture, edits, capture->sources.text, EDIT_TABLE, 0, PATCHED_SOURCES);
    for (uint32_t i = 0; ok && i < capture->tables.count; i++) {
        const struct capture_tables *tables = &capture->tables.items[i];
        ok = add_edit(capture, edits, tables->frame_table.text, EDIT_TABLE, i, PATCHED_FRAMES) &&
             add_edit(capture, edits, tables->function_table.text, EDIT_TABLE, i, PATCHED_FUNCTIONS) &&
             add_edit(capture, edits, tables->stack_table.text, EDIT_TABLE, i, PATCHED_STACKS) &&
             add_edit(capture, edits, tables->symbol_table.text, EDIT_TABLE, i, PATCHED_SYMBOLS);
    }
    return ok;
}

static bool list_edits(const struct capture *capture, edit_list *edits)
{
    struct bytes symbolicated = json_get(&capture->meta, "symbolicated");
    bool ok =
        list_table_edits(capture, edits) &&
        add_edit(capture, edits, symbolicated.size ? symbolicated : closing_bracket(capture->meta.text, '{'),
                 EDIT_SYMBOLICATED, 0, symbolicated.size > 0) &&
        add_edit(capture, edits, closing_bracket(json_get(&capture->meta, "categories"), '['),
                 EDIT_CATEGORIES, 0, 0);
    for (uint32_t i = 0; ok && i < capture->strings.count; i++)
        ok = add_edit(capture, edits, closing_bracket(capture->strings.items[i].text, '['), EDIT_STRINGS, i,
                      0);
    for (uint32_t i = 0; i < capture->threads.count; i++) {
        for (uint32_t place = 0; ok && place < capture->threads.items[i].places.count; place++)
            ok = add_edit(capture, edits, capture->threads.items[i].places.items[place].text, EDIT_STACKS, i,
                          place);
    }
    return ok && vector_sort_by_key(edits);
}

static void write_stacks(const struct patch *patch, const struct capture_thread *thread,
                         const struct stack_place *place, struct sink *out)
{
    bool is_column = json_is(place->text, '[');
    sink_text(out, is_column ? "[" : "");
    for (uint32_t i = 0; i < place->use_count; i++) {
        uint32_t stack = thread->uses.items[place->first_use + i].stack;
        if (i)
            sink_character(out, ',');
        firefox_write_index(out,
                            stack == NO_INDEX ? NO_INDEX : patch->plans[thread->tables].stack_rows[stack]);
    }
    sink_text(out, is_column ? "]" : "");
}

static void write_added_strings(const struct patch *patch, const struct additions *strings, struct sink *out)
{
    for (uint32_t i = 0; i < strings->rows.count; i++) {
        if (strings->first_row + i)
            sink_character(out, ',');
        json_write_string(out, string_bytes(&patch->names->strings, strings->rows.items[i].subject));
    }
    sink_character(out, ']');
}

static void write_added_categories(const struct patch *patch, struct sink *out)
{
    uint32_t first = patch->capture->categories.count;
    for (uint32_t row = first; row < first + CATEGORY_COUNT; row++) {
        for (int category = 0; category < CATEGORY_COUNT; category++) {
            if (patch->category_rows[category] == row)
                sink_format(out, "%s{\"name\":\"%s\",\"color\":\"%s\",\"subcategories\":[\"Other\"]}",
                            row ? "," : "", profile_category_name(category),
                            firefox_category_color(category));
        }
    }
    sink_character(out, ']');
}

static void write_edit(const struct patch *patch, const struct edit *edit, struct sink *out)
{
    const struct capture_thread *threads = patch->capture->threads.items;
    switch (edit->kind) {
    case EDIT_TABLE:
        patch_write_table(patch, &patch->plans[edit->owner], edit->part, out);
        break;
    case EDIT_STACKS:
        write_stacks(patch, &threads[edit->owner], &threads[edit->owner].places.items[edit->part], out);
        break;
    case EDIT_STRINGS:
        write_added_strings(patch, &patch->strings[edit->owner], out);
        break;
    case EDIT_CATEGORIES:
        write_added_categories(patch, out);
        break;
    case EDIT_SYMBOLICATED:
        sink_text(out, edit->part ? "true" : ",\"symbolicated\":true}");
        break;
    }
}

int capture_write(const struct capture *capture, const struct profile *names, struct sink *out,
                  struct error *err)
{
    struct patch patch = {.capture = capture, .names = names};
    edit_list edits = {0};
    bool ok = patch_plan(&patch) && list_edits(capture, &edits);
    uint64_t offset = 0;
    for (uint32_t i = 0; ok && i < edits.count; i++) {
        sink_write(out, bytes_slice(capture->text, offset, edits.items[i].offset - offset));
        write_edit(&patch, &edits.items[i], out);
        offset = edits.items[i].offset + edits.items[i].size;
    }
    sink_write(out, bytes_from(capture->text, offset));
    sink_character(out, '\n');
    vector_free(&edits);
    patch_free(&patch);
    return ok ? 0 : error_memory(err);
}
