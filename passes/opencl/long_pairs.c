/* 64-bit integers as pairs of words.
 *
 * Each operation is first done on the halves, between casts from and to the 64-bit type. Then that type itself becomes
 * a vector of two words, which carries along the phis, calls and variables, and leaves the casts nothing to do. */
#include "passes/opencl/optional_integers.h"

#include "core/build/control.h"
#include "core/build/parts.h"
#include "core/ir/layout.h"
#include "core/ir/opcodes.h"
#include "core/support/numbers.h"
#include "passes/opencl/expression.h"

typedef struct pair {
    spvl_id low, high;
} pair;

static pair take_halves(spvl_builder *b, spvl_id value)
{
    spvl_id low = spvl_take_part(b, value, 0);
    return (pair){low, spvl_take_part(b, value, 1)};
}

static pair constant_pair(spvl_module *m, uint64_t value)
{
    spvl_id low = spvl_u32(m, (uint32_t)value);
    return (pair){low, spvl_u32(m, (uint32_t)(value >> 32))};
}

static pair on_halves(spvl_builder *b, SpvOp op, pair x, pair y)
{
    spvl_id low = SPVL_OP(b, op, x.low, y.low);
    return (pair){low, SPVL_OP(b, op, x.high, y.high)};
}

static pair choose(spvl_builder *b, spvl_id condition, pair x, pair y)
{
    spvl_id low = SELECT(condition, x.low, y.low);
    return (pair){low, SELECT(condition, x.high, y.high)};
}

static spvl_id as_word(spvl_builder *b, spvl_id condition)
{
    return SELECT(condition, spvl_u32(b->m, 1), spvl_u32(b->m, 0));
}

static pair add(spvl_builder *b, pair x, pair y)
{
    pair sum = on_halves(b, SpvOpIAdd, x, y);
    return (pair){sum.low, ADD(sum.high, as_word(b, IS(ULessThan, sum.low, x.low)))};
}

static pair subtract(spvl_builder *b, pair x, pair y)
{
    pair difference = on_halves(b, SpvOpISub, x, y);
    return (pair){difference.low, SUB(difference.high, as_word(b, IS(ULessThan, x.low, y.low)))};
}

static pair negate_if(spvl_builder *b, spvl_id condition, pair x)
{
    pair negated = subtract(b, constant_pair(b->m, 0), x);
    return choose(b, condition, negated, x);
}

static spvl_id is_negative(spvl_builder *b, pair x)
{
    return IS_K(SLessThan, x.high, 0);
}

static pair multiply(spvl_builder *b, pair x, pair y)
{
    spvl_id word = TYPE_OF(x.low), both = spvl_intern(b->m, SpvOpTypeStruct, 0, SPVL_OPERANDS(word, word));
    spvl_id low = MUL(x.low, y.low), product = SPVL_BUILD(b, SpvOpUMulExtended, both, x.low, y.low);
    return (pair){low, ADD(spvl_extract(b, product, 1), ADD(MUL(x.low, y.high), MUL(x.high, y.low)))};
}

static spvl_id are_equal(spvl_builder *b, pair x, pair y)
{
    return BOTH(IS(IEqual, x.low, y.low), IS(IEqual, x.high, y.high));
}

static spvl_id is_less(spvl_builder *b, pair x, pair y, bool is_signed)
{
    return SELECT(IS(IEqual, x.high, y.high), IS(ULessThan, x.low, y.low),
                  is_signed ? IS(SLessThan, x.high, y.high) : IS(ULessThan, x.high, y.high));
}

static spvl_id compare(spvl_builder *b, SpvOp op, pair x, pair y)
{
    /* After equality they come as greater, at least, less and at most, each unsigned and then signed. */
    uint32_t relation = (op - SpvOpUGreaterThan) / 2;
    bool is_equality = op <= SpvOpINotEqual, is_signed = spvl_op_is_signed_ordering(op);
    bool swaps = relation == 0 || relation == 3, negates = is_equality ? op == SpvOpINotEqual : relation % 2;
    spvl_id result = is_equality ? are_equal(b, x, y) : is_less(b, swaps ? y : x, swaps ? x : y, is_signed);
    return negates ? SPVL_OP(b, SpvOpLogicalNot, result) : result;
}

