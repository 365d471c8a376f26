/* Fused multiply-add, division and square root, which Vulkan may round more loosely than OpenCL allows.
 *
 * All three rest on sums and products whose rounding error is itself computed exactly. Those fail on overflow and
 * underflow, so they work on significands, and the exponent is put back at the end. */
#include "core/build/control.h"
#include "core/ir/notes.h"
#include "passes/opencl/lowering.h"

#include <math.h>

/* An exact value, as its rounding and what that left out. */
typedef struct pair {
    spvl_id high, low;
} pair;

typedef struct parts {
    spvl_id significand; /* Signed, and from 1 to below 2 in magnitude. */
    spvl_id exponent;
    spvl_id is_special; /* Zero, infinite or NaN, so that the other two mean nothing. */
} parts;

static parts take_apart(spvl_builder *b, spvl_id x)
{
    spvl_float_format format = FORMAT_OF(x);
    int digits = (int)format.fraction_bits + 1;
    spvl_id is_tiny = IS_K(IEqual, AND_K(spvl_bits_of(b, x), format.infinity), 0);
    spvl_id bits = spvl_bits_of(b, SELECT(is_tiny, FMUL(x, REAL(x, ldexp(1, digits))), x));
    spvl_id field = AND_K(bits, format.infinity);
    parts result;
    result.significand = spvl_real_from(b, OR_K(XOR(bits, field), (uint64_t)format.bias << format.fraction_bits));
    result.exponent = SUB(SHR_K(field, format.fraction_bits),
                          SELECT(is_tiny, INT(bits, format.bias + digits), INT(bits, format.bias)));
    result.is_special = EITHER(IS_K(IEqual, field, 0), IS_K(IEqual, field, format.infinity));
    return result;
}

static spvl_id power_of_two(spvl_builder *b, spvl_id exponent)
{
    spvl_float_format format = FORMAT_OF(exponent);
    return spvl_real_from(b, SHL_K(ADD_K(exponent, format.bias), format.fraction_bits));
}

static spvl_id within(spvl_builder *b, spvl_id integer, int limit)
{
    return GLSL(SClamp, integer, INT(integer, -limit), INT(integer, limit));
}

/* In two steps, since the exponent may be beyond what one factor can hold. */
static spvl_id scale(spvl_builder *b, spvl_id x, spvl_id exponent)
{
    spvl_id all = within(b, exponent, 2 * (FORMAT_OF(x).bias - 1)), half = SAR_K(all, 1);
    return FMUL(FMUL(x, power_of_two(b, half)), power_of_two(b, SUB(all, half)));
}

/* Knuth's. */
static pair exact_sum(spvl_builder *b, spvl_id x, spvl_id y)
{
    spvl_id sum = FADD(x, y), y_part = FSUB(sum, x);
    return (pair){sum, FADD(FSUB(x, FSUB(sum, y_part)), FSUB(y, y_part))};
}

/* Veltkamp's: halves that are short enough for their products to be exact. */
static pair split(spvl_builder *b, spvl_id x)
{
    spvl_id raised = FMUL(x, REAL(x, ldexp(1, (int)FORMAT_OF(x).fraction_bits / 2 + 1) + 1));
    spvl_id high = FSUB(raised, FSUB(raised, x));
    return (pair){high, FSUB(x, high)};
}

/* Dekker's. */
static pair exact_product(spvl_builder *b, spvl_id x, spvl_id y)
{
    pair p = split(b, x), q = split(b, y);
    spvl_id product = FMUL(x, y), error = FSUB(FMUL(p.high, q.high), product);
    error = FADD(FADD(error, FMUL(p.high, q.low)), FMUL(p.low, q.high));
    return (pair){product, FADD(error, FMUL(p.low, q.low))};
}

/* target - x * y, where the two nearly cancel. */
static spvl_id residual(spvl_builder *b, spvl_id target, spvl_id x, spvl_id y)
{
    pair product = exact_product(b, x, y);
    return FSUB(FSUB(target, product.high), product.low);
}

static spvl_id step_magnitude(spvl_builder *b, spvl_id x, int steps)
{
    return spvl_real_from(b, ADD_K(spvl_bits_of(b, x), steps));
}

/* An inexact sum goes to the neighbour whose last bit is set, from which a second rounding cannot go wrong. */
static spvl_id add_rounding_to_odd(spvl_builder *b, spvl_id x, spvl_id y)
{
    pair sum = exact_sum(b, x, y);
    spvl_id bits = spvl_bits_of(b, sum.high);
    spvl_id was_rounded_away = IS_K(SLessThan, XOR(bits, spvl_bits_of(b, sum.low)), 0);
    spvl_id odd = spvl_real_from(b, OR_K(SELECT(was_rounded_away, ADD_K(bits, -1), bits), 1));
    return SELECT(IS(FOrdNotEqual, sum.low, REAL(x, 0)), odd, sum.high);
}

