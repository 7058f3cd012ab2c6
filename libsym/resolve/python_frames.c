/* Answers the unwinder's questions from the mappings. The words that it asks of may be anything, so they do
 * not become locations. */
#include "libsym/resolve/unwinder.h"
#include "libsym/unwind/python_code.h"

static bool is_interpreter(const struct session *session, uint32_t module)
{
    return module != NO_INDEX && session->modules.modules.items[module].is_interpreter;
}

static bool is_jit_entry(struct unwinder *unwinder, const struct mapping *mapping, uint64_t address)
{
    uint64_t offset = address - mapping->start + mapping->file_offset;
    if (mapping->module == unwinder->entry_module && offset == unwinder->entry_offset)
        return true;
    struct session *session = unwinder->locator.session;
    locator_module_address(session, mapping, &address);
    pthread_mutex_lock(&session->lock);
    const struct symbol *symbol = modules_symbol_at(&session->modules, mapping->module, address);
    bool is_entry = symbol && bytes_equal(symbol->name, bytes_of_string("_PyJIT_Entry"));
    pthread_mutex_unlock(&session->lock);
    if (is_entry) {
        unwinder->entry_module = mapping->module;
        unwinder->entry_offset = offset;
    }
    return is_entry;
}

static bool returns_into(void *context, uint64_t return_address, enum python_place place)
{
    struct unwinder *unwinder = context;
    const struct session *session = unwinder->locator.session;
    uint64_t address = return_address - 1;
    if (unwinder->source.find_code && !unwinder_may_have_code(unwinder, address))
        return false;
    struct moment moment = moment_at(unwinder->time);
    const struct mapping *mapping =
        processes_find_mapping(&session->processes, unwinder->process, address, &moment);
    if (!mapping)
        return false;
    if (place == IN_GENERATED_CODE || place == IN_ANY_FILE)
        return (mapping->module == NO_INDEX) == (place == IN_GENERATED_CODE);
    return is_interpreter(session, mapping->module) &&
           (place == IN_INTERPRETER || is_jit_entry(unwinder, mapping, address));
}

enum unwind_result python_frames_step(struct unwinder *unwinder, struct unwind_state *state)
{
    const struct session *session = unwinder->locator.session;
    const struct location *callee =
        state->is_return_address ? unwinder_frame(unwinder, unwinder->frames.count - 2) : NULL;
    struct python_evidence evidence = {
        .minor_version = session->processes.processes.items[unwinder->process].python_minor_version,
        .has_called_interpreter =
            callee && callee->kind == LOCATION_MODULE && is_interpreter(session, callee->owner),
        .returns_into = returns_into,
        .context = unwinder,
    };
    return unwind_step_python_code(state, &evidence);
}