/* What crosses between the halves goes in two steps, since a shift by 32 is undefined. */
static pair shift(spvl_builder *b, SpvOp op, pair x, spvl_id amount)
{
    spvl_id within = AND_K(amount, 31), rest = XOR(within, INT(within, 31)), zero = INT(within, 0);
    spvl_id is_far = IS_K(UGreaterThan, amount, 31);
    if (op == SpvOpShiftLeftLogical) {
        spvl_id low = SHL(x.low, within), high = OR(SHL(x.high, within), SHR(SHR_K(x.low, 1), rest));
        return choose(b, is_far, (pair){zero, low}, (pair){low, high});
    }
    spvl_id high = SPVL_OP(b, op, x.high, within), low = OR(SHR(x.low, within), SHL(SHL_K(x.high, 1), rest));
    return choose(b, is_far, (pair){high, op == SpvOpShiftRightArithmetic ? SAR_K(x.high, 31) : zero},
                  (pair){low, high});
}

static spvl_id as_vector(spvl_builder *b, pair x)
{
    return spvl_join_lanes(b, SPVL_OPERANDS(x.low, x.high));
}

static pair lanes_of(spvl_builder *b, spvl_id vector, uint32_t first)
{
    spvl_id low = spvl_extract(b, vector, first);
    return (pair){low, spvl_extract(b, vector, first + 1)};
}

/* Bit by bit. The dividend moves up into the remainder, and the quotient comes in behind it. */
static pair divide_slowly(spvl_builder *at, pair x, pair y)
{
    spvl_module *m = at->m;
    spvl_id zero = spvl_u32(m, 0), one = spvl_u32(m, 1),
            start = spvl_join_lanes(at, SPVL_OPERANDS(x.low, x.high, zero, zero));
    spvl_id state = spvl_add_local_variable(m, at->before->block->function, spvl_type_of(m, start))->id;
    spvl_store(at, state, start, SPVL_PLAIN_ACCESS);
    spvl_builder body, *b = &body;
    spvl_build_loop(at, zero, spvl_u32(m, 64), one, b);
    spvl_id before = spvl_load(b, state, SPVL_PLAIN_ACCESS);
    pair bits = lanes_of(b, before, 0), rest = shift(b, SpvOpShiftLeftLogical, lanes_of(b, before, 2), one);
    rest.low = OR(rest.low, SHR_K(bits.high, 31));
    spvl_id goes_in = compare(b, SpvOpUGreaterThanEqual, rest, y);
    rest = choose(b, goes_in, subtract(b, rest, y), rest);
    bits = shift(b, SpvOpShiftLeftLogical, bits, one);
    spvl_store(b, state,
               spvl_join_lanes(b, SPVL_OPERANDS(OR(bits.low, as_word(b, goes_in)), bits.high, rest.low, rest.high)),
               SPVL_PLAIN_ACCESS);
    return lanes_of(at, spvl_load(at, state, SPVL_PLAIN_ACCESS), 0);
}

static pair divide(spvl_builder *b, pair x, pair y)
{
    uint64_t divisor = 0;
    if (spvl_constant_equals(b->m, y.high, 0) && spvl_constant_bits(b->m, y.low, &divisor) && divisor &&
        spvl_lowest_bit(divisor) == divisor)
        return shift(b, SpvOpShiftRightLogical, x, spvl_u32(b->m, (uint32_t)__builtin_ctzll(divisor)));
    spvl_fork fork = spvl_begin_fork(b, IS_K(IEqual, OR(x.high, y.high), 0), 2, NULL);
    spvl_builder in_words = spvl_fork_arm(&fork, 0), in_full = spvl_fork_arm(&fork, 1);
    spvl_id quotient = SPVL_OP(&in_words, SpvOpUDiv, x.low, y.low);
    fork.results[0] = as_vector(&in_words, (pair){quotient, INT(quotient, 0)});
    fork.results[1] = as_vector(&in_full, divide_slowly(&in_full, x, y));
    return lanes_of(b, spvl_end_fork(&fork, TYPE_OF(fork.results[0])), 0);
}

static pair magnitude(spvl_builder *b, pair x)
{
    return negate_if(b, is_negative(b, x), x);
}

static pair divide_signed(spvl_builder *b, pair x, pair y)
{
    spvl_id signs_differ = IS_K(SLessThan, XOR(x.high, y.high), 0);
    pair dividend = magnitude(b, x);
    return negate_if(b, signs_differ, divide(b, dividend, magnitude(b, y)));
}

