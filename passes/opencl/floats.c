/* The floating-point functions that take only a few instructions.
 *
 * No GLSL.std.450 instruction is bound to keep NaN, infinity or the sign of zero, so these use core instructions, or
 * keep such values away from it. */
#include "passes/opencl/lowering.h"

static const double DEGREES_PER_RADIAN = 57.295779513082320877;

/* lavapipe gets Trunc and RoundEven wrong for doubles, but not Floor. */
static spvl_id whole_magnitude(spvl_builder *b, spvl_id x, bool to_nearest)
{
    spvl_id size = spvl_absolute(b, x), below = GLSL(Floor, size), half = REAL(x, 0.5);
    if (!to_nearest)
        return below;
    spvl_id rest = FSUB(size, below), halved = FMUL(below, half);
    spvl_id goes_up = SELECT(IS(FOrdEqual, rest, half), IS(FOrdNotEqual, halved, GLSL(Floor, halved)),
                             IS(FOrdGreaterThan, rest, half));
    return SELECT(goes_up, FADD(below, REAL(x, 1)), below);
}

static spvl_id to_whole(const spvl_operation *o, uint32_t instruction)
{
    spvl_builder *b = o->b;
    spvl_id x = o->x;
    bool needs_floor = WIDTH_OF(x) == 64 && (instruction == GLSLstd450Trunc || instruction == GLSLstd450RoundEven);
    spvl_id whole =
        needs_floor ? whole_magnitude(b, x, instruction == GLSLstd450RoundEven) : SPVL_GLSL(b, instruction, o->type, x);
    if (o->is_relaxed && !needs_floor)
        return whole;
    return SELECT(IS_K(ULessThan, spvl_magnitude_bits(b, x), FORMAT_OF(x).infinity), spvl_copy_sign(b, whole, x), x);
}

static spvl_id round_half_away(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    spvl_id x = o->x, whole = to_whole(o, GLSLstd450Trunc);
    spvl_id goes_on = IS(FOrdGreaterThanEqual, spvl_absolute(b, FSUB(x, whole)), REAL(x, 0.5));
    return SELECT(goes_on, FADD(whole, spvl_copy_sign(b, REAL(x, 1), x)), whole);
}

/* A NaN loses to any number. */
static spvl_id extreme(const spvl_operation *o, spvl_id x, spvl_id y, bool is_max)
{
    spvl_builder *b = o->b;
    if (o->is_relaxed)
        return is_max ? GLSL(NMax, x, y) : GLSL(NMin, x, y);
    return SELECT(EITHER(is_max ? IS(FOrdLessThan, x, y) : IS(FOrdLessThan, y, x), IS(IsNan, x)), y, x);
}

static spvl_id clamp(const spvl_operation *o, spvl_id x, spvl_id low, spvl_id high)
{
    return extreme(o, extreme(o, x, low, true), high, false);
}

static spvl_id extreme_magnitude(const spvl_operation *o, bool is_max)
{
    spvl_builder *b = o->b;
    spvl_id x = spvl_absolute(b, o->x), y = spvl_absolute(b, o->y);
    return SELECT(IS(FOrdGreaterThan, x, y), is_max ? o->x : o->y,
                  SELECT(IS(FOrdLessThan, x, y), is_max ? o->y : o->x, extreme(o, o->x, o->y, is_max)));
}

static spvl_id sign(spvl_builder *b, spvl_id x)
{
    spvl_id zero = REAL(x, 0);
    return SELECT(IS(IsNan, x), zero, spvl_copy_sign(b, SELECT(IS(FOrdEqual, x, zero), zero, REAL(x, 1)), x));
}

/* An integer that orders as the number does, even where comparisons take subnormals for zero. */
static spvl_id rank(spvl_builder *b, spvl_id x)
{
    spvl_id magnitude = spvl_magnitude_bits(b, x);
    return SELECT(IS_K(SLessThan, spvl_bits_of(b, x), 0), SPVL_OP(b, SpvOpSNegate, magnitude), magnitude);
}

static spvl_id next_after(spvl_builder *b, spvl_id x, spvl_id y)
{
    spvl_id from = rank(b, x), to = rank(b, y);
    spvl_id next = ADD(from, SELECT(IS(SLessThan, from, to), INT(from, 1), INT(from, -1)));
    spvl_id moved = spvl_copy_sign(b, spvl_real_from(b, GLSL(SAbs, next)), SELECT(IS_K(IEqual, from, 0), y, x));
    return SELECT(IS(IsNan, x), x, SELECT(EITHER(IS(IsNan, y), IS(IEqual, from, to)), y, moved));
}

