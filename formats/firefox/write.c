/* Writes the top level of a Firefox profile, with its metadata and its list of libraries. */
#include <ctype.h>

#include "formats/firefox/writer.h"

enum {
    GECKO_FORMAT_VERSION = 24,
    BREAKPAD_ID_LENGTH = 33,
};

#define MARKER_DISPLAY "\"display\":[\"marker-chart\",\"marker-table\",\"timeline-overview\"]"

static const char marker_schema[] =
    "[{\"name\":\"Lost\"," MARKER_DISPLAY ",\"tableLabel\":\"{marker.data.count} records lost\","
    "\"fields\":[{\"key\":\"count\",\"label\":\"Records\",\"format\":\"integer\"}]},"
    "{\"name\":\"Throttled\"," MARKER_DISPLAY ",\"fields\":[]}]";

uint32_t firefox_number_string(struct firefox_writer *writer, struct string_numbering *numbering,
                               uint32_t string)
{
    uint32_t number = index_map_intern(&numbering->numbers, string, 0, &numbering->strings, string);
    writer->out_of_memory |= number == NO_INDEX;
    return number;
}

const char *firefox_category_color(enum category category)
{
    static const char *const colors[CATEGORY_COUNT] = {
        [CATEGORY_OTHER] = "grey",        [CATEGORY_PYTHON] = "blue",     [CATEGORY_JAVASCRIPT] = "green",
        [CATEGORY_JIT] = "purple",        [CATEGORY_NATIVE] = "yellow",   [CATEGORY_KERNEL] = "orange",
        [CATEGORY_BLOCKED] = "lightblue", [CATEGORY_COLLECTOR] = "brown", [CATEGORY_GIL] = "red",
        [CATEGORY_IDLE] = "transparent",
    };
    return colors[category];
}

static void add_categories(const struct firefox_writer *writer, cJSON *meta)
{
    cJSON *categories = cJSON_AddArrayToObject(meta, "categories");
    for (int category = 0; category < CATEGORY_COUNT; category++) {
        cJSON *entry = json_append_object(categories);
        cJSON_AddStringToObject(entry, "name", profile_category_name(category));
        cJSON_AddStringToObject(entry, "color", firefox_category_color(category));
        cJSON *subcategories = cJSON_AddArrayToObject(entry, "subcategories");
        const struct string_numbering *tiers = &writer->subcategories[category];
        for (uint32_t i = 0; subcategories && i < tiers->strings.count; i++) {
            const char *name = i ? profile_text(writer->profile, tiers->strings.items[i]) : "Other";
            cJSON_AddItemToArray(subcategories, cJSON_CreateString(name));
        }
    }
}

static void add_if_known(const struct profile *profile, cJSON *object, const char *key, uint32_t string)
{
    if (string != EMPTY_STRING)
        json_add_text(object, key, profile_text(profile, string));
}

cJSON *firefox_make_facts(const struct profile *profile)
{
    cJSON *section = cJSON_CreateObject();
    cJSON_AddStringToObject(section, "label", OWN_META_KEY);
    cJSON *entries = cJSON_AddArrayToObject(section, "entries");
    for (uint32_t i = 0; i < profile->facts.count; i++) {
        cJSON *entry = json_append_object(entries);
        json_add_text(entry, "label", profile_text(profile, profile->facts.items[i].label));
        cJSON_AddStringToObject(entry, "format", "string");
        json_add_text(entry, "value", profile_text(profile, profile->facts.items[i].text));
    }
    return section;
}

static void add_own_fields(const struct profile *profile, cJSON *meta)
{
    cJSON *own = cJSON_AddObjectToObject(meta, OWN_META_KEY);
    json_add_count(own, "lost", profile->lost_records);
    json_add_count(own, "unjudged", profile->unjudged_stacks);
    cJSON_AddBoolToObject(own, "weightsAreCounts", profile->weights_are_counts);
    if (profile->events.count != 1)
        return;
    const struct profile_event *event = profile->events.items;
    json_add_text(own, "event", profile_text(profile, event->origin ? event->origin : event->name));
    cJSON_AddBoolToObject(own, "periodsAreNanoseconds", event->counts_nanoseconds);
    cJSON_AddBoolToObject(own, "hasBlockedTime", event->has_blocked_time);
    json_add_count(own, "interval", event->interval);
    json_add_count(own, "period", event->period);
}

