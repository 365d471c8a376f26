/* tgamma. libclc's is exp(lgamma(x)), whose error grows with the logarithm, to hundreds of ULP.
 *
 * That form is good near 1, and the recurrence gamma(x + 1) = x gamma(x) leads there by factors that are all exact. */
#include "core/build/control.h"
#include "passes/opencl/lowering.h"

/* The product of `start` and `count` factors that go from `first` in steps of `step`, with its rounding made good. */
static spvl_id product(const spvl_operation *o, spvl_id start, spvl_id first, spvl_id step, spvl_id count)
{
    spvl_module *m = o->b->m;
    spvl_id state = spvl_add_local_variable(m, o->b->before->block->function, spvl_vector_type(m, o->type, 2))->id;
    spvl_store(o->b, state, spvl_join_lanes(o->b, SPVL_OPERANDS(start, spvl_null(m, o->type))), SPVL_PLAIN_ACCESS);
    spvl_builder body;
    spvl_operation inside = *o;
    spvl_builder *b = inside.b = &body;
    spvl_id index = spvl_build_loop(o->b, spvl_u32(m, 0), count, spvl_u32(m, 1), b);

    spvl_id factor = FADD(first, FMUL(step, SPVL_BUILD(b, SpvOpConvertUToF, o->type, index)));
    spvl_id so_far = spvl_load(b, state, SPVL_PLAIN_ACCESS), high = spvl_extract(b, so_far, 0);
    spvl_id rounded = FMUL(high, factor);
    spvl_id error = spvl_build_extended(&inside, OpenCLstd_Fma, high, factor, SPVL_OP(b, SpvOpFNegate, rounded));
    spvl_id low = FADD(FMUL(spvl_extract(b, so_far, 1), factor), error);
    spvl_store(b, state, spvl_join_lanes(b, SPVL_OPERANDS(rounded, low)), SPVL_PLAIN_ACCESS);

    b = o->b;
    so_far = spvl_load(b, state, SPVL_PLAIN_ACCESS);
    return FADD(spvl_extract(b, so_far, 0), spvl_extract(b, so_far, 1));
}

spvl_id spvl_gamma_rule(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    spvl_id x = o->x, zero = REAL(x, 0), one = REAL(x, 1);
    bool is_double = WIDTH_OF(x) == 64;
    /* Past this many factors the result is zero or infinite anyway. The scale keeps their product finite. */
    spvl_id most = REAL(x, is_double ? 190 : 44);
    spvl_id is_large = IS(FOrdGreaterThan, spvl_absolute(b, x), REAL(x, 8));
    spvl_id down = SELECT(is_large, REAL(x, is_double ? 0x1p-300 : 0x1p-80), one);
    spvl_id up = SELECT(is_large, REAL(x, is_double ? 0x1p300 : 0x1p80), one);

    spvl_id whole = spvl_build_extended(o, OpenCLstd_Rint, x, 0, 0), rest = SELECT(IS(IsInf, x), zero, FSUB(x, whole));
    spvl_id rises = IS(FOrdGreaterThanEqual, whole, one), near_one = FADD(one, rest);
    spvl_id count = spvl_build_extended(o, OpenCLstd_Fmin, spvl_absolute(b, FSUB(whole, one)), most, 0);
    count = SPVL_BUILD(b, SpvOpConvertFToU, spvl_uint_type(b->m, 32), count);
    spvl_id first = SELECT(rises, near_one, rest), step = SELECT(rises, one, REAL(x, -1));
    spvl_id factors = product(o, down, first, step, count);
    spvl_id base =
        spvl_build_extended(o, OpenCLstd_Exp, spvl_build_extended(o, OpenCLstd_Lgamma, near_one, 0, 0), 0, 0);

    spvl_operation ratio = spvl_with_operands(o, base, factors, 0);
    spvl_id falling = FMUL(spvl_divide_rule(&ratio), down);
    /* The factors may have been cut short, so the sign comes from the interval that x is in. */
    spvl_id interval = FMUL(GLSL(Floor, x), REAL(x, 0.5));
    falling = spvl_copy_sign(b, falling, SELECT(IS(FOrdEqual, x, zero), x, FSUB(GLSL(Floor, interval), interval)));
    spvl_id is_undefined = EITHER(IS(IsNan, x), BOTH(IS(FOrdLessThan, x, zero), IS(FOrdEqual, rest, zero)));
    return SELECT(is_undefined, INT(x, FORMAT_OF(x).quiet_nan), SELECT(rises, FMUL(FMUL(base, factors), up), falling));
}
