/* Opens a debug map's objects and archives, each once and when it is first needed, and packs them for a
 * bundle. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "libsym/native/debug_map_parts.h"
#include "libsym/native/symbol_source.h"

static struct stored_dwarf dwarf_of_object(const struct binary *binary)
{
    return macho_stored_dwarf(&((const struct loaded_object *)binary)->parts.image);
}

static const struct symbol_source object_format = {.dwarf = dwarf_of_object};

static const char *keep_fault(struct debug_map *map, const struct error *err)
{
    map->out_of_memory |= err->code == ERROR_MEMORY;
    const char *text = arena_copy(&map->arena, bytes_of_string(err->message));
    return text ? text : "";
}

struct object_file *debug_map_add_file(struct debug_map *map, const char *path)
{
    struct object_file *file = arena_allocate(&map->arena, sizeof *file);
    if (file && (file->path = arena_copy(&map->arena, bytes_of_string(path))) &&
        vector_push(&map->files, file))
        return file;
    map->out_of_memory = true;
    return NULL;
}

static int add_member(struct object_file *file, struct archive_member stored, struct error *err)
{
    uint64_t hash = index_hash_bytes(stored.name);
    struct object_member member = {stored, .earlier_namesake = index_map_get(&file->last_by_name, hash, 0)};
    return vector_push(&file->members, member) &&
                   index_map_put(&file->last_by_name, hash, 0, file->members.count - 1)
               ? 0
               : error_memory(err);
}

static int list_members(const struct debug_map *map, struct object_file *file, struct bytes contents,
                        struct error *err)
{
    if (macho_part_for(map->image, contents, &contents, err))
        return -1;
    file->is_archive = archive_is_archive(contents);
    struct archive_member member = {bytes_of("", 0), (uint64_t)file->status.st_mtime, contents};
    if (!file->is_archive)
        return add_member(file, member, err);
    struct archive_reader reader = archive_start(contents);
    while (archive_next(&reader, &member)) {
        if (add_member(file, member, err))
            return -1;
    }
    return cursor_overran(&reader.in) ? error_set(err, "is in an archive that is cut short or damaged") : 0;
}

static int open_file(const struct debug_map *map, struct object_file *file, struct error *err)
{
    int descriptor = file_open_regular(file->path, &file->status, err);
    if (descriptor < 0)
        return -1;
    int result = file_map_descriptor(descriptor, &file->mapped, err);
    close(descriptor);
    return result ? -1 : list_members(map, file, file->mapped.bytes, err);
}

uint32_t debug_map_find_member(struct debug_map *map, struct object_file *file, struct bytes name)
{
    struct error err;
    if (!file->was_opened && open_file(map, file, &err))
        file->fault = keep_fault(map, &err);
    file->was_opened = true;
    return index_map_get(&file->last_by_name, index_hash_bytes(name), 0);
}

static int load_object(const struct debug_map *map, struct loaded_object *object, struct bytes contents,
                       struct error *err)
{
    const struct macho_image *image = &object->parts.image;
    object->binary.format = &object_format;
    if (macho_part_for(map->image, contents, &object->contents, err) ||
        macho_object_open(&object->parts, object->contents, err))
        return -1;
    if (image->cpu_type != map->image->cpu_type)
        return error_set(err, "is for another processor");
    if (!macho_has_dwarf(image))
        return error_set(err, "has no DWARF");
    return macho_needs_relocating(image)
               ? error_limit(err, "has DWARF with relocations that are not supported")
               : 0;
}

void debug_map_load_member(struct debug_map *map, struct object_member *member)
{
    if (member->loaded || member->fault)
        return;
    struct error err;
    struct loaded_object *object = arena_allocate(&map->arena, sizeof *object);
    if ((object ? load_object(map, object, member->stored.contents, &err) : error_memory(&err)) == 0) {
        member->loaded = object;
        return;
    }
    member->fault = keep_fault(map, &err);
    if (object)
        macho_object_close(&object->parts);
}

void debug_map_close_file(struct object_file *file)
{
    for (uint32_t i = 0; i < file->members.count; i++) {
        struct loaded_object *object = file->members.items[i].loaded;
        if (object) {
            binary_close(&object->binary);
            macho_object_close(&object->parts);
        }
    }
    vector_free(&file->members);
    index_map_free(&file->last_by_name);
    file_unmap(&file->mapped);
}

struct packed_name debug_map_packed_name(const struct stabs_object *object)
{
    struct packed_name name;
    snprintf(name.text, sizeof name.text, "%013" PRIx64 ".o",
             hash_words(index_hash_bytes(object->name), object->time) >> 12);
    return name;
}

struct bytes debug_map_pack(struct debug_map *map, struct report *report)
{
    for (uint32_t i = 0; i < map->stabs.objects.count; i++) {
        const struct mapped_object *object = &map->objects[i];
        if (!object->loaded || object->loaded->is_packed)
            continue;
        object->loaded->is_packed = true;
        if (object->file != map->packed)
            report_add_found_file(report, &object->file->status);
        report->out_of_memory |=
            !archive_append(&map->archive, debug_map_packed_name(&map->stabs.objects.items[i]).text,
                            object->loaded->contents);
    }
    return bytes_of(map->archive.items, map->archive.count);
}

bool debug_map_unpack(struct debug_map *map, struct bytes archive)
{
    struct error err;
    map->packed = debug_map_add_file(map, "the bundle's objects");
    if (!map->packed)
        return false;
    map->packed->was_opened = true;
    if (list_members(map, map->packed, archive, &err))
        map->packed->fault = keep_fault(map, &err);
    return !map->out_of_memory;
}
