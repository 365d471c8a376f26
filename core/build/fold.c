#include "core/build/fold.h"

#include "core/ir/header.h"
#include "core/ir/notes.h"

/* How far back an extraction looks through insertions, which keeps a long row of them linear. */
enum { MOST_STEPS_BACK = 64 };

static spvl_id if_of_type(const spvl_module *m, spvl_id value, spvl_id type)
{
    return spvl_type_of(m, value) == type ? value : 0;
}

/* Steps from a composite to the one that its member `*index` was copied from. Returns 0 if there is none. */
static spvl_id source_of_member(spvl_module *m, const spvl_inst *def, uint32_t *index)
{
    if (def->op == SpvOpCompositeInsert && def->args[2] != *index)
        return spvl_arg(m, def, 1);
    if (def->op != SpvOpVectorShuffle || def->args[2 + *index] == UINT32_MAX)
        return 0;
    uint32_t lane = def->args[2 + *index], first_lanes = spvl_lanes(m, spvl_arg_type(m, def, 0));
    *index = lane < first_lanes ? lane : lane - first_lanes;
    return spvl_arg(m, def, lane < first_lanes ? 0 : 1);
}

/* The member, if the composite's definition names it. */
static spvl_id known_member(spvl_module *m, spvl_id composite, uint32_t index)
{
    for (int step = 0; composite && step < MOST_STEPS_BACK; step++) {
        const spvl_inst *def = spvl_def(m, composite);
        if (!spvl_is_composite(m, def->type))
            return 0;
        switch (def->op) {
        case SpvOpUndef:
            return spvl_undef(m, spvl_member_type(m, def->type, index));
        case SpvOpConstantNull:
            return spvl_null(m, spvl_member_type(m, def->type, index));
        case SpvOpConstantComposite:
        case SpvOpSpecConstantComposite:
        case SpvOpCompositeConstruct:
            return def->count == spvl_member_count(m, def->type) ? spvl_arg(m, def, index) : 0;
        case SpvOpCompositeInsert:
            if (def->args[2] == index)
                return def->count == 3 ? spvl_arg(m, def, 0) : 0;
            /* fallthrough */
        default:
            composite = source_of_member(m, def, &index);
        }
    }
    return 0;
}

static spvl_id fold_extract(spvl_module *m, const spvl_inst *inst)
{
    spvl_id value = spvl_arg(m, inst, 0);
    for (uint32_t i = 1; value && i < inst->count; i++)
        value = known_member(m, value, inst->args[i]);
    return if_of_type(m, value, inst->type);
}

/* The composite, if the operands are just its members in order. */
static spvl_id reassembled_composite(const spvl_module *m, const spvl_inst *inst)
{
    spvl_id whole = 0;
    for (uint32_t i = 0; i < inst->count; i++) {
        const spvl_inst *member = spvl_arg_def(m, inst, i);
        if (member->op != SpvOpCompositeExtract || member->count != 2 || member->args[1] != i ||
            (whole && spvl_arg(m, member, 0) != whole))
            return 0;
        whole = spvl_arg(m, member, 0);
    }
    return if_of_type(m, whole, inst->type);
}

static spvl_id fold_construct(spvl_module *m, const spvl_inst *inst)
{
    uint32_t constants = 0, undefined = 0;
    for (uint32_t i = 0; i < inst->count; i++) {
        undefined += spvl_arg_def(m, inst, i)->op == SpvOpUndef;
        constants += spvl_is_constant(m, inst->args[i]);
    }
    if (undefined == inst->count)
        return spvl_undef(m, inst->type);
    if (constants != inst->count || inst->count != spvl_member_count(m, inst->type))
        return reassembled_composite(m, inst);
    spvl_operands members = {0};
    spvl_push_operands(m, &m->pass_arena, &members, inst, 0, inst->count);
    return spvl_intern(m, SpvOpConstantComposite, inst->type, members.at, members.count);
}

/* Reads a numeric constant of at most 64 bits in all. */
static bool packed_constant_bits(spvl_module *m, const spvl_inst *def, uint64_t *bits)
{
    uint32_t lanes = spvl_lanes(m, def->type), width = spvl_width(m, def->type);
    if (lanes == 1)
        return spvl_constant_bits(m, def->id, bits);
    if (lanes * width > 64 || !spvl_is_constant(m, def->id))
        return false;
    *bits = 0;
    for (uint32_t i = 0; i < lanes; i++) {
        uint64_t lane = 0;
        if (!spvl_constant_bits(m, known_member(m, def->id, i), &lane))
            return false;
        *bits |= lane << (i * width);
    }
    return true;
}

static spvl_id packed_constant(spvl_module *m, spvl_id type, uint64_t bits)
{
    uint32_t count = spvl_lanes(m, type);
    spvl_operand lanes[sizeof bits];
    if (count == 1 || count > SPVL_LENGTH(lanes))
        return count == 1 ? spvl_constant(m, type, bits) : 0;
    for (uint32_t i = 0; i < count; i++)
        lanes[i] = spvl_constant(m, spvl_scalar_type(m, type), bits >> (i * spvl_width(m, type)));
    return spvl_intern(m, SpvOpConstantComposite, type, lanes, count);
}

