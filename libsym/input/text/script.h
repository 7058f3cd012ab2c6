/* The text of `perf script`, as a row of the table of readers. Its state is a `struct script`. */
#pragma once

#include "formats/perfscript/perfscript.h"
#include "libsym/input/conversion.h"

struct script_sample {
    uint64_t time;
    uint64_t period;
    uint32_t stack; /* of lines, or NO_INDEX */
    uint32_t thread;
    uint32_t thread_name;
    uint32_t event;
};

struct script_line {
    struct perfscript_frame frame;
    bool is_sound;
    bool is_jit;
    int32_t owner;        /* the pid in the name of its map or dump, or 0 */
    uint32_t last_caller; /* the line that last came after it */
};

struct script {
    struct conversion *conversion;
    struct string_table texts;        /* each distinct line of a frame */
    VECTOR(struct script_line) lines; /* beside those */
    struct raw_stacks stacks;         /* whose frames are lines */
    VECTOR(struct script_sample) samples;
    VECTOR(struct report_event) events;
    bool has_times;
    bool has_pids;
    bool has_periods;
    struct index_map module_by_path;
    struct index_map location_of_line; /* and of the frame that it is inlined in */
};

int script_open(struct conversion *conversion, struct error *err);
int script_to_profile(struct conversion *conversion, struct error *err);
void script_close(void *state);

/* Whether perf left it without a name, at an address where a runtime's code may be. */
static inline bool script_needs_name(const struct script_line *line)
{
    return !line->frame.symbol.size && line->is_jit;
}

/* The session's location for a line, with the name that perf gave it. `outer` is the location of the frame
 * that it is inlined in, or NO_INDEX. Returns NO_INDEX when memory runs out. */
uint32_t script_locate_line(struct script *script, uint32_t line, uint32_t outer);

/* Sets what follows from the line's module. */
void script_classify_line(struct script_line *line);
