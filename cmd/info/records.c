/* Streams records as lines of text or as JSON objects. */
#include "cmd/info/facts.h"

#include <inttypes.h>

#include "formats/base/json.h"
#include "formats/base/text.h"
#include "formats/jitdump/reader.h"
#include "formats/perfmap/perfmap.h"

struct lister {
    struct sink *out;
    bool as_json;
    const char *path;
    uint64_t rows;
};

const char *facts_record_type_name(uint32_t type)
{
    static const char *const names[JITDUMP_TYPE_COUNT] = {
        [JITDUMP_LOAD] = "load",   [JITDUMP_MOVE] = "move",     [JITDUMP_LINES] = "lines",
        [JITDUMP_CLOSE] = "close", [JITDUMP_UNWIND] = "unwind",
    };
    return type < JITDUMP_TYPE_COUNT ? names[type] : "unknown";
}

static void write_printable(struct sink *out, struct bytes text)
{
    struct arena arena = {0};
    const char *printable = text_printable(&arena, text);
    sink_text(out, printable ? printable : REPLACEMENT_CHARACTER);
    arena_free(&arena);
}

static void start_table(struct lister *lister, const char *heading)
{
    if (lister->as_json)
        return;
    sink_text(lister->out, "\nRecords of ");
    write_printable(lister->out, bytes_of_string(lister->path));
    sink_format(lister->out, "\n%s\n", heading);
}

static void start_row(struct lister *lister, const char *type)
{
    if (!lister->as_json)
        return;
    sink_text(lister->out, lister->rows++ ? ",\n{\"path\":" : "\n{\"path\":");
    json_write_string(lister->out, bytes_of_string(lister->path));
    sink_format(lister->out, ",\"type\":\"%s\"", type);
}

static void end_row(struct lister *lister)
{
    sink_character(lister->out, lister->as_json ? '}' : '\n');
}

static void write_count(struct lister *lister, const char *key, uint64_t count)
{
    sink_format(lister->out, lister->as_json ? ",\"%s\":%" PRIu64 : " %s=%" PRIu64, key, count);
}

static void write_address(struct lister *lister, const char *key, uint64_t address)
{
    sink_format(lister->out, lister->as_json ? ",\"%s\":\"0x%" PRIx64 "\"" : " %s=0x%" PRIx64, key, address);
}

static void write_name(struct lister *lister, const char *key, struct bytes name)
{
    if (lister->as_json) {
        sink_format(lister->out, ",\"%s\":", key);
        json_write_string(lister->out, name);
    } else {
        sink_character(lister->out, ' ');
        write_printable(lister->out, name);
    }
}

static void write_code(struct lister *lister, const struct jitdump_record *record)
{
    write_address(lister, "address", record->code.address);
    if (record->type == JITDUMP_MOVE)
        write_address(lister, "from", record->code.old_address);
    write_count(lister, "size", record->code.size);
    write_count(lister, "index", record->code.index);
    write_count(lister, "tid", record->code.tid);
    if (record->type == JITDUMP_LOAD)
        write_name(lister, "name", record->code.name);
}

static void write_lines(struct lister *lister, struct jitdump_lines lines)
{
    write_address(lister, "address", lines.address);
    write_count(lister, "count", lines.count);
    struct jitdump_line first;
    if (jitdump_next_line(&lines, &first))
        write_name(lister, "file", first.file);
}

static void write_record(struct lister *lister, const struct jitdump_record *record)
{
    const char *type = facts_record_type_name(record->type);
    start_row(lister, type);
    if (lister->as_json)
        sink_format(lister->out, ",\"offset\":%" PRIu64 ",\"time\":\"%" PRIu64 "\"%s", record->offset,
                    record->time, record->follows_gap ? ",\"follows_gap\":true" : "");
    else
        sink_format(lister->out, "%s%10" PRIu64 " %19" PRIu64 "  %-7s",
                    record->follows_gap ? "  (damaged bytes skipped)\n" : "", record->offset, record->time,
                    type);
    if (record->type == JITDUMP_LOAD || record->type == JITDUMP_MOVE) {
        write_code(lister, record);
    } else if (record->type == JITDUMP_LINES) {
        write_lines(lister, record->lines);
    } else {
        if (record->type >= JITDUMP_TYPE_COUNT)
            write_count(lister, "id", record->type);
        write_count(lister, "bytes", record->bytes.size);
    }
    end_row(lister);
}

/* A dump that cannot be opened has had its error already. False when memory runs out. */
static bool list_dump(struct lister *lister, struct bytes contents, enum jit_layout layout)
{
    struct arena arena = {0};
    struct jitdump_reader reader;
    struct error ignored;
    if (jitdump_reader_open(&reader, contents, layout, &arena, &ignored))
        return true;
    start_table(lister, "    offset                time  type");
    for (struct jitdump_record record; !lister->out->failure && jitdump_reader_next(&reader, &record);)
        write_record(lister, &record);
    jitdump_reader_free(&reader);
    arena_free(&arena);
    return !reader.out_of_memory;
}

static void list_map(struct lister *lister, struct bytes contents)
{
    struct perfmap_reader reader;
    struct perfmap_entry entry;
    perfmap_reader_open(&reader, contents);
    start_table(lister, "           address       size name");
    while (!lister->out->failure && perfmap_reader_next(&reader, &entry)) {
        start_row(lister, "entry");
        if (lister->as_json) {
            write_address(lister, "address", entry.address);
            write_count(lister, "size", entry.size);
        } else {
            sink_format(lister->out, "%#18" PRIx64 " %10" PRIu64, entry.address, entry.size);
        }
        write_name(lister, "name", entry.name);
        end_row(lister);
    }
}

int facts_write_records(struct run *run, bool as_json, struct error *err)
{
    struct lister lister = {.out = &run->output.sink, .as_json = as_json};
    sink_text(lister.out, as_json ? "[" : "");
    for (uint32_t i = 0; i < run->inputs.count; i++) {
        const struct input *input = &run->inputs.items[i];
        lister.path = input->path;
        if (input->kind == INPUT_PERF_MAP)
            list_map(&lister, input->file.bytes);
        else if (input->kind == INPUT_JITDUMP &&
                 !list_dump(&lister, input->file.bytes, run->settings.options.jit.layout))
            return error_memory(err);
    }
    sink_text(lister.out, as_json ? "\n]" : "");
    return 0;
}
