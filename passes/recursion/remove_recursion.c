/* remove-recursion: Vulkan has no call stack, so recursion is refused, or given a stack of the depth that was asked
 * for.
 */
#include "passes/passes.h"

#include "core/analysis/call_graph.h"
#include "core/ir/notes.h"
#include "core/report/report.h"
#include "passes/recursion/recursion.h"

enum { MOST_CALLS_SHOWN = 8 };

typedef struct remover {
    spvl_module *m;
    spvl_call_graph graph;
    SPVL_VEC(spvl_cycle) cycles;
    /* By function index. */
    uint32_t *places;
    const spvl_inst **reached_by;  /* The call through which the search for a way round came to it. */
    const spvl_inst **collectives; /* A barrier or the like, in it or in something that it calls. */
} remover;

static const spvl_insts *callers_of(const remover *r, const spvl_function *f)
{
    return &spvl_call_node_of(&r->graph, f)->callers;
}

static bool is_member(const remover *r, const spvl_cycle *cycle, const spvl_function *f)
{
    return spvl_place_in(cycle, r->places, f) != SPVL_NONE;
}

static void add_member(remover *r, spvl_cycle *cycle, spvl_function *f)
{
    r->places[f->index] = cycle->members.count;
    SPVL_PUSH(&r->m->pass_arena, cycle->members, f);
}

/* Kosaraju's method: once callers have been dealt with, whatever else reaches `first` is also reached by it. */
static void find_cycle(remover *r, spvl_function *first)
{
    spvl_cycle cycle = {0};
    bool has_inner_call = false;
    add_member(r, &cycle, first);
    SPVL_EACH (i, cycle.members) {
        spvl_function *f = cycle.members.at[i];
        bool is_entered = spvl_call_node_of(&r->graph, f)->is_root;
        SPVL_EACH (j, *callers_of(r, f)) {
            spvl_function *caller = callers_of(r, f)->at[j]->block->function;
            if (r->places[caller->index] == SPVL_NONE)
                add_member(r, &cycle, caller);
            *(is_member(r, &cycle, caller) ? &has_inner_call : &is_entered) = true;
        }
        if (is_entered)
            SPVL_PUSH(&r->m->pass_arena, cycle.entered, f);
    }
    if (has_inner_call)
        SPVL_PUSH(&r->m->pass_arena, r->cycles, cycle);
}

/* The calls of a shortest way from the cycle's first member back to it, last call first. */
static spvl_insts way_round(remover *r, const spvl_cycle *cycle)
{
    spvl_module *m = r->m;
    spvl_function *first = cycle->members.at[0];
    spvl_functions queue = {0};
    SPVL_PUSH(&m->pass_arena, queue, first);
    SPVL_EACH (i, queue) {
        const spvl_insts *calls = &spvl_call_node_of(&r->graph, queue.at[i])->calls;
        SPVL_EACH (j, *calls) {
            spvl_function *callee = spvl_callee(m, calls->at[j]);
            if (r->reached_by[callee->index] || !is_member(r, cycle, callee))
                continue;
            r->reached_by[callee->index] = calls->at[j];
            SPVL_PUSH(&m->pass_arena, queue, callee);
        }
    }
    spvl_insts way = {0};
    for (const spvl_function *f = first; !way.count || f != first; f = SPVL_LAST(way)->block->function)
        SPVL_PUSH(&m->pass_arena, way, (spvl_inst *)r->reached_by[f->index]);
    return way;
}

static const char *callee_name(spvl_module *m, const spvl_inst *call)
{
    return spvl_describe(m, spvl_callee(m, call)->def);
}

static const char *spell_out(spvl_module *m, spvl_insts way)
{
    const char *first = callee_name(m, way.at[0]), *text = first;
    for (uint32_t shown = 0; way.count > 1 && shown < MOST_CALLS_SHOWN; shown++)
        text = spvl_format(&m->pass_arena, "%s -> %s", text, callee_name(m, SPVL_POP(way)));
    return spvl_format(&m->pass_arena, "%s -> %s%s", text, way.count > 1 ? "... -> " : "", first);
}

