#include "core/build/returns.h"

#include "core/analysis/cfg.h"
#include "core/analysis/structure.h"
#include "core/build/control.h"
#include "core/build/ssa.h"

typedef struct funnel {
    spvl_module *m;
    spvl_function *f;
    spvl_insts variables;
    spvl_inst *result, *has_returned;
    spvl_block *exit;
    spvl_cfg cfg;
    spvl_block **enclosing_loop, **check_after; /* By block index. */
} funnel;

static spvl_inst *add_variable(funnel *s, spvl_id type)
{
    spvl_inst *variable = spvl_add_local_variable(s->m, s->f, type);
    SPVL_PUSH(&s->m->pass_arena, s->variables, variable);
    return variable;
}

static void add_exit(funnel *s)
{
    spvl_module *m = s->m;
    uint32_t origin = spvl_terminator(s->f->last)->origin;
    s->exit = spvl_new_block(m, s->f, NULL);
    spvl_builder b = spvl_at_end(m, s->exit, origin);
    if (spvl_op_of(m, s->f->def->type) == SpvOpTypeVoid) {
        spvl_emit(&b, SpvOpReturn, 0, NULL, 0);
        return;
    }
    s->result = add_variable(s, s->f->def->type);
    SPVL_EMIT(&b, SpvOpReturnValue, 0, spvl_load(&b, s->result->id, SPVL_PLAIN_ACCESS));
}

static void redirect_return(const funnel *s, spvl_inst *terminator, const spvl_block *target)
{
    spvl_builder b = spvl_before(s->m, terminator);
    if (terminator->op == SpvOpReturnValue)
        spvl_store(&b, s->result->id, spvl_arg(s->m, terminator, 0), SPVL_PLAIN_ACCESS);
    spvl_morph(s->m, terminator, SpvOpBranch, SPVL_OPERANDS(target->label.id));
}

void spvl_join_returns(spvl_module *m, spvl_function *f)
{
    uint32_t count = 0;
    SPVL_EACH_BLOCK (block, f)
        count += spvl_op_is_return((SpvOp)spvl_terminator(block)->op);
    if (count < 2)
        return;
    funnel s = {.m = m, .f = f};
    add_exit(&s);
    SPVL_EACH_BLOCK (block, f)
        if (block != s.exit && spvl_op_is_return((SpvOp)spvl_terminator(block)->op))
            redirect_return(&s, spvl_terminator(block), s.exit);
    spvl_promote_variables(m, f, s.variables);
}

/* Gives the loop a new merge block, and leaves it empty. */
static spvl_block *insert_check(funnel *s, spvl_block *header)
{
    spvl_module *m = s->m;
    spvl_block *merge = spvl_target_block(m, header->merge, 0), *check = spvl_new_block(m, s->f, merge);
    spvl_demote_phis(m, merge, &s->variables);
    const spvl_blocks *predecessors = &spvl_node_of(&s->cfg, merge)->predecessors;
    SPVL_EACH (i, *predecessors) {
        spvl_inst *branch = spvl_terminator(predecessors->at[i]);
        SPVL_EACH_TARGET (target, branch)
            if (predecessors->at[i]->index < merge->index && spvl_target_block(m, branch, target) == merge)
                branch->args[target] = check->label.id;
    }
    header->merge->args[0] = check->label.id;
    return check;
}

/* Where a return goes from inside that loop, which may be NULL. Each loop on the way out passes it on. */
static spvl_block *way_out_of(funnel *s, spvl_block *header)
{
    spvl_blocks unchecked = {0};
    for (; header && !s->check_after[header->index]; header = s->enclosing_loop[header->index])
        SPVL_PUSH(&s->m->scratch, unchecked, header);
    spvl_block *way_out = header ? s->check_after[header->index] : s->exit;
    while (unchecked.count) {
        header = SPVL_POP(unchecked);
        spvl_id merge = spvl_arg(s->m, header->merge, 0);
        spvl_block *check = s->check_after[header->index] = insert_check(s, header);
        spvl_builder b = spvl_at_end(s->m, check, spvl_terminator(header)->origin);
        SPVL_EMIT(&b, SpvOpBranchConditional, 0, spvl_load(&b, s->has_returned->id, SPVL_PLAIN_ACCESS),
                  way_out->label.id, merge);
        way_out = check;
    }
    return way_out;
}

static void set_has_returned(const funnel *s, spvl_inst *before, bool value)
{
    spvl_builder b = spvl_before(s->m, before);
    spvl_store(&b, s->has_returned->id, spvl_constant(s->m, spvl_bool_type(s->m), value), SPVL_PLAIN_ACCESS);
}

static void wrap_in_loop(const funnel *s)
{
    spvl_module *m = s->m;
    spvl_block *body = s->f->first, *start = spvl_new_block(m, s->f, body), *header = spvl_new_block(m, s->f, body);
    spvl_block *never = spvl_new_block(m, s->f, s->exit);
    uint32_t origin = body->label.next->origin;
    spvl_end_with_branch(m, start, header->label.id, origin);
    spvl_end_with_branch(m, header, body->label.id, origin);
    spvl_end_with_branch(m, never, header->label.id, origin);
    spvl_set_loop_merge(m, header, s->exit->label.id, never->label.id);
    set_has_returned(s, spvl_terminator(start), false);
}

static bool leaves_function(const spvl_block *block)
{
    return spvl_op_is_return((SpvOp)spvl_terminator(block)->op) || spvl_terminator(block)->op == SpvOpUnreachable;
}

void spvl_funnel_returns(spvl_module *m, spvl_function *f)
{
    spvl_blocks returns = {0};
    SPVL_EACH_BLOCK (block, f)
        if (leaves_function(block))
            SPVL_PUSH(&m->pass_arena, returns, block);
    if (returns.count == 1 && returns.at[0] == f->last && spvl_terminator(f->last)->op != SpvOpUnreachable)
        return;

    spvl_arena mark = m->scratch;
    funnel s = {.m = m, .f = f, .cfg = spvl_build_cfg(m, f), .enclosing_loop = spvl_find_enclosing_loops(m, f)};
    s.check_after = SPVL_NEW(&m->scratch, spvl_block *, s.cfg.count);
    s.has_returned = add_variable(&s, spvl_bool_type(m));
    add_exit(&s);
    SPVL_EACH (i, returns) {
        spvl_block *block = returns.at[i];
        set_has_returned(&s, spvl_terminator(block), true);
        redirect_return(&s, spvl_terminator(block), way_out_of(&s, s.enclosing_loop[block->index]));
    }
    wrap_in_loop(&s);
    spvl_arena_rewind(&m->scratch, mark);
    spvl_order_blocks(m, f);
    spvl_repair_ssa(m, f, s.variables, true);
}
