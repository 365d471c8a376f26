/* resolve-pointer-phis: removes every pointer that is chosen at run time.
 *
 * Phis, selects, parameters and results come to carry object numbers and offsets, and memory and integers to hold
 * invented addresses. Afterwards each access goes through a pointer that is derived from one variable, or from a select
 * between whole variables where variable pointers are allowed. */
#include "passes/passes.h"

#include "core/analysis/call_graph.h"
#include "core/build/simplify.h"
#include "core/ir/header.h"
#include "core/ir/layout.h"
#include "core/ir/notes.h"
#include "core/pointers/pool.h"
#include "core/report/report.h"
#include "passes/resolve/resolver.h"

/* Pools can be too many for one set in their turn, but each round leaves a sixth of them at most. */
enum { MOST_POOLING_ROUNDS = 4 };

static bool is_direct(const spvl_resolver *r, spvl_id pointer)
{
    spvl_id root = spvl_root_of(&r->roots, pointer);
    return root &&
           (spvl_op_of(r->m, root) != SpvOpFunctionParameter || !spvl_root_has(&r->roots, root, SPVL_ROOT_TANGLED));
}

static bool needs_work(const spvl_resolver *r, const spvl_inst *inst)
{
    spvl_module *m = r->m;
    if (spvl_holds(m, inst->type, SPVL_HOLDS_POINTER))
        return !is_direct(r, inst->id) || (inst->op == SpvOpVariable && inst->count > 1 &&
                                           spvl_holds(m, spvl_arg_type(m, inst, 1), SPVL_HOLDS_POINTER));
    SPVL_EACH_ID_OPERAND (i, inst)
        if (spvl_is_logical_pointer(m, spvl_arg_type(m, inst, i)) &&
            (!is_direct(r, spvl_arg(m, inst, i)) || spvl_uses_pointer_as_value(inst, i)))
            return true;
    return false;
}

static bool has_work(const spvl_resolver *r)
{
    SPVL_EACH_IN_LIST (global, &r->m->sections[SPVL_GLOBALS])
        if (global->op != SpvOpConstantNull && global->op != SpvOpUndef && needs_work(r, global))
            return true;
    SPVL_EACH_FUNCTION (f, r->m) {
        SPVL_EACH (i, f->params)
            if (needs_work(r, f->params.at[i]))
                return true;
        SPVL_EACH_IN_FUNCTION (inst, f)
            if (needs_work(r, inst) || (spvl_is_derived_pointer(r->m, inst) && !spvl_root_of(&r->roots, inst->id)))
                return true;
    }
    return false;
}

static void merge_pools(spvl_resolver *r)
{
    static const SpvStorageClass storage_of_family[] = {[SPVL_FAMILY_PRIVATE] = SpvStorageClassPrivate,
                                                        [SPVL_FAMILY_WORKGROUP] = SpvStorageClassWorkgroup,
                                                        [SPVL_FAMILY_CONSTANT] = SpvStorageClassUniformConstant};
    spvl_module *m = r->m;
    typedef SPVL_VEC(spvl_pool_member) member_list;
    member_list *pools = SPVL_NEW(&m->pass_arena, member_list, r->analysis.objects.count);
    SPVL_EACH (i, r->analysis.objects) {
        const spvl_object *object = &r->analysis.objects.at[i];
        if (!object->is_pooled)
            continue;
        SPVL_PUSH(&m->pass_arena, pools[spvl_pool_of(&r->analysis, i)],
                  (spvl_pool_member){object->root, object->extent});
        SPVL_RECORD(m, object->root, "pooled-variable", "merged %s with the many variables that it is chosen among",
                    spvl_describe(m, object->root));
    }
    SPVL_EACH (i, r->analysis.objects)
        if (pools[i].count)
            spvl_pool_variables(m, storage_of_family[r->analysis.objects.at[i].family], pools[i].at, pools[i].count);
}

static void analyse(spvl_resolver *r)
{
    for (int round = 0;; round++) {
        r->analysis = spvl_analyse_pointers(r->m, round < MOST_POOLING_ROUNDS ? SPVL_FIND_POOLS : SPVL_WHOLE_MODULE);
        if (!r->analysis.has_pools)
            return;
        merge_pools(r);
        r->roots = spvl_find_roots(r->m);
    }
}

