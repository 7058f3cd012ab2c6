/* Lists the records of the dumps, and the entries of the maps, among the inputs. Nothing is kept in memory.
 */
#pragma once

#include "cmd/cli/run.h"

/* Writes a table for each file, or one JSON array for all. */
int records_write(struct run *run, bool as_json, struct error *err);

const char *record_type_name(uint32_t type);
