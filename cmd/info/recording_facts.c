/* The facts of a recording: its origin, events, processes and modules. */
#include <time.h>

#include "cmd/info/facts.h"
#include "formats/base/json.h"
#include "formats/base/sort.h"
#include "formats/base/text.h"
#include "libsym/input/firefox/naming.h"
#include "libsym/input/perf/recording.h"

static void add_if_known(cJSON *entry, const char *key, const char *text)
{
    if (text && *text)
        json_add_text(entry, key, text);
}

static void add_seconds(cJSON *entry, const char *key, uint64_t time, uint64_t zero)
{
    cJSON_AddNumberToObject(entry, key, (double)time_difference(time, zero) / 1e9);
}

static const char *clock_name(const struct perf_event *event, struct report *report)
{
    static const char *const names[] = {
        [CLOCK_REALTIME] = "realtime",
        [CLOCK_MONOTONIC] = "monotonic",
        [CLOCK_MONOTONIC_RAW] = "monotonic_raw",
        [CLOCK_BOOTTIME] = "boottime",
        [CLOCK_TAI] = "tai",
    };
    if (!event->has_clock_id)
        return "perf";
    if ((uint32_t)event->clock_id < COUNT_OF(names) && names[event->clock_id])
        return names[event->clock_id];
    return report_format(report, "clock %d", event->clock_id);
}

static const char *stack_kind(const struct perf_event *event)
{
    if (event->is_unwound)
        return "unwound";
    if (event->sample_fields & SAMPLE_USER_STACK)
        return "dwarf";
    if ((event->sample_fields & SAMPLE_BRANCH_STACK) && (event->branch_fields & BRANCH_CALL_STACK))
        return "lbr";
    return event->sample_fields & SAMPLE_CALL_CHAIN ? "fp" : "none";
}

static void add_events(cJSON *list, const struct recording *recording)
{
    for (uint32_t i = 0; i < recording->file.events.count; i++) {
        const struct perf_event *event = &recording->file.events.items[i];
        cJSON *entry = json_append_object(list);
        add_if_known(entry, "name", event->name);
        json_add_count(entry, "samples", recording->event_samples[i]);
        json_add_count(entry, event->has_frequency ? "frequency" : "period", event->period_or_frequency);
        cJSON_AddStringToObject(entry, "stacks", stack_kind(event));
        if (event->sample_fields & SAMPLE_USER_STACK)
            json_add_count(entry, "stack_copy_bytes", event->user_stack_size);
    }
}

/* The first sample, as for --time; without one, the first process to start. */
static uint64_t time_zero(const struct recording *recording)
{
    if (recording->samples.count)
        return recording->samples.items[0].time;
    for (uint32_t i = 0; i < recording->session->processes.processes.count; i++) {
        if (recording->session->processes.processes.items[i].facts.start_time)
            return recording->session->processes.processes.items[i].facts.start_time;
    }
    return 0;
}

static void add_process(cJSON *entry, const struct session *session, uint32_t index, uint32_t threads,
                        uint64_t zero)
{
    const struct process_table *table = &session->processes;
    const struct process *process = &table->processes.items[index];
    cJSON_AddNumberToObject(entry, "pid", process->facts.pid);
    json_add_text(entry, "name", string_text(table->strings, process->facts.name));
    json_add_count(entry, "threads", threads);
    json_add_count(entry, "samples", process->samples);
    if (process->facts.start_time)
        add_seconds(entry, "start_s", process->facts.start_time, zero);
    if (process->facts.end_time != NO_TIME)
        add_seconds(entry, "end_s", process->facts.end_time, zero);
    if (process->forked_from != NO_INDEX) {
        cJSON_AddStringToObject(entry, "started", "fork");
        cJSON_AddNumberToObject(entry, "parent_pid", table->processes.items[process->forked_from].facts.pid);
    } else {
        cJSON_AddStringToObject(entry, "started", process->facts.start_time ? "exec" : "earlier");
    }
    for (enum jit_kind kind = 0; kind < JIT_KIND_COUNT; kind++) {
        const struct jit_file *file = jit_set_file_of(&session->jit, index, kind);
        if (file)
            json_add_text(entry, kind == JIT_DUMP ? "jitdump" : "map", file->path);
    }
}

