/* The loader of libraries, tried on zlib, whose answers are known. */
#include "formats/base/loader.h"

#include <zlib.h>

#include "tests/support/test.h"

#define FUNCTIONS(X) X(crc32) X(adler32)
#define WITH_A_STRANGER(X) X(crc32) X(error_memory)

TEST(each_field_gets_the_function_of_its_name)
{
    struct {
        FUNCTIONS(LOADER_FIELD)
    } zlib;
    struct error err;
    ck_assert_int_eq(LOADER_OPEN("libz.so.1", FUNCTIONS, &zlib, &err), 0);
    ck_assert_uint_eq(zlib.crc32(0, (const Bytef *)"123456789", 9), 0xcbf43926);
    ck_assert_uint_eq(zlib.adler32(1, (const Bytef *)"123456789", 9), 0x091e01de);
}

TEST(a_missing_library_or_function_is_named)
{
    struct {
        WITH_A_STRANGER(LOADER_FIELD)
    } zlib;
    struct error err;
    ck_assert_int_eq(LOADER_OPEN("libnowhere.so.1", WITH_A_STRANGER, &zlib, &err), -1);
    ck_assert_ptr_nonnull(strstr(err.message, "libnowhere.so.1"));
    ck_assert_int_eq(LOADER_OPEN("libz.so.1", WITH_A_STRANGER, &zlib, &err), -1);
    ck_assert_ptr_nonnull(strstr(err.message, "error_memory"));
    ck_assert_int_eq(err.code, ERROR_LIMIT);
}
