/* The options that the tools share. Each table's target is a `struct settings`. */
#pragma once

#include "cmd/cli/option.h"
#include "libsym/report/warnings.h"

#define SYMBOL_CACHE_VARIABLE "JD2FF_SYMBOL_CACHE"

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

extern const struct option_spec settings_output[];
extern const struct option_spec settings_jit[];
extern const struct option_spec settings_symbols[];
extern const struct option_spec settings_kernel[];
extern const struct option_spec settings_samples[];
extern const struct option_spec settings_stacks[];
extern const struct option_spec settings_sources[];
extern const struct option_spec settings_profile_checks[];
extern const struct option_spec settings_checks[];
extern const struct option_spec settings_general[];

void settings_free(struct settings *settings);
