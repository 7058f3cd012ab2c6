/* Reads images' headers from memory, and joins them to files. */
#include "libsym/python/image.h"

#include <sys/param.h>
#include <unistd.h>

#include "formats/base/sort.h"

enum {
    NOTES_READ = 512,
    PAGE_COMPARED = 4096,
    LARGEST_COPY = 512 << 20,
};

static void read_build_id(struct image *image, const Elf64_Phdr *segment)
{
    uint8_t notes[NOTES_READ];
    size_t size = MIN(segment->p_filesz, sizeof notes);
    if (image->build_id.size == 0 && target_read(image->target, image->bias + segment->p_vaddr, notes, size))
        image->build_id =
            elf_build_id_from_notes(bytes_of(notes, size), false, segment->p_align == 8 ? 8 : 4);
}

/* False unless a 64-bit ELF file starts in the image's region. */
static bool read_headers(struct image *image)
{
    const struct target_region *region = &image->region;
    Elf64_Ehdr header;
    if (region->file_offset || !region->path[0] ||
        !target_read(image->target, region->start, &header, sizeof header) ||
        !elf_is_elf(bytes_of(&header, sizeof header)) || header.e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    image->segment_count = MIN(header.e_phnum, MOST_IMAGE_SEGMENTS);
    if (!target_read(image->target, region->start + header.e_phoff, image->segments,
                     image->segment_count * sizeof(Elf64_Phdr)))
        return false;
    for (unsigned i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type != PT_LOAD)
            continue;
        if (image->end == 0)
            image->bias = region->start - (segment->p_vaddr - segment->p_offset);
        image->end = MAX(image->end, image->bias + segment->p_vaddr + segment->p_memsz);
    }
    for (unsigned i = 0; i < image->segment_count; i++) {
        if (image->segments[i].p_type == PT_NOTE)
            read_build_id(image, &image->segments[i]);
    }
    return image->end > region->start;
}

static bool open_mapped_file(const struct image *image, struct binary *binary)
{
    int descriptor =
        image->region.inode ? image->target->operations->open_file(image->target, &image->region) : -1;
    if (descriptor < 0)
        return false;
    struct error ignored;
    bool is_open =
        binary_open(binary, descriptor, image->region.path, (struct image_choice){0}, &ignored) == 0;
    close(descriptor);
    if (is_open && image->build_id.size && !build_id_matches(&image->build_id, &binary->build_id))
        binary_close(binary);
    return binary_is_open(binary);
}

/* What a core lacks of the page stays zero, and so matches no file. Reading that comes back here, for the
 * file. */
static void note_first_page(const struct image *image)
{
    size_t size = PAGE_COMPARED;
    for (unsigned i = 0; i < image->segment_count; i++) {
        if (image->segments[i].p_type == PT_LOAD && image->segments[i].p_offset == 0)
            size = MIN(size, image->segments[i].p_filesz);
    }
    struct module_identity *identity = &image->modules->modules.items[image->module].identity;
    void *page = identity->first_page.data ? NULL : arena_allocate(&image->modules->arena, size + 1);
    if (!page)
        return;
    identity->first_page = bytes_of(page, size);
    target_read(image->target, image->region.start, page, size);
}

struct binary *image_binary(struct image *image)
{
    struct module_table *modules = image->modules;
    struct module_identity identity = {
        .kind = strcmp(image->region.path, VDSO_PATH) == 0 ? MODULE_VDSO : MODULE_FILE,
        .path = bytes_of_string(image->region.path),
        .build_id = image->build_id,
        .inode = image->region.inode,
        .is_deleted = image->region.is_deleted,
    };
    if (image->module == NO_INDEX)
        image->module = modules_intern(modules, &identity);
    if (image->module == NO_INDEX)
        return NULL;
    struct module *module = &modules->modules.items[image->module];
    struct binary binary = {0};
    if (!module->was_sought && open_mapped_file(image, &binary))
        modules_adopt_binary(modules, image->module, &binary, true);
    if (!module->was_sought && image->build_id.size == 0)
        note_first_page(image);
    return modules_binary(modules, image->module);
}

