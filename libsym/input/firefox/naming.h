/* A Firefox profile, such as samply's, with its frames named and repaired. */
#pragma once

#include "formats/firefox/capture.h"
#include "libsym/input/perf/recording.h"
#include "libsym/resolve/frames.h"

#define CAPTURE_EVENT_NAME "samples"

/* What is found out about each frame of one set of tables. */
struct frame_facts {
    uint64_t absolute_address; /* of a frame that is only that, or NO_ADDRESS */
    uint64_t hits;             /* over all samples */
    uint64_t innermost_hits;   /* those in which it is the innermost user frame */
    uint32_t location;         /* NO_INDEX if there is nothing to look up */
    bool is_settled;           /* an absolute one has been given its location, or none */
    bool is_unnamed;
    bool is_user_code; /* and not inlined */
};

typedef VECTOR(struct frame_facts) frame_facts_list;

struct named_capture {
    /* Its input, processes, modules and JIT files. It has no perf file and no samples, and its threads are
     * beside the capture's. */
    struct recording recording;
    struct jit_options jit_options;
    struct profile *profile; /* holds the new frames */
    struct capture capture;
    frame_facts_list *facts;     /* beside the capture's tables */
    uint32_t *module_of_library; /* NO_INDEX until a frame needs it */
    struct raw_stacks raw;       /* only its locations are used */
    struct location_frames frames;
    struct mapped_file sidecar;
};

/* Reads the one capture among `inputs`, and sets the replacement of each frame that can be named. The
 * arguments outlive the result, which must not move. Free it whether or not this succeeds. */
int capture_name(struct named_capture *named, const input_list *inputs, const struct options *options,
                 struct profile *profile, struct report *report, struct error *err);

/* Completes the profile with the capture's other frames, its stacks, and the samples that pass the filters.
 * The capture cannot be written afterwards. */
int capture_to_profile(struct named_capture *named, struct error *err);

void named_capture_free(struct named_capture *named);

/* The steps of capture_name. Those that return bool return false when memory runs out. */
bool capture_list_processes(struct named_capture *named);
int capture_locate_jit_code(struct named_capture *named, const input_list *inputs, struct error *err);
bool capture_locate_in_library(struct named_capture *named, const struct capture_frame *frame,
                               uint32_t *location);
bool capture_provide_sidecar(struct named_capture *named);
bool capture_fold_python_pairs(struct named_capture *named, struct capture_tables *tables);

/* A step of capture_to_profile: moves one thread's samples that pass the filters, counts them in the report,
 * and frees the thread's uses. `stack_rows` gives the profile's row for each stack of its tables. */
bool capture_move_samples(struct named_capture *named, uint32_t index, const uint32_t *stack_rows,
                          uint64_t first_time);

/* Whether the frame's category has this name. */
bool capture_frame_is_in(struct capture *capture, const struct capture_frame *frame, enum category category);
