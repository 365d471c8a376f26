/* Work-group and sub-group functions, and asynchronous copies.
 *
 * Vulkan has group operations only for subgroups. A work-group's go through Workgroup memory. */
#include "core/build/control.h"
#include "core/ir/layout.h"
#include "core/report/report.h"
#include "passes/opencl/lowering.h"

/* The group's size is chosen at launch, so a larger group takes turns at the scratch array. */
enum { SCRATCH_LENGTH = 128 };

static spvl_id lane_as_word(spvl_builder *b, spvl_id vector, uint32_t lane)
{
    return spvl_resize(b, spvl_lane(b, vector, lane), 32);
}

static spvl_id local_index(spvl_builder *b)
{
    return lane_as_word(b, spvl_load_builtin(b, SpvBuiltInLocalInvocationIndex, 1), 0);
}

static spvl_id group_size(spvl_builder *b)
{
    spvl_id size = spvl_load_builtin(b, SpvBuiltInWorkgroupSize, 3);
    return MUL(MUL(lane_as_word(b, size, 0), lane_as_word(b, size, 1)), lane_as_word(b, size, 2));
}

static spvl_id index_of_local_id(spvl_builder *b, spvl_id id)
{
    spvl_id size = spvl_load_builtin(b, SpvBuiltInWorkgroupSize, 3), index = spvl_u32(b->m, 0);
    for (uint32_t lane = SPVL_MIN(spvl_lanes(b->m, TYPE_OF(id)), 3); lane-- > 0;)
        index = ADD(MUL(index, lane_as_word(b, size, lane)), lane_as_word(b, id, lane));
    return index;
}

static void barrier(spvl_builder *b, spvl_id scope, uint32_t more_memory)
{
    uint32_t semantics = SpvMemorySemanticsAcquireReleaseMask | SpvMemorySemanticsWorkgroupMemoryMask | more_memory;
    SPVL_EMIT(b, SpvOpControlBarrier, 0, scope, scope, spvl_u32(b->m, semantics));
}

static void wait_for_group(spvl_builder *b)
{
    barrier(b, spvl_u32(b->m, SpvScopeWorkgroup), 0);
}

static spvl_id scratch_for(const spvl_operation *o)
{
    spvl_lowering *lowering = o->lowering;
    spvl_module *m = lowering->m;
    spvl_id array = spvl_array_type(m, o->type, SCRATCH_LENGTH);
    SPVL_EACH (i, lowering->scratch)
        if (spvl_pointee(m, spvl_type_of(m, lowering->scratch.at[i])) == array)
            return lowering->scratch.at[i];
    SPVL_PUSH(&m->pass_arena, lowering->scratch, spvl_add_global_variable(m, SpvStorageClassWorkgroup, array, 0)->id);
    return SPVL_LAST(lowering->scratch);
}

static spvl_id slot_of(spvl_builder *b, spvl_id scratch, spvl_id index)
{
    spvl_id element = spvl_member_type(b->m, spvl_pointee(b->m, TYPE_OF(scratch)), 0);
    return SPVL_BUILD(b, SpvOpAccessChain, spvl_pointer_type(b->m, SpvStorageClassWorkgroup, element), scratch, index);
}

static spvl_id read_slot(spvl_builder *b, spvl_id scratch, spvl_id index)
{
    return spvl_load(b, slot_of(b, scratch, index), SPVL_PLAIN_ACCESS);
}

/* The barriers on both sides keep it apart from all reads. */
static void write_slot_if(spvl_builder *b, spvl_id condition, spvl_id scratch, spvl_id index, spvl_id value)
{
    wait_for_group(b);
    spvl_fork fork = spvl_begin_fork(b, condition, 2, NULL);
    spvl_builder arm = spvl_fork_arm(&fork, 0);
    spvl_store(&arm, slot_of(&arm, scratch, index), value, SPVL_PLAIN_ACCESS);
    wait_for_group(b);
}

static spvl_id identity(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    spvl_float_format format = FORMAT_OF(o->x);
    switch (o->op) {
    case SpvOpGroupFMin:
        return INT(o->x, format.infinity);
    case SpvOpGroupFMax:
        return INT(o->x, format.infinity | format.sign);
    case SpvOpGroupUMin:
        return INT(o->x, -1);
    case SpvOpGroupSMin:
        return INT(o->x, format.sign - 1);
    case SpvOpGroupSMax:
        return INT(o->x, format.sign);
    default:
        return INT(o->x, 0);
    }
}

static spvl_id combine(const spvl_operation *o, spvl_builder *b, spvl_id x, spvl_id y)
{
    static const uint8_t extremes[] = {OpenCLstd_Fmin, OpenCLstd_UMin, OpenCLstd_SMin,
                                       OpenCLstd_Fmax, OpenCLstd_UMax, OpenCLstd_SMax};
    if (o->op < SpvOpGroupFMin)
        return o->op == SpvOpGroupIAdd ? ADD(x, y) : FADD(x, y);
    spvl_operation here = *o;
    here.b = b;
    return spvl_build_extended(&here, extremes[o->op - SpvOpGroupFMin], x, y, 0);
}

