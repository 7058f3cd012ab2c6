/* Answers from the core's segments and notes, and from the binaries for the rest. */
#include <sys/param.h>

#include "formats/base/sort.h"
#include "formats/elf/core.h"
#include "libsym/python/image.h"

/* Places among x86-64's registers, and the kernel's own results of an interrupted system call. */
enum {
    X86_64_RESULT = 10,
    X86_64_SYSTEM_CALL = 15,
    X86_64_THREAD_POINTER = 21,
    FIRST_RESTART_CODE = 512,
    LAST_RESTART_CODE = 516,
};

struct core_target {
    struct target target;
    struct core_file core;
    struct image_list images; /* empty while they are being read */
};

struct dumped_thread {
    struct target_thread thread;
    struct target_registers registers;
};

/* What a segment holds in the file is what it held in memory, unless it was written to, and then the core has
 * it. */
static struct bytes memory_from_binary(struct core_target *dump, uint64_t address)
{
    struct image *image = image_list_find(&dump->images, address);
    const struct binary *binary = image ? image_binary(image) : NULL;
    for (unsigned i = 0; binary && i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        uint64_t offset = address - image->bias - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) && offset < segment->p_filesz)
            return bytes_from(bytes_slice(binary->elf.contents, segment->p_offset, segment->p_filesz),
                              offset);
    }
    return bytes_of("", 0);
}

static bool read_piece(struct core_target *dump, const struct target_read *piece)
{
    for (size_t done = 0; done < piece->size;) {
        struct bytes held = core_file_memory(&dump->core, piece->address + done);
        if (held.size == 0)
            held = memory_from_binary(dump, piece->address + done);
        if (held.size == 0)
            return false;
        size_t size = MIN(held.size, piece->size - done);
        memcpy((uint8_t *)piece->buffer + done, held.data, size);
        done += size;
    }
    return true;
}

static bool read_memory(struct target *target, const struct target_read *reads, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!read_piece((struct core_target *)target, &reads[i]))
            return false;
    }
    return true;
}

static bool is_in_mapped_file(const struct core_file *core, uint64_t address)
{
    uint32_t count = vector_count_up_to(&core->mappings, address);
    return count && address < core->mappings.items[count - 1].end;
}

static int list_regions(struct target *target, struct target_regions *regions, struct error *err)
{
    const struct core_file *core = &((struct core_target *)target)->core;
    bool ok = true;
    for (uint32_t i = 0; ok && i < core->mappings.count; i++) {
        const struct core_mapping *mapping = &core->mappings.items[i];
        struct target_region region = {
            .start = mapping->start, .end = mapping->end, .file_offset = mapping->file_offset};
        ok = target_regions_add(regions, region, mapping->path);
    }
    for (uint32_t i = 0; ok && i < core->elf.segments.count; i++) {
        const struct elf_segment *segment = &core->elf.segments.items[i];
        struct target_region region = {.start = segment->address,
                                       .end = segment->address + segment->memory_size};
        bool is_vdso = segment->is_executable && elf_is_elf(core_file_memory(core, segment->address));
        ok = is_in_mapped_file(core, segment->address) ||
             target_regions_add(regions, region, bytes_of_string(is_vdso ? VDSO_PATH : ""));
    }
    return ok && vector_sort_by_key(&regions->list) ? 0 : error_memory(err);
}

static struct target_registers registers_of(const struct core_thread *thread)
{
    struct target_registers registers = {0};
    memcpy(&registers, thread->registers.data, MIN(thread->registers.size, sizeof registers));
    return registers;
}

/* A core does not say what a thread was doing, but the dump interrupted the system call of any that waited.
 */
static bool was_waiting(enum architecture architecture, const struct target_registers *registers)
{
    uint64_t code = -registers->words[X86_64_RESULT];
    return architecture == ARCHITECTURE_X86_64 && (int64_t)registers->words[X86_64_SYSTEM_CALL] >= 0 &&
           (code == EINTR || (code >= FIRST_RESTART_CODE && code <= LAST_RESTART_CODE));
}

