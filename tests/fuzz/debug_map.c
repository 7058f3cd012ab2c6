/* A linked Mach-O image, and then an object or an archive that is matched with its debug map. */
#include "tests/fuzz/support/target.h"

#include "formats/archive/archive.h"
#include "formats/macho/object.h"

static void match_object(const struct stabs_map *map, struct bytes contents)
{
    struct macho_object object = {0};
    struct error err;
    if (macho_object_open(&object, contents, &err) == 0) {
        macho_needs_relocating(&object.image);
        uint64_t address;
        for (uint32_t i = 0; i < map->functions.count; i++)
            macho_object_find(&object, &map->functions.items[i], &address);
    }
    macho_object_close(&object);
}

static void match_file(const struct stabs_map *map, struct bytes contents)
{
    match_object(map, contents);
    if (!archive_is_archive(contents))
        return;
    struct archive_member member;
    for (struct archive_reader reader = archive_start(contents); archive_next(&reader, &member);) {
        fuzz_touch(member.name);
        fuzz_touch(member.contents);
        match_object(map, member.contents);
    }
}

void fuzz_one(struct bytes input)
{
    struct macho_image image = {0};
    struct stabs_map map = {0};
    struct error err;
    struct bytes part;
    if (macho_image_open(&image, fuzz_next_part(&input), &err) == 0 && stabs_read(&image, &map)) {
        for (uint32_t i = 0; i < map.functions.count; i++) {
            FUZZ_REQUIRE(map.functions.items[i].object < map.objects.count);
            fuzz_touch(map.functions.items[i].code);
            fuzz_touch(map.objects.items[map.functions.items[i].object].member);
        }
        if (macho_part_for(&image, input, &part, &err) == 0)
            match_file(&map, part);
    }
    stabs_free(&map);
    macho_image_close(&image);
}