/* Hillis and Steele's scan, which leaves in each of `count` slots the combination of all up to it. */
static void scan_scratch(const spvl_operation *o, spvl_builder *b, spvl_id slot, spvl_id count)
{
    spvl_id scratch = scratch_for(o), zero = spvl_u32(b->m, 0);
    spvl_inst *distance = spvl_begin_repeat(b, spvl_u32(b->m, 1));
    spvl_id takes_part = BOTH(IS(ULessThan, slot, count), IS(UGreaterThanEqual, slot, distance->id));
    spvl_id earlier = read_slot(b, scratch, SELECT(takes_part, SUB(slot, distance->id), zero));
    spvl_id own = read_slot(b, scratch, SELECT(takes_part, slot, zero));
    write_slot_if(b, takes_part, scratch, slot, combine(o, b, earlier, own));
    spvl_id next = SHL_K(distance->id, 1);
    spvl_end_repeat(b, distance, next, IS(UGreaterThanEqual, next, count));
}

/* Combines the `x` of the first `y` work-items, which covers reductions and both kinds of scan. */
static spvl_id combine_prefix(const spvl_operation *o)
{
    spvl_module *m = o->b->m;
    spvl_id total = spvl_add_local_variable(m, o->b->before->block->function, o->type)->id, scratch = scratch_for(o);
    spvl_store(o->b, total, identity(o), SPVL_PLAIN_ACCESS);
    spvl_id index = local_index(o->b), size = group_size(o->b), length = spvl_u32(m, SCRATCH_LENGTH);
    spvl_builder turn, *b = &turn;
    spvl_id first = spvl_build_loop(o->b, spvl_u32(m, 0), size, length, b);

    spvl_id slot = SUB(index, first), count = GLSL(UMin, SUB(size, first), length);
    write_slot_if(b, IS(ULessThan, slot, count), scratch, slot, o->x);
    scan_scratch(o, b, slot, count);
    spvl_id wanted = SUB(o->y, first), before = spvl_load(b, total, SPVL_PLAIN_ACCESS);
    spvl_id part = read_slot(b, scratch, ADD_K(GLSL(SClamp, wanted, spvl_u32(m, 1), count), -1));
    spvl_store(b, total, SELECT(IS_K(SGreaterThan, wanted, 0), combine(o, b, before, part), before), SPVL_PLAIN_ACCESS);
    return spvl_load(o->b, total, SPVL_PLAIN_ACCESS);
}

/* The `x` of work-item `y`. */
static spvl_id broadcast(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    spvl_id scratch = scratch_for(o), zero = spvl_u32(b->m, 0);
    write_slot_if(b, IS(IEqual, local_index(b), o->y), scratch, zero, o->x);
    return read_slot(b, scratch, zero);
}

static spvl_id across_workgroup(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    if (o->op == SpvOpGroupBroadcast) {
        spvl_operation one = spvl_with_operands(o, o->y, index_of_local_id(b, o->z), 0);
        return spvl_per_lane_shared(&one, broadcast);
    }
    if (o->op == SpvOpGroupAll || o->op == SpvOpGroupAny) {
        spvl_id vote = SELECT(o->y, spvl_u32(b->m, 1), spvl_u32(b->m, 0));
        spvl_operation votes = spvl_with_operands(o, vote, group_size(b), 0);
        votes.op = o->op == SpvOpGroupAll ? SpvOpGroupUMin : SpvOpGroupUMax;
        return IS_K(INotEqual, spvl_per_lane_shared(&votes, combine_prefix), 0);
    }
    SpvGroupOperation kind = (SpvGroupOperation)o->inst->args[1];
    spvl_id count =
        kind == SpvGroupOperationReduce ? group_size(b) : ADD_K(local_index(b), kind == SpvGroupOperationInclusiveScan);
    spvl_operation prefix = spvl_with_operands(o, o->z, count, 0);
    return spvl_per_lane_shared(&prefix, combine_prefix);
}

