/* Takes each input through the library, and joins what is learnt to the run's report. */
#include "cmd/cli/summary.h"
#include "cmd/info/facts.h"
#include "formats/base/json.h"
#include "formats/base/sort.h"
#include "formats/bundle/bundle.h"

struct input_state {
    bool is_done;    /* described, or given up on */
    bool is_claimed; /* some recording uses this dump or map */
};

struct gatherer {
    struct run *run;
    struct input_state *states;      /* beside the run's inputs */
    struct index_map input_by_path;  /* by the path's address, which a named file shares with its input */
    struct index_map reported_paths; /* by hash, for the first `reported_count` of the report's files */
    uint32_t reported_count;
    cJSON *recordings;
    cJSON *jit_files;
    cJSON *current; /* the recording that is being converted */
};

static struct input_state *state_of(const struct gatherer *gatherer, const struct jit_file *file)
{
    uint32_t input = index_map_get(&gatherer->input_by_path, (uintptr_t)file->path, 0);
    return input == NO_INDEX ? NULL : &gatherer->states[input];
}

static uint64_t hash_of(const char *path)
{
    return index_hash_bytes(bytes_of_string(path));
}

static bool is_reported(struct gatherer *gatherer, const struct jit_file *file)
{
    struct report *report = &gatherer->run->report;
    while (gatherer->reported_count < report->jit_files.count) {
        const char *path = report->jit_files.items[gatherer->reported_count++].path;
        report->out_of_memory |= !index_map_put(&gatherer->reported_paths, hash_of(path), 0, 0);
    }
    return index_map_get(&gatherer->reported_paths, hash_of(file->path), 0) != NO_INDEX;
}

static cJSON *add_jit_file(struct gatherer *gatherer, const struct jit_file *file)
{
    struct report *report = &gatherer->run->report;
    if (file->process == NO_INDEX && !is_reported(gatherer, file))
        jit_report_file(report, file, file->pid);
    cJSON *entry = json_append_object(gatherer->jit_files);
    facts_of_jit_file(entry, file, report);
    struct input_state *state = state_of(gatherer, file);
    if (state)
        state->is_done = true;
    return entry;
}

/* Reads a dump or a map with no recording. A bad one is so found before it can fail a recording. */
static int read_alone(struct gatherer *gatherer, uint32_t index, bool describes, struct error *err)
{
    const struct input *input = &gatherer->run->inputs.items[index];
    if (input_has_samples(input) || gatherer->states[index].is_done)
        return 0;
    struct jit_file file = input_jit_file(input);
    int status = jit_file_read(&file, gatherer->run->settings.options.jit.layout, err);
    if (status == 0 && describes)
        add_jit_file(gatherer, &file);
    jit_file_free(&file);
    if (status == 0)
        return 0;
    gatherer->states[index].is_done = true;
    error_in_file(err, input->path);
    return run_skip_input(gatherer->run, err);
}

static void describe_bundle(cJSON *entry, const struct bundle *bundle)
{
    cJSON *facts = cJSON_AddObjectToObject(entry, "bundle");
    json_add_count(facts, "version", (uint64_t)bundle->version);
    json_add_text(facts, "writer", json_text(bundle->manifest, "writer"));
    cJSON *members = cJSON_AddArrayToObject(facts, "members");
    for (uint32_t i = 1; i < bundle->members.count; i++) {
        cJSON *member = json_append_object(members);
        json_add_text(member, "name", bundle->members.items[i].name);
        json_add_count(member, "bytes", bundle->members.items[i].contents.size);
    }
}

static int describe_recording(struct gatherer *gatherer, struct conversion *conversion, struct error *err)
{
    gatherer->current = json_append_object(gatherer->recordings);
    facts_of_recording(gatherer->current, conversion);
    if (conversion->input->bundle)
        describe_bundle(gatherer->current, conversion->input->bundle);
    for (uint32_t i = 0; i < conversion->session.jit.files.count; i++) {
        const struct jit_file *file = &conversion->session.jit.files.items[i];
        if (!file->is_view && !file->is_stray)
            facts_of_match(add_jit_file(gatherer, file), file, conversion);
    }
    if (conversion->sample_count)
        return conversion_read(conversion, err);
    report_warn(conversion->session.report, WARNING_NO_SAMPLES, "%s holds no samples",
                conversion->input->path);
    return 0;
}

