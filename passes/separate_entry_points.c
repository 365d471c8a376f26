/* separate-entry-points: gives each entry point its own copy of the functions that pointers still pass through.
 *
 * Such a function comes to name every object that it may be given. If two entry points shared it, each would seem to
 * use the other's buffers. */
#include "passes/passes.h"

#include "core/analysis/call_graph.h"
#include "core/build/clone.h"
#include "core/ir/header.h"
#include "core/ir/layout.h"
#include "core/ir/opcodes.h"
#include "core/report/report.h"

typedef struct call_tree {
    const spvl_inst *entry_point;
    spvl_functions functions;
} call_tree;

typedef struct separator {
    spvl_module *m;
    spvl_call_graph graph;
    /* By function index. */
    bool *passes_pointers;
    uint32_t *entry_point_count;
    spvl_function **copy_of; /* For the entry point at hand. */
    spvl_cloner cloner;
} separator;

static bool passes_pointers(const separator *s, const spvl_function *f)
{
    spvl_module *m = s->m;
    SPVL_EACH (i, f->params)
        if (spvl_holds(m, f->params.at[i]->type, SPVL_HOLDS_POINTER))
            return true;
    SPVL_EACH_IN_FUNCTION (inst, f) {
        bool receives = inst->op == SpvOpLoad || inst->op == SpvOpConvertUToPtr ||
                        (inst->op == SpvOpBitcast && !spvl_is_pointer_cast(m, inst));
        if (inst->op == SpvOpFunctionCall ? s->passes_pointers[spvl_callee(m, inst)->index]
                                          : receives && spvl_holds(m, inst->type, SPVL_HOLDS_POINTER))
            return true;
    }
    return spvl_holds(m, f->def->type, SPVL_HOLDS_POINTER);
}

static bool must_copy(const separator *s, const spvl_function *f)
{
    return s->passes_pointers[f->index] && s->entry_point_count[f->index] > 1;
}

/* Every entry point gets a copy, so the shared originals are never changed, and are left unused. */
static void separate(separator *s, const spvl_functions *tree, const spvl_inst *entry_point)
{
    spvl_module *m = s->m;
    SPVL_EACH (i, *tree) {
        spvl_function *f = tree->at[i];
        s->copy_of[f->index] = i > 0 && must_copy(s, f) ? spvl_clone_function(m, &s->cloner, f) : f;
        if (s->copy_of[f->index] != f)
            SPVL_RECORD(m, f->def, "cloned-function", "copied %s for the entry point %s", spvl_describe(m, f->def),
                        spvl_entry_name(entry_point));
    }
    SPVL_EACH (i, *tree)
        if (s->passes_pointers[tree->at[i]->index])
            SPVL_EACH_IN_FUNCTION (inst, s->copy_of[tree->at[i]->index])
                if (inst->op == SpvOpFunctionCall)
                    inst->args[0] = s->copy_of[spvl_callee(m, inst)->index]->def->id;
}

void spvl_separate_entry_points(spvl_module *m)
{
    const spvl_inst *entry_points = &m->sections[SPVL_ENTRY_POINTS];
    if (entry_points->next == entry_points->prev)
        return;
    separator s = {.m = m, .graph = spvl_build_call_graph(m)};
    s.passes_pointers = SPVL_NEW(&m->pass_arena, bool, s.graph.count);
    s.entry_point_count = SPVL_NEW(&m->pass_arena, uint32_t, s.graph.count);
    s.copy_of = SPVL_NEW(&m->pass_arena, spvl_function *, s.graph.count);
    SPVL_EACH (i, s.graph.callees_first)
        s.passes_pointers[s.graph.callees_first.at[i]->index] = passes_pointers(&s, s.graph.callees_first.at[i]);

    SPVL_VEC(call_tree) trees = {0};
    SPVL_EACH_IN_LIST (entry_point, entry_points) {
        spvl_function *entry = spvl_entry_function(m, entry_point);
        if (s.entry_point_count[entry->index])
            continue;
        spvl_functions tree = spvl_call_tree(m, &s.graph, entry);
        SPVL_EACH (i, tree)
            s.entry_point_count[tree.at[i]->index]++;
        SPVL_PUSH(&m->pass_arena, trees, (call_tree){entry_point, tree});
    }
    SPVL_EACH (i, trees)
        separate(&s, &trees.at[i].functions, trees.at[i].entry_point);
    spvl_remove_unreachable_functions(m);
}
