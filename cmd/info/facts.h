/* What jdinfo knows of its inputs, as the JSON of docs/report.md. The text form is drawn from the same tree,
 * so the two cannot disagree. Every string in it is printable. */
#pragma once

#include <cJSON.h>

#include "cmd/cli/run.h"
#include "libsym/input/conversion.h"

/* Reads every input that can be read. The caller deletes the tree. NULL on failure. */
cJSON *facts_gather(struct run *run, struct error *err);

/* These fill an empty object. */
void facts_of_recording(cJSON *entry, struct conversion *conversion);
void facts_of_jit_file(cJSON *entry, const struct jit_file *file, struct report *report);

/* Adds how one of the recording's dumps or maps lines up with it. */
void facts_of_match(cJSON *entry, const struct jit_file *file, const struct conversion *conversion);

/* Long lists are cut unless `is_whole`. */
void facts_write_text(const cJSON *facts, bool is_whole, struct sink *out);

/* Lists the records of the dumps, and the entries of the maps, among the inputs: a table for each file, or
 * one JSON array for all. Nothing is kept in memory. */
int facts_write_records(struct run *run, bool as_json, struct error *err);

const char *facts_record_type_name(uint32_t type);
