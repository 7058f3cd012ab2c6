/* Answers the unwinder's questions from the mappings. The words that it asks of may be anything, so they do
 * not become locations. */
#include "libsym/resolve/python_frames.h"

#include "libsym/process/python_names.h"
#include "libsym/unwind/python_code.h"

static bool is_interpreter(const struct session *session, uint32_t module)
{
    return module != NO_INDEX && python_file_named(session->modules.modules.items[module].name) != NOT_PYTHON;
}

static bool is_jit_entry(struct python_frames *frames, const struct mapping *mapping, uint64_t address)
{
    if (mapping == frames->entry_mapping && address == frames->entry_address)
        return true;
    struct session *session = frames->session;
    uint64_t offset = address - mapping->start + mapping->file_offset;
    pthread_mutex_lock(&session->lock);
    const struct binary *binary = modules_binary(&session->modules, mapping->module);
    const symbol_table *symbols = binary && binary_code_address(binary, offset, &offset)
                                      ? modules_symbols(&session->modules, mapping->module)
                                      : NULL;
    const struct symbol *symbol = symbols ? symbol_table_find(symbols, offset) : NULL;
    bool is_entry = symbol && bytes_equal(symbol->name, bytes_of_string("_PyJIT_Entry"));
    pthread_mutex_unlock(&session->lock);
    if (is_entry) {
        frames->entry_mapping = mapping;
        frames->entry_address = address;
    }
    return is_entry;
}

static bool returns_into(void *context, uint64_t return_address, enum python_place place)
{
    struct python_frames *frames = context;
    uint64_t address = return_address - 1;
    struct moment moment = moment_at(frames->time);
    const struct mapping *mapping =
        processes_find_mapping(&frames->session->processes, frames->process, address, &moment);
    if (!mapping)
        return false;
    if (place == IN_GENERATED_CODE || place == IN_ANY_FILE)
        return (mapping->module == NO_INDEX) == (place == IN_GENERATED_CODE);
    return is_interpreter(frames->session, mapping->module) &&
           (place == IN_INTERPRETER || is_jit_entry(frames, mapping, address));
}

enum unwind_result python_frames_step(struct python_frames *frames, struct unwind_state *state,
                                      const struct location *callee)
{
    const struct session *session = frames->session;
    struct python_evidence evidence = {
        .minor_version = session->processes.processes.items[frames->process].python_minor_version,
        .has_called_interpreter =
            callee && callee->kind == LOCATION_MODULE && is_interpreter(session, callee->owner),
        .returns_into = returns_into,
        .context = frames,
    };
    return unwind_step_python_code(state, &evidence);
}
