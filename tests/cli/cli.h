/* What the black-box tests share. Each starts in an empty folder, and calls its recording perf.data. */
#pragma once

#include "formats/base/vector.h"
#include "tests/support/command.h"
#include "tests/support/dump.h"
#include "tests/support/firefox.h"
#include "tests/support/scratch.h"
#include "tests/support/specimen.h"
#include "tests/support/test.h"
#include "tests/support/text.h"

#include <inttypes.h>

#define JIT_BASE UINT64_C(0x7f0000000000)
#define JIT_SIZE UINT64_C(0x10000)
#define KERNEL_BASE UINT64_C(0xffffffff81000000)
#define DAY (86400 * (int64_t)SECOND)

/* A whole call chain of the specimen `app`: the given frames, leaf first, below main and _start. */
#define UNDER_MAIN(app, ...) CHAIN(__VA_ARGS__, (app).main, (app).start)

/* The start of a JIT function, and an address inside it. */
#define SLOT(number) (JIT_BASE + UINT64_C(0x100) * (number))
#define IN_SLOT(number) (SLOT(number) + 6)
enum {
    SLOT_SIZE = 0x40
};

/* Each writes perf.data and runs a tool on it, which must succeed and leaves report.json. */
const char *fold(const struct recording *recording, const char *options);
const cJSON *convert(const struct recording *recording, const char *options);

/* Skips a test of stack copies on any other machine. */
void require_x86_64(void);

const cJSON *last_report(void);
#define expect_warnings(codes) ck_assert_str_eq(warning_codes(last_report()), codes)

/* start_app, with an anonymous executable mapping at JIT_BASE. */
struct specimen start_jit_app(struct recording *recording);

/* Maps a kernel, and writes the file `kallsyms` that names the two addresses below. */
void add_kernel(struct recording *recording);
#define IN_SYSTEM_CALL (KERNEL_BASE + 0x1010)
#define IN_SCHEDULER (KERNEL_BASE + 0x2010)

/* A line of a perf map. */
const char *map_line(unsigned slot, const char *name);

/* Writes perf.data with three samples that convert without a warning, to PLAIN_STACKS. */
void write_plain_recording(void);
#define PLAIN_STACKS "app;_start;main;specimen_leaf 3\n"