/* Before SPIR-V 1.5 a broadcast takes only a constant, which a shuffle need not. */
static spvl_id across_subgroup(const spvl_operation *o)
{
    static const uint16_t arithmetic[] = {SpvOpGroupNonUniformIAdd, SpvOpGroupNonUniformFAdd, SpvOpGroupNonUniformFMin,
                                          SpvOpGroupNonUniformUMin, SpvOpGroupNonUniformSMin, SpvOpGroupNonUniformFMax,
                                          SpvOpGroupNonUniformUMax, SpvOpGroupNonUniformSMax};
    spvl_builder *b = o->b;
    if (o->op == SpvOpGroupAll || o->op == SpvOpGroupAny)
        return SPVL_BUILD(b, o->op == SpvOpGroupAll ? SpvOpGroupNonUniformAll : SpvOpGroupNonUniformAny, o->type, o->x,
                          o->y);
    if (o->op == SpvOpGroupBroadcast)
        return SPVL_BUILD(b, SpvOpGroupNonUniformShuffle, o->type, o->x, o->y, lane_as_word(b, o->z, 0));
    return SPVL_BUILD(b, (SpvOp)arithmetic[o->op - SpvOpGroupIAdd], o->type, o->x, SPVL_LITERAL(o->inst->args[1]),
                      o->z);
}

static bool has_fit_types(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    if (o->op == SpvOpGroupAll || o->op == SpvOpGroupAny)
        return o->type == spvl_bool_type(b->m) && TYPE_OF(o->y) == o->type;
    if (o->op == SpvOpGroupBroadcast)
        return spvl_is_numeric(b->m, o->type) && TYPE_OF(o->y) == o->type && spvl_is_int(b->m, TYPE_OF(o->z));
    bool is_float = o->op == SpvOpGroupFAdd || o->op == SpvOpGroupFMin || o->op == SpvOpGroupFMax;
    return (is_float ? spvl_is_float : spvl_is_int)(b->m, o->type) && TYPE_OF(o->z) == o->type &&
           o->inst->args[1] <= SpvGroupOperationExclusiveScan;
}

spvl_id spvl_group_rule(const spvl_operation *o)
{
    spvl_module *m = o->b->m;
    bool is_workgroup = spvl_constant_equals(m, o->x, SpvScopeWorkgroup);
    if (!has_fit_types(o) || (!is_workgroup && !spvl_constant_equals(m, o->x, SpvScopeSubgroup)))
        return spvl_refuse_operation(o, "malformed", "a group operation has unfit operands");
    SPVL_RECORD(m, o->inst, "lowered-builtin", "lowered %s", spvl_op_name(m, (SpvOp)o->op));
    return is_workgroup ? across_workgroup(o) : across_subgroup(o);
}

/* clang 22 falls back on bytes where it cannot tell what a pointer points at. A 3-vector is copied as four lanes. */
static spvl_id copied_type(spvl_module *m, spvl_id target, spvl_id source)
{
    spvl_id first = spvl_pointee(m, spvl_type_of(m, target)), second = spvl_pointee(m, spvl_type_of(m, source));
    while (spvl_is_array(m, first))
        first = spvl_member_type(m, first, 0);
    while (spvl_is_array(m, second))
        second = spvl_member_type(m, second, 0);
    spvl_id type = spvl_size_of(m, first) >= spvl_size_of(m, second) ? first : second;
    return spvl_lanes(m, type) == 3 ? spvl_vector_type(m, spvl_scalar_type(m, type), 4) : type;
}

static spvl_id element_of(spvl_builder *b, spvl_id pointer, spvl_id type, spvl_id index, spvl_id stride)
{
    bool is_local = spvl_storage_class(b->m, TYPE_OF(pointer)) == SpvStorageClassWorkgroup;
    return spvl_step_pointer(b, pointer, type, is_local ? index : MUL(index, stride), type);
}

/* The work-items share out the elements and copy them at once. Waiting is then a barrier. */
spvl_id spvl_async_copy_rule(const spvl_operation *o)
{
    spvl_builder *b = o->b, body;
    spvl_module *m = b->m;
    if (o->op == SpvOpGroupWaitEvents) {
        barrier(b, o->x, SpvMemorySemanticsCrossWorkgroupMemoryMask);
        return 0;
    }
    spvl_id count = spvl_arg(m, o->inst, 3), stride = spvl_arg(m, o->inst, 4);
    if (!spvl_constant_equals(m, o->x, SpvScopeWorkgroup) || !spvl_is_pointer(m, TYPE_OF(o->y)) ||
        !spvl_is_pointer(m, TYPE_OF(o->z)) || !spvl_is_int(m, TYPE_OF(count)) || !spvl_is_int(m, TYPE_OF(stride)))
        return spvl_refuse_operation(o, "malformed", "an asynchronous copy has unfit operands");
    SPVL_RECORD(m, o->inst, "lowered-builtin", "made an asynchronous copy a loop that the work-group shares");
    spvl_id type = copied_type(m, o->y, o->z), first = local_index(b), step = group_size(b);
    stride = lane_as_word(b, stride, 0);
    spvl_id index = spvl_build_loop(b, first, lane_as_word(b, count, 0), step, &body);
    spvl_id value = spvl_load(&body, element_of(&body, o->z, type, index, stride), SPVL_PLAIN_ACCESS);
    spvl_store(&body, element_of(&body, o->y, type, index, stride), value, SPVL_PLAIN_ACCESS);
    return spvl_null(m, o->type);
}
