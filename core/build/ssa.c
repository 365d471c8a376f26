#include "core/build/ssa.h"

#include "core/analysis/cfg.h"
#include "core/build/builder.h"
#include "core/ir/notes.h"

typedef struct slot {
    spvl_inst *variable;
    spvl_id type;
    spvl_id value;            /* At the point that renaming has reached; 0 is undefined. */
    spvl_blocks writers;      /* The blocks that store to it. */
    bool is_carried;          /* Whether some block reads it before storing to it. */
    const spvl_cfg_node *top; /* The nearest block that dominates all its accesses. */
    bool starts_at_top;       /* Whether no value reaches its loads from above there. */
} slot;

typedef struct new_phi {
    spvl_inst *phi;
    slot *slot;
} new_phi;

typedef struct block_state {
    spvl_blocks frontier;
    SPVL_VEC(new_phi) phis;
    const slot *has_phi_for, *is_queued_for;
    const spvl_block *last_source;
    uint32_t edges_seen;
    uint32_t log_size; /* On entering the block. */
} block_state;

typedef struct change {
    slot *slot;
    spvl_id old_value;
} change;

typedef struct promoter {
    spvl_module *m;
    spvl_cfg cfg;
    slot *slots;
    uint32_t slot_count;
    block_state *blocks;
    SPVL_VEC(change) log;
    bool all_start_at_top;
} promoter;

static slot *slot_accessed_by(const promoter *p, const spvl_inst *inst)
{
    if (inst->op != SpvOpLoad && inst->op != SpvOpStore)
        return NULL;
    const spvl_inst *pointer = spvl_arg_def(p->m, inst, 0);
    return pointer->mark < p->slot_count && p->slots[pointer->mark].variable == pointer ? &p->slots[pointer->mark]
                                                                                        : NULL;
}

static void raise_top(const promoter *p, slot *s, const spvl_inst *access)
{
    const spvl_cfg_node *node = spvl_node_of(&p->cfg, access->block);
    if (!s->top && node->tree_size) {
        s->top = node;
        s->starts_at_top = p->all_start_at_top || access->op == SpvOpStore;
    }
    for (; s->top && !spvl_dominates(&p->cfg, s->top->block, access->block); s->top = s->top->dominator)
        s->starts_at_top = p->all_start_at_top;
}

static void find_writers(promoter *p, const spvl_function *f)
{
    SPVL_EACH_IN_FUNCTION (inst, f) {
        slot *s = slot_accessed_by(p, inst);
        if (!s || (s->writers.count && SPVL_LAST(s->writers) == inst->block))
            continue;
        raise_top(p, s, inst);
        if (inst->op == SpvOpStore)
            SPVL_PUSH(&p->m->scratch, s->writers, inst->block);
        else
            s->is_carried = true;
    }
}

static void find_frontiers(promoter *p)
{
    for (spvl_cfg_node *join = p->cfg.nodes; join < p->cfg.nodes + p->cfg.count; join++) {
        SPVL_EACH (i, join->predecessors) {
            const spvl_cfg_node *node = spvl_node_of(&p->cfg, join->predecessors.at[i]);
            for (; node->tree_size && node != join->dominator; node = node->dominator) {
                spvl_blocks *frontier = &p->blocks[node->block->index].frontier;
                if (frontier->count && SPVL_LAST(*frontier) == join->block)
                    break;
                SPVL_PUSH(&p->m->scratch, *frontier, join->block);
            }
        }
    }
}

static void add_phi(promoter *p, slot *s, spvl_block *block)
{
    spvl_module *m = p->m;
    const spvl_blocks *predecessors = &spvl_node_of(&p->cfg, block)->predecessors;
    spvl_operand *operands = SPVL_NEW(&m->scratch, spvl_operand, 2 * predecessors->count);
    spvl_builder b = {m, block->label.next, s->variable->origin};
    spvl_inst *phi = spvl_emit(&b, SpvOpPhi, s->type, operands, 2 * predecessors->count);
    if (spvl_find_decoration(m, s->variable->id, SpvDecorationRelaxedPrecision))
        spvl_decorate(m, phi->id, SpvDecorationRelaxedPrecision);
    SPVL_PUSH(&m->scratch, p->blocks[block->index].phis, (new_phi){phi, s});
}

/* Without this test a variable would get a dead phi in every loop around it. */
static bool may_be_live_at(const promoter *p, const slot *s, const spvl_block *join)
{
    return !s->starts_at_top || (join != s->top->block && spvl_dominates(&p->cfg, s->top->block, join));
}

