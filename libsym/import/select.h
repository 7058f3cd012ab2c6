/* Chooses a recording's samples, and puts them into a profile, still without stacks. */
#pragma once

#include "libsym/import/recording.h"

/* Joins the profile's samples to the file's sample records. A zeroed one is empty. */
struct selection {
    VECTOR(uint32_t) record_of_sample;
    VECTOR(uint32_t) process_of_record; /* NO_INDEX for a record that is not wanted */
};

/* Also fills in the profile's events, processes and threads. Fails if no sample is left. */
int select_samples(const struct recording *recording, struct profile *profile, struct selection *selection,
                   struct error *err);

void selection_free(struct selection *selection);
