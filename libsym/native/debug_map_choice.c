/* Decides which file is the object that was linked. An object has no id, so its time, its functions' names
 * and sizes, and their code must stand in for one. */
#include <limits.h>
#include <sys/param.h>

#include "formats/base/limits.h"
#include "formats/base/sort.h"
#include "libsym/native/debug_map_parts.h"

/* The lowest is tried first. A namesake's rank falls with each part of its path that is as recorded. */
enum {
    RANK_PACKED,
    RANK_RECORDED,
    RANK_BELOW_SYSROOT,
    RANK_BESIDE_BINARY,
    RANK_NAMESAKE = 1 << 16,
    RANK_OTHER_TIME = 1 << 17, /* added to any of those */
};

struct ranked_file {
    uint64_t rank;
    struct object_file *file;
};

struct choice {
    struct debug_map *map;
    const struct stabs_object *wanted;
    struct mapped_object *object;
    VECTOR(struct ranked_file) files;
    uint32_t tries;
    bool is_ambiguous;
    struct error misfit; /* of the candidate that was tried last */
};

static uint64_t count_common_folders(struct bytes one, struct bytes other)
{
    uint64_t count = 0;
    for (size_t i = 1; i <= MIN(one.size, other.size) && one.data[one.size - i] == other.data[other.size - i];
         i++)
        count += one.data[one.size - i] == '/';
    return count;
}

static void add_file(struct choice *choice, struct object_file *file, uint64_t rank)
{
    const struct stabs_object *wanted = choice->wanted;
    if (!file)
        return;
    if (rank != RANK_PACKED && wanted->time && !wanted->member.size &&
        (uint64_t)file->status.st_mtime != wanted->time)
        rank += RANK_OTHER_TIME;
    choice->map->out_of_memory |= !vector_push(&choice->files, (struct ranked_file){rank, file});
}

static void rank_files(struct choice *choice)
{
    const struct object_places *places = &choice->object->places;
    add_file(choice, choice->map->packed, RANK_PACKED);
    add_file(choice, places->recorded, RANK_RECORDED);
    add_file(choice, places->below_sysroot, RANK_BELOW_SYSROOT);
    add_file(choice, places->beside_binary, RANK_BESIDE_BINARY);
    for (uint32_t i = 0; i < places->namesake_count; i++) {
        struct object_file *file = choice->map->namesakes.items[places->first_namesake + i];
        add_file(choice, file,
                 RANK_NAMESAKE - count_common_folders(choice->wanted->path, bytes_of_string(file->path)));
    }
    choice->map->out_of_memory |= !vector_sort_by_key(&choice->files);
}

/* The linker may have given the code more names, which the object lacks. */
static enum macho_fit find_function(const struct debug_map *map, const struct loaded_object *object,
                                    struct mapped_function *function)
{
    const struct stabs_function *stabs = map->stabs.functions.items;
    enum macho_fit fit =
        macho_object_find(&object->parts, &stabs[function->stab], &function->address_in_object);
    for (uint32_t i = vector_count_up_to(&map->stabs.functions, function->address);
         fit == MACHO_LACKS_NAME && i-- > 0 && stabs[i].address == function->address;) {
        if (stabs[i].object == stabs[function->stab].object)
            fit = macho_object_find(&object->parts, &stabs[i], &function->address_in_object);
    }
    return fit;
}

/* Sets the addresses of the functions in the object. Returns what is wrong with it, or NULL. */
static const char *place_functions(struct choice *choice, const struct loaded_object *object)
{
    static const char *const faults[] = {
        [MACHO_LACKS_NAME] = "it lacks a function",
        [MACHO_HAS_OTHER_SIZE] = "a function has another size",
        [MACHO_HAS_OTHER_CODE] = "a function has other code",
    };
    struct mapped_function *functions = choice->map->functions.items;
    for (uint32_t i = choice->object->first_function; i != NO_INDEX; i = functions[i].next_in_object) {
        enum macho_fit fit = find_function(choice->map, object, &functions[i]);
        struct bytes name = macho_source_name(choice->map->stabs.functions.items[functions[i].stab].name);
        if (fit != MACHO_FITS) {
            error_set(&choice->misfit, "is not the object that was linked, since %s (%.*s)", faults[fit],
                      (int)MIN(name.size, NAME_MAX), (const char *)name.data);
            return choice->misfit.message;
        }
    }
    return NULL;
}

