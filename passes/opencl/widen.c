#include "passes/opencl/widen.h"

#include "core/ir/header.h"
#include "core/ir/layout.h"
#include "core/ir/notes.h"
#include "core/ir/opcodes.h"
#include "core/report/report.h"
#include "core/support/numbers.h"
#include "passes/opencl/expression.h"
#include "passes/opencl/optional_integers.h"

#include <spirv/unified1/OpenCL.std.h>

typedef struct widening {
    spvl_module *m;
    uint32_t only_width;         /* 0 for every odd one. */
    SPVL_VEC(uint8_t) old_width; /* A table by the id that a value had at the start. */
} widening;

static uint32_t container_width(const widening *w, uint32_t width)
{
    if (w->only_width)
        return width == w->only_width ? 32 : width;
    return width <= 8 ? 8 : width <= 16 ? 16 : width <= 32 ? 32 : 64;
}

static bool is_widened(const widening *w, spvl_id type)
{
    return spvl_is_int(w->m, type) && spvl_width(w->m, type) != container_width(w, spvl_width(w->m, type));
}

static void note_width(spvl_module *m, spvl_inst *inst, void *context)
{
    widening *w = context;
    SPVL_EACH_ID_OPERAND (i, inst)
        inst->args[i] = spvl_arg(m, inst, i);
    if (!is_widened(w, inst->type))
        return;
    uint32_t width = spvl_width(m, inst->type);
    SPVL_SET(&m->pass_arena, w->old_width, inst->id, (uint8_t)width);
    if (inst->op == SpvOpConstant)
        inst->args[inst->count - 1] = (uint32_t)spvl_low_bits(inst->args[inst->count - 1], width % 32);
    /* The spare bits must be zero even so, or they would spoil whatever the value is packed with. */
    if (inst->op == SpvOpUndef)
        spvl_morph(m, inst, SpvOpConstantNull, NULL, 0);
}

static spvl_id sign_extended(spvl_builder *b, spvl_id value, uint32_t width)
{
    uint32_t spare = WIDTH_OF(value) - width;
    return SAR_K(SHL_K(value, spare), spare);
}

static bool is_opencl(const spvl_module *m, const spvl_inst *inst, uint32_t first, uint32_t last)
{
    return spvl_ext_set_of(m, inst) == SPVL_EXT_OPENCL && inst->args[1] >= first && inst->args[1] <= last;
}

static bool is_glsl(const spvl_module *m, const spvl_inst *inst, uint32_t instruction)
{
    return spvl_ext_set_of(m, inst) == SPVL_EXT_GLSL && inst->args[1] == instruction;
}

static bool is_signed_builtin(const spvl_module *m, const spvl_inst *inst)
{
    return is_glsl(m, inst, GLSLstd450SAbs) || is_glsl(m, inst, GLSLstd450SMin) || is_glsl(m, inst, GLSLstd450SMax) ||
           is_opencl(m, inst, OpenCLstd_SAbs, OpenCLstd_SAbs_diff) ||
           is_opencl(m, inst, OpenCLstd_SMax, OpenCLstd_SMax) || is_opencl(m, inst, OpenCLstd_SMin, OpenCLstd_SMin) ||
           is_opencl(m, inst, OpenCLstd_SClamp, OpenCLstd_SClamp);
}

static bool reads_sign(const spvl_module *m, const spvl_inst *inst, uint32_t operand)
{
    switch (inst->op) {
    case SpvOpSDiv:
    case SpvOpSRem:
    case SpvOpSMod:
    case SpvOpConvertSToF:
    case SpvOpSGreaterThan:
    case SpvOpSGreaterThanEqual:
    case SpvOpSLessThan:
    case SpvOpSLessThanEqual:
        return true;
    case SpvOpShiftRightArithmetic:
        return operand == 0;
    default:
        return spvl_op_is_chain((SpvOp)inst->op) || is_signed_builtin(m, inst);
    }
}

