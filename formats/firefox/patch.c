/* Copies a capture's text, and swaps the pieces that change. JSLB has the slabs' sizes before the slabs, so
 * it is written twice: once to measure them. */
#include "formats/firefox/patch.h"

#include "formats/base/json.h"
#include "formats/base/sort.h"
#include "formats/firefox/writer.h"

static bool add_edit(struct patch *patch, struct bytes old, enum edit_kind kind, uint32_t owner,
                     uint32_t part)
{
    return old.size == 0 ||
           vector_push(&patch->edits, (struct edit){(uintptr_t)old.data, old, kind, owner, part});
}

static struct bytes closing_bracket(struct bytes container, char opener)
{
    return json_is(container, opener) ? bytes_from(container, container.size - 1) : bytes_of("", 0);
}

static bool list_table_edits(struct patch *patch)
{
    const struct capture *capture = patch->capture;
    bool ok =
        capture->tables.count == 0 || add_edit(patch, capture->sources.text, EDIT_TABLE, 0, PATCHED_SOURCES);
    for (uint32_t i = 0; ok && i < capture->tables.count; i++) {
        const struct capture_tables *tables = &capture->tables.items[i];
        ok = add_edit(patch, tables->frame_table.text, EDIT_TABLE, i, PATCHED_FRAMES) &&
             add_edit(patch, tables->function_table.text, EDIT_TABLE, i, PATCHED_FUNCTIONS) &&
             add_edit(patch, tables->stack_table.text, EDIT_TABLE, i, PATCHED_STACKS) &&
             add_edit(patch, tables->symbol_table.text, EDIT_TABLE, i, PATCHED_SYMBOLS);
    }
    return ok;
}

/* A viewer can name only frames that are in a library. */
static bool has_frames_to_name(const struct capture *capture)
{
    for (uint32_t i = 0; i < capture->tables.count; i++) {
        const struct capture_tables *tables = &capture->tables.items[i];
        for (uint32_t row = 0; row < tables->frames.count; row++) {
            if (tables->frames.items[row].is_unnamed && tables->frames.items[row].library != NO_INDEX)
                return true;
        }
    }
    return false;
}

bool capture_awaits_symbols(const struct capture *capture)
{
    return json_is(json_get(&capture->meta, "symbolicated"), 'f') && has_frames_to_name(capture);
}

/* A viewer asks for symbols only if this is false. */
static bool mark_as_symbolicated(struct patch *patch)
{
    const struct capture *capture = patch->capture;
    if (has_frames_to_name(capture))
        return true;
    struct bytes old = json_get(&capture->meta, "symbolicated");
    return add_edit(patch, old.size ? old : closing_bracket(capture->meta.text, '{'), EDIT_SYMBOLICATED, 0,
                    old.size > 0);
}

/* They go into the old list of sections, or else at the start of the metadata. */
static bool add_facts(struct patch *patch)
{
    const struct json_object *meta = &patch->capture->meta;
    struct bytes old = json_get(meta, "extra");
    if (patch->names->facts.count == 0 || (old.size && !json_is(old, '[')) || meta->count == 0)
        return true;
    return add_edit(patch, old.size ? old : bytes_slice(meta->text, 0, 1), EDIT_FACTS, 0, old.size > 0);
}

static bool list_edits(struct patch *patch)
{
    const struct capture *capture = patch->capture;
    bool ok =
        list_table_edits(patch) && mark_as_symbolicated(patch) && add_facts(patch) &&
        add_edit(patch, closing_bracket(json_get(&capture->meta, "categories"), '['), EDIT_CATEGORIES, 0, 0);
    for (uint32_t i = 0; ok && i < capture->strings.count; i++)
        ok = add_edit(patch, closing_bracket(capture->strings.items[i].text, '['), EDIT_STRINGS, i, 0);
    for (uint32_t i = 0; i < capture->threads.count; i++) {
        for (uint32_t place = 0; ok && place < capture->threads.items[i].places.count; place++)
            ok = add_edit(patch, capture->threads.items[i].places.items[place].text, EDIT_STACKS, i, place);
    }
    return ok && vector_sort_by_key(&patch->edits);
}

