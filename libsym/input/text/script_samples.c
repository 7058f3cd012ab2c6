/* Moves the text's samples into the profile, and names what perf left unknown from the user's dumps and maps.
 */
#include <inttypes.h>
#include <sys/param.h>

#include "formats/base/text.h"
#include "libsym/input/text/script.h"
#include "libsym/model/event_choice.h"
#include "libsym/model/filter.h"
#include "libsym/resolve/frames.h"

enum {
    NOMINAL_INTERVAL = 1000000,
};

struct mover {
    struct script *script;
    struct session *session;
    struct profile *profile;
    uint32_t only_event;
    uint32_t
        *known; /* for each stack of lines, its raw stack plus one, if that is the same for every sample */
    location_list path;
};

static uint32_t process_of(const struct mover *mover, const struct script_sample *sample)
{
    return mover->session->processes.threads.items[sample->thread].process;
}

static const struct script_line *line_at(const struct mover *mover, uint32_t stack)
{
    return &mover->script->lines.items[mover->script->stacks.stacks.items[stack].frame];
}

/* The outermost frames of a -g chain may be junk, which shows no JIT code. */
static bool assume_code(struct mover *mover, const struct script_sample *sample)
{
    struct process_table *table = &mover->session->processes;
    struct process *process = &table->processes.items[process_of(mover, sample)];
    bool has_unknown = false;
    for (uint32_t stack = sample->stack; stack != NO_INDEX;
         stack = mover->script->stacks.stacks.items[stack].parent) {
        const struct script_line *line = line_at(mover, stack);
        has_unknown |= script_needs_name(line);
        process->has_anonymous_code |= has_unknown && (line->frame.module.size || stack == sample->stack);
        if (script_needs_name(line) &&
            !processes_assume_code(table, process_of(mover, sample), line->frame.address))
            return false;
    }
    process->maps_anonymous_code = process->has_anonymous_code;
    return true;
}

/* A text may be from any machine, so no file is looked for unasked. */
static int join_jit_files(struct mover *mover, struct error *err)
{
    const struct script *script = mover->script;
    struct jit_set *jit = &mover->session->jit;
    if (jit->files.count == 0 && jit->options->folders.count == 0)
        return 0;
    jit->is_bundled = true;
    jit->clock = (struct recording_clock){.has_times = script->has_times,
                                          .wall_start =
                                              nanoseconds_of(script->conversion->input->file.status.st_mtim)};
    bool ok = true;
    for (uint32_t i = 0; ok && i < script->samples.count; i++)
        ok = assume_code(mover, &script->samples.items[i]);
    if (!ok || !processes_index(&mover->session->processes))
        return error_memory(err);
    if (jit_set_match(jit, err))
        return -1;
    for (uint32_t i = 0; ok && i < script->samples.count; i++) {
        const struct script_sample *sample = &script->samples.items[i];
        ok = sample->stack == NO_INDEX || !script_needs_name(line_at(mover, sample->stack)) ||
             jit_set_observe(jit, process_of(mover, sample), sample->time,
                             line_at(mover, sample->stack)->frame.address);
    }
    return ok ? jit_set_align(jit, err) : error_memory(err);
}

/* A caller's address is that after its call, which may be the end of its code. */
static bool find_jit_code(struct mover *mover, const struct script_sample *sample, uint32_t stack,
                          uint32_t *location)
{
    const struct jit_set *jit = &mover->session->jit;
    uint64_t address = line_at(mover, stack)->frame.address - (stack != sample->stack);
    struct moment moment = moment_at(sample->time);
    struct jit_hit hit;
    if (!jit_set_find(jit, process_of(mover, sample), address, NULL, &moment, &hit))
        return false;
    uint32_t offset = (uint32_t)(address - jit_set_code(jit, hit)->address);
    *location = raw_stacks_location(&mover->session->raw, hit.is_guess ? LOCATION_JIT_GUESS : LOCATION_JIT,
                                    hit.file, pair_key(hit.code, offset), NULL);
    return true;
}

/* An inlined frame has the address of the frame that it is in. */
static bool is_inside_parent(const struct mover *mover, uint32_t stack)
{
    uint32_t parent = mover->script->stacks.stacks.items[stack].parent;
    const struct perfscript_frame *frame = &line_at(mover, stack)->frame;
    return frame->is_inlined && parent != NO_INDEX && line_at(mover, parent)->frame.address == frame->address;
}

