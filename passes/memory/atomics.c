/* An atomic must reach the real object in one piece, so it is never split. */
#include "passes/memory/memory.h"

#include "core/build/parts.h"
#include "core/report/report.h"

#include <spirv/unified1/GLSL.std.450.h>

static uint32_t first_value_operand(const spvl_inst *atomic)
{
    return atomic->op == SpvOpAtomicCompareExchange || atomic->op == SpvOpAtomicCompareExchangeWeak ? 4 : 3;
}

static bool only_moves_bits(SpvOp op)
{
    return op == SpvOpAtomicLoad || op == SpvOpAtomicStore || op == SpvOpAtomicExchange;
}

void spvl_lower_atomic(spvl_memory_lowering *l, spvl_inst *atomic, const spvl_location *location)
{
    spvl_module *m = l->m;
    spvl_builder b = spvl_before(m, atomic);
    spvl_id type = spvl_accessed_type(m, atomic, 0);
    spvl_offset offset = spvl_aligned_offset(&b, atomic, 0, location);
    spvl_id pointer =
        spvl_exact_pointer(l, &b, location, &offset, type, spvl_is_int(m, type) || only_moves_bits((SpvOp)atomic->op));
    if (!pointer) {
        spvl_error(m, "unsupported", atomic, "%s does not fall on a whole number of its type in %s",
                   spvl_op_name(m, (SpvOp)atomic->op), spvl_describe(m, location->storage->declared));
        return;
    }
    spvl_id stored = spvl_pointee(m, spvl_type_of(m, pointer));
    spvl_inst *copy = spvl_clone_inst(m, atomic);
    copy->args[0] = pointer;
    copy->type = atomic->type == type ? stored : atomic->type;
    for (uint32_t i = first_value_operand(atomic); i < atomic->count; i++)
        copy->args[i] = spvl_reinterpret(&b, spvl_arg(m, atomic, i), stored);
    spvl_insert_before(atomic, copy);
    spvl_replace(m, atomic, atomic->type ? spvl_reinterpret(&b, copy->id, atomic->type) : 0);
}

static spvl_id updated_value(spvl_builder *b, const spvl_inst *atomic, spvl_id old)
{
    static const struct {
        SpvOp atomic, plain;
        uint32_t glsl;
    } operations[] = {
        {SpvOpAtomicIAdd, SpvOpIAdd, 0},         {SpvOpAtomicISub, SpvOpISub, 0},
        {SpvOpAtomicIIncrement, SpvOpIAdd, 0},   {SpvOpAtomicIDecrement, SpvOpISub, 0},
        {SpvOpAtomicAnd, SpvOpBitwiseAnd, 0},    {SpvOpAtomicOr, SpvOpBitwiseOr, 0},
        {SpvOpAtomicXor, SpvOpBitwiseXor, 0},    {SpvOpAtomicFAddEXT, SpvOpFAdd, 0},
        {SpvOpAtomicSMin, 0, GLSLstd450SMin},    {SpvOpAtomicUMin, 0, GLSLstd450UMin},
        {SpvOpAtomicSMax, 0, GLSLstd450SMax},    {SpvOpAtomicUMax, 0, GLSLstd450UMax},
        {SpvOpAtomicFMinEXT, 0, GLSLstd450NMin}, {SpvOpAtomicFMaxEXT, 0, GLSLstd450NMax},
    };
    spvl_module *m = b->m;
    spvl_id type = spvl_type_of(m, old);
    uint32_t first = first_value_operand(atomic);
    spvl_id operand =
        first < atomic->count ? spvl_arg(m, atomic, first) : spvl_constant(m, type, atomic->op != SpvOpAtomicFlagClear);
    for (size_t i = 0; i < SPVL_LENGTH(operations); i++)
        if (operations[i].atomic == atomic->op)
            return operations[i].glsl ? SPVL_GLSL(b, operations[i].glsl, type, old, operand)
                                      : SPVL_OP(b, operations[i].plain, old, operand);
    if (first == 4)
        return SPVL_SELECT(b, SPVL_TEST(b, SpvOpIEqual, old, spvl_arg(m, atomic, 5)), operand, old);
    return operand;
}

void spvl_expand_private_atomic(spvl_module *m, spvl_inst *atomic)
{
    spvl_builder b = spvl_before(m, atomic);
    spvl_id pointer = spvl_point_at(&b, spvl_arg(m, atomic, 0), spvl_accessed_type(m, atomic, 0));
    spvl_id old = spvl_load(&b, pointer, SPVL_PLAIN_ACCESS);
    if (atomic->op != SpvOpAtomicLoad)
        spvl_store(&b, pointer, updated_value(&b, atomic, old), SPVL_PLAIN_ACCESS);
    SPVL_RECORD(m, atomic, "private-atomic", "replaced an atomic on private memory by a load and a store");
    spvl_replace(m, atomic,
                 atomic->op == SpvOpAtomicFlagTestAndSet ? spvl_test_constant(&b, SpvOpINotEqual, old, 0) : old);
}
