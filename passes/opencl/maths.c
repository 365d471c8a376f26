/* The functions that take a maths library: calls into libclc, or Vulkan's own where precision may be given up. */
#include "core/report/spirv_names.h"
#include "passes/opencl/lowering.h"

#include <ctype.h>

static const double LOG2_OF_10 = 3.3219280948873623479;

static const char *mangled_type(spvl_module *m, spvl_id type)
{
    if (spvl_is_pointer(m, type))
        return "Pi";
    const char *scalar = spvl_is_int(m, type) ? "i" : spvl_width(m, type) == 64 ? "d" : "f";
    return spvl_lanes(m, type) == 1 ? scalar : spvl_format(&m->pass_arena, "Dv%u_%s", spvl_lanes(m, type), scalar);
}

static spvl_id call_library(const spvl_operation *o)
{
    spvl_module *m = o->b->m;
    const char *plain = spvl_opencl_name(o->op);
    char *name = spvl_format(&m->pass_arena, "_Z%zu%c%s", strlen(plain), tolower(plain[0]), plain + 1);
    spvl_operand operands[] = {0, o->x, o->y, o->z};
    uint32_t count = 1;
    for (; count < SPVL_LENGTH(operands) && operands[count]; count++)
        name = spvl_format(&m->pass_arena, "%s%s", name, mangled_type(m, spvl_type_of(m, (spvl_id)operands[count])));
    operands[0] = spvl_link_function(o, name);
    return spvl_build(o->b, SpvOpFunctionCall, o->type, operands, count);
}

/* The library knows neither generic pointers nor all vector widths, so each lane's integer goes through a local. */
static spvl_id call_with_integer_result(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    spvl_id local = spvl_add_local_variable(b->m, b->before->block->function, spvl_uint_type(b->m, 32))->id;
    uint32_t count = spvl_lanes(b->m, o->type);
    spvl_operand results[SPVL_MOST_LANES] = {0}, integers[SPVL_MOST_LANES] = {0};
    for (uint32_t i = 0; i < count; i++) {
        spvl_id x = spvl_lane(b, o->x, i);
        spvl_operation lane = spvl_with_operands(o, x, o->z ? spvl_lane(b, o->y, i) : local, o->z ? local : 0);
        results[i] = call_library(&lane);
        integers[i] = spvl_load(b, local, SPVL_PLAIN_ACCESS);
    }
    spvl_store_through(b, o->z ? o->z : o->y, spvl_join_lanes(b, integers, count));
    return spvl_join_lanes(b, results, count);
}

/* libclc 15 loses some signs of zero, and one NaN. */
static spvl_id mend_special_cases(const spvl_operation *o, spvl_id result)
{
    spvl_builder *b = o->b;
    spvl_id x = o->x;
    switch (o->op) {
    case OpenCLstd_Atan:
    case OpenCLstd_Atanpi:
    case OpenCLstd_Erf:
    case OpenCLstd_Expm1:
    case OpenCLstd_Sin:
    case OpenCLstd_Tan:
        return WIDTH_OF(x) == 64 ? SELECT(IS(FOrdEqual, x, REAL(x, 0)), x, result) : result;
    case OpenCLstd_Ldexp:
        return SELECT(IS(IsNan, x), x, result);
    default:
        return result;
    }
}

/* sinpi, cospi and tanpi. Whole turns go first, since libclc drops them through a long, which lavapipe takes for the
 * Trunc that it gets wrong. libclc also gives the zeros at whole and half turns other signs than OpenCL does. */
static spvl_id in_half_turns(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    spvl_id x = o->x, turns = spvl_build_extended(o, OpenCLstd_Trunc, FMUL(x, REAL(x, 0.5)), 0, 0);
    spvl_operation call = spvl_with_operands(o, FSUB(x, FADD(turns, turns)), 0, 0);
    spvl_id result = spvl_per_lane(&call, call_library), zero = REAL(x, 0), sign = o->op == OpenCLstd_Cospi ? zero : x;
    if (o->op == OpenCLstd_Tanpi)
        sign = SELECT(IS(FOrdEqual, spvl_absolute(b, call.x), REAL(x, 1)), SPVL_OP(b, SpvOpFNegate, x), x);
    return SELECT(IS(FOrdEqual, result, zero), spvl_copy_sign(b, zero, sign), result);
}

static spvl_id accurate(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    if (o->op == OpenCLstd_Frexp || o->op == OpenCLstd_Lgamma_r || o->op == OpenCLstd_Remquo)
        return call_with_integer_result(o);
    if (o->op == OpenCLstd_Sinpi || o->op == OpenCLstd_Cospi || o->op == OpenCLstd_Tanpi)
        return in_half_turns(o);
    if (o->op == OpenCLstd_Tgamma)
        return spvl_per_lane_shared(o, spvl_gamma_rule);
    spvl_operation call = *o;
    if (spvl_is_int(b->m, TYPE_OF(o->y)))
        call.y = spvl_resize_signed(b, o->y, 32);
    if (o->op != OpenCLstd_Ilogb)
        return mend_special_cases(o, spvl_per_lane(&call, call_library));
    call.type = spvl_uint_like(b->m, 32, o->type);
    return spvl_sign_extend_to(b, spvl_per_lane(&call, call_library), o->type);
}

