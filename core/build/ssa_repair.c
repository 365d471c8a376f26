#include "core/build/ssa.h"

#include "core/analysis/cfg.h"
#include "core/build/builder.h"

typedef struct repairer {
    spvl_module *m;
    spvl_function *f;
    spvl_cfg cfg;
    spvl_insts variables;
    SPVL_VEC(const spvl_inst *) carried; /* The value that each of `variables` carries, or NULL. */
} repairer;

void spvl_demote_phis(spvl_module *m, spvl_block *block, spvl_insts *variables)
{
    SPVL_EACH_PHI (phi, block) {
        spvl_inst *variable = spvl_add_local_variable(m, block->function, phi->type);
        variable->origin = phi->origin;
        SPVL_PUSH(&m->pass_arena, *variables, variable);
        for (uint32_t i = 0; i < phi->count; i += 2) {
            spvl_builder b = spvl_before(m, spvl_point_of_use(m, phi, i));
            spvl_store(&b, variable->id, spvl_arg(m, phi, i), SPVL_PLAIN_ACCESS);
        }
        spvl_morph(m, phi, SpvOpLoad, SPVL_OPERANDS(variable->id));
    }
}

/* Vulkan allows no phi of these, so they are computed again where they are needed. */
static bool must_recompute(spvl_module *m, const spvl_inst *def)
{
    if (spvl_is_handle(m, def->type))
        return def->op != SpvOpPhi && def->op != SpvOpFunctionCall &&
               (def->op != SpvOpLoad ||
                spvl_storage_class(m, spvl_arg_type(m, def, 0)) == SpvStorageClassUniformConstant);
    return spvl_is_logical_pointer(m, def->type) && def->op != SpvOpPhi && def->op != SpvOpLoad && spvl_is_pure(m, def);
}

/* Each copy gets its operands in turn when the scan of the block comes to it, so a long chain needs no recursion. */
static spvl_id recompute(spvl_builder *use, const spvl_inst *def)
{
    spvl_inst *copy = spvl_clone_inst(use->m, def);
    spvl_insert_before(use->before, copy);
    return copy->id;
}

static spvl_id carry(repairer *r, spvl_builder *use, spvl_inst *def)
{
    spvl_module *m = r->m;
    if (must_recompute(m, def))
        return recompute(use, def);
    if (def->mark >= r->carried.count || r->carried.at[def->mark] != def) {
        spvl_inst *variable = spvl_add_local_variable(m, r->f, def->type);
        variable->origin = def->origin;
        def->mark = r->variables.count;
        SPVL_PUSH(&m->scratch, r->variables, variable);
        SPVL_PUSH(&m->scratch, r->carried, def);
        spvl_builder b = spvl_after(m, def);
        spvl_store(&b, variable->id, def->id, SPVL_PLAIN_ACCESS);
    }
    return spvl_load(use, r->variables.at[def->mark]->id, SPVL_PLAIN_ACCESS);
}

static void repair_operand(repairer *r, spvl_inst *inst, uint32_t operand)
{
    spvl_inst *def = spvl_arg_def(r->m, inst, operand), *position = spvl_point_of_use(r->m, inst, operand);
    if (!def->block || def->op == SpvOpLabel || spvl_dominates(&r->cfg, def->block, position->block))
        return;
    spvl_builder use = spvl_before(r->m, position);
    inst->args[operand] = spvl_is_debug_inst(r->m, inst) ? 0 : carry(r, &use, def);
}

static void repair_phis(repairer *r, const spvl_block *block)
{
    SPVL_EACH_PHI (phi, block)
        for (uint32_t i = 0; i < phi->count; i += 2)
            repair_operand(r, phi, i);
}

/* Going backwards meets the instructions that a repair inserts. */
static void repair_block(repairer *r, const spvl_block *block)
{
    for (spvl_inst *inst = spvl_terminator(block); inst->op != SpvOpLabel && inst->op != SpvOpPhi; inst = inst->prev)
        SPVL_EACH_ID_OPERAND (i, inst)
            repair_operand(r, inst, i);
}

void spvl_repair_ssa(spvl_module *m, spvl_function *f, spvl_insts variables, bool keeps_iterations)
{
    spvl_arena mark = m->scratch;
    repairer r = {.m = m, .f = f, .cfg = spvl_build_cfg(m, f)};
    SPVL_EACH (i, variables) {
        SPVL_PUSH(&m->scratch, r.variables, variables.at[i]);
        SPVL_PUSH(&m->scratch, r.carried, NULL);
    }
    SPVL_EACH_BLOCK (block, f)
        repair_phis(&r, block);
    SPVL_EACH_BLOCK (block, f)
        repair_block(&r, block);
    spvl_promote_in_graph(m, &r.cfg, r.variables, keeps_iterations);
    spvl_arena_rewind(&m->scratch, mark);
}
