/* A processed Firefox profile that someone else may have written, such as samply. Only what bears on stacks
 * is decoded; the rest stays text, so that capture_write can carry it through. */
#pragma once

#include "formats/firefox/firefox.h"
#include "formats/firefox/versions.h"
#include "formats/slabs/column.h"

/* Times are nanoseconds, with the profile's start here, since some of its times may be negative. */
#define CAPTURE_EPOCH UINT64_C(1000000000000)

/* In these rows, an index that is absent is NO_INDEX, and a line or column 0. */
struct capture_function {
    uint32_t name;
    uint32_t file; /* both strings of its tables */
    uint32_t resource;
    uint32_t line;
    uint32_t column;
    bool is_script;
    bool is_label;
    struct bytes spelling; /* a JSON value; see SPELLING_COLUMN */
};

struct capture_frame {
    uint64_t address; /* or NO_ADDRESS */
    uint32_t function;
    uint32_t library;
    uint32_t category;
    uint32_t subcategory;
    uint32_t file; /* a string, if `line` is not in its function's file */
    uint32_t line;
    uint32_t inline_depth;
    /* If set, the frame is written as these frames of a profile, outermost first: none to drop it. */
    const uint32_t *replacement;
    uint32_t replacement_count;
    /* The rest is for whoever names the frames. */
    uint32_t location;         /* NO_INDEX if there is nothing to look up */
    uint64_t absolute_address; /* of a frame that is only that, or NO_ADDRESS */
    bool is_settled;           /* an absolute one has been given its location, or none */
    bool is_unnamed;
};

static inline uint32_t capture_frame_copies(const struct capture_frame *frame)
{
    return frame->replacement ? frame->replacement_count : 1;
}

struct capture_strings {
    struct bytes text;
    json_list values; /* as JSON */
};

/* A thread's own, or those that all share. Frames and stacks may be appended. */
struct capture_tables {
    struct json_object frame_table;
    struct json_object function_table;
    struct json_object stack_table;
    struct json_object symbol_table;
    uint32_t strings; /* which of the capture's */
    VECTOR(struct capture_function) functions;
    VECTOR(struct capture_frame) frames;
    stack_list stacks;
};

/* A sample, an allocation or a marker that has a stack. Packed, since a sample's text can be 7 bytes. */
struct __attribute__((packed, aligned(4))) stack_use {
    uint64_t time;
    uint32_t stack; /* or NO_INDEX */
};

/* The text of some uses' stacks: a column, or one marker's number. */
struct stack_place {
    struct bytes text;
    uint32_t first_use;
    uint32_t use_count;
};

struct capture_thread {
    struct json_object object;
    struct json_object samples;
    uint32_t tables;
    uint32_t sample_count; /* the samples are its first uses */
    VECTOR(struct stack_use) uses;
    VECTOR(struct stack_place) places;
    struct bytes dump_path; /* of a jitdump that an mmap marker names, or empty */
    uint64_t dump_time;
};

struct capture {
    struct arena arena;
    struct document document;
    uint32_t version;
    struct json_object meta;
    struct json_object sources;
    VECTOR(uint32_t) source_files;
    json_list libraries;  /* JSON objects */
    json_list categories; /* likewise */
    VECTOR(struct capture_strings) strings;
    VECTOR(struct capture_tables) tables;
    VECTOR(struct capture_thread) threads;
};

/* Whether it is JSLB, or starts as a JSON object does. capture_read says what else it may be. */
bool capture_is_document(struct bytes contents);

/* Checks every index that it decodes. `contents` outlives the capture, which is to be freed whether or not
 * this succeeds. */
int capture_read(struct capture *capture, struct bytes contents, struct error *err);

/* The number of samples in each stack of the tables of that index, and last of those without a stack. The
 * caller frees it. NULL when memory runs out. */
uint64_t *capture_count_samples(const struct capture *capture, uint32_t index);

/* Empty for NO_INDEX. */
struct bytes capture_string(struct capture *capture, const struct capture_tables *tables, uint32_t string);

static inline struct bytes capture_frame_name(struct capture *capture, const struct capture_tables *tables,
                                              const struct capture_frame *frame)
{
    return capture_string(capture, tables, tables->functions.items[frame->function].name);
}

/* A field's text, with a NUL after it. Empty if it is not a string. */
const char *capture_text(struct capture *capture, struct bytes value);

/* `otherwise` if it is not a number of milliseconds. */
uint64_t capture_cell_time(struct cell cell, uint64_t otherwise);

static inline uint64_t capture_time(struct bytes value, uint64_t otherwise)
{
    return capture_cell_time((struct cell){value, SLAB_JSON}, otherwise);
}

static inline struct column capture_column(const struct capture *capture, const struct json_object *table,
                                           const char *key)
{
    return column_open(&capture->document, json_get(table, key));
}

/* Writes the text again, with frames replaced by those of `names`, and all that refers to them renumbered.
 * JSLB becomes JSON, unless `keeps_slabs`. */
int capture_write(const struct capture *capture, const struct profile *names, bool keeps_slabs,
                  struct sink *out, struct error *err);

void capture_free(struct capture *capture);

/* Whether it says that it is not symbolicated, and still has frames that a viewer could ask names for. */
bool capture_awaits_symbols(const struct capture *capture);
