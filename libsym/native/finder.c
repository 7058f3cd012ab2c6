/* Tries the places where a module's binary may be, the cheapest first. */
#include "libsym/native/finder.h"

#include <unistd.h>

#include "formats/base/file.h"
#include "formats/base/text.h"
#include "libsym/native/breakpad.h"
#include "libsym/native/index_source.h"
#include "libsym/native/verify.h"

struct binary_search {
    struct search search;
    struct module *module;
    struct binary *binary;
    const struct origin *origin;
    bool is_at_recorded_path;
    bool has_changed;       /* the file at the recorded path is known not to be the mapped one */
    struct stat changed;    /* that file */
    bool takes_debug_file;  /* to stand in for the binary */
    const char *debug_file; /* the first that could */
};

static struct verdict judge(struct binary_search *state, int descriptor)
{
    struct module *module = state->module;
    struct binary *binary = state->binary;
    struct candidate candidate = {binary, &binary->files[BINARY_OWN].status, descriptor,
                                  !state->is_at_recorded_path, state->has_changed ? &state->changed : NULL};
    struct verdict verdict = verify_binary(module, &candidate, state->origin);
    if (state->is_at_recorded_path && !verdict.is_usable && verdict.warning == WARNING_BINARY_CHANGED) {
        state->has_changed = true;
        state->changed = *candidate.status;
    }
    if (!verdict.is_usable || module_is_kernel(module) || !elf_is_debug_only(&binary->elf))
        return verdict;
    if (!state->takes_debug_file) {
        if (!state->debug_file)
            state->debug_file =
                report_format(state->search.finder->report, "%s", binary->files[BINARY_OWN].path);
        return (struct verdict){false, "is only a debug file", WARNING_BINARY_MISSING};
    }
    const struct module_identity *recorded = &module->identity;
    if (recorded->mapped_size &&
        !elf_place_code(&binary->elf, recorded->mapped_offset, recorded->mapped_size))
        return (struct verdict){false, "is only a debug file, and does not show which code was mapped",
                                WARNING_BINARY_MISSING};
    return verdict;
}

static bool try_binary(struct search *search, const char *path)
{
    struct binary_search *state = (struct binary_search *)search;
    struct module *module = state->module;
    const struct build_id *id = search->build_id.size ? &search->build_id : &search->short_id;
    struct image_choice choice = {module->identity.architecture, id->size ? id : NULL};
    struct error err;
    int descriptor = search_open(search, path, choice, state->binary, &err);
    if (descriptor < 0) {
        search_refuse(search, path, WARNING_BINARY_MISSING, err.message);
        return false;
    }
    struct verdict verdict = judge(state, descriptor);
    close(descriptor);
    if (verdict.is_usable)
        search_accept(search, path);
    else
        binary_close(state->binary);
    if (verdict.reason)
        search_refuse(search, path, verdict.warning, verdict.reason);
    return verdict.is_usable;
}

/* The binary is better than its debug file, since only it has the unwind tables. */
static bool search_binaries(struct binary_search *state, const char *cache_entry)
{
    struct search *search = &state->search;
    if (search_id_trees(search, cache_entry) || search_symbol_folders(search) ||
        search_servers(search, SERVED_BINARY))
        return true;
    state->takes_debug_file = true;
    char cached[PATH_MAX];
    if (state->debug_file)
        return try_binary(search, state->debug_file);
    return (search_perf_cache_path(&search->build_id, "debug", cached) && try_binary(search, cached)) ||
           search_servers(search, SERVED_DEBUG_FILE);
}

/* Where nothing is to be unwound, a symbol store's entry spares the listing of the folders. */
static bool search_copies(struct binary_search *state, const char *cache_entry)
{
    const struct module_identity *identity = &state->module->identity;
    return (identity->mapped_size == 0 &&
            breakpad_seek_stand_in(&state->search, identity, BREAKPAD_IN_STORES, state->binary)) ||
           search_binaries(state, cache_entry) ||
           index_seek_stand_in(&state->search, identity, state->binary) ||
           breakpad_seek_stand_in(&state->search, identity, BREAKPAD_ANYWHERE, state->binary);
}

static bool try_recorded_path(struct binary_search *state)
{
    state->is_at_recorded_path = true;
    bool is_found = try_binary(&state->search, state->module->path);
    state->is_at_recorded_path = false;
    return is_found;
}

static void find_file(struct binary_search *state)
{
    struct search *search = &state->search;
    struct module *module = state->module;
    bool has_id = search->build_id.size || search->short_id.size;
    if (!has_id && text_starts_with(module->path, MEMFD_PREFIX)) {
        search_refuse(
            search, module->path, WARNING_BINARY_MISSING,
            "was loaded from memory; record with --buildid-mmap, and put the file in a --symbol-dir");
        return;
    }
    /* Without an id, another machine's file below the sysroot is likelier than this machine's namesake. */
    bool is_sysroot_first = !has_id && !origin_is_this_host(state->origin);
    if ((is_sysroot_first && search_below_sysroot(search, module->path)) || try_recorded_path(state))
        return;
    /* The id is then that of the newer file, and would only find copies of it. */
    if (has_id && state->has_changed)
        return;
    if (is_sysroot_first || !search_below_sysroot(search, module->path))
        search_copies(state, "elf");
}