static void put_stacks(const struct patch *patch, const struct edit *edit, struct column_writer *cells)
{
    const struct capture_thread *thread = &patch->capture->threads.items[edit->owner];
    const struct stack_place *place = &thread->places.items[edit->part];
    for (uint32_t i = 0; i < place->use_count; i++) {
        uint32_t stack = thread->uses.items[place->first_use + i].stack;
        stack = stack == NO_INDEX ? NO_INDEX : patch->plans[thread->tables].stack_rows[stack];
        if (stack == NO_INDEX)
            column_put_cell(cells, (struct cell){.type = SLAB_JSON});
        else
            column_put_integer(cells, stack);
    }
}

/* Returns whether the type holds all of it. */
// NOLINTNEXTLINE(misc-no-recursion): DEEPEST_SLAB bounds it.
static bool write_piece(struct patch *patch, const struct piece *piece, enum slab_type type, struct sink *out)
{
    const struct slab *slab = slabs_find(&patch->capture->document, piece->old);
    if (!piece->edit && (!slab || slab->type == SLAB_JSON)) {
        patch_copy(patch, slab ? slab->contents : piece->old, out);
        return true;
    }
    struct column_writer cells = {.out = out, .type = type};
    column_begin(&cells);
    if (!piece->edit) {
        struct column old = column_open(&patch->capture->document, piece->old);
        for (struct cell cell; (cell = column_next(&old)).text.size;)
            column_put_cell(&cells, cell);
    } else if (piece->edit->kind == EDIT_STACKS) {
        put_stacks(patch, piece->edit, &cells);
    } else {
        patch_put_column(patch, piece, &cells);
    }
    column_end(&cells);
    return !cells.has_misfit;
}