static cJSON *make_meta(const struct firefox_writer *writer)
{
    const struct profile *profile = writer->profile;
    cJSON *meta = cJSON_CreateObject();
    cJSON_AddNumberToObject(meta, "version", GECKO_FORMAT_VERSION);
    cJSON_AddNumberToObject(meta, "preprocessedProfileVersion",
                            profile->has_sources ? FIREFOX_FORMAT_WITH_SOURCES : FIREFOX_FORMAT_VERSION);
    cJSON_AddNumberToObject(meta, "interval", (double)profile->interval / 1e6);
    cJSON_AddNumberToObject(meta, "startTime", (double)profile->wall_start_time / 1e6);
    cJSON_AddNumberToObject(meta, "processType", 0);
    json_add_text(meta, "product", profile_text(profile, profile->title));
    cJSON_AddStringToObject(meta, "importedFrom", "jd2ff");
    add_if_known(profile, meta, "arguments", profile->command_line);
    add_if_known(profile, meta, "oscpu", profile->operating_system);
    add_if_known(profile, meta, "abi", profile->architecture);
    add_if_known(profile, meta, "CPUName", profile->processor);
    cJSON_AddNumberToObject(meta, "stackwalk", 1);
    /* Together these keep the profiler from asking a symbol server. */
    cJSON_AddBoolToObject(meta, "symbolicated", !profile->awaits_symbols);
    cJSON_AddBoolToObject(meta, "symbolicationNotSupported", !profile->awaits_symbols);
    cJSON_AddTrueToObject(meta, "sourceCodeIsNotOnSearchfox");
    cJSON_AddFalseToObject(meta, "usesOnlyOneStackType");
    cJSON *units = cJSON_AddObjectToObject(meta, "sampleUnits");
    cJSON_AddStringToObject(units, "time", "ms");
    cJSON_AddStringToObject(units, "eventDelay", "ms");
    cJSON_AddStringToObject(units, "threadCPUDelta", "µs");
    add_categories(writer, meta);
    add_own_fields(profile, meta);
    cJSON *sections = profile->facts.count ? cJSON_AddArrayToObject(meta, "extra") : NULL;
    if (sections)
        cJSON_AddItemToArray(sections, firefox_make_facts(profile));
    cJSON_AddRawToObject(meta, "markerSchema", writer->profile->markers.count ? marker_schema : "[]");
    return meta;
}

/* The first 16 bytes of the build id, read as a little-endian GUID, and an age of 0. */
static void make_breakpad_id(const char *build_id, char *id)
{
    static const uint8_t source_of_byte[] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    size_t length = strlen(build_id);
    memset(id, '0', BREAKPAD_ID_LENGTH);
    id[BREAKPAD_ID_LENGTH] = '\0';
    for (size_t digit = 0; digit < 2 * sizeof source_of_byte; digit++) {
        size_t source = (size_t)2 * source_of_byte[digit / 2] + digit % 2;
        if (source < length)
            id[digit] = (char)toupper(build_id[source]);
    }
}

static cJSON *make_libraries(const struct profile *profile)
{
    cJSON *libraries = cJSON_CreateArray();
    for (uint32_t i = 0; i < profile->modules.count; i++) {
        const struct profile_module *module = &profile->modules.items[i];
        char breakpad_id[BREAKPAD_ID_LENGTH + 1];
        make_breakpad_id(profile_text(profile, module->build_id), breakpad_id);
        cJSON *library = json_append_object(libraries);
        json_add_text(library, "name", profile_text(profile, module->name));
        json_add_text(library, "debugName", profile_text(profile, module->name));
        json_add_text(library, "path", profile_text(profile, module->path));
        json_add_text(library, "debugPath", profile_text(profile, module->path));
        json_add_text(library, "breakpadId",
                      module->breakpad_id ? profile_text(profile, module->breakpad_id) : breakpad_id);
        if (module->has_file_offsets)
            cJSON_AddTrueToObject(library, FILE_OFFSETS_KEY);
        if (module->build_id == EMPTY_STRING)
            cJSON_AddNullToObject(library, "codeId");
        add_if_known(profile, library, "codeId", module->build_id);
        json_add_text(
            library, "arch",
            profile_text(profile, module->architecture ? module->architecture : profile->architecture));
    }
    return libraries;
}

static void free_numbering(struct string_numbering *numbering)
{
    index_map_free(&numbering->numbers);
    vector_free(&numbering->strings);
}

/* The metadata lists the subcategories, and comes first so that a reader can tell the format at once. */
static void number_subcategories(struct firefox_writer *writer)
{
    const struct profile *profile = writer->profile;
    for (int category = 0; category < CATEGORY_COUNT; category++)
        firefox_number_string(writer, &writer->subcategories[category], EMPTY_STRING);
    for (uint32_t i = 0; i < profile->frames.count; i++) {
        const struct profile_frame *frame = &profile->frames.items[i];
        enum category category = profile->functions.items[frame->function].category;
        firefox_number_string(writer, &writer->subcategories[category], frame->tier);
    }
}

int firefox_write(const struct profile *profile, struct sink *out, struct error *err)
{
    struct firefox_writer writer = {.profile = profile, .out = out};
    number_subcategories(&writer);
    sink_text(out, "{\"meta\":");
    json_write_tree(out, make_meta(&writer), false);
    sink_text(out, ",\"libs\":");
    json_write_tree(out, make_libraries(profile), false);
    sink_text(out, ",\"threads\":");
    firefox_write_threads(&writer);
    sink_text(out, ",\"shared\":");
    firefox_write_shared(&writer);
    sink_text(out, "}\n");

    free_numbering(&writer.strings);
    free_numbering(&writer.sources);
    for (int category = 0; category < CATEGORY_COUNT; category++)
        free_numbering(&writer.subcategories[category]);
    return writer.out_of_memory ? error_memory(err) : 0;
}
