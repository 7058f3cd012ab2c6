/* The state that each of jdpy's jobs reads processes with. */
#include "cmd/py/request.h"
#include "formats/base/text.h"

void py_start_watch(struct python_watch *watch, struct profile *profile, struct run *run,
                    const struct request *request)
{
    *watch = (struct python_watch){.profile = profile,
                                   .wants_native = request->wants_native,
                                   .wants_locals = request->wants_locals,
                                   .wants_states = request->wants_states,
                                   .wants_tasks = request->wants_tasks,
                                   .may_stop = !request->is_nonblocking || request->core};
    session_start(&watch->session, &run->settings.options, &profile->strings, &run->report);
}

void py_end_watch(struct python_watch *watch)
{
    if (watch->cut_native_stacks)
        report_warn(watch->session.report, WARNING_NATIVE_STACK_CUT, "C frames are missing from %llu %s",
                    (unsigned long long)watch->cut_native_stacks,
                    text_plural(watch->cut_native_stacks, "stack", "stacks"));
    session_free(&watch->session);
    profile_free(watch->profile);
}
