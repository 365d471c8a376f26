#include "core/analysis/signatures.h"

#include "core/ir/opcodes.h"
#include "core/ir/types.h"

static bool is_value(const spvl_module *m, const spvl_inst *def)
{
    return def->type && def->op != SpvOpFunction && spvl_op_of(m, def->type) != SpvOpTypeVoid;
}

static bool is_int_scalar(const spvl_module *m, spvl_id type)
{
    return spvl_op_of(m, type) == SpvOpTypeInt;
}

static bool takes_pointer(const spvl_module *m, const spvl_inst *inst, uint32_t operand)
{
    return spvl_is_pointer(m, spvl_arg_type(m, inst, operand));
}

/* Frontends get the types of pointers wrong, and the meaning does not depend on them. */
static bool are_alike(const spvl_module *m, spvl_id a, spvl_id b)
{
    return a == b || (spvl_is_pointer(m, a) && spvl_is_pointer(m, b));
}

static bool is_label_operand(const spvl_inst *inst, uint32_t i)
{
    return inst->op == SpvOpPhi ? i % 2 == 1 : spvl_op_is_branch((SpvOp)inst->op) && (i > 0 || inst->op == SpvOpBranch);
}

static bool has_operands_of_right_kind(const spvl_module *m, const spvl_inst *inst)
{
    bool takes_only_values = inst->op <= SpvOpUnreachable || (inst->op >= SpvOpCopyLogical && inst->op <= SpvOpPtrDiff);
    if (inst->op == SpvOpExtInst)
        takes_only_values = spvl_ext_set_of(m, inst) <= SPVL_EXT_OPENCL;
    SPVL_EACH_ID_OPERAND (i, inst) {
        const spvl_inst *def = spvl_arg_def(m, inst, i);
        if (is_label_operand(inst, i) != (def->op == SpvOpLabel))
            return false;
        bool names_callee = i == 0 && (inst->op == SpvOpFunctionCall || inst->op == SpvOpExtInst);
        if (takes_only_values && !names_callee && def->op != SpvOpLabel && !is_value(m, def))
            return false;
    }
    return true;
}

static bool is_valid_chain(const spvl_module *m, const spvl_inst *chain)
{
    if (!takes_pointer(m, chain, 0) || !spvl_is_pointer(m, chain->type))
        return false;
    spvl_id type = spvl_pointee(m, spvl_arg_type(m, chain, 0));
    for (uint32_t i = 1; i < chain->count; i++) {
        uint64_t member = 0;
        if (!is_int_scalar(m, spvl_arg_type(m, chain, i)))
            return false;
        if (i == 1 && spvl_op_has_element((SpvOp)chain->op))
            continue;
        if (spvl_op_of(m, type) == SpvOpTypeCooperativeMatrixNV)
            return true;
        if (!spvl_is_composite(m, type) ||
            (spvl_op_of(m, type) == SpvOpTypeStruct &&
             (!spvl_constant_bits(m, chain->args[i], &member) || member >= spvl_member_count(m, type))))
            return false;
        type = spvl_member_type(m, type, (uint32_t)member);
    }
    return true;
}

/* Whether the literal indices from `first` lead from `type` to `wanted`. */
static bool leads_to(const spvl_module *m, const spvl_inst *inst, uint32_t first, spvl_id type, spvl_id wanted)
{
    for (uint32_t i = first; i < inst->count; i++) {
        if (spvl_op_of(m, type) > SpvOpTypePipe)
            return true;
        uint32_t count = spvl_member_count(m, type);
        if (inst->args[i] >= count && !(count == 0 && spvl_op_of(m, type) == SpvOpTypeArray))
            return false;
        type = spvl_member_type(m, type, inst->args[i]);
    }
    return inst->count > first && are_alike(m, type, wanted);
}

static bool is_valid_construct(const spvl_module *m, const spvl_inst *inst)
{
    if (!spvl_is_composite(m, inst->type))
        return spvl_op_of(m, inst->type) > SpvOpTypePipe;
    bool is_vector = spvl_op_of(m, inst->type) == SpvOpTypeVector;
    uint32_t expected = spvl_member_count(m, inst->type), given = 0;
    for (uint32_t i = 0; i < inst->count; i++) {
        spvl_id type = spvl_arg_type(m, inst, i);
        if (expected && given >= expected)
            return false;
        if (!expected && spvl_op_of(m, inst->type) == SpvOpTypeStruct)
            return false;
        if (!are_alike(m, is_vector ? spvl_scalar_type(m, type) : type, spvl_member_type(m, inst->type, given)))
            return false;
        given += is_vector ? spvl_lanes(m, type) : 1;
    }
    return given == expected || !expected;
}

