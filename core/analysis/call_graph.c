#include "core/analysis/call_graph.h"

#include "core/ir/header.h"
#include "core/ir/notes.h"

enum { UNSEEN, OPEN, DONE };
enum { LOOKAHEAD = 16 };

typedef struct visit {
    uint32_t index, next_call;
} visit;

static void find_roots(const spvl_module *m, const spvl_call_graph *graph)
{
    SPVL_EACH_IN_LIST (entry_point, &m->sections[SPVL_ENTRY_POINTS])
        spvl_call_node_of(graph, spvl_entry_function(m, entry_point))->is_root = true;
    if (spvl_may_have_decoration(m, SpvDecorationLinkageAttributes))
        SPVL_EACH_FUNCTION (f, m)
            spvl_call_node_of(graph, f)->is_root |= spvl_linkage_name(m, f->def->id, SpvLinkageTypeExport) != NULL;
    if (spvl_may_have(m, SpvOpConstantFunctionPointerINTEL))
        SPVL_EACH_IN_LIST (global, &m->sections[SPVL_GLOBALS])
            if (global->op == SpvOpConstantFunctionPointerINTEL && spvl_arg_def(m, global, 0)->op == SpvOpFunction)
                spvl_call_node_of(graph, spvl_callee(m, global))->is_root = true;
}

static void find_calls(spvl_module *m, const spvl_call_graph *graph)
{
    uint32_t kept = 0;
    SPVL_EACH (i, m->calls) {
        spvl_inst *call = m->calls.at[i];
        const spvl_inst *ahead = m->calls.at[SPVL_MIN(i + LOOKAHEAD, m->calls.count - 1)];
        __builtin_prefetch(&ahead->block);
        __builtin_prefetch(ahead + 1);
        const spvl_function *f = call->op == SpvOpFunctionCall && call->block ? call->block->function : NULL;
        if (!f || f->index >= graph->count || graph->nodes[f->index].function != f)
            continue;
        m->calls.at[kept++] = call;
        SPVL_PUSH(&m->pass_arena, spvl_call_node_of(graph, f)->calls, call);
        SPVL_PUSH(&m->pass_arena, spvl_call_node_of(graph, f)->callees, spvl_callee(m, call)->index);
    }
    m->calls.count = kept;
}

static visit open_node(spvl_call_graph *graph, uint32_t index, uint8_t *state)
{
    state[index] = OPEN;
    graph->nodes[index].is_reachable = true;
    return (visit){index, 0};
}

static void explore(spvl_module *m, spvl_call_graph *graph, uint32_t root, uint8_t *state)
{
    SPVL_VEC(visit) stack = {0};
    SPVL_PUSH(&m->pass_arena, stack, open_node(graph, root, state));
    while (stack.count) {
        visit *top = &SPVL_LAST(stack);
        const spvl_call_node *node = &graph->nodes[top->index];
        if (top->next_call == node->calls.count) {
            state[SPVL_POP(stack).index] = DONE;
            SPVL_PUSH(&m->pass_arena, graph->callees_first, node->function);
            continue;
        }
        spvl_inst *call = node->calls.at[top->next_call];
        uint32_t callee = node->callees.at[top->next_call++];
        SPVL_PUSH(&m->pass_arena, graph->nodes[callee].callers, call);
        if (state[callee] == OPEN)
            SPVL_PUSH(&m->pass_arena, graph->back_calls, call);
        else if (state[callee] == UNSEEN)
            SPVL_PUSH(&m->pass_arena, stack, open_node(graph, callee, state));
    }
}

spvl_call_graph spvl_build_call_graph(spvl_module *m)
{
    spvl_call_graph graph = {0};
    SPVL_EACH_FUNCTION (f, m)
        f->index = graph.count++;
    graph.nodes = SPVL_NEW(&m->pass_arena, spvl_call_node, graph.count);
    SPVL_EACH_FUNCTION (f, m)
        graph.nodes[f->index] = (spvl_call_node){.function = f, .is_root = f->is_callback};
    find_roots(m, &graph);
    find_calls(m, &graph);
    uint8_t *state = SPVL_NEW(&m->pass_arena, uint8_t, graph.count);
    for (uint32_t i = 0; i < graph.count; i++)
        if (graph.nodes[i].is_root && state[i] == UNSEEN)
            explore(m, &graph, i, state);
    m->is_free_of_recursion = graph.back_calls.count == 0;
    return graph;
}

spvl_functions spvl_call_tree(spvl_module *m, const spvl_call_graph *graph, spvl_function *f)
{
    /* A function is in the tree if its mark gives its place there, so no table need be cleared for each tree. */
    spvl_functions tree = {0};
    f->def->mark = 0;
    SPVL_PUSH(&m->pass_arena, tree, f);
    SPVL_EACH (i, tree) {
        const spvl_insts *calls = &spvl_call_node_of(graph, tree.at[i])->calls;
        SPVL_EACH (j, *calls) {
            spvl_function *callee = spvl_callee(m, calls->at[j]);
            if (callee->def->mark < tree.count && tree.at[callee->def->mark] == callee)
                continue;
            callee->def->mark = tree.count;
            SPVL_PUSH(&m->pass_arena, tree, callee);
        }
    }
    return tree;
}

void spvl_remove_unreachable_functions(spvl_module *m)
{
    spvl_call_graph graph = spvl_build_call_graph(m);
    for (uint32_t i = 0; i < graph.count; i++)
        if (!graph.nodes[i].is_reachable)
            spvl_remove_function(m, graph.nodes[i].function);
}
