/* Conversions that saturate, or that round in a given direction. */
#include "core/ir/notes.h"
#include "core/report/report.h"
#include "passes/opencl/lowering.h"

#include <math.h>

/* Whether a directed rounding makes an inexact value larger in magnitude. */
static spvl_id rounds_away(spvl_builder *b, spvl_id is_negative, SpvFPRoundingMode mode)
{
    if (mode == SpvFPRoundingModeRTN)
        return is_negative;
    return mode == SpvFPRoundingModeRTP ? SPVL_OP(b, SpvOpLogicalNot, is_negative) : INT(is_negative, false);
}

/* The exponent and fraction of the narrower format, which may have run past its infinity. */
static spvl_id round_magnitude(spvl_builder *b, spvl_id magnitude, spvl_float_format to, spvl_id away)
{
    spvl_float_format from = FORMAT_OF(magnitude);
    spvl_id one = INT(magnitude, 1), field = GLSL(UMax, SHR_K(magnitude, from.fraction_bits), one);
    spvl_id significand = SUB(magnitude, SHL_K(SUB(field, one), from.fraction_bits));
    spvl_id exponent = ADD_K(field, to.bias - from.bias), normal_exponent = GLSL(SMax, exponent, one);
    /* A subnormal result loses one more bit for each step that its exponent falls short. */
    spvl_id shift = GLSL(UMin, ADD_K(SUB(normal_exponent, exponent), from.fraction_bits - to.fraction_bits),
                         INT(magnitude, from.fraction_bits + 2));
    spvl_id below_last_place = SUB(SHL(one, shift), one);
    spvl_id push = away ? SELECT(away, below_last_place, INT(magnitude, 0))
                        : ADD(SHR_K(below_last_place, 1), AND(SHR(significand, shift), one));
    return ADD(SHL_K(SUB(normal_exponent, one), to.fraction_bits), SHR(ADD(significand, push), shift));
}

spvl_id spvl_narrow_to_bits(spvl_builder *b, spvl_id real, uint32_t width, SpvFPRoundingMode mode)
{
    spvl_float_format from = FORMAT_OF(real), to = spvl_format_of_width(width);
    spvl_id bits = spvl_bits_of(b, real), magnitude = AND_K(bits, from.sign - 1), infinity = INT(bits, to.infinity);
    spvl_id away = mode == SpvFPRoundingModeRTE ? 0 : rounds_away(b, IS_K(SLessThan, bits, 0), mode);
    spvl_id largest = away ? SELECT(away, infinity, INT(bits, to.infinity - 1)) : infinity;
    spvl_id finite = GLSL(UMin, round_magnitude(b, magnitude, to, away), largest);
    spvl_id special = SELECT(IS_K(IEqual, magnitude, from.infinity), infinity, INT(bits, to.quiet_nan));
    spvl_id result = SELECT(IS_K(ULessThan, magnitude, from.infinity), finite, special);
    return spvl_resize(b, OR(result, AND_K(SHR_K(bits, from.width - width), to.sign)), width);
}

/* UnpackHalf2x16 may flush subnormals, and need not keep infinities. */
spvl_id spvl_float_from_half_bits(spvl_builder *b, spvl_id bits)
{
    spvl_float_format from = spvl_format_of_width(16), to = spvl_format_of_width(32);
    spvl_id word = spvl_resize(b, bits, 32), magnitude = AND_K(word, from.sign - 1);
    spvl_id moved = SHL_K(magnitude, to.fraction_bits - from.fraction_bits);
    spvl_id units = SPVL_BUILD(b, SpvOpConvertUToF, spvl_float_like(b->m, 32, TYPE_OF(bits)), magnitude);
    spvl_id finite =
        SELECT(IS_K(ULessThanEqual, magnitude, from.fraction), spvl_bits_of(b, FMUL(units, REAL(units, 0x1p-24))),
               ADD_K(moved, (to.bias - from.bias) << to.fraction_bits));
    spvl_id result = SELECT(IS_K(ULessThan, magnitude, from.infinity), finite, OR_K(moved, to.infinity));
    return spvl_real_from(b, OR(result, SHL_K(AND_K(word, from.sign), 16)));
}

static uint64_t largest_integer(uint32_t width, bool is_signed)
{
    return UINT64_MAX >> (64 - width) >> is_signed;
}

static spvl_id saturate_integer(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    bool from_signed = o->op == SpvOpSConvert || o->op == SpvOpSatConvertSToU;
    bool to_signed = o->op == SpvOpSConvert || o->op == SpvOpSatConvertUToS;
    uint64_t largest = largest_integer(spvl_width(b->m, o->type), to_signed);
    spvl_id x = o->x;
    bool is_narrower = largest < largest_integer(WIDTH_OF(x), from_signed);
    if (from_signed && (is_narrower || !to_signed))
        x = GLSL(SMax, x, INT(x, to_signed ? ~largest : 0));
    if (is_narrower)
        x = from_signed ? GLSL(SMin, x, INT(x, largest)) : GLSL(UMin, x, INT(x, largest));
    return from_signed ? spvl_sign_extend_to(b, x, o->type) : spvl_zero_extend(b, x, o->type);
}

