/* The keys of columns, and the bits of flags. */
#include "formats/firefox/versions.h"

#include "formats/firefox/firefox.h"

static const char *const column_keys[COLUMN_UNKNOWN] = {
    [COLUMN_ADDRESS] = "address",
    [COLUMN_CATEGORY] = "category",
    [COLUMN_COLUMN] = "column",
    [COLUMN_COLUMN_NUMBER] = "columnNumber",
    [COLUMN_FILE] = "fileName",
    [COLUMN_FLAGS] = "flags",
    [COLUMN_FRAME] = "frame",
    [COLUMN_FUNCTION] = "func",
    [COLUMN_INLINE_DEPTH] = "inlineDepth",
    [COLUMN_IS_LABEL] = "relevantForJS",
    [COLUMN_IS_SCRIPT] = "isJS",
    [COLUMN_LIBRARY] = "lib",
    [COLUMN_LINE] = "line",
    [COLUMN_LINE_NUMBER] = "lineNumber",
    [COLUMN_NAME] = "name",
    [COLUMN_ORIGINAL_LOCATION] = "originalLocation",
    [COLUMN_OTHER_FILE] = OTHER_FILE_COLUMN,
    [COLUMN_OTHER_LINE] = OTHER_LINE_COLUMN,
    [COLUMN_PARENT] = "prefix",
    [COLUMN_PARENT_DISTANCE] = "prefixOffset",
    [COLUMN_RESOURCE] = "resource",
    [COLUMN_SIZE] = "functionSize",
    [COLUMN_SOURCE] = "source",
    [COLUMN_SOURCE_FILE] = "filename",
    [COLUMN_SPELLING] = SPELLING_COLUMN,
    [COLUMN_START_COLUMN] = "startColumn",
    [COLUMN_START_LINE] = "startLine",
    [COLUMN_SUBCATEGORY] = "subcategory",
    [COLUMN_SYMBOL] = "nativeSymbol",
    [COLUMN_SYMBOL_LIBRARY] = "libIndex",
    [COLUMN_WINDOW] = "innerWindowID",
};

const struct flag versions_frame_flags[] = {
    {COLUMN_INLINE_DEPTH, .bit = 1, .is_only_bit = true},
    {COLUMN_ADDRESS, .bit = 2},
    {COLUMN_LIBRARY, .bit = 2, .is_follower = true},
    {COLUMN_CATEGORY, .bit = 4},
    {COLUMN_SUBCATEGORY, .bit = 4, .is_follower = true},
    {COLUMN_SYMBOL, .bit = 8},
    {COLUMN_LINE, .bit = 16},
    {COLUMN_COLUMN, .bit = 32},
    {COLUMN_ORIGINAL_LOCATION, .bit = 64},
    {0},
};

const struct flag versions_function_flags[] = {
    {COLUMN_IS_SCRIPT, .bit = 1, .is_only_bit = true},
    {COLUMN_IS_LABEL, .bit = 2, .is_only_bit = true},
    {COLUMN_RESOURCE, .bit = 4},
    {COLUMN_SOURCE, .bit = 8},
    {COLUMN_LINE_NUMBER, .bit = 16},
    {COLUMN_COLUMN_NUMBER, .bit = 32},
    {COLUMN_ORIGINAL_LOCATION, .bit = 64},
    {0},
};

const char *versions_column_key(enum column_name column)
{
    return column_keys[column];
}

enum column_name versions_column_named(struct bytes key)
{
    enum column_name column = 0;
    while (column < COLUMN_UNKNOWN && !bytes_equal(key, bytes_of_string(column_keys[column])))
        column++;
    return column;
}

const struct flag *versions_flag_of(const struct flag *flags, enum column_name column)
{
    while (flags && flags->bit && flags->column != column)
        flags++;
    return flags && flags->bit ? flags : NULL;
}
