/* The loops of an arbitrary control-flow graph, as a tree.
 *
 * A loop is a strongly connected part of the graph. Without the edges into its heads, what is left of it is searched
 * for loops again, so each level is an acyclic graph of nodes: plain blocks and whole inner loops. */
#pragma once

#include "core/analysis/cfg.h"

typedef struct spvl_flow_node {
    spvl_block *block;           /* NULL for a loop, and for the function as a whole. */
    struct spvl_flow_node *loop; /* The one around it. */
    uint32_t first, last;        /* Blocks are numbered so that a loop's are a range. */
    uint32_t incoming;           /* The edges to it at its level, one from the start of its loop included. */

    /* The caller sets this for a block that ends with a barrier, and has a successor of its own. */
    bool has_barrier;

    /* Of a loop. */
    spvl_blocks starts;     /* Where an iteration can begin. */
    bool turns_at_barriers; /* It, or a loop inside it, has heads that follow barriers instead of being its entries. */

    /* Of a block. */
    bool is_head; /* An edge to it from inside its loop begins the next iteration. */

    bool is_collective; /* Set by the caller, if it matters which invocations run the block together. */

    /* For the caller. */
    uint32_t arrived, first_arrival;
    spvl_block *arm;
} spvl_flow_node;

/* `nodes` has one node for each block, by index, with `block` and the caller's flags set.
 * Returns the node for the whole function. All is allocated in the scratch arena. */
spvl_flow_node *spvl_find_loops(spvl_module *m, const spvl_cfg *cfg, spvl_flow_node *nodes);

static inline bool spvl_flow_contains(const spvl_flow_node *outer, const spvl_flow_node *inner)
{
    return inner->first >= outer->first && inner->first <= outer->last;
}

/* The child of `loop` that is, or holds, `node`. */
static inline spvl_flow_node *spvl_flow_child(const spvl_flow_node *loop, spvl_flow_node *node)
{
    while (node->loop != loop)
        node = node->loop;
    return node;
}
