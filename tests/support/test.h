/* Declares tests for check. Each source file is a suite named after it, and each test registers itself:
 *
 *     TEST(sorts_by_key) { ... }
 *     TEST_EACH(reads_every_form, COUNT_OF(forms)) { ... forms[_i] ... }
 */
#pragma once

#include <check.h>

void test_register(const TTest *test, int rounds);

/* Ends the test without a verdict, and says why. */
_Noreturn void test_skip(const char *reason);

#define TEST_EACH(name, rounds)                                                                              \
    static void name(int _i);                                                                                \
    __attribute__((constructor)) static void register_##name(void)                                           \
    {                                                                                                        \
        static const TTest test = {#name, name, __FILE__, __LINE__};                                         \
        test_register(&test, (int)(rounds));                                                                 \
    }                                                                                                        \
    static void name(int _i __attribute__((unused)))

#define TEST(name) TEST_EACH(name, 1)
