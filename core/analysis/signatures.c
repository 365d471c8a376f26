#include "core/analysis/signatures.h"

#include "core/ir/header.h"
#include "core/ir/notes.h"
#include "core/ir/opcodes.h"
#include "core/ir/types.h"

static bool has_values(const spvl_module *m, spvl_id type)
{
    return spvl_op_of(m, type) != SpvOpTypeVoid && spvl_op_of(m, type) != SpvOpTypeFunction;
}

static bool is_value(const spvl_module *m, const spvl_inst *def)
{
    return def->type && def->op != SpvOpFunction && has_values(m, def->type);
}

static bool is_int_scalar(const spvl_module *m, spvl_id type)
{
    return spvl_op_of(m, type) == SpvOpTypeInt;
}

static bool takes_pointer(const spvl_module *m, const spvl_inst *inst, uint32_t operand)
{
    return spvl_is_pointer(m, spvl_arg_type(m, inst, operand));
}

static bool is_label_operand(const spvl_inst *inst, uint32_t i)
{
    return inst->op == SpvOpPhi ? i % 2 == 1 : spvl_op_is_branch((SpvOp)inst->op) && (i > 0 || inst->op == SpvOpBranch);
}

/* Enqueued kernels, and the callbacks of some extensions. */
static bool may_name_function(SpvOp op)
{
    if (op > SpvOpPtrDiff)
        return strstr(spvOpcodeString(op), "Cooperative") || strstr(spvOpcodeString(op), "INTEL");
    return (op >= SpvOpEnqueueKernel && op <= SpvOpGetKernelPreferredWorkGroupSizeMultiple) ||
           op == SpvOpGetKernelLocalSizeForSubgroupCount || op == SpvOpGetKernelMaxNumSubgroups;
}

static bool may_be_operand(const spvl_module *m, const spvl_inst *inst, uint32_t i, const spvl_inst *def)
{
    if (is_label_operand(inst, i) || def->op == SpvOpLabel)
        return is_label_operand(inst, i) && def->op == SpvOpLabel;
    if (is_value(m, def) || (i == 0 && (inst->op == SpvOpFunctionCall || inst->op == SpvOpExtInst)))
        return true;
    if (inst->op == SpvOpExtInst)
        return spvl_ext_set_of(m, inst) > SPVL_EXT_OPENCL && def->op != SpvOpExtInstImport;
    if (inst->op == SpvOpFunctionPointerCallINTEL)
        return false;
    if (def->op == SpvOpFunction)
        return may_name_function((SpvOp)inst->op);
    /* The instructions of extensions also take types and strings. */
    return inst->op > SpvOpPtrDiff && def->op != SpvOpExtInstImport;
}

static bool has_operands_of_right_kind(const spvl_module *m, const spvl_inst *inst)
{
    SPVL_EACH_ID_OPERAND (i, inst)
        if (!may_be_operand(m, inst, i, spvl_arg_def(m, inst, i)))
            return false;
    return true;
}

static bool is_valid_chain(const spvl_module *m, const spvl_inst *chain)
{
    if (!takes_pointer(m, chain, 0) || !spvl_are_alike(m, chain->type, spvl_arg_type(m, chain, 0)))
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
             (spvl_width(m, spvl_arg_type(m, chain, i)) < 32 || !spvl_constant_bits(m, chain->args[i], &member) ||
              member >= spvl_member_count(m, type))))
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
    return inst->count > first && spvl_are_alike(m, type, wanted);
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
        if (!spvl_are_alike(m, is_vector ? spvl_scalar_type(m, type) : type, spvl_member_type(m, inst->type, given)))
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
    if (callee->params.count + 1 != call->count || !spvl_are_alike(m, call->type, callee->def->type))
        return false;
    SPVL_EACH (i, callee->params)
        if (!spvl_are_alike(m, spvl_arg_type(m, call, i + 1), callee->params.at[i]->type))
            return false;
    return true;
}

