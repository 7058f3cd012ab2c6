/* The parts of an ELF file that profiling needs, read through libelf. One thread uses a file at a time. */
#pragma once

#include <gelf.h>

#include "formats/base/architecture.h"
#include "formats/base/build_id.h"
#include "formats/base/error.h"
#include "formats/base/vector.h"
#include "formats/ehframe/ehframe.h"

struct elf_segment {
    uint64_t address;
    uint64_t file_offset;
    uint64_t file_size;
    bool is_executable;
    uint64_t memory_size;
};

/* Entries in this machine's form. */
struct elf_table {
    Elf_Data *data;
    int count;
};

/* The tables that PT_DYNAMIC points at. */
struct elf_loader_tables {
    struct elf_table symbols;
    struct elf_table versions;
    struct elf_table stub_relocations;
    struct elf_table called_symbols; /* the symbols again, up to the last that those refer to */
    struct bytes names;              /* it ends in a NUL, or is empty */
};

struct elf_file {
    Elf *handle; /* NULL while closed */
    struct bytes contents;
    enum architecture architecture;
    uint16_t type; /* such as ET_DYN */
    bool is_64_bit;
    bool has_lost_sections; /* it should have a list of them, which cannot be read */
    struct build_id build_id;
    uint64_t base_address; /* of the first loaded segment */
    uint64_t entry_address;
    VECTOR(struct elf_segment) segments;
    struct elf_loader_tables loader_tables; /* empty where sections describe the same */
};

enum symbol_binding {
    BINDING_WEAK,
    BINDING_LOCAL,
    BINDING_GLOBAL,
};

struct elf_symbol {
    uint64_t address;
    uint64_t size;
    uint64_t section_end;
    const char *name; /* valid while the file is open */
    const char *file; /* that the table puts a local symbol under, or NULL */
    enum symbol_binding binding;
    bool is_old_version; /* kept for old programs, as cfree is beside free */
};

bool elf_is_elf(struct bytes contents);

/* The descriptor stays the caller's, and may be closed at once. */
int elf_file_open(struct elf_file *file, int descriptor, struct error *err);

/* `contents` must outlive the file. They must be writable, as libelf asks, though we never change them. */
int elf_file_open_memory(struct elf_file *file, struct bytes contents, struct error *err);

void elf_file_close(struct elf_file *file);

/* The address of the code at `file_offset`. False if no executable segment's pages hold it. */
bool elf_code_address(const struct elf_file *file, uint64_t file_offset, uint64_t *address);

/* A debug file's offsets mean nothing. Gives its code the offset that a mapping of the binary shows. False
 * unless it has one executable segment, and the mapping fits that. */
bool elf_place_code(struct elf_file *file, uint64_t mapped_offset, uint64_t mapped_size);

bool elf_is_swapped(const struct elf_file *file);

/* Reads the program header of that index. False past the last. */
bool elf_program_header(const struct elf_file *file, size_t index, GElf_Phdr *header);

/* It has no entries if the section is NULL or holds another type. */
struct elf_table elf_section_table(const struct elf_file *file, Elf_Scn *section, Elf_Type type);

/* NULL if there is no section of that name. */
Elf_Scn *elf_find_section(const struct elf_file *file, const char *name, GElf_Shdr *header);

/* The same among the sections that follow `section`. */
Elf_Scn *elf_find_section_after(const struct elf_file *file, Elf_Scn *section, const char *name,
                                GElf_Shdr *header);

/* The bytes from `address` to the end of its segment. */
struct bytes elf_loaded_bytes(const struct elf_file *file, uint64_t address);

/* False if the file has no .eh_frame that we can read. */
bool elf_unwind_sections(const struct elf_file *file, struct eh_frame_sections *sections);

/* `names` ends in a NUL. NULL if the offset is past the end. */
static inline const char *elf_name_at(struct bytes names, uint64_t offset)
{
    return offset < names.size ? (const char *)names.data + offset : NULL;
}

/* `section` is that of the names, or SHN_UNDEF for the loader's. NULL if there is no name there. */
const char *elf_symbol_name(const struct elf_file *file, size_t section, const GElf_Sym *symbol);

/* A walk over the code symbols of one table. */
struct elf_symbols {
    const struct elf_file *file;
    struct elf_table symbols;
    struct elf_table versions;
    size_t names; /* a section, or SHN_UNDEF in the loader's table */
    uint64_t address_mask;
    int next;
    const char *source; /* the last file symbol's name */
    bool lists_data;    /* set it to walk the variables instead */
};

/* `type` is SHT_SYMTAB or SHT_DYNSYM. There are no symbols if the file has no such table. */
struct elf_symbols elf_open_symbols(const struct elf_file *file, uint32_t type);

/* False at the end. */
bool elf_next_symbol(struct elf_symbols *table, struct elf_symbol *symbol);

bool elf_has_section_of_type(const struct elf_file *file, uint32_t type);

struct elf_note {
    uint32_t type;
    struct bytes owner;
    struct bytes value; /* empty if it is cut short */
};

/* False at the end. */
bool elf_next_note(struct cursor *in, uint64_t alignment, struct elf_note *note);

/* Looks through a run of notes, as in a PT_NOTE segment or /sys/kernel/notes. */
struct build_id elf_build_id_from_notes(struct bytes notes, bool swapped, uint64_t alignment);

/* A stub through which an x86-64 or aarch64 file calls a function that is bound when it runs. */
struct plt_stub {
    uint64_t address;
    uint64_t size;
    const char *target; /* valid while the file is open; NULL if one of its own functions picks the target */
    uint64_t resolver;  /* the address of that function */
};

/* Returns false to stop. */
typedef bool plt_stub_visitor(void *context, const struct plt_stub *stub);

/* False if stopped, or when memory runs out. */
bool elf_visit_plt_stubs(const struct elf_file *file, plt_stub_visitor *visit, void *context);

/* The same for the words that stubs, and calls without a stub, jump through. `address` is the word's. */
bool elf_visit_import_slots(const struct elf_file *file, plt_stub_visitor *visit, void *context);
