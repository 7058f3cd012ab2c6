/* Lists the files that may be a debug map's objects. That is done with the search for the binary's other
 * files, since look-ups run on threads that may not use the finder. */
#include "formats/base/text.h"
#include "libsym/native/debug_map_parts.h"
#include "libsym/native/search.h"

enum key_scope {
    BY_PATH,
    BY_BASE_NAME,
};

struct object_search {
    struct search search;
    struct debug_map *map;
    const char *binary_path;
    struct index_map file_by_inode;
    struct index_map first_object; /* that has a path, or a base name */
    struct index_map namesake_times;
    struct object_file *found;
};

static bool try_file(struct search *search, const char *path)
{
    struct object_search *state = (struct object_search *)search;
    struct debug_map *map = state->map;
    struct report *report = search->finder->report;
    struct stat status;
    bool exists = stat(path, &status) == 0;
    report_trace(report, "%s: %s: %s", search->subject, path,
                 exists ? "may serve its debug map" : "is not there, for its debug map");
    if (!exists)
        return false;
    uint32_t row = index_map_get(&state->file_by_inode, status.st_ino, (uint32_t)status.st_dev);
    state->found = row == NO_INDEX ? debug_map_add_file(map, path) : map->files.items[row];
    if (state->found && row == NO_INDEX) {
        state->found->status = status;
        report_add_found_file(report, &status);
        map->out_of_memory |= !index_map_put(&state->file_by_inode, status.st_ino, (uint32_t)status.st_dev,
                                             map->files.count - 1);
    }
    return state->found != NULL;
}

static bool add_namesake(struct search *search, const char *path)
{
    struct object_search *state = (struct object_search *)search;
    if (try_file(search, path))
        state->map->out_of_memory |= !vector_push(&state->map->namesakes, state->found);
    return false;
}

/* The first object with that text, or NULL if this one is. */
static const struct mapped_object *earlier_with(struct object_search *state, struct bytes text,
                                                enum key_scope scope, uint32_t row)
{
    uint64_t hash = index_hash_bytes(text);
    uint32_t first = index_map_get(&state->first_object, hash, scope);
    if (first != NO_INDEX)
        return &state->map->objects[first];
    state->map->out_of_memory |= !index_map_put(&state->first_object, hash, scope, row);
    return NULL;
}

static void list_namesakes(struct object_search *state, uint32_t row, const char *name)
{
    struct debug_map *map = state->map;
    struct object_places *places = &map->objects[row].places;
    const struct mapped_object *earlier = earlier_with(state, bytes_of_string(name), BY_BASE_NAME, row);
    places->first_namesake = earlier ? earlier->places.first_namesake : map->namesakes.count;
    state->search.file_name = name;
    state->search.try_path = add_namesake;
    if (!earlier)
        search_symbol_folders_by_name(&state->search);
    places->namesake_count =
        earlier ? earlier->places.namesake_count : map->namesakes.count - places->first_namesake;
    for (uint32_t i = places->first_namesake; !earlier && i < map->namesakes.count; i++)
        map->out_of_memory |=
            !index_map_put(&state->namesake_times, (uint64_t)map->namesakes.items[i]->status.st_mtime,
                           places->first_namesake, 0);
}

/* `ld -oso_prefix` leaves paths that are relative to where it ran. */
static void list_places(struct object_search *state, uint32_t row)
{
    struct debug_map *map = state->map;
    struct search *search = &state->search;
    struct object_places *places = &map->objects[row].places;
    const struct mapped_object *earlier =
        earlier_with(state, map->stabs.objects.items[row].path, BY_PATH, row);
    if (earlier) {
        *places = earlier->places;
        return;
    }
    const char *path = arena_copy(&map->arena, map->stabs.objects.items[row].path);
    if (!path)
        return;
    const char *binary = state->binary_path;
    search->try_path = try_file;
    places->recorded = try_file(search, path) ? state->found : NULL;
    places->below_sysroot = search_below_sysroot(search, path) ? state->found : NULL;
    if (binary && path[0] != '/' &&
        search_path(search, "%.*s%s", (int)(text_base_name(binary) - binary), binary, path))
        places->beside_binary = state->found;
    list_namesakes(state, row, text_base_name(path));
}

/* A member's time is in its archive, and survives a copy. */
static bool has_lost_its_time(const struct object_search *state, uint32_t row)
{
    const struct stabs_object *wanted = &state->map->stabs.objects.items[row];
    const struct object_places *places = &state->map->objects[row].places;
    const struct object_file *const files[] = {places->recorded, places->below_sysroot,
                                               places->beside_binary};
    bool has_copy = false;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (files[i] && (uint64_t)files[i]->status.st_mtime == wanted->time)
            return false;
        has_copy |= files[i] && files[i] != places->recorded;
    }
    for (uint32_t i = 0; i < places->namesake_count && !has_copy; i++)
        has_copy = state->map->namesakes.items[places->first_namesake + i] != places->recorded;
    return has_copy && wanted->time && !wanted->member.size &&
           (!places->namesake_count ||
            index_map_get(&state->namesake_times, wanted->time, places->first_namesake) == NO_INDEX);
}

void debug_map_seek(struct debug_map *map, struct finder *finder, const struct binary *binary)
{
    const char *path = binary->files[BINARY_OWN].path;
    struct object_search state = {
        .search = {.finder = finder, .subject = path ? text_base_name(path) : "a bundle's Mach-O file"},
        .map = map,
        .binary_path = path,
    };
    uint32_t undated = 0;
    for (uint32_t i = 0; i < map->stabs.objects.count && !map->out_of_memory; i++) {
        list_places(&state, i);
        undated += has_lost_its_time(&state, i);
    }
    if (undated && !map->packed)
        report_note(
            finder->report,
            "%s: the copies of %u of its object files have other times than were linked, so only their "
            "symbols and code are checked; their lines are wrong if they were compiled again after an edit",
            state.search.subject, undated);
    finder->report->out_of_memory |= map->out_of_memory || map->arena.out_of_memory;
    index_map_free(&state.file_by_inode);
    index_map_free(&state.first_object);
    index_map_free(&state.namesake_times);
}
