/* OpenCL's integer functions, at any width. */
#include "passes/opencl/lowering.h"

/* All ones where `x` is negative. */
static spvl_id sign_mask(spvl_builder *b, spvl_id x)
{
    return SAR_K(x, WIDTH_OF(x) - 1);
}

/* The most negative value where `sign` is negative, and else the most positive. */
static spvl_id signed_limit(spvl_builder *b, spvl_id sign)
{
    return XOR(sign_mask(b, sign), INT(sign, UINT64_MAX >> (64 - WIDTH_OF(sign)) >> 1));
}

static spvl_id carry_of(spvl_builder *b, spvl_id sum, spvl_id addend)
{
    return SELECT(IS(ULessThan, sum, addend), INT(sum, 1), INT(sum, 0));
}

static spvl_id unsigned_add_sat(spvl_builder *b, spvl_id x, spvl_id y)
{
    spvl_id sum = ADD(x, y);
    return SELECT(IS(ULessThan, sum, x), INT(x, -1), sum);
}

static spvl_id signed_add_sat(spvl_builder *b, spvl_id x, spvl_id y, bool subtracts)
{
    spvl_id result = subtracts ? SUB(x, y) : ADD(x, y);
    spvl_id overflow = AND(XOR(x, result), XOR(y, subtracts ? x : result));
    return SELECT(IS_K(SLessThan, overflow, 0), signed_limit(b, x), result);
}

/* `op` is OpSMulExtended or OpUMulExtended. */
static spvl_id high_half(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    spvl_id pair = spvl_intern(b->m, SpvOpTypeStruct, 0, SPVL_OPERANDS(o->type, o->type));
    return spvl_extract(b, SPVL_BUILD(b, (SpvOp)o->op, pair, o->x, o->y), 1);
}

static spvl_id mul_hi(const spvl_operation *o, bool is_signed)
{
    spvl_builder *b = o->b;
    uint32_t width = WIDTH_OF(o->x);
    if (width < 32) {
        spvl_id (*extend)(spvl_builder *, spvl_id, uint32_t) = is_signed ? spvl_resize_signed : spvl_resize;
        return spvl_zero_extend(b, SHR_K(MUL(extend(b, o->x, 32), extend(b, o->y, 32)), width), TYPE_OF(o->x));
    }
    spvl_operation product = spvl_with_operands(o, o->x, o->y, 0);
    product.op = is_signed ? SpvOpSMulExtended : SpvOpUMulExtended;
    return spvl_per_lane(&product, high_half);
}

static spvl_id unsigned_mad_sat(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    return SELECT(IS_K(IEqual, mul_hi(o, false), 0), unsigned_add_sat(b, MUL(o->x, o->y), o->z), INT(o->x, -1));
}

static spvl_id signed_mad_sat(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    spvl_id low = ADD(MUL(o->x, o->y), o->z);
    spvl_id high = ADD(ADD(mul_hi(o, true), sign_mask(b, o->z)), carry_of(b, low, o->z));
    return SELECT(IS(IEqual, high, sign_mask(b, low)), low, signed_limit(b, high));
}

/* Both searches give -1 for a word of zeros. */
static spvl_id zeros_in_word(spvl_builder *b, spvl_id word, uint32_t width, bool leading)
{
    return leading ? SUB(INT(word, width - 1), GLSL(FindUMsb, word))
                   : GLSL(UMin, GLSL(FindILsb, word), INT(word, width));
}

static spvl_id count_zeros(spvl_builder *b, spvl_id x, bool leading)
{
    spvl_id low = spvl_resize(b, x, 32);
    if (WIDTH_OF(x) <= 32)
        return spvl_zero_extend(b, zeros_in_word(b, low, WIDTH_OF(x), leading), TYPE_OF(x));
    spvl_id high = spvl_resize(b, SHR_K(x, 32), 32), first = leading ? high : low, second = leading ? low : high;
    spvl_id count = SELECT(IS_K(IEqual, first, 0), ADD_K(zeros_in_word(b, second, 32, leading), 32),
                           zeros_in_word(b, first, 32, leading));
    return spvl_zero_extend(b, count, TYPE_OF(x));
}

