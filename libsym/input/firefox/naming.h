/* A Firefox profile, such as samply's, with its frames named and repaired. */
#pragma once

#include "formats/firefox/capture.h"
#include "libsym/input/conversion.h"
#include "libsym/resolve/frames.h"

/* What is found out about each frame of one set of tables. */
struct frame_facts {
    uint64_t absolute_address; /* of a frame that is only that, or NO_ADDRESS */
    uint32_t location;         /* NO_INDEX if there is nothing to look up */
    bool is_settled;           /* an absolute one has been given its location, or none */
    bool is_unnamed;
};

typedef VECTOR(struct frame_facts) frame_facts_list;

struct named_capture {
    const struct input *input;
    struct session
        *session; /* whose threads are beside the capture's, and which has locations but no stacks */
    struct jit_options jit_options;
    struct profile *profile; /* holds the new frames */
    struct capture capture;
    frame_facts_list *facts;     /* beside the capture's tables */
    uint32_t *module_of_library; /* NO_INDEX until a frame needs it */
    struct location_frames frames;
    struct mapped_file sidecar;
    struct bytes sidecar_text; /* samply's saved symbols, if they were needed */
};

/* The row of the table of readers. Its state is a `struct named_capture`. Opening sets the replacement of
 * each frame that can be named. */
int capture_open(struct conversion *conversion, struct error *err);
int capture_to_profile(struct conversion *conversion, struct error *err);
void capture_close(void *state);

/* In place of conversion_read: counts the capture in the report, and writes it back with its new names. */
int capture_write_named(struct conversion *conversion, struct sink *out, struct error *err);

/* The steps of capture_open. Those that return bool return false when memory runs out. */
bool capture_list_processes(struct named_capture *named);
int capture_locate_jit_code(struct named_capture *named, struct error *err);
bool capture_locate_in_library(struct named_capture *named, const struct capture_frame *frame,
                               uint32_t *location);
bool capture_provide_sidecar(struct named_capture *named);
bool capture_fold_python_pairs(struct named_capture *named, struct capture_tables *tables);

/* A step of capture_to_profile: moves one thread's samples that pass the filters, and frees
 * the thread's uses. `stack_rows` gives the profile's row for each stack of its tables. */
bool capture_move_samples(struct named_capture *named, uint32_t index, const uint32_t *stack_rows,
                          uint64_t first_time);
