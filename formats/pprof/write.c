/* Streams a profile as pprof. A table's rows may come in any order, so each is written on first use. */
#include "formats/pprof/pprof.h"

#include <sys/param.h>

#include "formats/base/text.h"
#include "formats/collapsed/collapsed.h"
#include "formats/pprof/message.h"

/* The field numbers of profile.proto. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_STRING,
    PROFILE_TIME = 9,
    PROFILE_DURATION,
    PROFILE_PERIOD_TYPE,
    PROFILE_PERIOD,
    PROFILE_DEFAULT_TYPE = 14,
};
enum {
    TYPE_NAME = 1,
    TYPE_UNIT,
};
enum {
    SAMPLE_LOCATIONS = 1,
    SAMPLE_VALUES,
    SAMPLE_LABEL,
};
enum {
    LABEL_KEY = 1,
    LABEL_TEXT,
};
enum {
    MAPPING_ID = 1,
    MAPPING_LIMIT = 3,
    MAPPING_FILE = 5,
    MAPPING_BUILD_ID,
    MAPPING_HAS_FUNCTIONS,
    MAPPING_HAS_FILES,
    MAPPING_HAS_LINES,
    MAPPING_HAS_INLINES,
};
enum {
    LOCATION_ID = 1,
    LOCATION_MAPPING,
    LOCATION_ADDRESS,
    LOCATION_LINE,
};
enum {
    LINE_FUNCTION = 1,
    LINE_NUMBER,
};
enum {
    FUNCTION_ID = 1,
    FUNCTION_NAME,
    FUNCTION_FILE = 4,
    FUNCTION_LINE,
};

/* A frame, with those that it is inlined into. */
struct location {
    uint32_t outer; /* or NO_INDEX */
    uint32_t frame;
    bool is_written;
};

struct step {
    uint32_t location;
    uint32_t caller; /* the stack above all of the location's frames */
};

struct total {
    const struct profile_sample *first;
    uint64_t count;
    uint64_t amount; /* of time or events */
};

struct writer {
    const struct profile *profile;
    struct sink *out;
    bool has_counts;
    bool has_amounts;
    bool out_of_memory;
    struct arena arena;
    struct string_table strings;
    VECTOR(struct location) locations;
    VECTOR(struct step) steps; /* beside the profile's stacks */
    VECTOR(struct total) totals;
    struct index_map location_index;
    struct index_map total_index;
    struct index_map function_ids;
    struct index_map string_ids;
    struct buffer top;
    struct buffer row;
    struct buffer part;
    struct buffer function;
};

static uint32_t text_id(struct writer *writer, const char *text)
{
    return string_intern_text(&writer->strings, text);
}

/* Strict readers refuse a string that is not UTF-8. */
static uint32_t string_id(struct writer *writer, uint32_t string)
{
    uint32_t id = index_map_get(&writer->string_ids, string, 0);
    if (id == NO_INDEX) {
        id = text_id(writer, text_printable(&writer->arena, string_bytes(&writer->profile->strings, string)));
        writer->out_of_memory |= !index_map_put(&writer->string_ids, string, 0, id);
    }
    return id;
}

static void flush(struct writer *writer)
{
    if (writer->top.bytes.count)
        sink_write(writer->out, bytes_of(writer->top.bytes.items, writer->top.bytes.count));
    writer->top.bytes.count = 0;
}

static void write_row(struct writer *writer, unsigned field, struct buffer *row)
{
    message_move(&writer->top, field, row);
    flush(writer);
}

static void write_type(struct writer *writer, unsigned field, uint32_t name, const char *unit)
{
    message_number(&writer->row, TYPE_NAME, name);
    message_number(&writer->row, TYPE_UNIT, text_id(writer, unit));
    write_row(writer, field, &writer->row);
}

/* Values are whole numbers, so the name tells how fractional counts were scaled. */
static uint32_t scaled_name(struct writer *writer, const char *name)
{
    int decimals = (int)writer->profile->weight_decimals;
    return text_id(writer, decimals ? arena_format(&writer->arena, "%s_x1%0*d", name, decimals, 0) : name);
}

static void write_types(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    const struct profile_event *event = &profile->events.items[profile->samples.items[0].event];
    writer->has_counts = profile->weights_are_counts || !profile->has_only_stacks;
    writer->has_amounts = !profile->weights_are_counts || event->counts_nanoseconds;
    uint32_t counts = scaled_name(writer, "samples");
    uint32_t amounts =
        profile->has_only_stacks ? scaled_name(writer, "period") : string_id(writer, event->name);
    if (event->counts_nanoseconds)
        amounts = text_id(writer, !profile->weights_are_counts && event->has_blocked_time ? "wall" : "cpu");
    if (writer->has_counts)
        write_type(writer, PROFILE_SAMPLE_TYPE, counts, "count");
    if (writer->has_amounts)
        write_type(writer, PROFILE_SAMPLE_TYPE, amounts, event->counts_nanoseconds ? "nanoseconds" : "count");
    message_number(&writer->top, PROFILE_DEFAULT_TYPE, profile->weights_are_counts ? counts : amounts);
    if (event->counts_nanoseconds) {
        write_type(writer, PROFILE_PERIOD_TYPE, amounts, "nanoseconds");
        message_number(&writer->top, PROFILE_PERIOD, profile->interval);
    }
}