static bool is_valid_shuffle(const spvl_module *m, const spvl_inst *inst)
{
    spvl_id first = spvl_arg_type(m, inst, 0), second = spvl_arg_type(m, inst, 1);
    uint32_t available = spvl_lanes(m, first) + spvl_lanes(m, second);
    for (uint32_t i = 2; i < inst->count; i++)
        if (inst->args[i] >= available && inst->args[i] != UINT32_MAX)
            return false;
    spvl_id scalar = spvl_scalar_type(m, inst->type);
    return scalar != inst->type && inst->count == 2 + spvl_lanes(m, inst->type) &&
           spvl_scalar_type(m, first) == scalar && spvl_scalar_type(m, second) == scalar;
}

static bool is_valid_call(const spvl_module *m, const spvl_inst *call)
{
    if (spvl_arg_def(m, call, 0)->op != SpvOpFunction)
        return false;
    const spvl_function *callee = spvl_function_of(m, call->args[0]);
    if (callee->params.count + 1 != call->count || !are_alike(m, call->type, callee->def->type))
        return false;
    SPVL_EACH (i, callee->params)
        if (!are_alike(m, spvl_arg_type(m, call, i + 1), callee->params.at[i]->type))
            return false;
    return true;
}

static bool values_match_result(const spvl_module *m, const spvl_inst *inst, uint32_t first, uint32_t step)
{
    for (uint32_t i = first; i < inst->count; i += step)
        if (!are_alike(m, spvl_arg_type(m, inst, i), inst->type))
            return false;
    return true;
}

/* Whether the operands have the result's lanes, and are all of one of the kinds that `is_kind` accepts. */
static bool is_lanewise(const spvl_module *m, const spvl_inst *inst, bool (*is_kind)(const spvl_module *, spvl_id))
{
    for (uint32_t i = 0; i < inst->count; i++) {
        spvl_id type = spvl_arg_type(m, inst, i);
        if (!is_kind(m, type) || spvl_lanes(m, type) != spvl_lanes(m, inst->type))
            return false;
    }
    return true;
}

static bool has_width(const spvl_module *m, const spvl_inst *inst, uint32_t operand, spvl_id like)
{
    return spvl_width(m, spvl_arg_type(m, inst, operand)) == spvl_width(m, like);
}

static bool is_valid_bitcast(const spvl_module *m, const spvl_inst *inst)
{
    spvl_id from = spvl_arg_type(m, inst, 0), to = inst->type;
    if (spvl_is_pointer(m, from) || spvl_is_pointer(m, to))
        return (spvl_is_pointer(m, from) || spvl_is_int(m, from)) && (spvl_is_pointer(m, to) || spvl_is_int(m, to));
    return spvl_width(m, from) * spvl_lanes(m, from) == spvl_width(m, to) * spvl_lanes(m, to);
}

static bool is_valid_arithmetic(const spvl_module *m, const spvl_inst *inst)
{
    switch (inst->op) {
    case SpvOpIAdd:
    case SpvOpISub:
    case SpvOpIMul:
    case SpvOpUDiv:
    case SpvOpSDiv:
    case SpvOpUMod:
    case SpvOpSRem:
    case SpvOpSMod:
    case SpvOpBitwiseOr:
    case SpvOpBitwiseXor:
    case SpvOpBitwiseAnd:
        if (!has_width(m, inst, 1, inst->type))
            return false;
        /* fallthrough */
    case SpvOpShiftRightLogical:
    case SpvOpShiftRightArithmetic:
    case SpvOpShiftLeftLogical:
    case SpvOpSNegate:
    case SpvOpNot:
        if (!has_width(m, inst, 0, inst->type))
            return false;
        /* fallthrough */
    case SpvOpUConvert:
    case SpvOpSConvert:
        /* Cooperative matrices take part in arithmetic too. */
        return spvl_op_of(m, inst->type) > SpvOpTypePipe ||
               (spvl_is_int(m, inst->type) && is_lanewise(m, inst, spvl_is_int));
    default:
        if (inst->op >= SpvOpLogicalEqual && inst->op <= SpvOpLogicalNot)
            return spvl_is_bool(m, inst->type) && is_lanewise(m, inst, spvl_is_bool);
        if (inst->op >= SpvOpIEqual && inst->op <= SpvOpSLessThanEqual)
            return spvl_is_bool(m, inst->type) && is_lanewise(m, inst, spvl_is_int) &&
                   has_width(m, inst, 0, spvl_arg_type(m, inst, 1));
        return true;
    }
}

