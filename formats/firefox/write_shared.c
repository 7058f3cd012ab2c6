/* Streams the tables that a Firefox profile's threads share. Module i is both library i and resource i. */
#include <sys/param.h>

#include "formats/firefox/writer.h"

/* Past this, a JavaScript number no longer holds every integer. */
#define LARGEST_EXACT_NUMBER (UINT64_C(1) << 53)

static void write_position(struct sink *out, uint32_t line_or_column)
{
    firefox_write_index(out, line_or_column ? line_or_column : NO_INDEX);
}

static void write_or_minus_one(struct sink *out, bool is_known, uint64_t value)
{
    if (is_known && value < LARGEST_EXACT_NUMBER)
        sink_decimal(out, value);
    else
        sink_text(out, "-1");
}

static void write_stacks(struct firefox_writer *writer)
{
    struct sink *out = writer->out;
    const struct profile_stack *stacks = writer->profile->stacks.items;
    uint32_t count = writer->profile->stacks.count;
    firefox_open_table(out, "stackTable", count);
    WRITE_COLUMN(out, "frame", count, sink_decimal(out, stacks[row].frame));
    WRITE_COLUMN(out, "prefix", count, firefox_write_index(out, stacks[row].parent));
    sink_text(out, "},");
}

static void write_frame_address(struct firefox_writer *writer, const struct profile_frame *frame)
{
    bool is_in_module = writer->profile->functions.items[frame->function].module != NO_INDEX;
    write_or_minus_one(writer->out, is_in_module, frame->address);
}

static void write_subcategory(struct firefox_writer *writer, const struct profile_frame *frame)
{
    enum category category = writer->profile->functions.items[frame->function].category;
    sink_decimal(writer->out, firefox_number_string(writer, &writer->subcategories[category], frame->tier));
}

static void write_other_file(struct firefox_writer *writer, const struct profile_frame *frame)
{
    if (firefox_other_line(writer->shown_files, frame))
        firefox_write_shared_string(writer, frame->file);
    else
        sink_text(writer->out, "null");
}

static void write_other_lines(struct firefox_writer *writer)
{
    struct sink *out = writer->out;
    const struct profile_frame *frames = writer->profile->frames.items;
    uint32_t count = writer->profile->frames.count;
    bool is_needed = false;
    for (uint32_t i = 0; !is_needed && i < count; i++)
        is_needed = firefox_other_line(writer->shown_files, &frames[i]);
    if (!is_needed)
        return;
    WRITE_COLUMN(out, OTHER_FILE_COLUMN, count, write_other_file(writer, &frames[row]));
    WRITE_COLUMN(out, OTHER_LINE_COLUMN, count,
                 write_position(out, firefox_other_line(writer->shown_files, &frames[row])));
}

static void write_frames(struct firefox_writer *writer)
{
    struct sink *out = writer->out;
    const struct profile_frame *frames = writer->profile->frames.items;
    const struct profile_function *functions = writer->profile->functions.items;
    uint32_t count = writer->profile->frames.count;
    firefox_open_table(out, "frameTable", count);
    WRITE_COLUMN(out, "func", count, sink_decimal(out, frames[row].function));
    WRITE_COLUMN(out, "address", count, write_frame_address(writer, &frames[row]));
    WRITE_COLUMN(out, "inlineDepth", count, sink_decimal(out, frames[row].inline_depth));
    WRITE_COLUMN(out, "category", count, sink_decimal(out, functions[frames[row].function].category));
    WRITE_COLUMN(out, "subcategory", count, write_subcategory(writer, &frames[row]));
    WRITE_COLUMN(out, "nativeSymbol", count, firefox_write_index(out, frames[row].symbol));
    WRITE_COLUMN(out, "innerWindowID", count, sink_text(out, "null"));
    WRITE_COLUMN(out, "line", count,
                 write_position(out, frames[row].file == writer->shown_files[frames[row].function]
                                         ? frames[row].line
                                         : 0));
    WRITE_COLUMN(out, "column", count, sink_text(out, "null"));
    if (writer->profile->has_sources)
        WRITE_COLUMN(out, "originalLocation", count, sink_text(out, "null"));
    write_other_lines(writer);
    sink_text(out, "},");
}

static void write_source(struct firefox_writer *writer, uint32_t file)
{
    bool is_known = file != EMPTY_STRING;
    firefox_write_index(writer->out,
                        is_known ? firefox_number_string(writer, &writer->sources, file) : NO_INDEX);
}

static void write_spellings(struct firefox_writer *writer)
{
    const struct profile *profile = writer->profile;
    struct arena arena = {0};
    bool is_needed = false;
    for (uint32_t i = 0; !is_needed && i < profile->functions.count; i++)
        is_needed = firefox_must_keep_spelling(profile, &profile->functions.items[i], &arena);
    if (is_needed)
        WRITE_COLUMN(writer->out, SPELLING_COLUMN, profile->functions.count,
                     firefox_write_spelling(writer->out, profile, &profile->functions.items[row], &arena));
    writer->out_of_memory |= arena.out_of_memory;
    arena_free(&arena);
}

