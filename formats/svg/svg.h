/* Flame graphs: one SVG file that reads as a picture, and that zooms and searches in a browser. */
#pragma once

#include "formats/base/sink.h"
#include "formats/profile/profile.h"

struct svg_style {
    const char *title; /* or NULL */
    bool is_reversed;  /* stacks are merged from their innermost frames */
    bool with_lines;   /* a frame for each source line */
    bool is_absolute;  /* a comparison is of amounts, and not of shares */
    /* With a base: what of a label is compared, or NULL when memory runs out. */
    const char *(*match_key)(struct arena *arena, const char *label);
};

/* With a `base`, colours show how each share or amount changed from it. Failures to write are left in the
 * sink. */
int svg_write(const struct profile *profile, const struct profile *base, const struct svg_style *style,
              struct sink *out, struct error *err);