/* The top 32 bits round as the whole would, once the last of them tells whether any below were set. */
static spvl_id to_float(spvl_builder *b, pair x, spvl_id type)
{
    enum { BIAS = 127, FRACTION_BITS = 23 };
    spvl_id dropped = ADD_K(GLSL(FindUMsb, x.high), 1);
    pair top = shift(b, SpvOpShiftRightLogical, x, dropped);
    spvl_id is_inexact = IS(INotEqual, shift(b, SpvOpShiftLeftLogical, top, dropped).low, x.low);
    return FMUL(SPVL_BUILD(b, SpvOpConvertUToF, type, OR(top.low, as_word(b, is_inexact))),
                spvl_real_from(b, SHL_K(ADD_K(dropped, BIAS), FRACTION_BITS)));
}

static spvl_id signed_to_float(spvl_builder *b, pair x, spvl_id type)
{
    spvl_id size = to_float(b, magnitude(b, x), type);
    return SELECT(is_negative(b, x), SPVL_OP(b, SpvOpFNegate, size), size);
}

static pair extreme(spvl_builder *b, uint32_t instruction, pair x, pair y)
{
    if (instruction == GLSLstd450SAbs)
        return magnitude(b, x);
    bool is_min = instruction == GLSLstd450UMin || instruction == GLSLstd450SMin;
    spvl_id is_below = is_less(b, x, y, instruction == GLSLstd450SMin || instruction == GLSLstd450SMax);
    return choose(b, is_below, is_min ? x : y, is_min ? y : x);
}

/* A narrower integer, such as a shift's amount, is extended. */
static pair operand_of(spvl_builder *b, spvl_id value, bool is_signed)
{
    if (!spvl_is_int(b->m, TYPE_OF(value)) || WIDTH_OF(value) == 64)
        return value ? take_halves(b, value) : (pair){0, 0};
    spvl_id low = is_signed ? spvl_resize_signed(b, value, 32) : spvl_resize(b, value, 32);
    return (pair){low, is_signed ? SAR_K(low, 31) : INT(low, 0)};
}

static pair compute(spvl_builder *b, const spvl_inst *inst, pair x, pair y)
{
    switch (inst->op) {
    case SpvOpIAdd:
        return add(b, x, y);
    case SpvOpISub:
        return subtract(b, x, y);
    case SpvOpSNegate:
        return subtract(b, constant_pair(b->m, 0), x);
    case SpvOpNot:
        return on_halves(b, SpvOpBitwiseXor, x, constant_pair(b->m, UINT64_MAX));
    case SpvOpIMul:
        return multiply(b, x, y);
    case SpvOpUDiv:
        return divide(b, x, y);
    case SpvOpSDiv:
        return divide_signed(b, x, y);
    case SpvOpUMod:
        return subtract(b, x, multiply(b, divide(b, x, y), y));
    case SpvOpUConvert:
    case SpvOpSConvert:
        return x;
    case SpvOpExtInst:
        return extreme(b, inst->args[1], x, y);
    default:
        return inst->op <= SpvOpShiftLeftLogical ? shift(b, (SpvOp)inst->op, x, y.low)
                                                 : on_halves(b, (SpvOp)inst->op, x, y);
    }
}

static spvl_id lane_of_operand(spvl_builder *b, const spvl_inst *inst, uint32_t index, uint32_t lane)
{
    index += inst->op == SpvOpExtInst ? SPVL_EXT_FIRST_ARG : 0;
    return index < inst->count ? spvl_lane(b, spvl_arg(b->m, inst, index), lane) : 0;
}

static spvl_id build_lane(spvl_builder *b, const spvl_inst *inst, uint32_t lane)
{
    SpvOp op = (SpvOp)inst->op;
    spvl_id type = spvl_scalar_type(b->m, inst->type), first = lane_of_operand(b, inst, 0, lane);
    spvl_id second = lane_of_operand(b, inst, 1, lane);
    if (op == SpvOpSelect)
        return SELECT(first, second, lane_of_operand(b, inst, 2, lane));
    pair x = operand_of(b, first, op == SpvOpSConvert || op == SpvOpShiftRightArithmetic);
    pair y = operand_of(b, second, false);
    if (op == SpvOpConvertUToF || op == SpvOpConvertSToF)
        return (op == SpvOpConvertUToF ? to_float : signed_to_float)(b, x, type);
    if (spvl_is_bool(b->m, type))
        return compare(b, op, x, y);
    pair result = compute(b, inst, x, y);
    if (spvl_width(b->m, type) < 64)
        return spvl_zero_extend(b, result.low, type);
    return spvl_join_parts(b, type, (spvl_operand[]){result.low, result.high});
}

