/* Weighs an entry of a map against what the mapped file says of itself. */
#include "libsym/resolve/mapped_code.h"

#include "libsym/resolve/locator.h"

enum {
    LARGEST_PADDING = 64, /* after a function, which its entry in a map may include */
};

/* Its symbols cannot be asked, and one of them may cover the address. */
static bool is_missing_binary(const struct module *module)
{
    return module->identity.kind != MODULE_FILE || module->identity.build_id.size || module->is_program ||
           strstr(module->name, ".so");
}

/* The unwind tables of a stripped binary still show where its functions start and end. */
static bool fits_binary(struct binary *binary, uint64_t address, uint64_t code_start, uint64_t code_size)
{
    const symbol_table *symbols = binary_symbols(binary);
    const struct symbol *symbol = symbols ? symbol_table_find(symbols, address) : NULL;
    if (!symbols || (symbol && symbol->name.size))
        return false;
    uint64_t start;
    uint64_t size;
    return !binary_function_bounds(binary, address, &start, &size) ||
           (code_start == start && code_size < size + LARGEST_PADDING);
}

bool mapped_code_is_named_by(struct session *session, const struct mapping *mapping, uint64_t address,
                             const struct jit_code *code)
{
    if (code->address < mapping->start || code->size > mapping->end - code->address)
        return false;
    uint64_t offset_in_code = address - code->address;
    struct binary *binary = locator_module_address(session, mapping, &address);
    pthread_mutex_lock(&session->lock);
    bool fits = binary ? fits_binary(binary, address, address - offset_in_code, code->size)
                       : !is_missing_binary(&session->modules.modules.items[mapping->module]);
    pthread_mutex_unlock(&session->lock);
    return fits;
}