static bool values_match_result(const spvl_module *m, const spvl_inst *inst, uint32_t first, uint32_t step)
{
    for (uint32_t i = first; i < inst->count; i += step)
        if (!spvl_are_alike(m, spvl_arg_type(m, inst, i), inst->type))
            return false;
    return true;
}

/* A scalar of the other width is resized, but a vector must fit. */
static bool can_hold_address(const spvl_module *m, spvl_id type, spvl_id pointer)
{
    uint32_t bits = spvl_width(m, type) * spvl_lanes(m, type);
    if (!spvl_is_int(m, type))
        return spvl_is_pointer(m, type);
    if (spvl_lanes(m, type) == 1)
        return bits == 32 || bits == 64;
    return bits == (spvl_is_logical_pointer(m, pointer) ? 8 * spvl_pointer_size(m) : 64);
}

static bool is_valid_bitcast(const spvl_module *m, const spvl_inst *inst)
{
    spvl_id from = spvl_arg_type(m, inst, 0), to = inst->type;
    if (spvl_is_pointer(m, to))
        return can_hold_address(m, from, to);
    if (spvl_is_pointer(m, from))
        return can_hold_address(m, to, from);
    if (!spvl_is_numeric(m, from) || !spvl_is_numeric(m, to))
        return spvl_op_of(m, from) > SpvOpPtrDiff && spvl_op_of(m, to) > SpvOpPtrDiff;
    return spvl_width(m, from) * spvl_lanes(m, from) == spvl_width(m, to) * spvl_lanes(m, to);
}

/* The ids among an access's optional operands are scopes. */
static bool has_scopes_from(const spvl_module *m, const spvl_inst *inst, uint32_t first)
{
    SPVL_EACH_ID_OPERAND (i, inst)
        if (i >= first &&
            (!is_int_scalar(m, spvl_arg_type(m, inst, i)) || spvl_width(m, spvl_arg_type(m, inst, i)) != 32))
            return false;
    return true;
}

static bool are_int_scalars(const spvl_module *m, const spvl_inst *inst, uint32_t first, uint32_t end)
{
    for (uint32_t i = first; i < end; i++)
        if (!is_int_scalar(m, spvl_arg_type(m, inst, i)))
            return false;
    return true;
}

static bool is_valid_atomic(const spvl_module *m, const spvl_inst *inst)
{
    bool compares = inst->op == SpvOpAtomicCompareExchange || inst->op == SpvOpAtomicCompareExchangeWeak;
    uint32_t first_value = compares ? 4 : 3;
    if (!takes_pointer(m, inst, 0) || !are_int_scalars(m, inst, 1, first_value))
        return false;
    if (inst->op == SpvOpAtomicFlagTestAndSet || inst->op == SpvOpAtomicFlagClear)
        return !inst->type || spvl_op_of(m, inst->type) == SpvOpTypeBool;
    spvl_id type = spvl_accessed_type(m, inst, 0);
    bool only_moves = inst->op <= SpvOpAtomicCompareExchangeWeak;
    bool suits = inst->op > SpvOpAtomicXor ? spvl_is_float(m, type) : is_int_scalar(m, type);
    suits |= only_moves && (spvl_op_of(m, type) == SpvOpTypeFloat || spvl_is_pointer(m, type));
    suits |= inst->op == SpvOpAtomicExchange && spvl_is_float(m, type) && !spvl_is_kernel(m);
    return suits && (!inst->type || values_match_result(m, inst, first_value, 1));
}

static bool suits_image_operand(const spvl_module *m, const spvl_inst *inst, uint32_t i)
{
    spvl_id type = spvl_arg_type(m, inst, i);
    if (i == 0 || inst->op == SpvOpSampledImage)
        return spvl_is_handle(m, type);
    bool takes_offsets = inst->op == SpvOpImageGather || inst->op == SpvOpImageDrefGather;
    return spvl_is_numeric(m, type) || (takes_offsets && spvl_is_array(m, type));
}

