/* jdpy dump: opens the process or the core file, and prints its stacks. */
#include "cmd/py/request.h"
#include "formats/base/json.h"

/* Takes over the target. With `may_lack_python`, another program is described without stacks. */
static cJSON *dump_target(struct python_watch *watch, struct target *target, bool may_lack_python,
                          enum runtime_finding *finding, struct error *err)
{
    struct python_process process;
    cJSON *dump = NULL;
    *finding = python_process_open(&process, watch, target, err);
    if (*finding == RUNTIME_FOUND) {
        dump = dump_gather(&process, err);
    } else if (may_lack_python && *finding == RUNTIME_ABSENT) {
        dump = dump_describe_target(target);
        cJSON_AddNullToObject(dump, "python");
        cJSON_AddArrayToObject(dump, "threads");
    }
    python_process_close(&process);
    return dump;
}

/* A child that has ended, or is another program, is passed over in silence. */
static void add_child(struct run *run, const struct request *request, int32_t pid, cJSON *children)
{
    struct profile profile = {0};
    struct python_watch watch;
    struct error err;
    bool is_refused;
    enum runtime_finding finding = RUNTIME_ABSENT;
    py_start_watch(&watch, &profile, run, request);
    struct target *target = live_target_open(pid, &is_refused, &err);
    cJSON *dump = target ? dump_target(&watch, target, false, &finding, &err) : NULL;
    if (dump)
        cJSON_AddItemToArray(children, dump);
    else if ((is_refused || finding != RUNTIME_ABSENT) && proc_live_thread(pid))
        report_warn(&run->report, WARNING_PYTHON_UNREADABLE, "%s", err.message);
    py_end_watch(&watch);
}

static int add_children(struct run *run, const struct request *request, cJSON *dump, struct error *err)
{
    int32_t root = request->recorder.pid;
    pid_list members = {0};
    cJSON *children = cJSON_AddArrayToObject(dump, "children");
    bool ok = children && family_list(root, &members);
    for (uint32_t i = 0; ok && i < members.count; i++)
        add_child(run, request, members.items[i], children);
    vector_free(&members);
    if (!ok)
        return error_memory(err);
    if (!children->child && !*json_text(dump, "python") &&
        !run->report.warnings[WARNING_PYTHON_UNREADABLE].case_count)
        return error_set(err, "process %d: neither it nor any of its descendants runs CPython", root);
    return 0;
}

static int print_target(struct run *run, const struct request *request, struct python_watch *watch,
                        struct target *target, struct error *err)
{
    enum runtime_finding finding;
    cJSON *dump = dump_target(watch, target, request->wants_subprocesses, &finding, err);
    if (finding != RUNTIME_FOUND && run->report.warnings[WARNING_CORE_DAMAGED].case_count)
        return error_set(err, "%s: is cut short, and has lost the interpreter's state; %s", request->core,
                         "dump it again with more room, and a higher ulimit -c");
    if (!dump || (request->wants_subprocesses && add_children(run, request, dump, err))) {
        cJSON_Delete(dump);
        return -1;
    }
    if (request->wants_json) {
        json_write_tree(&run->output.sink, dump, true);
    } else {
        dump_write_text(dump, &run->output.sink);
        cJSON_Delete(dump);
    }
    return 0;
}

/* systemd keeps cores compressed. */
static int map_core(struct run *run, const char *path, struct mapped_file *file, struct error *err)
{
    enum wrapping_fault fault;
    if (spool_map(path, file, err) || spool_unwrap(file, elf_is_elf, &fault, err) ||
        file_allow_writing(file, err))
        return error_in_file(err, path);
    report_add_found_file(&run->report, &file->status);
    return 0;
}

int py_dump(struct run *run, const struct request *request, struct python_watch *watch, struct error *err)
{
    struct mapped_file core = {0};
    struct target *target = NULL;
    bool is_refused;
    if (!request->core)
        target = live_target_open(request->recorder.pid, &is_refused, err);
    else if (map_core(run, request->core, &core, err) == 0)
        target = core_target_open(request->core, core.bytes, &watch->session.modules, err);
    int status = target ? print_target(run, request, watch, target, err) : -1;
    file_unmap(&core);
    return status;
}