/* Without recursion a function has one frame at a time, so its variables can as well be the invocation's. */
static void move_to_private(spvl_module *m, spvl_inst *variable)
{
    SPVL_RECORD(m, variable, "moved-variable", "moved %s to Private storage, where other functions can reach it",
                spvl_describe(m, variable));
    spvl_move_before(&m->sections[SPVL_GLOBALS], variable);
    m->ids.at[variable->id].function = NULL;
    variable->args[0] = SpvStorageClassPrivate;
    variable->type = spvl_pointer_type(m, SpvStorageClassPrivate, spvl_pointee(m, variable->type));
}

static void share_reached_variables(spvl_resolver *r, const spvl_inst *inst)
{
    spvl_module *m = r->m;
    if (inst->op == SpvOpFunctionCall || spvl_is_derived_pointer(m, inst) || spvl_is_debug_inst(m, inst))
        return;
    SPVL_EACH_ID_OPERAND (i, inst) {
        const spvl_inst *pointer = spvl_arg_def(m, inst, i);
        if (!spvl_is_logical_pointer(m, pointer->type) || is_direct(r, pointer->id) ||
            spvl_uses_pointer_as_value(inst, i))
            continue;
        SPVL_EACH_REFERENT (referent, spvl_referents_of(&r->analysis, pointer->id)) {
            spvl_inst *root = spvl_object_root(r, referent->object);
            const spvl_function *owner = root ? spvl_function_of(m, root->id) : NULL;
            if (owner && owner != inst->block->function)
                move_to_private(m, root);
        }
    }
}

/* An access through a pointer from memory may look as if it could go anywhere in the variable. Unless something
 * overruns the variable, the constant accesses have shown how far that is, which lower-memory can no longer tell. */
static void declare_true_extents(spvl_resolver *r)
{
    SPVL_EACH (i, r->analysis.objects) {
        const spvl_object *object = &r->analysis.objects.at[i];
        if (object->root && !object->is_overrun &&
            object->extent > spvl_size_of(r->m, spvl_pointee(r->m, object->root->type)))
            spvl_decorate_with(r->m, object->root->id, SpvDecorationMaxByteOffset, (uint32_t)object->extent);
    }
}

static bool has_kernel_entry_points(const spvl_module *m)
{
    const spvl_inst *entry_points = &m->sections[SPVL_ENTRY_POINTS];
    return entry_points->next == entry_points ? spvl_is_kernel(m)
                                              : entry_points->next->args[0] == SpvExecutionModelKernel;
}

/* Only where the pass runs alone can a function still have callers that are out of sight. */
static void refuse_exported_pointers(spvl_module *m)
{
    SPVL_EACH_FUNCTION (f, m) {
        bool passes_pointers = spvl_holds(m, f->def->type, SPVL_HOLDS_POINTER);
        SPVL_EACH (i, f->params)
            passes_pointers |= spvl_holds(m, f->params.at[i]->type, SPVL_HOLDS_POINTER);
        if (passes_pointers && spvl_linkage_name(m, f->def->id, SpvLinkageTypeExport))
            spvl_fail(m, "unsupported", f->def,
                      "cannot tell what the pointers of the exported function %s refer to; link the module and "
                      "normalize it first",
                      spvl_describe(m, f->def));
    }
}

static void resolve_module(spvl_resolver *r)
{
    refuse_exported_pointers(r->m);
    analyse(r);
    declare_true_extents(r);
    SPVL_EACH_IN_MODULE (inst, r->m)
        share_reached_variables(r, inst);
    spvl_name_objects(r);
    spvl_store_pointers_as_addresses(r->m);
    spvl_rewrite_pointers(r);
}

void spvl_resolve_pointer_phis(spvl_module *m)
{
    spvl_resolver r = {.m = m, .roots = spvl_find_roots(m)};
    if (has_kernel_entry_points(m)) {
        r.analysis = spvl_analyse_pointers(m, SPVL_EACH_FUNCTION_ALONE);
        spvl_name_objects(&r);
        spvl_resolve_within_functions(&r);
    } else if (!m->has_only_plain_pointers && has_work(&r)) {
        resolve_module(&r);
    } else {
        spvl_store_pointers_as_addresses(m);
        return;
    }
    if (m->report->error_count)
        return;
    SPVL_EACH_FUNCTION (f, m)
        spvl_remove_dead_code(m, f);
    spvl_simplify_module(m);
}
