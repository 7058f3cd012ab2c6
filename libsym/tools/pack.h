/* Writes a bundle of all that a conversion uses. */
#pragma once

#include "formats/base/output_file.h"
#include "libsym/input/inputs.h"
#include "libsym/report/report.h"

struct pack_style {
    bool is_zstd;
    bool is_compact;
};

/* `inputs` holds one capture. What could not be packed is among the report's warnings. `out` is made
 * no more readable than the files that were read. */
int pack_bundle(const input_list *inputs, const struct options *options, const struct pack_style *style,
                struct output_file *out, struct report *report, struct error *err);
