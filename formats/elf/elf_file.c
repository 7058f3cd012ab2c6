/* Opens ELF files and reads their segments, notes and unwind sections. */
#include "formats/elf/elf_file.h"

#include <limits.h>
#include <pthread.h>
#include <sys/param.h>

#include "formats/elf/dynamic.h"

enum {
    /* The recording's page size is not known, and no system that we unwind has smaller ones. */
    SMALLEST_PAGE_SIZE = 4096,
};

bool elf_is_elf(struct bytes contents)
{
    return bytes_start_with(contents, ELFMAG);
}

static void skip_padding(struct cursor *in, uint64_t alignment)
{
    cursor_skip(in, -cursor_offset(in) & (alignment - 1));
}

bool elf_next_note(struct cursor *in, uint64_t alignment, struct elf_note *note)
{
    if (!cursor_left(in))
        return false;
    uint32_t owner_size = cursor_u32(in);
    uint32_t value_size = cursor_u32(in);
    note->type = cursor_u32(in);
    note->owner = cursor_padded_string(in, owner_size);
    skip_padding(in, alignment);
    note->value = cursor_bytes(in, value_size);
    skip_padding(in, alignment);
    return true;
}

struct build_id elf_build_id_from_notes(struct bytes notes, bool swapped, uint64_t alignment)
{
    struct elf_note note;
    for (struct cursor in = cursor_over(notes, swapped); elf_next_note(&in, alignment, &note);) {
        if (note.type == NT_GNU_BUILD_ID && bytes_equal(note.owner, bytes_of_string(ELF_NOTE_GNU)))
            return build_id_of(note.value);
    }
    return (struct build_id){0};
}

bool elf_is_swapped(const struct elf_file *file)
{
    bool is_big_endian = file->contents.data[EI_DATA] == ELFDATA2MSB;
    return is_big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

static void look_for_build_id(struct elf_file *file, uint64_t offset, uint64_t size, uint64_t alignment)
{
    if (file->build_id.size == 0)
        file->build_id = elf_build_id_from_notes(bytes_slice(file->contents, offset, size),
                                                 elf_is_swapped(file), alignment == 8 ? 8 : 4);
}

/* Sections come first, since the segments of a debug file describe bytes that are not there. */
static void read_note_sections(struct elf_file *file)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->handle, section));) {
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE)
            look_for_build_id(file, header.sh_offset, header.sh_size, header.sh_addralign);
    }
}

bool elf_program_header(const struct elf_file *file, size_t index, GElf_Phdr *header)
{
    size_t count;
    return file->handle && elf_getphdrnum(file->handle, &count) == 0 && index < MIN(count, INT_MAX) &&
           gelf_getphdr(file->handle, (int)index, header);
}

struct elf_table elf_section_table(const struct elf_file *file, Elf_Scn *section, Elf_Type type)
{
    Elf_Data *data = elf_getdata(section, NULL);
    size_t entry_size = gelf_fsize(file->handle, type, 1, EV_CURRENT);
    if (!data || !data->d_buf || data->d_type != type || entry_size == 0)
        return (struct elf_table){0};
    return (struct elf_table){data, (int)MIN(data->d_size / entry_size, INT_MAX)};
}

static bool read_segments(struct elf_file *file)
{
    GElf_Phdr header;
    for (size_t i = 0; elf_program_header(file, i, &header); i++) {
        if (header.p_type == PT_NOTE)
            look_for_build_id(file, header.p_offset, header.p_filesz, header.p_align);
        struct elf_segment segment = {header.p_vaddr, header.p_offset, header.p_filesz, header.p_flags & PF_X,
                                      header.p_memsz};
        if (header.p_type == PT_LOAD && !vector_push(&file->segments, segment))
            return false;
    }
    if (file->segments.count)
        file->base_address = file->segments.items[0].address - file->segments.items[0].file_offset;
    return true;
}

