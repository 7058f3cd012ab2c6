/* jdpy dump: opens the process or the core file, and prints its stacks. */
#include "cmd/py/request.h"
#include "formats/base/json.h"

static int dump_target(struct run *run, const struct request *request, struct python_watch *watch,
                       struct target *target, struct error *err)
{
    struct python_process process;
    bool is_found = python_process_open(&process, watch, target, err) == RUNTIME_FOUND;
    cJSON *dump = is_found ? dump_gather(&process, request->wants_tasks, err) : NULL;
    python_process_close(&process);
    if (!is_found && run->report.warnings[WARNING_CORE_DAMAGED].case_count)
        return error_set(err, "%s: is cut short, and has lost the interpreter's state; %s", request->core,
                         "dump it again with more room, and a higher ulimit -c");
    if (!dump)
        return -1;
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
    int status = target ? dump_target(run, request, watch, target, err) : -1;
    file_unmap(&core);
    return status;
}