static spvl_id rotate(spvl_builder *b, spvl_id x, spvl_id count)
{
    uint32_t mask = WIDTH_OF(x) - 1;
    return OR(SHL(x, AND_K(count, mask)), SHR(x, AND_K(SUB(INT(count, 0), count), mask)));
}

spvl_id spvl_integer_rule(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    spvl_id x = o->x, y = o->y, z = o->z;
    switch (o->op) {
    case OpenCLstd_SAbs:
        return GLSL(SAbs, x);
    case OpenCLstd_UAbs:
        return x;
    case OpenCLstd_SAbs_diff:
        return SUB(GLSL(SMax, x, y), GLSL(SMin, x, y));
    case OpenCLstd_UAbs_diff:
        return SUB(GLSL(UMax, x, y), GLSL(UMin, x, y));
    case OpenCLstd_SAdd_sat:
    case OpenCLstd_SSub_sat:
        return signed_add_sat(b, x, y, o->op == OpenCLstd_SSub_sat);
    case OpenCLstd_UAdd_sat:
        return unsigned_add_sat(b, x, y);
    case OpenCLstd_USub_sat:
        return SUB(GLSL(UMax, x, y), y);
    case OpenCLstd_SHadd:
        return ADD(AND(x, y), SAR_K(XOR(x, y), 1));
    case OpenCLstd_UHadd:
        return ADD(AND(x, y), SHR_K(XOR(x, y), 1));
    case OpenCLstd_SRhadd:
        return SUB(OR(x, y), SAR_K(XOR(x, y), 1));
    case OpenCLstd_URhadd:
        return SUB(OR(x, y), SHR_K(XOR(x, y), 1));
    case OpenCLstd_SClamp:
        return GLSL(SMin, GLSL(SMax, x, y), z);
    case OpenCLstd_UClamp:
        return GLSL(UMin, GLSL(UMax, x, y), z);
    case OpenCLstd_SMax:
        return GLSL(SMax, x, y);
    case OpenCLstd_UMax:
        return GLSL(UMax, x, y);
    case OpenCLstd_SMin:
        return GLSL(SMin, x, y);
    case OpenCLstd_UMin:
        return GLSL(UMin, x, y);
    case OpenCLstd_SMul_hi:
    case OpenCLstd_UMul_hi:
        return mul_hi(o, o->op == OpenCLstd_SMul_hi);
    case OpenCLstd_SMad_hi:
    case OpenCLstd_UMad_hi:
        return ADD(mul_hi(o, o->op == OpenCLstd_SMad_hi), z);
    case OpenCLstd_SMad_sat:
        return signed_mad_sat(o);
    case OpenCLstd_UMad_sat:
        return unsigned_mad_sat(o);
    case OpenCLstd_SMul24:
    case OpenCLstd_UMul24:
        return MUL(x, y);
    case OpenCLstd_SMad24:
    case OpenCLstd_UMad24:
        return ADD(MUL(x, y), z);
    case OpenCLstd_S_Upsample:
    case OpenCLstd_U_Upsample:
        return OR(SHL_K(spvl_zero_extend(b, x, o->type), WIDTH_OF(y)), spvl_zero_extend(b, y, o->type));
    case OpenCLstd_Clz:
    case OpenCLstd_Ctz:
        return count_zeros(b, x, o->op == OpenCLstd_Clz);
    case OpenCLstd_Popcount:
        return SPVL_OP(b, SpvOpBitCount, x);
    default:
        return rotate(b, x, y);
    }
}

/* Vulkan has these, but a pair of wide vectors cannot be split lane by lane, and drivers lack the narrow forms. */
spvl_id spvl_extended_arithmetic_rule(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    spvl_id x = o->x, y = o->y;
    spvl_id low = o->op == SpvOpIAddCarry ? ADD(x, y) : o->op == SpvOpISubBorrow ? SUB(x, y) : MUL(x, y);
    spvl_id high = o->op == SpvOpIAddCarry    ? carry_of(b, low, x)
                   : o->op == SpvOpISubBorrow ? carry_of(b, x, y)
                                              : mul_hi(o, o->op == SpvOpSMulExtended);
    return SPVL_BUILD(b, SpvOpCompositeConstruct, o->type, low, high);
}
