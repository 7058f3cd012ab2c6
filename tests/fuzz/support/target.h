/* What a fuzz target defines, and what it may use. Each file in tests/fuzz is one target. */
#pragma once

#include "formats/base/sink.h"
#include "formats/base/vector.h"

/* The target. It runs where no file can be opened but those from fuzz_file. */
void fuzz_one(struct bytes input);

/* Runs the target once. libFuzzer calls it, and so does the program that replays saved inputs. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size); /* NOLINT(readability-identifier-naming) */

/* The path of a file in memory, which lasts until the target returns. NULL if there are too many. */
const char *fuzz_file(struct bytes contents);

/* Takes the front of `rest`, up to a line `--next--` or its end, so that one input can hold several. */
struct bytes fuzz_next_part(struct bytes *rest);

/* An output that goes nowhere. */
struct sink *fuzz_sink(void);

/* Reads every byte, so that the sanitizers check where a result points. */
void fuzz_touch(struct bytes data);

/* A broken promise is a finding. */
#define FUZZ_REQUIRE(condition) ((condition) ? (void)0 : __builtin_trap())
