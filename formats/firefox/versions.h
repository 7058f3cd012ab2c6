/* How the processed formats differ. Each difference is found by what a profile has, and not by its number, so
 * a new version that moves nothing needs only a higher NEWEST_CAPTURE_VERSION.
 *
 *   47  pids are strings                      60  all tables are shared
 *   50  samples may have `timeDeltas`         65  columns may be typed arrays, in JSLB
 *   53  stacks have no categories             66  `prefixOffset` in place of `prefix`
 *   56  strings are shared                    70  `lib` is on frames, and not on resources
 *   58  `source` in place of `fileName`       71  frames have `flags`, as functions have from 75
 */
#pragma once

#include "formats/base/cursor.h"

enum {
    OLDEST_CAPTURE_VERSION = 41,
    NEWEST_CAPTURE_VERSION = 75,
};

/* The columns that are read or written, in any table. */
enum column_name {
    COLUMN_ADDRESS,
    COLUMN_CATEGORY,
    COLUMN_COLUMN,
    COLUMN_COLUMN_NUMBER,
    COLUMN_FILE,
    COLUMN_FLAGS,
    COLUMN_FRAME,
    COLUMN_FUNCTION,
    COLUMN_INLINE_DEPTH,
    COLUMN_IS_LABEL,
    COLUMN_IS_SCRIPT,
    COLUMN_LIBRARY,
    COLUMN_LINE,
    COLUMN_LINE_NUMBER,
    COLUMN_NAME,
    COLUMN_ORIGINAL_LOCATION,
    COLUMN_OTHER_FILE,
    COLUMN_OTHER_LINE,
    COLUMN_PARENT,
    COLUMN_PARENT_DISTANCE,
    COLUMN_RESOURCE,
    COLUMN_SIZE,
    COLUMN_SOURCE,
    COLUMN_SOURCE_FILE,
    COLUMN_SPELLING,
    COLUMN_START_COLUMN,
    COLUMN_START_LINE,
    COLUMN_SUBCATEGORY,
    COLUMN_SYMBOL,
    COLUMN_SYMBOL_LIBRARY,
    COLUMN_WINDOW,
    COLUMN_UNKNOWN,
};

const char *versions_column_key(enum column_name column);

enum column_name versions_column_named(struct bytes key);

/* In a table with `flags`, a bit says whether a column's cell is there, and an absent one holds 0. A column
 * of truths, or of depths, is replaced by its bit. */
struct flag {
    enum column_name column;
    uint32_t bit;     /* 0 ends a list */
    bool is_only_bit; /* the column is gone */
    bool is_follower; /* another column decides the bit */
};

extern const struct flag versions_frame_flags[], versions_function_flags[];

/* NULL if the column has no bit. `flags` may be NULL. */
const struct flag *versions_flag_of(const struct flag *flags, enum column_name column);