static void write_functions(struct firefox_writer *writer)
{
    struct sink *out = writer->out;
    const struct profile_function *functions = writer->profile->functions.items;
    uint32_t count = writer->profile->functions.count;
    firefox_open_table(out, "funcTable", count);
    WRITE_COLUMN(out, "name", count, firefox_write_shared_string(writer, functions[row].name));
    WRITE_COLUMN(out, "isJS", count, sink_text(out, functions[row].is_script ? "true" : "false"));
    WRITE_COLUMN(out, "relevantForJS", count, sink_text(out, functions[row].is_label ? "true" : "false"));
    WRITE_COLUMN(out, "resource", count,
                 write_or_minus_one(out, functions[row].module != NO_INDEX, functions[row].module));
    WRITE_COLUMN(out, "source", count, write_source(writer, writer->shown_files[row]));
    WRITE_COLUMN(
        out, "lineNumber", count,
        write_position(out, writer->shown_files[row] == functions[row].file ? functions[row].line : 0));
    WRITE_COLUMN(out, "columnNumber", count, write_position(out, functions[row].column));
    if (writer->profile->has_sources)
        WRITE_COLUMN(out, "originalLocation", count, sink_text(out, "null"));
    write_spellings(writer);
    sink_text(out, "},");
}

static void write_resources(struct firefox_writer *writer)
{
    enum {
        RESOURCE_TYPE_LIBRARY = 1,
    };
    struct sink *out = writer->out;
    const struct profile_module *modules = writer->profile->modules.items;
    uint32_t count = writer->profile->modules.count;
    firefox_open_table(out, "resourceTable", count);
    WRITE_COLUMN(out, "lib", count, sink_decimal(out, row));
    WRITE_COLUMN(out, "name", count, firefox_write_shared_string(writer, modules[row].name));
    WRITE_COLUMN(out, "host", count, sink_text(out, "null"));
    WRITE_COLUMN(out, "type", count, sink_decimal(out, RESOURCE_TYPE_LIBRARY));
    sink_text(out, "},");
}

static void write_symbols(struct firefox_writer *writer)
{
    struct sink *out = writer->out;
    const struct profile_symbol *symbols = writer->profile->symbols.items;
    uint32_t count = writer->profile->symbols.count;
    firefox_open_table(out, "nativeSymbols", count);
    WRITE_COLUMN(out, "libIndex", count, sink_decimal(out, symbols[row].module));
    WRITE_COLUMN(out, "address", count, write_or_minus_one(out, true, symbols[row].address));
    WRITE_COLUMN(out, "name", count, firefox_write_shared_string(writer, symbols[row].name));
    WRITE_COLUMN(out, "functionSize", count, sink_decimal(out, symbols[row].size));
    sink_text(out, "},");
}

static void write_text_of(struct firefox_writer *writer, uint32_t file)
{
    const struct bytes *text = profile_source_text(writer->profile, file);
    if (text)
        json_write_string(writer->out, *text);
    else
        sink_text(writer->out, "null");
}

/* The columns that FIREFOX_FORMAT_WITH_SOURCES has. */
static void write_source_texts(struct firefox_writer *writer)
{
    struct sink *out = writer->out;
    uint32_t count = writer->sources.strings.count;
    WRITE_COLUMN(out, "id", count, sink_text(out, "null"));
    WRITE_COLUMN(out, "startLine", count, sink_character(out, '1'));
    WRITE_COLUMN(out, "startColumn", count, sink_character(out, '1'));
    WRITE_COLUMN(out, "sourceMapURL", count, sink_text(out, "null"));
    WRITE_COLUMN(out, "content", count, write_text_of(writer, writer->sources.strings.items[row]));
}

static void write_sources(struct firefox_writer *writer)
{
    struct sink *out = writer->out;
    const uint32_t *files = writer->sources.strings.items;
    uint32_t count = writer->sources.strings.count;
    firefox_open_table(out, "sources", count);
    if (writer->profile->has_sources)
        write_source_texts(writer);
    else
        WRITE_COLUMN(out, "uuid", count, sink_text(out, "null"));
    WRITE_COLUMN(out, "filename", count, firefox_write_shared_string(writer, files[row]));
    sink_character(out, '}');
    if (writer->profile->has_sources)
        sink_text(out, ",\"sourceLocationTable\":{\"length\":0,\"source\":[],\"line\":[],\"column\":[]}");
}

static uint32_t *choose_files(const struct profile *profile, struct arena *arena)
{
    if (!firefox_has_included_lines(profile))
        return firefox_choose_files(profile, NULL, arena);
    uint64_t *stack_weights = arena_allocate(arena, ((size_t)profile->stacks.count + 1) * sizeof(uint64_t));
    uint64_t *frame_weights = arena_allocate(arena, (size_t)profile->frames.count * sizeof(uint64_t));
    if (!stack_weights || !frame_weights)
        return NULL;
    for (uint32_t i = 0; i < profile->samples.count; i++)
        stack_weights[MIN(profile->samples.items[i].stack, profile->stacks.count)]++;
    firefox_add_up_stacks(&profile->stacks, stack_weights);
    for (uint32_t i = 0; i < profile->stacks.count; i++)
        frame_weights[profile->stacks.items[i].frame] += stack_weights[i];
    return firefox_choose_files(profile, frame_weights, arena);
}

static void write_tables(struct firefox_writer *writer)
{
    sink_character(writer->out, '{');
    write_stacks(writer);
    write_frames(writer);
    write_functions(writer);
    write_resources(writer);
    write_symbols(writer);
    write_sources(writer);
    const uint32_t *used = writer->strings.strings.items;
    WRITE_COLUMN(writer->out, "stringArray", writer->strings.strings.count,
                 json_write_string(writer->out, string_bytes(&writer->profile->strings, used[row])));
    sink_character(writer->out, '}');
}

void firefox_write_shared(struct firefox_writer *writer)
{
    struct arena arena = {0};
    writer->shown_files = choose_files(writer->profile, &arena);
    if (writer->shown_files)
        write_tables(writer);
    else
        writer->out_of_memory = true;
    arena_free(&arena);
}
