/* Finds the files that hold an open binary's symbols and DWARF. */
#include "libsym/native/finder.h"

#include <limits.h>
#include <unistd.h>
#include <zlib.h>

#include "formats/base/file.h"
#include "formats/base/text.h"
#include "libsym/native/search.h"
#include "libsym/native/symbol_source.h"
#include "libsym/native/verify.h"

struct debug_search {
    struct search search;
    struct binary *binary;
    enum binary_role role;
    uint32_t checksum; /* of the file that the debuglink names */
};

/* Ids are compared where both have one: that spares reading the file, and holds after dwz has rewritten it.
 */
static const char *why_not_its_debug_file(const struct debug_search *state, const struct elf_file *file)
{
    const struct build_id *id = &state->binary->build_id;
    if (!file->handle)
        return "is not an ELF file, so it is not used";
    if (!state->search.file_name || (id->size && file->build_id.size))
        return build_id_matches(id, &file->build_id)
                   ? NULL
                   : "has another build id than its binary, so it is not used";
    bool is_same = crc32_z(0, file->contents.data, file->contents.size) == state->checksum;
    return is_same ? NULL : "has another checksum than its binary asks for, so it is not used";
}

static bool has_symbols(const struct binary *binary)
{
    return elf_has_section_of_type(&binary->elf, SHT_SYMTAB) ||
           elf_has_section_of_type(&binary->debug, SHT_SYMTAB);
}

static const struct elf_file *dwarf_holder(const struct binary *binary)
{
    return binary->debug.handle ? &binary->debug : &binary->elf;
}

static bool is_complete(const struct finder *finder, struct binary *binary)
{
    return has_symbols(binary) && (elf_has_dwarf(dwarf_holder(binary)) ||
                                   (finder->options->skips_dwarf && !binary_lacks_own_rules(binary)));
}

static bool adds_something(const struct binary *binary, const struct elf_file *file)
{
    bool has_dwarf = elf_has_dwarf(dwarf_holder(binary));
    if (has_dwarf != elf_has_dwarf(file))
        return !has_dwarf;
    return !has_symbols(binary) && elf_has_section_of_type(file, SHT_SYMTAB);
}

/* The reason counts only for a file that is not usable. One with WARNING_BINARY_MISSING is only traced. */
static struct verdict judge(const struct debug_search *state, const struct binary *candidate)
{
    const struct binary *binary = state->binary;
    /* A copy of the binary has its UUID too, and adds nothing. */
    if (binary->macho)
        return (struct verdict){candidate->is_debug_file, "is not a dSYM", WARNING_BINARY_MISSING};
    if (candidate->elf.has_lost_sections)
        return (struct verdict){false, "is cut short or damaged, so it is not used; copy it again",
                                WARNING_DWARF_INCOMPLETE};
    if (state->role == BINARY_SUPPLEMENT)
        return (struct verdict){
            build_id_matches(&state->search.build_id, &candidate->elf.build_id),
            "has another build id than the DWARF that refers to it asks for, so it is not used",
            WARNING_BUILD_ID_MISMATCH};
    bool is_itself = is_same_file(&candidate->files[BINARY_OWN].status, &binary->files[BINARY_OWN].status);
    const char *reason = is_itself ? NULL : why_not_its_debug_file(state, &candidate->elf);
    if (reason)
        return (struct verdict){false, reason, WARNING_BUILD_ID_MISMATCH};
    return (struct verdict){adds_something(binary, &candidate->elf), "adds nothing", WARNING_BINARY_MISSING};
}

/* A debug file that is there and cannot be read is worth a warning, and one that is not there is not. Opening
 * a dSYM fails too if it is of another build. */
static enum warning_code warning_of_failure(const struct binary *binary, const char *path,
                                            const struct error *err)
{
    struct stat status;
    if (stat(path, &status) || !S_ISREG(status.st_mode))
        return WARNING_BINARY_MISSING;
    return binary->macho && err->code != ERROR_SYSTEM ? WARNING_BUILD_ID_MISMATCH : WARNING_DWARF_INCOMPLETE;
}

