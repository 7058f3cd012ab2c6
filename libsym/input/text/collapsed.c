/* Moves collapsed stacks into the profile model, and tells each frame's kind from its spelling. */
#include "libsym/input/text/collapsed.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "formats/base/text.h"
#include "formats/collapsed/read.h"
#include "libsym/jit/names.h"
#include "libsym/model/filter.h"

#define EVENT_NAME "samples"
#define LARGEST_TOTAL 9e18L

enum {
    MOST_DECIMALS = 9,
    MARK_SIZE = 4,
    NOMINAL_INTERVAL = 1000000,
    LONGEST_QUOTE = 40,
};

struct importer {
    const char *path;
    struct bytes contents;
    const struct options *options;
    struct profile *profile;
    struct report *report;
    long double scale;
    struct index_map frame_by_spelling;
    struct index_map module_by_name;
};

static int settings_checks(const struct options *options, struct error *err)
{
    const struct sample_filter *filter = &options->filter;
    if (filter->from || filter->has_until)
        return error_set(err, "holds collapsed stacks, which have no times for --time");
    if (filter->pids.count || filter->tids.count)
        return error_set(err, "holds collapsed stacks, which have no ids for --only-pid and --only-tid; "
                              "--only-comm matches a line's first field");
    if (filter->event || options->adds_off_cpu)
        return error_set(err, "holds collapsed stacks, which have no events for --event and --off-cpu");
    return 0;
}

static int choose_scale(struct importer *importer, long double total, unsigned needed, struct error *err)
{
    if (total > LARGEST_TOTAL)
        return error_set(err, "its counts add up to more than %.0Lg", LARGEST_TOTAL);
    unsigned decimals = MIN(needed, MOST_DECIMALS);
    while (total * powl(10, decimals) > LARGEST_TOTAL)
        decimals--;
    if (decimals < needed)
        report_note(importer->report, "%s: counts are rounded to %u decimals", importer->path, decimals);
    importer->profile->weight_decimals = decimals;
    importer->scale = powl(10, decimals);
    return 0;
}

static int survey_counts(struct importer *importer, struct error *err)
{
    struct collapsed_reader reader;
    struct collapsed_line line;
    long double total = 0;
    unsigned decimals = 0;
    uint64_t stacks = 0;
    uint64_t pairs = 0;
    uint64_t skipped = 0;
    uint64_t first_skipped = 0;
    collapsed_reader_open(&reader, importer->contents);
    while (collapsed_reader_next(&reader, &line)) {
        if (line.kind == COLLAPSED_AMBIGUOUS)
            return error_set(err,
                             "line %" PRIu64 ": the count %.*s is ambiguous; write it without grouping, and "
                             "with a point before any decimals",
                             reader.line_number, (int)MIN(line.count_text.size, LONGEST_QUOTE),
                             (const char *)line.count_text.data);
        if (line.kind == COLLAPSED_BAD) {
            first_skipped = skipped++ ? first_skipped : reader.line_number;
            continue;
        }
        stacks++;
        pairs += line.has_two_counts;
        total += line.count;
        decimals = MAX(decimals, line.decimals);
    }
    if (stacks > 1 && pairs == stacks)
        return error_set(err, "every line ends in two numbers, as in a difference of two profiles; give each "
                              "profile as a file of its own, with one count a line");
    if (skipped)
        report_warn(importer->report, WARNING_STACKS_DAMAGED,
                    "%s: skipped %" PRIu64 " %s a stack and a count, the first at line %" PRIu64,
                    importer->path, skipped, text_plural(skipped, "line that is not", "lines that are not"),
                    first_skipped);
    return choose_scale(importer, total, decimals, err);
}

/* Takes `_[k]` or the like off the name, and returns its letter, or 0. */
static uint8_t take_mark(struct bytes *name)
{
    if (name->size <= MARK_SIZE)
        return 0;
    struct bytes mark = bytes_from(*name, name->size - MARK_SIZE);
    if (!bytes_start_with(mark, "_[") || !strchr("kji", mark.data[2]) || mark.data[3] != ']')
        return 0;
    name->size -= MARK_SIZE;
    return mark.data[2];
}

static bool is_bracketed(struct bytes name)
{
    return name.size > 2 && name.data[0] == '[' && name.data[name.size - 1] == ']';
}

