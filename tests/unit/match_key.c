/* What is left of a spelling when functions are matched across builds. */
#include "libsym/model/match_key.h"

#include "formats/base/vector.h"
#include "tests/support/test.h"

static const char *const keys[][2] = {
    {"f.constprop.0.isra.0", "f"},
    {"f.cold", "f"},
    {"f::{lambda:12#2}::operator()", "f::{lambda#2}::operator()"},
    {"os.partition", "os.partition"},
    {"py::A.part:/x/1/a.py", "py::A.part:a.py"},
    {"JS:get x file:///x/a.js:10:3", "JS:get x a.js"},
    {"[libpython3.14.so.1.0]", "[libpython.so]"},
    {"f (app/a.py:10)", "f (a.py)"},
    {"f (app/a.py)", "f (a.py)"},
    {"f (<frozen os>:3)", "f (<frozen os>)"},
    {"call<void (a/b:1)", "call<void (a/b:1)"},
    {"read.cold_[k]", "read"},
    {"JS:f /x/a.js:1:2_[j]", "JS:f a.js"},
    {"[libc-2.31.so]", "[libc.so]"},
    {"[libx264.so.164]", "[libx264.so]"},
};

TEST_EACH(matches_across_builds, COUNT_OF(keys))
{
    struct arena arena = {0};
    ck_assert_str_eq(match_key(&arena, keys[_i][0]), keys[_i][1]);
    arena_free(&arena);
}
