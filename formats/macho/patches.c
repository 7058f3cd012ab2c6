/* Reads an object's relocations and its hints for the linker, only to learn which bytes they apply to. */
#include "formats/macho/object.h"

#include <sys/param.h>

#include "formats/base/sort.h"
#include "formats/ehframe/encoding.h"

enum {
    ARM64_INSTRUCTION_SIZE = 4,
    /* The linker may turn a load into `lea`, and the call of a probe into `nop`. */
    X86_64_OPCODE_SIZE = 2,
};

struct relocation {
    uint32_t offset; /* in its section */
    uint32_t size;
    bool is_of_symbol;
};

static struct cursor relocations_of(const struct macho_image *image, const struct macho_section *section)
{
    return cursor_over(bytes_slice(image->contents, section->relocations_offset, section->relocations_size),
                       image->swapped);
}

/* For x86-64 and arm64, which have no scattered ones. */
static bool next_relocation(struct cursor *in, struct relocation *relocation)
{
    relocation->offset = cursor_u32(in);
    uint32_t fields = cursor_u32(in);
    relocation->size = 1U << (fields >> 25 & 3);
    relocation->is_of_symbol = fields >> 27 & 1;
    return !cursor_overran(in);
}

static bool add_relocations(struct macho_object *object, const struct macho_section *section)
{
    uint32_t reach = macho_is_x86_64(&object->image) ? X86_64_OPCODE_SIZE : 0;
    struct cursor in = relocations_of(&object->image, section);
    for (struct relocation found; next_relocation(&in, &found);) {
        uint64_t address = section->address + found.offset;
        if (!vector_push(&object->patches,
                         (struct macho_patch){address - MIN(reach, found.offset), address + found.size}))
            return false;
    }
    return true;
}

/* A hint is a kind, a count, and the addresses of that many instructions which can be made fewer. */
static bool add_hints(struct macho_object *object)
{
    struct cursor in = cursor_over(object->image.linker_hints, false);
    while (cursor_left(&in) && eh_read_unsigned(&in)) {
        for (uint64_t count = eh_read_unsigned(&in); count && cursor_left(&in); count--) {
            uint64_t address = eh_read_unsigned(&in);
            if (!vector_push(&object->patches,
                             (struct macho_patch){address, address + ARM64_INSTRUCTION_SIZE}))
                return false;
        }
    }
    return true;
}

static void join_patches(struct macho_object *object)
{
    struct macho_patch *patches = object->patches.items;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < object->patches.count; i++) {
        if (kept && patches[i].start <= patches[kept - 1].end)
            patches[kept - 1].end = MAX(patches[kept - 1].end, patches[i].end);
        else if (patches[i].start < patches[i].end)
            patches[kept++] = patches[i];
    }
    object->patches.count = kept;
}

/* Sections do not share relocations, so no more are read than the file has room for. */
bool macho_list_patches(struct macho_object *object)
{
    const struct macho_image *image = &object->image;
    if (!macho_is_x86_64(image) && !macho_is_arm64(image))
        return vector_push(&object->patches, (struct macho_patch){0, UINT64_MAX});
    uint64_t bytes_read = 0;
    for (uint32_t i = 0; i < image->sections.count && bytes_read <= image->contents.size; i++) {
        const struct macho_section *section = &image->sections.items[i];
        bytes_read += section->is_code ? section->relocations_size : 0;
        if (section->is_code && !add_relocations(object, section))
            return false;
    }
    if (!add_hints(object) || !vector_sort_by_key(&object->patches))
        return false;
    join_patches(object);
    return true;
}

bool macho_needs_relocating(const struct macho_image *image)
{
    const struct macho_section *lines = macho_find_section(image, "__debug_line");
    if (!lines || !(macho_is_x86_64(image) || macho_is_arm64(image)))
        return false;
    struct cursor in = relocations_of(image, lines);
    struct relocation first;
    return next_relocation(&in, &first) && first.is_of_symbol;
}
