/* The JIT code of all of a recording's processes. Use it in this order: add the named files, match,
 * pass it the samples, align the clocks, and then look up addresses, from any number of threads. */
#pragma once

#include "libsym/jit/jit_file.h"
#include "libsym/process/processes.h"
#include "libsym/report/options.h"
#include "libsym/report/report.h"

struct jit_process {
    uint32_t files[JIT_KIND_COUNT]; /* its own; NO_INDEX for none */
    bool has_lost_names;            /* the nearest dump in its line of descent has lost records */
    struct clock_evidence evidence;
};

/* What the recording says of its clock. */
struct recording_clock {
    bool has_times;
    bool is_monotonic;
    bool knows_wall_clock;
    int64_t wall_offset; /* added to its times, gives nanoseconds since 1970 */
    uint64_t wall_start; /* of the recording, as near as is known */
    struct tick_rates ticks;
    const char *processor; /* or NULL */
    bool is_this_host;
};

/* Set the first five fields in a zeroed set. The process table is indexed. */
struct jit_set {
    const struct jit_options *options;
    const struct process_table *table;
    struct report *report;
    struct recording_clock clock;
    const char *recording_path;
    bool is_bundled; /* the recording came in a bundle, so no file is looked for unasked */
    VECTOR(struct jit_file) files;
    /* Beside those that the table had at the match; later ones have no code. */
    VECTOR(struct jit_process) processes;
    /* Which ancestors had code at an address. */
    struct lineage dumps_ever;
    struct lineage dumps_at_fork;
    struct lineage maps;
};

struct jit_hit {
    uint32_t file;
    uint32_t code;
    bool is_guess; /* other code may have been there at the time */
};

/* Reads the file that `description` describes. Its bytes, path and owners must outlive the set. */
int jit_set_add_named(struct jit_set *set, struct jit_file description, struct error *err);

/* Gives each process its dump and its map: a named one, or else one that is found. A child that does not open
 * a dump of its own goes on writing to its parent's, and is given its part. */
int jit_set_match(struct jit_set *set, struct error *err);

/* Notes a sample's first address, if it says something about a clock. False when memory runs out. */
bool jit_set_observe(struct jit_set *set, uint32_t process, uint64_t time, uint64_t address);

/* Puts each dump on the recording's clock, and reports on the files that are used. */
int jit_set_align(struct jit_set *set, struct error *err);

/* Finds the code at `address`. `mapping` is what the process had there, or NULL. */
bool jit_set_find(const struct jit_set *set, uint32_t process, uint64_t address,
                  const struct mapping *mapping, struct moment *moment, struct jit_hit *hit);

/* What the maps say of an address in a mapped file, for which jit_set_find does not ask them. Only the file's
 * symbols can tell whether to believe them. */
bool jit_set_find_in_maps(const struct jit_set *set, uint32_t process, uint64_t address,
                          const struct mapping *mapping, struct moment *moment, struct jit_hit *hit);

/* Anonymous code of the process that has no name had one, in a record that was lost. */
static inline bool jit_set_lost_names(const struct jit_set *set, uint32_t process)
{
    return process < set->processes.count && set->processes.items[process].has_lost_names;
}

static inline const struct jit_code *jit_set_code(const struct jit_set *set, struct jit_hit hit)
{
    return &set->files.items[hit.file].codes.items[hit.code];
}

/* The process's own file of that kind, or NULL. */
static inline struct jit_file *jit_set_file_of(const struct jit_set *set, uint32_t process,
                                               enum jit_kind kind)
{
    uint32_t file = process < set->processes.count ? set->processes.items[process].files[kind] : NO_INDEX;
    return file == NO_INDEX ? NULL : &set->files.items[file];
}

/* When the dump's header was written, in nanoseconds since 1970; 0 if it holds another kind of time. */
uint64_t jit_header_wall_time(const struct jit_file *dump);

/* Warns of samples that have a frame whose name is a guess, if there are any. */
void jit_report_guesses(struct report *report, uint64_t samples, uint64_t total);

void jit_set_free(struct jit_set *set);
