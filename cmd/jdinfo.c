/* jdinfo: says what a file holds, and what is wrong with it. */
#include "cmd/info/facts.h"

struct request {
    bool wants_json;
    bool wants_records;
};

static const struct option_spec request_options[] = {
    {"json", 0, NULL, "write JSON, in the schema of --report", option_set_flag,
     offsetof(struct request, wants_json)},
    {"records", 0, NULL, "also list each record of the named dumps and maps", option_set_flag,
     offsetof(struct request, wants_records)},
    {0},
};

static int check_inputs(const struct run *run, struct error *err)
{
    const struct request *request = run->tool->context;
    bool can_list = run->input_errors.count > 0;
    for (uint32_t i = 0; i < run->inputs.count; i++)
        can_list |= !input_has_samples(&run->inputs.items[i]);
    return request->wants_records && !can_list
               ? error_usage(err, "--records lists a jitdump or a perf map; name one")
               : 0;
}

/* The records may be many, so they are streamed as the object's last member. */
static int write_json(struct run *run, const cJSON *facts, bool with_records, struct error *err)
{
    struct sink *out = &run->output.sink;
    char *text = cJSON_Print(facts);
    if (!text)
        return error_memory(err);
    sink_write(out, bytes_of(text, strlen(text) - strlen("\n}")));
    cJSON_free(text);
    if (with_records) {
        sink_text(out, ",\n\t\"records\":\t");
        if (facts_write_records(run, true, err))
            return -1;
    }
    sink_text(out, "\n}\n");
    return 0;
}

static int describe(struct run *run, struct error *err)
{
    const struct request *request = run->tool->context;
    cJSON *facts = facts_gather(run, err);
    if (!facts)
        return -1;
    console_clear_progress(&run->console);
    int status = report_check(&run->report, err);
    if (status == 0 && request->wants_json) {
        status = write_json(run, facts, request->wants_records, err);
    } else if (status == 0) {
        facts_write_text(facts, run->settings.is_verbose, &run->output.sink);
        status = request->wants_records ? facts_write_records(run, false, err) : 0;
    }
    cJSON_Delete(facts);
    return status;
}

int main(int count, char **arguments)
{
    (void)count;
    struct request request = {0};
    struct run run = {.settings.options = {.reports_file_events = true, .needs_only_totals = true}};
    const struct option_group groups[] = {
        {"Output", settings_output, &run.settings},
        {NULL, request_options, &request},
        {"Names", settings_jit, &run.settings},
        {NULL, settings_symbols, &run.settings},
        {NULL, settings_kernel, &run.settings},
        {"Checks", settings_profile_checks, &run.settings},
        {NULL, settings_checks, &run.settings},
        {"General", settings_general, &run.settings},
        {0},
    };
    const struct tool tool = {
        .name = "jdinfo",
        .operands = "[FILE...]",
        .examples = "  jdinfo perf.data                  # what does it hold, and what is missing?\n"
                    "  jdinfo python.jit.dump perf.data  # does this dump fit this recording?\n",
        .description =
            "Says what each perf recording, jitdump and perf map holds, what is wrong with it, and\n"
            "how they line up. It reads ./perf.data by default, and writes to stdout.\n"
            "Long lists are cut, and whole with -v.\n",
        .default_output = "-",
        .default_input = "perf.data",
        .skips_bad_inputs = true,
        .check_inputs = check_inputs,
        .work = describe,
        .context = &request,
    };
    return (int)run_tool(&run, &tool, groups, arguments);
}
