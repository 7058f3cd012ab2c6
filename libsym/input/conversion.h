/* Converts inputs into the profile model. */
#pragma once

#include "formats/profile/profile.h"
#include "libsym/input/inputs.h"
#include "libsym/report/report.h"

/* `inputs` holds one recording, and any dumps and maps. `profile` starts empty, owns all that it holds
 * afterwards, and is to be freed whether or not this succeeds. */
int import_profile(const input_list *inputs, const struct options *options, struct profile *profile,
                   struct report *report, struct error *err);

/* Sees a recording once it is surveyed, and says whether to go on and convert it. */
struct recording;
typedef bool recording_visitor(struct recording *recording, void *context);

/* import_profile, with a visitor. */
int import_visiting(const input_list *inputs, const struct options *options, struct profile *profile,
                    struct report *report, recording_visitor *visit, void *context, struct error *err);

/* Sees a recording once its frames are named, while its files are still open. */
struct raw_stacks;
typedef int recording_concluder(struct recording *recording, const struct raw_stacks *raw, void *context,
                                struct error *err);

/* import_profile, with a last step. */
int import_concluding(const input_list *inputs, const struct options *options, struct profile *profile,
                      struct report *report, recording_concluder *conclude, void *context, struct error *err);