static int claim_files(struct gatherer *gatherer, struct conversion *conversion, struct error *err)
{
    (void)err;
    for (uint32_t i = 0; i < conversion->session.jit.files.count; i++) {
        const struct jit_file *file = &conversion->session.jit.files.items[i];
        struct input_state *state = state_of(gatherer, file);
        if (state)
            state->is_claimed = file->process != NO_INDEX;
    }
    return 0;
}

/* Opens one recording with the dumps and maps that are still to be described. */
static int import_one(struct gatherer *gatherer, uint32_t index, bool only_claimed, struct report *report,
                      int (*visit)(struct gatherer *, struct conversion *, struct error *), struct error *err)
{
    const struct run *run = gatherer->run;
    input_list inputs = {0};
    bool ok = true;
    for (uint32_t i = 0; ok && i < run->inputs.count; i++) {
        const struct input_state *state = &gatherer->states[i];
        bool is_jit_file = !input_has_samples(&run->inputs.items[i]);
        if (i == index || (is_jit_file && !state->is_done && (state->is_claimed || !only_claimed)))
            ok = vector_push(&inputs, run->inputs.items[i]);
    }
    struct profile profile = {0};
    struct conversion conversion = {0};
    bool failed = (ok ? conversion_open(&conversion, &inputs, &run->settings.options, &profile, report, err)
                      : error_memory(err)) ||
                  conversion_check_has_code(&conversion, err) || visit(gatherer, &conversion, err);
    conversion_close(&conversion);
    profile_free(&profile);
    vector_free(&inputs);
    return failed ? -1 : 0;
}

/* Whether a later recording might be the owner of a dump or a map that is on hand. */
static bool has_rival(const struct gatherer *gatherer, uint32_t index)
{
    const input_list *inputs = &gatherer->run->inputs;
    bool has_later_recording = false;
    bool has_jit_file = false;
    for (uint32_t i = 0; i < inputs->count; i++) {
        if (input_has_samples(&inputs->items[i]))
            has_later_recording |= i > index;
        else
            has_jit_file |= !gatherer->states[i].is_done;
    }
    return has_later_recording && has_jit_file;
}

/* A conversion counts from zero, and the report gives the sum over the recordings. */
static int convert_and_count(struct gatherer *gatherer, uint32_t index, bool only_claimed, struct error *err)
{
    struct report *report = &gatherer->run->report;
    struct {
        const char *key;
        uint64_t *figure;
        uint64_t before;
    } sums[] = {
        {"samples", &report->samples, report->samples},
        {"truncated_stacks", &report->truncated_stacks, report->truncated_stacks},
        {"frames", &report->frames, report->frames},
        {"resolved_frames", &report->resolved_frames, report->resolved_frames},
        {"innermost_frames", &report->innermost_frames, report->innermost_frames},
        {"resolved_innermost_frames", &report->resolved_innermost_frames, report->resolved_innermost_frames},
        {"unjudged_stacks", &report->unjudged_stacks, report->unjudged_stacks},
        {"derived_stacks", &report->derived_stacks, report->derived_stacks},
    };
    for (size_t i = 0; i < COUNT_OF(sums); i++)
        *sums[i].figure = 0;
    int status = import_one(gatherer, index, only_claimed, report, describe_recording, err);
    cJSON *conversion = status ? NULL : cJSON_AddObjectToObject(gatherer->current, "conversion");
    for (size_t i = 0; i < COUNT_OF(sums); i++) {
        if (conversion)
            json_add_count(conversion, sums[i].key, *sums[i].figure);
        *sums[i].figure = sums[i].before + (status ? 0 : *sums[i].figure);
    }
    return status;
}

static int read_recording(struct gatherer *gatherer, uint32_t index, struct error *err)
{
    bool only_claimed = has_rival(gatherer, index);
    int status = 0;
    if (only_claimed) {
        /* A trial, so that another recording's dump is no cause for a warning here. */
        struct report unheard = {0};
        status = import_one(gatherer, index, false, &unheard, claim_files, err);
        report_free(&unheard);
    }
    if (status || convert_and_count(gatherer, index, only_claimed, err))
        return run_skip_input(gatherer->run, err);
    return 0;
}