// NOLINTNEXTLINE(misc-no-recursion)
void patch_write_piece(struct patch *patch, struct piece piece, struct sink *out)
{
    const struct slab *slab = patch->keeps_slabs ? slabs_find(&patch->capture->document, piece.old) : NULL;
    if (!slab) {
        write_piece(patch, &piece, SLAB_JSON, out);
        return;
    }
    /* The second writing meets the same slabs in the same order. */
    if (patch->slabs_met == patch->slabs.count &&
        !(vector_push(&patch->sizes, (struct slab_size){.type = slab->type}) &&
          vector_push(&patch->slabs, piece)))
        out->failure = ENOMEM;
    sink_format(out, "{\"$s\":%u}", patch->slabs_met);
    patch->slabs_met += patch->slabs_met < patch->slabs.count;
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

/* An earlier run's section stays, since it may tell what went wrong in a recording that is gone. */
// NOLINTNEXTLINE(misc-no-recursion)
static void write_facts(struct patch *patch, const struct edit *edit, struct sink *out)
{
    bool has_own = false;
    sink_text(out, edit->part ? "[" : "{\"extra\":[");
    struct cursor sections = json_enter(edit->old, '[');
    const char *divider = "";
    for (struct bytes section; json_next_item(&sections, &section); divider = ",") {
        has_own |= bytes_equal(json_find(section, "label"), bytes_of_string("\"" OWN_META_KEY "\""));
        sink_text(out, divider);
        patch_copy(patch, section, out);
    }
    if (!has_own) {
        sink_text(out, divider);
        json_write_tree(out, firefox_make_facts(patch->names), false);
    }
    sink_text(out, edit->part ? "]" : "],");
}

// NOLINTNEXTLINE(misc-no-recursion)
static void write_edit(struct patch *patch, const struct edit *edit, struct sink *out)
{
    switch (edit->kind) {
    case EDIT_TABLE:
        patch_write_table(patch, edit, out);
        break;
    case EDIT_STACKS:
        if (column_is_array(&patch->capture->document, edit->old))
            patch_write_piece(patch, (struct piece){.old = edit->old, .edit = edit}, out);
        else
            put_stacks(patch, edit, &(struct column_writer){.out = out, .type = SLAB_JSON});
        break;
    case EDIT_STRINGS:
        write_added_strings(patch, &patch->strings[edit->owner], out);
        break;
    case EDIT_CATEGORIES:
        write_added_categories(patch, out);
        break;
    case EDIT_FACTS:
        write_facts(patch, edit, out);
        break;
    case EDIT_SYMBOLICATED:
        sink_text(out, edit->part ? "true" : ",\"symbolicated\":true}");
        break;
    }
}

// NOLINTNEXTLINE(misc-no-recursion)
static void copy_unedited(struct patch *patch, struct bytes text, struct sink *out)
{
    for (struct bytes found;
         patch->capture->document.slabs.count && (found = slabs_next_placeholder(text)).size;) {
        sink_write(out, bytes_of(text.data, (size_t)(found.data - text.data)));
        patch_write_piece(patch, (struct piece){.old = found}, out);
        text = bytes_from(text, (size_t)(found.data - text.data) + found.size);
    }
    sink_write(out, text);
}

// NOLINTNEXTLINE(misc-no-recursion)
void patch_copy(struct patch *patch, struct bytes text, struct sink *out)
{
    const uint8_t *at = text.data;
    const uint8_t *end = text.data + text.size;
    const struct edit *edits = patch->edits.items;
    for (uint32_t i = vector_count_up_to(&patch->edits, (uintptr_t)at - 1);
         i < patch->edits.count && edits[i].old.data < end; i++) {
        copy_unedited(patch, bytes_of(at, (size_t)(edits[i].old.data - at)), out);
        write_edit(patch, &edits[i], out);
        at = edits[i].old.data + edits[i].old.size;
    }
    copy_unedited(patch, bytes_of(at, (size_t)(end - at)), out);
}

/* Writing a slab may add more, and move them all. */
static bool write_slab(struct patch *patch, uint32_t index, struct sink *out)
{
    struct piece piece = patch->slabs.items[index];
    if (index)
        return write_piece(patch, &piece, patch->sizes.items[index].type, out);
    patch_copy(patch, piece.old, out);
    return true;
}

static void measure_slab(struct patch *patch, uint32_t index, struct sink *counter)
{
    uint64_t start = sink_size(counter);
    if (!write_slab(patch, index, counter)) {
        patch->sizes.items[index].type = SLAB_JSON;
        start = sink_size(counter);
        write_slab(patch, index, counter);
    }
    patch->sizes.items[index].size = sink_size(counter) - start;
    slabs_release_pages(&patch->capture->document, patch->sizes.items[index].size);
}

static int write_slabs(struct patch *patch, struct sink *out, struct error *err)
{
    if (!vector_push(&patch->slabs, (struct piece){.old = patch->capture->document.root}) ||
        !vector_push(&patch->sizes, (struct slab_size){.type = SLAB_JSON}))
        return error_memory(err);
    struct sink counter;
    int status = sink_open(&counter, SINK_NOWHERE, false, 1, err);
    patch->slabs_met = 1;
    for (uint32_t i = 0; status == 0 && i < patch->slabs.count; i++)
        measure_slab(patch, i, &counter);
    bool failed = status || sink_finish(&counter, err) ||
                  slabs_write_table(out, patch->sizes.items, patch->slabs.count, err);
    sink_free(&counter);
    patch->slabs_met = 1;
    for (uint32_t i = 0; !failed && i < patch->slabs.count; i++) {
        slabs_align(out);
        write_slab(patch, i, out);
        slabs_release_pages(&patch->capture->document, patch->sizes.items[i].size);
    }
    return failed ? -1 : 0;
}

int capture_write(const struct capture *capture, const struct profile *names, bool keeps_slabs,
                  struct sink *out, struct error *err)
{
    struct patch patch = {
        .capture = capture, .names = names, .keeps_slabs = keeps_slabs && capture->document.slabs.count};
    int status = patch_plan(&patch) && list_edits(&patch) ? 0 : error_memory(err);
    if (status == 0 && patch.keeps_slabs) {
        status = write_slabs(&patch, out, err);
    } else if (status == 0) {
        patch_copy(&patch, capture->document.root, out);
        sink_character(out, '\n');
    }
    patch_free(&patch);
    return status;
}