/* The busiest first. */
static bool add_processes(cJSON *list, const struct session *session, uint64_t zero)
{
    const struct process_table *table = &session->processes;
    struct row {
        uint64_t key;
        uint32_t process;
        uint32_t threads;
    } *rows = calloc((size_t)table->processes.count + 1, sizeof *rows);
    if (!rows)
        return false;
    for (uint32_t i = 0; i < table->processes.count; i++)
        rows[i] = (struct row){UINT64_MAX - table->processes.items[i].samples, i, 0};
    for (uint32_t i = 0; i < table->threads.count; i++)
        rows[table->threads.items[i].process].threads++;
    bool ok = sort_by_key(rows, table->processes.count, sizeof *rows);
    for (uint32_t i = 0; ok && i < table->processes.count; i++)
        add_process(json_append_object(list), session, rows[i].process, rows[i].threads, zero);
    free(rows);
    return ok;
}

static const char *module_status(struct session *session, uint32_t index, bool needs_kernel)
{
    struct module_table *table = &session->modules;
    const struct module *module = &table->modules.items[index];
    if (module->identity.kind == MODULE_SPECIAL || (module_is_kernel(module) && !needs_kernel))
        return "unneeded";
    if (module_is_kernel(module))
        return modules_symbols(table, index) ? "found" : "missing";
    if (modules_binary(table, index))
        return module->problem_text ? "unverified" : "found";
    return module->problem == WARNING_BINARY_MISSING ? "missing" : "different";
}

static void add_modules(cJSON *list, struct session *session, bool needs_kernel)
{
    for (uint32_t i = 0; i < session->modules.modules.count; i++) {
        const struct module *module = &session->modules.modules.items[i];
        cJSON *entry = json_append_object(list);
        json_add_text(entry, "path", module->path);
        if (module->identity.build_id.size)
            add_if_known(entry, "build_id",
                         text_hex(&session->report->arena, build_id_bytes(&module->identity.build_id)));
        cJSON_AddStringToObject(entry, "status", module_status(session, i, needs_kernel));
        add_if_known(entry, "problem", module->problem_text);
    }
}

static void add_origin(cJSON *entry, const struct recording *recording)
{
    const struct perf_features *features = &recording->file.features;
    add_if_known(entry, "host", features->host_name);
    add_if_known(entry, "kernel", features->kernel_release);
    add_if_known(entry, "architecture", features->architecture);
    add_if_known(entry, "processor", features->processor);
    add_if_known(entry, "perf_version", features->perf_version);
    add_if_known(entry, "command", perf_record_command(features, recording->report));
    cJSON_AddStringToObject(entry, "clock", clock_name(&recording->file.events.items[0], recording->report));
    if (recording->samples.count)
        add_seconds(entry, "duration_s", vector_last(&recording->samples)->time, time_zero(recording));
    add_events(cJSON_AddArrayToObject(entry, "events"), recording);
}

void facts_of_recording(cJSON *entry, struct conversion *conversion)
{
    struct session *session = &conversion->session;
    const struct recording *recording = conversion->input->kind == INPUT_RECORDING ? conversion->state : NULL;
    json_add_text(entry, "path", conversion->input->path);
    json_add_count(entry, "bytes", conversion->input->file.bytes.size);
    if (recording) {
        add_origin(entry, recording);
    } else {
        json_add_count(entry, "firefox_format", ((struct named_capture *)conversion->state)->capture.version);
        cJSON_AddArrayToObject(entry, "events");
    }
    session->report->out_of_memory |= !add_processes(cJSON_AddArrayToObject(entry, "processes"), session,
                                                     recording ? time_zero(recording) : CAPTURE_EPOCH);
    add_modules(cJSON_AddArrayToObject(entry, "modules"), session,
                !recording || recording->has_kernel_samples);
}
