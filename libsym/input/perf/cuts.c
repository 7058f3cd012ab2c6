/* A stack copy is limited in bytes, and -g in frames. So the cut stacks are measured in both, and the other
 * way of recording is advised only where it would reach further. */
#include "libsym/input/perf/stacks.h"

#include <inttypes.h>
#include <sys/param.h>

#include "formats/base/text.h"
#include "libsym/native/frame_size.h"
#include "libsym/unwind/go_code.h"

#define CHAIN_LIMIT_SETTING "kernel.perf_event_max_stack"

enum {
    /* Start-up code and deep imports cut a few stacks in any recording. */
    CUT_PERCENT_WORTH_A_WARNING = 5,
    LARGEST_COPY_SIZE = 65528,
    DEFAULT_CHAIN_LIMIT = 127,
};

/* The user frames of a raw stack that hangs under the cut in hand. */
struct shape {
    bool is_cut;
    uint32_t frames;
    uint32_t culprit; /* the location to blame, or NO_INDEX */
    uint64_t bytes;   /* at least; measured only for CUT_CHAIN_TOO_DEEP */
};

/* The samples that were cut for one reason. */
struct cut {
    struct recording *recording;
    struct report *report;
    const struct raw_stacks *raw;
    enum cut_reason reason;
    uint64_t frames; /* these two are means */
    uint64_t bytes;
    const struct location *culprit; /* in the code that is blamed most often, or NULL */
};

struct blame {
    uint64_t samples;
    uint32_t location;
};

/* NULL if there is none. */
static struct binary *binary_at(const struct cut *cut, const struct location *location)
{
    return location->kind == LOCATION_MODULE
               ? modules_binary(&cut->recording->session->modules, location->owner)
               : NULL;
}

static bool lacks_frame_pointer(const struct location *location)
{
    return location->rule && !unwind_rule_keeps_frame_pointer(location->rule);
}

/* A full copy is blamed on a caller that -g could not pass, and other cuts on the outermost frame. */
static struct shape extend_shape(const struct cut *cut, struct shape shape, const struct profile_stack *stack)
{
    const struct location *location = &cut->raw->locations.items[stack->frame];
    if (!shape.is_cut || !location_is_user_code(location, &cut->recording->session->modules))
        return shape;
    uint32_t caller = cut->raw->stacks.items[stack->parent].frame;
    if (cut->reason != CUT_COPY_TOO_SMALL && shape.frames == 0)
        shape.culprit = stack->frame;
    if (cut->reason == CUT_COPY_TOO_SMALL && lacks_frame_pointer(&cut->raw->locations.items[caller]))
        shape.culprit = caller;
    shape.frames++;
    if (cut->reason == CUT_CHAIN_TOO_DEEP)
        shape.bytes += frame_size_at_least(binary_at(cut, location), location->address);
    return shape;
}

/* `blames` has a row for each module, then one for all other code, and then one for stacks with no culprit.
 */
static void add_up_shapes(struct cut *cut, const struct profile *profile, const struct shape *shapes,
                          struct blame *blames)
{
    uint32_t modules = cut->recording->session->modules.modules.count;
    const struct location *locations = cut->raw->locations.items;
    struct blame *worst = blames;
    uint64_t samples = 0;
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        uint32_t stack = profile->samples.items[i].stack;
        if (stack == NO_INDEX || !shapes[stack].is_cut)
            continue;
        samples++;
        cut->frames += shapes[stack].frames;
        cut->bytes += shapes[stack].bytes;
        uint32_t culprit = shapes[stack].culprit;
        struct blame *blame = &blames[modules + 1];
        if (culprit != NO_INDEX)
            blame = &blames[locations[culprit].kind == LOCATION_MODULE ? locations[culprit].owner : modules];
        if (blame->samples++ == 0 ||
            (culprit != NO_INDEX && locations[culprit].hits > locations[blame->location].hits))
            blame->location = culprit;
        worst = blame->samples > worst->samples ? blame : worst;
    }
    cut->frames /= MAX(samples, 1);
    cut->bytes /= MAX(samples, 1);
    cut->culprit = worst->location == NO_INDEX ? NULL : &locations[worst->location];
}

static bool measure_cut(struct cut *cut, const struct profile *profile, uint32_t root)
{
    const stack_list *stacks = &cut->raw->stacks;
    struct shape *shapes = calloc((size_t)stacks->count + 1, sizeof *shapes);
    struct blame *blames = calloc((size_t)cut->recording->session->modules.modules.count + 2, sizeof *blames);
    bool ok = shapes && blames;
    for (uint32_t i = 0; ok && i < stacks->count; i++) {
        const struct profile_stack *stack = &stacks->items[i];
        shapes[i] = stack->parent == NO_INDEX
                        ? (struct shape){.is_cut = stack->frame == root, .culprit = NO_INDEX}
                        : extend_shape(cut, shapes[stack->parent], stack);
    }
    if (ok)
        add_up_shapes(cut, profile, shapes, blames);
    free(shapes);
    free(blames);
    return ok;
}