/* An ELF file with only symbols is kept while the search goes on for one with DWARF. */
static bool try_file(struct search *search, const char *path)
{
    const struct debug_search *state = (struct debug_search *)search;
    struct binary *binary = state->binary;
    struct image_choice choice = {.uuid = binary->macho ? &binary->build_id : NULL};
    struct binary candidate;
    struct error err;
    int descriptor = search_open(search, path, choice, &candidate, &err);
    if (descriptor < 0) {
        search_refuse(search, path, warning_of_failure(binary, path, &err), err.message);
        return false;
    }
    struct verdict verdict = judge(state, &candidate);
    binary_close(&candidate);
    if (verdict.is_usable && binary_attach(binary, state->role, descriptor, path, &err)) {
        search->finder->report->out_of_memory |= err.code == ERROR_MEMORY;
        verdict = (struct verdict){false, err.message, WARNING_BUILD_ID_MISMATCH};
    }
    close(descriptor);
    if (!verdict.is_usable) {
        search_refuse(search, path, verdict.warning, verdict.reason);
        return false;
    }
    search_accept(search, path);
    return binary->macho || state->role == BINARY_SUPPLEMENT || is_complete(search->finder, binary);
}

static struct debug_search new_search(struct finder *finder, struct binary *binary, enum binary_role role)
{
    const char *path = binary->files[BINARY_OWN].path;
    const char *subject = path ? text_base_name(path) : VDSO_PATH;
    return (struct debug_search){
        .search = {.finder = finder, .subject = subject, .build_id = binary->build_id, .try_path = try_file},
        .binary = binary,
        .role = role,
    };
}

/* Links are relative to where a file really is. The result has no slash at its end. */
static const char *real_folder_of(struct report *report, const char *path)
{
    char real[PATH_MAX];
    if (!path || !realpath(path, real))
        return NULL;
    return report_format(report, "%.*s", (int)(text_base_name(real) - real - 1), real);
}

static const char *without_sysroot(const struct finder *finder, const char *folder)
{
    char real[PATH_MAX];
    const char *sysroot = finder->options->sysroot ? realpath(finder->options->sysroot, real) : NULL;
    size_t length = sysroot && text_starts_with(folder, sysroot) ? strlen(sysroot) : 0;
    return folder[length] == '/' || folder[length] == '\0' ? folder + length : folder;
}

static bool search_debug_link(struct debug_search *state)
{
    struct search *search = &state->search;
    struct report *report = search->finder->report;
    const char *name = search->file_name;
    const char *folder = name ? real_folder_of(report, state->binary->files[BINARY_OWN].path) : NULL;
    if (!folder)
        return false;
    return search_path(search, "%s/%s", folder, name) || search_path(search, "%s/.debug/%s", folder, name) ||
           search_system_path(search, report_format(report, SYSTEM_DEBUG_FOLDER "%s/%s",
                                                    without_sysroot(search->finder, folder), name));
}

static void report_wrong_file(const struct search *search)
{
    if (search->problem_text && search->problem != WARNING_BINARY_MISSING)
        report_warn(search->finder->report, search->problem, "%s", search->problem_text);
}

static void use_mini_debug_info(struct search *search, struct binary *binary)
{
    struct bytes contents;
    struct error err = {0};
    if (elf_mini_debug_info(&binary->elf, &binary->names, &contents, &err) ||
        (contents.size && elf_file_open_memory(&binary->debug, contents, &err)))
        report_warn(search->finder->report, WARNING_SYMBOL_SEARCH_INCOMPLETE, "%s: its MiniDebugInfo: %s",
                    search->subject, err.message);
    else if (contents.size)
        search_accept(search, "its MiniDebugInfo");
    search->finder->report->out_of_memory |= err.code == ERROR_MEMORY;
    binary->files[BINARY_DEBUG].contents = binary->debug.contents;
}

