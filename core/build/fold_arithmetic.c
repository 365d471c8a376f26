#include "core/build/fold.h"

#include "core/ir/notes.h"
#include "core/support/numbers.h"

static bool evaluate_comparison(SpvOp op, uint64_t x, uint64_t y, uint32_t width)
{
    int64_t sx = spvl_sign_extend(x, width), sy = spvl_sign_extend(y, width);
    switch (op) {
    case SpvOpIEqual:
        return x == y;
    case SpvOpINotEqual:
        return x != y;
    case SpvOpUGreaterThan:
        return x > y;
    case SpvOpSGreaterThan:
        return sx > sy;
    case SpvOpUGreaterThanEqual:
        return x >= y;
    case SpvOpSGreaterThanEqual:
        return sx >= sy;
    case SpvOpULessThan:
        return x < y;
    case SpvOpSLessThan:
        return sx < sy;
    case SpvOpULessThanEqual:
        return x <= y;
    default:
        return sx <= sy;
    }
}

static bool is_comparison(SpvOp op)
{
    return op >= SpvOpIEqual && op <= SpvOpSLessThanEqual;
}

/* Returns false if the operation is not one of these, or its result is undefined. */
static bool evaluate(SpvOp op, uint64_t x, uint64_t y, uint32_t width, uint64_t *result)
{
    int64_t sx = spvl_sign_extend(x, width), sy = spvl_sign_extend(y, width);
    switch (op) {
    case SpvOpIAdd:
        return *result = x + y, true;
    case SpvOpISub:
        return *result = x - y, true;
    case SpvOpIMul:
        return *result = x * y, true;
    case SpvOpUDiv:
        return y != 0 && (*result = x / y, true);
    case SpvOpUMod:
        return y != 0 && (*result = x % y, true);
    case SpvOpSDiv:
        return sy != 0 && sy != -1 && (*result = (uint64_t)(sx / sy), true);
    case SpvOpShiftLeftLogical:
        return y < width && (*result = x << y, true);
    case SpvOpShiftRightLogical:
        return y < width && (*result = x >> y, true);
    case SpvOpShiftRightArithmetic:
        return y < width && (*result = (uint64_t)(sx >> y), true);
    case SpvOpBitwiseAnd:
    case SpvOpLogicalAnd:
        return *result = x & y, true;
    case SpvOpBitwiseOr:
    case SpvOpLogicalOr:
        return *result = x | y, true;
    case SpvOpBitwiseXor:
    case SpvOpLogicalNotEqual:
        return *result = x ^ y, true;
    case SpvOpLogicalEqual:
        return *result = x == y, true;
    default:
        return is_comparison(op) && (*result = evaluate_comparison(op, x, y, width), true);
    }
}

/* `x` op `constant`, where the constant decides the result or has no effect. */
static spvl_id fold_identity(spvl_module *m, const spvl_inst *inst, spvl_id x, uint64_t constant, bool is_on_right)
{
    uint64_t ones = spvl_is_bool(m, inst->type) ? 1 : spvl_low_bits(UINT64_MAX, spvl_width(m, inst->type));
    spvl_id same = spvl_type_of(m, x) == inst->type ? x : 0;
    switch (inst->op) {
    case SpvOpISub:
    case SpvOpShiftLeftLogical:
    case SpvOpShiftRightLogical:
    case SpvOpShiftRightArithmetic:
        return is_on_right && constant == 0 ? same : 0;
    case SpvOpIAdd:
    case SpvOpBitwiseXor:
    case SpvOpLogicalNotEqual:
        return constant == 0 ? same : 0;
    case SpvOpIMul:
        return constant == 0 ? spvl_null(m, inst->type) : constant == 1 ? same : 0;
    case SpvOpUDiv:
    case SpvOpSDiv:
        return is_on_right && constant == 1 ? same : 0;
    case SpvOpBitwiseAnd:
    case SpvOpLogicalAnd:
        return constant == 0 ? spvl_null(m, inst->type) : constant == ones ? same : 0;
    case SpvOpBitwiseOr:
    case SpvOpLogicalOr:
        return constant == 0 ? same : constant == ones ? spvl_constant(m, inst->type, ones) : 0;
    default:
        return 0;
    }
}

/* Comparing a choice between two constants with a third gives back the choice's condition. */
static spvl_id fold_compared_choice(spvl_builder *b, const spvl_inst *inst, const spvl_inst *choice, uint64_t constant)
{
    uint64_t if_true = 0, if_false = 0;
    if (choice->op != SpvOpSelect || !spvl_constant_bits(b->m, choice->args[1], &if_true) ||
        !spvl_constant_bits(b->m, choice->args[2], &if_false))
        return 0;
    uint32_t width = spvl_width(b->m, choice->type);
    bool when_true = evaluate_comparison((SpvOp)inst->op, if_true, constant, width);
    if (when_true == evaluate_comparison((SpvOp)inst->op, if_false, constant, width))
        return spvl_constant(b->m, inst->type, when_true);
    spvl_id condition = spvl_arg(b->m, choice, 0);
    return when_true ? condition : SPVL_OP(b, SpvOpLogicalNot, condition);
}

/* (x + a) + b, which offsets give rise to all the time. */
static spvl_id fold_nested_sum(spvl_builder *b, const spvl_inst *inst, const spvl_inst *inner, uint64_t constant)
{
    uint64_t other = 0;
    if (inner->op != SpvOpIAdd || inner->type != inst->type || !spvl_constant_bits(b->m, inner->args[1], &other) ||
        spvl_arg_def(b->m, inner, 0)->op == SpvOpIAdd)
        return 0;
    return SPVL_BUILD(b, SpvOpIAdd, inst->type, spvl_arg(b->m, inner, 0),
                      spvl_constant(b->m, inst->type, constant + other));
}