static int read_inputs(struct gatherer *gatherer, struct error *err)
{
    const input_list *inputs = &gatherer->run->inputs;
    bool has_recording = false;
    for (uint32_t i = 0; i < inputs->count; i++) {
        has_recording |= input_has_samples(&inputs->items[i]);
        if (!index_map_put(&gatherer->input_by_path, (uintptr_t)inputs->items[i].path, 0, i))
            return error_memory(err);
    }
    for (uint32_t i = 0; has_recording && i < inputs->count; i++) {
        if (read_alone(gatherer, i, false, err))
            return -1;
    }
    for (uint32_t i = 0; i < inputs->count; i++) {
        if (input_has_samples(&inputs->items[i]) && read_recording(gatherer, i, err))
            return -1;
    }
    for (uint32_t i = 0; i < inputs->count; i++) {
        if (read_alone(gatherer, i, true, err))
            return -1;
    }
    return 0;
}

struct waiting {
    uint64_t path; /* its hash */
    cJSON *entry;  /* NULL once it is taken */
};

/* Puts each file's further facts after the fields that the report has for it, once for each recording. */
static void join_jit_files(cJSON *root, const cJSON *described, struct report *report)
{
    cJSON *reported = cJSON_DetachItemFromObject(root, "jit");
    cJSON *joined = cJSON_AddArrayToObject(root, "jit");
    VECTOR(struct waiting) queue = {0};
    for (cJSON *entry = reported ? reported->child : NULL; entry; entry = entry->next)
        report->out_of_memory |=
            !vector_push(&queue, (struct waiting){hash_of(json_text(entry, "path")), entry});
    report->out_of_memory |= !vector_sort_by_key(&queue);
    for (const cJSON *facts = described->child; joined && facts; facts = facts->next) {
        uint64_t path = hash_of(json_text(facts, "path"));
        cJSON *entry = NULL;
        for (uint32_t i = vector_count_up_to(&queue, path - 1);
             !entry && i < queue.count && queue.items[i].path == path; i++) {
            entry = cJSON_DetachItemViaPointer(reported, queue.items[i].entry);
            queue.items[i].entry = NULL;
        }
        if (!entry)
            entry = cJSON_CreateObject();
        cJSON_AddItemToArray(joined, entry);
        for (const cJSON *field = facts->child; entry && field; field = field->next) {
            if (!cJSON_HasObjectItem(entry, field->string))
                cJSON_AddItemToObject(entry, field->string, cJSON_Duplicate(field, true));
        }
    }
    vector_free(&queue);
    cJSON_Delete(reported);
}

static cJSON *join_report(struct gatherer *gatherer)
{
    struct run *run = gatherer->run;
    cJSON *root = summary_json(&run->report);
    join_jit_files(root, gatherer->jit_files, &run->report);
    if (cJSON_AddItemToObject(root, "recordings", gatherer->recordings))
        gatherer->recordings = NULL;
    cJSON *errors = cJSON_AddArrayToObject(root, "errors");
    for (uint32_t i = 0; i < run->input_errors.count; i++)
        json_add_text(json_append_object(errors), "message", run->input_errors.items[i]);
    return root;
}

cJSON *facts_gather(struct run *run, struct error *err)
{
    struct gatherer gatherer = {
        .run = run,
        .states = calloc(run->inputs.count, sizeof *gatherer.states),
        .recordings = cJSON_CreateArray(),
        .jit_files = cJSON_CreateArray(),
    };
    bool is_ready = gatherer.states && gatherer.recordings && gatherer.jit_files;
    int status = is_ready ? read_inputs(&gatherer, err) : error_memory(err);
    cJSON *root = is_ready && status == 0 ? join_report(&gatherer) : NULL;
    if (status == 0 && !root)
        error_memory(err);
    cJSON_Delete(gatherer.recordings);
    cJSON_Delete(gatherer.jit_files);
    free(gatherer.states);
    index_map_free(&gatherer.input_by_path);
    index_map_free(&gatherer.reported_paths);
    return root;
}
