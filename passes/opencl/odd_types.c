/* Types that Vulkan lacks: integers of odd widths, which LLVM's optimizer makes, and events.
 *
 * An odd integer lives in the next wider type, with the spare bits kept zero. */
#include "core/ir/header.h"
#include "core/ir/layout.h"
#include "core/ir/notes.h"
#include "core/report/report.h"
#include "core/support/numbers.h"
#include "passes/opencl/lowering.h"

typedef struct widening {
    spvl_module *m;
    SPVL_VEC(uint8_t) odd_width; /* A table by the id that a value had at the start. */
} widening;

static uint32_t container_width(uint32_t width)
{
    return width <= 8 ? 8 : width <= 16 ? 16 : width <= 32 ? 32 : 64;
}

static bool is_odd(const spvl_module *m, spvl_id type)
{
    return spvl_is_int(m, type) && spvl_width(m, type) != container_width(spvl_width(m, type));
}

static void visit_values(widening *w, void (*visit)(widening *, spvl_inst *))
{
    SPVL_EACH_IN_LIST (global, &w->m->sections[SPVL_GLOBALS])
        visit(w, global);
    SPVL_EACH_FUNCTION (f, w->m) {
        visit(w, f->def);
        SPVL_EACH (i, f->params)
            visit(w, f->params.at[i]);
        SPVL_EACH_IN_LIST (variable, &f->variables)
            visit(w, variable);
        SPVL_EACH_IN_FUNCTION (inst, f)
            visit(w, inst);
    }
}

static void note_width(widening *w, spvl_inst *inst)
{
    SPVL_EACH_ID_OPERAND (i, inst)
        inst->args[i] = spvl_arg(w->m, inst, i);
    if (!is_odd(w->m, inst->type))
        return;
    uint32_t width = spvl_width(w->m, inst->type);
    SPVL_SET(&w->m->pass_arena, w->odd_width, inst->id, (uint8_t)width);
    if (inst->op == SpvOpConstant)
        inst->args[inst->count - 1] = (uint32_t)spvl_low_bits(inst->args[inst->count - 1], width % 32);
}

static void update_type(widening *w, spvl_inst *inst)
{
    inst->type = spvl_resolve(w->m, inst->type);
}

