/* What a run found out besides the profile. The library fills it and the tools print it. Its text may
 * quote files, so it is not safe for a terminal as it is. One thread uses it at a time. */
#pragma once

#include <sys/stat.h>

#include "formats/base/arena.h"
#include "formats/base/audience.h"
#include "libsym/report/options.h"
#include "libsym/report/warnings.h"

enum {
    WARNING_CASES_SHOWN = 3,
};

/* A problem is said once, however many files or processes have it. */
struct warning {
    uint32_t case_count;
    const char *cases[WARNING_CASES_SHOWN];
};

struct report_event {
    const char *name;
    uint64_t samples;
};

struct report_jit_file {
    const char *path;
    bool is_dump;
    int32_t pid; /* as the recording has it */
    enum jit_layout layout;
    uint64_t loads;
    int64_t clock_offset;
    const char *clock_basis;
};

struct file_identity {
    dev_t device;
    ino_t inode;
};

/* Any function may be NULL. */
struct observer {
    void (*progress)(void *context, const char *stage, double fraction);
    void (*trace)(void *context, const char *line);
    void *context;
    void (*warn)(void *context, enum warning_code code, const char *text); /* told of each case at once */
};

/* A zeroed report is empty. */
struct report {
    struct observer observer;
    struct arena arena;
    bool out_of_memory;
    VECTOR(struct report_event) events;
    uint64_t samples; /* that passed the filters */
    uint64_t truncated_stacks;
    uint64_t unjudged_stacks; /* of which the input does not tell whether they were cut short */
    uint64_t derived_stacks;  /* with a caller that a rule derived from instructions gave */
    uint64_t lost_records;
    uint64_t throttles;
    uint64_t frames; /* in user space, over all those samples, before inlines are expanded */
    uint64_t resolved_frames;
    uint64_t innermost_frames; /* one for each sample that has a user frame */
    uint64_t resolved_innermost_frames;
    VECTOR(struct report_jit_file) jit_files;
    VECTOR(struct file_identity) found_files; /* inputs that the user did not name */
    struct audience found_audience;           /* who may read all of those */
    text_list notes;                          /* what was detected or repaired */
    struct warning warnings[WARNING_COUNT];
};

/* Adds one case of a problem: what happened to which file, with no full stop. */
PRINTF_LIKE(3) void report_warn(struct report *report, enum warning_code code, const char *format, ...);

PRINTF_LIKE(2) void report_note(struct report *report, const char *format, ...);
PRINTF_LIKE(2) void report_trace(struct report *report, const char *format, ...);
void report_progress(struct report *report, const char *stage, double fraction);

/* Text that lives as long as the report. Empty, never NULL, when memory runs out. */
PRINTF_LIKE(2) const char *report_format(struct report *report, const char *format, ...);

void report_add_event(struct report *report, const char *name, uint64_t samples);

/* Adds up the events that have one name. */
void report_join_events(struct report *report);

void report_add_found_file(struct report *report, const struct stat *status);

/* Copies the file's text. */
void report_add_jit_file(struct report *report, struct report_jit_file file);

/* The cases and the cure, or NULL if there was no such problem. */
const char *report_warning_message(struct report *report, enum warning_code code);

/* Fails if memory ran out in any step that fills the report, since the result may then lack something. */
static inline int report_check(const struct report *report, struct error *err)
{
    return report->out_of_memory || report->arena.out_of_memory ? error_memory(err) : 0;
}

void report_free(struct report *report);
