/* Keeps the answers of one look-up. */
#include "libsym/api/results.h"

#include "libsym/native/demangle.h"

sym_results *results_new(size_t count, uint32_t flags, struct sym_error *error)
{
    if (flags & ~(uint32_t)(SYM_DEMANGLE | SYM_RELATIVE)) {
        api_publish_message(error, "the flags ask for something that this libsym does not know");
        return NULL;
    }
    if (count >= NO_INDEX) {
        api_publish_message(error, "too many addresses for one look-up");
        return NULL;
    }
    sym_results *results = calloc(1, sizeof *results);
    if (results)
        *results =
            (sym_results){.rows = calloc(count + 1, sizeof(struct result)), .count = count, .flags = flags};
    return results_finish(results, results && results->rows, error);
}

sym_results *results_finish(sym_results *results, bool is_complete, struct sym_error *error)
{
    if (is_complete)
        return results;
    struct error err;
    error_memory(&err);
    sym_results_free(results);
    api_publish_error(error, &err);
    return NULL;
}

bool results_add_frames(sym_results *results, struct result *row, size_t count)
{
    row->frames = arena_allocate(&results->arena, count * sizeof *row->frames);
    row->answer.frame_count = count;
    return row->frames != NULL;
}

bool results_name_frame(sym_results *results, struct sym_frame *frame, struct bytes name)
{
    if (name.size == 0)
        return true;
    uint32_t index = index_map_get(&results->name_by_source, (uintptr_t)name.data, (uint32_t)name.size);
    if (index != NO_INDEX) {
        frame->function = results->names.items[index];
        return true;
    }
    if (results->flags & SYM_DEMANGLE)
        frame->function = demangle_name(&results->arena, name, DEMANGLE_FULL);
    if (!frame->function)
        frame->function = arena_copy(&results->arena, name);
    return frame->function &&
           index_map_put(&results->name_by_source, (uintptr_t)name.data, (uint32_t)name.size,
                         results->names.count) &&
           vector_push(&results->names, frame->function);
}

const struct sym_answer *sym_results_answer(const sym_results *results, size_t index)
{
    return index < results->count ? &results->rows[index].answer : NULL;
}

const struct sym_frame *sym_results_frame(const sym_results *results, size_t index, size_t depth)
{
    if (index >= results->count || depth >= results->rows[index].answer.frame_count)
        return NULL;
    return &results->rows[index].frames[depth];
}

void sym_results_free(sym_results *results)
{
    if (!results)
        return;
    free(results->rows);
    arena_free(&results->arena);
    vector_free(&results->names);
    index_map_free(&results->name_by_source);
    free(results);
}

const char *sym_status_name(uint32_t status)
{
    static const char *const names[] = {
        [SYM_FOUND] = "found",           [SYM_NO_SYMBOL] = "no-symbol", [SYM_OUTSIDE_CODE] = "outside-code",
        [SYM_NOT_LOADED] = "not-loaded", [SYM_UNMAPPED] = "unmapped",
    };
    return status < COUNT_OF(names) ? names[status] : "unknown";
}