static void write_times(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    if (profile->has_only_stacks)
        return;
    uint64_t first = NO_TIME;
    uint64_t last = 0;
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        first = MIN(first, profile->samples.items[i].time);
        last = MAX(last, profile->samples.items[i].time);
    }
    if (profile->wall_start_time)
        message_number(&writer->top, PROFILE_TIME, profile->wall_start_time + (first - profile->start_time));
    message_number(&writer->top, PROFILE_DURATION, last - first);
}

/* Addresses are the module's own, so each mapping starts at 0. */
static void write_mapping(struct writer *writer, uint32_t index, uint64_t limit)
{
    const struct profile_module *module = &writer->profile->modules.items[index];
    message_number(&writer->row, MAPPING_ID, index + 1);
    message_number(&writer->row, MAPPING_LIMIT, limit);
    message_number(&writer->row, MAPPING_FILE, string_id(writer, module->path ? module->path : module->name));
    message_number(&writer->row, MAPPING_BUILD_ID, string_id(writer, module->build_id));
    for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINES; field++)
        message_number(&writer->row, field, true);
    write_row(writer, PROFILE_MAPPING, &writer->row);
}

static bool is_program(const struct profile *profile, uint32_t module)
{
    const char *name = profile_text(profile, profile->modules.items[module].name);
    return profile->title && text_starts_with(name, profile_text(profile, profile->title));
}

/* pprof takes the first mapping for the program. */
static bool write_mappings(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    uint64_t *limits = calloc((size_t)profile->modules.count + 1, sizeof *limits);
    if (!limits)
        return false;
    for (uint32_t i = 0; i < profile->frames.count; i++) {
        const struct profile_frame *frame = &profile->frames.items[i];
        uint32_t module = profile->functions.items[frame->function].module;
        if (module != NO_INDEX && frame->address != NO_ADDRESS)
            limits[module] = MAX(limits[module], frame->address + 1);
    }
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < profile->modules.count; i++) {
            if (is_program(profile, i) == (pass == 0))
                write_mapping(writer, i, limits[i]);
        }
    }
    free(limits);
    return true;
}

/* A line has no file of its own. With no system name, pprof leaves the name as it is. */
static uint32_t function_id(struct writer *writer, const struct profile_frame *frame)
{
    const struct profile_function *function = &writer->profile->functions.items[frame->function];
    uint32_t file = frame->file ? frame->file : function->file;
    uint32_t id = index_map_get(&writer->function_ids, frame->function, file);
    if (id != NO_INDEX)
        return id;
    id = (uint32_t)writer->function_ids.count + 1;
    writer->out_of_memory |= !index_map_put(&writer->function_ids, frame->function, file, id);
    const char *name =
        collapsed_frame_label(writer->profile, &(struct collapsed_style){0}, frame, &writer->arena);
    message_number(&writer->function, FUNCTION_ID, id);
    message_number(&writer->function, FUNCTION_NAME, text_id(writer, name));
    message_number(&writer->function, FUNCTION_FILE, string_id(writer, file));
    message_number(&writer->function, FUNCTION_LINE, file == function->file ? function->line : 0);
    write_row(writer, PROFILE_FUNCTION, &writer->function);
    return id;
}

static void write_location(struct writer *writer, uint32_t index)
{
    const struct profile *profile = writer->profile;
    struct location *locations = writer->locations.items;
    if (locations[index].is_written)
        return;
    locations[index].is_written = true;
    const struct profile_frame *frame = &profile->frames.items[locations[index].frame];
    message_number(&writer->row, LOCATION_ID, index + 1);
    for (uint32_t at = index; at != NO_INDEX; at = locations[at].outer) {
        frame = &profile->frames.items[locations[at].frame];
        message_number(&writer->part, LINE_FUNCTION, function_id(writer, frame));
        message_number(&writer->part, LINE_NUMBER, frame->line);
        message_move(&writer->row, LOCATION_LINE, &writer->part);
    }
    uint32_t module = profile->functions.items[frame->function].module;
    message_number(&writer->row, LOCATION_MAPPING, module == NO_INDEX ? 0 : module + 1);
    message_number(&writer->row, LOCATION_ADDRESS, frame->address == NO_ADDRESS ? 0 : frame->address);
    write_row(writer, PROFILE_LOCATION, &writer->row);
}