/* SPIR-V forbids declaring a vector or function type twice, so those that are made of a replaced type go too. */
static spvl_id replacement_for(spvl_module *m, const spvl_inst *type)
{
    if (type->op == SpvOpTypeEvent)
        return spvl_vector_type(m, spvl_uint_type(m, 32), spvl_pointer_size(m) / 4);
    if (type->op == SpvOpTypeInt)
        return is_odd(m, type->id) ? spvl_uint_type(m, container_width(type->args[0])) : 0;
    if (type->op != SpvOpTypeVector && type->op != SpvOpTypeFunction)
        return 0;
    spvl_operands operands = {0};
    spvl_push_operands(m, &m->pass_arena, &operands, type, 0, type->count);
    spvl_id found = spvl_intern(m, (SpvOp)type->op, 0, operands.at, operands.count);
    return found == type->id ? 0 : found;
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

static bool is_signed_builtin(const spvl_module *m, const spvl_inst *inst)
{
    return is_opencl(m, inst, OpenCLstd_SAbs, OpenCLstd_SAbs_diff) ||
           is_opencl(m, inst, OpenCLstd_SMax, OpenCLstd_SMax) || is_opencl(m, inst, OpenCLstd_SMin, OpenCLstd_SMin) ||
           is_opencl(m, inst, OpenCLstd_SClamp, OpenCLstd_SClamp);
}

static bool reads_sign(const spvl_module *m, const spvl_inst *inst, uint32_t operand)
{
    switch (inst->op) {
    case SpvOpSDiv:
    case SpvOpSRem:
    case SpvOpSMod:
    case SpvOpSConvert:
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
    spvl_id packed = pack(b, spvl_arg(m, bitcast, 0), from_width, spvl_uint_type(m, container_width(count * to_width)));
    spvl_operand lanes[SPVL_MOST_LANES] = {0};
    for (uint32_t i = 0; i < count; i++)
        lanes[i] = spvl_resize(b, SHR_K(packed, i * to_width), spvl_width(m, bitcast->type));
    return SPVL_BUILD(b, SpvOpBitcast, bitcast->type, spvl_join_lanes(b, lanes, count));
}

/* Returns false if there is no way. `*result` may have spare bits set. */
static bool rebuild(widening *w, spvl_builder *b, spvl_inst *inst, spvl_id *result)
{
    spvl_module *m = w->m;
    uint32_t width = SPVL_GET(w->odd_width, inst->id);
    if (inst->op == SpvOpLoad || inst->op == SpvOpStore) {
        *result = access_bytes(b, inst, width ? width : SPVL_GET(w->odd_width, inst->args[1]));
        return spvl_lanes(m, spvl_accessed_type(m, inst, 0)) == 1;
    }
    if (inst->op == SpvOpBitcast) {
        uint32_t from = SPVL_GET(w->odd_width, inst->args[0]), to = width ? width : spvl_width(m, inst->type);
        from = from ? from : spvl_width(m, spvl_arg_type(m, inst, 0));
        bool fits = from && to && to * spvl_lanes(m, inst->type) <= 64;
        *result = fits ? repack(b, inst, from, to) : 0;
        return fits;
    }
    spvl_inst *copy = spvl_clone_inst(m, inst);
    SPVL_EACH_ID_OPERAND (i, inst)
        if (SPVL_GET(w->odd_width, inst->args[i]) && reads_sign(m, inst, i))
            copy->args[i] = sign_extended(b, spvl_arg(m, inst, i), w->odd_width.at[inst->args[i]]);
    spvl_insert_before(inst, copy);
    *result = copy->id;
    return can_widen(m, inst);
}

static bool computes(const spvl_module *m, const spvl_inst *inst)
{
    SpvOp op = (SpvOp)inst->op;
    return (op >= SpvOpConvertFToU && op <= SpvOpGroupSMax && !(op >= SpvOpPhi && op <= SpvOpLifetimeStop)) ||
           op == SpvOpLoad || op == SpvOpStore || spvl_op_is_chain(op) || spvl_ext_set_of(m, inst) == SPVL_EXT_OPENCL;
}

static void widen(widening *w, spvl_inst *inst)
{
    uint32_t width = SPVL_GET(w->odd_width, inst->id);
    bool is_concerned = width;
    SPVL_EACH_ID_OPERAND (i, inst)
        is_concerned |= SPVL_GET(w->odd_width, inst->args[i]) != 0;
    if (!is_concerned || !computes(w->m, inst))
        return;
    spvl_builder at = spvl_before(w->m, inst), *b = &at;
    spvl_id result = 0;
    if (!rebuild(w, b, inst, &result))
        spvl_fail(w->m, "unsupported", inst, "%s is not supported on integers of odd widths",
                  spvl_op_name(w->m, (SpvOp)inst->op));
    spvl_replace(w->m, inst, width ? AND_K(result, spvl_low_bits(UINT64_MAX, width)) : result);
}

void spvl_replace_odd_types(spvl_module *m)
{
    bool has_any = false;
    SPVL_EACH_IN_LIST (global, &m->sections[SPVL_GLOBALS])
        has_any |= global->op == SpvOpTypeEvent || (global->op == SpvOpTypeInt && is_odd(m, global->id));
    if (!has_any)
        return;
    widening w = {.m = m};
    visit_values(&w, note_width);
    SPVL_EACH_IN_LIST (global, &m->sections[SPVL_GLOBALS]) {
        spvl_id replacement = replacement_for(m, global);
        if (replacement)
            spvl_replace(m, global, replacement);
    }
    visit_values(&w, update_type);
    spvl_forget_layouts(m);
    visit_values(&w, widen);
}
