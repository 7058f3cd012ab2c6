/* The one in-memory model that importers fill and writers read: tables joined by 32-bit indexes.
 * Fields that hold text are indexes into `strings`. Times are nanoseconds on the recording's clock. */
#pragma once

#include "formats/base/string_table.h"
#include "formats/profile/stacks.h"

#define NO_TIME UINT64_MAX
#define NO_ADDRESS UINT64_MAX

#define TRUNCATED_LABEL "[truncated]"
#define NATIVE_GAP_LABEL "[native frames lost]"
#define BLOCKED_LABEL "[off-cpu]"
#define COLLECTING_LABEL "[collecting garbage]"
#define GIL_LABEL "[waiting for the GIL]"
#define IDLE_LABEL "[idle]"
#define LOST_NAME_LABEL "[JIT name lost]"

enum category {
    CATEGORY_OTHER,
    CATEGORY_PYTHON,
    CATEGORY_JAVASCRIPT,
    CATEGORY_JIT,
    CATEGORY_NATIVE,
    CATEGORY_KERNEL,
    CATEGORY_BLOCKED, /* these and the rest are states of a thread, and not code */
    CATEGORY_COLLECTOR,
    CATEGORY_GIL,
    CATEGORY_IDLE,
    CATEGORY_COUNT,
};

struct profile_module {
    uint32_t name;
    uint32_t path;
    uint32_t build_id;    /* hex, or empty */
    uint32_t breakpad_id; /* these two as a capture gives them, or empty */
    uint32_t architecture;
    bool has_file_offsets; /* its binary was not at hand to turn them into addresses */
    bool lacks_debug_file; /* its binary was, and no separate debug file */
    /* Over all samples, once they are counted. */
    uint64_t unnamed_frames;
    uint64_t unnamed_innermost_frames;
};

struct profile_function {
    uint32_t name;     /* as a viewer shows it */
    uint32_t spelling; /* as perf would print it, less any tier mark; empty if that is `name` */
    uint32_t module;   /* or NO_INDEX */
    uint32_t file;
    uint32_t line; /* lines and columns are 0 if not known */
    uint32_t column;
    enum category category;
    bool is_script;     /* written in a runtime's language */
    bool is_unnamed;    /* `name` only gives the address, or the module */
    bool is_label;      /* not code but a remark, such as [truncated]; kept among script frames */
    bool has_arguments; /* the name ends in a C++ or Java argument list */
};

/* A range of a module's code, as its symbol table has it. */
struct profile_symbol {
    uint64_t address;
    uint64_t size;
    uint32_t module;
    uint32_t name;
};

struct profile_frame {
    uint64_t address; /* within the function's module, absolute without one, or NO_ADDRESS */
    uint32_t function;
    uint32_t symbol; /* or NO_INDEX */
    uint32_t file;   /* that `line` is in, which an #include can make another than the function's */
    uint32_t line;
    uint32_t tier; /* a string: how the runtime had compiled the function */
    uint32_t inline_depth;
};

typedef VECTOR(struct profile_frame) frame_list;

/* One program: an exec starts another process with the same pid. */
struct profile_process {
    uint64_t start_time; /* 0 if it was already running */
    uint64_t end_time;   /* NO_TIME if it ran on */
    int32_t pid;
    uint32_t name;
    bool lacks_pid; /* the input has only its threads' ids, so `pid` stands in */
};

struct profile_thread {
    uint64_t start_time;
    uint64_t end_time;
    int32_t tid;
    uint32_t process;
    uint32_t name; /* its last one */
};

struct profile_event {
    uint32_t name;
    bool counts_nanoseconds; /* a sample's period is CPU time */
    /* What one sample stands for: so much time, or else so many events. Each is 0 if it is not known. */
    uint64_t interval;
    uint64_t period;
    uint32_t origin;       /* its name before it was stored in a Firefox profile; or empty */
    bool has_blocked_time; /* threads were sampled while they waited too, whether or not any did */
};

struct profile_sample {
    uint64_t time;
    uint64_t weight;
    uint32_t stack; /* or NO_INDEX */
    uint32_t thread;
    uint32_t event;
    uint32_t thread_name;      /* at that time */
    uint32_t cpu_microseconds; /* since the thread's previous sample of this event */
    int32_t extra_count;       /* it stands for one sample and this many more, where some were added up */
};

enum marker_kind {
    MARKER_LOST,
    MARKER_THROTTLED,
    MARKER_SPAN, /* from the program itself */
};

