/* inline-pointer-functions: inlines functions that return pointers, or take ones that Vulkan does not allow.
 *
 * A function stays a call where inlining would make the module much larger; resolve-pointer-phis then passes it
 * offsets. What to inline is decided from the leaves up, and done from the roots down, so the work is that of the
 * output however deep the calls go. */
#include "passes/passes.h"

#include "core/analysis/call_graph.h"
#include "core/analysis/cfg.h"
#include "core/analysis/structure.h"
#include "core/build/by_value.h"
#include "core/build/clone.h"
#include "core/build/control.h"
#include "core/build/returns.h"
#include "core/build/simplify.h"
#include "core/ir/layout.h"
#include "core/pointers/roots.h"
#include "core/report/report.h"

/* In instructions. */
enum { ALWAYS_CHEAP = 48, MOST_GROWTH_FROM_ONE_FUNCTION = 4000, BASE_GROWTH = 50000, GROWTH_PER_INSTRUCTION = 4 };

typedef struct plan {
    const char *reason; /* Why it is inlined; NULL if it is not. */
    uint64_t size;      /* With its own calls inlined; 0 if it is not inlined. */
    bool is_recursive;
} plan;

typedef struct inliner {
    spvl_module *m;
    spvl_call_graph graph;
    spvl_roots roots;
    plan *plans;                  /* By function index. */
    uint64_t growth, most_growth; /* The second is 0 until it matters. */
    spvl_cloner cloner;
} inliner;

static bool leads_to_handle(spvl_module *m, spvl_id type)
{
    return spvl_holds(m, spvl_is_pointer(m, type) ? spvl_pointee(m, type) : type, SPVL_HOLDS_HANDLE);
}

/* No offset can stand for these, so such a function is inlined whatever that costs. */
static bool passes_handles(spvl_module *m, const spvl_function *f)
{
    SPVL_EACH (i, f->params) {
        spvl_id type = f->params.at[i]->type;
        bool is_local = spvl_is_pointer(m, type) && spvl_storage_class(m, type) == SpvStorageClassFunction;
        if (leads_to_handle(m, type) && (is_local || spvl_is_kernel(m)))
            return true;
    }
    return spvl_holds(m, f->def->type, SPVL_HOLDS_HANDLE);
}

static const char *reason_to_inline(const inliner *s, const spvl_function *f)
{
    spvl_module *m = s->m;
    if (spvl_holds(m, f->def->type, SPVL_HOLDS_POINTER))
        return "returns a pointer";
    if (passes_handles(m, f))
        return "passes an image or sampler in a way that Vulkan does not allow";
    SPVL_EACH (i, f->params) {
        const spvl_inst *param = f->params.at[i];
        if (!spvl_is_logical_pointer(m, param->type) ? spvl_holds(m, param->type, SPVL_HOLDS_POINTER)
                                                     : spvl_root_has(&s->roots, param->id, SPVL_ROOT_ILLEGAL_PARAM))
            return "takes a pointer that Vulkan does not allow";
    }
    return NULL;
}

/* OpKill and its like may be called from a continue construct, but may not stand in one. */
static bool ends_invocation(const spvl_function *f)
{
    SPVL_EACH_BLOCK (block, f) {
        SpvOp op = (SpvOp)spvl_terminator(block)->op;
        if (!spvl_op_is_branch(op) && !spvl_op_is_return(op) && op != SpvOpUnreachable)
            return true;
    }
    return false;
}

static uint64_t size_once_expanded(const inliner *s, spvl_function *f)
{
    const spvl_call_node *node = spvl_call_node_of(&s->graph, f);
    uint64_t size = spvl_number_instructions(f);
    SPVL_EACH (i, node->callees)
        size += s->plans[node->callees.at[i]].size;
    return size;
}

static bool can_afford(inliner *s, uint64_t growth)
{
    if (growth > MOST_GROWTH_FROM_ONE_FUNCTION)
        return false;
    if (s->growth + growth > BASE_GROWTH && !s->most_growth)
        SPVL_EACH (i, s->graph.callees_first)
            s->most_growth += (uint64_t)GROWTH_PER_INSTRUCTION * spvl_number_instructions(s->graph.callees_first.at[i]);
    return growth == 0 || s->growth + growth <= BASE_GROWTH + s->most_growth;
}

static void decide(inliner *s, spvl_function *f)
{
    uint32_t callers = spvl_call_node_of(&s->graph, f)->callers.count;
    plan *p = &s->plans[f->index];
    const char *reason = f->first && callers && !p->is_recursive ? reason_to_inline(s, f) : NULL;
    if (!reason || ends_invocation(f))
        return;
    /* Functions that pass handles can double without end, and are refused for that further on. */
    uint64_t size = size_once_expanded(s, f);
    size = SPVL_MIN(size, UINT32_MAX);
    uint64_t growth = size * (callers - 1);
    if (size > ALWAYS_CHEAP && !can_afford(s, growth) && !passes_handles(s->m, f))
        return;
    *p = (plan){reason, size, false};
    s->growth += growth;
    spvl_copy_by_value_params(s->m, f);
    if (spvl_has_merges(f))
        spvl_funnel_returns(s->m, f);
}

