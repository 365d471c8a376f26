#include "core/analysis/cfg.h"

#include "core/analysis/structure.h"
#include "core/ir/types.h"

typedef struct visit {
    spvl_block *block;
    uint32_t next_merge_operand, operands_left;
} visit;

uint32_t spvl_number_blocks(spvl_function *f)
{
    uint32_t count = 0;
    SPVL_EACH_BLOCK (block, f)
        block->index = count++;
    return count;
}

uint32_t spvl_number_instructions(spvl_function *f)
{
    uint32_t count = 0;
    SPVL_EACH_IN_FUNCTION (inst, f)
        inst->mark = count++;
    return count;
}

/* What is visited first ends up last: the merge, then the continue target, then the targets from last to first. */
static spvl_block *next_successor(const spvl_module *m, visit *v, bool follow_merges)
{
    const spvl_inst *merge = follow_merges ? v->block->merge : NULL, *terminator = spvl_terminator(v->block);
    if (merge && v->next_merge_operand < (merge->op == SpvOpLoopMerge ? 2U : 1U))
        return spvl_target_block(m, merge, v->next_merge_operand++);
    while (v->operands_left > spvl_first_target(terminator))
        if (spvl_id_flags(terminator)[--v->operands_left])
            return spvl_target_block(m, terminator, v->operands_left);
    return NULL;
}

/* Returns the blocks in postorder, and sets `seen` for each. */
static spvl_blocks traverse(spvl_module *m, const spvl_function *f, bool *seen, bool follow_merges)
{
    spvl_blocks postorder = {0};
    SPVL_VEC(visit) stack = {0};
    spvl_block *next = f->first;
    do {
        if (!next) {
            spvl_block *finished = SPVL_POP(stack).block;
            SPVL_PUSH(&m->scratch, postorder, finished);
        } else if (!seen[next->index]) {
            seen[next->index] = true;
            SPVL_PUSH(&m->scratch, stack, (visit){next, 0, spvl_terminator(next)->count});
        }
        next = stack.count ? next_successor(m, &SPVL_LAST(stack), follow_merges) : NULL;
    } while (stack.count);
    return postorder;
}

/* An unreachable merge or continue target must exist, but all that it need do is be there. */
static void empty_block(spvl_module *m, spvl_block *block, const spvl_block *loop_header, const bool *is_reachable)
{
    spvl_inst *terminator = spvl_terminator(block);
    while (block->label.next != terminator)
        spvl_remove(block->label.next);
    block->merge = NULL;
    if (loop_header)
        spvl_morph(m, terminator, SpvOpBranch, SPVL_OPERANDS(loop_header->label.id));
    /* A way back to reachable code stays, since a continue construct may not end in OpUnreachable. */
    else if (terminator->op != SpvOpBranch || !is_reachable[spvl_target_block(m, terminator, 0)->index])
        spvl_morph(m, terminator, SpvOpUnreachable, NULL, 0);
}

static void empty_unreachable_targets(spvl_module *m, spvl_function *f, const bool *is_reachable)
{
    SPVL_EACH_BLOCK (header, f) {
        if (!header->merge || !is_reachable[header->index])
            continue;
        SPVL_EACH_ID_OPERAND (i, header->merge) {
            spvl_block *target = spvl_target_block(m, header->merge, i);
            if (!is_reachable[target->index])
                empty_block(m, target, i == 1 ? header : NULL, is_reachable);
        }
    }
}

static void find_predecessors(spvl_module *m, spvl_function *f, spvl_cfg *cfg)
{
    cfg->count = spvl_number_blocks(f);
    cfg->nodes = SPVL_NEW(&m->scratch, spvl_cfg_node, cfg->count);
    SPVL_EACH_BLOCK (block, f) {
        spvl_node_of(cfg, block)->block = block;
        SPVL_EACH_TARGET (i, spvl_terminator(block)) {
            spvl_blocks *list = &spvl_node_of(cfg, spvl_target_block(m, spvl_terminator(block), i))->predecessors;
            if (!list->count || SPVL_LAST(*list) != block)
                SPVL_PUSH(&m->scratch, *list, block);
        }
    }
}

