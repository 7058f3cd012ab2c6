/* Rewrites a jitdump so that perf and samply read it. */
#pragma once

#include "formats/base/sink.h"
#include "libsym/input/inputs.h"
#include "libsym/report/report.h"

struct repair {
    const input_list *inputs; /* one dump, and perhaps the recording whose clock it should be on */
    const struct options *options;
    struct report *report;
    bool wants_map; /* write a perf map instead */
};

int repair_dump(const struct repair *repair, struct sink *out, struct error *err);
