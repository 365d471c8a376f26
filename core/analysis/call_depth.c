/* The limit on how deeply calls nest. It covers functions that nothing calls too, which the call graph leaves out: the
 * validator follows the calls of every function, in time that grows with the square of their depth. */
#include "core/analysis/verify.h"

#include "core/analysis/call_graph.h"
#include "core/report/report.h"
#include "core/support/limits.h"

typedef struct visit {
    const spvl_function *f;
    const spvl_inst *at;
} visit;

/* The first call from `inst` on, or NULL. */
static const spvl_inst *next_call(const spvl_inst *inst)
{
    while (inst && inst->op != SpvOpFunctionCall)
        inst = inst->op != SpvOpLabel ? inst->next : inst->block->next ? inst->block->next->label.next : NULL;
    return inst;
}

/* While a function is on the stack, its index is its place there. */
static visit start_visit(spvl_function *f, uint32_t place)
{
    f->index = place;
    f->def->mark = 1;
    return (visit){f, f->first ? next_call(f->first->label.next) : NULL};
}

/* A function's mark is 0 until it is met, and then the length of the longest chain found from it. */
static void measure_from(spvl_module *m, spvl_function *root, visit *stack)
{
    stack[0] = start_visit(root, 0);
    for (uint32_t count = 1; count;) {
        visit *top = &stack[count - 1];
        if (!top->at) {
            count--;
            continue;
        }
        spvl_function *callee = spvl_callee(m, top->at);
        bool closes_cycle = callee->index < count && stack[callee->index].f == callee;
        if (!closes_cycle && count + SPVL_MAX(callee->def->mark, 1) > SPVL_MAX_CALL_DEPTH)
            spvl_fail(m, "limit", NULL, "calls are nested more than %d deep, which is the limit", SPVL_MAX_CALL_DEPTH);
        if (!callee->def->mark) {
            stack[count] = start_visit(callee, count);
            count++;
            continue;
        }
        if (!closes_cycle)
            top->f->def->mark = SPVL_MAX(top->f->def->mark, callee->def->mark + 1);
        top->at = next_call(top->at->next);
    }
}

void spvl_verify_call_depth(spvl_module *m)
{
    uint32_t count = 0;
    SPVL_EACH_FUNCTION (f, m) {
        f->def->mark = 0;
        count++;
    }
    if (count <= SPVL_MAX_CALL_DEPTH)
        return;
    visit *stack = SPVL_NEW(&m->pass_arena, visit, SPVL_MAX_CALL_DEPTH);
    SPVL_EACH_FUNCTION (f, m)
        if (!f->def->mark)
            measure_from(m, f, stack);
}