/* Boldo and Melquiond's. An addend that is far larger or smaller than the product rounds the same when it is less far.
 */
static spvl_id fused(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    parts x = take_apart(b, o->x), y = take_apart(b, o->y), z = take_apart(b, o->z);
    spvl_id exponent = ADD(x.exponent, y.exponent);
    spvl_id distance = within(b, SUB(z.exponent, exponent), 2 * (int)FORMAT_OF(o->x).fraction_bits + 6);
    pair product = exact_product(b, x.significand, y.significand);
    pair sum = exact_sum(b, FMUL(z.significand, power_of_two(b, distance)), product.high);
    spvl_id rounded = FADD(sum.high, add_rounding_to_odd(b, sum.low, product.low));
    spvl_id result = scale(b, rounded, GLSL(SMax, exponent, SUB(z.exponent, distance)));

    spvl_id plain = FMUL(o->x, o->y);
    result = SELECT(z.is_special, SELECT(IS(FOrdEqual, o->z, REAL(o->z, 0)), plain, o->z), result);
    return SELECT(EITHER(x.is_special, y.is_special), FADD(plain, o->z), result);
}

/* Vulkan lets Fma round twice, but with NoContraction it must do the same everywhere. */
static spvl_id device_fma(spvl_builder *b, spvl_id x, spvl_id y, spvl_id z)
{
    spvl_id result = GLSL(Fma, x, y, z);
    spvl_decorate(b->m, result, SpvDecorationNoContraction);
    return result;
}

/* The test takes its sign from the size of the dispatch: that is the same for all, but a driver cannot fold it with
 * its host's fma. The `op` is the width. */
static spvl_id has_fused_fma(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    SPVL_PUSH(&b->m->arena, b->m->device_tests, b->before->block->function->def->id);
    spvl_id one = spvl_real_constant(b->m, spvl_float_type(b->m, o->op), 1);
    double bit = ldexp(1, -((int)FORMAT_OF(one).fraction_bits / 2 + 1));
    spvl_id unknown = spvl_resize(b, spvl_lane(b, spvl_load_builtin(b, SpvBuiltInNumWorkgroups, 3), 0), o->op);
    spvl_id factor = spvl_copy_sign(b, REAL(one, 1 + bit), SHL_K(unknown, o->op - 1));
    return IS(FOrdEqual, device_fma(b, factor, factor, REAL(one, -1 - 2 * bit)), REAL(one, bit * bit));
}

/* clang 22 makes an fma of every a * b + c, so it pays to ask whether the device's own is fused. */
static spvl_id fused_by_device_or_us(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    spvl_operation test = {o->lowering, b, o->inst, .op = WIDTH_OF(o->x), .type = spvl_bool_type(b->m)};
    spvl_id is_fused = spvl_per_lane_shared(&test, has_fused_fma);
    spvl_fork fork = spvl_begin_fork(b, is_fused, 2, NULL);
    spvl_builder by_device = spvl_fork_arm(&fork, 0), by_us = spvl_fork_arm(&fork, 1);
    spvl_operation in_software = *o;
    in_software.b = &by_us;
    fork.results[0] = device_fma(&by_device, o->x, o->y, o->z);
    fork.results[1] = fused(&in_software);
    return spvl_end_fork(&fork, o->type);
}

/* A float holds the product of two halves exactly. */
static spvl_id fused_halves(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    return add_rounding_to_odd(b, FMUL(o->x, o->y), o->z);
}

spvl_id spvl_fma_rule(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    if (o->is_relaxed)
        return GLSL(Fma, o->x, o->y, o->z);
    return WIDTH_OF(o->x) == 16 ? spvl_through_float(o, fused_halves) : spvl_per_lane_shared(o, fused_by_device_or_us);
}

/* Vulkan's double need be no better than its float. Each refinement adds as many bits again. */
enum { REFINEMENTS = 2 };

static spvl_id double_quotient(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    parts x = take_apart(b, o->x), y = take_apart(b, o->y);
    spvl_id top = spvl_absolute(b, x.significand), bottom = spvl_absolute(b, y.significand), q = FDIV(top, bottom);
    for (int i = 0; i < REFINEMENTS; i++)
        q = FADD(q, FDIV(residual(b, top, q, bottom), bottom));
    spvl_id error = residual(b, top, q, bottom);
    spvl_id other = SELECT(IS(FOrdGreaterThan, error, REAL(q, 0)), step_magnitude(b, q, 1), step_magnitude(b, q, -1));
    q = SELECT(IS(FOrdLessThan, spvl_absolute(b, residual(b, top, other, bottom)), spvl_absolute(b, error)), other, q);
    q = spvl_copy_sign(b, q, FMUL(x.significand, y.significand));
    return SELECT(EITHER(x.is_special, y.is_special),
                  FDIV(SELECT(x.is_special, o->x, x.significand), SELECT(y.is_special, o->y, y.significand)),
                  scale(b, q, SUB(x.exponent, y.exponent)));
}

