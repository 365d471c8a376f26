/* A function's control-flow graph.
 *
 * Blocks are "in order" when each follows its dominators and a construct's merge follows the construct. Every pass
 * keeps them so. The only unreachable blocks are then empty ones that a merge instruction names. */
#pragma once

#include "core/ir/opcodes.h"

/* Visits the operands of a terminator that are blocks. A block may come up more than once. */
#define SPVL_EACH_TARGET(i, terminator)                                                                                \
    for (uint32_t i = spvl_first_target(terminator); (i) < (terminator)->count;                                        \
         (i) = spvl_next_id_operand(terminator, (i) + 1))

static inline uint32_t spvl_first_target(const spvl_inst *terminator)
{
    return terminator->op == SpvOpBranch ? 0 : spvl_op_is_branch((SpvOp)terminator->op) ? 1 : terminator->count;
}

static inline spvl_block *spvl_target_block(const spvl_module *m, const spvl_inst *inst, uint32_t operand)
{
    return spvl_arg_def(m, inst, operand)->block;
}

/* The instruction before which an operand must be ready: for a phi's, the end of the block that it comes from. */
static inline spvl_inst *spvl_point_of_use(const spvl_module *m, spvl_inst *inst, uint32_t operand)
{
    return inst->op == SpvOpPhi ? spvl_terminator(spvl_target_block(m, inst, operand + 1)) : inst;
}

static inline bool spvl_is_loop_header(const spvl_block *block)
{
    return block->merge && block->merge->op == SpvOpLoopMerge;
}

typedef struct spvl_cfg_node {
    spvl_block *block;
    spvl_blocks predecessors;                                   /* Each once, in the function's order. */
    struct spvl_cfg_node *dominator, *first_child, *next_child; /* The dominator tree. */
    uint32_t tree_position, tree_size;                          /* In preorder; the size is 0 if unreachable. */
} spvl_cfg_node;

typedef struct spvl_cfg {
    spvl_cfg_node *nodes; /* In the function's order. */
    uint32_t count;
} spvl_cfg;

/* Puts the blocks in order, removes unreachable ones, and leaves each phi one value for each predecessor. */
void spvl_order_blocks(spvl_module *m, spvl_function *f);
/* Sets each block's index, and returns their number. */
uint32_t spvl_number_blocks(spvl_function *f);
/* Needs blocks in order. The graph lives in the module's scratch arena. */
spvl_cfg spvl_build_cfg(spvl_module *m, spvl_function *f);

static inline spvl_cfg_node *spvl_node_of(const spvl_cfg *cfg, const spvl_block *block)
{
    return &cfg->nodes[block->index];
}

/* Every block dominates itself, and any unreachable one. */
static inline bool spvl_dominates(const spvl_cfg *cfg, const spvl_block *a, const spvl_block *b)
{
    const spvl_cfg_node *upper = spvl_node_of(cfg, a), *lower = spvl_node_of(cfg, b);
    return lower->tree_size == 0 || lower->tree_position - upper->tree_position < upper->tree_size;
}

/* Sets each instruction's mark to its position, and returns their number. */
uint32_t spvl_number_instructions(spvl_function *f);

/* Whether `def` may be used by `user`, which is not a phi. Needs numbered instructions. */
static inline bool spvl_is_available(const spvl_cfg *cfg, const spvl_inst *def, const spvl_inst *user)
{
    if (!def->block || def->op == SpvOpLabel)
        return true;
    return def->block == user->block ? def->mark < user->mark : spvl_dominates(cfg, def->block, user->block);
}
