/* Writes a bundle of all that a conversion uses. */
#pragma once

#include "formats/base/sink.h"
#include "libsym/inputs.h"
#include "libsym/report.h"

/* `inputs` holds one capture. What could not be packed is among the report's warnings. */
int pack_bundle(const input_list *inputs, const struct options *options, bool is_zstd, struct sink *out,
                struct report *report, struct error *err);
