/* The steps that each kind of question shares. */
#include "cmd/sym/answers.h"

sym_results *answers_look_up(sym_module *module, const uint64_t *addresses, size_t count, uint32_t flags,
                             struct error *err)
{
    struct sym_error error;
    sym_results *results = sym_module_lookup(module, addresses, count, flags, &error);
    if (!results)
        error_set(err, "%s", error.message);
    return results;
}
