/* The options that the tools share. Each table's target is a `struct settings`. */
#pragma once

#include "cmd/cli/arguments.h"
#include "libsym/report/warnings.h"

struct settings {
    struct options options;
    text_list paths;
    const char *output;
    bool is_each;
    const char *output_folder;
    const char *report;
    double min_resolved;
    bool is_strict;
    bool allowed[WARNING_COUNT];
    bool is_quiet;
    bool is_verbose;
    bool wants_help;
    bool wants_version;
};

extern const struct option_spec output_options[];
extern const struct option_spec jit_options[];
extern const struct option_spec symbol_options[];
extern const struct option_spec kernel_options[];
extern const struct option_spec sample_options[];
extern const struct option_spec profile_check_options[];
extern const struct option_spec check_options[];
extern const struct option_spec general_options[];

void settings_free(struct settings *settings);
