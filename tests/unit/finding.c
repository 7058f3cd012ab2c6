/* Demangled names, and the short id of a file. */
#include "libsym/native/demangle.h"
#include "libsym/native/verify.h"
#include "tests/support/test.h"

static const char *const names[][2] = {
    {"_ZN5outer5innerEi", "outer::inner(int)"},
    {"_ZN5outer5innerEi@plt", "outer::inner(int)@plt"},
    {"_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"},
    {"_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar"},
    {"camlStdlib__List__map_482", "Stdlib.List.map_482"},
    {"camlMain.$2b$2b_270", "Main.++_270"},
    {"camlMain__f$00$2", "Main.f$00$2"},
    {"caml_alloc__small", NULL},
};

TEST_EACH(demangles_each_scheme, COUNT_OF(names))
{
    struct arena arena = {0};
    ck_assert_pstr_eq(demangle_name(&arena, bytes_of_string(names[_i][0]), DEMANGLE_FULL), names[_i][1]);
    arena_free(&arena);
}

TEST(a_short_id_is_a_build_id_cut_or_padded_to_16_bytes)
{
    struct build_id short_id =
        verify_short_id(&(struct binary){.build_id = build_id_of(bytes_of_string("12345678"))});
    ck_assert_int_eq(short_id.size, 16);
    ck_assert_mem_eq(short_id.data, "12345678\0\0\0\0\0\0\0\0", 16);
}
