/* Checks and queries Firefox profiles. */
#include "tests/support/firefox.h"

#include "formats/base/vector.h"
#include "tests/support/text.h"

#include <check.h>
#include <string.h>

static const struct {
    const char *name;
    const char *columns;
} tables[] = {
    {"stackTable", "frame prefix"},
    {"frameTable", "func address inlineDepth category subcategory nativeSymbol innerWindowID line column"},
    {"funcTable", "name isJS relevantForJS resource source lineNumber columnNumber"},
    {"resourceTable", "lib name host type"},
    {"nativeSymbols", "libIndex address name functionSize"},
    {"sources", "uuid filename"},
};

enum absence {
    NEVER_ABSENT,
    MAY_BE_NULL,
    MAY_BE_MINUS_ONE
};

/* Each column of indexes, and a list as long as the table that it points into. */
static const struct {
    const char *column;
    const char *target;
    enum absence absence;
} references[] = {
    {"stackTable.frame", "shared.frameTable.func", NEVER_ABSENT},
    {"frameTable.func", "shared.funcTable.name", NEVER_ABSENT},
    {"frameTable.category", "meta.categories", MAY_BE_NULL},
    {"frameTable.nativeSymbol", "shared.nativeSymbols.name", MAY_BE_NULL},
    {"funcTable.name", "shared.stringArray", NEVER_ABSENT},
    {"funcTable.resource", "shared.resourceTable.name", MAY_BE_MINUS_ONE},
    {"funcTable.source", "shared.sources.filename", MAY_BE_NULL},
    {"resourceTable.lib", "libs", MAY_BE_NULL},
    {"resourceTable.name", "shared.stringArray", NEVER_ABSENT},
    {"nativeSymbols.libIndex", "libs", NEVER_ABSENT},
    {"nativeSymbols.name", "shared.stringArray", NEVER_ABSENT},
    {"sources.filename", "shared.stringArray", NEVER_ABSENT},
};

static void check_table(const cJSON *table, const char *required_columns)
{
    for (char *rest = text("%s", required_columns); rest;)
        json_length(table, "%s", strsep(&rest, " "));
    int length = json_integer(table, "length");
    for (const cJSON *column = table->child; column; column = column->next) {
        ck_assert_msg(!cJSON_IsArray(column) || cJSON_GetArraySize(column) == length,
                      "%s.%s does not have %d rows", table->string, column->string, length);
    }
}

static void check_indexes(const cJSON *column, int limit, enum absence absence)
{
    int lowest = absence == MAY_BE_MINUS_ONE ? -1 : 0;
    for (const cJSON *cell = column->child; cell; cell = cell->next) {
        bool in_range = cJSON_IsNumber(cell) && cell->valueint >= lowest && cell->valueint < limit;
        if (!in_range && !(absence == MAY_BE_NULL && cJSON_IsNull(cell)))
            ck_abort_msg("column %s holds %s, of %d rows", column->string, cJSON_Print(cell), limit);
    }
}

static void check_parents(const cJSON *parents)
{
    int row = 0;
    for (const cJSON *cell = parents->child; cell; cell = cell->next, row++) {
        if (!cJSON_IsNull(cell) && (cell->valueint < 0 || cell->valueint >= row))
            ck_abort_msg("stack %d has parent %d", row, cell->valueint);
    }
}

static bool has_time_deltas(const cJSON *thread)
{
    return cJSON_HasObjectItem(json_at(thread, "samples"), "timeDeltas");
}

static void check_thread(const cJSON *thread, int stack_count)
{
    bool deltas = has_time_deltas(thread);
    json_string(thread, "pid");
    check_table(json_at(thread, "samples"), "stack");
    check_table(json_at(thread, "markers"), "name startTime endTime phase category data");
    check_indexes(json_at(thread, "samples.stack"), stack_count, MAY_BE_NULL);
    const cJSON *time = json_at(thread, deltas ? "samples.timeDeltas" : "samples.time")->child;
    for (; time && time->next; time = time->next) {
        if (time->next->valuedouble < (deltas ? 0 : time->valuedouble))
            ck_abort_msg("sample times go back");
    }
}

