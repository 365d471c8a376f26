/* The walk that gives each pointer its split, and rewrites each instruction that makes or uses one. */
#include "passes/resolve/resolver.h"

#include "core/analysis/call_graph.h"
#include "core/build/parts.h"
#include "core/ir/header.h"
#include "core/ir/layout.h"
#include "core/ir/notes.h"
#include "core/report/report.h"

void spvl_store_pointers_as_addresses(spvl_module *m)
{
    bool has_changed = false;
    SPVL_EACH_IN_LIST (type, &m->sections[SPVL_GLOBALS]) {
        if (type->op != SpvOpTypeStruct && type->op != SpvOpTypePointer && !spvl_is_array(m, type->id))
            continue;
        SPVL_EACH_ID_OPERAND (i, type) {
            if (!spvl_is_logical_pointer(m, type->args[i]))
                continue;
            type->args[i] = spvl_stored_address_type(m);
            has_changed = true;
        }
    }
    SPVL_EACH_IN_LIST (forward, &m->sections[SPVL_GLOBALS])
        if (forward->op == SpvOpTypeForwardPointer && forward->args[1] != SpvStorageClassPhysicalStorageBuffer)
            spvl_remove(forward);
    if (has_changed)
        spvl_forget_layouts(m);
}

static const spvl_referents *set_of(const spvl_resolver *r, spvl_id id)
{
    return spvl_referents_of(&r->analysis, id);
}

static bool is_rewritten_param(const spvl_resolver *r, const spvl_inst *param)
{
    return SPVL_GET(r->splits, param->id) != NULL;
}

static void rewrite_call(spvl_resolver *r, spvl_inst *call)
{
    const spvl_function *callee = spvl_callee(r->m, call);
    SPVL_EACH (i, callee->params)
        if (is_rewritten_param(r, callee->params.at[i]))
            spvl_pack_operand(r, call, i + 1, callee->params.at[i]->id);
    if (!spvl_is_logical_pointer(r->m, call->type)) {
        spvl_dispatch(r, call);
        return;
    }
    SPVL_SET(&r->m->pass_arena, r->analysis.sets, call->id, set_of(r, callee->def->id));
    spvl_unpack(r, call);
}

static void rewrite_pointer_to_integer(spvl_resolver *r, spvl_inst *inst, const spvl_split *pointer)
{
    spvl_module *m = r->m;
    spvl_builder b = spvl_before(m, inst);
    spvl_id address = spvl_address_of(r, &b, pointer);
    if (spvl_op_of(m, inst->type) == SpvOpTypeInt)
        address = spvl_zero_extend(&b, address, inst->type);
    if (spvl_size_of(m, inst->type) == spvl_pointer_size(m))
        address = spvl_reinterpret(&b, address, inst->type);
    if (spvl_op_of(m, inst->type) == SpvOpTypeInt && spvl_size_of(m, inst->type) == spvl_pointer_size(m) &&
        pointer->tag)
        SPVL_SET(&m->pass_arena, r->addresses, address, pointer);
    spvl_replace(m, inst, address);
}

/* A load or extraction that gave a pointer now gives an address, and the old instruction is left to stand for it. */
static void rewrite_pointer_read(spvl_resolver *r, spvl_inst *inst)
{
    spvl_module *m = r->m;
    spvl_inst *read = spvl_clone_inst(m, inst);
    read->type = spvl_stored_address_type(m);
    spvl_insert_before(inst, read);
    spvl_morph(m, inst, SpvOpBitcast, SPVL_OPERANDS(read->id));
    if (read->op == SpvOpLoad)
        spvl_dispatch(r, read);
    spvl_builder b = spvl_before(m, inst);
    spvl_split_address(r, &b, inst, spvl_arg(m, inst, 0));
}

static void rewrite_pointer_result(spvl_resolver *r, spvl_inst *inst)
{
    spvl_builder b = spvl_before(r->m, inst);
    switch (inst->op) {
    case SpvOpSelect:
        spvl_start_choice(r, inst);
        spvl_finish_choice(r, inst);
        break;
    case SpvOpLoad:
    case SpvOpCompositeExtract:
        rewrite_pointer_read(r, inst);
        break;
    case SpvOpGenericCastToPtrExplicit:
        spvl_resolve_space_test(r, inst);
        break;
    case SpvOpConvertUToPtr:
    case SpvOpBitcast:
        spvl_split_address(r, &b, inst,
                           spvl_is_pointer(r->m, spvl_arg_type(r->m, inst, 0))
                               ? spvl_reinterpret(&b, spvl_arg(r->m, inst, 0), spvl_uint_type(r->m, 64))
                               : spvl_arg(r->m, inst, 0));
        break;
    case SpvOpImageTexelPointer:
    case SpvOpVariable:
    case SpvOpUndef:
    case SpvOpConstantNull:
        break;
    default:
        spvl_fail(r->m, "unsupported", inst, "cannot follow a pointer that %s makes",
                  spvl_op_name(r->m, (SpvOp)inst->op));
    }
}

