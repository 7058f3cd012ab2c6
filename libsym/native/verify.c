/* A build id settles it. perf records none for a file without one, for a file that no sample's first
 * address lies in, or with -z: then the inode, the file's times and the mapping's shape are what is left. */
#include "libsym/native/verify.h"

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "formats/base/file.h"

static const struct verdict trusted = {.is_usable = true};

static struct verdict changed(const char *reason)
{
    return (struct verdict){.reason = reason, .warning = WARNING_BINARY_CHANGED};
}

/* File systems reuse inode numbers, and count the reuses in the generation. */
static bool has_recorded_inode(const struct module_identity *recorded, const struct candidate *candidate)
{
    if (recorded->inode != candidate->status->st_ino)
        return false;
    long generation = 0;
    bool can_compare =
        recorded->inode_generation && ioctl(candidate->descriptor, FS_IOC_GETVERSION, &generation) == 0;
    return !can_compare || (uint32_t)generation == (uint32_t)recorded->inode_generation;
}

static bool segment_fits_mapping(const struct elf_segment *segment, const struct module_identity *recorded,
                                 uint64_t page_size)
{
    uint64_t start = segment->file_offset & -page_size;
    uint64_t end = (segment->file_offset + segment->file_size + page_size - 1) & -page_size;
    /* The loader first maps a library's whole image with the rights of its first segment. */
    if (recorded->mapped_offset == 0 && recorded->mapped_size >= end)
        return true;
    return recorded->mapped_offset == start && recorded->mapped_size == end - start;
}

static bool has_recorded_layout(const struct module_identity *recorded, const struct elf_file *elf)
{
    static const uint64_t page_sizes[] = {4 << 10, 16 << 10, 64 << 10};
    for (uint32_t i = 0; i < elf->segments.count; i++) {
        for (size_t page = 0; elf->segments.items[i].is_executable && page < COUNT_OF(page_sizes); page++) {
            if (segment_fits_mapping(&elf->segments.items[i], recorded, page_sizes[page]))
                return true;
        }
    }
    return false;
}

/* How the file compares with the recorded one, by what its file system says. */
struct history {
    bool is_same_disk;
    bool is_same_inode;
    bool is_here;
    uint64_t mapped; /* these are nanoseconds since 1970 */
    uint64_t recording_end;
    uint64_t modified;
    uint64_t placed; /* or linked, renamed or modified */
};

static struct history history_of(const struct module_identity *recorded, const struct candidate *candidate,
                                 const struct origin *origin)
{
    struct history history = {
        .is_same_disk = recorded->inode && recorded->device == candidate->status->st_dev,
        .mapped = (recorded->mapped_time ? recorded->mapped_time : origin->start_time) +
                  (uint64_t)origin->wall_offset,
        .recording_end = origin->end_time + (uint64_t)origin->wall_offset,
        .modified = nanoseconds_of(candidate->status->st_mtim),
        .placed = nanoseconds_of(candidate->status->st_ctim),
    };
    history.mapped = MIN(history.mapped + origin->wall_offset_doubt, history.recording_end);
    history.is_same_inode = history.is_same_disk && has_recorded_inode(recorded, candidate);
    history.is_here = history.is_same_inode || origin_is_this_host(origin);
    return history;
}

static struct verdict verify_without_id(const struct module_identity *recorded,
                                        const struct candidate *candidate, const struct history *history,
                                        const struct origin *origin)
{
    if (recorded->is_deleted)
        return changed("was deleted while it was in use, so this is another file");
    if (history->is_here && history->modified > history->mapped)
        return changed("was modified after it was mapped");
    if (history->is_here && history->is_same_disk)
        return history->is_same_inode ? trusted : changed("was replaced after it was mapped");
    if (!has_recorded_layout(recorded, &candidate->binary->elf))
        return changed("is another build: its code is not the size that was mapped");
    /* Overlay file systems show perf another device than they show us, and old recordings have no inodes. */
    bool may_be_same_inode = recorded->inode == 0 || recorded->inode == candidate->status->st_ino;
    if (history->is_here && may_be_same_inode && history->placed <= history->mapped)
        return trusted;
    /* Builds of one program mostly fill the same number of pages, so the size alone proves little. */
    if (!history->is_here && (origin->host_name || !may_be_same_inode))
        return (struct verdict){false,
                                "is not used, since the recording has no build id for it and may be from "
                                "another host; if it is the same build, pass --sysroot /",
                                WARNING_BINARY_MISSING};
    return (struct verdict){true, "has no recorded build id, and was taken because its size fits",
                            WARNING_BINARY_UNVERIFIED};
}

