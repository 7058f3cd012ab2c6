/* Learns the true layout of the specimen program from libelf. */
#include "tests/support/specimen.h"

#include "tests/support/scratch.h"
#include "tests/support/text.h"

#include <check.h>
#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <string.h>

enum {
    PAGE = 4096
};

static Elf *open_build(const char *build)
{
    size_t size = 0;
    char *image = read_file(build_path(text("tests/specimen.%s", build)), &size);
    elf_version(EV_CURRENT);
    return keep(elf_memory(image, size));
}

static GElf_Sym find_symbol(Elf *elf, const char *name)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_SYMTAB)
            continue;
        for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++) {
            if (strcmp(elf_strptr(elf, header.sh_link, symbol.st_name), name) == 0)
                return symbol;
        }
    }
    ck_abort_msg("the specimen lacks %s", name);
}

static struct recorded_mapping find_code(Elf *elf, uint64_t bias)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X))
            continue;
        uint64_t slack = segment.p_vaddr % PAGE;
        return (struct recorded_mapping){
            .start = bias + segment.p_vaddr - slack,
            .size = (slack + segment.p_memsz + PAGE - 1) / PAGE * PAGE,
            .file_offset = segment.p_offset - slack,
        };
    }
    ck_abort_msg("the specimen has no code");
}

static void find_functions(struct specimen *specimen, Elf *elf)
{
    uint64_t inside = specimen->bias + PAST_PROLOGUE;
    GElf_Sym middle = find_symbol(elf, "specimen_middle");
    specimen->start = inside + find_symbol(elf, "_start").st_value;
    specimen->main = inside + find_symbol(elf, "main").st_value;
    specimen->middle = inside + middle.st_value;
    specimen->private = inside + find_symbol(elf, "specimen_private").st_value;
    specimen->leaf = inside + find_symbol(elf, "specimen_leaf").st_value;
    specimen->middle_end = specimen->bias + middle.st_value + middle.st_size;
}

struct specimen specimen_install(const char *build, const char *name, uint64_t base)
{
    Elf *elf = open_build(build);
    size_t size = 0;
    const char *image = elf_rawfile(elf, &size);
    write_file(name, image, size);

    struct specimen specimen = {.bias = strcmp(build, "fixed") == 0 ? 0 : base};
    specimen.code = find_code(elf, specimen.bias);
    specimen.code.path = scratch_path(name);
    find_functions(&specimen, strcmp(build, "stripped") == 0 ? open_build("pie") : elf);

    const void *build_id = NULL;
    specimen.has_build_id = dwelf_elf_gnu_build_id(elf, &build_id) == BUILD_ID_SIZE;
    if (specimen.has_build_id)
        memcpy(specimen.build_id, build_id, BUILD_ID_SIZE);
    return specimen;
}

void add_specimen(struct recording *recording, const struct specimen *specimen)
{
    add_mapping(recording, specimen->code);
    if (specimen->has_build_id)
        add_build_id(recording, specimen->code.path, specimen->build_id);
}

struct specimen start_app(struct recording *recording)
{
    struct specimen app = specimen_install("pie", "app", SPECIMEN_BASE);
    add_exec(recording, "app");
    add_specimen(recording, &app);
    return app;
}
