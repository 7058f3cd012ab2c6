/* Merges the stacks of a profile, and of its base, by the labels that collapsed stacks give them. */
#include "formats/svg/flame_tree.h"

#include "formats/base/text.h"
#include "formats/collapsed/collapsed.h"

struct builder {
    struct flame_tree *tree;
    const struct svg_style *style;
    bool has_base;
    uint32_t first_own_label; /* of the profile in hand */
    struct string_table keys;
    struct index_map label_index;
    struct index_map node_index;
    VECTOR(uint32_t) path;
};

struct distinct_stack {
    const struct profile_sample *first;
    uint64_t weight;
};

/* What is known of one of the two profiles. */
struct source {
    const struct profile *profile;
    VECTOR(uint32_t) frame_labels; /* NO_INDEX until a stack needs it */
    VECTOR(struct distinct_stack) stacks;
    struct index_map stack_index;
};

static const struct collapsed_style plain_style = {0};

/* A kernel function stays apart from its namesake, unless a base is matched: it may not mark the kernel.
 * Namesakes that share a label within one profile show no place, since either would be wrong for the other.
 */
static uint32_t intern_label(struct builder *builder, const char *key, struct flame_label label)
{
    if (key && builder->has_base)
        key = builder->style->match_key(&builder->tree->arena, key);
    if (!label.name || !label.place)
        return NO_INDEX;
    uint32_t string = string_intern_text(&builder->keys, key);
    uint32_t scope = !builder->has_base && label.category == CATEGORY_KERNEL;
    struct flame_tree *tree = builder->tree;
    uint32_t index = index_map_intern(&builder->label_index, string, scope, &tree->labels, label);
    if (index != NO_INDEX && index >= builder->first_own_label &&
        strcmp(tree->labels.items[index].place, label.place) != 0)
        tree->labels.items[index].place = "";
    return index;
}

static uint32_t label_frame(struct builder *builder, const struct profile *profile, uint32_t index)
{
    struct arena *arena = &builder->tree->arena;
    const struct profile_frame *frame = &profile->frames.items[index];
    const struct profile_function *function = &profile->functions.items[frame->function];
    const char *key = collapsed_frame_label(profile, &plain_style, frame, arena);
    struct flame_label label = {key, "", function->category};
    uint32_t place = function->file;
    if (!function->is_unnamed && (function->is_script || !(function->spelling || function->has_arguments)))
        label.name = text_printable(arena, string_bytes(&profile->strings, function->name));
    if (!function->is_script && function->module != NO_INDEX)
        place = profile->modules.items[function->module].name;
    label.place = text_printable(arena, string_bytes(&profile->strings, place));
    if (builder->style->with_lines && key && label.name) {
        key = collapsed_add_line(profile, frame, key, arena);
        label.name = collapsed_add_line(profile, frame, label.name, arena);
    }
    return intern_label(builder, key, label);
}

static bool push_label(struct builder *builder, uint32_t label)
{
    return label != NO_INDEX && vector_push(&builder->path, label);
}

/* Leaves the sample's labels in `path`, innermost first, and then its thread's. */
static bool trace_path(struct builder *builder, struct source *source, const struct profile_sample *sample)
{
    const struct profile *profile = source->profile;
    builder->path.count = 0;
    for (uint32_t at = sample->stack; at != NO_INDEX; at = profile->stacks.items[at].parent) {
        uint32_t frame = profile->stacks.items[at].frame;
        uint32_t *label = &source->frame_labels.items[frame];
        if (*label == NO_INDEX)
            *label = label_frame(builder, profile, frame);
        if (!push_label(builder, *label))
            return false;
    }
    if (profile->has_only_stacks || sample->thread_name == EMPTY_STRING)
        return true;
    const char *name = collapsed_thread_label(profile, &plain_style, sample, &builder->tree->arena);
    return push_label(builder, intern_label(builder, name, (struct flame_label){name, "", CATEGORY_OTHER}));
}

static uint32_t path_label(const struct builder *builder, uint32_t step)
{
    return builder->path.items[builder->style->is_reversed ? step : builder->path.count - 1 - step];
}

static uint32_t intern_node(struct builder *builder, uint32_t parent, uint32_t label)
{
    struct flame_tree *tree = builder->tree;
    uint32_t index = stacks_intern(&tree->nodes, &builder->node_index, parent, label);
    if (index != tree->depths.count)
        return index;
    uint32_t depth = parent == NO_INDEX ? 0 : tree->depths.items[parent] + 1;
    bool ok = vector_push(&tree->depths, depth) && vector_push(&tree->weights, 0) &&
              (!builder->has_base || vector_push(&tree->base_weights, 0));
    return ok ? index : NO_INDEX;
}

/* The first two labels. */
enum {
    LABEL_ALL,
    LABEL_VANISHED,
};

static bool add_path(struct builder *builder, uint32_t root_label, uint64_t weight, uint64_t base_weight)
{
    uint32_t node = intern_node(builder, NO_INDEX, root_label);
    for (uint32_t step = 0; node != NO_INDEX; step++) {
        builder->tree->weights.items[node] += weight;
        if (builder->has_base)
            builder->tree->base_weights.items[node] += base_weight;
        if (step == builder->path.count)
            return true;
        node = intern_node(builder, node, path_label(builder, step));
    }
    return false;
}

