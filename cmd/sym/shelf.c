/* A build id decides where there is one. Otherwise the first of these is taken: a file that the user named,
 * the path below the sysroot, the path itself, and the only build of that name in the symbol folders. */
#include "cmd/sym/shelf.h"

#include <unistd.h>

#include "libsym/native/search.h"

enum {
    MOST_SHELVED_MODULES = 1024,
};

struct module_search {
    struct search search;
    const char *architecture;
    struct binary binary;
    struct binary spare; /* a debug file, which serves if the binary is not found */
    bool is_ambiguous;
};

/* The architecture only picks among the images of a fat file. */
static bool open_candidate(struct module_search *state, const char *path, struct binary *binary)
{
    struct search *search = &state->search;
    struct image_choice choice = {.uuid = search->build_id.size ? &search->build_id : NULL};
    struct error err;
    int descriptor = search_open(search, path, choice, binary, &err);
    if (descriptor < 0 && state->architecture && err.code == ERROR_INPUT)
        descriptor =
            search_open(search, path, (struct image_choice){state->architecture, choice.uuid}, binary, &err);
    if (descriptor < 0) {
        search_refuse(search, path, WARNING_BINARY_MISSING, err.message);
        return false;
    }
    close(descriptor);
    if (binary->elf.type == ET_REL)
        search_refuse(search, path, WARNING_BINARY_MISSING,
                      "is an object file, whose sections have no addresses");
    else if (search->build_id.size && !build_id_matches(&search->build_id, &binary->build_id))
        search_refuse(search, path, WARNING_BUILD_ID_MISMATCH, "has another build id, so it is not used");
    else
        return true;
    binary_close(binary);
    return false;
}

static bool is_debug_only(const struct binary *binary)
{
    return binary->elf.handle && elf_is_debug_only(&binary->elf);
}

static bool try_file(struct search *search, const char *path)
{
    struct module_search *state = (struct module_search *)search;
    if (!open_candidate(state, path, &state->binary))
        return false;
    if (!search->build_id.size || !is_debug_only(&state->binary)) {
        search_accept(search, path);
        return true;
    }
    binary_close(&state->spare);
    state->spare = state->binary;
    state->binary = (struct binary){0};
    return false;
}

static bool is_same_build(const struct binary *one, const struct binary *other)
{
    return build_id_matches(&one->build_id, &other->build_id) ||
           bytes_equal(one->files[BINARY_OWN].contents, other->files[BINARY_OWN].contents);
}

/* Goes through them all, since nothing would tell two builds apart. */
static bool try_namesake(struct search *search, const char *path)
{
    struct module_search *state = (struct module_search *)search;
    struct binary other = {0};
    if (!open_candidate(state, path, &other))
        return false;
    state->is_ambiguous = binary_is_open(&state->binary) && !is_same_build(&state->binary, &other);
    if (state->is_ambiguous) {
        search_refuse(search, path, WARNING_BINARY_UNVERIFIED,
                      "is one of several builds of that name, and there is no build id to tell which ran");
        binary_close(&state->binary);
    } else if (!binary_is_open(&state->binary) || is_debug_only(&state->binary)) {
        binary_close(&state->binary);
        state->binary = other;
        report_trace(search->finder->report, "%s: %s: has the name", search->subject, path);
        return false;
    }
    binary_close(&other);
    return state->is_ambiguous;
}

static bool try_named_files(struct search *search, const text_list *files)
{
    for (uint32_t i = 0; i < files->count; i++) {
        bool has_name = strcmp(text_base_name(files->items[i]), search->file_name) == 0;
        struct search before = *search;
        if ((has_name || search->build_id.size) && try_file(search, files->items[i]))
            return true;
        if (!has_name)
            *search = before; /* It is some other module, and not a wrong build of this one. */
    }
    return false;
}

