/* Writes a jitdump in the standard layout and this machine's byte order. Records have no padding, since perf
 * finds a load's code by counting back from its end. */
#pragma once

#include "formats/base/sink.h"
#include "formats/jitdump/record.h"

void jitdump_write_header(struct sink *out, const struct jitdump_header *header);

/* Zeros stand in for code that is absent. The caller sees to it that the record's size fits 32 bits. */
void jitdump_write_load(struct sink *out, uint64_t time, const struct jitdump_code *load);

void jitdump_write_move(struct sink *out, uint64_t time, const struct jitdump_code *move);

/* False, with nothing written, if the entries do not fill their record. */
bool jitdump_write_lines(struct sink *out, uint64_t time, const struct jitdump_lines *lines);

void jitdump_write_unwind(struct sink *out, uint64_t time, const struct jitdump_unwind *unwind);

void jitdump_write_close(struct sink *out, uint64_t time);
