/* Finds a Breakpad symbol file in the symbol folders: at its place in a store, or else by its id. */
#include "libsym/native/breakpad.h"

#include <ctype.h>
#include <strings.h>
#include <unistd.h>

#include "formats/base/text.h"
#include "libsym/native/symbol_source.h"
#include "libsym/native/verify.h"

struct breakpad_search {
    struct search search;
    struct breakpad_id id;
    const struct module_identity *identity; /* NULL if the file is to be added to `binary` */
    struct binary *binary;
};

/* A Breakpad id has only 16 bytes of a build id. An ELF file's code id has them all. */
static bool is_wanted(const struct breakpad_search *state, const struct breakpad_header *header)
{
    const struct build_id *whole = &state->search.build_id;
    bool has_more = whole->size > BREAKPAD_GUID_SIZE && header->code_id.size > BREAKPAD_GUID_SIZE;
    return breakpad_id_equals(&state->id, &header->id) &&
           (!has_more || build_id_matches(whole, &header->code_id));
}

static int use_file(struct breakpad_search *state, struct binary *candidate, int descriptor, const char *path,
                    struct error *err)
{
    if (!state->identity)
        return binary_attach(state->binary, BINARY_BREAKPAD, descriptor, path, err);
    if (breakpad_stand_in(candidate, state->identity, err))
        return -1;
    *state->binary = *candidate;
    *candidate = (struct binary){0};
    return 0;
}

/* The right file, which cannot be used, is more worth saying than any other. */
static void refuse(struct search *search, const char *path, enum warning_code code, const char *cause)
{
    if (code == WARNING_BINARY_MISSING)
        search->problem_text = NULL;
    search_refuse(search, path, code, cause);
}

static bool try_file(struct search *search, const char *path)
{
    struct breakpad_search *state = (struct breakpad_search *)search;
    struct binary candidate;
    struct error err;
    int descriptor = search_open(search, path, (struct image_choice){0}, &candidate, &err);
    if (descriptor < 0 && error_is_absent(&err)) {
        report_trace(search->finder->report, "%s: %s: %s", search->subject, path, err.message);
        return false;
    }
    if (descriptor < 0) {
        refuse(search, path, WARNING_SYMBOL_FILE_DAMAGED, err.message);
        return false;
    }
    bool is_used = false;
    if (!breakpad_stands_in(&candidate) || candidate.breakpad->header.id.guid.size == 0) {
        refuse(search, path, WARNING_SYMBOL_FILE_DAMAGED, "does not start with a MODULE record and an id");
    } else if (!is_wanted(state, &candidate.breakpad->header)) {
        refuse(search, path, WARNING_BUILD_ID_MISMATCH, "is of another build, so it is not used");
    } else if (use_file(state, &candidate, descriptor, path, &err)) {
        search->finder->report->out_of_memory |= err.code == ERROR_MEMORY;
        refuse(search, path, WARNING_BINARY_MISSING, err.message);
    } else {
        search_accept(search, path);
        is_used = true;
    }
    binary_close(&candidate);
    close(descriptor);
    return is_used;
}

static const char *spell_id(struct report *report, const struct breakpad_id *id)
{
    char *digits = text_hex(&report->arena, build_id_bytes(&id->guid));
    for (char *at = digits; at && *at; at++)
        *at = (char)toupper(*at);
    return report_format(report, "%s%x", digits ? digits : "", id->age);
}

/* NAME/ID/NAME.sym, or NAME.pdb/ID/NAME.sym. */
static bool search_stores(struct breakpad_search *state)
{
    struct search *search = &state->search;
    const text_list *folders = &search->finder->options->symbol_folders;
    const char *name = search->file_name;
    size_t length = strlen(name);
    if (length == 0 || strcmp(name, "..") == 0)
        return false;
    if (length > strlen(".pdb") && strcasecmp(name + length - strlen(".pdb"), ".pdb") == 0)
        length -= strlen(".pdb");
    const char *id = spell_id(search->finder->report, &state->id);
    for (uint32_t i = 0; i < folders->count; i++) {
        if (search_path(search, "%s/%s/%s/%.*s.sym", folders->items[i], name, id, (int)length, name))
            return true;
    }
    return false;
}

static bool seek(struct breakpad_search *state, enum breakpad_places places)
{
    state->search.try_path = try_file;
    state->search.takes_symbol_files = true;
    state->search.short_id = state->id.guid;
    if (state->id.guid.size == 0 || state->search.finder->options->symbol_folders.count == 0)
        return false;
    return search_stores(state) || (places == BREAKPAD_ANYWHERE && search_breakpad_files(&state->search));
}

/* perf records ELF files. A live process gives neither kind of identity, and has better to offer: a copy of
 * the binary in its memory. */
static struct breakpad_id wanted_id(const struct module_identity *identity)
{
    if (identity->mapped_size == 0 || identity->build_id.size == 0)
        return identity->breakpad_id;
    struct build_id start = build_id_of(bytes_of(identity->build_id.data, BREAKPAD_GUID_SIZE));
    return (struct breakpad_id){.guid = verify_turn_guid(start)};
}

bool breakpad_seek_stand_in(struct search *search, const struct module_identity *identity,
                            enum breakpad_places places, struct binary *binary)
{
    struct breakpad_search state = {*search, wanted_id(identity), identity, binary};
    if (identity->debug_name)
        state.search.file_name = text_base_name(identity->debug_name);
    bool is_found = seek(&state, places);
    search->problem = state.search.problem;
    search->problem_text = state.search.problem_text;
    return is_found;
}

/* A symbol file of another build is worth a warning only where names are lost with it. */
void breakpad_seek_for(struct finder *finder, struct binary *binary)
{
    const char *path = binary->files[BINARY_OWN].path;
    if (binary->breakpad || binary->index || !finder_wants_symbol_file(finder, binary))
        return;
    const char *name = path ? text_base_name(path) : "";
    struct breakpad_search state = {
        .search = {.finder = finder,
                   .subject = path ? name : "a binary",
                   .build_id = binary->build_id,
                   .file_name = name},
        .id = breakpad_id_of(binary),
        .binary = binary,
    };
    const struct search *search = &state.search;
    if (text_starts_with(name, "jitted-") || seek(&state, BREAKPAD_ANYWHERE) || !search->problem_text)
        return;
    if (search->problem != WARNING_BUILD_ID_MISMATCH || !finder_has_all_symbols(binary))
        report_warn(finder->report, search->problem, "%s", search->problem_text);
}