static spvl_id split_off_whole(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    spvl_id x = o->x, whole = to_whole(o, o->op == OpenCLstd_Fract ? GLSLstd450Floor : GLSLstd450Trunc);
    spvl_store_through(b, o->y, whole);
    spvl_id rest = SELECT(IS(IsInf, x), REAL(x, 0), FSUB(x, whole));
    if (o->op == OpenCLstd_Modf)
        return spvl_copy_sign(b, rest, x);
    /* For a tiny negative number the difference rounds to 1, which fract never gives. */
    spvl_id below_one = INT(x, ((uint64_t)FORMAT_OF(x).bias << FORMAT_OF(x).fraction_bits) - 1);
    rest = SELECT(IS(FOrdGreaterThan, rest, below_one), below_one, rest);
    return SELECT(EITHER(IS(IsInf, x), IS(FOrdEqual, x, REAL(x, 0))), spvl_copy_sign(b, rest, x), rest);
}

/* Functions with several roundings, which half is too short for. */
static spvl_id interpolate_or_scale(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    spvl_id x = o->x;
    if (o->op == OpenCLstd_Mix)
        return FADD(x, FMUL(FSUB(o->y, x), o->z));
    if (o->op != OpenCLstd_Smoothstep)
        return FMUL(x, REAL(x, o->op == OpenCLstd_Degrees ? DEGREES_PER_RADIAN : 1 / DEGREES_PER_RADIAN));
    spvl_id distance = FSUB(o->z, x);
    spvl_operation ratio = spvl_with_operands(o, distance, FSUB(o->y, x), 0);
    spvl_id t = clamp(o, spvl_divide_rule(&ratio), REAL(x, 0), REAL(x, 1));
    return FMUL(FMUL(t, t), FSUB(REAL(x, 3), FADD(t, t)));
}

spvl_id spvl_float_rule(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    spvl_id x = o->x, y = o->y;
    switch (o->op) {
    case OpenCLstd_Ceil:
        return to_whole(o, GLSLstd450Ceil);
    case OpenCLstd_Floor:
        return to_whole(o, GLSLstd450Floor);
    case OpenCLstd_Trunc:
        return to_whole(o, GLSLstd450Trunc);
    case OpenCLstd_Rint:
        return to_whole(o, GLSLstd450RoundEven);
    case OpenCLstd_Round:
        return round_half_away(o);
    case OpenCLstd_Fabs:
        return o->is_relaxed ? GLSL(FAbs, x) : spvl_absolute(b, x);
    case OpenCLstd_Copysign:
        return spvl_copy_sign(b, x, y);
    case OpenCLstd_Sign:
        return sign(b, x);
    case OpenCLstd_Nan: {
        spvl_float_format format = spvl_format_of_width(spvl_width(b->m, o->type));
        return spvl_real_from(b, OR_K(AND_K(spvl_resize(b, x, format.width), format.fraction), format.quiet_nan));
    }
    case OpenCLstd_Nextafter:
        return next_after(b, x, y);
    case OpenCLstd_Fmax:
    case OpenCLstd_Fmin:
        return extreme(o, x, y, o->op == OpenCLstd_Fmax);
    case OpenCLstd_FMax_common:
        return SELECT(IS(FOrdLessThan, x, y), y, x);
    case OpenCLstd_FMin_common:
        return SELECT(IS(FOrdLessThan, y, x), y, x);
    case OpenCLstd_Maxmag:
    case OpenCLstd_Minmag:
        return extreme_magnitude(o, o->op == OpenCLstd_Maxmag);
    case OpenCLstd_FClamp:
        return clamp(o, x, y, o->z);
    case OpenCLstd_Fdim:
        return SELECT(IS(FOrdLessThanEqual, x, y), REAL(x, 0), FSUB(x, y));
    case OpenCLstd_Mad:
        return o->is_relaxed ? GLSL(Fma, x, y, o->z) : FADD(FMUL(x, y), o->z);
    case OpenCLstd_Fract:
    case OpenCLstd_Modf:
        return split_off_whole(o);
    case OpenCLstd_Step:
        return SELECT(IS(FOrdLessThan, y, x), REAL(x, 0), REAL(x, 1));
    default:
        return spvl_through_float(o, interpolate_or_scale);
    }
}
