/* structurize: gives structured control flow to each function that lacks it, whatever its graph. */
#include "passes/passes.h"

#include "core/analysis/call_graph.h"
#include "core/analysis/structure.h"
#include "core/build/control.h"
#include "core/build/returns.h"
#include "core/build/simplify.h"
#include "core/build/ssa.h"
#include "core/report/report.h"
#include "passes/structurize/emit.h"

enum { HAS_COLLECTIVE = 1, HAS_BARRIER = 2 };

/* `of_function` has these flags for each function, by index. */
static uint8_t convergence_of(const spvl_module *m, const uint8_t *of_function, const spvl_inst *inst)
{
    if (inst->op == SpvOpFunctionCall)
        return of_function[spvl_callee(m, inst)->index];
    if (!spvl_op_is_collective((SpvOp)inst->op))
        return 0;
    bool is_barrier = inst->op == SpvOpControlBarrier && spvl_constant_equals(m, inst->args[0], SpvScopeWorkgroup);
    return is_barrier ? HAS_BARRIER | HAS_COLLECTIVE : HAS_COLLECTIVE;
}

static void end_blocks_at_barriers(spvl_module *m, spvl_function *f, const uint8_t *of_function)
{
    SPVL_EACH_BLOCK (block, f) {
        for (spvl_inst *inst = block->label.next, *next; inst != &block->label; inst = next) {
            next = inst->next;
            if (!(convergence_of(m, of_function, inst) & HAS_BARRIER))
                continue;
            spvl_builder b = spvl_before(m, next);
            spvl_block *head = spvl_split_block(&b);
            spvl_end_with_branch(m, head, block->label.id, inst->origin);
        }
    }
}

static spvl_flow_node *describe_blocks(spvl_module *m, const spvl_cfg *cfg, const uint8_t *of_function)
{
    spvl_flow_node *nodes = SPVL_NEW(&m->scratch, spvl_flow_node, cfg->count);
    for (uint32_t i = 0; i < cfg->count; i++) {
        uint8_t flags = 0;
        SPVL_EACH_INST (inst, cfg->nodes[i].block)
            flags |= convergence_of(m, of_function, inst);
        nodes[i] = (spvl_flow_node){
            .block = cfg->nodes[i].block, .has_barrier = flags & HAS_BARRIER, .is_collective = flags & HAS_COLLECTIVE};
    }
    return nodes;
}

static void structurize(spvl_module *m, spvl_function *f, const uint8_t *of_function)
{
    spvl_drop_merges(f);
    spvl_order_blocks(m, f);
    /* With one return, invocations come together again before the caller goes on. */
    spvl_join_returns(m, f);
    if (of_function[f->index] & HAS_BARRIER)
        end_blocks_at_barriers(m, f, of_function);

    spvl_arena mark = m->scratch;
    spvl_cfg cfg = spvl_build_cfg(m, f);
    spvl_flow_node *nodes = describe_blocks(m, &cfg, of_function), *whole = spvl_find_loops(m, &cfg, nodes);
    spvl_insts variables = {0};
    SPVL_PUSH(&m->pass_arena, variables, spvl_add_local_variable(m, f, spvl_uint_type(m, 32)));
    SPVL_EACH_BLOCK (block, f)
        spvl_demote_phis(m, block, &variables);
    spvl_emit_structured(m, f, nodes, whole, variables.at[0]->id);
    SPVL_RECORD(m, f->def, "structurized", "gave the %u blocks of %s structured control flow", cfg.count,
                spvl_describe(m, f->def));
    bool keeps_iterations = !whole->turns_at_barriers;
    spvl_arena_rewind(&m->scratch, mark);

    spvl_order_blocks(m, f);
    spvl_repair_ssa(m, f, variables, keeps_iterations);
    spvl_simplify(m, f);
}

void spvl_structurize(spvl_module *m)
{
    spvl_functions unstructured = {0};
    SPVL_EACH_FUNCTION (f, m)
        if (f->first && !spvl_is_structured(m, f))
            SPVL_PUSH(&m->pass_arena, unstructured, f);
    if (!unstructured.count)
        return;
    spvl_call_graph graph = spvl_build_call_graph(m);
    uint8_t *of_function = SPVL_NEW(&m->pass_arena, uint8_t, graph.count);
    SPVL_EACH (i, graph.callees_first)
        SPVL_EACH_IN_FUNCTION (inst, graph.callees_first.at[i])
            of_function[graph.callees_first.at[i]->index] |= convergence_of(m, of_function, inst);
    SPVL_EACH (i, unstructured)
        structurize(m, unstructured.at[i], of_function);
}
