#include "core/build/builder.h"

#include "core/build/fold.h"
#include "core/ir/header.h"

enum { MOST_FOLDED_OPERANDS = 18, MOST_GLSL_OPERANDS = 3 };

spvl_builder spvl_after(spvl_module *m, spvl_inst *inst)
{
    if (inst->op == SpvOpPhi)
        return spvl_at_start(m, inst->block, inst->origin);
    if (!inst->block && spvl_function_of(m, inst->id))
        return spvl_at_start(m, spvl_function_of(m, inst->id)->first, inst->origin);
    return (spvl_builder){m, inst->next, inst->origin};
}

spvl_inst *spvl_emit(spvl_builder *b, SpvOp op, spvl_id type, const spvl_operand *operands, uint32_t count)
{
    bool is_global_composite = op == SpvOpCompositeConstruct && !b->before->block;
    spvl_inst *inst = spvl_new_inst(b->m, is_global_composite ? SpvOpSpecConstantComposite : op, type, operands, count);
    inst->origin = b->origin;
    if (type)
        spvl_define(b->m, inst);
    spvl_insert_before(b->before, inst);
    return inst;
}

spvl_id spvl_build(spvl_builder *b, SpvOp op, spvl_id type, const spvl_operand *operands, uint32_t count)
{
    if (!b->before)
        return type ? spvl_undef(b->m, type) : 0;
    if (count > MOST_FOLDED_OPERANDS) {
        spvl_inst *inst = spvl_emit(b, op, type, operands, count);
        spvl_id folded = spvl_fold(b, inst);
        if (folded)
            spvl_remove(inst);
        return folded ? folded : inst->id;
    }
    uint32_t words[2 * MOST_FOLDED_OPERANDS];
    spvl_inst proposal = {.op = (uint16_t)op, .type = type, .args = words};
    spvl_fill_operands(&proposal, operands, count);
    spvl_id folded = type ? spvl_fold(b, &proposal) : 0;
    return folded ? folded : spvl_emit(b, op, type, operands, count)->id;
}

spvl_id spvl_build_same_type(spvl_builder *b, SpvOp op, const spvl_operand *operands, uint32_t count)
{
    return spvl_build(b, op, spvl_type_of(b->m, (spvl_id)operands[0]), operands, count);
}

spvl_id spvl_build_test(spvl_builder *b, SpvOp op, const spvl_operand *operands, uint32_t count)
{
    spvl_id shape = spvl_type_of(b->m, (spvl_id)operands[0]);
    return spvl_build(b, op, spvl_type_shaped_like(b->m, spvl_bool_type(b->m), shape), operands, count);
}

spvl_id spvl_build_select(spvl_builder *b, const spvl_operand *operands, uint32_t count)
{
    return spvl_build(b, SpvOpSelect, spvl_type_of(b->m, (spvl_id)operands[1]), operands, count);
}

spvl_id spvl_build_glsl(spvl_builder *b, uint32_t instruction, spvl_id type, const spvl_operand *operands,
                        uint32_t count)
{
    spvl_operand all[SPVL_EXT_FIRST_ARG + MOST_GLSL_OPERANDS] = {spvl_import(b->m, "GLSL.std.450"),
                                                                 SPVL_LITERAL(instruction)};
    memcpy(all + SPVL_EXT_FIRST_ARG, operands, count * sizeof *operands);
    return spvl_build(b, SpvOpExtInst, type, all, SPVL_EXT_FIRST_ARG + count);
}

spvl_id spvl_op_constant(spvl_builder *b, SpvOp op, spvl_id value, uint64_t constant)
{
    return SPVL_OP(b, op, value, spvl_constant(b->m, spvl_type_of(b->m, value), constant));
}

spvl_id spvl_test_constant(spvl_builder *b, SpvOp op, spvl_id value, uint64_t constant)
{
    return SPVL_TEST(b, op, value, spvl_constant(b->m, spvl_type_of(b->m, value), constant));
}

spvl_id spvl_extract(spvl_builder *b, spvl_id composite, uint32_t index)
{
    spvl_id type = spvl_member_type(b->m, spvl_type_of(b->m, composite), index);
    return SPVL_BUILD(b, SpvOpCompositeExtract, type, composite, SPVL_LITERAL(index));
}

