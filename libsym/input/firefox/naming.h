/* A Firefox profile, such as samply's, with its frames named and repaired. */
#pragma once

#include "formats/firefox/capture.h"
#include "libsym/input/conversion.h"
#include "libsym/resolve/frames.h"

struct named_capture {
    const struct input *input;
    struct session *session; /* has locations but no stacks; its threads are beside the capture's */
    struct jit_options jit_options;
    struct profile *profile; /* holds the new frames */
    struct capture capture;
    uint32_t *module_of_library; /* NO_INDEX until a frame needs it */
    struct location_frames frames;
    uint32_t cached_libraries; /* that are missing, and that macOS keeps only in the dyld cache */
    /* samply's saved symbols, which are sought when a module first needs them. */
    bool sought_sidecar;
    struct mapped_file sidecar;
    struct bytes sidecar_text;
    json_list saved_strings;
    json_list saved_libraries;
    bool has_idle_samples; /* that used no CPU; firefox_check_idle_weight finds out */
};

static inline uint32_t firefox_intern(struct named_capture *named, struct bytes json)
{
    return string_intern(&named->profile->strings, json_to_text(json, &named->capture.arena));
}

/* The row of the table of readers. Its state is a `struct named_capture`. Opening sets the replacement of
 * each frame that can be named. */
int firefox_open(struct conversion *conversion, struct error *err);
int firefox_to_profile(struct conversion *conversion, struct error *err);
void firefox_close(void *state);

/* In place of conversion_read: the first counts the capture in the report, and the second writes it back with
 * its new names. */
int firefox_count_named(struct conversion *conversion, struct error *err);
int firefox_write_named(struct conversion *conversion, bool keeps_slabs, struct sink *out, struct error *err);

/* The steps of firefox_open. Those that return bool return false when memory runs out. */
bool firefox_list_processes(struct named_capture *named);
int firefox_locate_jit_code(struct named_capture *named, struct error *err);
bool firefox_locate_in_library(struct named_capture *named, struct capture_frame *frame);
bool firefox_respell_jit_names(struct named_capture *named);
bool firefox_fold_python_pairs(struct named_capture *named, struct capture_tables *tables);

/* Has the frame written as a call of the function that a runtime logged under `name`. */
bool firefox_replace_with_call(struct named_capture *named, struct capture_frame *frame, struct bytes name);

/* The `list_symbols` of a provider whose context is the named capture. */
bool firefox_list_saved_symbols(void *context, struct module_table *table, uint32_t index);

/* Says so if much of the weight used no CPU. Fails if that is to be left out, and the capture does not tell.
 */
int firefox_check_idle_weight(struct named_capture *named, struct error *err);

/* A step of firefox_to_profile: moves one thread's samples that pass the filters, and frees
 * the thread's uses. `stack_rows` gives the profile's row for each stack of its tables. */
bool firefox_move_samples(struct named_capture *named, uint32_t index, const uint32_t *stack_rows,
                          uint64_t first_time);