static spvl_id float_to_integer(const spvl_operation *o, SpvFPRoundingMode mode, bool saturates)
{
    static const uint8_t rounding[] = {[SpvFPRoundingModeRTE] = OpenCLstd_Rint,
                                       [SpvFPRoundingModeRTP] = OpenCLstd_Ceil,
                                       [SpvFPRoundingModeRTN] = OpenCLstd_Floor};
    spvl_builder *b = o->b;
    spvl_id x = spvl_resize_float(b, o->x, SPVL_MAX(WIDTH_OF(o->x), 32));
    spvl_id whole =
        mode < SPVL_LENGTH(rounding) && rounding[mode] ? spvl_build_extended(o, rounding[mode], x, 0, 0) : x;
    if (!saturates)
        return SPVL_BUILD(b, (SpvOp)o->op, o->type, whole);
    bool is_signed = o->op == SpvOpConvertFToS;
    uint32_t width = spvl_width(b->m, o->type);
    double end = ldexp(1, (int)width - is_signed);
    spvl_id first = REAL(x, is_signed ? -end : 0);
    spvl_id is_high = IS(FOrdGreaterThanEqual, whole, REAL(x, end));
    /* Converting a value that is out of range is undefined behaviour, even if the result goes unused. */
    spvl_id safe =
        SELECT(EITHER(is_high, IS(IsNan, x)), REAL(x, 0), SELECT(IS(FOrdLessThan, whole, first), first, whole));
    return SELECT(is_high, spvl_constant(b->m, o->type, largest_integer(width, is_signed)),
                  SPVL_BUILD(b, (SpvOp)o->op, o->type, safe));
}

/* Drops the bits that do not fit, so that the conversion itself is exact, and then steps to the next float. */
static spvl_id integer_to_float(const spvl_operation *o, uint32_t width, SpvFPRoundingMode mode)
{
    spvl_builder *b = o->b;
    bool is_signed = o->op == SpvOpConvertSToF;
    spvl_id x = o->x, type = spvl_float_like(b->m, width, o->type);
    uint32_t digits = spvl_format_of_width(width).fraction_bits + 1;
    if (WIDTH_OF(x) <= digits)
        return SPVL_BUILD(b, (SpvOp)o->op, type, x);
    spvl_id is_negative = is_signed ? IS_K(SLessThan, x, 0) : IS(INotEqual, x, x);
    spvl_id magnitude = is_signed ? GLSL(SAbs, x) : x;
    spvl_id zeros = spvl_build_extended(o, OpenCLstd_Clz, magnitude, 0, 0);
    spvl_id excess = GLSL(SMax, SUB(INT(x, WIDTH_OF(x) - digits), zeros), INT(x, 0));
    spvl_id kept = SHL(SHR(magnitude, excess), excess);
    spvl_id bits = spvl_bits_of(b, SPVL_BUILD(b, SpvOpConvertUToF, type, kept));
    bits = SELECT(BOTH(rounds_away(b, is_negative, mode), IS(INotEqual, kept, magnitude)), ADD_K(bits, 1), bits);
    return spvl_real_from(b, SELECT(is_negative, OR_K(bits, FORMAT_OF(bits).sign), bits));
}

static spvl_id to_float(const spvl_operation *o, SpvFPRoundingMode mode)
{
    spvl_builder *b = o->b;
    uint32_t width = spvl_width(b->m, o->type);
    spvl_id x = o->x;
    /* Rounding twice in one direction is harmless, and a float holds every integer that a half comes near. */
    if (o->op != SpvOpFConvert && mode == SpvFPRoundingModeRTE)
        x = SPVL_BUILD(b, (SpvOp)o->op, spvl_float_like(b->m, SPVL_MAX(width, 32), o->type), x);
    else if (o->op != SpvOpFConvert)
        x = integer_to_float(o, SPVL_MAX(width, 32), mode);
    if (WIDTH_OF(x) <= width)
        return spvl_resize_float(b, x, width);
    return spvl_real_from(b, spvl_narrow_to_bits(b, x, width, mode));
}

spvl_id spvl_conversion_rule(const spvl_operation *o)
{
    spvl_module *m = o->b->m;
    spvl_id from = spvl_type_of(m, o->x);
    bool from_float = o->op <= SpvOpConvertFToS || o->op == SpvOpFConvert;
    bool to_real = o->op == SpvOpConvertSToF || o->op == SpvOpConvertUToF || o->op == SpvOpFConvert;
    uint32_t mode = spvl_decoration_value(m, o->inst->id, SpvDecorationFPRoundingMode, SPVL_NONE);
    bool saturates =
        o->op >= SpvOpSatConvertSToU || spvl_find_decoration(m, o->inst->id, SpvDecorationSaturatedConversion);
    /* Drivers go from double to half by way of float, which rounds twice. */
    if (o->op == SpvOpFConvert && spvl_width(m, from) == 64 && spvl_width(m, o->type) == 16 && mode == SPVL_NONE)
        mode = SpvFPRoundingModeRTE;
    /* clang 22 writes convert_uint(int), say, as a change of width that changes nothing. */
    if (from == o->type && (to_real || o->op < SpvOpSatConvertSToU))
        return o->x;
    if (mode == SPVL_NONE && !saturates)
        return o->inst->id;

    SPVL_RECORD(m, o->inst, "lowered-conversion", "spelled out the rounding or saturation of %s",
                spvl_op_name(m, (SpvOp)o->op));
    if (to_real)
        return to_float(o, mode == SPVL_NONE ? SpvFPRoundingModeRTE : (SpvFPRoundingMode)mode);
    if (from_float)
        return float_to_integer(o, (SpvFPRoundingMode)mode, saturates);
    return saturates ? saturate_integer(o) : SPVL_BUILD(o->b, (SpvOp)o->op, o->type, o->x);
}