spvl_id spvl_splat(spvl_builder *b, spvl_id scalar, spvl_id shape)
{
    uint32_t count = spvl_lanes(b->m, shape);
    spvl_operand lanes[SPVL_MOST_LANES];
    for (uint32_t i = 0; i < SPVL_MOST_LANES; i++)
        lanes[i] = scalar;
    spvl_id type = spvl_vector_type(b->m, spvl_type_of(b->m, scalar), count);
    return count == 1 ? scalar : spvl_build(b, SpvOpCompositeConstruct, type, lanes, count);
}

static bool has_width_of(const spvl_module *m, spvl_id value, spvl_id type)
{
    return spvl_width(m, spvl_type_of(m, value)) == spvl_width(m, type);
}

spvl_id spvl_zero_extend(spvl_builder *b, spvl_id value, spvl_id type)
{
    /* OpUConvert gives only unsigned types. */
    spvl_id as_unsigned = spvl_type_shaped_like(b->m, spvl_uint_type(b->m, spvl_width(b->m, type)), type);
    if (!has_width_of(b->m, value, type))
        value = SPVL_BUILD(b, SpvOpUConvert, as_unsigned, value);
    return SPVL_BUILD(b, SpvOpBitcast, type, value);
}

spvl_id spvl_sign_extend_to(spvl_builder *b, spvl_id value, spvl_id type)
{
    return SPVL_BUILD(b, has_width_of(b->m, value, type) ? SpvOpBitcast : SpvOpSConvert, type, value);
}

spvl_id spvl_cast_pointer(spvl_builder *b, spvl_id pointer, spvl_id type)
{
    return SPVL_BUILD(b, SpvOpBitcast, type, pointer);
}

spvl_id spvl_conform(spvl_builder *b, spvl_id value, spvl_id type)
{
    return spvl_is_pointer(b->m, type) ? spvl_cast_pointer(b, value, type) : value;
}

spvl_id spvl_point_at(spvl_builder *b, spvl_id pointer, spvl_id pointee)
{
    spvl_id type = spvl_type_of(b->m, pointer);
    if (spvl_pointee(b->m, type) == pointee)
        return pointer;
    return spvl_cast_pointer(b, pointer, spvl_pointer_type(b->m, spvl_storage_class(b->m, type), pointee));
}

spvl_id spvl_step_pointer(spvl_builder *b, spvl_id pointer, spvl_id element, spvl_id index, spvl_id pointee)
{
    if (!spvl_constant_equals(b->m, index, 0)) {
        /* The undecorated pointer type, whose step is the element's size. */
        SpvStorageClass storage = spvl_storage_class(b->m, spvl_type_of(b->m, pointer));
        pointer = spvl_cast_pointer(b, pointer, spvl_pointer_type(b->m, storage, element));
        pointer = SPVL_OP(b, SpvOpInBoundsPtrAccessChain, pointer, index);
    }
    return spvl_point_at(b, pointer, pointee);
}

/* Returns the new operand count. Of the two scopes, a load has only the visible and a store only the available one. */
static uint32_t append_access(spvl_operand *operands, uint32_t count, spvl_memory_access access, spvl_id scope,
                              SpvMemoryAccessMask scope_flag)
{
    uint32_t mask = access.mask | (access.alignment ? SpvMemoryAccessAlignedMask : 0) | (scope ? scope_flag : 0);
    if (mask)
        operands[count++] = SPVL_LITERAL(mask);
    if (access.alignment)
        operands[count++] = SPVL_LITERAL(access.alignment);
    if (scope)
        operands[count++] = scope;
    return count;
}

spvl_id spvl_load(spvl_builder *b, spvl_id pointer, spvl_memory_access access)
{
    spvl_operand operands[4] = {pointer};
    uint32_t count = append_access(operands, 1, access, access.visible_scope, SpvMemoryAccessMakePointerVisibleMask);
    return spvl_build(b, SpvOpLoad, spvl_pointee(b->m, spvl_type_of(b->m, pointer)), operands, count);
}

void spvl_store(spvl_builder *b, spvl_id pointer, spvl_id value, spvl_memory_access access)
{
    spvl_operand operands[5] = {pointer, value};
    uint32_t count =
        append_access(operands, 2, access, access.available_scope, SpvMemoryAccessMakePointerAvailableMask);
    spvl_build(b, SpvOpStore, 0, operands, count);
}
