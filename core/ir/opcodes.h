/* Families of instructions. */
#pragma once

#include "core/ir/types.h"

typedef enum spvl_ext_set {
    SPVL_EXT_NONE, /* Not an extended instruction. */
    SPVL_EXT_GLSL,
    SPVL_EXT_OPENCL,
    SPVL_EXT_OPENCL_DEBUG, /* OpenCL.DebugInfo.100 and its predecessor. */
    SPVL_EXT_SHADER_DEBUG, /* NonSemantic.Shader.DebugInfo.100 */
    SPVL_EXT_NON_SEMANTIC, /* Any other NonSemantic set. */
    SPVL_EXT_OTHER
} spvl_ext_set;

/* An OpExtInst's operands are its set, its number, then these. */
enum { SPVL_EXT_FIRST_ARG = 2 };

spvl_ext_set spvl_ext_set_named(const char *name);
spvl_ext_set spvl_ext_set_of(const spvl_module *m, const spvl_inst *inst);

/* A debug instruction's operands are not uses: they keep nothing alive and stop no rewrite. */
static inline bool spvl_is_debug_inst(const spvl_module *m, const spvl_inst *inst)
{
    if (inst->op != SpvOpExtInst)
        return false;
    spvl_ext_set set = spvl_ext_set_of(m, inst);
    return set == SPVL_EXT_OPENCL_DEBUG || set == SPVL_EXT_SHADER_DEBUG;
}

bool spvl_op_is_type(SpvOp op);
/* Constants and specialization constants, but not the operations on them. */
bool spvl_op_is_constant(SpvOp op);
bool spvl_op_is_terminator(SpvOp op);
/* Every atomic takes its pointer first, then its scope and semantics. */
bool spvl_op_is_atomic(SpvOp op);
bool spvl_may_have_atomics(const spvl_module *m);
/* An operation in which several invocations take part. */
bool spvl_op_is_collective(SpvOp op);
/* Whether the instruction does nothing but compute its result. */
bool spvl_is_pure(const spvl_module *m, const spvl_inst *inst);

static inline bool spvl_op_is_branch(SpvOp op)
{
    return op == SpvOpBranch || op == SpvOpBranchConditional || op == SpvOpSwitch;
}

static inline bool spvl_op_is_return(SpvOp op)
{
    return op == SpvOpReturn || op == SpvOpReturnValue;
}

/* Each unsigned ordering of integers is followed by its signed twin. */
static inline bool spvl_op_is_signed_ordering(SpvOp op)
{
    return op >= SpvOpUGreaterThan && op <= SpvOpSLessThanEqual && (op - SpvOpUGreaterThan) % 2 == 1;
}

/* A chain whose first index steps the base pointer itself. */
static inline bool spvl_op_has_element(SpvOp op)
{
    return op == SpvOpPtrAccessChain || op == SpvOpInBoundsPtrAccessChain;
}

static inline bool spvl_op_is_chain(SpvOp op)
{
    return op == SpvOpAccessChain || op == SpvOpInBoundsAccessChain || spvl_op_has_element(op);
}

static inline bool spvl_op_may_cast_pointer(SpvOp op)
{
    return op == SpvOpBitcast || op == SpvOpCopyObject || op == SpvOpPtrCastToGeneric || op == SpvOpGenericCastToPtr;
}

static inline bool spvl_op_derives_pointer(SpvOp op)
{
    return spvl_op_is_chain(op) || spvl_op_may_cast_pointer(op);
}

static inline bool spvl_op_is_copy(SpvOp op)
{
    return op == SpvOpCopyMemory || op == SpvOpCopyMemorySized;
}

/* Whether `inst` gives the logical pointer that is its first operand another type, and nothing else. */
static inline bool spvl_is_pointer_cast(const spvl_module *m, const spvl_inst *inst)
{
    return spvl_op_may_cast_pointer((SpvOp)inst->op) && spvl_is_logical_pointer(m, inst->type) &&
           spvl_is_logical_pointer(m, spvl_arg_type(m, inst, 0));
}

/* Whether `inst` is a logical pointer at some distance from the one that is its first operand. */
static inline bool spvl_is_derived_pointer(const spvl_module *m, const spvl_inst *inst)
{
    if (spvl_op_is_chain((SpvOp)inst->op))
        return spvl_is_logical_pointer(m, spvl_arg_type(m, inst, 0));
    return spvl_is_pointer_cast(m, inst);
}

/* Whether `inst` broadcasts from an invocation that is chosen at run time. */
static inline bool spvl_is_dynamic_broadcast(const spvl_module *m, const spvl_inst *inst)
{
    return (inst->op == SpvOpGroupNonUniformBroadcast || inst->op == SpvOpGroupNonUniformQuadBroadcast) &&
           (spvl_arg_def(m, inst, 2)->block || spvl_arg_def(m, inst, 2)->op == SpvOpFunctionParameter);
}

/* Whether `inst` loads an image or sampler, or makes one of a loaded one, in at most a few steps. */
bool spvl_is_handle_step(const spvl_module *m, const spvl_inst *inst);

/* The memory operands of a load, store or copy. */
typedef struct spvl_memory_access {
    uint32_t mask;
    uint32_t alignment; /* 0 if not given. */
    spvl_id available_scope, visible_scope;
} spvl_memory_access;

/* `pointer` is 0, or 1 for the source of a copy. An instruction of any other kind has none. */
spvl_memory_access spvl_memory_access_of(const spvl_module *m, const spvl_inst *inst, uint32_t pointer);
/* The type that a load, store or atomic moves; for any other use of the pointer operand, its pointee. */
spvl_id spvl_accessed_type(const spvl_module *m, const spvl_inst *inst, uint32_t operand);