static void seek(struct module_search *state, const text_list *files, const char *path)
{
    struct search *search = &state->search;
    if (try_named_files(search, files) || (*path && search_system_path(search, path)))
        return;
    if (!search->build_id.size) {
        search->try_path = try_namesake;
        search_symbol_folders(search);
    } else if (!search_id_trees(search, "elf") && !search_symbol_folders(search) &&
               !search_servers(search, SERVED_BINARY)) {
        if (!binary_is_open(&state->spare))
            search_servers(search, SERVED_DEBUG_FILE);
        if (binary_is_open(&state->binary))
            return;
        state->binary = state->spare;
        state->spare = (struct binary){0};
    }
}

static bool open_module(struct shelf *shelf, struct shelved_module *entry, const struct module_clue *clue)
{
    const struct catalog *catalog = shelf->catalog;
    struct module_search state = {
        .search = {.finder = catalog->finder,
                   .subject = entry->path,
                   .build_id = clue->build_id,
                   .file_name = text_base_name(entry->path),
                   .try_path = try_file},
        .architecture =
            clue->architecture.size ? arena_copy(&shelf->arena, clue->architecture) : shelf->architecture,
    };
    seek(&state, catalog->files, entry->path);
    binary_close(&state.spare);
    entry->problem = state.search.problem_text ? state.search.problem : WARNING_BINARY_MISSING;
    entry->problem_text = state.search.problem_text ? state.search.problem_text : "no file was found";
    if (!binary_is_open(&state.binary))
        return true;
    struct error err;
    entry->module = module_of_binary(catalog->finder, &state.binary, catalog->jobs, &err);
    entry->names.binary = entry->module ? &entry->module->binary : NULL;
    return entry->module != NULL;
}

/* Past its longest, a path cannot be opened anyway. */
static uint32_t intern_key(struct shelf *shelf, const struct module_clue *clue)
{
    struct {
        struct build_id build_id;
        uint64_t architecture;
        ino_t inode;
        struct timespec modified;
        char path[PATH_MAX + 1];
    } key;
    struct bytes path = bytes_slice(clue->path, 0, PATH_MAX);
    memset(&key, 0, offsetof(__typeof__(key), path));
    key.build_id = clue->build_id;
    key.architecture = clue->architecture.size ? index_hash_bytes(clue->architecture) : 0;
    *(char *)mempcpy(key.path, path.data, path.size) = '\0';
    struct stat status;
    if (shelf->follows_rebuilds && !clue->build_id.size && stat(key.path, &status) == 0) {
        key.inode = status.st_ino;
        key.modified = status.st_mtim;
    }
    return string_intern(&shelf->keys, bytes_of(&key, offsetof(__typeof__(key), path) + path.size));
}

struct shelved_module *shelf_find(struct shelf *shelf, const struct module_clue *clue)
{
    uint32_t key = intern_key(shelf, clue);
    if (key <= shelf->modules.count)
        return key == EMPTY_STRING ? NULL : shelf->modules.items[key - 1];
    struct shelved_module *entry = arena_allocate(&shelf->arena, sizeof *entry);
    if (!entry || !vector_push(&shelf->modules, entry))
        return NULL;
    entry->path = arena_copy(&shelf->arena, clue->path);
    return entry->path && open_module(shelf, entry, clue) && !shelf->arena.out_of_memory ? entry : NULL;
}

void shelf_warn(struct shelf *shelf, struct shelved_module *entry, enum warning_code code, const char *format,
                ...)
{
    if (entry->has_warned[code])
        return;
    entry->has_warned[code] = true;
    struct report *report = shelf->catalog->finder->report;
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_format_list(&report->arena, format, arguments);
    va_end(arguments);
    if (text)
        report_warn(report, code, "%s", text);
}

void shelf_trim(struct shelf *shelf)
{
    if (shelf->modules.count > MOST_SHELVED_MODULES)
        shelf_clear(shelf);
}

void shelf_clear(struct shelf *shelf)
{
    for (uint32_t i = 0; i < shelf->modules.count; i++) {
        name_index_free(&shelf->modules.items[i]->names);
        sym_module_close(shelf->modules.items[i]->module);
    }
    vector_free(&shelf->modules);
    string_table_free(&shelf->keys);
    arena_free(&shelf->arena);
    shelf->keys = (struct string_table){0};
}