static bool is_valid_on_memory(const spvl_module *m, const spvl_inst *inst)
{
    switch (inst->op) {
    case SpvOpVariable:
        return spvl_is_pointer(m, inst->type) && spvl_storage_class(m, inst->type) == inst->args[0] &&
               (inst->count == 1 || are_alike(m, spvl_arg_type(m, inst, 1), spvl_pointee(m, inst->type)));
    case SpvOpCopyMemorySized:
        return takes_pointer(m, inst, 0) && takes_pointer(m, inst, 1) && is_int_scalar(m, spvl_arg_type(m, inst, 2));
    case SpvOpCopyMemory:
    case SpvOpPtrEqual:
    case SpvOpPtrNotEqual:
    case SpvOpPtrDiff:
        return takes_pointer(m, inst, 0) && takes_pointer(m, inst, 1);
    case SpvOpConvertPtrToU:
        return takes_pointer(m, inst, 0) && is_int_scalar(m, inst->type);
    case SpvOpConvertUToPtr:
        return is_int_scalar(m, spvl_arg_type(m, inst, 0)) && spvl_is_pointer(m, inst->type);
    case SpvOpPtrCastToGeneric:
    case SpvOpGenericCastToPtr:
    case SpvOpGenericCastToPtrExplicit:
        return takes_pointer(m, inst, 0) && spvl_is_pointer(m, inst->type);
    case SpvOpLoad:
        return takes_pointer(m, inst, 0) && is_value(m, inst);
    case SpvOpStore:
    case SpvOpArrayLength:
    case SpvOpLifetimeStart:
    case SpvOpLifetimeStop:
        return takes_pointer(m, inst, 0);
    default:
        if (spvl_op_is_atomic((SpvOp)inst->op))
            return takes_pointer(m, inst, 0);
        return spvl_op_is_chain((SpvOp)inst->op) ? is_valid_chain(m, inst) : is_valid_arithmetic(m, inst);
    }
}

static bool has_operands_of_right_type(const spvl_module *m, const spvl_inst *inst)
{
    switch (inst->op) {
    case SpvOpConstantTrue:
    case SpvOpConstantFalse:
        return spvl_op_of(m, inst->type) == SpvOpTypeBool;
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite:
    case SpvOpCompositeConstruct:
        return is_valid_construct(m, inst);
    case SpvOpCompositeExtract:
        return leads_to(m, inst, 1, spvl_arg_type(m, inst, 0), inst->type);
    case SpvOpCompositeInsert:
        return spvl_arg_type(m, inst, 1) == inst->type && leads_to(m, inst, 2, inst->type, spvl_arg_type(m, inst, 0));
    case SpvOpVectorShuffle:
        return is_valid_shuffle(m, inst);
    case SpvOpBitcast:
        return is_valid_bitcast(m, inst);
    case SpvOpCopyObject:
        return values_match_result(m, inst, 0, 1);
    case SpvOpSelect:
        return spvl_is_bool(m, spvl_arg_type(m, inst, 0)) && values_match_result(m, inst, 1, 1);
    case SpvOpPhi:
        return values_match_result(m, inst, 0, 2);
    case SpvOpFunctionCall:
        return is_valid_call(m, inst);
    case SpvOpFunctionPointerCallINTEL:
        return inst->count > 0 && takes_pointer(m, inst, 0);
    case SpvOpConstantFunctionPointerINTEL:
        return spvl_is_pointer(m, inst->type) && spvl_arg_def(m, inst, 0)->op == SpvOpFunction;
    case SpvOpReturn:
        return spvl_op_of(m, inst->block->function->def->type) == SpvOpTypeVoid;
    case SpvOpReturnValue:
        return are_alike(m, spvl_arg_type(m, inst, 0), inst->block->function->def->type);
    case SpvOpBranchConditional:
        return spvl_op_of(m, spvl_arg_type(m, inst, 0)) == SpvOpTypeBool;
    default:
        return is_valid_on_memory(m, inst);
    }
}

const char *spvl_signature_problem(spvl_module *m, const spvl_inst *inst)
{
    if (!has_operands_of_right_kind(m, inst))
        return "has an operand of the wrong kind";
    return has_operands_of_right_type(m, inst) ? NULL : "has operands whose types do not fit it";
}