/* `value_from` is all zeros, by block index, and is left so. */
static void match_phi(spvl_module *m, spvl_inst *phi, const spvl_blocks *predecessors, spvl_id *value_from)
{
    for (uint32_t i = 0; i < phi->count; i += 2)
        if (spvl_arg_def(m, phi, i + 1)->op == SpvOpLabel && spvl_arg_def(m, phi, i)->op != SpvOpNop)
            value_from[spvl_target_block(m, phi, i + 1)->index] = phi->args[i];
    spvl_operand *operands = SPVL_NEW(&m->scratch, spvl_operand, 2 * predecessors->count);
    SPVL_EACH (i, *predecessors) {
        spvl_id value = value_from[predecessors->at[i]->index];
        operands[2 * (size_t)i] = value ? value : spvl_undef(m, phi->type);
        operands[2 * (size_t)i + 1] = predecessors->at[i]->label.id;
    }
    for (uint32_t i = 1; i < phi->count; i += 2)
        if (spvl_arg_def(m, phi, i)->op == SpvOpLabel)
            value_from[spvl_target_block(m, phi, i)->index] = 0;
    spvl_morph(m, phi, SpvOpPhi, operands, 2 * predecessors->count);
}

static void match_phis(spvl_module *m, spvl_function *f)
{
    spvl_cfg cfg = {0};
    spvl_id *value_from = NULL;
    SPVL_EACH_BLOCK (block, f) {
        SPVL_EACH_PHI (phi, block) {
            if (!value_from) {
                find_predecessors(m, f, &cfg);
                value_from = SPVL_NEW(&m->scratch, spvl_id, cfg.count);
            }
            match_phi(m, phi, &spvl_node_of(&cfg, block)->predecessors, value_from);
        }
    }
}

void spvl_order_blocks(spvl_module *m, spvl_function *f)
{
    spvl_arena mark = m->scratch;
    uint32_t count = spvl_number_blocks(f);
    bool *is_kept = SPVL_NEW(&m->scratch, bool, count);
    if (spvl_has_merges(f)) {
        if (traverse(m, f, is_kept, false).count < count)
            empty_unreachable_targets(m, f, is_kept);
        memset(is_kept, 0, count * sizeof *is_kept);
    }
    spvl_blocks postorder = traverse(m, f, is_kept, true);
    SPVL_EACH_BLOCK (block, f)
        if (!is_kept[block->index])
            spvl_remove_block(block);
    f->first = f->last = NULL;
    while (postorder.count)
        spvl_link_block(f, SPVL_POP(postorder), NULL);
    match_phis(m, f);
    spvl_arena_rewind(&m->scratch, mark);
}

/* Nodes lie in the function's order, in which a dominator comes first. Both must be reachable. */
static spvl_cfg_node *common_dominator(spvl_cfg_node *a, spvl_cfg_node *b)
{
    while (a != b) {
        if (a > b)
            a = a->dominator;
        else
            b = b->dominator;
    }
    return a;
}

/* Taking the predecessors from last to first makes a long row of early exits one walk up the tree, not many. */
static bool improve_dominator(const spvl_cfg *cfg, spvl_cfg_node *node)
{
    spvl_cfg_node *common = NULL;
    for (uint32_t i = node->predecessors.count; i-- > 0;) {
        spvl_cfg_node *predecessor = spvl_node_of(cfg, node->predecessors.at[i]);
        if (predecessor->dominator || predecessor == cfg->nodes)
            common = common ? common_dominator(common, predecessor) : predecessor;
    }
    bool is_new = common != node->dominator;
    node->dominator = common;
    return is_new;
}

static void number_dominator_tree(const spvl_cfg *cfg)
{
    cfg->nodes[0].tree_size = 1;
    for (spvl_cfg_node *node = cfg->nodes + cfg->count - 1; node > cfg->nodes; node--) {
        if (!node->dominator)
            continue;
        node->dominator->tree_size += ++node->tree_size;
        node->next_child = node->dominator->first_child;
        node->dominator->first_child = node;
    }
    for (spvl_cfg_node *node = cfg->nodes; node < cfg->nodes + cfg->count; node++) {
        uint32_t position = node->tree_position + 1;
        for (spvl_cfg_node *child = node->first_child; child; child = child->next_child) {
            child->tree_position = position;
            position += child->tree_size;
        }
    }
}

/* The iterative method of Cooper, Harvey and Kennedy. */
spvl_cfg spvl_build_cfg(spvl_module *m, spvl_function *f)
{
    spvl_cfg cfg;
    find_predecessors(m, f, &cfg);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = 1; i < cfg.count; i++)
            changed |= improve_dominator(&cfg, &cfg.nodes[i]);
    }
    number_dominator_tree(&cfg);
    return cfg;
}
