/* Starts from the table of a version, and takes over each offset that the interpreter itself publishes. */
#include "libsym/python/layout.h"

enum {
    FIELD_COUNT = sizeof(struct python_layout) / sizeof(int32_t),
    RELEASE_CANDIDATE = 0xc,
    LARGEST_OFFSET = 16 << 20,
};

static const struct python_build *find_build(uint32_t version, bool is_free_threaded)
{
    for (unsigned i = 0; version >> 24 == 3 && i < python_build_count; i++) {
        const struct python_build *build = &python_builds[i];
        if (build->minor_version == minor_version_of(version) && build->is_free_threaded == is_free_threaded)
            return build;
    }
    return NULL;
}

static bool take_published(struct python_layout *layout, const struct python_build *build,
                           struct bytes debug_offsets)
{
    int32_t fields[FIELD_COUNT];
    int32_t places[FIELD_COUNT];
    memcpy(fields, &build->layout, sizeof fields);
    memcpy(places, &build->published, sizeof places);
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        if (places[i] == 0)
            continue;
        struct cursor in = cursor_over(bytes_from(debug_offsets, (uint64_t)places[i]), false);
        uint64_t offset = cursor_u64(&in);
        if (cursor_overran(&in) || offset > LARGEST_OFFSET)
            return false;
        fields[i] = (int32_t)offset;
    }
    memcpy(layout, fields, sizeof fields);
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
    const struct python_build *build = find_build(version, is_free_threaded);
    if (!build)
        return error_set(err, "jdpy reads only 3.%u to 3.%u", python_builds[0].minor_version,
                         python_builds[python_build_count - 1].minor_version);
    if ((version >> 4 & 0xf) < RELEASE_CANDIDATE)
        return error_set(err, "its layout may differ from the release's, which is the one that jdpy knows");
    if (!take_published(layout, build, debug_offsets) || !objects_match(layout, &build->layout))
        return error_set(err, "its objects are not laid out as that version's are");
    return 0;
}
