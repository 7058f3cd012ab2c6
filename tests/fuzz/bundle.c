/* A bundle: its members, its manifest, and the inputs and kernel symbols that they give. */
#include "tests/fuzz/support/target.h"

#include "libsym/input/bundle/symbols.h"
#include "libsym/input/inputs.h"

void fuzz_one(struct bytes input)
{
    input_list inputs = {0};
    struct error err;
    if (inputs_add(&inputs, fuzz_file(input), &err) == 0 && inputs.items[0].bundle) {
        struct module_table table = {.options = &(struct native_options){0}};
        if (bundle_provide_symbols(&table, inputs.items[0].bundle))
            modules_load_kernel(&table);
        modules_free(&table);
        for (uint32_t i = 0; i < inputs.count; i++)
            fuzz_touch(inputs.items[i].file.bytes);
    }
    inputs_free(&inputs);
}
