/* Chooses among an input's events. */
#pragma once

#include "formats/base/error.h"
#include "libsym/report/report.h"

/* Sets `only` to the one event that the filter wants, or to NO_INDEX for all. */
int event_choice_pick(const struct report_event *events, uint32_t count, const struct sample_filter *filter,
                      struct report *report, uint32_t *only, struct error *err);
