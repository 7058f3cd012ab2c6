/* Loads the builds of testdata/programs/specimen.c into synthetic recordings. */
#pragma once

#include "tests/support/recording.h"

#define SPECIMEN_BASE UINT64_C(0x555500000000)

enum {
    PAST_PROLOGUE = 12
};

/* The addresses are inside each function and past its prologue, so they serve as return addresses too. */
struct specimen {
    struct recorded_mapping code;
    uint64_t bias;
    bool has_build_id;
    uint8_t build_id[BUILD_ID_SIZE];
    uint64_t start;
    uint64_t main;
    uint64_t middle;
    uint64_t private;
    uint64_t leaf;
    uint64_t middle_end; /* the first byte after the function */
};

/* Copies a build ("pie", "fixed", "stripped" or "no-build-id") into the test's folder as `name`. */
struct specimen specimen_install(const char *build, const char *name, uint64_t base);

/* Records the mapping and the build id. */
void add_specimen(struct recording *recording, const struct specimen *specimen);

/* Starts the current process as "app", with the "pie" build mapped. */
struct specimen start_app(struct recording *recording);
