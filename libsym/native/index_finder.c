/* Finds an index in the symbol folders, by its id. */
#include <unistd.h>

#include "formats/base/text.h"
#include "libsym/native/index_source.h"
#include "libsym/native/symbol_source.h"
#include "libsym/native/verify.h"

struct index_search {
    struct search search;
    const struct module_identity *identity; /* NULL if the index is to be added to `binary` */
    struct binary *binary;
};

/* An index keeps 20 bytes of an id, as perf does. */
static bool is_wanted(const struct search *search, const struct binary *candidate)
{
    struct build_id short_id = verify_short_id(candidate);
    if (search->build_id.size == 0)
        return build_id_matches(&search->short_id, &short_id);
    return build_id_matches(&search->build_id, &candidate->build_id) ||
           build_id_matches(&candidate->build_id, &search->build_id);
}

static int use_file(struct index_search *state, struct binary *candidate, int descriptor, const char *path,
                    struct error *err)
{
    const struct gsym *gsym = &candidate->index->gsym;
    if (gsym->has_notes && !gsym_is_intact(gsym))
        return error_set(err, "is damaged, so it is not used");
    if (!state->identity)
        return binary_attach(state->binary, BINARY_INDEX, descriptor, path, err);
    if (candidate->format->stand_in(candidate, state->identity, err))
        return -1;
    *state->binary = *candidate;
    *candidate = (struct binary){0};
    return 0;
}

static bool try_file(struct search *search, const char *path)
{
    struct binary candidate = {0};
    struct error err;
    int descriptor = search_open(search, path, (struct image_choice){0}, &candidate, &err);
    bool is_index = descriptor >= 0 && index_stands_in(&candidate) && is_wanted(search, &candidate);
    bool is_used =
        is_index && use_file((struct index_search *)search, &candidate, descriptor, path, &err) == 0;
    if (is_used) {
        search_accept(search, path);
    } else if (is_index || descriptor < 0) {
        search->finder->report->out_of_memory |= err.code == ERROR_MEMORY;
        search_refuse(search, path, WARNING_SYMBOL_FILE_DAMAGED, err.message);
    }
    binary_close(&candidate);
    if (descriptor >= 0)
        close(descriptor);
    return is_used;
}

static bool seek(struct index_search *state)
{
    state->search.try_path = try_file;
    state->search.takes_symbol_files = true;
    return (state->search.build_id.size || state->search.short_id.size) && search_index_files(&state->search);
}

bool index_seek_stand_in(struct search *search, const struct module_identity *identity, struct binary *binary)
{
    struct index_search state = {*search, identity, binary};
    bool is_found = seek(&state);
    search->problem = state.search.problem;
    search->problem_text = state.search.problem_text;
    return is_found;
}

void index_seek_for(struct finder *finder, struct binary *binary)
{
    const char *path = binary->files[BINARY_OWN].path;
    if (binary->breakpad || binary->index || !finder_wants_symbol_file(finder, binary))
        return;
    struct index_search state = {
        .search = {.finder = finder,
                   .subject = path ? text_base_name(path) : "a binary",
                   .build_id = binary->build_id},
        .binary = binary,
    };
    if (!seek(&state) && state.search.problem_text)
        report_warn(finder->report, state.search.problem, "%s", state.search.problem_text);
}
