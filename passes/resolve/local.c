/* A kernel's buffers are parameters, which no other function can name. So while the module is a Kernel module, only
 * choices among a function's own parameters and variables are resolved, and other pointers stay Physical. */
#include "passes/resolve/resolver.h"

#include "core/analysis/cfg.h"
#include "core/build/control.h"
#include "core/ir/layout.h"
#include "core/pointers/path.h"
#include "core/report/report.h"

static bool is_resolvable(const spvl_resolver *r, const spvl_inst *inst)
{
    const spvl_referents *set = spvl_referents_of(&r->analysis, inst->id);
    return spvl_is_logical_pointer(r->m, inst->type) && set && spvl_real_referent_count(set) == set->count;
}

static spvl_id rebuild_in(spvl_resolver *r, spvl_builder *b, const spvl_split *pointer, const spvl_referent *referent)
{
    spvl_module *m = r->m;
    spvl_offset offset = pointer->offset;
    spvl_offset_assume(b, &offset, referent->residue, referent->step);
    spvl_id rebuilt =
        spvl_build_pointer(b, spvl_object_root(r, referent->object)->id, &offset, spvl_pointee(m, pointer->type));
    SpvStorageClass from = spvl_storage_class(m, spvl_type_of(m, rebuilt)), to = spvl_storage_class(m, pointer->type);
    if (from == to)
        return spvl_cast_pointer(b, rebuilt, pointer->type);
    return SPVL_BUILD(b, to == SpvStorageClassGeneric ? SpvOpPtrCastToGeneric : SpvOpGenericCastToPtr, pointer->type,
                      rebuilt);
}

/* For a use that needs the pointer itself, such as a call. */
static void rebuild_operand(spvl_resolver *r, spvl_inst *inst, uint32_t operand, const spvl_split *pointer)
{
    spvl_builder b = spvl_before(r->m, spvl_point_of_use(r->m, inst, operand));
    spvl_id rebuilt = spvl_undef(r->m, pointer->type);
    SPVL_EACH_REFERENT (referent, pointer->set)
        rebuilt = SPVL_SELECT(&b, spvl_has_tag_of(r, &b, pointer->tag, referent->object),
                              rebuild_in(r, &b, pointer, referent), rebuilt);
    inst->args[operand] = rebuilt;
}

static bool is_access(const spvl_inst *inst, uint32_t operand)
{
    return operand == 0 && (inst->op == SpvOpLoad || inst->op == SpvOpStore || spvl_op_is_atomic((SpvOp)inst->op));
}

static void rewrite_uses(spvl_resolver *r, spvl_inst *inst)
{
    bool must_dispatch = false;
    SPVL_EACH_ID_OPERAND (i, inst) {
        const spvl_split *pointer = SPVL_GET(r->splits, spvl_arg(r->m, inst, i));
        if (!pointer || pointer->is_direct || spvl_is_debug_inst(r->m, inst))
            continue;
        if (is_access(inst, i))
            must_dispatch = true;
        else
            rebuild_operand(r, inst, i, pointer);
    }
    if (must_dispatch)
        spvl_dispatch(r, inst);
}

static void rewrite_function(spvl_resolver *r, spvl_function *f)
{
    spvl_module *m = r->m;
    spvl_insts all = {0}, phis = {0};
    SPVL_EACH (i, f->params) {
        const spvl_referents *set = spvl_referents_of(&r->analysis, f->params.at[i]->id);
        if (set)
            spvl_set_split(
                r, f->params.at[i]->id,
                (spvl_split){f->params.at[i]->type, set, r->names[set->at[0].object].tag, .is_direct = true});
    }
    SPVL_EACH_IN_FUNCTION (inst, f)
        if (inst->op == SpvOpPhi)
            SPVL_PUSH(&m->pass_arena, phis, inst);
        else
            SPVL_PUSH(&m->pass_arena, all, inst);
    SPVL_EACH (i, phis)
        if (is_resolvable(r, phis.at[i]))
            spvl_start_choice(r, phis.at[i]);
    SPVL_EACH (i, all) {
        spvl_inst *inst = all.at[i];
        if (!is_resolvable(r, inst)) {
            rewrite_uses(r, inst);
        } else if (inst->op == SpvOpSelect) {
            spvl_start_choice(r, inst);
            spvl_finish_choice(r, inst);
        } else if (inst->op != SpvOpImageTexelPointer) {
            spvl_split_derived(r, inst);
        }
    }
    SPVL_EACH (i, phis) {
        if (SPVL_GET(r->splits, phis.at[i]->id))
            spvl_finish_choice(r, phis.at[i]);
        else
            rewrite_uses(r, phis.at[i]);
    }
}

void spvl_resolve_within_functions(spvl_resolver *r)
{
    SPVL_EACH_IN_LIST (global, &r->m->sections[SPVL_GLOBALS])
        if (spvl_is_derived_pointer(r->m, global) && is_resolvable(r, global))
            spvl_split_derived(r, global);
    SPVL_EACH_FUNCTION (f, r->m)
        rewrite_function(r, f);
}
