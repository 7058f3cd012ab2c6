/* A Breakpad symbol file: its symbols, and the frames in each of its functions. */
#include "tests/fuzz/support/target.h"

#include "libsym/native/breakpad.h"
#include "tests/fuzz/support/symbol_file.h"

void fuzz_one(struct bytes input)
{
    if (breakpad_is_symbol_file(input))
        fuzz_symbol_file(input);
}
