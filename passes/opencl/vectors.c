/* Selecting, shuffling, loading and storing the lanes of vectors. */
#include "passes/opencl/lowering.h"

spvl_id spvl_select_rule(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    if (o->op == OpenCLstd_Select)
        return SELECT(spvl_lanes(b->m, o->type) > 1 ? IS_K(SLessThan, o->z, 0) : IS_K(INotEqual, o->z, 0), o->y, o->x);
    spvl_id x = spvl_bits_of(b, o->x);
    return SPVL_BUILD(b, SpvOpBitcast, o->type, XOR(x, AND(XOR(x, spvl_bits_of(b, o->y)), spvl_bits_of(b, o->z))));
}

static spvl_id pick_lane(spvl_builder *b, spvl_id vector, spvl_id index)
{
    uint64_t known = 0;
    if (spvl_constant_bits(b->m, index, &known))
        return spvl_extract(b, vector, (uint32_t)known);
    return SPVL_BUILD(b, SpvOpVectorExtractDynamic, spvl_scalar_type(b->m, TYPE_OF(vector)), vector, index);
}

spvl_id spvl_shuffle_rule(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    uint32_t available = spvl_lanes(b->m, TYPE_OF(o->x)), count = spvl_lanes(b->m, o->type);
    if (available == 1 || spvl_scalar_type(b->m, TYPE_OF(o->x)) != spvl_scalar_type(b->m, o->type))
        return spvl_refuse_operation(o, "malformed", "shuffle takes vectors of its result's component type");
    spvl_id mask = o->op == OpenCLstd_Shuffle ? o->y : o->z;
    spvl_operand lanes[SPVL_MOST_LANES] = {0};
    for (uint32_t i = 0; i < count; i++) {
        spvl_id choice = spvl_resize(b, spvl_lane(b, mask, i), 32), index = AND_K(choice, available - 1);
        lanes[i] = pick_lane(b, o->x, index);
        if (o->op == OpenCLstd_Shuffle2)
            lanes[i] = SELECT(IS_K(IEqual, AND_K(choice, available), 0), lanes[i], pick_lane(b, o->y, index));
    }
    return spvl_join_lanes(b, lanes, count);
}

typedef struct place {
    spvl_id pointer;
    spvl_memory_access access;
} place;

/* Where vector number `offset` lies. Only the aligned forms give a 3-vector the room of four. */
static place place_of(const spvl_operation *o, spvl_id pointer, spvl_id offset, spvl_id type)
{
    spvl_builder *b = o->b;
    bool is_aligned = o->op >= OpenCLstd_Vloada_halfn;
    uint32_t lanes = spvl_lanes(b->m, type), stride = is_aligned && lanes == 3 ? 4 : lanes;
    spvl_id index = spvl_op_constant(b, SpvOpIMul, offset, stride);
    return (place){spvl_step_pointer(b, pointer, spvl_scalar_type(b->m, type), index, type),
                   {.alignment = spvl_width(b->m, type) / 8 * (is_aligned ? stride : 1)}};
}

/* Halves travel as integers, so that the half forms need no half arithmetic of the device. */
spvl_id spvl_vload_rule(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    bool is_half = o->op != OpenCLstd_Vloadn;
    place from = place_of(o, o->y, o->x, is_half ? spvl_uint_like(b->m, 16, o->type) : o->type);
    spvl_id value = spvl_load(b, from.pointer, from.access);
    return is_half ? spvl_resize_float(b, spvl_float_from_half_bits(b, value), spvl_width(b->m, o->type)) : value;
}

spvl_id spvl_vstore_rule(const spvl_operation *o)
{
    enum { MODE_OPERAND = SPVL_EXT_FIRST_ARG + 3 };
    spvl_builder *b = o->b;
    SpvFPRoundingMode mode = o->inst->count > MODE_OPERAND ? o->inst->args[MODE_OPERAND] : SpvFPRoundingModeRTE;
    spvl_id value = o->op == OpenCLstd_Vstoren || WIDTH_OF(o->x) == 16 ? o->x : spvl_narrow_to_bits(b, o->x, 16, mode);
    place to = place_of(o, o->z, o->y, TYPE_OF(value));
    spvl_store(b, to.pointer, value, to.access);
    return 0;
}