static spvl_id fold_bitcast(spvl_builder *b, const spvl_inst *inst)
{
    spvl_module *m = b->m;
    const spvl_inst *operand = spvl_arg_def(m, inst, 0);
    uint64_t bits = 0;
    if (operand->type == inst->type)
        return operand->id;
    if (operand->op == SpvOpUndef)
        return spvl_undef(m, inst->type);
    bool are_numbers = spvl_is_numeric(m, inst->type) && spvl_is_numeric(m, operand->type);
    if (are_numbers && packed_constant_bits(m, operand, &bits))
        return packed_constant(m, inst->type, bits);
    if (operand->op != SpvOpBitcast || spvl_arg_def(m, operand, 0)->op == SpvOpBitcast)
        return 0;
    bool is_shortcut = are_numbers ? spvl_is_numeric(m, spvl_arg_type(m, operand, 0))
                                   : spvl_is_logical_pointer(m, inst->type) && spvl_is_pointer_cast(m, operand);
    return is_shortcut ? SPVL_BUILD(b, SpvOpBitcast, inst->type, spvl_arg(m, operand, 0)) : 0;
}

static spvl_id fold_select(spvl_builder *b, const spvl_inst *inst)
{
    spvl_module *m = b->m;
    spvl_id condition = spvl_arg(m, inst, 0), if_true = spvl_arg(m, inst, 1), if_false = spvl_arg(m, inst, 2);
    uint64_t known = 0;
    if (spvl_constant_bits(m, condition, &known))
        return if_of_type(m, known ? if_true : if_false, inst->type);
    if (if_true == if_false || spvl_op_of(m, if_false) == SpvOpUndef)
        return if_of_type(m, if_true, inst->type);
    if (spvl_op_of(m, if_true) == SpvOpUndef)
        return if_of_type(m, if_false, inst->type);
    if (spvl_op_of(m, if_true) == SpvOpConstantTrue && spvl_op_of(m, if_false) == SpvOpConstantFalse)
        return condition;
    return 0;
}

/* An undefined operand may be any value, but only a global is sure to be available on its edge. */
static spvl_id fold_phi(spvl_module *m, const spvl_inst *phi)
{
    spvl_id only = 0;
    bool has_undefined = false;
    for (uint32_t i = 0; i < phi->count; i += 2) {
        spvl_id value = spvl_arg(m, phi, i);
        if (spvl_op_of(m, value) == SpvOpUndef)
            has_undefined = true;
        else if (value != phi->id && only && value != only)
            return 0;
        else if (value != phi->id)
            only = value;
    }
    if (!only)
        return spvl_undef(m, phi->type);
    return has_undefined && spvl_block_of(m, only) ? 0 : if_of_type(m, only, phi->type);
}

static spvl_id fold_int_to_pointer(spvl_builder *b, const spvl_inst *inst)
{
    spvl_module *m = b->m;
    const spvl_inst *integer = spvl_arg_def(m, inst, 0);
    if (!spvl_is_logical_pointer(m, inst->type))
        return 0;
    if (integer->op == SpvOpUndef)
        return spvl_undef(m, inst->type);
    if (spvl_constant_equals(m, integer->id, 0))
        return spvl_null(m, inst->type);
    if (integer->op != SpvOpConvertPtrToU || spvl_width(m, integer->type) < 8 * spvl_pointer_size(m) ||
        spvl_storage_class(m, spvl_arg_type(m, integer, 0)) != spvl_storage_class(m, inst->type))
        return 0;
    return spvl_cast_pointer(b, spvl_arg(m, integer, 0), inst->type);
}

static spvl_id fold_pointer_to_int(spvl_builder *b, const spvl_inst *inst)
{
    const spvl_inst *pointer = spvl_arg_def(b->m, inst, 0);
    if (pointer->op == SpvOpConstantNull)
        return spvl_null(b->m, inst->type);
    if (pointer->op != SpvOpConvertUToPtr ||
        spvl_width(b->m, spvl_arg_type(b->m, pointer, 0)) > 8 * spvl_pointer_size(b->m))
        return 0;
    return spvl_zero_extend(b, spvl_arg(b->m, pointer, 0), inst->type);
}

spvl_id spvl_fold(spvl_builder *b, const spvl_inst *inst)
{
    spvl_module *m = b->m;
    /* A frontend may copy a value for no other reason than to decorate it so. */
    if (spvl_find_decoration(m, inst->id, SpvDecorationNonUniform))
        return 0;
    switch (inst->op) {
    case SpvOpCopyObject:
        return if_of_type(m, spvl_arg(m, inst, 0), inst->type);
    case SpvOpCompositeExtract:
        return fold_extract(m, inst);
    case SpvOpCompositeConstruct:
        return fold_construct(m, inst);
    case SpvOpBitcast:
        return fold_bitcast(b, inst);
    case SpvOpSelect:
        return fold_select(b, inst);
    case SpvOpPhi:
        return fold_phi(m, inst);
    case SpvOpConvertUToPtr:
        return fold_int_to_pointer(b, inst);
    case SpvOpConvertPtrToU:
        return fold_pointer_to_int(b, inst);
    default:
        return spvl_fold_arithmetic(b, inst);
    }
}
