/* The stripped Go programs of testdata/go. Their addresses come from llvm-objdump's listings. */
#pragma once

#include <stdint.h>

enum {
    GO_RELEASE_COUNT = 3,
    GO_BASE = 0x400000,
};

/* The path of a program. They go from the oldest release to the newest. */
const char *go_fixture(int release);

/* The first instruction that holds `instruction`, at or after the label `function`. */
uint64_t go_fixture_address(int release, const char *function, const char *instruction);

/* Where the first call in that function returns to. */
uint64_t go_fixture_return(int release, const char *function);

/* In `mix`, which is inlined into `mixTwice`, and that into `leaf`. */
uint64_t go_fixture_mix(int release);
