#include "core/ir/opcodes.h"

#include "core/ir/types.h"

static bool within(SpvOp op, SpvOp first, SpvOp last)
{
    return op >= first && op <= last;
}

spvl_ext_set spvl_ext_set_named(const char *name)
{
    if (strcmp(name, "GLSL.std.450") == 0)
        return SPVL_EXT_GLSL;
    if (strcmp(name, "OpenCL.std") == 0)
        return SPVL_EXT_OPENCL;
    if (strcmp(name, "OpenCL.DebugInfo.100") == 0 || strcmp(name, "DebugInfo") == 0)
        return SPVL_EXT_OPENCL_DEBUG;
    if (strcmp(name, "NonSemantic.Shader.DebugInfo.100") == 0)
        return SPVL_EXT_SHADER_DEBUG;
    return strstr(name, "NonSemantic.") == name ? SPVL_EXT_NON_SEMANTIC : SPVL_EXT_OTHER;
}

spvl_ext_set spvl_ext_set_of(const spvl_module *m, const spvl_inst *inst)
{
    return inst->op == SpvOpExtInst ? spvl_ext_set_named(spvl_string_arg(spvl_arg_def(m, inst, 0), 0)) : SPVL_EXT_NONE;
}

bool spvl_op_is_type(SpvOp op)
{
    if (op <= SpvOpPtrDiff)
        return within(op, SpvOpTypeVoid, SpvOpTypePipe) || op == SpvOpTypePipeStorage || op == SpvOpTypeNamedBarrier;
    /* Going by name takes in the types of extensions that are newer than this code. */
    return strncmp(spvOpcodeString(op), "Type", strlen("Type")) == 0;
}

bool spvl_op_is_constant(SpvOp op)
{
    if (op <= SpvOpPtrDiff)
        return within(op, SpvOpConstantTrue, SpvOpSpecConstantComposite) || op == SpvOpConstantPipeStorage;
    return strstr(spvOpcodeString(op), "Constant") != NULL;
}

bool spvl_op_is_terminator(SpvOp op)
{
    return within(op, SpvOpBranch, SpvOpUnreachable) || op == SpvOpTerminateInvocation ||
           op == SpvOpIgnoreIntersectionKHR || op == SpvOpTerminateRayKHR || op == SpvOpEmitMeshTasksEXT;
}

bool spvl_op_is_atomic(SpvOp op)
{
    return within(op, SpvOpAtomicLoad, SpvOpAtomicXor) || op == SpvOpAtomicFlagTestAndSet ||
           op == SpvOpAtomicFlagClear || op == SpvOpAtomicFAddEXT || op == SpvOpAtomicFMinEXT ||
           op == SpvOpAtomicFMaxEXT;
}

bool spvl_may_have_atomics(const spvl_module *m)
{
    return spvl_may_have_any(m, SpvOpAtomicLoad, SpvOpAtomicXor) ||
           spvl_may_have_any(m, SpvOpAtomicFlagTestAndSet, SpvOpAtomicFlagClear) ||
           spvl_may_have_any(m, SpvOpAtomicFMinEXT, SpvOpAtomicFMaxEXT) || spvl_may_have(m, SpvOpAtomicFAddEXT);
}

bool spvl_op_is_collective(SpvOp op)
{
    return op == SpvOpControlBarrier || within(op, SpvOpGroupAsyncCopy, SpvOpGroupSMax) ||
           within(op, SpvOpGroupNonUniformElect, SpvOpGroupNonUniformQuadSwap) ||
           within(op, SpvOpSubgroupBallotKHR, SpvOpSubgroupReadInvocationKHR);
}

static bool has_pointer_argument(const spvl_module *m, const spvl_inst *inst)
{
    SPVL_EACH_ID_OPERAND (i, inst)
        if (spvl_is_pointer(m, spvl_arg_type(m, inst, i)))
            return true;
    return false;
}