static void find_debug_file(struct finder *finder, struct binary *binary)
{
    struct debug_search state = new_search(finder, binary, BINARY_DEBUG);
    struct search *search = &state.search;
    const char *link = elf_debug_link(&binary->elf, &state.checksum);
    search->file_name = link ? text_base_name(link) : NULL;
    if (!link && binary->build_id.size == 0 && has_symbols(binary))
        return;
    if (search_id_trees(search, "debug") || search_debug_link(&state) || search_symbol_folders(search) ||
        search_servers(search, SERVED_DEBUG_FILE))
        return;
    report_wrong_file(search);
    if (!has_symbols(binary) && !elf_has_dwarf(dwarf_holder(binary)))
        use_mini_debug_info(search, binary);
}

static bool search_supplement_link(struct search *search, const struct binary *binary, const char *link)
{
    if (link[0] == '/')
        return search_system_path(search, link);
    const char *folder = real_folder_of(search->finder->report, binary_debug_path(binary));
    return folder && search_path(search, "%s/%s", folder, link);
}

static void find_supplement(struct finder *finder, struct binary *binary)
{
    struct debug_search state = new_search(finder, binary, BINARY_SUPPLEMENT);
    struct search *search = &state.search;
    const char *link = elf_supplement_link(dwarf_holder(binary), &search->build_id);
    if (link && !search_supplement_link(search, binary, link) && !search_id_trees(search, "debug") &&
        !search_symbol_folders(search) && !search_servers(search, SERVED_DEBUG_FILE))
        report_wrong_file(search);
}

/* A framework's or an application's dSYM is beside its folder, and has that folder's name. */
static bool search_beside(struct search *search, const char *path)
{
    const char *name = text_base_name(path);
    for (const char *end = path + strlen(path); end; end = memrchr(path, '/', (size_t)(end - path))) {
        const char *part = report_format(search->finder->report, "%.*s", (int)(end - path), path);
        bool may_have_one = *end == '\0' || strchr(text_base_name(part), '.');
        if (may_have_one && search_path(search, "%s.dSYM/Contents/Resources/DWARF/%s", part, name))
            return true;
    }
    return false;
}

/* A dSYM is sought under --no-inline too, since a Mach-O file does not show that it was stripped. */
void finder_seek_dsym(struct finder *finder, struct binary *binary)
{
    struct debug_search state = new_search(finder, binary, BINARY_DEBUG);
    const char *path = binary->files[BINARY_OWN].path;
    if (binary->macho && binary->build_id.size && !binary_has_debug_file(binary) &&
        !(path && search_beside(&state.search, path)) && !search_symbol_folders(&state.search))
        report_wrong_file(&state.search);
}

void finder_seek_elf_debug_files(struct finder *finder, struct binary *binary)
{
    const char *path = binary->files[BINARY_OWN].path;
    /* `perf inject` makes these by the thousand, with all that is known of them. */
    if (!binary->elf.handle || (path && text_starts_with(text_base_name(path), "jitted-")))
        return;
    if (!is_complete(finder, binary))
        find_debug_file(finder, binary);
    if (!finder->options->skips_dwarf)
        find_supplement(finder, binary);
}

/* A Mach-O file does not show that it was stripped. */
bool finder_has_all_symbols(const struct binary *binary)
{
    return elf_has_section_of_type(&binary->elf, SHT_SYMTAB) ||
           (binary->files[BINARY_DEBUG].path && elf_has_section_of_type(&binary->debug, SHT_SYMTAB));
}

static bool has_any_dwarf(const struct binary *binary)
{
    return binary->elf.handle ? elf_has_dwarf(&binary->elf) || elf_has_dwarf(&binary->debug)
                              : binary_has_debug_file(binary);
}

bool finder_wants_symbol_file(const struct finder *finder, const struct binary *binary)
{
    return finder->options->symbol_folders.count && !has_any_dwarf(binary) &&
           !(finder->options->skips_dwarf && finder_has_all_symbols(binary));
}

void finder_seek_debug_files(struct finder *finder, struct binary *binary)
{
    FOR_EACH_SYMBOL_SOURCE (source) {
        if (source->find_files)
            source->find_files(finder, binary);
    }
}
