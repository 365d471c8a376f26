/* Shorthand that lets a formula read as one. Each macro builds with the `b` that is in scope, lane by lane. */
#pragma once

#include "core/build/builder.h"

#include <spirv/unified1/GLSL.std.450.h>

#define TYPE_OF(x) spvl_type_of(b->m, x)
#define WIDTH_OF(x) spvl_width(b->m, TYPE_OF(x))
/* Constants of the same type as the value `like`. */
#define INT(like, value) spvl_constant(b->m, TYPE_OF(like), (uint64_t)(value))
#define REAL(like, value) spvl_real_constant(b->m, TYPE_OF(like), value)

#define ADD(x, y) SPVL_OP(b, SpvOpIAdd, x, y)
#define SUB(x, y) SPVL_OP(b, SpvOpISub, x, y)
#define MUL(x, y) SPVL_OP(b, SpvOpIMul, x, y)
#define AND(x, y) SPVL_OP(b, SpvOpBitwiseAnd, x, y)
#define OR(x, y) SPVL_OP(b, SpvOpBitwiseOr, x, y)
#define XOR(x, y) SPVL_OP(b, SpvOpBitwiseXor, x, y)
#define SHL(x, y) SPVL_OP(b, SpvOpShiftLeftLogical, x, y)
#define SHR(x, y) SPVL_OP(b, SpvOpShiftRightLogical, x, y)
#define SAR(x, y) SPVL_OP(b, SpvOpShiftRightArithmetic, x, y)
/* With a number on the right. */
#define ADD_K(x, k) spvl_op_constant(b, SpvOpIAdd, x, (uint64_t)(k))
#define AND_K(x, k) spvl_op_constant(b, SpvOpBitwiseAnd, x, (uint64_t)(k))
#define OR_K(x, k) spvl_op_constant(b, SpvOpBitwiseOr, x, (uint64_t)(k))
#define SHL_K(x, k) spvl_op_constant(b, SpvOpShiftLeftLogical, x, (uint64_t)(k))
#define SHR_K(x, k) spvl_op_constant(b, SpvOpShiftRightLogical, x, (uint64_t)(k))
#define SAR_K(x, k) spvl_op_constant(b, SpvOpShiftRightArithmetic, x, (uint64_t)(k))

#define FADD(x, y) SPVL_OP(b, SpvOpFAdd, x, y)
#define FSUB(x, y) SPVL_OP(b, SpvOpFSub, x, y)
#define FMUL(x, y) SPVL_OP(b, SpvOpFMul, x, y)
#define FDIV(x, y) SPVL_OP(b, SpvOpFDiv, x, y)

/* IS(ULessThan, x, y) */
#define IS(test, ...) SPVL_TEST(b, SpvOp##test, __VA_ARGS__)
#define IS_K(test, x, k) spvl_test_constant(b, SpvOp##test, x, (uint64_t)(k))
#define BOTH(x, y) SPVL_OP(b, SpvOpLogicalAnd, x, y)
#define EITHER(x, y) SPVL_OP(b, SpvOpLogicalOr, x, y)
#define SELECT(condition, if_true, if_false) SPVL_SELECT(b, condition, if_true, if_false)
/* GLSL(UMin, x, y), whose result has the type of x. */
#define GLSL(name, ...) spvl_glsl_same_type(b, GLSLstd450##name, SPVL_OPERANDS(__VA_ARGS__))

/* The fields of an IEEE 754 number. */
typedef struct spvl_float_format {
    uint32_t width, fraction_bits;
    int32_t bias;
    uint64_t sign, infinity, quiet_nan, fraction; /* Bit patterns; `infinity` is also the exponent's mask. */
} spvl_float_format;

spvl_float_format spvl_format_of_width(uint32_t width);
#define FORMAT_OF(x) spvl_format_of_width(WIDTH_OF(x))

spvl_id spvl_glsl_same_type(spvl_builder *b, uint32_t instruction, const spvl_operand *operands, uint32_t count);
/* For a half, `value` must be zero, or exact and normal. */
spvl_id spvl_real_constant(spvl_module *m, spvl_id type, double value);
/* Types with as many lanes as the type `shape`. */
spvl_id spvl_uint_like(spvl_module *m, uint32_t width, spvl_id shape);
spvl_id spvl_float_like(spvl_module *m, uint32_t width, spvl_id shape);

/* These keep the number of lanes. The first zero-extends or truncates. */
spvl_id spvl_resize(spvl_builder *b, spvl_id integer, uint32_t width);
spvl_id spvl_resize_signed(spvl_builder *b, spvl_id integer, uint32_t width);
spvl_id spvl_resize_float(spvl_builder *b, spvl_id real, uint32_t width);
spvl_id spvl_bits_of(spvl_builder *b, spvl_id number);
spvl_id spvl_real_from(spvl_builder *b, spvl_id bits);
/* The bits without the sign, which order as the magnitudes do. */
spvl_id spvl_magnitude_bits(spvl_builder *b, spvl_id real);
spvl_id spvl_absolute(spvl_builder *b, spvl_id real);
spvl_id spvl_copy_sign(spvl_builder *b, spvl_id magnitude, spvl_id sign);
/* Lane `index` of a vector. A scalar stands for itself in every lane. */
spvl_id spvl_lane(spvl_builder *b, spvl_id value, uint32_t index);
/* The vector of `count` scalars, or the only one. */
spvl_id spvl_join_lanes(spvl_builder *b, const spvl_operand *lanes, uint32_t count);

/* A loop that tests at its end, in a Kernel module. The first returns the phi that it carries; build the body with `b`.
 */
spvl_inst *spvl_begin_repeat(spvl_builder *b, spvl_id initial);
void spvl_end_repeat(spvl_builder *b, spvl_inst *phi, spvl_id next, spvl_id is_done);
