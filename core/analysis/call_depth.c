/* The limit on how deeply calls nest. It covers functions that no entry point reaches too: the
 * validator follows the calls of every function, in time that grows with the square of their depth. */
#include "core/analysis/verify.h"

#include "core/analysis/call_graph.h"
#include "core/report/report.h"
#include "core/support/limits.h"

typedef struct visit {
    uint32_t function, next_call;
} visit;

typedef struct measurer {
    spvl_module *m;
    spvl_call_graph graph;
    /* By function index. A height is 0 until the function is met, and then the length of its longest chain so far. */
    uint32_t *heights;
    bool *is_open;
    visit *stack;
} measurer;

static visit open_function(const measurer *s, uint32_t function)
{
    s->heights[function] = s->is_open[function] = true;
    return (visit){function, 0};
}

static void measure_from(const measurer *s, uint32_t root)
{
    s->stack[0] = open_function(s, root);
    for (uint32_t count = 1; count;) {
        visit *top = &s->stack[count - 1];
        const spvl_call_node *node = &s->graph.nodes[top->function];
        if (top->next_call == node->callees.count) {
            s->is_open[s->stack[--count].function] = false;
            continue;
        }
        uint32_t callee = node->callees.at[top->next_call];
        if (!s->is_open[callee] && count + SPVL_MAX(s->heights[callee], 1) > SPVL_MAX_CALL_DEPTH)
            spvl_fail(s->m, "limit", NULL, "calls are nested more than %d deep, which is the limit",
                      SPVL_MAX_CALL_DEPTH);
        if (!s->heights[callee]) {
            s->stack[count++] = open_function(s, callee);
            continue;
        }
        if (!s->is_open[callee])
            s->heights[top->function] = SPVL_MAX(s->heights[top->function], s->heights[callee] + 1);
        top->next_call++;
    }
}

void spvl_verify_call_depth(spvl_module *m)
{
    if (m->calls.count < SPVL_MAX_CALL_DEPTH)
        return;
    measurer s = {.m = m, .graph = spvl_build_call_graph(m)};
    s.heights = SPVL_NEW(&m->pass_arena, uint32_t, s.graph.count);
    s.is_open = SPVL_NEW(&m->pass_arena, bool, s.graph.count);
    s.stack = SPVL_NEW(&m->pass_arena, visit, SPVL_MAX_CALL_DEPTH);
    for (uint32_t i = 0; i < s.graph.count; i++)
        if (!s.heights[i])
            measure_from(&s, i);
}