struct profile_marker {
    uint64_t time;
    uint64_t end_time; /* NO_TIME for an instant */
    uint64_t count;    /* of records lost */
    enum marker_kind kind;
    uint32_t name;
    uint32_t thread; /* or NO_INDEX */
};

struct profile_source {
    uint32_t file;
    struct bytes text; /* in the arena of the strings */
};

/* A line about the run that made the profile, for a viewer to show. */
struct profile_fact {
    uint32_t label;
    uint32_t text;
};

struct profile {
    struct string_table strings;
    VECTOR(struct profile_module) modules;
    VECTOR(struct profile_function) functions;
    VECTOR(struct profile_symbol) symbols;
    frame_list frames;
    stack_list stacks;
    VECTOR(struct profile_process) processes;
    VECTOR(struct profile_thread) threads;
    VECTOR(struct profile_event) events;
    VECTOR(struct profile_sample) samples; /* each thread's in time order */
    VECTOR(struct profile_marker) markers; /* likewise */
    VECTOR(struct profile_source) sources;
    VECTOR(struct profile_fact) facts;

    uint32_t title;
    uint32_t command_line;
    uint32_t operating_system;
    uint32_t architecture;
    uint32_t processor;
    uint64_t start_time;      /* no later than the first sample */
    uint64_t wall_start_time; /* `start_time` since 1970, or 0 */
    uint64_t interval;        /* between samples, nominally */
    unsigned
        weight_decimals;   /* a weight of 1 stands for 10 to the minus this, where counts were fractional */
    bool awaits_symbols;   /* it is from a capture that the machine which made it can still add names to */
    uint64_t lost_records; /* these two as the report has them, to be stored */
    uint64_t unjudged_stacks;
    bool marks_all_cuts;     /* though its kind of input need not */
    bool has_sources;        /* it has some, or they were asked for */
    bool is_weighted;        /* weights may be other than 1 */
    bool weights_are_counts; /* of samples, and not periods */
    bool has_only_stacks;    /* its one thread and its times only stand in, and are not to be shown */

    struct index_map source_by_file;
    struct index_map function_index;
    struct index_map symbol_index;
    struct index_map frame_index;
    struct index_map stack_index;
};

/* Each returns the row that equals its argument, added if need be, or NO_INDEX when memory runs out. */
uint32_t profile_intern_function(struct profile *profile, const struct profile_function *function);
uint32_t profile_intern_symbol(struct profile *profile, const struct profile_symbol *symbol);
uint32_t profile_intern_frame(struct profile *profile, const struct profile_frame *frame);
static inline uint32_t profile_intern_stack(struct profile *profile, uint32_t parent, uint32_t frame)
{
    return stacks_intern(&profile->stacks, &profile->stack_index, parent, frame);
}

/* A frame without an address, in `function`. Only the line and the tier of `frame` are used. */
uint32_t profile_intern_call(struct profile *profile, const struct profile_function *function,
                             struct profile_frame frame);

/* The frame of a remark, such as [truncated]. */
uint32_t profile_intern_label(struct profile *profile, const char *text, enum category category);

/* Whether it is samply's label for the middle of a deep stack, such as (200 frames elided). */
bool profile_is_elision(const char *name);

/* Gives each sample the row that its stack has become. */
void profile_renumber_stacks(struct profile *profile, const uint32_t *rows);

static inline uint32_t profile_string(struct profile *profile, const char *text)
{
    return string_intern_text(&profile->strings, text);
}

/* The empty string for NULL. */
static inline uint32_t profile_optional_string(struct profile *profile, const char *text)
{
    return text ? profile_string(profile, text) : EMPTY_STRING;
}

static inline const char *profile_text(const struct profile *profile, uint32_t string)
{
    return string_text(&profile->strings, string);
}

/* What the function is called in collapsed stacks, and wherever profiles are compared. */
struct bytes profile_spelling(const struct profile *profile, const struct profile_function *function);

/* Copies the text, unless the file has one already. False when memory runs out. */
bool profile_add_source(struct profile *profile, uint32_t file, struct bytes text);

/* The text of a source file, or NULL. */
const struct bytes *profile_source_text(const struct profile *profile, uint32_t file);

/* The file that the frame's line is in, or else its function's. */
static inline uint32_t profile_frame_file(const struct profile *profile, const struct profile_frame *frame)
{
    return frame->file ? frame->file : profile->functions.items[frame->function].file;
}

/* Whether `name` is one of the labels above, and then its category. */
bool profile_is_own_label(struct bytes name, enum category *category);

const char *profile_category_name(enum category category);

/* A zeroed profile is empty. */
void profile_free(struct profile *profile);
