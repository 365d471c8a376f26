/* The table of OpenCL.std. */
#include "core/report/report.h"
#include "core/report/spirv_names.h"
#include "passes/opencl/lowering.h"

/* A signature has a letter for the result and one for each operand. Further operands are the rule's to check.
 *   f, i, n   floating-point, integer, or either
 *   =         the result's type, or a scalar that stands for it in every lane
 *   x         the first operand's type
 *   I, F      integers or floats in as many lanes as the result has, or a scalar
 *   s, p, v   a scalar integer, a pointer, void */
typedef struct entry {
    spvl_rule rule;
    const char *signature;
} entry;

static spvl_id prefetch(const spvl_operation *o)
{
    (void)o;
    return 0;
}

static uint32_t full_precision_form(uint32_t op)
{
    static const uint8_t forms[] = {OpenCLstd_Cos,   0,
                                    OpenCLstd_Exp,   OpenCLstd_Exp2,
                                    OpenCLstd_Exp10, OpenCLstd_Log,
                                    OpenCLstd_Log2,  OpenCLstd_Log10,
                                    OpenCLstd_Powr,  0,
                                    OpenCLstd_Rsqrt, OpenCLstd_Sin,
                                    OpenCLstd_Sqrt,  OpenCLstd_Tan};
    return forms[(op - OpenCLstd_Half_cos) % SPVL_LENGTH(forms)];
}

/* The half_ functions must still get infinities and large arguments right, which Vulkan's need not. */
static spvl_id reduced_precision(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    spvl_operation full = *o;
    full.is_relaxed |= o->op >= OpenCLstd_Native_cos;
    if (full_precision_form(o->op))
        return spvl_build_extended(&full, full_precision_form(o->op), o->x, o->y, 0);
    full = o->y ? full : spvl_with_operands(&full, REAL(o->x, 1), o->x, 0);
    return spvl_divide_rule(&full);
}