static spvl_id fold_with_constant_on_right(spvl_builder *b, const spvl_inst *inst, spvl_id x, uint64_t constant)
{
    if (is_comparison((SpvOp)inst->op))
        return fold_compared_choice(b, inst, spvl_def(b->m, x), constant);
    spvl_id folded = fold_identity(b->m, inst, x, constant, true);
    return !folded && inst->op == SpvOpIAdd ? fold_nested_sum(b, inst, spvl_def(b->m, x), constant) : folded;
}

/* x + c < x tests for a carry. As a test of x alone it is simpler, and Mesa 26 counts a loop that ends so wrongly. */
static spvl_id fold_carry_test(spvl_builder *b, const spvl_inst *sum, spvl_id x)
{
    uint64_t constant = 0;
    if (sum->op != SpvOpIAdd || spvl_arg(b->m, sum, 0) != x || !spvl_constant_bits(b->m, sum->args[1], &constant))
        return 0;
    return spvl_test_constant(b, SpvOpUGreaterThan, x, ~constant);
}

static spvl_id fold_binary(spvl_builder *b, const spvl_inst *inst)
{
    spvl_module *m = b->m;
    SpvOp op = (SpvOp)inst->op;
    spvl_id x = spvl_arg(m, inst, 0), y = spvl_arg(m, inst, 1);
    uint64_t x_bits = 0, y_bits = 0, result = 0;
    bool x_is_known = spvl_constant_bits(m, x, &x_bits), y_is_known = spvl_constant_bits(m, y, &y_bits);
    if (x_is_known && y_is_known) {
        uint32_t width = SPVL_MAX(spvl_width(m, spvl_type_of(m, x)), 1);
        return evaluate(op, x_bits, y_bits, width, &result) ? spvl_constant(m, inst->type, result) : 0;
    }
    if (y_is_known)
        return fold_with_constant_on_right(b, inst, x, y_bits);
    if (x_is_known)
        return fold_identity(m, inst, y, x_bits, false);
    if (x == y && (is_comparison(op) || op == SpvOpISub) && evaluate(op, 0, 0, 1, &result))
        return spvl_constant(m, inst->type, result);
    return op == SpvOpULessThan ? fold_carry_test(b, spvl_def(m, x), y) : 0;
}

static spvl_id fold_unary(spvl_builder *b, const spvl_inst *inst)
{
    const spvl_inst *operand = spvl_arg_def(b->m, inst, 0);
    uint64_t bits = 0;
    if (spvl_constant_bits(b->m, operand->id, &bits))
        return spvl_constant(b->m, inst->type, inst->op == SpvOpSNegate ? -bits : inst->op == SpvOpNot ? ~bits : !bits);
    return inst->op == SpvOpLogicalNot && operand->op == SpvOpLogicalNot ? spvl_arg(b->m, operand, 0) : 0;
}

static bool is_resize(const spvl_inst *inst)
{
    return inst->op == SpvOpUConvert || inst->op == SpvOpSConvert;
}

static spvl_id resize(spvl_builder *b, SpvOp op, spvl_id value, spvl_id type)
{
    return op == SpvOpSConvert ? spvl_sign_extend_to(b, value, type) : spvl_zero_extend(b, value, type);
}

static spvl_id fold_resize(spvl_builder *b, const spvl_inst *inst)
{
    spvl_module *m = b->m;
    const spvl_inst *inner = spvl_arg_def(m, inst, 0);
    uint32_t from = spvl_width(m, inner->type), to = spvl_width(m, inst->type);
    uint64_t bits = 0;
    if (spvl_constant_bits(m, inner->id, &bits))
        return spvl_constant(m, inst->type, inst->op == SpvOpSConvert ? (uint64_t)spvl_sign_extend(bits, from) : bits);
    if (inner->op == SpvOpBitcast && to <= 32 && from == 64 &&
        spvl_arg_type(m, inner, 0) == spvl_vector_type(m, spvl_uint_type(m, 32), 2))
        return spvl_zero_extend(b, spvl_extract(b, spvl_arg(m, inner, 0), 0), inst->type);
    if (!is_resize(inner) || is_resize(spvl_arg_def(m, inner, 0)) ||
        spvl_find_decoration(m, inner->id, SpvDecorationSaturatedConversion))
        return 0;
    /* The outer conversion drops what the inner one added, or goes on the same way. */
    bool inner_widens = spvl_width(m, spvl_arg_type(m, inner, 0)) < from;
    if (to <= from || (inner_widens && (inner->op == inst->op || inner->op == SpvOpUConvert)))
        return resize(b, (SpvOp)inner->op, spvl_arg(m, inner, 0), inst->type);
    return 0;
}

spvl_id spvl_fold_arithmetic(spvl_builder *b, const spvl_inst *inst)
{
    SpvOp op = (SpvOp)inst->op;
    if (op < SpvOpUConvert || op > SpvOpNot)
        return 0;
    SpvOp type = spvl_op_of(b->m, inst->type);
    if (type != SpvOpTypeInt && type != SpvOpTypeBool)
        return 0;
    if (is_resize(inst))
        return spvl_find_decoration(b->m, inst->id, SpvDecorationSaturatedConversion) ? 0 : fold_resize(b, inst);
    if (op == SpvOpSNegate || op == SpvOpNot || op == SpvOpLogicalNot)
        return fold_unary(b, inst);
    bool is_binary = (op >= SpvOpIAdd && op <= SpvOpUMod) || (op >= SpvOpLogicalEqual && op <= SpvOpLogicalAnd) ||
                     is_comparison(op) || (op >= SpvOpShiftRightLogical && op <= SpvOpBitwiseAnd);
    return is_binary ? fold_binary(b, inst) : 0;
}
