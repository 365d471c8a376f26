/* split-wide-vectors: a vector of 8 or 16 lanes becomes an array of 4-vectors.
 *
 * Memory holds none by now. Each instruction that computes with one is done again on 4-vectors or on lanes, and then
 * the type itself is changed, which carries along the phis, calls and structs that only pass it on. */
#include "passes/passes.h"

#include "core/build/parts.h"
#include "core/build/simplify.h"
#include "core/ir/layout.h"
#include "core/ir/notes.h"
#include "core/report/report.h"

enum { QUAD = 4 };

typedef struct splitter {
    spvl_module *m;
    spvl_ids lanes_of; /* A table by type: the lanes that it had, if it was wide. */
    spvl_builder b;
} splitter;

static uint32_t wide_lanes(const splitter *s, spvl_id type)
{
    return SPVL_GET(s->lanes_of, type);
}

static uint32_t lane_count(const splitter *s, spvl_id type)
{
    return wide_lanes(s, type) ? wide_lanes(s, type) : spvl_lanes(s->m, type);
}

static spvl_id lane_type(const splitter *s, spvl_id type)
{
    return spvl_scalar_type(s->m, wide_lanes(s, type) ? spvl_member_type(s->m, type, 0) : type);
}

static spvl_id take_lane(splitter *s, spvl_id value, uint32_t lane)
{
    spvl_id type = spvl_type_of(s->m, value);
    if (wide_lanes(s, type))
        return spvl_extract(&s->b, spvl_extract(&s->b, value, lane / QUAD), lane % QUAD);
    return spvl_lanes(s->m, type) > 1 ? spvl_extract(&s->b, value, lane) : value;
}

static spvl_id join_lanes(splitter *s, spvl_id type, const spvl_operand *lanes)
{
    uint32_t count = lane_count(s, type);
    if (count <= QUAD)
        return count == 1 ? (spvl_id)lanes[0] : spvl_build(&s->b, SpvOpCompositeConstruct, type, lanes, count);
    spvl_operand quads[SPVL_MOST_LANES / QUAD];
    for (uint32_t i = 0; i < count / QUAD; i++)
        quads[i] =
            spvl_build(&s->b, SpvOpCompositeConstruct, spvl_member_type(s->m, type, 0), lanes + (size_t)QUAD * i, QUAD);
    return spvl_build(&s->b, SpvOpCompositeConstruct, type, quads, count / QUAD);
}

static spvl_id split_construct(splitter *s, const spvl_inst *inst)
{
    spvl_operand lanes[SPVL_MOST_LANES] = {0};
    uint32_t count = 0;
    for (uint32_t i = 0; i < inst->count; i++)
        for (uint32_t lane = 0; lane < lane_count(s, spvl_arg_type(s->m, inst, i)); lane++)
            lanes[count++] = take_lane(s, spvl_arg(s->m, inst, i), lane);
    return join_lanes(s, inst->type, lanes);
}

static spvl_id split_shuffle(splitter *s, const spvl_inst *inst)
{
    spvl_operand lanes[SPVL_MOST_LANES] = {0};
    uint32_t first_count = lane_count(s, spvl_arg_type(s->m, inst, 0));
    for (uint32_t i = 2; i < inst->count; i++) {
        uint32_t lane = inst->args[i], side = lane >= first_count;
        lanes[i - 2] = lane == UINT32_MAX ? spvl_undef(s->m, lane_type(s, inst->type))
                                          : take_lane(s, spvl_arg(s->m, inst, side), lane - side * first_count);
    }
    return join_lanes(s, inst->type, lanes);
}

/* A last index that chose a lane becomes two. */
static void split_indices(splitter *s, spvl_inst *inst, uint32_t composite)
{
    spvl_module *m = s->m;
    spvl_id type = spvl_arg_type(m, inst, composite);
    for (uint32_t i = composite + 1; i + 1 < inst->count; i++)
        type = spvl_member_type(m, type, inst->args[i]);
    if (!wide_lanes(s, type))
        return;
    uint32_t lane = inst->args[inst->count - 1];
    spvl_operands operands = {0};
    spvl_push_operands(m, &m->pass_arena, &operands, inst, 0, inst->count - 1U);
    SPVL_PUSH(&m->pass_arena, operands, SPVL_LITERAL(lane / QUAD));
    SPVL_PUSH(&m->pass_arena, operands, SPVL_LITERAL(lane % QUAD));
    spvl_morph(m, inst, (SpvOp)inst->op, operands.at, operands.count);
}