static const char *culprit_name(const struct cut *cut)
{
    const struct recording *recording = cut->recording;
    uint32_t owner = cut->culprit->owner;
    switch (cut->culprit->kind) {
    case LOCATION_MODULE:
        return recording->session->modules.modules.items[owner].path;
    case LOCATION_JIT:
    case LOCATION_JIT_GUESS:
        return report_format(cut->report, "the JIT code of %s",
                             recording->session->jit.files.items[owner].path);
    case LOCATION_ANONYMOUS:
        return report_format(cut->report, "the JIT code of pid %d",
                             recording->session->processes.processes.items[owner].facts.pid);
    default:
        return "code that the recording has no mapping for";
    }
}

static const char *with_largest_copy(const struct cut *cut)
{
    return perf_record_command_with(&cut->recording->file.features, "--call-graph dwarf,65528", cut->report);
}

static const char *with_frame_pointers(const struct cut *cut)
{
    return perf_record_command_with(&cut->recording->file.features, "--call-graph fp", cut->report);
}

static const char *explain_largest_copy(const struct cut *cut, uint32_t chain_limit)
{
    if (cut->frames >= chain_limit)
        return report_format(
            cut->report,
            "No option of perf reaches further: the kernel follows at most %" PRIu32
            " frame pointers, unless root raises " CHAIN_LIMIT_SETTING "%s",
            chain_limit,
            cut->culprit ? report_format(cut->report, ", and %s keeps none", culprit_name(cut)) : "");
    if (cut->culprit)
        return report_format(cut->report,
                             "No option of perf reaches further while %s keeps no frame pointers. Built with "
                             "-fno-omit-frame-pointer, it gives up to %" PRIu32 " frames with: %s",
                             culprit_name(cut), chain_limit, with_frame_pointers(cut));
    return report_format(cut->report,
                         "Their code keeps frame pointers, which give up to %" PRIu32
                         " frames, and no other option reaches further. Record with: %s",
                         chain_limit, with_frame_pointers(cut));
}

static const char *explain_small_copy(const struct cut *cut)
{
    const struct perf_file *file = &cut->recording->file;
    uint32_t size = 0;
    uint32_t chain_limit = 0;
    for (uint32_t i = 0; i < file->events.count; i++) {
        size = size ? size : file->events.items[i].user_stack_size;
        chain_limit = MAX(chain_limit, file->events.items[i].call_chain_limit);
    }
    if (size < LARGEST_COPY_SIZE)
        return report_format(cut->report,
                             ", because perf copied only %" PRIu32 " bytes of each. Record with: %s", size,
                             with_largest_copy(cut));
    return report_format(
        cut->report, ", because the most that perf can copy holds only about %" PRIu64 " frames of them. %s",
        cut->frames, explain_largest_copy(cut, MAX(chain_limit, DEFAULT_CHAIN_LIMIT)));
}

static const char *explain_deep_chain(const struct cut *cut)
{
    if (cut->bytes >= LARGEST_COPY_SIZE)
        return report_format(
            cut->report,
            " at the kernel's limit on frames. No option of perf reaches further: those frames "
            "fill %" PRIu64 " KiB, and it copies at most 64. Root can raise " CHAIN_LIMIT_SETTING,
            cut->bytes / 1024);
    return report_format(cut->report,
                         " at the kernel's limit on frames, which root can raise as " CHAIN_LIMIT_SETTING
                         ". A copy of the stack holds up to %" PRIu64
                         " frames like these, and no other option reaches further. Record with: %s",
                         cut->frames * LARGEST_COPY_SIZE / MAX(cut->bytes, 1), with_largest_copy(cut));
}

/* The other way of recording would stop there too, so only the code can change. */
static const char *explain_missing_rules(const struct cut *cut, const char *flag)
{
    const char *cure =
        cut->culprit->kind == LOCATION_MODULE
            ? report_format(cut->report, "compile that code with %s, or mend it if it is assembly", flag)
            : "the runtime has to give it one of them";
    return report_format(cut->report,
                         " in %s, at code with neither usable unwind rules nor a frame pointer. No option of "
                         "perf helps: %s",
                         culprit_name(cut), cure);
}

static const char *explain_lost_frame_pointer(const struct cut *cut)
{
    if (cut->culprit && cut->culprit->has_binary && !cut->culprit->rule)
        return explain_missing_rules(cut, "-fno-omit-frame-pointer");
    return report_format(
        cut->report, ", because -g needs frame pointers and %s was built without. Record with: %s",
        cut->culprit && cut->culprit->has_binary ? culprit_name(cut) : "the code", with_largest_copy(cut));
}