/* Vulkan's Pow knows neither negative bases nor 0 to the power 0, which even relaxed OpenCL does. */
static spvl_id native_power(spvl_builder *b, spvl_id x, spvl_id y)
{
    spvl_id power = GLSL(Pow, GLSL(FAbs, x), y);
    spvl_id is_odd = IS(FOrdEqual, GLSL(Fract, FMUL(y, REAL(y, 0.5))), REAL(y, 0.5));
    return SELECT(IS(FOrdEqual, y, REAL(y, 0)), REAL(x, 1), SELECT(is_odd, spvl_copy_sign(b, power, x), power));
}

/* Returns 0 if Vulkan has nothing like the function. */
static spvl_id native(const spvl_operation *o)
{
    static const uint8_t namesakes[] = {
        [OpenCLstd_Acos] = GLSLstd450Acos,   [OpenCLstd_Acosh] = GLSLstd450Acosh, [OpenCLstd_Asin] = GLSLstd450Asin,
        [OpenCLstd_Asinh] = GLSLstd450Asinh, [OpenCLstd_Atan] = GLSLstd450Atan,   [OpenCLstd_Atan2] = GLSLstd450Atan2,
        [OpenCLstd_Atanh] = GLSLstd450Atanh, [OpenCLstd_Cos] = GLSLstd450Cos,     [OpenCLstd_Cosh] = GLSLstd450Cosh,
        [OpenCLstd_Exp] = GLSLstd450Exp,     [OpenCLstd_Exp2] = GLSLstd450Exp2,   [OpenCLstd_Log] = GLSLstd450Log,
        [OpenCLstd_Log2] = GLSLstd450Log2,   [OpenCLstd_Powr] = GLSLstd450Pow,    [OpenCLstd_Sin] = GLSLstd450Sin,
        [OpenCLstd_Sinh] = GLSLstd450Sinh,   [OpenCLstd_Tan] = GLSLstd450Tan,     [OpenCLstd_Tanh] = GLSLstd450Tanh,
    };
    spvl_builder *b = o->b;
    spvl_id x = o->x;
    switch (o->op) {
    case OpenCLstd_Exp10:
        return GLSL(Exp2, FMUL(x, REAL(x, LOG2_OF_10)));
    case OpenCLstd_Log10:
        return FMUL(GLSL(Log2, x), REAL(x, 1 / LOG2_OF_10));
    case OpenCLstd_Pow:
        return native_power(b, x, o->y);
    case OpenCLstd_Pown:
        return native_power(b, x, SPVL_BUILD(b, SpvOpConvertSToF, o->type, o->y));
    case OpenCLstd_Fmod:
        return SPVL_OP(b, SpvOpFRem, x, o->y);
    default:
        if (o->op >= SPVL_LENGTH(namesakes) || !namesakes[o->op])
            return 0;
        return spvl_build_glsl(b, namesakes[o->op], o->type, (spvl_operand[]){x, o->y}, o->y ? 2 : 1);
    }
}

static spvl_id native_or_accurate(const spvl_operation *o)
{
    spvl_id result = o->is_relaxed && spvl_width(o->b->m, o->type) == 32 ? native(o) : 0;
    return result ? result : accurate(o);
}

spvl_id spvl_maths_rule(const spvl_operation *o)
{
    if (o->op != OpenCLstd_Sincos)
        return spvl_through_float(o, native_or_accurate);
    spvl_store_through(o->b, o->y, spvl_build_extended(o, OpenCLstd_Cos, o->x, 0, 0));
    return spvl_build_extended(o, OpenCLstd_Sin, o->x, 0, 0);
}

static spvl_id cross(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    spvl_operand lanes[] = {0, 0, 0, spvl_null(b->m, spvl_scalar_type(b->m, o->type))};
    for (uint32_t i = 0; i < 3; i++) {
        uint32_t next = (i + 1) % 3, last = (i + 2) % 3;
        lanes[i] = FSUB(FMUL(spvl_lane(b, o->x, next), spvl_lane(b, o->y, last)),
                        FMUL(spvl_lane(b, o->x, last), spvl_lane(b, o->y, next)));
    }
    return spvl_join_lanes(b, lanes, spvl_lanes(b->m, o->type));
}

/* The library's lengths rescale, so that the squares neither overflow nor vanish. */
static spvl_id geometric(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    if (o->op == OpenCLstd_Cross)
        return cross(o);
    bool normalizes = o->op == OpenCLstd_Normalize || o->op == OpenCLstd_Fast_normalize;
    spvl_operation call = spvl_with_operands(o, o->y ? FSUB(o->x, o->y) : o->x, 0, 0);
    call.op = normalizes ? OpenCLstd_Normalize : OpenCLstd_Length;
    call.type = o->type;
    if (!o->is_relaxed && o->op < OpenCLstd_Fast_distance)
        return call_library(&call);
    spvl_id length = SPVL_GLSL(b, GLSLstd450Length, spvl_scalar_type(b->m, o->type), call.x);
    return normalizes ? SELECT(IS(FOrdEqual, length, REAL(length, 0)), o->x, GLSL(Normalize, o->x)) : length;
}

spvl_id spvl_geometric_rule(const spvl_operation *o)
{
    const spvl_module *m = o->b->m;
    spvl_id type = spvl_type_of(m, o->x);
    bool gives_vector = o->op == OpenCLstd_Cross || o->op == OpenCLstd_Normalize || o->op == OpenCLstd_Fast_normalize;
    uint32_t lanes = spvl_lanes(m, type);
    if (lanes > 4 || (o->op == OpenCLstd_Cross && lanes < 3) ||
        o->type != (gives_vector ? type : spvl_scalar_type(m, type)))
        return spvl_refuse_operation(o, "malformed", "a geometric function has operands of unfit types");
    return spvl_through_float(o, geometric);
}
