/* Asks the running system about itself. */
#include "libsym/native/origin.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

#include "formats/base/file.h"
#include "formats/elf/elf_file.h"

enum {
    LARGEST_NOTES = 1 << 20,
};

bool origin_is_this_host(const struct origin *origin)
{
    struct utsname system;
    return origin->host_name && uname(&system) == 0 && strcmp(origin->host_name, system.nodename) == 0;
}

struct build_id origin_running_kernel_id(void)
{
    struct bytes notes;
    struct error ignored;
    if (file_read("/sys/kernel/notes", LARGEST_NOTES, &notes, &ignored))
        return (struct build_id){0};
    struct build_id id = elf_build_id_from_notes(notes, false, 4);
    free((void *)notes.data);
    return id;
}

enum likeness origin_kernel_likeness(const struct origin *origin)
{
    struct build_id running = origin_running_kernel_id();
    if (origin->kernel_build_id.size && running.size)
        return build_id_matches(&origin->kernel_build_id, &running) ? LIKENESS_SAME : LIKENESS_DIFFERENT;
    struct utsname system;
    if (!origin->kernel_release || uname(&system))
        return LIKENESS_UNKNOWN;
    if (strcmp(origin->kernel_release, system.release) != 0)
        return LIKENESS_DIFFERENT;
    return origin_is_this_host(origin) ? LIKENESS_SAME : LIKENESS_UNKNOWN;
}

struct bytes origin_running_vdso(void)
{
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return bytes_of("", 0);
    return bytes_of(header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize);
}