static void place_phis(promoter *p, slot *s)
{
    SPVL_EACH (i, s->writers)
        p->blocks[s->writers.at[i]->index].is_queued_for = s;
    while (s->writers.count) {
        const spvl_blocks *frontier = &p->blocks[SPVL_POP(s->writers)->index].frontier;
        SPVL_EACH (i, *frontier) {
            block_state *join = &p->blocks[frontier->at[i]->index];
            if (!may_be_live_at(p, s, frontier->at[i]))
                continue;
            if (join->has_phi_for != s)
                add_phi(p, s, frontier->at[i]);
            if (join->is_queued_for != s)
                SPVL_PUSH(&p->m->scratch, s->writers, frontier->at[i]);
            join->has_phi_for = join->is_queued_for = s;
        }
    }
}

static void assign(promoter *p, slot *s, spvl_id value)
{
    SPVL_PUSH(&p->m->scratch, p->log, (change){s, s->value});
    s->value = value;
}

static spvl_id value_of(const promoter *p, const slot *s)
{
    return s->value ? s->value : spvl_undef(p->m, s->type);
}

static void feed_successors(promoter *p, const spvl_block *block)
{
    SPVL_EACH_TARGET (target, spvl_terminator(block)) {
        block_state *successor = &p->blocks[spvl_target_block(p->m, spvl_terminator(block), target)->index];
        if (successor->last_source == block)
            continue;
        successor->last_source = block;
        size_t edge = successor->edges_seen++;
        SPVL_EACH (i, successor->phis) {
            successor->phis.at[i].phi->args[2 * edge] = value_of(p, successor->phis.at[i].slot);
            successor->phis.at[i].phi->args[2 * edge + 1] = block->label.id;
        }
    }
}

static void enter_block(promoter *p, spvl_block *block)
{
    block_state *state = &p->blocks[block->index];
    state->log_size = p->log.count;
    SPVL_EACH (i, state->phis)
        assign(p, state->phis.at[i].slot, state->phis.at[i].phi->id);
    SPVL_EACH_INST (inst, block) {
        slot *s = slot_accessed_by(p, inst);
        if (s && inst->op == SpvOpStore)
            assign(p, s, spvl_arg(p->m, inst, 1));
        if (s)
            spvl_replace(p->m, inst, value_of(p, s));
    }
    feed_successors(p, block);
}

static void leave_block(promoter *p, const spvl_block *block)
{
    while (p->log.count > p->blocks[block->index].log_size) {
        change undone = SPVL_POP(p->log);
        undone.slot->value = undone.old_value;
    }
}

static void rename_values(promoter *p)
{
    const spvl_cfg_node *node = p->cfg.nodes;
    while (node) {
        enter_block(p, node->block);
        const spvl_cfg_node *next = node->first_child;
        for (; node && !next; node = node->dominator) {
            leave_block(p, node->block);
            next = node->next_child;
        }
        node = next;
    }
    for (node = p->cfg.nodes; node < p->cfg.nodes + p->cfg.count; node++)
        if (!node->tree_size)
            feed_successors(p, node->block);
}

void spvl_promote_in_graph(spvl_module *m, const spvl_cfg *cfg, spvl_insts variables, bool all_start_at_top)
{
    promoter p = {.m = m, .cfg = *cfg, .slot_count = variables.count, .all_start_at_top = all_start_at_top};
    p.slots = SPVL_NEW(&m->scratch, slot, variables.count);
    p.blocks = SPVL_NEW(&m->scratch, block_state, p.cfg.count);
    SPVL_EACH (i, variables) {
        p.slots[i] = (slot){.variable = variables.at[i], .type = spvl_pointee(m, variables.at[i]->type)};
        variables.at[i]->mark = i;
    }
    find_writers(&p, cfg->nodes[0].block->function);
    find_frontiers(&p);
    SPVL_EACH (i, variables)
        if (p.slots[i].is_carried)
            place_phis(&p, &p.slots[i]);
    rename_values(&p);
    SPVL_EACH (i, variables)
        spvl_remove(variables.at[i]);
}

void spvl_promote_variables(spvl_module *m, spvl_function *f, spvl_insts variables)
{
    if (!variables.count)
        return;
    spvl_arena mark = m->scratch;
    spvl_cfg cfg = spvl_build_cfg(m, f);
    spvl_promote_in_graph(m, &cfg, variables, false);
    spvl_arena_rewind(&m->scratch, mark);
}