static bool is_valid_on_image(const spvl_module *m, const spvl_inst *inst)
{
    SPVL_EACH_ID_OPERAND (i, inst)
        if (!suits_image_operand(m, inst, i))
            return false;
    bool gives_handle = inst->op == SpvOpSampledImage || inst->op == SpvOpImage;
    return !inst->type || (gives_handle ? spvl_is_handle(m, inst->type) : spvl_is_numeric(m, inst->type));
}

static bool is_valid_select(const spvl_module *m, const spvl_inst *inst)
{
    spvl_id condition = spvl_arg_type(m, inst, 0);
    return spvl_is_bool(m, condition) && values_match_result(m, inst, 1, 1) &&
           (spvl_lanes(m, condition) == 1 || spvl_lanes(m, condition) == spvl_lanes(m, inst->type));
}

static bool match_logically(const spvl_module *m, spvl_id a, spvl_id b)
{
    SpvOp op = spvl_op_of(m, a);
    if (spvl_are_alike(m, a, b))
        return true;
    if ((op != SpvOpTypeStruct && op != SpvOpTypeArray) || op != spvl_op_of(m, b) ||
        spvl_member_count(m, a) != spvl_member_count(m, b))
        return false;
    for (uint32_t i = 0; i < (op == SpvOpTypeStruct ? spvl_member_count(m, a) : 1); i++)
        if (!match_logically(m, spvl_member_type(m, a, i), spvl_member_type(m, b, i)))
            return false;
    return true;
}

static bool is_valid_parameter(const spvl_module *m, const spvl_inst *param)
{
    bool is_copied =
        spvl_is_pointer(m, param->type) && spvl_has_param_attribute(m, param->id, SpvFunctionParameterAttributeByVal);
    return is_value(m, param) && (!is_copied || has_values(m, spvl_pointee(m, param->type)));
}

static bool can_initialize(const spvl_module *m, const spvl_inst *value, spvl_id type)
{
    return !value->block && spvl_are_alike(m, value->type, type);
}

static bool is_valid_on_memory(const spvl_module *m, const spvl_inst *inst)
{
    switch (inst->op) {
    case SpvOpVariable:
        return spvl_is_pointer(m, inst->type) && spvl_storage_class(m, inst->type) == inst->args[0] &&
               has_values(m, spvl_pointee(m, inst->type)) &&
               (inst->count == 1 || can_initialize(m, spvl_arg_def(m, inst, 1), spvl_pointee(m, inst->type)));
    case SpvOpCopyMemorySized:
        return takes_pointer(m, inst, 0) && takes_pointer(m, inst, 1) && are_int_scalars(m, inst, 2, 3) &&
               has_scopes_from(m, inst, 3);
    case SpvOpCopyMemory:
        return takes_pointer(m, inst, 0) && takes_pointer(m, inst, 1) && has_scopes_from(m, inst, 2);
    case SpvOpPtrEqual:
    case SpvOpPtrNotEqual:
    case SpvOpPtrDiff:
        return takes_pointer(m, inst, 0) && spvl_are_alike(m, spvl_arg_type(m, inst, 0), spvl_arg_type(m, inst, 1)) &&
               spvl_op_of(m, inst->type) == (inst->op == SpvOpPtrDiff ? SpvOpTypeInt : SpvOpTypeBool);
    case SpvOpSizeOf:
    case SpvOpGenericPtrMemSemantics:
        return takes_pointer(m, inst, 0) && is_int_scalar(m, inst->type) &&
               (inst->op == SpvOpSizeOf || spvl_width(m, inst->type) == 32);
    case SpvOpConvertPtrToU:
        return takes_pointer(m, inst, 0) && is_int_scalar(m, inst->type);
    case SpvOpConvertUToPtr:
        return is_int_scalar(m, spvl_arg_type(m, inst, 0)) && spvl_is_pointer(m, inst->type);
    case SpvOpPtrCastToGeneric:
    case SpvOpGenericCastToPtr:
    case SpvOpGenericCastToPtrExplicit:
        return spvl_is_logical_pointer(m, spvl_arg_type(m, inst, 0)) && spvl_is_logical_pointer(m, inst->type);
    case SpvOpLoad:
        return takes_pointer(m, inst, 0) && is_value(m, inst) && has_scopes_from(m, inst, 1);
    case SpvOpArrayLength:
        return takes_pointer(m, inst, 0) && is_int_scalar(m, inst->type) &&
               inst->args[1] < spvl_member_count(m, spvl_pointee(m, spvl_arg_type(m, inst, 0)));
    case SpvOpControlBarrier:
    case SpvOpMemoryBarrier:
        return are_int_scalars(m, inst, 0, inst->count);
    case SpvOpImageTexelPointer:
        return takes_pointer(m, inst, 0) && spvl_is_pointer(m, inst->type) &&
               spvl_is_int(m, spvl_arg_type(m, inst, 1)) && are_int_scalars(m, inst, 2, 3) &&
               spvl_op_of(m, spvl_pointee(m, spvl_arg_type(m, inst, 0))) == SpvOpTypeImage;
    case SpvOpStore:
        return takes_pointer(m, inst, 0) && has_scopes_from(m, inst, 2);
    case SpvOpLifetimeStart:
    case SpvOpLifetimeStop:
        return takes_pointer(m, inst, 0);
    default:
        if (spvl_op_is_atomic((SpvOp)inst->op))
            return is_valid_atomic(m, inst);
        return spvl_op_is_chain((SpvOp)inst->op) ? is_valid_chain(m, inst) : spvl_is_valid_arithmetic(m, inst);
    }
}