const cJSON *firefox_read(const char *file)
{
    const cJSON *profile = json_read(file);
    ck_assert_int_eq(json_integer(profile, "meta.preprocessedProfileVersion"), 60);
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        check_table(json_at(profile, "shared.%s", tables[i].name), tables[i].columns);
    for (size_t i = 0; i < COUNT_OF(references); i++) {
        check_indexes(json_at(profile, "shared.%s", references[i].column),
                      json_length(profile, "%s", references[i].target), references[i].absence);
    }
    check_parents(json_at(profile, "shared.stackTable.prefix"));
    for (const cJSON *thread = json_at(profile, "threads")->child; thread; thread = thread->next)
        check_thread(thread, json_integer(profile, "shared.stackTable.length"));
    return profile;
}

static const char *shared_string(const cJSON *profile, const char *column, int row)
{
    return json_string(profile, "shared.stringArray.%d", json_integer(profile, "shared.%s.%d", column, row));
}

static const char *stack_text(const cJSON *profile, const cJSON *stack)
{
    const char *frames = "";
    while (!cJSON_IsNull(stack)) {
        int frame = json_integer(profile, "shared.stackTable.frame.%d", stack->valueint);
        int function = json_integer(profile, "shared.frameTable.func.%d", frame);
        frames = text(";%s%s", shared_string(profile, "funcTable.name", function), frames);
        stack = json_at(profile, "shared.stackTable.prefix.%d", stack->valueint);
    }
    return frames;
}

const char *firefox_stacks(const cJSON *profile)
{
    cJSON *totals = keep(cJSON_CreateObject());
    for (const cJSON *thread = json_at(profile, "threads")->child; thread; thread = thread->next) {
        const cJSON *weights = cJSON_GetObjectItem(json_at(thread, "samples"), "weight");
        for (int i = 0; i < json_integer(thread, "samples.length"); i++) {
            const char *frames = stack_text(profile, json_at(thread, "samples.stack.%d", i));
            const char *line = text("%s%s", json_string(thread, "name"), frames);
            cJSON *total = cJSON_GetObjectItemCaseSensitive(totals, line);
            if (!total)
                total = cJSON_AddNumberToObject(totals, line, 0);
            total->valuedouble += cJSON_IsArray(weights) ? json_number(weights, "%d", i) : 1;
        }
    }
    const char *lines = "";
    for (const cJSON *total = totals->child; total; total = total->next)
        lines = text("%s%s %.0f\n", lines, total->string, total->valuedouble);
    return lines;
}

int firefox_function(const cJSON *profile, const char *name)
{
    int found = 0;
    int matches = 0;
    for (int i = 0; i < json_integer(profile, "shared.funcTable.length"); i++) {
        if (strcmp(shared_string(profile, "funcTable.name", i), name) == 0) {
            found = i;
            matches++;
        }
    }
    ck_assert_msg(matches == 1, "%d functions are named %s in:\n%s", matches, name, firefox_stacks(profile));
    return found;
}

const cJSON *firefox_thread(const cJSON *profile, unsigned tid)
{
    const cJSON *found = NULL;
    int matches = 0;
    for (const cJSON *thread = json_at(profile, "threads")->child; thread; thread = thread->next) {
        const cJSON *id = json_at(thread, "tid");
        if ((cJSON_IsString(id) ? strtod(id->valuestring, NULL) : id->valuedouble) == tid) {
            found = thread;
            matches++;
        }
    }
    ck_assert_msg(matches == 1, "%d threads have the id %u", matches, tid);
    return found;
}

const char *firefox_category(const cJSON *profile, int function)
{
    int frame = 0;
    while (json_integer(profile, "shared.frameTable.func.%d", frame) != function)
        frame++;
    int category = json_integer(profile, "shared.frameTable.category.%d", frame);
    return json_string(profile, "meta.categories.%d.name", category);
}

const char *firefox_source(const cJSON *profile, int function)
{
    int source = json_integer(profile, "shared.funcTable.source.%d", function);
    return shared_string(profile, "sources.filename", source);
}

double firefox_sample_time(const cJSON *thread, int sample)
{
    if (!has_time_deltas(thread))
        return json_number(thread, "samples.time.%d", sample);
    double time = 0;
    for (int i = 0; i <= sample; i++)
        time += json_number(thread, "samples.timeDeltas.%d", i);
    return time;
}
