/* Reads the notes of a core file. */
#include "formats/elf/core.h"

#include "formats/base/sort.h"

/* In struct elf_prstatus and struct elf_prpsinfo. */
enum {
    STATUS_THREAD_ID = 32,
    STATUS_REGISTERS = 112,
    PROCESS_ID = 24,
    PROCESS_NAME = 40,
    PROCESS_NAME_SIZE = 16,
    NOTE_ALIGNMENT = 4,
};

static bool read_thread(struct core_file *core, struct cursor in)
{
    cursor_seek(&in, STATUS_THREAD_ID);
    struct core_thread thread = {.id = (int32_t)cursor_u32(&in)};
    cursor_seek(&in, STATUS_REGISTERS);
    thread.registers = cursor_rest(&in);
    return cursor_overran(&in) || vector_push(&core->threads, thread);
}

static void read_process(struct core_file *core, struct cursor in)
{
    cursor_seek(&in, PROCESS_ID);
    core->pid = (int32_t)cursor_u32(&in);
    cursor_seek(&in, PROCESS_NAME);
    core->name = cursor_padded_string(&in, PROCESS_NAME_SIZE);
}

/* All the ranges come first, and then all the paths. */
static bool read_mappings(struct core_file *core, struct cursor in)
{
    uint64_t count = cursor_u64(&in);
    uint64_t page_size = cursor_u64(&in);
    struct cursor ranges = cursor_items(&in, count, 3 * sizeof(uint64_t));
    while (cursor_left(&ranges)) {
        struct core_mapping mapping;
        mapping.start = cursor_u64(&ranges);
        mapping.end = cursor_u64(&ranges);
        mapping.file_offset = cursor_u64(&ranges) * page_size;
        mapping.path = cursor_string(&in);
        if (!cursor_overran(&in) && mapping.start < mapping.end && !vector_push(&core->mappings, mapping))
            return false;
    }
    return true;
}

static bool read_notes(struct core_file *core, struct bytes notes)
{
    bool ok = true;
    struct elf_note note;
    for (struct cursor in = cursor_over(notes, false); ok && elf_next_note(&in, NOTE_ALIGNMENT, &note);) {
        if (!bytes_equal(note.owner, bytes_of_string("CORE")))
            continue;
        if (note.type == NT_PRSTATUS)
            ok = read_thread(core, cursor_over(note.value, false));
        else if (note.type == NT_FILE)
            ok = read_mappings(core, cursor_over(note.value, false));
        else if (note.type == NT_PRPSINFO)
            read_process(core, cursor_over(note.value, false));
    }
    return ok;
}

static bool read_segments(struct core_file *core)
{
    GElf_Phdr header;
    for (size_t i = 0; elf_program_header(&core->elf, i, &header); i++) {
        struct bytes held = bytes_slice(core->elf.contents, header.p_offset, header.p_filesz);
        core->is_cut |= held.size < header.p_filesz;
        if (header.p_type == PT_NOTE && !read_notes(core, held))
            return false;
    }
    return vector_sort_by_key(&core->elf.segments) && vector_sort_by_key(&core->mappings);
}

int core_file_open(struct core_file *core, struct bytes contents, struct error *err)
{
    *core = (struct core_file){0};
    if (elf_is_elf(contents) && elf_file_open_memory(&core->elf, contents, err) && err->code == ERROR_MEMORY)
        return -1;
    if (core->elf.type != ET_CORE)
        return error_set(err, "is not a core file");
    if (core->elf.architecture == ARCHITECTURE_OTHER || !core->elf.is_64_bit)
        return error_limit(err, "is a core file of neither x86-64 nor aarch64");
    if (!read_segments(core))
        return error_memory(err);
    if (core->threads.count == 0 || core->mappings.count == 0)
        return error_set(err, "%s its list of threads or of mapped files",
                         core->is_cut || core->elf.segments.count == 0 ? "is cut short, and has lost"
                                                                       : "lacks");
    return 0;
}

struct bytes core_file_memory(const struct core_file *core, uint64_t address)
{
    uint32_t count = vector_count_up_to(&core->elf.segments, address);
    if (count == 0)
        return bytes_of("", 0);
    const struct elf_segment *segment = &core->elf.segments.items[count - 1];
    return bytes_from(bytes_slice(core->elf.contents, segment->file_offset, segment->file_size),
                      address - segment->address);
}

void core_file_close(struct core_file *core)
{
    elf_file_close(&core->elf);
    vector_free(&core->threads);
    vector_free(&core->mappings);
}
