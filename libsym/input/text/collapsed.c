/* Moves collapsed stacks into the profile model, and tells each frame's kind from its spelling. */
#include "libsym/input/text/collapsed.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "formats/base/text.h"
#include "formats/collapsed/read.h"
#include "libsym/jit/names.h"
#include "libsym/model/filter.h"

#define LARGEST_TOTAL 9e18L

enum {
    MOST_DECIMALS = 9,
    MARK_SIZE = 4,
    NOMINAL_INTERVAL = 1000000,
    LONGEST_QUOTE = 40,
};

struct importer {
    const struct options *options;
    struct profile *profile;
    struct index_map frame_by_spelling;
    struct index_map module_by_name;
};

static int choose_scale(struct conversion *conversion, long double total, unsigned needed, struct error *err)
{
    if (total > LARGEST_TOTAL)
        return error_set(err, "its counts add up to more than %.0Lg", LARGEST_TOTAL);
    unsigned decimals = MIN(needed, MOST_DECIMALS);
    while (total * powl(10, decimals) > LARGEST_TOTAL)
        decimals--;
    if (decimals < needed)
        report_note(conversion->session.report, "%s: counts are rounded to %u decimals",
                    conversion->input->path, decimals);
    conversion->profile->weight_decimals = decimals;
    return 0;
}

static int survey_counts(struct conversion *conversion, struct error *err)
{
    struct collapsed_reader reader = {.in = cursor_over(conversion->input->file.bytes, false)};
    struct collapsed_line line;
    long double total = 0;
    unsigned decimals = 0;
    uint64_t stacks = 0;
    uint64_t pairs = 0;
    uint64_t skipped = 0;
    uint64_t first_skipped = 0;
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
        conversion->sample_count += (uint64_t)fminl(ceill(line.count), LARGEST_TOTAL);
        decimals = MAX(decimals, line.decimals);
    }
    if (stacks > 1 && pairs == stacks)
        return error_set(err, "every line ends in two numbers, as in a difference of two profiles; give each "
                              "profile as a file of its own, with one count a line");
    if (skipped)
        report_warn(conversion->session.report, WARNING_STACKS_DAMAGED,
                    "%s: skipped %" PRIu64 " %s a stack and a count, the first at line %" PRIu64,
                    conversion->input->path, skipped,
                    text_plural(skipped, "line that is not", "lines that are not"), first_skipped);
    if (conversion->sample_count == 0)
        return error_set(err, "holds no samples: every count is 0");
    return choose_scale(conversion, total, decimals, err);
}

int collapsed_open(struct conversion *conversion, struct error *err)
{
    return survey_counts(conversion, err) ? error_in_file(err, conversion->input->path) : 0;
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
    function->is_unnamed = true;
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
    function->module = index_map_intern(&importer->module_by_name, module.name, 0, &profile->modules, module);
    return function->module != NO_INDEX;
}

static bool describe_label(struct bytes name, struct profile_function *function)
{
    function->is_label = profile_is_own_label(name, &function->category);
    return function->is_label;
}

/* py-spy writes `name (file.py:line)`, or leaves the line out. */
static bool is_py_spy_frame(struct bytes name)
{
    return bytes_end_with(name, ")") && memmem(name.data, name.size, " (", 2) &&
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
    struct profile_frame frame = {0};
    struct profile_function function = {
        .name = string_intern(&profile->strings, name), .module = NO_INDEX, .category = CATEGORY_NATIVE};
    if (profile_is_elision(profile_text(profile, function.name)))
        function.is_label = true;
    else if (!is_bracketed(name))
        describe_code(profile, name, mark == 'j', &function, &frame);
    else if (!describe_label(name, &function) && !describe_unnamed(importer, name, &function))
        return NO_INDEX;
    if (mark == 'k')
        function.category = CATEGORY_KERNEL;
    else if (mark == 'j' && is_bracketed(name))
        function.category = CATEGORY_JIT;
    /* It is written back as it came. */
    function.spelling = spelling == function.name && !function.is_unnamed ? EMPTY_STRING : spelling;
    function.has_arguments = false;
    return profile_intern_call(profile, &function, frame);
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

static struct bytes first_field(struct bytes stack)
{
    const uint8_t *end = memchr(stack.data, ';', stack.size);
    return end ? bytes_of(stack.data, (size_t)(end - stack.data)) : stack;
}

static bool add_line(struct importer *importer, const struct collapsed_line *line, long double scale)
{
    struct profile *profile = importer->profile;
    struct profile_sample sample = {
        .time = (uint64_t)profile->samples.count * NOMINAL_INTERVAL,
        .weight = (uint64_t)roundl(line->count * scale),
        .stack = NO_INDEX,
        .thread_name = string_intern(&profile->strings, first_field(line->stack)),
    };
    if (!filter_keeps_sample(&importer->options->filter, profile, 0, &sample) ||
        (importer->options->filter.is_on_cpu && bytes_end_with(line->stack, BLOCKED_LABEL)))
        return true;
    for (size_t at = 0; at <= line->stack.size;) {
        struct bytes field = first_field(bytes_of(line->stack.data + at, line->stack.size - at));
        uint32_t frame = find_frame(importer, field);
        sample.stack = frame == NO_INDEX ? NO_INDEX : profile_intern_stack(profile, sample.stack, frame);
        if (sample.stack == NO_INDEX)
            return false;
        at += field.size + 1;
    }
    sample.thread_name = EMPTY_STRING; /* the field is a frame now */
    return vector_push(&profile->samples, sample);
}

static bool describe_profile(struct profile *profile, const char *path, const struct options *options)
{
    uint32_t title = profile_string(profile, text_base_name(path));
    profile->title = title;
    profile->interval = NOMINAL_INTERVAL;
    profile->is_weighted = true;
    profile->weights_are_counts = !options->weighs_by_period;
    profile->has_only_stacks = true;
    return vector_push(&profile->processes, (struct profile_process){.end_time = NO_TIME, .name = title}) &&
           vector_push(&profile->threads, (struct profile_thread){.end_time = NO_TIME, .name = title});
}

int collapsed_to_profile(struct conversion *conversion, struct error *err)
{
    struct importer importer = {.options = conversion->session.options, .profile = conversion->profile};
    long double scale = powl(10, importer.profile->weight_decimals);
    struct collapsed_reader reader = {.in = cursor_over(conversion->input->file.bytes, false)};
    struct collapsed_line line;
    bool ok = describe_profile(importer.profile, conversion->input->path, importer.options);
    while (ok && collapsed_reader_next(&reader, &line))
        ok = line.kind != COLLAPSED_STACK || add_line(&importer, &line, scale);
    index_map_free(&importer.frame_by_spelling);
    index_map_free(&importer.module_by_name);
    return ok ? 0 : error_memory(err);
}