/* Sets `raw_stack`, which starts as NO_INDEX. */
static bool build_stack(struct mover *mover, const struct script_sample *sample, uint32_t *raw_stack)
{
    const struct profile_stack *stacks = mover->script->stacks.stacks.items;
    struct raw_stacks *raw = &mover->session->raw;
    uint32_t stack = sample->stack;
    for (mover->path.count = 0; stack != NO_INDEX && !mover->known[stack]; stack = stacks[stack].parent) {
        if (!vector_push(&mover->path, stack))
            return false;
    }
    *raw_stack = stack == NO_INDEX ? NO_INDEX : mover->known[stack] - 1;
    bool varies = false;
    for (uint32_t i = mover->path.count; i-- > 0;) {
        stack = mover->path.items[i];
        bool is_sought = mover->session->jit.files.count && script_needs_name(line_at(mover, stack));
        bool is_inside = is_inside_parent(mover, stack);
        if (is_inside && mover->session->options->native.skips_dwarf)
            continue;
        uint32_t location;
        if (!is_sought || !find_jit_code(mover, sample, stack, &location))
            location = script_locate_line(mover->script, stacks[stack].frame,
                                          is_inside ? raw->stacks.items[*raw_stack].frame : NO_INDEX);
        *raw_stack = location == NO_INDEX ? NO_INDEX : raw_stacks_intern(raw, *raw_stack, location);
        if (*raw_stack == NO_INDEX)
            return false;
        varies |= is_sought;
        mover->known[stack] = varies ? 0 : *raw_stack + 1;
    }
    return true;
}

/* 0 if the event's periods vary. */
static uint64_t fixed_period(const struct script *script, uint32_t event)
{
    uint64_t period = 0;
    for (uint32_t i = 0; i < script->samples.count; i++) {
        const struct script_sample *sample = &script->samples.items[i];
        if (sample->event == event && period && sample->period != period)
            return 0;
        period = sample->event == event ? sample->period : period;
    }
    return period;
}

static bool add_events(struct mover *mover)
{
    const struct script *script = mover->script;
    for (uint32_t i = 0; i < script->events.count; i++) {
        const char *name = script->events.items[i].name;
        bool is_clock = text_starts_with(name, "cpu-clock") || text_starts_with(name, "task-clock");
        struct profile_event event = {profile_string(mover->profile, name), is_clock && script->has_periods,
                                      .period = is_clock ? 0 : fixed_period(script, i)};
        if ((mover->only_event == NO_INDEX || mover->only_event == i) &&
            !vector_push(&mover->profile->events, event))
            return false;
    }
    return true;
}

static bool add_sample(struct mover *mover, const struct script_sample *text)
{
    struct profile *profile = mover->profile;
    const struct options *options = mover->session->options;
    struct profile_sample sample = {
        .time = text->time,
        .weight = options->weighs_by_period && text->period ? text->period : 1,
        .thread = text->thread,
        .event = mover->only_event == NO_INDEX ? text->event : 0,
        .thread_name = text->thread_name,
    };
    if ((mover->only_event != NO_INDEX && text->event != mover->only_event) ||
        !filter_keeps_sample(&options->filter, profile, profile->start_time, &sample))
        return true;
    struct profile_event *event = &profile->events.items[sample.event];
    if (event->counts_nanoseconds) {
        sample.cpu_microseconds = (uint32_t)MIN(text->period / 1000, UINT32_MAX);
        profile->interval = event->interval = text->period;
    }
    profile->is_weighted |= sample.weight != 1;
    return build_stack(mover, text, &sample.stack) && vector_push(&profile->samples, sample);
}

static bool move_samples(struct mover *mover)
{
    struct profile *profile = mover->profile;
    const struct script *script = mover->script;
    struct bytes contents = script->conversion->input->file.bytes;
    profile->title = profile_string(profile, text_base_name(script->conversion->input->path));
    profile->command_line = string_intern(&profile->strings, perfscript_fact(contents, "cmdline"));
    profile->architecture = string_intern(&profile->strings, perfscript_fact(contents, "arch"));
    profile->processor = string_intern(&profile->strings, perfscript_fact(contents, "cpudesc"));
    profile->start_time = script->samples.items[0].time;
    profile->weights_are_counts = !mover->session->options->weighs_by_period || !script->has_periods;
    bool ok = add_events(mover) && processes_copy_to_profile(&mover->session->processes, profile);
    for (uint32_t i = 0; ok && i < script->samples.count; i++)
        ok = add_sample(mover, &script->samples.items[i]);
    profile->interval = profile->interval ? profile->interval : NOMINAL_INTERVAL;
    return ok && raw_stacks_count(&mover->session->raw, profile) && resolve_stacks(mover->session, profile);
}

static int check_options(const struct script *script, const struct options *options, struct error *err)
{
    if (!script->has_times && (options->filter.from || options->filter.has_until))
        return error_set(err, "has no times to choose samples by");
    return options->adds_off_cpu ? error_set(err, "is text, and blocked time is added only from a recording")
                                 : 0;
}

int script_to_profile(struct conversion *conversion, struct error *err)
{
    struct script *script = conversion->state;
    struct session *session = &conversion->session;
    struct mover mover = {script, session, .profile = conversion->profile};
    if (check_options(script, session->options, err) ||
        event_choice_pick(script->events.items, script->events.count, &session->options->filter,
                          session->report, &mover.only_event, err))
        return error_in_file(err, conversion->input->path);
    if (join_jit_files(&mover, err))
        return -1;
    mover.known = calloc((size_t)script->stacks.stacks.count + 1, sizeof *mover.known);
    bool ok = mover.known && move_samples(&mover);
    free(mover.known);
    vector_free(&mover.path);
    jit_report_guesses(session->report, session->raw.guessed_samples, mover.profile->samples.count);
    return ok ? 0 : error_memory(err);
}
