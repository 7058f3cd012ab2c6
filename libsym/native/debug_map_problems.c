/* Says in one message which of a debug map's objects were needed and lent no lines, and what to do about it.
 */
#include <limits.h>
#include <sys/param.h>

#include "libsym/native/debug_map_parts.h"

enum problem_kind {
    OBJECT_MISSING,
    OBJECT_OF_LTO_MISSING,
    OBJECT_REFUSED,
    OBJECT_DAMAGED,
    PROBLEM_KIND_COUNT,
};

struct problem {
    uint32_t count;
    uint32_t first;
};

/* Unless they are told where to keep it, Apple's linker and LLVM's name an object that they never wrote. */
static bool is_temporary(const struct stabs_object *object)
{
    return bytes_equal(object->name, bytes_of_string("/tmp/lto.o")) ||
           bytes_end_with(object->name, "lto.tmp");
}

/* PROBLEM_KIND_COUNT if it has none. */
static enum problem_kind problem_of(const struct debug_map *map, uint32_t row)
{
    const struct mapped_object *object = &map->objects[row];
    if (object->loaded || !object->was_sought)
        return object->damage ? OBJECT_DAMAGED : PROBLEM_KIND_COUNT;
    if (object->refusal)
        return OBJECT_REFUSED;
    return is_temporary(&map->stabs.objects.items[row]) ? OBJECT_OF_LTO_MISSING : OBJECT_MISSING;
}

static const char *describe(struct debug_map *map, enum problem_kind kind, struct problem problem)
{
    const struct mapped_object *object = &map->objects[problem.first];
    struct bytes recorded = bytes_slice(map->stabs.objects.items[problem.first].name, 0, PATH_MAX);
    const char *name = arena_copy(&map->arena, recorded);
    const char *others =
        problem.count == 1
            ? ""
            : arena_format(&map->arena, " (and so for %u more of its objects)", problem.count - 1);
    if (!name || !others)
        return NULL;
    switch (kind) {
    case OBJECT_MISSING:
        return arena_format(&map->arena,
                            "%s, which holds its DWARF, was not found%s; put the objects and archives in a "
                            "--symbol-dir, or run dsymutil where they are",
                            name, others);
    case OBJECT_OF_LTO_MISSING:
        return arena_format(
            &map->arena,
            "its DWARF was in %s, which the linker did not keep; link with -Wl,-object_path_lto,PATH", name);
    case OBJECT_REFUSED:
        return arena_format(&map->arena,
                            "%s%s; link again, or put the object that was linked in a --symbol-dir",
                            object->refusal, others);
    default:
        return arena_format(&map->arena, "%s: %s%s", name, object->damage, others);
    }
}

const char *debug_map_describe_problems(struct debug_map *map)
{
    struct problem problems[PROBLEM_KIND_COUNT + 1] = {0};
    for (uint32_t i = map->stabs.objects.count; i-- > 0;) {
        struct problem *problem = &problems[problem_of(map, i)];
        *problem = (struct problem){problem->count + 1, i};
    }
    const char *text = map->stabs.is_damaged ? "part of its debug map cannot be read" : NULL;
    for (enum problem_kind kind = 0; kind < PROBLEM_KIND_COUNT; kind++) {
        const char *part = problems[kind].count ? describe(map, kind, problems[kind]) : NULL;
        if (part)
            text = text ? arena_format(&map->arena, "%s. Also, %s", text, part) : part;
    }
    return text;
}
