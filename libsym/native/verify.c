/* A build id settles it. perf records none for a file without one, for a file that no sample's first
 * address lies in, or with -z: then the inode, the file's times and the mapping's shape are what is left. */
#include "libsym/native/verify.h"

#include <linux/fs.h>
#include <sys/ioctl.h>

#include "formats/base/file.h"

static const struct verdict trusted = {.is_usable = true};

static struct verdict changed(const char *reason)
{
    return (struct verdict){.reason = reason, .warning = WARNING_BINARY_CHANGED};
}

/* File systems reuse inode numbers, and count the reuses in the generation. */
static bool has_recorded_inode(const struct module_identity *recorded, const struct candidate *candidate)
{
    if (recorded->inode != candidate->status.st_ino)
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

static struct verdict verify_without_id(const struct module_identity *recorded,
                                        const struct candidate *candidate, const struct origin *origin)
{
    const struct stat *status = &candidate->status;
    bool is_same_disk = recorded->inode && recorded->device == status->st_dev;
    bool is_same_inode = is_same_disk && has_recorded_inode(recorded, candidate);
    bool is_here = is_same_inode || origin_is_this_host(origin);
    if (recorded->is_deleted)
        return changed("was deleted while it was in use, so this is another file");
    if (is_here && nanoseconds_of(status->st_mtim) > origin->wall_end_time)
        return changed("was modified after the recording");
    if (is_here && is_same_disk)
        return is_same_inode ? trusted : changed("was replaced after the recording");
    if (!has_recorded_layout(recorded, candidate->elf))
        return changed("is another build: its code is not the size that was mapped");
    /* Overlay file systems show perf another device than they show us. */
    if (is_here && recorded->inode == status->st_ino &&
        nanoseconds_of(status->st_ctim) <= origin->wall_end_time)
        return trusted;
    return (struct verdict){true, "has no recorded build id, and was taken because its size fits",
                            WARNING_BINARY_UNVERIFIED};
}

struct verdict verify_binary(const struct module *module, const struct candidate *candidate,
                             const struct origin *origin)
{
    const struct module_identity *recorded = &module->identity;
    if (recorded->build_id.size == 0)
        return verify_without_id(recorded, candidate, origin);
    if (!build_id_matches(&recorded->build_id, &candidate->elf->build_id))
        return (struct verdict){.reason = "has another build id than the recorded one, so it is not used",
                                .warning = WARNING_BUILD_ID_MISMATCH};
    /* An id that was read at the end is only that of the last file with the path. */
    if (module->has_late_build_id && module->shares_path)
        return verify_without_id(recorded, candidate, origin);
    return trusted;
}

bool is_recorded_vdso(const struct module *module, const struct elf_file *vdso, const struct origin *origin)
{
    const struct module_identity *recorded = &module->identity;
    if (recorded->build_id.size)
        return build_id_matches(&recorded->build_id, &vdso->build_id);
    return origin_kernel_likeness(origin) == LIKENESS_SAME;
}
