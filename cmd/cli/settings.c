/* The tables of shared options, and the parsing of their values. */
#include "cmd/cli/settings.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "formats/base/parallel.h"

#define FIELD(member) offsetof(struct settings, member)
#define LONGEST_TIME_IN_SECONDS 1e9

static const char *add_ids(void *field, const char *value)
{
    id_list *ids = field;
    for (;; value++) {
        long long id;
        if (!option_read_integer(&value, 0, INT32_MAX, &id) || (*value && *value != ',') ||
            !vector_push(ids, (int32_t)id))
            return "a number, or several with commas between";
        if (!*value)
            return NULL;
    }
}

static const char *set_time_range(void *field, const char *value)
{
    static const char wanted[] = "FROM,TO in seconds, in that order; either may be left out";
    struct sample_filter *filter = field;
    double from = 0;
    double until = LONGEST_TIME_IN_SECONDS;
    if ((*value != ',' && !option_read_real(&value, LONGEST_TIME_IN_SECONDS, &from)) || *value++ != ',')
        return wanted;
    filter->has_until = *value != '\0';
    if ((filter->has_until && !option_read_real(&value, LONGEST_TIME_IN_SECONDS, &until)) || *value ||
        until < from)
        return wanted;
    filter->from = (uint64_t)llround(from * 1e9);
    filter->until = (uint64_t)llround(until * 1e9);
    return NULL;
}

static const char *set_weight(void *field, const char *value)
{
    bool is_period = strcmp(value, "period") == 0;
    *(bool *)field = is_period;
    return is_period || strcmp(value, "samples") == 0 ? NULL : "samples or period";
}

static const char *set_clock_offset(void *field, const char *value)
{
    struct jit_options *jit = field;
    long long offset;
    if (!option_read_integer(&value, INT64_MIN, INT64_MAX, &offset) || *value)
        return "a whole number of nanoseconds";
    jit->has_clock_offset = true;
    jit->clock_offset = offset;
    return NULL;
}

static const char *set_layout(void *field, const char *value)
{
    for (enum jit_layout layout = JIT_LAYOUT_STANDARD; layout <= JIT_LAYOUT_WIDE_TID; layout++) {
        if (strcmp(value, jit_layout_name(layout)) == 0) {
            *(enum jit_layout *)field = layout;
            return NULL;
        }
    }
    return "standard or wide-tid";
}

static const char *set_percentage(void *field, const char *value)
{
    bool is_valid = option_read_real(&value, 100, field) && (!*value || strcmp(value, "%") == 0);
    return is_valid ? NULL : "a percentage from 0 to 100";
}

static const char *allow_warnings(void *field, const char *value)
{
    bool *allowed = field;
    for (;; value++) {
        char name[64];
        size_t length = strcspn(value, ",");
        snprintf(name, sizeof name, "%.*s", (int)MIN(length, sizeof name), value);
        enum warning_code code;
        if (!warning_from_name(name, &code))
            return "a warning's code, as shown in brackets";
        allowed[code] = true;
        value += length;
        if (!*value)
            return NULL;
    }
}

static const char *add_prefix(void *field, const char *value)
{
    return strchr(value, '=') ? option_add_text(field, value) : "two folders, as OLD=NEW";
}

static const char *set_jobs(void *field, const char *value)
{
    long long jobs;
    if (!option_read_integer(&value, 1, INT32_MAX, &jobs) || *value)
        return "a number from 1 up";
    *(unsigned *)field = (unsigned)MIN(jobs, MAX_JOBS);
    return NULL;
}

const struct option_spec settings_output[] = {
    {"output", 'o', "FILE", "- is stdout; gzip if the name ends in .gz", option_set_text, FIELD(output)},
    {0},
};

const struct option_spec settings_jit[] = {
    {"jit-dir", 0, "DIR", "look there too for jitdumps and perf maps", option_add_text,
     FIELD(options.jit.folders)},
    {"clock-offset", 0, "NS", "add this to every dump's times", set_clock_offset, FIELD(options.jit)},
    {"jit-layout", 0, "LAYOUT", "read every dump as standard or wide-tid", set_layout,
     FIELD(options.jit.layout)},
    {0},
};

