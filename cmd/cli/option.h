/* Parses a command line from tables of options, and prints help from the same tables. Long options must be
 * spelt in full, so that a new one never breaks a script. */
#pragma once

#include <stdio.h>

#include "formats/base/error.h"
#include "libsym/report/options.h"

/* Stores `value` in `field`. Returns NULL, or what is wanted instead. `value` is NULL for a flag. */
typedef const char *option_setter(void *field, const char *value);

struct option_spec {
    const char *name;       /* NULL ends a table */
    char letter;            /* or 0 */
    const char *value_name; /* NULL for a flag; "[=NAME]" if only the long form takes one, and need not */
    const char *help;
    option_setter *set;
    size_t offset; /* of the field within the group's target */
};

struct option_group {
    const char *title;               /* NULL continues the group before */
    const struct option_spec *specs; /* NULL ends a list of groups */
    void *target;
};

/* Call it once, with the program's name first. Options and operands may come in any order, and `--` ends the
 * options. */
int option_parse(char **arguments, const struct option_group *groups, text_list *operands, struct error *err);

void option_print_help(FILE *stream, const struct option_group *groups);

/* Setters for bool, const char * and text_list fields. */
const char *option_set_flag(void *field, const char *value);
const char *option_clear_flag(void *field, const char *value);
const char *option_set_text(void *field, const char *value);
const char *option_add_text(void *field, const char *value);

/* For an option that another program's scripts pass. */
const char *option_ignore(void *field, const char *value);

/* For setters of numbers. Both leave `*text` after the number. A real one is not negative. */
bool option_read_integer(const char **text, long long lowest, long long highest, long long *number);
bool option_read_real(const char **text, double highest, double *number);