/* A plain copy of a file has a new time, and a reproducible archive has none. */
static bool has_changed(const struct choice *choice, const struct object_file *file,
                        const struct object_member *member)
{
    uint64_t time = member->stored.time;
    bool keeps_time = file->is_archive ? time != 0 : file == choice->object->places.recorded;
    return keeps_time && choice->wanted->time && time != choice->wanted->time;
}

static void refuse(struct choice *choice, const struct object_file *file, const char *cause)
{
    struct bytes member = choice->wanted->member;
    if (!choice->object->refusal)
        choice->object->refusal = arena_format(&choice->map->arena, "%s%s%.*s%s: %s", file->path,
                                               member.size ? "(" : "", (int)MIN(member.size, NAME_MAX),
                                               (const char *)member.data, member.size ? ")" : "", cause);
}

static const char *find_fault(struct choice *choice, const struct object_file *file,
                              struct object_member *member)
{
    if (has_changed(choice, file, member))
        return "has changed since it was linked, by its time";
    debug_map_load_member(choice->map, member);
    return member->loaded ? place_functions(choice, member->loaded) : member->fault;
}

static void try_member(struct choice *choice, const struct object_file *file, struct object_member *member)
{
    struct mapped_object *object = choice->object;
    const char *fault = find_fault(choice, file, member);
    if (fault) {
        refuse(choice, file, fault);
    } else if (!object->loaded) {
        object->loaded = member->loaded;
        object->file = file;
    } else if (object->loaded != member->loaded) {
        choice->is_ambiguous |= !bytes_equal(object->loaded->contents, member->loaded->contents);
    }
}

static void try_file(struct choice *choice, struct object_file *file)
{
    struct packed_name packed = debug_map_packed_name(choice->wanted);
    bool is_packed = file == choice->map->packed;
    uint32_t row = debug_map_find_member(choice->map, file,
                                         is_packed ? bytes_of_string(packed.text) : choice->wanted->member);
    if (row == NO_INDEX && file->fault)
        refuse(choice, file, file->fault);
    else if (row == NO_INDEX && !is_packed)
        refuse(choice, file,
               file->is_archive ? "is not in that archive" : "is not in an archive that holds its members");
    for (choice->tries += row == NO_INDEX; row != NO_INDEX && choice->tries++ < MOST_OBJECT_CANDIDATES;
         row = file->members.items[row].earlier_namesake)
        try_member(choice, file, &file->members.items[row]);
}

/* Two objects can have the same code and other lines, so the chosen one must be the only one of its rank that
 * fits. */
void debug_map_choose(struct debug_map *map, uint32_t row)
{
    struct mapped_object *object = &map->objects[row];
    struct choice choice = {.map = map, .wanted = &map->stabs.objects.items[row], .object = object};
    rank_files(&choice);
    const struct ranked_file *files = choice.files.items;
    for (uint32_t i = 0; i < choice.files.count && choice.tries <= MOST_OBJECT_CANDIDATES; i++) {
        if (object->loaded && files[i].rank != files[i - 1].rank)
            break;
        try_file(&choice, files[i].file);
    }
    vector_free(&choice.files);
    if (object->loaded && choice.is_ambiguous) {
        object->loaded = NULL;
        object->refusal = NULL;
        refuse(&choice, object->file,
               "cannot be told from another object of that name, which has the same code");
    }
    /* Later candidates have overwritten the addresses. */
    if (object->loaded && choice.tries > 1)
        place_functions(&choice, object->loaded);
}
