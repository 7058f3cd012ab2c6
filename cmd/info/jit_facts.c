/* The facts of a dump or a map, beyond those that every report has. */
#include <inttypes.h>
#include <sys/param.h>

#include "cmd/info/facts.h"
#include "formats/base/json.h"
#include "formats/base/sort.h"

#define YEAR_2001_IN_NANOSECONDS UINT64_C(1000000000000000000)

/* From the dump alone. Only a recording can confirm it. */
static const char *apparent_clock(const struct jit_file *dump)
{
    if (dump->last_time == 0)
        return "none";
    if (dump->header.flags & JITDUMP_FLAG_TICKS)
        return "ticks";
    return dump->first_time >= YEAR_2001_IN_NANOSECONDS ? "realtime" : "monotonic";
}

static void add_damage(cJSON *damage, const struct jitdump_contents *contents)
{
    json_add_count(damage, "cut_bytes", contents->cut_bytes);
    json_add_count(damage, "gaps", contents->gaps);
    json_add_count(damage, "gap_bytes", contents->gap_bytes);
    if (contents->gaps)
        json_add_count(damage, "first_gap_offset", contents->first_gap_offset);
    json_add_count(damage, "fork_gaps", contents->fork_gaps);
    json_add_count(damage, "duplicate_records", contents->duplicate_records);
    json_add_count(damage, "spliced_records", contents->spliced_records);
}

static void add_dump(cJSON *entry, const struct jit_file *dump, struct report *report)
{
    bool is_little_endian = (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__) != dump->header.swapped;
    if (dump->header.size) {
        cJSON_AddStringToObject(entry, "byte_order", is_little_endian ? "little-endian" : "big-endian");
        json_add_count(entry, "version", dump->header.version);
        json_add_count(entry, "elf_machine", dump->header.machine);
    }
    cJSON_AddStringToObject(entry, "apparent_clock", apparent_clock(dump));
    cJSON_AddStringToObject(entry, "first_time", report_format(report, "%" PRIu64, dump->first_time));
    cJSON_AddStringToObject(entry, "last_time", report_format(report, "%" PRIu64, dump->last_time));
    cJSON *counts = cJSON_AddObjectToObject(entry, "record_counts");
    for (uint32_t type = 0; type < JITDUMP_TYPE_COUNT; type++)
        json_add_count(counts, facts_record_type_name(type), dump->contents.counts[type]);
    json_add_count(counts, facts_record_type_name(JITDUMP_TYPE_COUNT), dump->contents.unknown_records);
    add_damage(cJSON_AddObjectToObject(entry, "damage"), &dump->contents);
}

/* The entries that start inside another. */
static uint64_t count_overlaps(const struct jit_file *map, struct report *report)
{
    struct range {
        uint64_t start;
        uint64_t end;
    };
    VECTOR(struct range) ranges = {0};
    bool ok = true;
    for (uint32_t i = 0; ok && i < map->codes.count; i++) {
        const struct jit_code *code = &map->codes.items[i];
        if (code->size)
            ok = vector_push(&ranges, (struct range){code->address, code->address + code->size});
    }
    report->out_of_memory |= !ok || !vector_sort_by_key(&ranges);
    uint64_t overlaps = 0;
    uint64_t reach = 0;
    for (uint32_t i = 0; i < ranges.count; i++) {
        overlaps += ranges.items[i].start < reach;
        reach = MAX(reach, ranges.items[i].end);
    }
    vector_free(&ranges);
    return overlaps;
}

static void add_map(cJSON *entry, const struct jit_file *map, struct report *report)
{
    json_add_count(entry, "skipped_lines", map->skipped_lines);
    if (map->skipped_lines)
        json_add_count(entry, "first_skipped_line", map->first_skipped_line);
    cJSON_AddBoolToObject(entry, "unterminated", map->is_unterminated);
    json_add_count(entry, "overlaps", count_overlaps(map, report));
}

void facts_of_jit_file(cJSON *entry, const struct jit_file *file, struct report *report)
{
    json_add_text(entry, "path", file->path);
    cJSON_AddStringToObject(entry, "kind", file->kind == JIT_DUMP ? "jitdump" : "map");
    json_add_count(entry, "bytes", file->file.bytes.size);
    cJSON_AddBoolToObject(entry, "named", file->is_named);
    cJSON_AddNumberToObject(entry, "own_pid", file->pid);
    cJSON_AddBoolToObject(entry, "reuses_addresses", file->timeline.reuses_addresses);
    if (file->kind == JIT_DUMP)
        add_dump(entry, file, report);
    else
        add_map(entry, file, report);
}

void facts_of_match(cJSON *entry, const struct jit_file *file, const struct conversion *conversion)
{
    json_add_text(entry, "recording", conversion->input->path);
    cJSON_AddBoolToObject(entry, "used", file->process != NO_INDEX);
    if (file->process == NO_INDEX) {
        json_add_text(entry, "refusal", file->refusal);
        return;
    }
    if (file->clock.tick_length > 0) {
        cJSON_AddNumberToObject(entry, "tick_ns", file->clock.tick_length);
        cJSON_AddStringToObject(entry, "tick_basis", file->clock.tick_basis);
    }
    const struct process_table *table = &conversion->session.processes;
    json_add_text(entry, "process",
                  string_text(table->strings, table->processes.items[file->process].facts.name));
}