/* Pointers that go into memory or into a composite go there as addresses. */
static void encode_stored_pointers(spvl_resolver *r, spvl_inst *inst)
{
    spvl_module *m = r->m;
    bool has_changed = false;
    SPVL_EACH_ID_OPERAND (i, inst) {
        const spvl_split *pointer = spvl_uses_pointer_as_value(inst, i) ? spvl_split_of(r, inst->args[i]) : NULL;
        if (!pointer)
            continue;
        spvl_builder b = spvl_before(m, inst);
        inst->args[i] = spvl_reinterpret(&b, spvl_address_of(r, &b, pointer), spvl_stored_address_type(m));
        has_changed = true;
    }
    if (has_changed)
        SPVL_RECORD(m, inst, "stored-address", "replaced a pointer in %s by an address of our own making",
                    inst->op == SpvOpStore ? "memory" : "a composite");
}

static bool is_pointer_to_integer(const spvl_inst *inst)
{
    return inst->op == SpvOpConvertPtrToU || inst->op == SpvOpBitcast;
}

static void rewrite(spvl_resolver *r, spvl_inst *inst)
{
    spvl_module *m = r->m;
    const spvl_split *first = spvl_split_of(r, spvl_first_id(m, inst));
    bool gives_pointer = spvl_is_logical_pointer(m, inst->type);
    bool reads_carrier = inst->op == SpvOpCopyObject && first && !gives_pointer;
    if (inst->op == SpvOpPhi || reads_carrier || spvl_is_debug_inst(m, inst) || spvl_resolve_comparison(r, inst))
        return;
    if (inst->op == SpvOpFunctionCall) {
        rewrite_call(r, inst);
    } else if (inst->op == SpvOpReturnValue && first) {
        spvl_pack_operand(r, inst, 0, inst->block->function->def->id);
    } else if (gives_pointer && first && spvl_op_derives_pointer((SpvOp)inst->op)) {
        spvl_split_derived(r, inst);
    } else if (gives_pointer && inst->op != SpvOpVariable) {
        if (!spvl_is_derived_pointer(m, inst))
            rewrite_pointer_result(r, inst);
    } else if (first && is_pointer_to_integer(inst)) {
        rewrite_pointer_to_integer(r, inst, first);
    } else {
        encode_stored_pointers(r, inst);
        if (inst->block)
            spvl_dispatch(r, inst);
    }
}

static void rewrite_signature(spvl_resolver *r, spvl_function *f)
{
    spvl_module *m = r->m;
    bool has_changed = spvl_is_logical_pointer(m, f->def->type);
    if (has_changed)
        f->def->type = spvl_carrier_type(r, set_of(r, f->def->id));
    SPVL_EACH (i, f->params) {
        spvl_inst *param = f->params.at[i];
        if (!spvl_is_logical_pointer(m, param->type) || !spvl_root_has(&r->roots, param->id, SPVL_ROOT_TANGLED))
            continue;
        spvl_unpack(r, param);
        spvl_undecorate(m, param->id, SpvDecorationAliased);
        spvl_undecorate(m, param->id, SpvDecorationRestrict);
        has_changed = true;
    }
    if (!has_changed)
        return;
    spvl_update_function_type(m, f);
    SPVL_RECORD(m, f->def, "offset-signature", "made %s take and return offsets in place of pointers",
                spvl_describe(m, f->def));
}

/* Dispatching cuts blocks up, so the walk goes over a list of the instructions as they were. */
static void rewrite_body(spvl_resolver *r, spvl_function *f)
{
    spvl_module *m = r->m;
    spvl_insts phis = {0}, all = {0};
    SPVL_EACH_IN_FUNCTION (inst, f) {
        if (inst->op == SpvOpPhi && spvl_is_logical_pointer(m, inst->type))
            SPVL_PUSH(&m->pass_arena, phis, inst);
        SPVL_PUSH(&m->pass_arena, all, inst);
    }
    SPVL_EACH (i, phis)
        spvl_start_choice(r, phis.at[i]);
    SPVL_EACH (i, all)
        rewrite(r, all.at[i]);
    SPVL_EACH (i, phis)
        spvl_finish_choice(r, phis.at[i]);
}

/* A constant that held pointers holds numbers now, and may have become an ordinary constant. */
static void settle_constant(spvl_module *m, spvl_inst *global)
{
    if (global->op != SpvOpSpecConstantComposite || spvl_is_decorated(m, global->id))
        return;
    for (uint32_t i = 0; i < global->count; i++)
        if (!spvl_is_constant(m, global->args[i]) && spvl_arg_def(m, global, i)->op != SpvOpUndef)
            return;
    global->op = SpvOpConstantComposite;
}

void spvl_rewrite_pointers(spvl_resolver *r)
{
    SPVL_EACH_IN_LIST (global, &r->m->sections[SPVL_GLOBALS]) {
        if (global->type && global->count)
            rewrite(r, global);
        settle_constant(r->m, global);
    }
    SPVL_EACH_FUNCTION (f, r->m)
        if (f->first)
            rewrite_signature(r, f);
    SPVL_EACH_FUNCTION (f, r->m)
        rewrite_body(r, f);
}
