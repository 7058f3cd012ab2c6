/* Which names are a compiler's clones, and of what. */
#include "libsym/native/clones.h"

#include "formats/base/vector.h"
#include "tests/support/test.h"
#include "tests/support/text.h"

static const char *const clones[][2] = {
    {"f.constprop.0", "f"},
    {"f.part.12.isra.0.cold", "f"},
    {"f.cold.1", "f"},
    {"f.lto_priv.0", "f"},
    {"f.__uniq.2351347289347238947238947.llvm.81723", "f"},
    {"main._omp_fn.0.cold", "main._omp_fn.0"},
    {"_ZN1a1fEv.isra.0", "_ZN1a1fEv"},
    {"_ZN3a..b1f17h0123456789abcdefE.llvm.7", "_ZN3a..b1f17h0123456789abcdefE"},
    {"a::f(int) [clone .isra.0] [clone .cold]", "a::f(int)"},
};

TEST_EACH(a_clone_gives_its_function, COUNT_OF(clones))
{
    struct bytes original = clones_original(bytes_of_string(clones[_i][0]));
    ck_assert_str_eq(text("%.*s", (int)original.size, original.data), clones[_i][1]);
}

static const char *const others[] = {
    "",
    ".cold",
    "main.part",
    "main.init.0",
    "main.f.func1.2",
    "main.(*T).cold",
    "net/http.cold",
    "camlMain.cold_276",
    "main._omp_fn.0",
    "f() [clone .resume]",
    "f[abi:a.cold]",
};

TEST_EACH(another_name_with_dots_stays_whole, COUNT_OF(others))
{
    ck_assert_int_eq(clones_original(bytes_of_string(others[_i])).size, strlen(others[_i]));
}