static void find_vdso(struct binary_search *state)
{
    struct module *module = state->module;
    struct error err;
    if (binary_open_memory(state->binary, origin_running_vdso(), &err) == 0 &&
        verify_vdso(module, state->binary, state->origin)) {
        search_accept(&state->search, "the running kernel's");
        return;
    }
    binary_close(state->binary);
    search_refuse(&state->search, module->path, WARNING_BINARY_MISSING, "is not the running kernel's");
    if (state->search.build_id.size || state->search.short_id.size)
        search_copies(state, "vdso");
}

static bool search_kernel_paths(struct search *search, const char *release)
{
    static const char *const places[][2] = {
        {SYSTEM_DEBUG_FOLDER "/boot/vmlinux-", ""},
        {SYSTEM_DEBUG_FOLDER "/lib/modules/", "/vmlinux"},
        {"/lib/modules/", "/build/vmlinux"},
        {"/boot/vmlinux-", ""},
    };
    for (size_t i = 0; release && i < COUNT_OF(places); i++) {
        if (search_system_path(
                search, report_format(search->finder->report, "%s%s%s", places[i][0], release, places[i][1])))
            return true;
    }
    return false;
}

/* The recording counts the kernel's addresses from a symbol, since each boot moves them. */
static void count_from_symbol(struct search *search, struct binary *vmlinux, const char *name)
{
    for (int i = 0; vmlinux->index && i < GSYM_ANCHOR_COUNT; i++) {
        if (strcmp(gsym_anchor_names[i], name) == 0 && vmlinux->index->gsym.notes.anchors[i]) {
            vmlinux->base_address = vmlinux->index->gsym.notes.anchors[i];
            return;
        }
    }
    struct elf_symbol symbol;
    for (struct elf_symbols table = elf_open_symbols(&vmlinux->elf, SHT_SYMTAB);
         elf_next_symbol(&table, &symbol);) {
        if (strcmp(symbol.name, name) == 0) {
            vmlinux->base_address = vmlinux->elf.base_address = symbol.address;
            return;
        }
    }
    search_refuse(search, vmlinux->files[BINARY_OWN].path, WARNING_BINARY_MISSING,
                  "lacks the kernel's first symbol");
    binary_close(vmlinux);
}

/* kernel.c reads this file, on a thread that may not use the report. */
static void note_cached_kallsyms(struct search *search)
{
    char path[PATH_MAX];
    struct stat status;
    if (!search_perf_cache_path(&search->build_id, "kallsyms", path))
        return;
    bool exists = stat(path, &status) == 0;
    if (exists)
        report_add_found_file(search->finder->report, &status);
    report_trace(search->finder->report, "%s: %s: %s", search->subject, path,
                 exists ? "serves if no other list does" : "is not there");
}

/* Few machines have a vmlinux, so it is no problem if there is none. */
static void find_vmlinux(struct binary_search *state)
{
    struct search *search = &state->search;
    const struct origin *origin = state->origin;
    if (search->build_id.size == 0 || !origin->kernel_base_symbol || !origin->kernel_base)
        return;
    note_cached_kallsyms(search);
    search->file_name = "vmlinux";
    if (search_kernel_paths(search, origin->kernel_release) || search_id_trees(search, "elf") ||
        search_symbol_folders(search) || search_servers(search, SERVED_DEBUG_FILE) ||
        index_seek_stand_in(search, &state->module->identity, state->binary))
        count_from_symbol(search, state->binary, origin->kernel_base_symbol);
    if (search->problem == WARNING_BINARY_MISSING)
        search->problem_text = NULL;
}

void finder_seek_binary(struct finder *finder, struct module *module, const struct origin *origin,
                        struct binary *binary)
{
    struct binary_search state = {
        .search = {.finder = finder,
                   .subject = module->name,
                   .build_id = module->identity.build_id,
                   .short_id = module->identity.short_id,
                   .file_name = module->name,
                   .try_path = try_binary},
        .module = module,
        .binary = binary,
        .origin = origin,
    };
    if (module->identity.kind == MODULE_FILE)
        find_file(&state);
    else if (module->identity.kind == MODULE_VDSO)
        find_vdso(&state);
    else if (module->identity.kind == MODULE_KERNEL)
        find_vmlinux(&state);
    module->problem = state.search.problem;
    module->problem_text = state.search.problem_text;
}

void finder_free(struct finder *finder)
{
    binary_cache_free(&finder->own_cache);
    search_free_servers(finder);
}
