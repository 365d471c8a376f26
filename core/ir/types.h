/* Making types and constants, which are interned, and asking about them. */
#pragma once

#include "core/ir/module.h"
#include "core/support/numbers.h"

enum { SPVL_WORD_SIZE = 4, SPVL_MOST_LANES = 16 };

/* Finds or adds the undecorated type or constant. */
spvl_id spvl_intern(spvl_module *m, SpvOp op, spvl_id type, const spvl_operand *operands, uint32_t count);
/* Makes an existing global the one that spvl_intern finds, unless it has an equal already. Returns the one found. */
spvl_id spvl_intern_existing(spvl_module *m, spvl_inst *global);
/* Adds a global that equals no other, and so may be decorated. */
spvl_inst *spvl_add_global(spvl_module *m, SpvOp op, spvl_id type, const spvl_operand *operands, uint32_t count);
/* A module-scope variable. `initializer` may be 0. */
spvl_inst *spvl_add_global_variable(spvl_module *m, SpvStorageClass storage, spvl_id pointee, spvl_id initializer);
spvl_inst *spvl_add_local_variable(spvl_module *m, spvl_function *f, spvl_id pointee);

/* ---- Types ---- */

spvl_id spvl_void_type(spvl_module *m);
spvl_id spvl_bool_type(spvl_module *m);
spvl_id spvl_uint_type(spvl_module *m, uint32_t width);
spvl_id spvl_float_type(spvl_module *m, uint32_t width);
/* One lane gives the scalar itself. */
spvl_id spvl_vector_type(spvl_module *m, spvl_id scalar, uint32_t lanes);
/* `scalar`, in as many lanes as `shape` has. */
spvl_id spvl_type_shaped_like(spvl_module *m, spvl_id scalar, spvl_id shape);
spvl_id spvl_array_type(spvl_module *m, spvl_id element, uint32_t length);
spvl_id spvl_pointer_type(spvl_module *m, SpvStorageClass storage, spvl_id pointee);
/* A struct of one array, which gets this stride. `kind` is Block or BufferBlock. */
spvl_id spvl_add_block_of(spvl_module *m, spvl_id array, uint32_t stride, SpvDecoration kind);
/* A storage buffer of any number of words, as yet without a binding. */
spvl_id spvl_add_word_buffer(spvl_module *m);
/* Gives `f` the function type that its result and parameters now call for. */
void spvl_update_function_type(spvl_module *m, spvl_function *f);

/* After types were replaced (spvl_replace): gives every value its new type, and merges the types that became equal. */
void spvl_follow_replaced_types(spvl_module *m);

static inline bool spvl_is_pointer(const spvl_module *m, spvl_id type)
{
    return spvl_op_of(m, type) == SpvOpTypePointer;
}

static inline SpvStorageClass spvl_storage_class(const spvl_module *m, spvl_id pointer_type)
{
    return (SpvStorageClass)spvl_def(m, pointer_type)->args[0];
}

/* A PhysicalStorageBuffer pointer is ordinary data to Vulkan. Every other pointer is bound by the Logical rules. */
static inline bool spvl_is_logical_pointer(const spvl_module *m, spvl_id type)
{
    return spvl_is_pointer(m, type) && spvl_storage_class(m, type) != SpvStorageClassPhysicalStorageBuffer;
}

/* Frontends get the types of pointers wrong, and the meaning depends only on whether they are device addresses. */
static inline bool spvl_are_alike(const spvl_module *m, spvl_id a, spvl_id b)
{
    return a == b || (spvl_is_pointer(m, a) && spvl_is_pointer(m, b) &&
                      spvl_is_logical_pointer(m, a) == spvl_is_logical_pointer(m, b));
}

static inline spvl_id spvl_pointee(const spvl_module *m, spvl_id pointer_type)
{
    return spvl_arg(m, spvl_def(m, pointer_type), 1);
}

static inline uint32_t spvl_lanes(const spvl_module *m, spvl_id type)
{
    return spvl_op_of(m, type) == SpvOpTypeVector ? spvl_def(m, type)->args[1] : 1;
}

/* A vector's component, or the type itself. */
static inline spvl_id spvl_scalar_type(const spvl_module *m, spvl_id type)
{
    return spvl_op_of(m, type) == SpvOpTypeVector ? spvl_arg(m, spvl_def(m, type), 0) : type;
}

