/* Which functions call which. */
#pragma once

#include "core/ir/module.h"

typedef struct spvl_call_node {
    spvl_function *function;
    spvl_insts calls;           /* The calls that it makes. */
    SPVL_VEC(uint32_t) callees; /* The function index for each of those. */
    spvl_insts callers;         /* The calls to it, from functions that are reachable. */
    bool is_root;               /* An entry point, exported, a callback, or one whose address is taken. */
    bool is_reachable;          /* From a root. */
} spvl_call_node;

typedef struct spvl_call_graph {
    spvl_call_node *nodes; /* By function index. */
    uint32_t count;
    spvl_functions callees_first; /* The reachable functions. */
    spvl_insts back_calls;        /* Calls that close a cycle. Without these the graph has none. */
} spvl_call_graph;

/* The graph lasts for the pass. */
spvl_call_graph spvl_build_call_graph(spvl_module *m);

static inline spvl_call_node *spvl_call_node_of(const spvl_call_graph *graph, const spvl_function *f)
{
    return &graph->nodes[f->index];
}

static inline spvl_function *spvl_callee(const spvl_module *m, const spvl_inst *call)
{
    return spvl_function_of(m, call->args[0]);
}

/* `f` and all that it can call, callers before their callees are first met. The list lasts for the pass. */
spvl_functions spvl_call_tree(spvl_module *m, const spvl_call_graph *graph, spvl_function *f);

void spvl_remove_unreachable_functions(spvl_module *m);