/* Turns the returns of the copied blocks into branches to the call, and gives the call's result. */
static spvl_id collect_returns(spvl_module *m, spvl_block *first, spvl_inst *call)
{
    spvl_operands incoming = {0};
    for (spvl_block *block = first; block != call->block; block = block->next) {
        spvl_inst *terminator = spvl_terminator(block);
        if (terminator->op == SpvOpReturnValue) {
            spvl_builder b = spvl_before(m, terminator);
            SPVL_PUSH(&m->pass_arena, incoming, spvl_conform(&b, spvl_arg(m, terminator, 0), call->type));
            SPVL_PUSH(&m->pass_arena, incoming, block->label.id);
        }
        if (spvl_op_is_return((SpvOp)terminator->op))
            spvl_morph(m, terminator, SpvOpBranch, SPVL_OPERANDS(call->block->label.id));
    }
    if (spvl_op_of(m, call->type) == SpvOpTypeVoid)
        return 0;
    if (incoming.count <= 2)
        return incoming.count ? (spvl_id)incoming.at[0] : spvl_undef(m, call->type);
    spvl_builder b = spvl_before(m, call);
    return spvl_emit(&b, SpvOpPhi, call->type, incoming.at, incoming.count)->id;
}

static bool is_straight_line(const spvl_function *f)
{
    return f->first == f->last && spvl_op_is_return((SpvOp)spvl_terminator(f->first)->op);
}

/* Returns what comes just before the copy: an instruction, or its first label. */
static spvl_inst *inline_call(inliner *s, spvl_inst *call)
{
    spvl_module *m = s->m;
    const spvl_function *callee = spvl_callee(m, call);
    spvl_builder b = spvl_before(m, call);
    SPVL_RECORD(m, call, "inlined-call", "inlined %s, which %s", spvl_describe(m, callee->def),
                s->plans[callee->index].reason);
    SPVL_EACH (i, callee->params)
        spvl_bind(m, &s->cloner, callee->params.at[i]->id,
                  spvl_conform(&b, spvl_arg(m, call, i + 1), callee->params.at[i]->type));
    if (is_straight_line(callee)) {
        spvl_inst *before = call->prev;
        spvl_replace(m, call, spvl_conform(&b, spvl_clone_straight_line(m, &s->cloner, callee, call), call->type));
        return before;
    }
    spvl_block *head = spvl_split_block(&b);
    spvl_block *first = spvl_clone_body(m, &s->cloner, callee, head->function, call->block, call->origin);
    spvl_end_with_branch(m, head, first->label.id, call->origin);
    spvl_replace(m, call, collect_returns(m, first, call));
    return &first->label;
}

static bool is_inlined(const inliner *s, const spvl_inst *inst)
{
    return inst->op == SpvOpFunctionCall && s->plans[spvl_callee(s->m, inst)->index].reason;
}

static bool calls_inlined_function(const inliner *s, const spvl_function *f)
{
    const spvl_call_node *node = spvl_call_node_of(&s->graph, f);
    SPVL_EACH (i, node->callees)
        if (s->plans[node->callees.at[i]].reason)
            return true;
    return false;
}

static void expand(inliner *s, spvl_function *f)
{
    bool has_new_blocks = false;
    spvl_id first_copy = s->m->ids.count;
    for (spvl_block *block = f->first; block; block = block->next) {
        for (spvl_inst *inst = block->label.next; inst != &block->label; inst = inst->next) {
            if (is_inlined(s, inst)) {
                inst = inline_call(s, inst);
                has_new_blocks |= inst->block != block;
                block = inst->block;
            } else if (inst->id >= first_copy && inst->op != SpvOpPhi) {
                spvl_fold_in_place(s->m, inst);
            }
        }
    }
    if (has_new_blocks)
        spvl_order_blocks(s->m, f);
    /* A shader's own code is left as it came, where that is possible. */
    if (has_new_blocks || spvl_is_kernel(s->m))
        spvl_simplify(s->m, f);
}

static bool stays(const inliner *s, const spvl_function *f)
{
    const spvl_call_node *node = spvl_call_node_of(&s->graph, f);
    return node->is_root || (node->is_reachable && !s->plans[f->index].reason);
}

void spvl_inline_pointer_functions(spvl_module *m)
{
    inliner s = {.m = m, .graph = spvl_build_call_graph(m), .roots = spvl_find_roots(m)};
    const spvl_functions *order = &s.graph.callees_first;
    s.plans = SPVL_NEW(&m->pass_arena, plan, s.graph.count);
    SPVL_EACH (i, s.graph.back_calls)
        s.plans[spvl_callee(m, s.graph.back_calls.at[i])->index].is_recursive = true;
    SPVL_EACH (i, *order)
        decide(&s, order->at[i]);
    SPVL_EACH (i, *order)
        if (stays(&s, order->at[i]) && calls_inlined_function(&s, order->at[i]))
            expand(&s, order->at[i]);
    for (uint32_t i = 0; i < s.graph.count; i++)
        if (!stays(&s, s.graph.nodes[i].function))
            spvl_remove_function(m, s.graph.nodes[i].function);
}