/* A copy's inode says nothing, and its times only whether it may be of the newer file. */
static struct verdict verify_copy_without_id(const struct module_identity *recorded,
                                             const struct candidate *candidate, const struct history *history)
{
    if ((candidate->changed && is_same_file(candidate->changed, candidate->status)) ||
        (history->is_here && history->modified > history->mapped))
        return changed("may be the newer build, and there is no build id to tell");
    if (!has_recorded_layout(recorded, &candidate->binary->elf))
        return changed("is another build: its code is not the size that was mapped");
    return (struct verdict){true, "has no recorded build id, and was taken because its name and size fit",
                            WARNING_BINARY_UNVERIFIED};
}

/* That page gives the exact size of each segment. Stripping changes only the ELF header. */
static struct verdict verify_by_first_page(const struct module_identity *recorded, const struct elf_file *elf)
{
    struct bytes page = bytes_slice(elf->contents, 0, recorded->first_page.size);
    if (bytes_equal(page, recorded->first_page) && !recorded->is_deleted)
        return trusted;
    if (!bytes_equal(bytes_from(page, sizeof(Elf64_Ehdr)),
                     bytes_from(recorded->first_page, sizeof(Elf64_Ehdr))))
        return changed("is another build: its headers are not those that were mapped");
    return (struct verdict){true, "has no build id, and was taken because its segments' sizes fit",
                            WARNING_BINARY_UNVERIFIED};
}

struct build_id verify_short_id(const struct binary *binary)
{
    if (binary->build_id.size)
        return build_id_of(bytes_of(binary->build_id.data, SHORT_ID_SIZE));
    return binary->elf.handle ? elf_text_hash(&binary->elf) : binary->build_id;
}

struct build_id verify_turn_guid(struct build_id guid)
{
    static const uint8_t source_of_byte[] = {3, 2, 1, 0, 5, 4, 7, 6};
    struct build_id id = guid;
    for (size_t i = 0; i < sizeof source_of_byte; i++)
        id.data[i] = guid.data[source_of_byte[i]];
    return id;
}

static bool has_recorded_id(const struct module_identity *recorded, const struct binary *binary)
{
    if (recorded->build_id.size)
        return build_id_matches(&recorded->build_id, &binary->build_id);
    struct build_id id = verify_short_id(binary);
    return build_id_matches(&recorded->short_id, &id);
}

/* Then the id that perf read from the path when it finished is not that of the file that was mapped. */
static bool changed_while_recording(const struct history *history)
{
    if (!history->is_here || !history->is_same_disk)
        return false;
    if (history->is_same_inode)
        return history->modified > history->mapped && history->modified <= history->recording_end;
    return history->placed <= history->recording_end;
}

struct verdict verify_binary(const struct module *module, const struct candidate *candidate,
                             const struct origin *origin)
{
    const struct module_identity *recorded = &module->identity;
    struct history history = history_of(recorded, candidate, origin);
    bool has_id = recorded->build_id.size || recorded->short_id.size;
    if (!has_id && recorded->first_page.size)
        return verify_by_first_page(recorded, &candidate->binary->elf);
    if (!has_id && candidate->is_copy)
        return verify_copy_without_id(recorded, candidate, &history);
    /* Such a file is made after the recording, and gets the inode that it has then. */
    if (recorded->is_injected && !has_id)
        return !history.is_same_disk || recorded->inode == candidate->status->st_ino
                   ? trusted
                   : changed("was made anew after this recording");
    if (!has_id)
        return verify_without_id(recorded, candidate, &history, origin);
    if (!has_recorded_id(recorded, candidate->binary))
        return (struct verdict){.reason = "has another build id than the recorded one, so it is not used",
                                .warning = WARNING_BUILD_ID_MISMATCH};
    if (module->has_late_build_id && !recorded->is_injected && !candidate->is_copy &&
        changed_while_recording(&history))
        return changed("was rebuilt during the recording, after it was mapped");
    return trusted;
}

bool verify_vdso(const struct module *module, const struct binary *vdso, const struct origin *origin)
{
    const struct module_identity *recorded = &module->identity;
    if (recorded->build_id.size || recorded->short_id.size)
        return has_recorded_id(recorded, vdso);
    enum likeness likeness = origin_kernel_likeness(origin);
    return likeness == LIKENESS_UNKNOWN ? kernel_running_has_recorded_size(origin)
                                        : likeness == LIKENESS_SAME;
}