static bool is_copied(const Elf64_Phdr *segment)
{
    return segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) && segment->p_offset < LARGEST_COPY &&
           segment->p_filesz < LARGEST_COPY;
}

static struct bytes copy_segments(const struct image *image)
{
    size_t size = sizeof(Elf64_Ehdr);
    for (unsigned i = 0; i < image->segment_count; i++) {
        if (is_copied(&image->segments[i]))
            size = MAX(size, image->segments[i].p_offset + image->segments[i].p_filesz);
    }
    uint8_t *copy = arena_allocate(&image->modules->arena, size);
    for (unsigned i = 0; copy && i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (is_copied(segment) && !target_read(image->target, image->bias + segment->p_vaddr,
                                               copy + segment->p_offset, segment->p_filesz))
            copy = NULL;
    }
    if (!copy)
        return bytes_of("", 0);
    Elf64_Ehdr *header = (Elf64_Ehdr *)copy; /* the section headers are not loaded */
    header->e_shoff = 0;
    header->e_shnum = 0;
    header->e_shstrndx = 0;
    return bytes_of(copy, size);
}

struct binary *image_binary_or_copy(struct image *image)
{
    struct binary *binary = image_binary(image);
    if (binary || image->module == NO_INDEX || !image->target->is_live)
        return binary;
    struct error ignored;
    struct bytes copy = copy_segments(image);
    struct binary opened;
    if (copy.size && binary_open_memory(&opened, copy, &ignored) == 0)
        modules_adopt_binary(image->modules, image->module, &opened, false);
    return modules_binary(image->modules, image->module);
}

uint64_t image_section(struct image *image, const char *name)
{
    GElf_Shdr header;
    const struct binary *binary = image_binary(image);
    return binary && binary->elf.handle && elf_find_section(&binary->elf, name, &header)
               ? image->bias + header.sh_addr
               : 0;
}

/* An image that was there before needs no reading. */
static bool add_image(struct image_list *list, const struct image_list *before,
                      const struct target_region *region)
{
    struct image image = {
        .region = *region, .module = NO_INDEX, .target = list->target, .modules = list->modules};
    const struct image *known = image_list_find(before, region->start);
    if (known && known->region.start == region->start && known->region.inode == region->inode) {
        image = *known;
        image.region = *region;
    } else if (!read_headers(&image)) {
        return true;
    }
    return vector_push(&list->images, image);
}

/* lld maps a file's first page in more than one segment. */
static bool continues_last_image(const struct image_list *list, const struct target_region *region)
{
    const struct image *last = list->images.count ? vector_last(&list->images) : NULL;
    return last && region->start < last->end && strcmp(region->path, last->region.path) == 0;
}

int image_list_read(struct image_list *list, struct error *err)
{
    struct image_list before = *list;
    *list = (struct image_list){.target = before.target, .modules = before.modules};
    int status = list->target->operations->list_regions(list->target, &list->regions, err);
    for (uint32_t i = 0; status == 0 && i < list->regions.list.count; i++) {
        const struct target_region *region = &list->regions.list.items[i];
        if (region->file_offset == 0 && !continues_last_image(list, region) &&
            !add_image(list, &before, region))
            status = error_memory(err);
    }
    image_list_free(&before);
    return status;
}

struct image *image_list_find(const struct image_list *list, uint64_t address)
{
    uint32_t count = vector_count_up_to(&list->images, address);
    return count && address < list->images.items[count - 1].end ? &list->images.items[count - 1] : NULL;
}

const struct target_region *image_list_region(const struct image_list *list, uint64_t address)
{
    const struct target_regions *regions = &list->regions;
    uint32_t count = vector_count_up_to(&regions->list, address);
    return count && address < regions->list.items[count - 1].end ? &regions->list.items[count - 1] : NULL;
}

void image_list_free(struct image_list *list)
{
    target_regions_free(&list->regions);
    vector_free(&list->images);
}
