/* Tells whether a stack that ends somewhere is whole. */
#pragma once

#include "libsym/resolve/session.h"

enum root_kind roots_kind_of(struct module_table *modules, const struct location *location);

/* The code is where a process or a thread starts, so it is right for a stack to end there. `is_caller` is
 * false if the sample itself was taken there. The answer is kept in the location. */
bool roots_include(struct session *session, struct location *location, bool is_caller);

/* Drops what a call chain has beyond the first root in Go's code. In older releases the scheduler keeps the
 * frame pointer of the goroutine that it left, which by then may have other frames, or none. */
void roots_end_chain(const struct raw_stacks *raw, location_list *frames, uint32_t first_user_frame);
