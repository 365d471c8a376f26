/* specialize-for-device: gives each kernel a second version, for a device that passes all the module's tests of it.
 *
 * A test costs little, but its branch stands in the middle of arithmetic, and the long arm keeps a driver from
 * unrolling the loop around it. Asked once, at the kernel's start, it leaves the usual device plain code. */
#include "passes/passes.h"

#include "core/analysis/call_graph.h"
#include "core/build/clone.h"
#include "core/build/control.h"
#include "core/build/simplify.h"
#include "core/ir/header.h"
#include "core/ir/types.h"
#include "core/report/report.h"

typedef struct specializer {
    spvl_module *m;
    spvl_call_graph graph;
    spvl_cloner cloner;
    /* By function index. */
    bool *is_test;
    spvl_function **versions; /* NULL for a function that reaches no test. */
} specializer;

static bool reaches_test(const specializer *s, const spvl_function *f)
{
    const spvl_call_node *node = spvl_call_node_of(&s->graph, f);
    SPVL_EACH (i, node->callees)
        if (s->is_test[node->callees.at[i]] || s->versions[node->callees.at[i]])
            return true;
    return false;
}

static spvl_function *make_version(specializer *s, const spvl_function *f)
{
    spvl_module *m = s->m;
    spvl_function *version = spvl_clone_function(m, &s->cloner, f);
    SPVL_EACH_IN_FUNCTION (call, version) {
        if (call->op != SpvOpFunctionCall)
            continue;
        uint32_t callee = spvl_callee(m, call)->index;
        if (s->is_test[callee])
            spvl_replace(m, call, spvl_constant(m, call->type, true));
        else if (s->versions[callee])
            call->args[0] = s->versions[callee]->def->id;
    }
    spvl_simplify(m, version);
    return version;
}

static spvl_id passes_all_tests(const specializer *s, spvl_builder *b)
{
    spvl_id type = spvl_bool_type(s->m), all = spvl_constant(s->m, type, true);
    SPVL_EACH (i, s->m->device_tests)
        if (spvl_op_of(s->m, s->m->device_tests.at[i]) == SpvOpFunction)
            all = SPVL_OP(b, SpvOpLogicalAnd, all, SPVL_BUILD(b, SpvOpFunctionCall, type, s->m->device_tests.at[i]));
    return all;
}

static void choose_version(const specializer *s, spvl_function *kernel)
{
    spvl_module *m = s->m;
    spvl_builder b = spvl_at_start(m, kernel->first, kernel->def->origin);
    spvl_fork fork = spvl_begin_fork(&b, passes_all_tests(s, &b), 2, NULL);
    spvl_builder passed = spvl_fork_arm(&fork, 0);
    SPVL_EMIT(&passed, SpvOpFunctionCall, kernel->def->type, s->versions[kernel->index]->def->id);
    spvl_morph(m, fork.arm_ends[0], SpvOpReturn, NULL, 0);
    SPVL_RECORD(m, kernel->def, "specialized-kernel", "gave %s a second version, for a device whose own fma is fused",
                spvl_describe(m, kernel->def));
}

void spvl_specialize_for_device(spvl_module *m)
{
    if (!m->device_tests.count)
        return;
    specializer s = {.m = m, .graph = spvl_build_call_graph(m)};
    s.is_test = SPVL_NEW(&m->pass_arena, bool, s.graph.count);
    s.versions = SPVL_NEW(&m->pass_arena, spvl_function *, s.graph.count);
    SPVL_EACH (i, m->device_tests)
        if (spvl_op_of(m, m->device_tests.at[i]) == SpvOpFunction)
            s.is_test[spvl_function_of(m, m->device_tests.at[i])->index] = true;
    SPVL_EACH (i, s.graph.callees_first)
        if (reaches_test(&s, s.graph.callees_first.at[i]))
            s.versions[s.graph.callees_first.at[i]->index] = make_version(&s, s.graph.callees_first.at[i]);
    SPVL_EACH_IN_LIST (entry_point, &m->sections[SPVL_ENTRY_POINTS])
        if (s.versions[spvl_entry_function(m, entry_point)->index])
            choose_version(&s, spvl_entry_function(m, entry_point));
    spvl_remove_unreachable_functions(m);
}
