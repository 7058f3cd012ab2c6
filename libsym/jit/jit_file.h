/* A jitdump or a perf map, indexed: what code was at an address, and when. */
#pragma once

#include "formats/base/arena.h"
#include "formats/base/file.h"
#include "formats/jitdump/reader.h"
#include "libsym/jit/clock.h"
#include "libsym/report/report.h"

enum jit_kind {
    JIT_DUMP,
    JIT_MAP,
    JIT_KIND_COUNT,
};

/* Each load and each move is a row of its own, so reused addresses stay apart. */
struct jit_code {
    uint64_t address;
    uint64_t size;
    struct bytes name;
    struct bytes unwind_frame;         /* .eh_frame, or empty */
    const struct jitdump_lines *lines; /* or NULL; its addresses are those before any move */
};

struct jit_writer {
    int32_t pid;
    uint64_t first_address;
};

struct jit_owner {
    int64_t pid;
    int64_t earlier; /* how many processes of the recording had that pid before */
};

/* What was decided about a file when it was packed in a bundle. Zeroed for any other file. */
struct jit_packing {
    const struct jit_owner *owners;
    uint32_t owner_count;
    bool is_packed;
    bool has_clock_offset;
    int64_t clock_offset;
    double tick_length; /* nominal, in nanoseconds; known only if above 0 */
};

/* The first five fields describe a file, and jit_file_read fills in the rest. */
struct jit_file {
    const char *path;
    enum jit_kind kind;
    bool is_named; /* by the user, who keeps it mapped; else we found it */
    struct jit_packing packing;
    struct mapped_file file;
    struct arena arena;
    int32_t pid;         /* as the runtime saw it; 0 if not known */
    bool is_stray;       /* read on the chance that it fits a process, and it did not */
    bool is_view;        /* of one writer's part of another file of the set, whose clock it shares */
    uint32_t whole;      /* that file */
    uint32_t process;    /* the first that it was matched to, or NO_INDEX */
    const char *refusal; /* why it has no process */
    VECTOR(struct jit_code) codes;
    /* Values are rows of `codes`, or NO_INDEX where code moved away. A map's times are all 0. A dump's
     * are its own until its clock is applied, and the recording's from then on. */
    struct timeline timeline;
    bool is_python;

    /* A dump's. */
    struct jitdump_header header;
    struct jitdump_contents contents;
    VECTOR(struct jit_writer) guests; /* forked children that went on writing to it */
    VECTOR(struct jit_event) events;  /* if it has guests: its loads and moves, by pid and then by time */
    uint64_t first_time;              /* of its records, on its own clock */
    uint64_t last_time;
    uint64_t opened_time; /* the header's, if it is on that clock too; else 0 */
    struct jit_clock clock;

    /* A map's. */
    uint64_t skipped_lines;
    uint64_t first_skipped_line;
    bool is_unterminated;
};

/* Free the file whether or not this succeeds. */
int jit_file_read(struct jit_file *file, enum jit_layout layout, struct error *err);

/* Fills a view with the code that one pid wrote to `whole`, which has guests. False when memory runs out. */
bool jit_file_take_part(struct jit_file *view, const struct jit_file *whole, int32_t pid);

/* The code that was at `address` at that moment. Without a moment, the last code that was ever there. NULL if
 * there is none. `is_ambiguous` is set if code of another name has as good a claim, and cleared if not. */
const struct span *jit_file_find(const struct jit_file *file, uint64_t address, struct moment *moment,
                                 bool *is_ambiguous);

/* Some of its records are gone for good. */
bool jit_file_has_losses(const struct jit_file *file);

/* It ends where CPython flushes its buffer, so it may be cut although its last record is whole. */
bool jit_file_ends_at_flush(const struct jit_file *file);

/* The PID of jit-PID.dump, of Bun's names for a dump, or of perf-PID.map, in any folder; 0 for any other
 * name. */
int32_t jit_pid_from_path(const char *path, enum jit_kind kind);

/* Whether a process that maps this file is announcing its dump. */
bool jit_path_is_of_dump(struct bytes path);

/* Says what the file holds, what was detected in it, and what is wrong with it. `pid` is its process's, as
 * the recording has it. */
void jit_report_file(struct report *report, const struct jit_file *file, int32_t pid);

void jit_file_free(struct jit_file *file);
