#include "core/build/control.h"

#include "core/analysis/cfg.h"

void spvl_end_with_branch(spvl_module *m, spvl_block *block, spvl_id target, uint32_t origin)
{
    spvl_builder b = spvl_at_end(m, block, origin);
    SPVL_EMIT(&b, SpvOpBranch, 0, target);
}

void spvl_set_selection_merge(spvl_module *m, spvl_block *header, spvl_id merge)
{
    header->merge = spvl_new_inst(m, SpvOpSelectionMerge, 0, SPVL_OPERANDS(merge, SPVL_LITERAL(0)));
}

void spvl_set_loop_merge(spvl_module *m, spvl_block *header, spvl_id merge, spvl_id continue_target)
{
    header->merge = spvl_new_inst(m, SpvOpLoopMerge, 0, SPVL_OPERANDS(merge, continue_target, SPVL_LITERAL(0)));
}

/* Makes the phis of the block's successors name it where they named `old_label`. */
static void take_over_edges(spvl_module *m, const spvl_block *block, spvl_id old_label)
{
    const spvl_inst *terminator = spvl_terminator(block);
    SPVL_EACH_TARGET (i, terminator)
        SPVL_EACH_PHI (phi, spvl_target_block(m, terminator, i))
            for (uint32_t parent = 1; parent < phi->count; parent += 2)
                if (spvl_arg(m, phi, parent) == old_label)
                    phi->args[parent] = block->label.id;
}

static spvl_block *split_before(spvl_module *m, spvl_inst *position)
{
    spvl_block *tail = position->block, *head = spvl_new_block(m, tail->function, tail);
    spvl_id old_label = tail->label.id;
    spvl_define_as(m, &tail->label, head->label.id);
    spvl_define_as(m, &head->label, old_label);
    head->label.origin = tail->label.origin;
    while (tail->label.next != position)
        spvl_move_before(&head->label, tail->label.next);
    take_over_edges(m, tail, old_label);
    return head;
}

/* A loop's merge instruction must stay in the block that the back edge targets, so that block gets only the phis. */
static void separate_loop_header(spvl_module *m, spvl_block *body)
{
    spvl_block *header = split_before(m, spvl_first_non_phi(body));
    spvl_end_with_branch(m, header, body->label.id, spvl_terminator(body)->origin);
    header->merge = body->merge;
    body->merge = NULL;
    if (spvl_arg(m, header->merge, 1) == header->label.id)
        header->merge->args[1] = body->label.id;
}

spvl_block *spvl_split_block(spvl_builder *b)
{
    if (spvl_is_loop_header(b->before->block))
        separate_loop_header(b->m, b->before->block);
    return split_before(b->m, b->before);
}

static void end_with_switch(spvl_builder *head, spvl_id selector, const spvl_fork *fork, const uint32_t *cases)
{
    spvl_arena *arena = &head->m->pass_arena;
    spvl_operands operands = {0};
    SPVL_PUSH(arena, operands, selector);
    SPVL_PUSH(arena, operands, fork->arm_ends[fork->count - 1]->block->label.id);
    for (uint32_t i = 0; i + 1 < fork->count; i++) {
        SPVL_PUSH(arena, operands, SPVL_LITERAL(cases ? cases[i] : i));
        SPVL_PUSH(arena, operands, fork->arm_ends[i]->block->label.id);
    }
    spvl_emit(head, SpvOpSwitch, 0, operands.at, operands.count);
}

spvl_fork spvl_begin_fork(spvl_builder *b, spvl_id selector, uint32_t count, const uint32_t *cases)
{
    spvl_module *m = b->m;
    if (count == 2 && !spvl_is_bool(m, spvl_type_of(m, selector)))
        selector = spvl_test_constant(b, SpvOpIEqual, selector, cases ? cases[0] : 0);
    spvl_fork fork = {b, SPVL_NEW(&m->pass_arena, spvl_inst *, count), SPVL_NEW(&m->pass_arena, spvl_id, count), count};
    spvl_block *header = spvl_split_block(b), *join = b->before->block;
    for (uint32_t i = 0; i < count; i++) {
        spvl_block *arm = spvl_new_block(m, join->function, join);
        spvl_end_with_branch(m, arm, join->label.id, b->origin);
        fork.arm_ends[i] = spvl_terminator(arm);
    }
    spvl_builder head = spvl_at_end(m, header, b->origin);
    if (count == 2)
        SPVL_EMIT(&head, SpvOpBranchConditional, 0, selector, fork.arm_ends[0]->block->label.id,
                  fork.arm_ends[1]->block->label.id);
    else
        end_with_switch(&head, selector, &fork, cases);
    if (!spvl_is_kernel(m))
        spvl_set_selection_merge(m, header, join->label.id);
    return fork;
}

spvl_builder spvl_fork_arm(const spvl_fork *fork, uint32_t index)
{
    return spvl_before(fork->b->m, fork->arm_ends[index]);
}

spvl_id spvl_end_fork(const spvl_fork *fork, spvl_id type)
{
    spvl_module *m = fork->b->m;
    if (!type || spvl_op_of(m, type) == SpvOpTypeVoid)
        return 0;
    spvl_operands operands = {0};
    for (uint32_t i = 0; i < fork->count; i++) {
        SPVL_PUSH(&m->pass_arena, operands, fork->results[i] ? fork->results[i] : spvl_undef(m, type));
        SPVL_PUSH(&m->pass_arena, operands, fork->arm_ends[i]->block->label.id);
    }
    spvl_builder join = spvl_at_start(m, spvl_target_block(m, fork->arm_ends[0], 0), fork->b->origin);
    return spvl_emit(&join, SpvOpPhi, type, operands.at, operands.count)->id;
}

spvl_id spvl_build_loop(spvl_builder *b, spvl_id first, spvl_id end, spvl_id step, spvl_builder *body)
{
    spvl_module *m = b->m;
    spvl_block *before = spvl_split_block(b), *after = b->before->block;
    spvl_block *header = spvl_new_block(m, after->function, after), *inside = spvl_new_block(m, after->function, after);
    spvl_block *latch = spvl_new_block(m, after->function, after);
    spvl_end_with_branch(m, before, header->label.id, b->origin);

    spvl_builder at = spvl_at_end(m, header, b->origin);
    spvl_inst *index = SPVL_EMIT(&at, SpvOpPhi, spvl_type_of(m, first), first, before->label.id, 0, latch->label.id);
    SPVL_EMIT(&at, SpvOpBranchConditional, 0, SPVL_TEST(&at, SpvOpULessThan, index->id, end), inside->label.id,
              after->label.id);
    if (!spvl_is_kernel(m))
        spvl_set_loop_merge(m, header, after->label.id, latch->label.id);

    spvl_end_with_branch(m, inside, latch->label.id, b->origin);
    *body = spvl_before(m, spvl_terminator(inside));
    at = spvl_at_end(m, latch, b->origin);
    index->args[2] = SPVL_OP(&at, SpvOpIAdd, index->id, step);
    spvl_end_with_branch(m, latch, header->label.id, b->origin);
    return index->id;
}
