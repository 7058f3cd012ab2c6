/* Starts from the table of a version, and takes over each offset that the interpreter itself publishes. */
#include "libsym/python/layout.h"

#include <stdio.h>

enum {
    RELEASE_CANDIDATE = 0xc,
    LARGEST_OFFSET = 16 << 20,
};

/* The column of the tables. If there is none, it is that of the NULL which ends the builds. */
static size_t find_build(uint32_t version, bool is_free_threaded)
{
    char name[16];
    snprintf(name, sizeof name, "%u.%u%s", version >> 24, minor_version_of(version),
             is_free_threaded ? "t" : "");
    size_t build = 0;
    while (layout_builds[build] && strcmp(layout_builds[build], name) != 0)
        build++;
    return build;
}

/* Gives the layout as the table knows it, and as it is with the published offsets. */
static bool read_layouts(size_t build, struct bytes debug_offsets, struct python_layout *known,
                         struct python_layout *actual)
{
    int32_t fields[LAYOUT_FIELD_COUNT];
    for (size_t i = 0; i < LAYOUT_FIELD_COUNT; i++)
        fields[i] = layout_values[i].of_build[build];
    memcpy(known, fields, sizeof fields);
    for (size_t i = 0; i < LAYOUT_FIELD_COUNT; i++) {
        int32_t place = layout_places[i].of_build[build];
        if (place == 0)
            continue;
        struct cursor in = cursor_over(bytes_from(debug_offsets, (uint64_t)place), false);
        uint64_t offset = cursor_u64(&in);
        if (cursor_overran(&in) || offset > LARGEST_OFFSET)
            return false;
        fields[i] = (int32_t)offset;
    }
    memcpy(actual, fields, sizeof fields);
    return true;
}

/* Objects have fields that are not published, so the table must be right for them as a whole. */
static bool objects_match(const struct python_layout *actual, const struct python_layout *known)
{
    return actual->object_type == known->object_type && actual->code_bytecode == known->code_bytecode &&
           actual->code_first_line == known->code_first_line && actual->code_lines == known->code_lines &&
           actual->string_ascii_data == known->string_ascii_data;
}

int layout_choose(struct python_layout *layout, uint32_t version, bool is_free_threaded,
                  struct bytes debug_offsets, struct error *err)
{
    size_t build = find_build(version, is_free_threaded);
    if (!layout_builds[build])
        return error_limit(err, "jdpy reads only %s to %.*s", layout_builds[0],
                           (int)strcspn(layout_builds[build - 1], "t"), layout_builds[build - 1]);
    if ((version >> 4 & 0xf) < RELEASE_CANDIDATE)
        return error_set(err, "its layout may differ from the release's, which is the one that jdpy knows");
    struct python_layout known;
    if (!read_layouts(build, debug_offsets, &known, layout) || !objects_match(layout, &known))
        return error_set(err, "its objects are not laid out as that version's are");
    return 0;
}