/* These three look through vectors. */
static inline bool spvl_is_int(const spvl_module *m, spvl_id type)
{
    return spvl_op_of(m, spvl_scalar_type(m, type)) == SpvOpTypeInt;
}

static inline bool spvl_is_float(const spvl_module *m, spvl_id type)
{
    return spvl_op_of(m, spvl_scalar_type(m, type)) == SpvOpTypeFloat;
}

static inline bool spvl_is_bool(const spvl_module *m, spvl_id type)
{
    return spvl_op_of(m, spvl_scalar_type(m, type)) == SpvOpTypeBool;
}

static inline bool spvl_is_numeric(const spvl_module *m, spvl_id type)
{
    return spvl_is_int(m, type) || spvl_is_float(m, type);
}

/* The bits in each lane of a numeric type; 0 for any other. */
static inline uint32_t spvl_width(const spvl_module *m, spvl_id type)
{
    return spvl_is_numeric(m, type) ? spvl_def(m, spvl_scalar_type(m, type))->args[0] : 0;
}

static inline bool spvl_is_int_of_width(const spvl_module *m, spvl_id type, uint32_t width)
{
    return spvl_is_int(m, type) && spvl_width(m, type) == width;
}

static inline bool spvl_is_array(const spvl_module *m, spvl_id type)
{
    return spvl_op_of(m, type) == SpvOpTypeArray || spvl_op_of(m, type) == SpvOpTypeRuntimeArray;
}

static inline bool spvl_is_aggregate(const spvl_module *m, spvl_id type)
{
    return spvl_is_array(m, type) || spvl_op_of(m, type) == SpvOpTypeStruct || spvl_op_of(m, type) == SpvOpTypeMatrix;
}

static inline bool spvl_is_composite(const spvl_module *m, spvl_id type)
{
    return spvl_is_aggregate(m, type) || spvl_op_of(m, type) == SpvOpTypeVector;
}

/* An image, sampler or acceleration structure. */
bool spvl_is_handle(const spvl_module *m, spvl_id type);
bool spvl_may_have_handles(const spvl_module *m);
bool spvl_is_block(const spvl_module *m, spvl_id type);
/* An interface variable's array of Block structs, each of which is a buffer of its own. */
bool spvl_is_buffer_array(const spvl_module *m, spvl_id type);
/* 0 for a type without members, or whose length is not fixed yet. */
uint32_t spvl_member_count(const spvl_module *m, spvl_id type);
spvl_id spvl_member_type(const spvl_module *m, spvl_id composite, uint32_t index);

/* ---- Constants ---- */

/* The numeric or bool constant with these bits, in every lane if `type` is a vector. */
spvl_id spvl_constant(spvl_module *m, spvl_id type, uint64_t bits);
spvl_id spvl_u32(spvl_module *m, uint32_t value);
/* Zero, of any type. */
spvl_id spvl_null(spvl_module *m, spvl_id type);
spvl_id spvl_undef(spvl_module *m, spvl_id type);
spvl_id spvl_add_spec_constant(spvl_module *m, uint32_t spec_id, uint32_t default_value);

/* Whether `id` has a value that is known now, as a specialization constant's is not. */
bool spvl_is_constant(const spvl_module *m, spvl_id id);
/* Reads a scalar constant, zero-extended. Returns false for anything else. */
static inline bool spvl_constant_bits(const spvl_module *m, spvl_id id, uint64_t *bits)
{
    const spvl_inst *def = spvl_def(m, id);
    if (def->op < SpvOpConstantTrue || def->op > SpvOpConstant)
        return false;
    if (def->op != SpvOpConstant)
        *bits = def->op == SpvOpConstantTrue;
    else
        *bits = spvl_low_bits(def->count > 1 ? def->args[0] | (uint64_t)def->args[1] << 32 : def->args[0],
                              spvl_def(m, def->type)->args[0]);
    return true;
}
/* Reads a scalar integer constant, sign-extended. */
bool spvl_constant_signed(const spvl_module *m, spvl_id id, int64_t *value);
bool spvl_constant_equals(const spvl_module *m, spvl_id id, uint64_t bits);
