/* Works out how long a tick is, for a dump whose header says that it counts the processor's ticks. */
#pragma once

#include "libsym/jit/clock.h"

/* Sets the clock's tick length and its basis, and its offset where perf recorded the conversion. The length
 * stays 0 if the times are nanoseconds after all. */
void choose_tick_length(const struct jit_file *dump, const struct clock_evidence *evidence,
                        struct jit_clock *clock);

/* The nominal length of a tick in nanoseconds, from a processor's name such as "... @ 2.60GHz", or from this
 * machine if it is the one that recorded. 0 if neither tells. */
double nominal_tick_length(const char *processor, bool is_this_host);
