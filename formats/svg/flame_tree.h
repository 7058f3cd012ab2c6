/* The tree that a flame graph shows. Its roots are `all` and, in a comparison, the stacks that vanished. */
#pragma once

#include "formats/svg/svg.h"

struct flame_label {
    const char *name;
    const char *place; /* a source file or a module, or empty */
    enum category category;
};

struct flame_node {
    uint64_t weight;      /* with its callees; 0 among the stacks that vanished */
    uint64_t base_weight; /* likewise, in the base */
    uint32_t label;
    uint32_t depth; /* 0 in a root */
};

struct flame_tree {
    struct arena arena;
    VECTOR(struct flame_label) labels;
    stack_list nodes; /* whose frames are labels; the next three are beside them */
    VECTOR(uint32_t) depths;
    VECTOR(uint64_t) weights;
    VECTOR(uint64_t) base_weights; /* empty without a base */
    uint32_t *order;               /* every node, depth first, with siblings by name */
    uint64_t total;
    uint64_t base_total;
    uint64_t vanished; /* the part of `base_total` whose stacks are not in the profile */
};

static inline struct flame_node flame_node_at(const struct flame_tree *tree, uint32_t index)
{
    return (struct flame_node){
        .weight = tree->weights.items[index],
        .base_weight = tree->base_weights.count ? tree->base_weights.items[index] : 0,
        .label = tree->nodes.items[index].frame,
        .depth = tree->depths.items[index],
    };
}

/* `base` may be NULL. Start with a zeroed tree, and free it whether or not this succeeds. */
int flame_tree_build(struct flame_tree *tree, const struct profile *profile, const struct profile *base,
                     const struct svg_style *style, struct error *err);

void flame_tree_free(struct flame_tree *tree);