bool spvl_is_pure(const spvl_module *m, const spvl_inst *inst)
{
    SpvOp op = (SpvOp)inst->op;
    if (within(op, SpvOpImage, SpvOpFwidthCoarse))
        return true;
    if (op == SpvOpLoad)
        return !(inst->count > 1 && inst->args[1] & SpvMemoryAccessVolatileMask);
    if (op == SpvOpExtInst) {
        spvl_ext_set set = spvl_ext_set_of(m, inst);
        return (set == SPVL_EXT_GLSL || set == SPVL_EXT_OPENCL) && !has_pointer_argument(m, inst);
    }
    return within(op, SpvOpAccessChain, SpvOpInBoundsPtrAccessChain) ||
           within(op, SpvOpVectorExtractDynamic, SpvOpImageRead) || within(op, SpvOpCopyLogical, SpvOpPtrDiff) ||
           op == SpvOpPhi || op == SpvOpUndef || op == SpvOpImageTexelPointer || op == SpvOpSizeOf;
}

bool spvl_is_handle_step(const spvl_module *m, const spvl_inst *inst)
{
    enum { MOST_STEPS = 4 };
    for (int step = 0; step < MOST_STEPS; step++, inst = spvl_arg_def(m, inst, 0))
        if (inst->op != SpvOpSampledImage && inst->op != SpvOpImage &&
            (inst->op != SpvOpCopyObject || !spvl_is_handle(m, inst->type)))
            return (inst->op == SpvOpLoad && spvl_is_handle(m, inst->type)) ||
                   (step > 0 && inst->op == SpvOpFunctionParameter);
    return false;
}

static spvl_memory_access read_memory_access(const spvl_module *m, const spvl_inst *inst, uint32_t *at)
{
    spvl_memory_access access = {0};
    if (*at >= inst->count)
        return access;
    uint32_t mask = inst->args[(*at)++];
    if (mask & SpvMemoryAccessAlignedMask)
        access.alignment = inst->args[(*at)++];
    if (mask & SpvMemoryAccessMakePointerAvailableMask)
        access.available_scope = spvl_arg(m, inst, (*at)++);
    if (mask & SpvMemoryAccessMakePointerVisibleMask)
        access.visible_scope = spvl_arg(m, inst, (*at)++);
    /* The alias scopes of SPV_INTEL_memory_access_aliasing are hints, which we pass over. */
    *at += !!(mask & SpvMemoryAccessAliasScopeINTELMaskMask) + !!(mask & SpvMemoryAccessNoAliasINTELMaskMask);
    access.mask =
        mask & (SpvMemoryAccessVolatileMask | SpvMemoryAccessNontemporalMask | SpvMemoryAccessNonPrivatePointerMask);
    return access;
}

spvl_memory_access spvl_memory_access_of(const spvl_module *m, const spvl_inst *inst, uint32_t pointer)
{
    if (!within((SpvOp)inst->op, SpvOpLoad, SpvOpCopyMemorySized))
        return (spvl_memory_access){0};
    uint32_t at = inst->op == SpvOpLoad ? 1 : inst->op == SpvOpCopyMemorySized ? 3 : 2;
    spvl_memory_access first = read_memory_access(m, inst, &at);
    return pointer == 1 && at < inst->count ? read_memory_access(m, inst, &at) : first;
}

spvl_id spvl_accessed_type(const spvl_module *m, const spvl_inst *inst, uint32_t operand)
{
    switch (inst->op) {
    case SpvOpStore:
        return spvl_arg_type(m, inst, 1);
    case SpvOpAtomicStore:
        return spvl_arg_type(m, inst, 3);
    case SpvOpAtomicFlagTestAndSet:
    case SpvOpAtomicFlagClear:
        break;
    default:
        if (inst->op == SpvOpLoad || spvl_op_is_atomic((SpvOp)inst->op))
            return inst->type;
    }
    return spvl_pointee(m, spvl_arg_type(m, inst, operand));
}
