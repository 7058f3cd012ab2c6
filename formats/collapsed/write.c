/* Merges stacks that read the same, sorts them and writes them. Lines are never held as text: they are
 * paths through a tree of labels. */
#include "formats/collapsed/collapsed.h"

struct line {
    uint32_t thread_label;
    uint32_t node; /* NO_INDEX for a sample without a stack */
    uint64_t weight;
    uint32_t depth;
};

struct folder {
    const struct profile *profile;
    const struct collapsed_style *style;
    struct arena arena;
    struct string_table labels;
    VECTOR(uint32_t) frame_labels;
    VECTOR(uint32_t) stack_nodes;
    stack_list nodes; /* whose frames are labels */
    VECTOR(struct line) lines;
    VECTOR(uint32_t) path;
    struct index_map line_index;
    struct index_map thread_labels;
};

static bool label_frames(struct folder *folder)
{
    const struct profile *profile = folder->profile;
    for (uint32_t i = 0; i < profile->frames.count; i++) {
        const char *label =
            collapsed_frame_label(profile, folder->style, &profile->frames.items[i], &folder->arena);
        if (!vector_push(&folder->frame_labels, string_intern_text(&folder->labels, label)))
            return false;
    }
    return true;
}

static uint32_t node_of_stack(const struct folder *folder, uint32_t stack)
{
    return stack == NO_INDEX ? NO_INDEX : folder->stack_nodes.items[stack];
}

static uint32_t depth_of_node(const struct folder *folder, uint32_t node)
{
    uint32_t depth = 0;
    for (; node != NO_INDEX; node = folder->nodes.items[node].parent)
        depth++;
    return depth;
}

static bool merge_stacks(struct folder *folder)
{
    struct index_map node_index = {0};
    bool ok = true;
    for (uint32_t i = 0; ok && i < folder->profile->stacks.count; i++) {
        const struct profile_stack *stack = &folder->profile->stacks.items[i];
        uint32_t node = stacks_intern(&folder->nodes, &node_index, node_of_stack(folder, stack->parent),
                                      folder->frame_labels.items[stack->frame]);
        ok = node != NO_INDEX && vector_push(&folder->stack_nodes, node);
    }
    index_map_free(&node_index);
    return ok;
}

static uint32_t label_thread(struct folder *folder, const struct profile_sample *sample)
{
    uint32_t label = index_map_get(&folder->thread_labels, sample->thread, sample->thread_name);
    if (label != NO_INDEX)
        return label;
    const char *text = collapsed_thread_label(folder->profile, folder->style, sample, &folder->arena);
    label = string_intern_text(&folder->labels, text);
    return index_map_put(&folder->thread_labels, sample->thread, sample->thread_name, label) ? label
                                                                                             : NO_INDEX;
}

static bool add_sample(struct folder *folder, const struct profile_sample *sample)
{
    uint32_t label = label_thread(folder, sample);
    uint32_t node = node_of_stack(folder, sample->stack);
    uint32_t index = index_map_intern(&folder->line_index, node, label, &folder->lines,
                                      (struct line){label, node, .depth = depth_of_node(folder, node)});
    if (label == NO_INDEX || index == NO_INDEX ||
        !vector_reserve(&folder->path, folder->lines.items[index].depth))
        return false;
    folder->lines.items[index].weight += sample->weight;
    return true;
}

/* Orders two different labels as their lines are ordered, where `;` follows a label with more after it. */
static int compare_labels(const struct folder *folder, uint32_t left, bool left_goes_on, uint32_t right,
                          bool right_goes_on)
{
    const char *left_text = string_text(&folder->labels, left);
    const char *right_text = string_text(&folder->labels, right);
    while (*left_text && *left_text == *right_text) {
        left_text++;
        right_text++;
    }
    int left_next = *left_text || !left_goes_on ? (uint8_t)*left_text : ';';
    int right_next = *right_text || !right_goes_on ? (uint8_t)*right_text : ';';
    return left_next - right_next;
}

static int compare_lines(const void *left_line, const void *right_line, void *context)
{
    const struct folder *folder = context;
    const struct profile_stack *nodes = folder->nodes.items;
    const struct line *left = left_line;
    const struct line *right = right_line;
    if (left->thread_label != right->thread_label)
        return compare_labels(folder, left->thread_label, left->depth, right->thread_label, right->depth);
    uint32_t left_node = left->node;
    uint32_t right_node = right->node;
    for (uint32_t depth = left->depth; depth > right->depth; depth--)
        left_node = nodes[left_node].parent;
    for (uint32_t depth = right->depth; depth > left->depth; depth--)
        right_node = nodes[right_node].parent;
    if (left_node == right_node)
        return (left->depth > right->depth) - (left->depth < right->depth);
    while (nodes[left_node].parent != nodes[right_node].parent) {
        left_node = nodes[left_node].parent;
        right_node = nodes[right_node].parent;
    }
    return compare_labels(folder, nodes[left_node].frame, left_node != left->node, nodes[right_node].frame,
                          right_node != right->node);
}

static void write_line(struct folder *folder, const struct line *line, struct sink *out)
{
    uint32_t *path = folder->path.items;
    uint32_t node = line->node;
    for (uint32_t depth = line->depth; depth > 0; depth--) {
        path[depth - 1] = folder->nodes.items[node].frame;
        node = folder->nodes.items[node].parent;
    }
    sink_write(out, string_bytes(&folder->labels, line->thread_label));
    for (uint32_t depth = 0; depth < line->depth; depth++) {
        if (depth || !folder->profile->has_only_stacks)
            sink_character(out, ';');
        sink_write(out, string_bytes(&folder->labels, path[depth]));
    }
    sink_character(out, ' ');
    sink_scaled(out, line->weight, folder->profile->weight_decimals);
    sink_character(out, '\n');
}

static void free_folder(struct folder *folder)
{
    arena_free(&folder->arena);
    string_table_free(&folder->labels);
    vector_free(&folder->frame_labels);
    vector_free(&folder->stack_nodes);
    vector_free(&folder->nodes);
    vector_free(&folder->lines);
    vector_free(&folder->path);
    index_map_free(&folder->line_index);
    index_map_free(&folder->thread_labels);
}

int collapsed_write(const struct profile *profile, const struct collapsed_style *style, struct sink *out,
                    struct error *err)
{
    if (profile->has_only_stacks && (style->with_pid || style->with_tid))
        return error_set(err, "collapsed stacks have no ids for --pid and --tid");
    struct folder folder = {.profile = profile, .style = style};
    bool ok = label_frames(&folder) && merge_stacks(&folder);
    for (uint32_t i = 0; ok && i < profile->samples.count; i++)
        ok = add_sample(&folder, &profile->samples.items[i]);
    ok = ok && !folder.labels.out_of_memory;
    if (ok && folder.lines.count)
        qsort_r(folder.lines.items, folder.lines.count, sizeof(struct line), compare_lines, &folder);
    for (uint32_t i = 0; ok && i < folder.lines.count && !out->failure; i++)
        write_line(&folder, &folder.lines.items[i], out);
    free_folder(&folder);
    return ok ? 0 : error_memory(err);
}