static enum architecture architecture_of(const GElf_Ehdr *header)
{
    if (header->e_ident[EI_DATA] != ELFDATA2LSB)
        return ARCHITECTURE_OTHER;
    if (header->e_ident[EI_CLASS] != ELFCLASS64)
        return header->e_machine == EM_386 ? ARCHITECTURE_I386 : ARCHITECTURE_OTHER;
    if (header->e_machine == EM_X86_64)
        return ARCHITECTURE_X86_64;
    return header->e_machine == EM_AARCH64 ? ARCHITECTURE_AARCH64 : ARCHITECTURE_OTHER;
}

static bool has_lost_sections(Elf *handle, const GElf_Ehdr *header)
{
    size_t count;
    size_t names;
    if (header->e_shoff == 0)
        return false;
    if (elf_getshdrnum(handle, &count) || count == 0 || elf_getshdrstrndx(handle, &names))
        return true;
    return names != SHN_UNDEF && !elf_strptr(handle, names, 0);
}

/* A debug file has that section by name alone, and its segments describe bytes that are not there. */
static bool lists_dynamic_symbols(const struct elf_file *file)
{
    GElf_Shdr header;
    return elf_has_section_of_type(file, SHT_DYNSYM) || elf_find_section(file, ".dynsym", &header);
}

static int adopt(struct elf_file *file, Elf *handle, struct error *err)
{
    *file = (struct elf_file){.handle = handle};
    GElf_Ehdr header = {0};
    if (handle && elf_kind(handle) == ELF_K_ELF && gelf_getehdr(handle, &header))
        file->contents.data = (const uint8_t *)elf_rawfile(handle, &file->contents.size);
    if (!file->contents.data) {
        elf_file_close(file);
        return errno == ENOMEM ? error_memory(err) : error_set(err, "is not an ELF file");
    }
    file->type = header.e_type;
    file->is_64_bit = header.e_ident[EI_CLASS] == ELFCLASS64;
    file->has_lost_sections = has_lost_sections(handle, &header);
    file->architecture = architecture_of(&header);
    file->entry_address = header.e_entry;
    read_note_sections(file);
    if (read_segments(file) && !(file->has_lost_sections && errno == ENOMEM) &&
        (lists_dynamic_symbols(file) || elf_read_loader_tables(file)))
        return 0;
    elf_file_close(file);
    return error_memory(err);
}

static void set_libelf_version(void)
{
    elf_version(EV_CURRENT);
}

/* libelf keeps the version in a global. Its error numbers are private, so only errno shows a lack of memory.
 */
static void start_libelf(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_libelf_version);
    errno = 0;
}

int elf_file_open(struct elf_file *file, int descriptor, struct error *err)
{
    start_libelf();
    Elf *handle = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    /* libelf needs the descriptor until it has mapped or read the whole file. */
    if (handle && elf_cntl(handle, ELF_C_FDREAD) == 0) {
        elf_cntl(handle, ELF_C_FDDONE); /* fails where the first call has already let go of it */
        return adopt(file, handle, err);
    }
    *file = (struct elf_file){0};
    if (errno == ENOMEM)
        error_memory(err);
    else
        error_set(err, "cannot be read as an ELF file: %s", elf_errmsg(-1));
    elf_end(handle);
    return -1;
}

int elf_file_open_memory(struct elf_file *file, struct bytes contents, struct error *err)
{
    start_libelf();
    return adopt(file, elf_memory((char *)contents.data, contents.size), err);
}

void elf_file_close(struct elf_file *file)
{
    elf_end(file->handle);
    vector_free(&file->segments);
    *file = (struct elf_file){0};
}