/* Whether the wider type gives the same low bits, once signs are extended. */
static bool can_widen(const spvl_module *m, const spvl_inst *inst)
{
    if (spvl_ext_set_of(m, inst) == SPVL_EXT_OPENCL)
        return is_signed_builtin(m, inst) || is_opencl(m, inst, OpenCLstd_UMax, OpenCLstd_UMin) ||
               is_opencl(m, inst, OpenCLstd_UAbs, OpenCLstd_UAbs_diff) || inst->args[1] == OpenCLstd_UClamp ||
               inst->args[1] == OpenCLstd_Popcount || inst->args[1] == OpenCLstd_USub_sat;
    if (inst->op == SpvOpExtInst)
        return is_signed_builtin(m, inst) || is_glsl(m, inst, GLSLstd450UMin) || is_glsl(m, inst, GLSLstd450UMax);
    return inst->op != SpvOpBitReverse && inst->op != SpvOpSatConvertSToU && inst->op != SpvOpSatConvertUToS &&
           !(inst->op >= SpvOpIAddCarry && inst->op <= SpvOpSMulExtended) && !spvl_op_is_atomic((SpvOp)inst->op) &&
           !spvl_op_is_collective((SpvOp)inst->op) &&
           !spvl_find_decoration(m, inst->id, SpvDecorationSaturatedConversion);
}

static spvl_id byte_at(spvl_builder *b, spvl_id pointer, uint32_t index)
{
    spvl_id byte = spvl_uint_type(b->m, 8);
    return spvl_step_pointer(b, pointer, byte, spvl_u32(b->m, index), byte);
}

/* An access touches only the bytes that the odd width needs, and a neighbour may own the next. */
static spvl_id access_bytes(spvl_builder *b, const spvl_inst *access, uint32_t width)
{
    spvl_module *m = b->m;
    spvl_id pointer = spvl_arg(m, access, 0),
            value = access->type ? spvl_null(m, access->type) : spvl_arg(m, access, 1);
    spvl_memory_access how = {.mask = spvl_memory_access_of(m, access, 0).mask};
    for (uint32_t i = 0; 8 * i < width; i++) {
        spvl_id byte = byte_at(b, pointer, i);
        if (access->type)
            value = OR(value, SHL_K(spvl_zero_extend(b, spvl_load(b, byte, how), access->type), 8 * i));
        else
            spvl_store(b, byte, spvl_resize(b, SHR_K(value, 8 * i), 8), how);
    }
    return access->type ? value : 0;
}

/* The bits of a number or vector, packed into one integer. */
static spvl_id pack(spvl_builder *b, spvl_id value, uint32_t lane_width, spvl_id type)
{
    spvl_id packed = spvl_null(b->m, type);
    for (uint32_t i = 0; i < spvl_lanes(b->m, TYPE_OF(value)); i++)
        packed = OR(packed, SHL_K(spvl_zero_extend(b, spvl_bits_of(b, spvl_lane(b, value, i)), type), i * lane_width));
    return packed;
}

static spvl_id repack(spvl_builder *b, const spvl_inst *bitcast, uint32_t from_width, uint32_t to_width)
{
    spvl_module *m = b->m;
    uint32_t count = spvl_lanes(m, bitcast->type);
    spvl_id packed = pack(b, spvl_arg(m, bitcast, 0), from_width, spvl_uint_type(m, count * to_width <= 32 ? 32 : 64));
    spvl_operand lanes[SPVL_MOST_LANES] = {0};
    for (uint32_t i = 0; i < count; i++)
        lanes[i] = spvl_resize(b, SHR_K(packed, i * to_width), spvl_width(m, bitcast->type));
    return SPVL_BUILD(b, SpvOpBitcast, bitcast->type, spvl_join_lanes(b, lanes, count));
}

/* The two widths may have become the same, which SPIR-V's conversions do not allow. */
static spvl_id resize(const widening *w, spvl_builder *b, const spvl_inst *inst)
{
    spvl_id value = spvl_arg(w->m, inst, 0);
    uint32_t width = SPVL_GET(w->old_width, inst->args[0]);
    if (inst->op == SpvOpUConvert)
        return spvl_zero_extend(b, value, inst->type);
    return spvl_sign_extend_to(b, width ? sign_extended(b, value, width) : value, inst->type);
}