/* `[module]`, `[unknown]` or `[module <address>]`. */
static bool describe_unnamed(struct importer *importer, struct bytes name, struct profile_function *function)
{
    struct profile *profile = importer->profile;
    struct bytes inside = bytes_slice(name, 1, name.size - 2);
    const uint8_t *address = memmem(inside.data, inside.size, " <", 2);
    if (address)
        inside.size = (size_t)(address - inside.data);
    if (bytes_equal(inside, bytes_of_string("unknown"))) {
        function->category = CATEGORY_OTHER;
        return true;
    }
    struct profile_module module = {.name = string_intern(&profile->strings, inside)};
    module.path = module.name;
    function->module = index_map_get(&importer->module_by_name, module.name, 0);
    if (function->module != NO_INDEX)
        return true;
    function->module = profile->modules.count;
    return vector_push(&profile->modules, module) &&
           index_map_put(&importer->module_by_name, module.name, 0, function->module);
}

static bool describe_label(struct bytes name, struct profile_function *function)
{
    if (bytes_equal(name, bytes_of_string(TRUNCATED_LABEL)))
        function->category = CATEGORY_OTHER;
    else if (bytes_equal(name, bytes_of_string(LOST_NAME_LABEL)))
        function->category = CATEGORY_JIT;
    else if (bytes_equal(name, bytes_of_string("[off-cpu]")))
        function->category = CATEGORY_BLOCKED;
    else
        return false;
    function->is_label = true;
    return true;
}

/* py-spy writes `name (file.py:line)`, or leaves the line out. */
static bool is_py_spy_frame(struct bytes name)
{
    return name.size && name.data[name.size - 1] == ')' && memmem(name.data, name.size, " (", 2) &&
           (memmem(name.data, name.size, ".py:", 4) || memmem(name.data, name.size, ".py)", 4) ||
            memmem(name.data, name.size, " (<", 3));
}

/* Other runtimes' names are known by shapes that native names can have too, so they need the mark. */
static void describe_code(struct profile *profile, struct bytes name, bool is_marked_jit,
                          struct profile_function *function, struct profile_frame *frame)
{
    struct profile_function described;
    struct profile_frame tiered = *frame;
    jit_describe(&profile->strings, NULL, &(struct jit_code){.name = name}, &described, &tiered);
    if (is_marked_jit || described.category != CATEGORY_JIT) {
        *function = described;
        *frame = tiered;
    } else if (is_py_spy_frame(name)) {
        function->category = CATEGORY_PYTHON;
        function->is_script = true;
    }
}

static uint32_t add_frame(struct importer *importer, struct bytes text, uint32_t spelling)
{
    struct profile *profile = importer->profile;
    struct bytes name = text;
    uint8_t mark = take_mark(&name);
    struct profile_frame frame = {.address = NO_ADDRESS, .symbol = NO_INDEX};
    struct profile_function function = {
        .name = string_intern(&profile->strings, name), .module = NO_INDEX, .category = CATEGORY_NATIVE};
    if (!is_bracketed(name))
        describe_code(profile, name, mark == 'j', &function, &frame);
    else if (!describe_label(name, &function) && !describe_unnamed(importer, name, &function))
        return NO_INDEX;
    if (mark == 'k')
        function.category = CATEGORY_KERNEL;
    else if (mark == 'j' && is_bracketed(name))
        function.category = CATEGORY_JIT;
    /* It is written back as it came. */
    function.spelling = spelling == function.name ? EMPTY_STRING : spelling;
    function.has_arguments = false;
    frame.file = function.file;
    frame.function = profile_intern_function(profile, &function);
    return frame.function == NO_INDEX ? NO_INDEX : profile_intern_frame(profile, &frame);
}

static uint32_t find_frame(struct importer *importer, struct bytes text)
{
    uint32_t spelling = string_intern(&importer->profile->strings, text);
    uint32_t frame = index_map_get(&importer->frame_by_spelling, spelling, 0);
    if (frame != NO_INDEX)
        return frame;
    frame = add_frame(importer, text, spelling);
    return frame != NO_INDEX && index_map_put(&importer->frame_by_spelling, spelling, 0, frame) ? frame
                                                                                                : NO_INDEX;
}

