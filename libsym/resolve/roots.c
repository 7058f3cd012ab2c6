/* Start-up code rarely keeps a frame pointer, and not all of it has unwind rules. */
#include "libsym/resolve/roots.h"

#include "formats/base/text.h"
#include "libsym/unwind/go_code.h"

/* Entry code has no rules in a dynamic loader or in musl, and no size in a stripped file. */
enum {
    ENTRY_CODE_SIZE = 32,
    LOADER_ENTRY_CODE_SIZE = 256,
};

static bool is_start_routine(struct bytes name)
{
    static const char *const names[] = {
        "__libc_start_call_main",
        "__libc_start_main",
        "__libc_start_main_impl",
        "libc_start_main_stage2",
        "start_thread",
        "runtime.goexit",
        "runtime.rt0_go",
        "runtime.mstart",
        "__clone", /* musl's, whose rules for the parent do not cover the child */
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (bytes_equal(name, bytes_of_string(names[i])))
            return true;
    }
    return false;
}

static bool is_c_library(const struct module *module)
{
    return text_starts_with(module->name, "libc.so") || text_starts_with(module->name, "libc-") ||
           text_starts_with(module->name, "libpthread") || text_starts_with(module->name, "ld-musl");
}

static bool is_entry_code(struct module_table *modules, const struct location *location)
{
    struct binary *binary = modules_binary(modules, location->owner);
    if (!binary || !binary->elf.entry_address)
        return false;
    uint64_t entry = binary->elf.entry_address - binary->elf.base_address;
    uint64_t start;
    uint64_t size;
    if (binary_unwind_bounds(binary, location->address, &start, &size))
        return start == entry;
    const char *name = modules->modules.items[location->owner].name;
    if (text_starts_with(name, "ld-") || text_starts_with(name, "ld."))
        return location->address - entry < LOADER_ENTRY_CODE_SIZE;
    const struct symbol *symbol = modules_symbol_at(modules, location->owner, location->address);
    return symbol ? symbol->address == entry : location->address - entry < ENTRY_CODE_SIZE;
}

enum root_kind roots_kind_of(struct module_table *modules, const struct location *location)
{
    /* `perf inject` makes each JIT function the entry point of a file. */
    if (location->kind != LOCATION_MODULE || modules->modules.items[location->owner].identity.is_injected)
        return ROOT_NEVER;
    if (location->rule && unwind_rule_is_outermost(location->rule))
        return ROOT_ALWAYS;
    if (is_entry_code(modules, location))
        return ROOT_ALWAYS;
    const struct symbol *symbol = modules_symbol_at(modules, location->owner, location->address);
    if (symbol)
        return is_start_routine(symbol->name) ? ROOT_ALWAYS : ROOT_NEVER;
    /* Those routines are not exported, so a stripped C library gets the benefit of the doubt. */
    return is_c_library(&modules->modules.items[location->owner]) ? ROOT_IF_CALLER : ROOT_NEVER;
}

bool roots_include(struct session *session, struct location *location, bool is_caller)
{
    if (location->root == ROOT_NOT_ASKED) {
        pthread_mutex_lock(&session->lock);
        location->root = roots_kind_of(&session->modules, location);
        pthread_mutex_unlock(&session->lock);
    }
    return location->root == ROOT_ALWAYS || (location->root == ROOT_IF_CALLER && is_caller);
}

void roots_end_chain(const struct raw_stacks *raw, location_list *frames, uint32_t first_user_frame)
{
    for (uint32_t depth = first_user_frame; depth < frames->count; depth++) {
        if (go_code_is_root(raw->locations.items[frames->items[depth]].rule))
            frames->count = depth + 1;
    }
}