static void refuse_cycle(remover *r, const spvl_cycle *cycle)
{
    spvl_module *m = r->m;
    spvl_insts way = way_round(r, cycle);
    spvl_diagnostic *error = spvl_error(m, "recursion", way.at[0], "the call to %s is recursive: %s",
                                        callee_name(m, way.at[0]), spell_out(m, way));
    for (uint32_t shown = 0; way.count > 1 && shown < MOST_CALLS_SHOWN; shown++) {
        const spvl_inst *call = SPVL_POP(way);
        spvl_add_note(m, error, call, "%s calls %s here", spvl_describe(m, call->block->function->def),
                      callee_name(m, call));
    }
}

/* OpenCL's builtins may still be imported functions here. */
static bool is_collective_import(const spvl_module *m, const spvl_function *f)
{
    static const char *const stems[] = {"barrier", "Barrier", "_group_", "__spirv_Group"};
    const char *name = spvl_linkage_name(m, f->def->id, SpvLinkageTypeImport);
    for (size_t i = 0; name && i < SPVL_LENGTH(stems); i++)
        if (strstr(name, stems[i]) && !strstr(name, "get_"))
            return true;
    return false;
}

static void mark_callers(remover *r, spvl_function *f, const spvl_inst *collective)
{
    spvl_functions work = {0};
    SPVL_PUSH(&r->m->pass_arena, work, f);
    while (work.count) {
        f = SPVL_POP(work);
        if (r->collectives[f->index])
            continue;
        r->collectives[f->index] = collective;
        SPVL_EACH (i, *callers_of(r, f))
            SPVL_PUSH(&r->m->pass_arena, work, callers_of(r, f)->at[i]->block->function);
    }
}

/* Invocations at different depths would come to it in different turns of the loop. */
static void refuse_barriers(remover *r)
{
    spvl_module *m = r->m;
    SPVL_EACH_IN_MODULE (inst, m)
        if (inst->op == SpvOpFunctionCall ? is_collective_import(m, spvl_callee(m, inst))
                                          : spvl_op_is_collective((SpvOp)inst->op))
            mark_callers(r, inst->block->function, inst);
    SPVL_EACH (i, r->cycles) {
        const spvl_inst *collective = r->collectives[r->cycles.at[i].members.at[0]->index];
        if (!collective)
            continue;
        spvl_insts way = way_round(r, &r->cycles.at[i]);
        spvl_diagnostic *error = spvl_error(
            m, "recursion", collective, "a barrier or group operation is inside a recursion: %s", spell_out(m, way));
        spvl_add_note(m, error, way.at[0], "the recursive call is here");
        error->help = "Move it out of the recursion, or rewrite the function as a loop.";
    }
}

static void give_stacks(remover *r)
{
    spvl_module *m = r->m;
    spvl_extents extents = spvl_measure_variables(m);
    spvl_overflow overflow = spvl_declare_overflow(m);
    spvl_functions with_stacks = {0};
    SPVL_EACH (i, r->cycles) {
        const spvl_cycle *cycle = &r->cycles.at[i];
        SPVL_EACH (j, cycle->members)
            spvl_prepare_frame(m, cycle->members.at[j], &extents);
        spvl_run_on_stack(m, cycle, r->places, &overflow);
        SPVL_EACH (j, cycle->entered)
            SPVL_PUSH(&m->pass_arena, with_stacks, cycle->entered.at[j]);
    }
    spvl_remove_unreachable_functions(m);
    spvl_stop_after_overflow(m, &overflow, with_stacks);
}

void spvl_remove_recursion(spvl_module *m)
{
    if (m->is_free_of_recursion)
        return;
    remover r = {.m = m, .graph = spvl_build_call_graph(m)};
    if (!r.graph.back_calls.count)
        return;
    r.places = memset(SPVL_NEW(&m->pass_arena, uint32_t, r.graph.count), 0xFF, r.graph.count * sizeof(uint32_t));
    r.reached_by = SPVL_NEW(&m->pass_arena, const spvl_inst *, r.graph.count);
    r.collectives = SPVL_NEW(&m->pass_arena, const spvl_inst *, r.graph.count);
    for (uint32_t i = r.graph.callees_first.count; i-- > 0;)
        if (r.places[r.graph.callees_first.at[i]->index] == SPVL_NONE)
            find_cycle(&r, r.graph.callees_first.at[i]);

    if (m->options->max_recursion_depth)
        refuse_barriers(&r);
    else
        SPVL_EACH (i, r.cycles)
            refuse_cycle(&r, &r.cycles.at[i]);
    if (!m->report->error_count)
        give_stacks(&r);
}