/* The callers that remain count a vanished stack too, or else they would not seem to have shrunk. */
static bool add_base_path(struct builder *builder, uint64_t weight)
{
    const stack_list *nodes = &builder->tree->nodes;
    uint32_t node = stacks_find(nodes, &builder->node_index, NO_INDEX, LABEL_ALL);
    for (uint32_t step = 0; node != NO_INDEX; step++) {
        builder->tree->base_weights.items[node] += weight;
        if (step == builder->path.count)
            return true;
        node = stacks_find(nodes, &builder->node_index, node, path_label(builder, step));
    }
    builder->tree->vanished += weight;
    return add_path(builder, LABEL_VANISHED, 0, weight);
}

static bool count_sample(struct source *source, const struct profile_sample *sample)
{
    uint32_t index = index_map_intern(&source->stack_index, sample->stack, sample->thread_name,
                                      &source->stacks, (struct distinct_stack){sample, 0});
    if (index == NO_INDEX)
        return false;
    source->stacks.items[index].weight += sample->weight;
    return true;
}

static bool add_profile(struct builder *builder, const struct profile *profile, bool is_base)
{
    struct source source = {.profile = profile};
    builder->first_own_label = builder->tree->labels.count;
    bool ok = true;
    for (uint32_t i = 0; ok && i < profile->frames.count; i++)
        ok = vector_push(&source.frame_labels, NO_INDEX);
    for (uint32_t i = 0; ok && i < profile->samples.count; i++)
        ok = !profile->samples.items[i].weight || count_sample(&source, &profile->samples.items[i]);
    for (uint32_t i = 0; ok && i < source.stacks.count; i++) {
        const struct distinct_stack *stack = &source.stacks.items[i];
        ok = trace_path(builder, &source, stack->first) &&
             (is_base ? add_base_path(builder, stack->weight)
                      : add_path(builder, LABEL_ALL, stack->weight, 0));
    }
    vector_free(&source.frame_labels);
    vector_free(&source.stacks);
    index_map_free(&source.stack_index);
    return ok;
}

/* Roots first, and then each node's children together, so that a parent is placed before them. */
static int compare_nodes(const void *left_index, const void *right_index, void *context)
{
    const struct flame_tree *tree = context;
    const struct profile_stack *left = &tree->nodes.items[*(const uint32_t *)left_index];
    const struct profile_stack *right = &tree->nodes.items[*(const uint32_t *)right_index];
    if (left->parent != right->parent)
        return left->parent + 1 < right->parent + 1 ? -1 : 1;
    const struct flame_label *labels = tree->labels.items;
    int order = left->parent == NO_INDEX ? 0 : strcmp(labels[left->frame].name, labels[right->frame].name);
    return order ? order : (left->frame > right->frame) - (left->frame < right->frame);
}

static bool order_nodes(struct flame_tree *tree)
{
    size_t count = tree->nodes.count;
    const struct profile_stack *nodes = tree->nodes.items;
    uint32_t *sorted = calloc(count * 2, sizeof *sorted);
    tree->order = calloc(count, sizeof *tree->order);
    if (!sorted || !tree->order) {
        free(sorted);
        return false;
    }
    /* A node's count of descendants is not needed once it is placed, so the two share their room. */
    uint32_t *descendants = sorted + count;
    uint32_t *next_place = descendants;
    for (uint32_t i = tree->nodes.count; i-- > 0;) {
        sorted[i] = i;
        if (nodes[i].parent != NO_INDEX)
            descendants[nodes[i].parent] += descendants[i] + 1;
    }
    qsort_r(sorted, count, sizeof *sorted, compare_nodes, tree);
    uint32_t next_root_place = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t node = sorted[i];
        uint32_t *place = nodes[node].parent == NO_INDEX ? &next_root_place : &next_place[nodes[node].parent];
        uint32_t own_place = *place;
        tree->order[own_place] = node;
        *place += descendants[node] + 1;
        next_place[node] = own_place + 1;
    }
    free(sorted);
    return true;
}

static int sum_weights(const struct profile *profile, const char *name, uint64_t *total, struct error *err)
{
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        if (__builtin_add_overflow(*total, profile->samples.items[i].weight, total))
            return error_limit(err, "the weights of the %s add up to more than 64 bits hold", name);
    }
    return *total ? 0
                  : error_set(err, "no sample of the %s has any weight, so there is nothing to draw", name);
}

int flame_tree_build(struct flame_tree *tree, const struct profile *profile, const struct profile *base,
                     const struct svg_style *style, struct error *err)
{
    if (sum_weights(profile, "profile", &tree->total, err) ||
        (base && sum_weights(base, "base", &tree->base_total, err)))
        return -1;
    struct builder builder = {.tree = tree, .style = style, .has_base = base != NULL};
    bool ok = vector_push(&tree->labels, (struct flame_label){"all", "", CATEGORY_OTHER}) &&
              vector_push(&tree->labels, (struct flame_label){"[vanished]", "", CATEGORY_OTHER}) &&
              add_profile(&builder, profile, false) && (!base || add_profile(&builder, base, true)) &&
              !builder.keys.out_of_memory;
    string_table_free(&builder.keys);
    index_map_free(&builder.label_index);
    index_map_free(&builder.node_index);
    vector_free(&builder.path);
    return ok && order_nodes(tree) ? 0 : error_memory(err);
}

void flame_tree_free(struct flame_tree *tree)
{
    arena_free(&tree->arena);
    vector_free(&tree->labels);
    vector_free(&tree->nodes);
    vector_free(&tree->depths);
    vector_free(&tree->weights);
    vector_free(&tree->base_weights);
    free(tree->order);
}