/* `innermost` becomes the name of a user frame. */
static void count_frame(struct importer *importer, const struct profile_function *function, uint64_t samples,
                        uint32_t *innermost)
{
    struct bytes name = string_bytes(&importer->profile->strings, function->name);
    if (bytes_equal(name, bytes_of_string(TRUNCATED_LABEL))) {
        importer->report->truncated_stacks += samples;
    } else if (function->category != CATEGORY_KERNEL && function->category != CATEGORY_BLOCKED) {
        report_count_frame(importer->report, !is_bracketed(name), samples, 0);
        *innermost = function->name;
    }
}

static struct bytes first_field(struct bytes stack)
{
    const uint8_t *end = memchr(stack.data, ';', stack.size);
    return end ? bytes_of(stack.data, (size_t)(end - stack.data)) : stack;
}

static bool add_line(struct importer *importer, const struct collapsed_line *line)
{
    struct profile *profile = importer->profile;
    const char *first = profile_text(profile, string_intern(&profile->strings, first_field(line->stack)));
    if (!filter_passes_thread(&importer->options->filter, 0, 0, first))
        return true;
    uint64_t samples = (uint64_t)ceill(line->count);
    struct profile_sample sample = {
        .time = (uint64_t)profile->samples.count * NOMINAL_INTERVAL,
        .weight = (uint64_t)roundl(line->count * importer->scale),
        .stack = NO_INDEX,
    };
    uint32_t innermost = NO_INDEX;
    for (size_t at = 0; at <= line->stack.size;) {
        struct bytes field = first_field(bytes_of(line->stack.data + at, line->stack.size - at));
        uint32_t frame = find_frame(importer, field);
        if (frame == NO_INDEX)
            return false;
        const struct profile_function *function =
            &profile->functions.items[profile->frames.items[frame].function];
        count_frame(importer, function, samples, &innermost);
        /* The first field may be a thread's name, which --script-only keeps. */
        if (at == 0 || !importer->options->is_script_only || function->is_script || function->is_label) {
            sample.stack = profile_intern_stack(profile, sample.stack, frame);
            if (sample.stack == NO_INDEX)
                return false;
        }
        at += field.size + 1;
    }
    if (innermost != NO_INDEX)
        report_count_frame(importer->report, !is_bracketed(string_bytes(&profile->strings, innermost)), 0,
                           samples);
    importer->report->samples += samples;
    return vector_push(&profile->samples, sample);
}

static bool describe_profile(struct importer *importer)
{
    struct profile *profile = importer->profile;
    uint32_t title = profile_string(profile, text_base_name(importer->path));
    profile->title = title;
    profile->interval = NOMINAL_INTERVAL;
    profile->is_weighted = true;
    profile->weights_are_counts = !importer->options->weighs_by_period;
    profile->has_only_stacks = true;
    return vector_push(&profile->events,
                       (struct profile_event){.name = profile_string(profile, EVENT_NAME)}) &&
           vector_push(&profile->processes, (struct profile_process){.end_time = NO_TIME, .name = title}) &&
           vector_push(&profile->threads, (struct profile_thread){.end_time = NO_TIME, .name = title});
}

static int add_lines(struct importer *importer, struct error *err)
{
    struct collapsed_reader reader;
    struct collapsed_line line;
    bool ok = describe_profile(importer);
    collapsed_reader_open(&reader, importer->contents);
    while (ok && collapsed_reader_next(&reader, &line))
        ok = line.kind != COLLAPSED_STACK || add_line(importer, &line);
    report_doubt_unmarked_stacks(importer->report);
    report_add_event(importer->report, EVENT_NAME, importer->report->samples);
    if (!ok || importer->profile->strings.out_of_memory || importer->report->out_of_memory)
        return error_memory(err);
    if (importer->profile->samples.count == 0)
        return error_set(err, "no sample passes the filters");
    return importer->report->samples ? 0 : error_set(err, "holds no samples: every count is 0");
}

int import_collapsed(const char *path, struct bytes contents, const struct options *options,
                     struct profile *profile, struct report *report, struct error *err)
{
    struct importer importer = {
        .path = path, .contents = contents, .options = options, .profile = profile, .report = report};
    bool failed = settings_checks(options, err) || survey_counts(&importer, err) || add_lines(&importer, err);
    index_map_free(&importer.frame_by_spelling);
    index_map_free(&importer.module_by_name);
    return failed ? error_in_file(err, path) : 0;
}
