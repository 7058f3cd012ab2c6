/* Files that people take for recordings, and what to tell them. */
#pragma once

#include "formats/base/cursor.h"

/* Each gives what the file is and what to do, to follow its name, or NULL. A line of `perf report` can pass
 * for one of a perf map, so ask about text before maps, and about the rest after. */
const char *foreign_describe_text(struct bytes contents);
const char *foreign_describe_file(struct bytes contents);
