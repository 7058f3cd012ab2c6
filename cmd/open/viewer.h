/* Answers what the Firefox Profiler asks of a symbol server, in the formats of samply's API. */
#pragma once

#include "cmd/sym/answers.h"
#include "formats/firefox/capture.h"

struct viewer {
    const struct options *options;
    struct report report; /* which nobody reads: an answer says what went wrong */
    struct finder finder;
    struct catalog catalog;
    struct string_table texts;
    text_list libraries;       /* the paths that the profile names */
    struct index_map is_named; /* by their texts, the source files that it names */
};

/* Learns what the profile names. The viewer must not move. Close it whether or not this succeeds. */
int viewer_open(struct viewer *viewer, const char *profile_path, const struct options *options,
                struct error *err);

/* Each writes JSON, or fails and writes nothing. */
typedef int viewer_answer(struct viewer *viewer, struct bytes request, struct sink *out, struct error *err);
viewer_answer viewer_answer_symbols, viewer_answer_source, viewer_answer_assembly;

void viewer_close(struct viewer *viewer);