static bool is_computed_in_halves(const spvl_module *m, const spvl_inst *inst)
{
    SpvOp op = (SpvOp)inst->op;
    uint32_t glsl = spvl_ext_set_of(m, inst) == SPVL_EXT_GLSL ? inst->args[1] : 0;
    if (op == SpvOpConvertSToF || op == SpvOpConvertUToF)
        return spvl_width(m, inst->type) == 32;
    return op == SpvOpUConvert || op == SpvOpSConvert || op == SpvOpSNegate || op == SpvOpIAdd || op == SpvOpISub ||
           op == SpvOpIMul || op == SpvOpUDiv || op == SpvOpSDiv || op == SpvOpUMod ||
           (op >= SpvOpIEqual && op <= SpvOpSLessThanEqual) || (op >= SpvOpShiftRightLogical && op <= SpvOpNot) ||
           (op == SpvOpSelect && spvl_is_int(m, inst->type)) || glsl == GLSLstd450SAbs || glsl == GLSLstd450UMin ||
           glsl == GLSLstd450SMin || glsl == GLSLstd450UMax || glsl == GLSLstd450SMax;
}

/* No index needs these. They are the marks of a hash or a random generator, whose author asked for 64 bits. */
static bool mixes_bits(const spvl_module *m, const spvl_inst *inst)
{
    int64_t constant = 0;
    bool is_constant = inst->count == 2 && spvl_id_flags(inst)[1] && spvl_constant_signed(m, inst->args[1], &constant);
    if (inst->op == SpvOpBitwiseXor)
        return !is_constant;
    return inst->op == SpvOpIMul && spvl_magnitude(constant) > UINT32_MAX && (uint32_t)constant != 0;
}

bool spvl_works_on_pairs(const spvl_module *m, const spvl_inst *inst)
{
    switch (inst->op) {
    case SpvOpBitcast:
        return inst->block && spvl_width(m, inst->type) * spvl_lanes(m, inst->type) == 64;
    case SpvOpCompositeConstruct:
        return inst->count == spvl_member_count(m, inst->type);
    case SpvOpVectorShuffle:
    case SpvOpVectorExtractDynamic:
    case SpvOpVectorInsertDynamic:
        return false;
    default:
        return spvl_only_carries(inst) || (inst->block && is_computed_in_halves(m, inst) && !mixes_bits(m, inst));
    }
}

static void split(spvl_module *m, spvl_inst *inst)
{
    if (!is_computed_in_halves(m, inst) || !spvl_involves_integers_of(m, inst, 64))
        return;
    spvl_builder b = spvl_before(m, inst);
    spvl_operand lanes[SPVL_MOST_LANES] = {0};
    for (uint32_t lane = 0; lane < spvl_lanes(m, inst->type); lane++)
        lanes[lane] = build_lane(&b, inst, lane);
    spvl_replace(m, inst, spvl_join_lanes(&b, lanes, spvl_lanes(m, inst->type)));
}

static void change_types(spvl_module *m)
{
    spvl_id word = spvl_uint_type(m, 32), words = spvl_vector_type(m, word, 2);
    SPVL_EACH_IN_LIST (global, &m->sections[SPVL_GLOBALS]) {
        if (global->op == SpvOpConstant && spvl_is_int_of_width(m, global->type, 64))
            spvl_morph(m, global, SpvOpConstantComposite,
                       SPVL_OPERANDS(spvl_u32(m, global->args[0]), spvl_u32(m, global->args[1])));
        else if (global->op == SpvOpTypeVector && spvl_is_int_of_width(m, global->id, 64))
            spvl_morph(m, global, SpvOpTypeArray, SPVL_OPERANDS(words, spvl_u32(m, global->args[1])));
    }
    SPVL_EACH_IN_LIST (type, &m->sections[SPVL_GLOBALS])
        if (type->op == SpvOpTypeInt && type->args[0] == 64)
            spvl_replace(m, type, words);
    spvl_follow_replaced_types(m);
}

void spvl_make_longs_pairs(spvl_module *m)
{
    SPVL_EACH_IN_MODULE (inst, m)
        split(m, inst);
    change_types(m);
}
