#include "core/build/simplify.h"

#include "core/analysis/cfg.h"
#include "core/analysis/structure.h"
#include "core/build/fold.h"

/* Each further round finds less, and what is left is only slower, never wrong. */
enum { MOST_ROUNDS = 6 };

static spvl_id switch_target(const spvl_module *m, const spvl_inst *branch, uint64_t selector)
{
    uint32_t words = spvl_width(m, spvl_arg_type(m, branch, 0)) > 32 ? 2 : 1;
    uint64_t mask = UINT64_MAX >> (64 - spvl_width(m, spvl_arg_type(m, branch, 0)));
    for (uint32_t i = 2; i + words < branch->count; i += words + 1)
        if (((branch->args[i] | (words > 1 ? (uint64_t)branch->args[i + 1] << 32 : 0)) & mask) == selector)
            return spvl_arg(m, branch, i + words);
    return spvl_arg(m, branch, 1);
}

static bool fold_branch(spvl_module *m, spvl_inst *branch)
{
    uint64_t known = 0;
    spvl_id target = 0;
    if (branch->op == SpvOpSwitch && (spvl_constant_bits(m, branch->args[0], &known) || branch->count == 2))
        target = switch_target(m, branch, known);
    else if (branch->op == SpvOpBranchConditional &&
             (spvl_constant_bits(m, branch->args[0], &known) || spvl_arg(m, branch, 1) == spvl_arg(m, branch, 2)))
        target = spvl_arg(m, branch, known ? 1 : 2);
    if (target)
        spvl_morph(m, branch, SpvOpBranch, SPVL_OPERANDS(target));
    return target != 0;
}

static bool fold_branches(spvl_module *m, spvl_function *f)
{
    bool changed = false;
    SPVL_EACH_BLOCK (block, f)
        changed |= fold_branch(m, spvl_terminator(block));
    if (changed)
        spvl_order_blocks(m, f);
    return changed;
}

bool spvl_fold_in_place(spvl_module *m, spvl_inst *inst)
{
    spvl_builder b = spvl_before(m, inst);
    spvl_id folded = inst->type ? spvl_fold(&b, inst) : 0;
    if (folded)
        spvl_replace(m, inst, folded);
    return folded;
}

/* Returns whether a phi was folded, whose users may have been passed already. */
static bool fold_instructions(spvl_module *m, spvl_function *f)
{
    bool folded_phi = false;
    SPVL_EACH_IN_FUNCTION (inst, f) {
        bool is_phi = inst->op == SpvOpPhi;
        folded_phi |= spvl_fold_in_place(m, inst) && is_phi;
    }
    return folded_phi;
}

static void absorb_successor(spvl_module *m, spvl_block *block, spvl_block *successor)
{
    SPVL_EACH_PHI (phi, successor) {
        spvl_builder b = spvl_before(m, spvl_terminator(block));
        spvl_replace(m, phi, spvl_conform(&b, spvl_arg(m, phi, 0), phi->type));
    }
    spvl_remove(spvl_terminator(block));
    while (successor->label.next != &successor->label)
        spvl_move_before(&block->label, successor->label.next);
    /* Phis further on name the successor, and now mean this block. */
    spvl_forward(m, successor->label.id, block->label.id);
    spvl_remove_block(successor);
}

static void join_blocks(spvl_module *m, spvl_function *f)
{
    SPVL_EACH_BLOCK (block, f)
        block->label.mark = 0;
    SPVL_EACH_BLOCK (block, f)
        SPVL_EACH_TARGET (i, spvl_terminator(block))
            spvl_arg_def(m, spvl_terminator(block), i)->mark++;
    SPVL_EACH_BLOCK (block, f)
        while (spvl_terminator(block)->op == SpvOpBranch && spvl_arg_def(m, spvl_terminator(block), 0)->mark == 1)
            absorb_successor(m, block, spvl_target_block(m, spvl_terminator(block), 0));
}

static void keep_operands(spvl_module *m, spvl_insts *work, const spvl_inst *inst)
{
    SPVL_EACH_ID_OPERAND (i, inst) {
        spvl_inst *def = spvl_arg_def(m, inst, i);
        if (!def->mark && def->block && def->op != SpvOpLabel)
            SPVL_PUSH(&m->scratch, *work, def);
        def->mark = true;
    }
}

void spvl_remove_dead_code(spvl_module *m, spvl_function *f)
{
    spvl_arena mark = m->scratch;
    spvl_insts work = {0};
    SPVL_EACH_IN_LIST (variable, &f->variables)
        variable->mark = false;
    SPVL_EACH_IN_FUNCTION (inst, f) {
        inst->mark = !spvl_is_pure(m, inst);
        if (inst->mark && !spvl_is_debug_inst(m, inst))
            SPVL_PUSH(&m->scratch, work, inst);
    }
    while (work.count)
        keep_operands(m, &work, SPVL_POP(work));
    SPVL_EACH_IN_LIST (variable, &f->variables)
        if (!variable->mark)
            spvl_remove(variable);
    SPVL_EACH_IN_FUNCTION (inst, f)
        if (!inst->mark)
            spvl_remove(inst);
    spvl_arena_rewind(&m->scratch, mark);
}

void spvl_simplify(spvl_module *m, spvl_function *f)
{
    bool may_change_edges = !spvl_has_merges(f), again = true;
    for (int round = 0; again && round < MOST_ROUNDS; round++) {
        again = fold_instructions(m, f);
        again |= may_change_edges && fold_branches(m, f);
    }
    if (may_change_edges)
        join_blocks(m, f);
    spvl_remove_dead_code(m, f);
}

void spvl_simplify_module(spvl_module *m)
{
    SPVL_EACH_FUNCTION (f, m)
        if (f->first)
            spvl_simplify(m, f);
}