static bool has_operands_of_right_type(const spvl_module *m, const spvl_inst *inst)
{
    switch (inst->op) {
    case SpvOpConstantTrue:
    case SpvOpConstantFalse:
    case SpvOpSpecConstantTrue:
    case SpvOpSpecConstantFalse:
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
    case SpvOpExpectKHR:
        return values_match_result(m, inst, 0, 1);
    case SpvOpCopyLogical:
        return match_logically(m, spvl_arg_type(m, inst, 0), inst->type);
    case SpvOpSelect:
        return is_valid_select(m, inst);
    case SpvOpPhi:
        return is_value(m, inst) && inst->count % 2 == 0 && values_match_result(m, inst, 0, 2);
    case SpvOpConstantNull:
        return is_value(m, inst);
    case SpvOpFunctionParameter:
        return is_valid_parameter(m, inst);
    case SpvOpSwitch:
        return are_int_scalars(m, inst, 0, 1) && spvl_id_flags(inst)[inst->count - 1];
    case SpvOpFunctionCall:
        return is_valid_call(m, inst);
    case SpvOpFunctionPointerCallINTEL:
        return inst->count > 0 && takes_pointer(m, inst, 0);
    case SpvOpConstantFunctionPointerINTEL:
        return spvl_is_pointer(m, inst->type) && spvl_arg_def(m, inst, 0)->op == SpvOpFunction;
    case SpvOpReturn:
        return spvl_op_of(m, inst->block->function->def->type) == SpvOpTypeVoid;
    case SpvOpReturnValue:
        return spvl_are_alike(m, spvl_arg_type(m, inst, 0), inst->block->function->def->type);
    case SpvOpBranchConditional:
        return spvl_op_of(m, spvl_arg_type(m, inst, 0)) == SpvOpTypeBool;
    default:
        if (inst->op >= SpvOpSampledImage && inst->op <= SpvOpImageQuerySamples)
            return is_valid_on_image(m, inst);
        if (inst->op >= SpvOpGroupAsyncCopy && inst->op <= SpvOpGroupSMax)
            return are_int_scalars(m, inst, 0, 1);
        return is_valid_on_memory(m, inst);
    }
}

const char *spvl_signature_problem(spvl_module *m, const spvl_inst *inst)
{
    if (!has_operands_of_right_kind(m, inst))
        return "has an operand of the wrong kind";
    return has_operands_of_right_type(m, inst) ? NULL : "has operands whose types do not fit it";
}
