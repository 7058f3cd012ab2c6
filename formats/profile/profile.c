/* Interns the rows of the profile model. */
#include "formats/profile/profile.h"

#include "formats/base/text.h"

static bool functions_are_equal(const struct profile_function *left, const struct profile_function *right)
{
    return left->name == right->name && left->spelling == right->spelling && left->module == right->module &&
           left->file == right->file && left->category == right->category;
}

/* Functions and frames are too wide to be keys, so they go by hash. Those with one hash take successive
 * scopes. */
uint32_t profile_intern_function(struct profile *profile, const struct profile_function *function)
{
    uint64_t hash =
        hash_words(pair_key(function->name, function->spelling), pair_key(function->module, function->file));
    for (uint32_t scope = 0;; scope++) {
        uint32_t row =
            index_map_intern(&profile->function_index, hash, scope, &profile->functions, *function);
        if (row == NO_INDEX || functions_are_equal(&profile->functions.items[row], function))
            return row;
    }
}

static bool frames_are_equal(const struct profile_frame *left, const struct profile_frame *right)
{
    return left->address == right->address && left->function == right->function &&
           left->line == right->line && left->file == right->file && left->tier == right->tier &&
           left->inline_depth == right->inline_depth;
}

uint32_t profile_intern_frame(struct profile *profile, const struct profile_frame *frame)
{
    uint64_t hash = hash_words(frame->address, pair_key(frame->function, frame->line));
    for (uint32_t scope = 0;; scope++) {
        uint32_t row = index_map_intern(&profile->frame_index, hash, scope, &profile->frames, *frame);
        if (row == NO_INDEX || frames_are_equal(&profile->frames.items[row], frame))
            return row;
    }
}

uint32_t profile_intern_symbol(struct profile *profile, const struct profile_symbol *symbol)
{
    return index_map_intern(&profile->symbol_index, symbol->address, symbol->module, &profile->symbols,
                            *symbol);
}

uint32_t profile_intern_call(struct profile *profile, const struct profile_function *function,
                             struct profile_frame frame)
{
    frame.address = NO_ADDRESS;
    frame.symbol = NO_INDEX;
    frame.file = function->file;
    frame.function = profile_intern_function(profile, function);
    return frame.function == NO_INDEX ? NO_INDEX : profile_intern_frame(profile, &frame);
}

uint32_t profile_intern_label(struct profile *profile, const char *text, enum category category)
{
    struct profile_function function = {
        .name = profile_string(profile, text), .module = NO_INDEX, .category = category, .is_label = true};
    return profile_intern_call(profile, &function, (struct profile_frame){0});
}

bool profile_is_elision(const char *name)
{
    return name[0] == '(' && strcmp(name + 1 + strspn(name + 1, "0123456789"), " frames elided)") == 0;
}

void profile_renumber_stacks(struct profile *profile, const uint32_t *rows)
{
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        uint32_t *stack = &profile->samples.items[i].stack;
        *stack = *stack == NO_INDEX ? NO_INDEX : rows[*stack];
    }
}

struct bytes profile_spelling(const struct profile *profile, const struct profile_function *function)
{
    struct bytes name =
        string_bytes(&profile->strings, function->spelling ? function->spelling : function->name);
    return function->has_arguments ? text_without_arguments(name) : name;
}

bool profile_is_own_label(struct bytes name, enum category *category)
{
    static const struct {
        const char *name;
        enum category category;
    } labels[] = {
        {TRUNCATED_LABEL, CATEGORY_OTHER},
        {NATIVE_GAP_LABEL, CATEGORY_OTHER},
        {LOST_NAME_LABEL, CATEGORY_JIT},
        {BLOCKED_LABEL, CATEGORY_BLOCKED},
        {COLLECTING_LABEL, CATEGORY_COLLECTOR},
        {GIL_LABEL, CATEGORY_GIL},
        {IDLE_LABEL, CATEGORY_IDLE},
    };
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        if (bytes_equal(name, bytes_of_string(labels[i].name))) {
            *category = labels[i].category;
            return true;
        }
    }
    return false;
}

const char *profile_category_name(enum category category)
{
    static const char *const names[CATEGORY_COUNT] = {
        [CATEGORY_OTHER] = "Other",
        [CATEGORY_PYTHON] = "Python",
        [CATEGORY_JAVASCRIPT] = "JavaScript",
        [CATEGORY_JIT] = "JIT",
        [CATEGORY_NATIVE] = "Native",
        [CATEGORY_KERNEL] = "Kernel",
        [CATEGORY_BLOCKED] = "Blocked",
        [CATEGORY_COLLECTOR] = "Garbage collection",
        [CATEGORY_GIL] = "Waiting for the GIL",
        [CATEGORY_IDLE] = "Idle",
    };
    return names[category];
}

bool profile_add_source(struct profile *profile, uint32_t file, struct bytes text)
{
    if (profile_source_text(profile, file))
        return true;
    const char *copy = arena_copy(&profile->strings.arena, text);
    profile->has_sources = true;
    return copy && vector_push(&profile->sources, (struct profile_source){file, bytes_of(copy, text.size)}) &&
           index_map_put(&profile->source_by_file, file, 0, profile->sources.count - 1);
}

const struct bytes *profile_source_text(const struct profile *profile, uint32_t file)
{
    uint32_t row = index_map_get(&profile->source_by_file, file, 0);
    return row == NO_INDEX ? NULL : &profile->sources.items[row].text;
}

void profile_free(struct profile *profile)
{
    vector_free(&profile->sources);
    vector_free(&profile->facts);
    index_map_free(&profile->source_by_file);
    string_table_free(&profile->strings);
    vector_free(&profile->modules);
    vector_free(&profile->functions);
    vector_free(&profile->symbols);
    vector_free(&profile->frames);
    vector_free(&profile->stacks);
    vector_free(&profile->processes);
    vector_free(&profile->threads);
    vector_free(&profile->events);
    vector_free(&profile->samples);
    vector_free(&profile->markers);
    index_map_free(&profile->function_index);
    index_map_free(&profile->symbol_index);
    index_map_free(&profile->frame_index);
    index_map_free(&profile->stack_index);
}