/* A debugger outside a pid namespace writes its own ids, so the thread pointer is the better evidence. */
static const struct core_thread *find_thread(const struct core_file *core, int32_t own_id, uint64_t pthread)
{
    const struct core_thread *namesake = NULL;
    for (uint32_t i = 0; i < core->threads.count; i++) {
        const struct core_thread *thread = &core->threads.items[i];
        if (pthread && core->elf.architecture == ARCHITECTURE_X86_64 &&
            registers_of(thread).words[X86_64_THREAD_POINTER] == pthread)
            return thread;
        if (thread->id == own_id)
            namesake = thread;
    }
    return namesake;
}

static struct target_thread *open_thread(struct target *target, int32_t own_id, uint64_t pthread)
{
    const struct core_thread *found = find_thread(&((struct core_target *)target)->core, own_id, pthread);
    struct dumped_thread *opened = found ? calloc(1, sizeof *opened) : NULL;
    if (!opened)
        return NULL;
    opened->registers = registers_of(found);
    opened->thread.id = found->id;
    opened->thread.is_running = !was_waiting(target->architecture, &opened->registers);
    memcpy(opened->thread.name, target->name, sizeof target->name);
    return &opened->thread;
}

static bool list_threads(struct target *target, pid_list *ids)
{
    const struct core_file *core = &((struct core_target *)target)->core;
    bool ok = true;
    ids->count = 0;
    for (uint32_t i = 0; ok && i < core->threads.count; i++)
        ok = vector_push(ids, core->threads.items[i].id);
    return ok;
}

static struct target_thread *open_listed_thread(struct target *target, int32_t id)
{
    return open_thread(target, id, 0);
}

static enum stop_result stop_thread(struct target *target, struct target_thread *thread,
                                    struct target_registers *registers)
{
    (void)target;
    if (registers)
        *registers = ((struct dumped_thread *)thread)->registers;
    return STOP_DONE;
}

static void resume_thread(struct target *target, struct target_thread *thread)
{
    (void)target;
    (void)thread;
}

static void close_thread(struct target_thread *thread)
{
    free(thread);
}

static void close_target(struct target *target)
{
    struct core_target *dump = (struct core_target *)target;
    image_list_free(&dump->images);
    core_file_close(&dump->core);
    free(dump);
}

static const struct target_operations operations = {
    .read = read_memory,
    .list_regions = list_regions,
    .open_thread = open_thread,
    .list_threads = list_threads,
    .open_listed_thread = open_listed_thread,
    .stop_thread = stop_thread,
    .resume_thread = resume_thread,
    .close_thread = close_thread,
    .close = close_target,
};

static int describe(struct core_target *dump, struct bytes contents, struct error *err)
{
    struct target *target = &dump->target;
    struct core_file *core = &dump->core;
    if (core_file_open(core, contents, err))
        return -1;
    if (core->is_cut)
        report_warn(dump->images.modules->report, WARNING_CORE_DAMAGED,
                    "%s: is cut short, so some memory is missing", target->subject);
    target->pid = core->pid;
    target->architecture = core->elf.architecture;
    if (core->name.size)
        memcpy(target->name, core->name.data, core->name.size);
    struct image_list images = dump->images;
    int status = image_list_read(&images, err);
    dump->images = images;
    return status;
}

struct target *core_target_open(const char *path, struct bytes contents, struct module_table *modules,
                                struct error *err)
{
    struct core_target *dump = calloc(1, sizeof *dump);
    if (!dump) {
        error_memory(err);
        return NULL;
    }
    dump->target = (struct target){.operations = &operations, .subject = path};
    dump->images = (struct image_list){.target = &dump->target, .modules = modules};
    if (describe(dump, contents, err) == 0)
        return &dump->target;
    error_in_file(err, path);
    close_target(&dump->target);
    return NULL;
}