static spvl_id split_dynamic_lane(splitter *s, const spvl_inst *inst)
{
    spvl_module *m = s->m;
    spvl_id vector = spvl_arg(m, inst, 0), index = spvl_arg(m, inst, inst->count - 1U), found = take_lane(s, vector, 0);
    spvl_operand lanes[SPVL_MOST_LANES] = {0};
    for (uint32_t i = 0; i < lane_count(s, spvl_type_of(m, vector)); i++) {
        spvl_id is_chosen = spvl_test_constant(&s->b, SpvOpIEqual, index, i), lane = take_lane(s, vector, i);
        if (inst->op == SpvOpVectorInsertDynamic)
            lanes[i] = SPVL_SELECT(&s->b, is_chosen, spvl_arg(m, inst, 1), lane);
        else
            found = SPVL_SELECT(&s->b, is_chosen, lane, found);
    }
    return inst->op == SpvOpVectorInsertDynamic ? join_lanes(s, inst->type, lanes) : found;
}

/* The `size` bytes at `offset` of a vector, or of a scalar, as an unsigned integer. */
static spvl_id take_bytes(splitter *s, spvl_id value, int64_t offset, int64_t size)
{
    spvl_module *m = s->m;
    int64_t lane_size = spvl_size_of(m, lane_type(s, spvl_type_of(m, value)));
    spvl_id type = spvl_uint_type(m, 8 * (uint32_t)size);
    if (size > lane_size) {
        spvl_operand parts[QUAD];
        for (uint32_t i = 0; i < spvl_part_count(m, type); i++)
            parts[i] = take_bytes(s, value, offset + spvl_part_offset(m, type, i), spvl_part_offset(m, type, 1));
        return spvl_join_parts(&s->b, type, parts);
    }
    spvl_id lane = take_lane(s, value, (uint32_t)(offset / lane_size));
    spvl_id bits = spvl_reinterpret(&s->b, lane, spvl_bits_type(m, spvl_type_of(m, lane)));
    if (lane_size == 8 && size < 8)
        bits = spvl_take_part(&s->b, lane, (uint32_t)(offset / 4 % 2));
    uint64_t shift = 8 * (uint64_t)(offset % spvl_size_of(m, spvl_type_of(m, bits)));
    return spvl_zero_extend(&s->b, spvl_op_constant(&s->b, SpvOpShiftRightLogical, bits, shift), type);
}

static spvl_id split_bitcast(splitter *s, const spvl_inst *inst)
{
    spvl_id scalar = lane_type(s, inst->type);
    int64_t size = spvl_size_of(s->m, scalar);
    spvl_operand lanes[SPVL_MOST_LANES] = {0};
    for (uint32_t i = 0; i < lane_count(s, inst->type); i++)
        lanes[i] = spvl_reinterpret(&s->b, take_bytes(s, spvl_arg(s->m, inst, 0), i * size, size), scalar);
    return join_lanes(s, inst->type, lanes);
}

/* The instruction on one quad of each wide operand. */
static spvl_id repeat_on_quad(splitter *s, const spvl_inst *inst, spvl_id type, uint32_t quad)
{
    spvl_inst *copy = spvl_clone_inst(s->m, inst);
    copy->type = type;
    SPVL_EACH_ID_OPERAND (i, inst)
        if (wide_lanes(s, spvl_arg_type(s->m, inst, i)))
            copy->args[i] = spvl_extract(&s->b, spvl_arg(s->m, inst, i), quad);
    spvl_insert_before(s->b.before, copy);
    return copy->id;
}

static spvl_id split_reduction(splitter *s, const spvl_inst *inst, SpvOp combine)
{
    spvl_id result = repeat_on_quad(s, inst, inst->type, 0);
    for (uint32_t quad = 1; quad < wide_lanes(s, spvl_arg_type(s->m, inst, 0)) / QUAD; quad++) {
        result = SPVL_OP(&s->b, combine, result, repeat_on_quad(s, inst, inst->type, quad));
        spvl_copy_notes(s->m, inst->id, result);
    }
    return result;
}

