/* An index: its symbols, and the frames in each of its entries. */
#include "tests/fuzz/support/target.h"

#include "formats/gsym/gsym.h"
#include "tests/fuzz/support/symbol_file.h"

void fuzz_one(struct bytes input)
{
    if (gsym_is_index(input))
        fuzz_symbol_file(input);
}
