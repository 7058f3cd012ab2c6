/* The passes that take frames out of stacks. In collapsed stacks a root may be a thread's name, so each keeps
 * that. They return false when memory runs out. */
#pragma once

#include "formats/profile/profile.h"

bool pruning_keep_scripts(struct profile *profile);

/* A stack that would have no frame left keeps its innermost one. */
bool pruning_tidy(struct profile *profile);

/* The two steps of a focus on the functions whose names contain `text`: the first drops the samples that pass
 * through none, unless that is all of them, and the second drops the callers of the outermost. */
bool pruning_keep_focused_samples(struct profile *profile, const char *text, bool *is_found);
bool pruning_drop_callers_of_focus(struct profile *profile, const char *text);