static spvl_id split_lanewise(splitter *s, const spvl_inst *inst)
{
    spvl_operand quads[SPVL_MOST_LANES / QUAD];
    uint32_t count = wide_lanes(s, inst->type) / QUAD;
    for (uint32_t quad = 0; quad < count; quad++)
        quads[quad] = repeat_on_quad(s, inst, spvl_member_type(s->m, inst->type, 0), quad);
    return spvl_build(&s->b, SpvOpCompositeConstruct, inst->type, quads, count);
}

static bool has_wide_operand(const splitter *s, const spvl_inst *inst)
{
    SPVL_EACH_ID_OPERAND (i, inst)
        if (wide_lanes(s, spvl_arg_type(s->m, inst, i)))
            return true;
    return false;
}

/* Returns the replacement, or 0 if the instruction stays. */
static spvl_id split(splitter *s, spvl_inst *inst)
{
    switch (inst->op) {
    case SpvOpPhi:
    case SpvOpFunctionCall:
    case SpvOpReturnValue:
    case SpvOpCopyObject:
    case SpvOpConstantNull:
    case SpvOpUndef:
        return 0;
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite:
    case SpvOpCompositeConstruct:
        return wide_lanes(s, inst->type) ? split_construct(s, inst) : 0;
    case SpvOpVectorShuffle:
        return split_shuffle(s, inst);
    case SpvOpVectorExtractDynamic:
    case SpvOpVectorInsertDynamic:
        return split_dynamic_lane(s, inst);
    case SpvOpBitcast:
        return split_bitcast(s, inst);
    case SpvOpAny:
    case SpvOpAll:
    case SpvOpDot:
        return split_reduction(s, inst,
                               inst->op == SpvOpDot   ? SpvOpFAdd
                               : inst->op == SpvOpAny ? SpvOpLogicalOr
                                                      : SpvOpLogicalAnd);
    default:
        if (!wide_lanes(s, inst->type))
            spvl_fail(s->m, "unsupported", inst, "cannot split the wide vectors of %s",
                      spvl_op_name(s->m, (SpvOp)inst->op));
        return split_lanewise(s, inst);
    }
}

static void visit(splitter *s, spvl_inst *inst)
{
    s->b = spvl_before(s->m, inst);
    if (inst->op == SpvOpCompositeExtract || inst->op == SpvOpCompositeInsert) {
        split_indices(s, inst, inst->op == SpvOpCompositeInsert);
    } else if (inst->type && (wide_lanes(s, inst->type) || has_wide_operand(s, inst))) {
        spvl_id replacement = split(s, inst);
        if (replacement)
            spvl_replace(s->m, inst, replacement);
    }
}

static bool change_types(splitter *s)
{
    spvl_module *m = s->m;
    SPVL_EACH_IN_LIST (type, &m->sections[SPVL_GLOBALS]) {
        if (type->op != SpvOpTypeVector || type->args[1] <= QUAD)
            continue;
        SPVL_RECORD(m, type, "split-vector", "made vectors of %u lanes arrays of 4-vectors", type->args[1]);
        SPVL_SET(&m->pass_arena, s->lanes_of, type->id, type->args[1]);
        spvl_morph(m, type, SpvOpTypeArray,
                   SPVL_OPERANDS(spvl_vector_type(m, spvl_arg(m, type, 0), QUAD), spvl_u32(m, type->args[1] / QUAD)));
    }
    return s->lanes_of.capacity > 0;
}

void spvl_split_wide_vectors(spvl_module *m)
{
    splitter s = {.m = m};
    if (!change_types(&s))
        return;
    spvl_forget_layouts(m);
    /* New constants go last, and are already split. */
    spvl_insts globals = {0};
    SPVL_EACH_IN_LIST (global, &m->sections[SPVL_GLOBALS])
        SPVL_PUSH(&m->pass_arena, globals, global);
    SPVL_EACH (i, globals)
        visit(&s, globals.at[i]);
    SPVL_EACH_IN_MODULE (inst, m)
        visit(&s, inst);
    spvl_simplify_module(m);
}
