/* Making instructions at a cursor. Whatever can be folded (fold.h) is, so a result may be an existing value. */
#pragma once

#include "core/ir/opcodes.h"
#include "core/ir/types.h"

typedef struct spvl_builder {
    spvl_module *m;
    spvl_inst *before; /* NULL makes a dry run: nothing is emitted, and each new value is undefined. */
    uint32_t origin;
} spvl_builder;

/* New instructions go before `inst`, and take its origin. Among the globals they are specialization constants. */
static inline spvl_builder spvl_before(spvl_module *m, spvl_inst *inst)
{
    return (spvl_builder){m, inst, inst->origin};
}

/* The first place where the value of `inst` can be used. */
spvl_builder spvl_after(spvl_module *m, spvl_inst *inst);

static inline spvl_builder spvl_at_start(spvl_module *m, const spvl_block *block, uint32_t origin)
{
    return (spvl_builder){m, spvl_first_non_phi(block), origin};
}

/* For filling a block that has no terminator yet. */
static inline spvl_builder spvl_at_end(spvl_module *m, spvl_block *block, uint32_t origin)
{
    return (spvl_builder){m, &block->label, origin};
}

/* Never folds, and must not be a dry run. The instruction has a result if it has a type. */
spvl_inst *spvl_emit(spvl_builder *b, SpvOp op, spvl_id type, const spvl_operand *operands, uint32_t count);
spvl_id spvl_build(spvl_builder *b, SpvOp op, spvl_id type, const spvl_operand *operands, uint32_t count);
spvl_id spvl_build_same_type(spvl_builder *b, SpvOp op, const spvl_operand *operands, uint32_t count);
spvl_id spvl_build_test(spvl_builder *b, SpvOp op, const spvl_operand *operands, uint32_t count);
spvl_id spvl_build_select(spvl_builder *b, const spvl_operand *operands, uint32_t count);
spvl_id spvl_build_glsl(spvl_builder *b, uint32_t instruction, spvl_id type, const spvl_operand *operands,
                        uint32_t count);

/* Operands of these macros are evaluated left to right, so they may build values themselves. The arguments of a plain
 * function are not, and compilers differ: never build two of those in one call. */
#define SPVL_EMIT(b, op, type, ...) spvl_emit(b, op, type, SPVL_OPERANDS(__VA_ARGS__))
#define SPVL_BUILD(b, op, type, ...) spvl_build(b, op, type, SPVL_OPERANDS(__VA_ARGS__))
/* The result has the type of the first operand. */
#define SPVL_OP(b, op, ...) spvl_build_same_type(b, op, SPVL_OPERANDS(__VA_ARGS__))
/* The result is a bool for each lane of the first operand. */
#define SPVL_TEST(b, op, ...) spvl_build_test(b, op, SPVL_OPERANDS(__VA_ARGS__))
#define SPVL_SELECT(b, condition, if_true, if_false) spvl_build_select(b, SPVL_OPERANDS(condition, if_true, if_false))
#define SPVL_GLSL(b, instruction, type, ...) spvl_build_glsl(b, instruction, type, SPVL_OPERANDS(__VA_ARGS__))

/* `value` op a constant of the same type. */
spvl_id spvl_op_constant(spvl_builder *b, SpvOp op, spvl_id value, uint64_t constant);
spvl_id spvl_test_constant(spvl_builder *b, SpvOp op, spvl_id value, uint64_t constant);
spvl_id spvl_extract(spvl_builder *b, spvl_id composite, uint32_t index);
/* `scalar` in each lane of a vector with as many as `shape`. */
spvl_id spvl_splat(spvl_builder *b, spvl_id scalar, spvl_id shape);
/* These truncate if `type` is narrower. */
spvl_id spvl_zero_extend(spvl_builder *b, spvl_id value, spvl_id type);
spvl_id spvl_sign_extend_to(spvl_builder *b, spvl_id value, spvl_id type);
/* The same pointer with another pointer type. */
spvl_id spvl_cast_pointer(spvl_builder *b, spvl_id pointer, spvl_id type);
/* A value as one of `type`, which is alike its own (spvl_are_alike). */
spvl_id spvl_conform(spvl_builder *b, spvl_id value, spvl_id type);
/* The same pointer, in its own storage class, as one to `pointee`. */
spvl_id spvl_point_at(spvl_builder *b, spvl_id pointer, spvl_id pointee);
/* A pointer to `pointee` that is `index` elements of type `element` past `pointer`. */
spvl_id spvl_step_pointer(spvl_builder *b, spvl_id pointer, spvl_id element, spvl_id index, spvl_id pointee);

spvl_id spvl_load(spvl_builder *b, spvl_id pointer, spvl_memory_access access);
void spvl_store(spvl_builder *b, spvl_id pointer, spvl_id value, spvl_memory_access access);
#define SPVL_PLAIN_ACCESS ((spvl_memory_access){0})