/* lld maps one page of the file in two segments, so only executable ones are considered. */
bool elf_code_address(const struct elf_file *file, uint64_t file_offset, uint64_t *address)
{
    bool is_found = false;
    for (uint32_t i = 0; i < file->segments.count; i++) {
        const struct elf_segment *segment = &file->segments.items[i];
        uint64_t page_start = segment->file_offset & ~(uint64_t)(SMALLEST_PAGE_SIZE - 1);
        if (!segment->is_executable || file_offset < page_start ||
            file_offset >= segment->file_offset + segment->file_size)
            continue;
        *address = file_offset - segment->file_offset + segment->address;
        is_found = true;
        if (file_offset >= segment->file_offset)
            break;
    }
    return is_found;
}

static struct elf_segment *only_code_segment(const struct elf_file *file)
{
    struct elf_segment *code = NULL;
    for (uint32_t i = 0; i < file->segments.count; i++) {
        if (!file->segments.items[i].is_executable)
            continue;
        if (code)
            return NULL;
        code = &file->segments.items[i];
    }
    return code;
}

bool elf_place_code(struct elf_file *file, uint64_t mapped_offset, uint64_t mapped_size)
{
    static const uint64_t page_sizes[] = {SMALLEST_PAGE_SIZE, 16 << 10, 64 << 10};
    struct elf_segment *code = only_code_segment(file);
    for (size_t i = 0; code && i < COUNT_OF(page_sizes); i++) {
        uint64_t lead = code->address & (page_sizes[i] - 1);
        uint64_t size = (lead + code->memory_size + page_sizes[i] - 1) & -page_sizes[i];
        /* The loader first maps the whole image with the rights of its first segment. */
        bool is_whole_image = code == file->segments.items && mapped_offset == 0 && mapped_size >= size;
        if (mapped_size == size || is_whole_image) {
            code->file_offset = mapped_offset + lead;
            code->file_size = code->memory_size;
            return true;
        }
    }
    return false;
}

Elf_Scn *elf_find_section_after(const struct elf_file *file, Elf_Scn *section, const char *name,
                                GElf_Shdr *header)
{
    size_t names;
    if (elf_getshdrstrndx(file->handle, &names))
        return NULL;
    while ((section = elf_nextscn(file->handle, section))) {
        const char *found =
            gelf_getshdr(section, header) ? elf_strptr(file->handle, names, header->sh_name) : NULL;
        if (found && strcmp(found, name) == 0)
            return section;
    }
    return NULL;
}

Elf_Scn *elf_find_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
    return elf_find_section_after(file, NULL, name, header);
}

struct bytes elf_loaded_bytes(const struct elf_file *file, uint64_t address)
{
    for (uint32_t i = 0; i < file->segments.count; i++) {
        const struct elf_segment *segment = &file->segments.items[i];
        if (address - segment->address < segment->file_size)
            return bytes_from(bytes_slice(file->contents, segment->file_offset, segment->file_size),
                              address - segment->address);
    }
    return bytes_of("", 0);
}

bool elf_unwind_sections(const struct elf_file *file, struct eh_frame_sections *sections)
{
    *sections = (struct eh_frame_sections){.is_32_bit = !file->is_64_bit};
    if (file->architecture == ARCHITECTURE_OTHER)
        return false;
    GElf_Phdr segment;
    for (size_t i = 0; elf_program_header(file, i, &segment); i++) {
        if (segment.p_type == PT_GNU_EH_FRAME) {
            sections->header = bytes_slice(file->contents, segment.p_offset, segment.p_filesz);
            sections->header_address = segment.p_vaddr;
        }
    }
    GElf_Shdr section;
    if (elf_find_section(file, ".eh_frame", &section)) {
        if (section.sh_type == SHT_NOBITS)
            return false;
        sections->frame = bytes_slice(file->contents, section.sh_offset, section.sh_size);
        sections->frame_address = section.sh_addr;
    } else if (eh_frame_address_from_header(sections->header, sections->header_address,
                                            &sections->frame_address)) {
        sections->frame = elf_loaded_bytes(file, sections->frame_address);
    }
    return sections->frame.size > 0;
}
