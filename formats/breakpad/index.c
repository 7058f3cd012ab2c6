/* The one pass over a Breakpad file. It only steps over line and INLINE records, which are most of it. */
#include "formats/breakpad/records.h"

#include "formats/base/sort.h"
#include "formats/base/text.h"

struct indexer {
    struct breakpad_file *file;
    struct cursor in;
    bool is_in_function; /* the last FUNC record was sound, and is the last of `functions` */
    bool lacks_function; /* no line record has been seen since a FUNC record that was not */
    bool out_of_memory;
};

/* Such as `<name omitted>`, `<unknown in app.exe>` and `<.plt ELF section in app>`. */
static bool is_placeholder(struct bytes name)
{
    if (!bytes_start_with(name, "<") || !bytes_end_with(name, ">"))
        return false;
    return bytes_start_with(name, "<name omitted") || bytes_start_with(name, "<unknown") ||
           memmem(name.data, name.size, " ELF section in ", strlen(" ELF section in "));
}

static struct bytes read_name(struct cursor *fields)
{
    struct bytes name = breakpad_last_field(fields);
    return is_placeholder(name) ? bytes_of(name.data, 0) : name;
}

static bool add_function(struct indexer *indexer, breakpad_functions *list, struct cursor *fields)
{
    if (cursor_take(fields, "m"))
        text_skip_blanks(fields);
    struct breakpad_range range = list == &indexer->file->functions
                                      ? breakpad_range(fields)
                                      : (struct breakpad_range){breakpad_hex(fields), 0};
    breakpad_hex(fields); /* the size of its parameters */
    struct breakpad_function function = {range.address, range.size, read_name(fields),
                                         bytes_of(indexer->in.at, 0), NULL};
    if (range.size > UINT32_MAX)
        cursor_fail(fields);
    if (cursor_overran(fields))
        return false;
    indexer->out_of_memory |= !vector_push(list, function);
    return !indexer->out_of_memory;
}

/* In the old form, an origin has its file's number before its name. */
static void add_name(struct indexer *indexer, breakpad_names *list, struct cursor *fields)
{
    struct breakpad_name name = {.number = breakpad_decimal(fields), .file = NO_INDEX};
    struct cursor old_form = *fields;
    uint32_t file = breakpad_decimal(&old_form);
    if (list == &indexer->file->origins && cursor_left(&old_form)) {
        name.file = file;
        *fields = old_form;
    }
    name.spelt = read_name(fields);
    if (!cursor_overran(fields))
        indexer->out_of_memory |= !vector_push(list, name);
}

static void add_code_range(struct indexer *indexer, struct cursor *fields)
{
    struct breakpad_range range = breakpad_range(fields);
    if (!cursor_overran(fields) && range.size)
        indexer->out_of_memory |= !vector_push(&indexer->file->code_ranges, range);
}

static bool take_word(struct cursor *fields, const char *word)
{
    return cursor_take(fields, word) && text_skip_blanks(fields);
}

static void add_stack_record(struct indexer *indexer, struct cursor *fields)
{
    if (take_word(fields, "WIN"))
        breakpad_hex(fields); /* its type */
    else if (!take_word(fields, "CFI") || !take_word(fields, "INIT"))
        return;
    add_code_range(indexer, fields);
}

/* The lines of a function that is lost still show that its code is no PUBLIC's. */
static void add_to_body(struct indexer *indexer, enum breakpad_record kind, struct cursor *fields)
{
    if (indexer->is_in_function) {
        struct bytes *text = &vector_last(&indexer->file->functions)->text;
        text->size = (size_t)(indexer->in.at - text->data);
        return;
    }
    if (kind == RECORD_LINE && indexer->lacks_function)
        add_code_range(indexer, fields);
    indexer->lacks_function &= kind != RECORD_LINE;
    cursor_fail(fields);
}

/* False at a second MODULE record, as where files were joined: its addresses are another binary's. */
static bool add_record(struct indexer *indexer, enum breakpad_record kind, struct cursor *fields)
{
    struct breakpad_file *file = indexer->file;
    if (kind == RECORD_LINE || kind == RECORD_INLINE) {
        add_to_body(indexer, kind, fields);
    } else if (kind == RECORD_FUNC) {
        indexer->is_in_function = add_function(indexer, &file->functions, fields);
        indexer->lacks_function = !indexer->is_in_function;
    } else if (kind == RECORD_PUBLIC) {
        add_function(indexer, &file->publics, fields);
    } else if (kind == RECORD_FILE || kind == RECORD_INLINE_ORIGIN) {
        add_name(indexer, kind == RECORD_FILE ? &file->files : &file->origins, fields);
    } else if (kind == RECORD_STACK) {
        add_stack_record(indexer, fields);
    } else if (kind == RECORD_MODULE && fields->start != breakpad_start(file->contents).at) {
        breakpad_note_problem(file, fields->start, "starts another module, so the rest is not read");
        return false;
    }
    if (cursor_overran(fields))
        breakpad_note_problem(file, fields->start, "cannot be read, and is skipped");
    return !indexer->out_of_memory;
}

static bool sort_functions(breakpad_functions *list, bool needs_size)
{
    if (!vector_sort_by_key(list))
        return false;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        bool is_repeat = kept && list->items[kept - 1].address == list->items[i].address;
        if (!is_repeat && (list->items[i].size || !needs_size))
            list->items[kept++] = list->items[i];
    }
    list->count = kept;
    return true;
}

bool breakpad_index(struct breakpad_file *file, struct bytes contents)
{
    *file = (struct breakpad_file){.contents = contents};
    struct indexer indexer = {.file = file, .in = breakpad_start(contents), .lacks_function = true};
    struct cursor fields;
    while (cursor_left(&indexer.in) &&
           add_record(&indexer, breakpad_next_record(&indexer.in, &fields), &fields))
        continue;
    if (contents.size && !bytes_end_with(contents, "\n"))
        breakpad_note_problem(file, indexer.in.end, "has no newline, so the file may be cut short");
    return !indexer.out_of_memory && !file->arena.out_of_memory && sort_functions(&file->functions, true) &&
           sort_functions(&file->publics, false) && vector_sort_by_key(&file->code_ranges) &&
           vector_sort_by_key(&file->files) && vector_sort_by_key(&file->origins);
}

struct breakpad_function *breakpad_function_at(const struct breakpad_file *file, uint64_t address)
{
    uint32_t count = vector_count_up_to(&file->functions, address);
    struct breakpad_function *function = count ? &file->functions.items[count - 1] : NULL;
    return function && address - function->address < function->size ? function : NULL;
}

void breakpad_free(struct breakpad_file *file)
{
    vector_free(&file->functions);
    vector_free(&file->publics);
    vector_free(&file->code_ranges);
    vector_free(&file->files);
    vector_free(&file->origins);
    arena_free(&file->arena);
}