/* Vulkan may multiply by the reciprocal, which is subnormal for the very largest divisors. */
static spvl_id float_quotient(const spvl_operation *o)
{
    enum { LARGEST_PLAIN_DIVISOR = (127 + 126) << 23 };
    spvl_builder *b = o->b;
    spvl_id is_huge = IS_K(UGreaterThan, spvl_magnitude_bits(b, o->y), LARGEST_PLAIN_DIVISOR);
    if (spvl_constant_equals(b->m, is_huge, false))
        return FDIV(o->x, o->y);
    spvl_id factor = SELECT(is_huge, REAL(o->x, 0.25), REAL(o->x, 1));
    return FDIV(FMUL(o->x, factor), FMUL(o->y, factor));
}

static spvl_id plain_quotient(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    return FDIV(o->x, o->y);
}

spvl_id spvl_divide_rule(const spvl_operation *o)
{
    uint32_t width = spvl_width(o->b->m, o->type);
    spvl_operation division = *o;
    division.op = SpvOpFDiv;
    if (o->is_relaxed)
        return plain_quotient(o);
    if (width == 64)
        return spvl_per_lane_shared(&division, double_quotient);
    return width == 32 ? float_quotient(o) : spvl_through_float(o, plain_quotient);
}

/* `root`, except where the argument is not a positive number. */
static spvl_id with_special_roots(spvl_builder *b, spvl_id x, spvl_id root, spvl_id of_zero_or_infinity)
{
    spvl_id zero = REAL(x, 0), is_end = EITHER(IS(FOrdEqual, x, zero), IS(IsInf, x));
    return SELECT(IS(FOrdGreaterThanEqual, x, zero), SELECT(is_end, of_zero_or_infinity, root),
                  INT(x, FORMAT_OF(x).quiet_nan));
}

/* The last step is Tuckerman's test of which neighbour is nearest. */
static spvl_id double_root(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    parts x = take_apart(b, o->x);
    spvl_id square = FMUL(x.significand, power_of_two(b, AND_K(x.exponent, 1))), q = GLSL(Sqrt, square);
    for (int i = 0; i < REFINEMENTS; i++)
        q = FADD(q, FDIV(residual(b, square, q, q), FADD(q, q)));
    spvl_id up = step_magnitude(b, q, 1), down = step_magnitude(b, q, -1), zero = REAL(q, 0);
    q = SELECT(IS(FOrdGreaterThan, residual(b, square, q, up), zero), up,
               SELECT(IS(FOrdGreaterThan, residual(b, square, q, down), zero), q, down));
    return with_special_roots(b, o->x, FMUL(q, power_of_two(b, SAR_K(x.exponent, 1))), o->x);
}

/* Vulkan's reciprocal root is precise enough, but its root may be 4.5 ULP off. A step of Newton's mends that, and is
 * taken only where needed, since it could spoil a root that was correctly rounded. */
static spvl_id float_root(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    spvl_id x = o->x;
    if (o->op == OpenCLstd_Rsqrt)
        return with_special_roots(b, x, GLSL(InverseSqrt, x), FDIV(REAL(x, 1), x));
    spvl_id q = GLSL(Sqrt, x), gap = FSUB(FDIV(x, q), q);
    spvl_id is_off = IS(FOrdGreaterThan, spvl_absolute(b, gap), FMUL(q, REAL(x, 0x1p-23)));
    return with_special_roots(b, x, SELECT(is_off, FADD(q, FMUL(gap, REAL(x, 0.5))), q), x);
}

spvl_id spvl_sqrt_rule(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    if (o->is_relaxed)
        return o->op == OpenCLstd_Sqrt ? GLSL(Sqrt, o->x) : GLSL(InverseSqrt, o->x);
    if (WIDTH_OF(o->x) < 64)
        return spvl_through_float(o, float_root);
    if (o->op == OpenCLstd_Sqrt)
        return spvl_per_lane_shared(o, double_root);
    spvl_id root = spvl_build_extended(o, OpenCLstd_Sqrt, o->x, 0, 0);
    spvl_operation reciprocal = spvl_with_operands(o, REAL(root, 1), root, 0);
    return spvl_divide_rule(&reciprocal);
}
