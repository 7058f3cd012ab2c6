/* Runs a target on each file named, without libFuzzer, and prints how many there were. */
#include "tests/fuzz/support/target.h"

#include <stdio.h>
#include <stdlib.h>

#include "formats/base/file.h"

enum {
    LARGEST_INPUT = 64 << 20,
};

int main(int count, char **arguments)
{
    for (int i = 1; i < count; i++) {
        struct bytes contents;
        struct error err;
        if (file_read(arguments[i], LARGEST_INPUT, &contents, &err)) {
            fprintf(stderr, "%s: %s\n", arguments[i], err.message);
            return 1;
        }
        /* With no room to spare, so that ASan sees a read past the end. */
        uint8_t *exact = realloc((void *)contents.data, contents.size ? contents.size : 1);
        FUZZ_REQUIRE(exact);
        LLVMFuzzerTestOneInput(exact, contents.size);
        free(exact);
    }
    printf("%d\n", count - 1);
    return 0;
}