/* Returns false if there is no way. `*result` may have spare bits set. */
static bool rebuild(widening *w, spvl_builder *b, spvl_inst *inst, spvl_id *result)
{
    spvl_module *m = w->m;
    uint32_t width = SPVL_GET(w->old_width, inst->id);
    if (!w->only_width && (inst->op == SpvOpLoad || inst->op == SpvOpStore)) {
        *result = access_bytes(b, inst, width ? width : SPVL_GET(w->old_width, inst->args[1]));
        return spvl_lanes(m, spvl_accessed_type(m, inst, 0)) == 1;
    }
    if (inst->op == SpvOpBitcast) {
        uint32_t from = SPVL_GET(w->old_width, inst->args[0]), to = width ? width : spvl_width(m, inst->type);
        from = from ? from : spvl_width(m, spvl_arg_type(m, inst, 0));
        bool fits = from && to && to * spvl_lanes(m, inst->type) <= 64;
        *result = fits ? repack(b, inst, from, to) : 0;
        return fits;
    }
    if (inst->op == SpvOpUConvert || inst->op == SpvOpSConvert) {
        *result = resize(w, b, inst);
        return can_widen(m, inst);
    }
    spvl_inst *copy = spvl_clone_inst(m, inst);
    SPVL_EACH_ID_OPERAND (i, inst)
        if (SPVL_GET(w->old_width, inst->args[i]) && reads_sign(m, inst, i))
            copy->args[i] = sign_extended(b, spvl_arg(m, inst, i), w->old_width.at[inst->args[i]]);
    spvl_insert_before(inst, copy);
    *result = copy->id;
    return can_widen(m, inst);
}

static bool computes(const spvl_module *m, const spvl_inst *inst)
{
    SpvOp op = (SpvOp)inst->op;
    spvl_ext_set set = spvl_ext_set_of(m, inst);
    return (op >= SpvOpConvertFToU && op <= SpvOpGroupSMax && !(op >= SpvOpPhi && op <= SpvOpLifetimeStop)) ||
           spvl_op_is_chain(op) || set == SPVL_EXT_OPENCL || set == SPVL_EXT_GLSL;
}

/* Memory that was never written may have spare bits set, and so may an aggregate that was read from it. */
static bool needs_rebuilding(const widening *w, const spvl_inst *inst)
{
    if (inst->op == SpvOpCompositeExtract)
        return inst->block && spvl_is_aggregate(w->m, spvl_arg_type(w->m, inst, 0));
    return inst->op == SpvOpLoad || (inst->op == SpvOpStore && !w->only_width) || computes(w->m, inst);
}

static void widen(spvl_module *m, spvl_inst *inst, void *context)
{
    widening *w = context;
    uint32_t width = SPVL_GET(w->old_width, inst->id);
    bool is_concerned = width;
    SPVL_EACH_ID_OPERAND (i, inst)
        is_concerned |= SPVL_GET(w->old_width, inst->args[i]) != 0;
    if (!is_concerned || !needs_rebuilding(w, inst))
        return;
    spvl_builder at = spvl_before(m, inst), *b = &at;
    spvl_id result = 0;
    if (!rebuild(w, b, inst, &result))
        spvl_fail(m, "unsupported", inst, "%s is not supported on integers of odd widths",
                  spvl_op_name(m, (SpvOp)inst->op));
    spvl_replace(m, inst, width ? AND_K(result, spvl_low_bits(UINT64_MAX, width)) : result);
}

static void widen_module(widening *w)
{
    spvl_module *m = w->m;
    bool has_any = false;
    SPVL_EACH_IN_LIST (type, &m->sections[SPVL_GLOBALS])
        has_any |= type->op == SpvOpTypeInt && is_widened(w, type->id);
    if (!has_any)
        return;
    spvl_visit_values(m, note_width, w);
    SPVL_EACH_IN_LIST (type, &m->sections[SPVL_GLOBALS])
        if (type->op == SpvOpTypeInt && is_widened(w, type->id))
            spvl_replace(m, type, spvl_uint_type(m, container_width(w, type->args[0])));
    spvl_follow_replaced_types(m);
    spvl_visit_values(m, widen, w);
}

void spvl_widen_odd_integers(spvl_module *m)
{
    widen_module(&(widening){.m = m});
}

static bool is_half(const spvl_module *m, spvl_id type)
{
    return spvl_is_float(m, type) && spvl_width(m, type) == 16;
}

bool spvl_works_in_words(const spvl_module *m, const spvl_inst *inst)
{
    SpvOp op = (SpvOp)inst->op;
    if (op == SpvOpBitcast)
        return inst->block && spvl_width(m, inst->type) * spvl_lanes(m, inst->type) <= 32 && !is_half(m, inst->type) &&
               !is_half(m, spvl_arg_type(m, inst, 0));
    if (op == SpvOpSwitch)
        return !spvl_def(m, spvl_arg_type(m, inst, 0))->args[1];
    bool is_arithmetic = op == SpvOpExtInst || (op >= SpvOpConvertFToU && op <= SpvOpNot);
    return spvl_only_carries(inst) || (inst->block && is_arithmetic && can_widen(m, inst));
}

void spvl_hold_in_words(spvl_module *m, uint32_t width)
{
    widen_module(&(widening){.m = m, .only_width = width});
}