#define INTEGER(name, signature) [OpenCLstd_##name] = {spvl_integer_rule, signature}
#define SIGNED_AND_UNSIGNED(name, signature) INTEGER(S##name, signature), INTEGER(U##name, signature)
#define FLOAT(name, signature) [OpenCLstd_##name] = {spvl_float_rule, signature}
#define MATHS(name, signature) [OpenCLstd_##name] = {spvl_maths_rule, signature}
#define GEOMETRIC(name, signature) [OpenCLstd_##name] = {spvl_geometric_rule, signature}
#define REDUCED(name, signature)                                                                                       \
    [OpenCLstd_Half_##name] = {reduced_precision, signature}, [OpenCLstd_Native_##name] = {reduced_precision, signature}

// clang-format off
static const entry TABLE[] = {
    SIGNED_AND_UNSIGNED(Abs, "i="), SIGNED_AND_UNSIGNED(Abs_diff, "i=="), SIGNED_AND_UNSIGNED(Add_sat, "i=="),
    SIGNED_AND_UNSIGNED(Sub_sat, "i=="), SIGNED_AND_UNSIGNED(Hadd, "i=="), SIGNED_AND_UNSIGNED(Rhadd, "i=="),
    SIGNED_AND_UNSIGNED(Clamp, "i==="), SIGNED_AND_UNSIGNED(Max, "i=="), SIGNED_AND_UNSIGNED(Min, "i=="),
    SIGNED_AND_UNSIGNED(Mul_hi, "i=="), SIGNED_AND_UNSIGNED(Mad_hi, "i==="), SIGNED_AND_UNSIGNED(Mad_sat, "i==="),
    SIGNED_AND_UNSIGNED(Mul24, "i=="), SIGNED_AND_UNSIGNED(Mad24, "i==="), SIGNED_AND_UNSIGNED(_Upsample, "iIx"),
    INTEGER(Clz, "i="), INTEGER(Ctz, "i="), INTEGER(Popcount, "i="), INTEGER(Rotate, "i=="),

    FLOAT(Ceil, "f="), FLOAT(Floor, "f="), FLOAT(Trunc, "f="), FLOAT(Rint, "f="), FLOAT(Round, "f="),
    FLOAT(Fabs, "f="), FLOAT(Copysign, "f=="), FLOAT(Sign, "f="), FLOAT(Nan, "fI"), FLOAT(Nextafter, "f=="),
    FLOAT(Fmax, "f=="), FLOAT(Fmin, "f=="), FLOAT(FMax_common, "f=="), FLOAT(FMin_common, "f=="),
    FLOAT(Maxmag, "f=="), FLOAT(Minmag, "f=="), FLOAT(FClamp, "f==="), FLOAT(Fdim, "f=="), FLOAT(Mad, "f==="),
    FLOAT(Fract, "f=p"), FLOAT(Modf, "f=p"), FLOAT(Degrees, "f="), FLOAT(Radians, "f="), FLOAT(Mix, "f==="),
    FLOAT(Step, "f=="), FLOAT(Smoothstep, "f==="),

    MATHS(Acos, "f="), MATHS(Acosh, "f="), MATHS(Acospi, "f="), MATHS(Asin, "f="), MATHS(Asinh, "f="),
    MATHS(Asinpi, "f="), MATHS(Atan, "f="), MATHS(Atan2, "f=="), MATHS(Atanh, "f="), MATHS(Atanpi, "f="),
    MATHS(Atan2pi, "f=="), MATHS(Cbrt, "f="), MATHS(Cos, "f="), MATHS(Cosh, "f="), MATHS(Cospi, "f="),
    MATHS(Erfc, "f="), MATHS(Erf, "f="), MATHS(Exp, "f="), MATHS(Exp2, "f="), MATHS(Exp10, "f="), MATHS(Expm1, "f="),
    MATHS(Fmod, "f=="), MATHS(Frexp, "f=p"), MATHS(Hypot, "f=="), MATHS(Ilogb, "iF"), MATHS(Ldexp, "f=I"),
    MATHS(Lgamma, "f="), MATHS(Lgamma_r, "f=p"), MATHS(Log, "f="), MATHS(Log2, "f="), MATHS(Log10, "f="),
    MATHS(Log1p, "f="), MATHS(Logb, "f="), MATHS(Pow, "f=="), MATHS(Pown, "f=I"), MATHS(Powr, "f=="),
    MATHS(Remainder, "f=="), MATHS(Remquo, "f==p"), MATHS(Rootn, "f=I"), MATHS(Sin, "f="), MATHS(Sincos, "f=p"),
    MATHS(Sinh, "f="), MATHS(Sinpi, "f="), MATHS(Tan, "f="), MATHS(Tanh, "f="), MATHS(Tanpi, "f="),
    MATHS(Tgamma, "f="),

    REDUCED(cos, "f="), REDUCED(divide, "f=="), REDUCED(exp, "f="), REDUCED(exp2, "f="), REDUCED(exp10, "f="),
    REDUCED(log, "f="), REDUCED(log2, "f="), REDUCED(log10, "f="), REDUCED(powr, "f=="), REDUCED(recip, "f="),
    REDUCED(rsqrt, "f="), REDUCED(sin, "f="), REDUCED(sqrt, "f="), REDUCED(tan, "f="),

    GEOMETRIC(Cross, "f=="), GEOMETRIC(Distance, "ffx"), GEOMETRIC(Length, "ff"), GEOMETRIC(Normalize, "f="),
    GEOMETRIC(Fast_distance, "ffx"), GEOMETRIC(Fast_length, "ff"), GEOMETRIC(Fast_normalize, "f="),

    [OpenCLstd_Fma] = {spvl_fma_rule, "f==="},
    [OpenCLstd_Sqrt] = {spvl_sqrt_rule, "f="},
    [OpenCLstd_Rsqrt] = {spvl_sqrt_rule, "f="},
    [OpenCLstd_Bitselect] = {spvl_select_rule, "n==="},
    [OpenCLstd_Select] = {spvl_select_rule, "n==I"},
    [OpenCLstd_Shuffle] = {spvl_shuffle_rule, "nnI"},
    [OpenCLstd_Shuffle2] = {spvl_shuffle_rule, "nnxI"},
    [OpenCLstd_Vloadn] = {spvl_vload_rule, "nsp"},
    [OpenCLstd_Vload_half] = {spvl_vload_rule, "fsp"},
    [OpenCLstd_Vload_halfn] = {spvl_vload_rule, "fsp"},
    [OpenCLstd_Vloada_halfn] = {spvl_vload_rule, "fsp"},
    [OpenCLstd_Vstoren] = {spvl_vstore_rule, "vnsp"},
    [OpenCLstd_Vstore_half] = {spvl_vstore_rule, "vfsp"},
    [OpenCLstd_Vstore_half_r] = {spvl_vstore_rule, "vfsp"},
    [OpenCLstd_Vstore_halfn] = {spvl_vstore_rule, "vfsp"},
    [OpenCLstd_Vstore_halfn_r] = {spvl_vstore_rule, "vfsp"},
    [OpenCLstd_Vstorea_halfn] = {spvl_vstore_rule, "vfsp"},
    [OpenCLstd_Vstorea_halfn_r] = {spvl_vstore_rule, "vfsp"},
    [OpenCLstd_Printf] = {spvl_printf_rule, "sp"},
    [OpenCLstd_Prefetch] = {prefetch, "vp"},
};
// clang-format on

static bool fits(const spvl_operation *o, char letter, spvl_id type)
{
    const spvl_module *m = o->b->m;
    bool has_lanes = spvl_lanes(m, type) == 1 || spvl_lanes(m, type) == spvl_lanes(m, o->type);
    bool is_float = spvl_is_float(m, type) && spvl_width(m, type) >= 16;
    switch (letter) {
    case 'f':
    case 'F':
        return is_float && (letter == 'f' || has_lanes);
    case 'i':
    case 'I':
        return spvl_is_int(m, type) && (letter == 'i' || has_lanes);
    case 'n':
        return is_float || spvl_is_int(m, type);
    case '=':
        return has_lanes && spvl_scalar_type(m, type) == spvl_scalar_type(m, o->type);
    case 'x':
        return type == spvl_type_of(m, o->x);
    default:
        return spvl_op_of(m, type) == (letter == 's' ? SpvOpTypeInt : letter == 'p' ? SpvOpTypePointer : SpvOpTypeVoid);
    }
}

/* Spreads scalar operands over the result's lanes. Returns false if an operand does not fit. */
static bool take_operands(spvl_operation *o, const char *signature)
{
    spvl_module *m = o->b->m;
    spvl_id *operands[] = {&o->x, &o->y, &o->z};
    for (size_t i = 0; signature[i + 1]; i++) {
        spvl_id type = spvl_type_of(m, *operands[i]);
        if (!fits(o, signature[i + 1], type))
            return false;
        if (strchr("=IF", signature[i + 1]) && spvl_lanes(m, type) == 1)
            *operands[i] = spvl_splat(o->b, *operands[i], o->type);
    }
    return fits(o, signature[0], o->type);
}

spvl_id spvl_lower_extended(const spvl_operation *o)
{
    spvl_module *m = o->b->m;
    const entry *found = o->op < SPVL_LENGTH(TABLE) ? &TABLE[o->op] : NULL;
    spvl_operation checked = *o;
    if (!found || !found->rule || !take_operands(&checked, found->signature)) {
        spvl_error(m, "malformed", o->inst, "OpenCL.std %s has operands of unfit types", spvl_opencl_name(o->op));
        return o->inst->id;
    }
    if (!o->lowering->is_in_library)
        SPVL_RECORD(m, o->inst, "lowered-builtin", "lowered OpenCL.std %s", spvl_opencl_name(o->op));
    return found->rule(&checked);
}

spvl_id spvl_build_extended(const spvl_operation *o, uint32_t instruction, spvl_id x, spvl_id y, spvl_id z)
{
    spvl_operation inner = spvl_with_operands(o, x, y, z);
    inner.op = instruction;
    return TABLE[instruction].rule(&inner);
}
