/* A process that the caller describes is a session of one process, whose modules are borrowed. */
#include "libsym/api/results.h"
#include "libsym/native/breakpad.h"
#include "libsym/native/index_source.h"
#include "libsym/resolve/mapped_code.h"

struct process_jit {
    sym_module *module;
    int64_t clock_offset;
};

struct sym_process {
    struct options options;
    struct string_table strings;
    struct report report;
    struct session session;
    /* These are not in the session's set, which puts each file on one clock and gives a process one dump. */
    VECTOR(struct process_jit) jit_files;
};

sym_process *sym_process_new(struct sym_error *error)
{
    sym_process *process = calloc(1, sizeof *process);
    if (process)
        session_start(&process->session, &process->options, &process->strings, &process->report);
    if (process && processes_current(&process->session.processes, 0) != NO_INDEX)
        return process;
    sym_process_free(process);
    api_publish_memory_error(error);
    return NULL;
}

void sym_process_free(sym_process *process)
{
    if (!process)
        return;
    vector_free(&process->jit_files);
    session_free(&process->session);
    report_free(&process->report);
    string_table_free(&process->strings);
    free(process);
}

int sym_process_add_mapping(sym_process *process, sym_module *module, uint64_t start, uint64_t size,
                            uint64_t file_offset, uint64_t time, struct sym_error *error)
{
    if (module && module_is_jit(module))
        return api_publish_message(error, "a jitdump or a perf map is added with sym_process_add_jit");
    if (module && breakpad_stands_in(&module->binary))
        return api_publish_message(error, "a Breakpad symbol file has no file offsets; open its binary, with "
                                          "the symbol file in one of the symbol_folders");
    if (module && index_stands_in(&module->binary) && !module->binary.index->gsym.regions.size)
        return api_publish_message(error,
                                   "this index has no file offsets; open its binary, with the index in "
                                   "one of the symbol_folders");
    if (size == 0 || size > UINT64_MAX - start)
        return api_publish_message(error, "the mapping is empty, or passes the end of memory");
    uint32_t row = module ? module_lend(module, &process->session.modules) : NO_INDEX;
    struct change change = {.time = time,
                            .kind = CHANGE_MAPPING,
                            .mapping = {time, start, start + size, file_offset, .module = row}};
    if ((module && row == NO_INDEX) || !session_apply(&process->session, &change))
        return api_publish_memory_error(error);
    return 0;
}

int sym_process_add_jit(sym_process *process, sym_module *module, int64_t clock_offset,
                        struct sym_error *error)
{
    if (!module || !module_is_jit(module))
        return api_publish_message(error, "the module is neither a jitdump nor a perf map");
    if (!vector_push(&process->jit_files, (struct process_jit){module, clock_offset}))
        return api_publish_memory_error(error);
    return 0;
}

struct jit_choice {
    sym_module *module;
    struct jit_match match;
    uint64_t load_time; /* on the process's clock */
};

static struct jit_choice ask_jit_file(const struct process_jit *file, uint64_t address, const uint64_t *time)
{
    uint64_t own_time = 0;
    if (time && __builtin_sub_overflow(*time, file->clock_offset, &own_time))
        own_time = file->clock_offset < 0 ? UINT64_MAX : 0;
    struct jit_choice choice = {file->module,
                                results_match_jit(file->module, address, time ? &own_time : NULL), 0};
    if (choice.match.span && file->module->jit.kind == JIT_DUMP)
        choice.load_time =
            jit_clock_convert(&(struct jit_clock){.offset = file->clock_offset}, choice.match.span->time);
    return choice;
}

/* A dump that knows the address overrules a map, which has no times. */
static int rank_of(const struct jit_choice *choice)
{
    if (choice->match.status == SYM_NO_SYMBOL)
        return 0;
    if (choice->module->jit.kind == JIT_MAP)
        return 1;
    return choice->match.span ? 3 : 2;
}

static struct jit_choice choose_jit_code(const sym_process *process, uint64_t address, const uint64_t *time)
{
    struct jit_choice best = {.match.status = SYM_NO_SYMBOL};
    for (uint32_t i = 0; i < process->jit_files.count; i++) {
        struct jit_choice choice = ask_jit_file(&process->jit_files.items[i], address, time);
        int lead = rank_of(&choice) - rank_of(&best);
        if (lead > 0 || (lead == 0 && choice.match.span && choice.load_time >= best.load_time))
            best = choice;
    }
    return best;
}

/* Within a mapped file, only a later load describes the code, or a map where no symbol does. */
static bool describes_file(struct session *session, const struct jit_choice *choice,
                           const struct mapping *mapping, uint64_t address)
{
    const struct jit_file *file = &choice->module->jit;
    if (file->kind == JIT_DUMP)
        return choice->load_time && choice->load_time >= mapping->time;
    return choice->match.span &&
           mapped_code_is_named_by(session, mapping, address, &file->codes.items[choice->match.span->value]);
}

/* Answers at once, or else asks the naming step. */
static bool locate(sym_process *process, sym_results *results, struct result *row, uint64_t address,
                   const uint64_t *time, struct naming *naming)
{
    struct session *session = &process->session;
    struct moment moment = moment_at(time ? *time : UINT64_MAX);
    const struct mapping *mapping = processes_find_mapping(&session->processes, 0, address, &moment);
    sym_module *binary =
        mapping && mapping->module != NO_INDEX ? module_lender(&session->modules, mapping->module) : NULL;
    struct jit_choice jit = choose_jit_code(process, address, time);
    if (jit.module && (!binary || describes_file(session, &jit, mapping, address)))
        return results_take_jit(results, row, jit.module, address, jit.match);
    row->answer = (struct sym_answer){.module = binary, .status = binary ? SYM_OUTSIDE_CODE : SYM_UNMAPPED};
    if (binary &&
        binary_code_address(&binary->binary, address - mapping->start + mapping->file_offset, &address)) {
        row->asked = binary;
        naming_ask(naming, mapping->module, address);
    }
    return true;
}

sym_results *sym_process_lookup(sym_process *process, const uint64_t *addresses, const uint64_t *times,
                                size_t count, uint32_t flags, struct sym_error *error)
{
    sym_results *results = results_new(count, flags, error);
    if (!results)
        return NULL;
    struct naming naming = {.modules = &process->session.modules};
    bool ok = processes_index(&process->session.processes);
    for (uint32_t i = 0; ok && i < count; i++)
        ok = locate(process, results, &results->rows[i], addresses[i], times ? &times[i] : NULL, &naming);
    naming.out_of_memory |= !ok;
    return results_finish(results, results_take_names(results, &naming, NULL), error);
}
