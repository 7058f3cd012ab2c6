/* The forms in which jdtop shows a sorted ranking. */
#pragma once

#include "formats/base/sink.h"
#include "libsym/model/ranking.h"

struct view {
    const struct ranking *ranking;
    uint32_t row_count; /* the first so many are shown */
    unsigned width;     /* 0 for any */
    bool has_colour;
};

int view_write_text(const struct view *view, struct sink *out, struct error *err);
int view_write_markdown(const struct view *view, struct sink *out, struct error *err);
int view_write_json(const struct view *view, struct sink *out, struct error *err);
