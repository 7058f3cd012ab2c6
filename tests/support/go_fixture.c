#include "tests/support/go_fixture.h"

#include <stdlib.h>
#include <string.h>

#include "tests/support/scratch.h"
#include "tests/support/test.h"
#include "tests/support/text.h"

enum {
    CALL_SIZE = 5,
};

const char *go_fixture(int release)
{
    static const char *const releases[GO_RELEASE_COUNT] = {"1.16", "1.18", "1.26"};
    return source_path(text("testdata/go/%s", releases[release]));
}

uint64_t go_fixture_address(int release, const char *function, const char *instruction)
{
    const char *place = strstr(read_file(text("%s.txt", go_fixture(release)), NULL), text("<%s>:", function));
    ck_assert_ptr_nonnull(place);
    place = strstr(place, instruction);
    ck_assert_ptr_nonnull(place);
    while (place[-1] != '\n')
        place--;
    return strtoull(place, NULL, 16);
}

uint64_t go_fixture_return(int release, const char *function)
{
    return go_fixture_address(release, function, "call") + CALL_SIZE;
}

uint64_t go_fixture_mix(int release)
{
    return go_fixture_address(release, "runtime.text", "$77");
}
