/* A perf.data file: its events, what it says about the machine, and where its records are. */
#pragma once

#include "formats/base/build_id.h"
#include "formats/base/index_map.h"
#include "formats/perf/event.h"
#include "formats/perf/framing.h"

struct perf_build_id {
    const char *path;
    struct build_id id;
    bool is_in_kernel;
};

struct perf_section {
    uint64_t feature;
    struct bytes contents;
};

/* Text that the file does not give is NULL. */
struct perf_features {
    const char *host_name;
    const char *kernel_release;
    const char *perf_version;
    const char *architecture;
    const char *processor;
    VECTOR(const char *) command_line;
    VECTOR(struct perf_build_id) build_ids;
    /* One moment on both the wall clock and the recording's, in nanoseconds; 0 without `-k`. */
    uint64_t reference_wall_time;
    uint64_t reference_time;
    uint32_t processors; /* these two are written, and not read */
    uint32_t online_processors;
    uint32_t elf_machine; /* or 0 */
    uint32_t compression; /* perf's number for the method; or 0 */
    struct perf_kinds unknown;
    VECTOR(struct perf_section) sections; /* all of them, as they are stored */
};

enum perf_ending {
    ENDING_WHOLE,
    ENDING_UNFINISHED, /* perf never completed the header */
    ENDING_CUT_IN_RECORDS,
    ENDING_CUT_IN_FEATURES,
};

/* The events and features are complete once it is open, in the pipe form too. */
struct perf_file {
    struct arena arena;
    bool swapped;
    bool is_pipe;
    enum perf_ending ending;
    struct bytes whole;
    struct bytes records;
    VECTOR(struct bytes) parts; /* the other files of a `--threads` directory, mapped by the caller */
    VECTOR(struct perf_event) events;
    struct index_map event_by_id;
    struct perf_features features;
    struct perf_losses losses; /* set by a pass that reaches the end */
};

bool perf_is_recording(struct bytes contents);

/* Whether this is the `data` file of a `--threads` directory, whose samples are in the files beside it. */
bool perf_has_parts(struct bytes contents);

/* `contents` is a mapped file that outlives `file`. Free `file` whether or not this succeeds. */
int perf_file_open(struct perf_file *file, struct bytes contents, struct error *err);

/* Over the records of the main file. */
struct perf_framer perf_file_framer(const struct perf_file *file);

void perf_file_free(struct perf_file *file);

/* Takes what is useful from one feature section. A damaged one gives what it can. False without memory. */
bool perf_read_feature(struct perf_file *file, uint64_t feature, struct cursor in);