const struct option_spec settings_symbols[] = {
    {"symbol-dir", 0, "DIR", "look there too for binaries and debug files", option_add_text,
     FIELD(options.native.symbol_folders)},
    {"sysroot", 0, "DIR", "look for the recorded paths below this folder", option_set_text,
     FIELD(options.native.sysroot)},
    {"symbol-cache", 0, "DIR", "keep and use indexes of symbols there; also " SYMBOL_CACHE_VARIABLE,
     option_set_text, FIELD(options.native.symbol_cache.path)},
    {"debuginfod", 0, NULL, "ask the servers in DEBUGINFOD_URLS", option_set_flag,
     FIELD(options.native.uses_debuginfod)},
    {"no-inline", 0, NULL, "symbol tables only: no inline frames or lines", option_set_flag,
     FIELD(options.native.skips_dwarf)},
    {0},
};

const struct option_spec settings_kernel[] = {
    {"kallsyms", 0, "FILE", "the recorded kernel's symbols", option_set_text, FIELD(options.native.kallsyms)},
    {0},
};

const struct option_spec settings_samples[] = {
    {"merge", 0, NULL, "take several recordings or profiles as one", option_set_flag,
     FIELD(options.merges_inputs)},
    {"event", 0, "NAME", "only this event", option_set_text, FIELD(options.filter.event)},
    {"only-pid", 0, "N", "only this process", add_ids, FIELD(options.filter.pids)},
    {"only-tid", 0, "N", "only this thread", add_ids, FIELD(options.filter.tids)},
    {"only-comm", 0, "TEXT", "only threads whose name contains this", option_add_text,
     FIELD(options.filter.thread_names)},
    {"time", 0, "FROM,TO", "only these seconds after the first sample", set_time_range,
     FIELD(options.filter)},
    {"on-cpu", 0, NULL, "leave out samples that used no CPU", option_set_flag,
     FIELD(options.filter.is_on_cpu)},
    {"off-cpu", 0, NULL, "add the time that threads were blocked", option_set_flag,
     FIELD(options.adds_off_cpu)},
    {"weight", 0, "samples|period", "what a sample counts as (default: samples)", set_weight,
     FIELD(options.weighs_by_period)},
    {0},
};

const struct option_spec settings_stacks[] = {
    {"script-only", 0, NULL, "only Python, JavaScript and other script frames", option_set_flag,
     FIELD(options.is_script_only)},
    {"tidy", 0, NULL, "drop the runtime's dispatch and start-up frames", option_set_flag,
     FIELD(options.is_tidy)},
    {"focus", 0, "TEXT", "only stacks through a function whose name contains this, from there on",
     option_set_text, FIELD(options.focus)},
    {"merge-threads", 0, NULL, "one root for the threads of a process", option_set_flag,
     FIELD(options.merges_threads)},
    {0},
};

const struct option_spec settings_sources[] = {
    {"sources", 0, "DIR", "show the text of source files that lie below this folder", option_add_text,
     FIELD(options.sources.folders)},
    {"source-prefix", 0, "OLD=NEW", "look below NEW for source files that were built below OLD", add_prefix,
     FIELD(options.sources.prefixes)},
    {0},
};

const struct option_spec settings_profile_checks[] = {
    {"min-resolved", 0, "PERCENT", "exit 3 if fewer user-space frames have names", set_percentage,
     FIELD(min_resolved)},
    {0},
};

const struct option_spec settings_checks[] = {
    {"strict", 0, NULL, "exit 3 on any warning", option_set_flag, FIELD(is_strict)},
    {"allow", 0, "CODE", "but not on this one", allow_warnings, FIELD(allowed)},
    {"report", 0, "FILE", "write the summary as JSON", option_set_text, FIELD(report)},
    {0},
};

const struct option_spec settings_general[] = {
    {"jobs", 'j', "N", "threads to use (default: one a processor)", set_jobs, FIELD(options.jobs)},
    {"quiet", 'q', NULL, "print only errors", option_set_flag, FIELD(is_quiet)},
    {"verbose", 'v', NULL, "list each path that is tried", option_set_flag, FIELD(is_verbose)},
    {"help", 'h', NULL, "show this help", option_set_flag, FIELD(wants_help)},
    {"version", 0, NULL, "show the version", option_set_flag, FIELD(wants_version)},
    {0},
};

void settings_free(struct settings *settings)
{
    vector_free(&settings->paths);
    vector_free(&settings->options.sources.folders);
    vector_free(&settings->options.sources.prefixes);
    vector_free(&settings->options.jit.folders);
    vector_free(&settings->options.native.symbol_folders);
    vector_free(&settings->options.filter.pids);
    vector_free(&settings->options.filter.tids);
    vector_free(&settings->options.filter.thread_names);
}