static bool group_inline_frames(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    for (uint32_t i = 0; i < profile->stacks.count; i++) {
        const struct profile_stack *stack = &profile->stacks.items[i];
        struct step outer = {NO_INDEX, stack->parent};
        if (stack->parent < writer->steps.count && profile->frames.items[stack->frame].inline_depth)
            outer = writer->steps.items[stack->parent];
        uint32_t location =
            index_map_intern(&writer->location_index, outer.location, stack->frame, &writer->locations,
                             (struct location){outer.location, stack->frame, false});
        if (location == NO_INDEX || !vector_push(&writer->steps, (struct step){location, outer.caller}))
            return false;
    }
    return true;
}

static bool add_up_samples(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        const struct profile_sample *sample = &profile->samples.items[i];
        uint64_t thread = pair_key(sample->thread, sample->thread_name);
        uint32_t index = index_map_intern(&writer->total_index, thread, sample->stack, &writer->totals,
                                          (struct total){.first = sample});
        if (index == NO_INDEX)
            return false;
        struct total *total = &writer->totals.items[index];
        total->count += profile->weights_are_counts ? sample->weight : 1;
        total->amount +=
            profile->weights_are_counts ? sample->cpu_microseconds * UINT64_C(1000) : sample->weight;
    }
    return true;
}

static void add_label(struct writer *writer, const char *key, uint32_t text)
{
    if (text == EMPTY_STRING)
        return;
    message_number(&writer->part, LABEL_KEY, text_id(writer, key));
    message_number(&writer->part, LABEL_TEXT, text);
    message_move(&writer->row, SAMPLE_LABEL, &writer->part);
}

/* Ids are text, since stores index only text labels and pprof takes numbers for quantities. */
static void add_labels(struct writer *writer, const struct profile_sample *sample)
{
    const struct profile_thread *thread = &writer->profile->threads.items[sample->thread];
    const struct profile_process *process = &writer->profile->processes.items[thread->process];
    add_label(writer, "process", string_id(writer, process->name));
    add_label(writer, "pid", text_id(writer, arena_format(&writer->arena, "%d", process->pid)));
    add_label(writer, "thread", string_id(writer, sample->thread_name));
    add_label(writer, "tid", text_id(writer, arena_format(&writer->arena, "%d", thread->tid)));
}

static void write_sample(struct writer *writer, const struct total *total)
{
    const struct step *steps = writer->steps.items;
    for (uint32_t at = total->first->stack; at < writer->steps.count; at = steps[at].caller)
        write_location(writer, steps[at].location);
    for (uint32_t at = total->first->stack; at < writer->steps.count; at = steps[at].caller)
        buffer_add_unsigned(&writer->part, steps[at].location + 1);
    message_move(&writer->row, SAMPLE_LOCATIONS, &writer->part);
    if (writer->has_counts)
        buffer_add_unsigned(&writer->part, total->count);
    if (writer->has_amounts)
        buffer_add_unsigned(&writer->part, total->amount);
    message_move(&writer->row, SAMPLE_VALUES, &writer->part);
    if (!writer->profile->has_only_stacks)
        add_labels(writer, total->first);
    write_row(writer, PROFILE_SAMPLE, &writer->row);
}

static void free_writer(struct writer *writer)
{
    arena_free(&writer->arena);
    string_table_free(&writer->strings);
    vector_free(&writer->locations);
    vector_free(&writer->steps);
    vector_free(&writer->totals);
    index_map_free(&writer->location_index);
    index_map_free(&writer->total_index);
    index_map_free(&writer->function_ids);
    index_map_free(&writer->string_ids);
    vector_free(&writer->top.bytes);
    vector_free(&writer->row.bytes);
    vector_free(&writer->part.bytes);
    vector_free(&writer->function.bytes);
}

int pprof_write(const struct profile *profile, struct sink *out, struct error *err)
{
    if (profile->samples.count == 0)
        return error_set(err, "there are no samples to write");
    struct writer writer = {.profile = profile, .out = out};
    write_types(&writer);
    write_times(&writer);
    bool ok = write_mappings(&writer) && group_inline_frames(&writer) && add_up_samples(&writer);
    for (uint32_t i = 0; ok && i < writer.totals.count && !out->failure; i++)
        write_sample(&writer, &writer.totals.items[i]);
    for (uint32_t i = 0; ok && i < string_count(&writer.strings); i++) {
        message_bytes(&writer.top, PROFILE_STRING, string_bytes(&writer.strings, i));
        flush(&writer);
    }
    ok = ok && !writer.out_of_memory && !writer.strings.out_of_memory && !writer.top.out_of_memory;
    free_writer(&writer);
    return ok ? 0 : error_memory(err);
}
