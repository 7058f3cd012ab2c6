/* The end of a run: a few lines for a person, the same as JSON, and the checks that set the exit status. */
#pragma once

#include <cJSON.h>

#include "cmd/cli/run.h"
#include "formats/profile/profile.h"

void summary_print(struct run *run);

/* Gives the profile the summary and the warnings so far, for a viewer to show. */
int summary_add_to_profile(struct run *run, struct profile *profile, struct error *err);

/* Whether so few stacks are unjudged that the count of cut ones can stand for all. */
bool summary_knows_cuts(uint64_t unjudged_stacks, uint64_t samples);

/* The report in the schema of docs/report.md. The caller deletes it. */
cJSON *summary_json(struct report *report);

/* Takes over one capture's report, lists it in `total`, and adds its figures and lists to those there. */
void summary_add_capture(cJSON *total, cJSON *capture);

/* Says which checks failed. False if any did. */
bool summary_check_gates(struct run *run);