static bool is_foreign(const struct cut *cut)
{
    const struct binary *binary = binary_at(cut, cut->culprit);
    return (binary ? binary->elf.architecture : cut->recording->session->architecture) == ARCHITECTURE_OTHER;
}

static const char *explain_failed_unwinding(const struct cut *cut)
{
    const struct binary *binary = binary_at(cut, cut->culprit);
    if (binary && binary_is_symbol_file(binary))
        return report_format(
            cut->report,
            " in %s, since a symbol file or an index is not used to unwind. Put the binary, which "
            "may be stripped, beside that file",
            culprit_name(cut));
    if (!cut->culprit || is_foreign(cut))
        return report_format(
            cut->report,
            ", because only the stack copies of x86 and 64-bit Arm programs are unwound. If the "
            "code keeps frame pointers, record with: %s",
            with_frame_pointers(cut));
    if (!cut->culprit->rule)
        return explain_missing_rules(cut, "-fasynchronous-unwind-tables");
    if (go_code_switches_stacks(cut->culprit->rule))
        return report_format(
            cut->report,
            " in %s, where Go's runtime switches stacks, since perf copies only one stack. Frame "
            "pointers lead back to the goroutine. Record with: %s",
            culprit_name(cut), with_frame_pointers(cut));
    return report_format(
        cut->report,
        " in %s, whose unwind rules lead to no caller there, as when code switches stacks or "
        "its rules are wrong",
        culprit_name(cut));
}

/* Advice rests on unwind rules, which the indexes of a compact bundle do not hold. */
static bool has_lost_its_rules(const struct recording *recording)
{
    const struct module_table *table = &recording->session->modules;
    for (uint32_t i = 0; i < table->modules.count; i++) {
        const struct binary *binary = table->modules.items[i].binary;
        if (binary && binary->had_unwind_table)
            return true;
    }
    return false;
}

static const struct {
    enum warning_code code;
    const char *cause;
} bare_causes[CUT_REASON_COUNT] = {
    [CUT_COPY_TOO_SMALL] = {WARNING_STACK_COPY_TOO_SMALL, "where their copies ended"},
    [CUT_CHAIN_TOO_DEEP] = {WARNING_CALL_CHAIN_TOO_DEEP, "at the kernel's limit on frames"},
    [CUT_NO_FRAME_POINTER] = {WARNING_NO_FRAME_POINTERS, "in code without frame pointers"},
    [CUT_UNWIND_FAILED] = {WARNING_UNWIND_FAILED, "in code whose caller was not found"},
};

static void advise_on_cut(const struct cut *cut, double percent)
{
    const char *share = report_format(cut->report, "%.1f%% of stacks are cut short", percent);
    if (bare_causes[cut->reason].cause && has_lost_its_rules(cut->recording))
        report_warn(cut->report, bare_causes[cut->reason].code,
                    "%s %s. A compact bundle cannot tell what would help; its recording can", share,
                    bare_causes[cut->reason].cause);
    else if (cut->reason == CUT_COPY_TOO_SMALL)
        report_warn(cut->report, WARNING_STACK_COPY_TOO_SMALL, "%s%s", share, explain_small_copy(cut));
    else if (cut->reason == CUT_CHAIN_TOO_DEEP)
        report_warn(cut->report, WARNING_CALL_CHAIN_TOO_DEEP, "%s%s", share, explain_deep_chain(cut));
    else if (cut->reason == CUT_BRANCHES_TOO_FEW)
        report_warn(cut->report, WARNING_CALL_CHAIN_TOO_DEEP,
                    "%s, because the processor keeps only its latest calls. Record with: %s", share,
                    with_largest_copy(cut));
    else if (cut->reason == CUT_NO_FRAME_POINTER)
        report_warn(cut->report, WARNING_NO_FRAME_POINTERS, "%s%s", share, explain_lost_frame_pointer(cut));
    else if (cut->reason == CUT_UNWIND_FAILED)
        report_warn(cut->report, WARNING_UNWIND_FAILED, "%s%s", share, explain_failed_unwinding(cut));
    else if (cut->reason == CUT_COPY_FAILED)
        report_note(cut->report, "%s, because the kernel could not read them, as during an exec or an exit",
                    share);
}

bool perf_advise_on_cuts(struct recording *recording, const struct profile *profile)
{
    const struct raw_stacks *raw = &recording->session->raw;
    for (uint32_t i = 0; i < raw->locations.count; i++) {
        const struct location *location = &raw->locations.items[i];
        double percent = text_percent(location->hits, profile->samples.count);
        if (location->kind != LOCATION_CUT || percent < CUT_PERCENT_WORTH_A_WARNING)
            continue;
        struct cut cut = {recording, recording->report, raw, .reason = location->owner};
        if (!measure_cut(&cut, profile, i))
            return false;
        advise_on_cut(&cut, percent);
    }
    return true;
}
