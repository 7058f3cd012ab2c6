/* Joins profiles. Processes stay apart, and each profile's times start with the first one's. */
#pragma once

#include "formats/base/error.h"
#include "formats/profile/profile.h"

/* Fails, with the reason, unless a weight means the same in both. With `adds_events_up`, their events must be
 * the same too. */
int merge_check_units(const struct profile *first, const struct profile *second, bool adds_events_up,
                      struct error *err);

/* Adds `part`, whose units have been checked. False when memory runs out. */
bool merge_profiles(struct profile *whole, const struct profile *part);
