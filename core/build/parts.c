#include "core/build/parts.h"

#include "core/ir/header.h"
#include "core/ir/layout.h"
#include "core/report/report.h"
#include "core/support/limits.h"

uint32_t spvl_part_count(spvl_module *m, spvl_id type)
{
    if (spvl_is_composite(m, type))
        return spvl_member_count(m, type);
    if (spvl_is_numeric(m, type))
        return spvl_size_of(m, type) == 1                                                  ? 0
               : spvl_size_of(m, type) == 4 && !spvl_has_capability(m, SpvCapabilityInt16) ? 4
                                                                                           : 2;
    return spvl_is_pointer(m, type) || spvl_is_bool(m, type);
}

uint32_t spvl_parts_to_visit(spvl_module *m, spvl_id type)
{
    uint32_t count = spvl_part_count(m, type);
    if (count > m->part_budget)
        spvl_fail(m, "limit", NULL, "legalizing would split values into more parts than the limit of %d",
                  SPVL_PART_ALLOWANCE);
    m->part_budget -= count;
    return count;
}

spvl_id spvl_bits_type(spvl_module *m, spvl_id scalar)
{
    return spvl_uint_type(m, 8 * (uint32_t)spvl_size_of(m, scalar));
}

spvl_id spvl_part_type(spvl_module *m, spvl_id type, uint32_t index)
{
    if (spvl_is_composite(m, type))
        return spvl_member_type(m, type, index);
    return spvl_uint_type(m, 8 * (uint32_t)spvl_part_offset(m, type, 1));
}

int64_t spvl_part_offset(spvl_module *m, spvl_id type, uint32_t index)
{
    if (spvl_is_composite(m, type))
        return spvl_member_offset(m, type, index);
    return index * spvl_size_of(m, type) / SPVL_MAX(spvl_part_count(m, type), 1);
}

static spvl_id word_pair_type(spvl_module *m)
{
    return spvl_vector_type(m, spvl_uint_type(m, 32), 2);
}

/* Going through a pair of words splits a double without asking for 64-bit integers. */
static spvl_id take_bits(spvl_builder *b, spvl_id value, uint32_t index)
{
    spvl_module *m = b->m;
    spvl_id type = spvl_type_of(m, value), part = spvl_part_type(m, type, index);
    if (spvl_size_of(m, type) == 8)
        return spvl_extract(b, spvl_reinterpret(b, value, word_pair_type(m)), index);
    spvl_id bits = spvl_reinterpret(b, value, spvl_bits_type(m, type));
    return spvl_zero_extend(b, spvl_op_constant(b, SpvOpShiftRightLogical, bits, (uint64_t)index * spvl_width(m, part)),
                            part);
}

spvl_id spvl_take_part(spvl_builder *b, spvl_id value, uint32_t index)
{
    spvl_id type = spvl_type_of(b->m, value);
    if (spvl_is_composite(b->m, type))
        return spvl_extract(b, value, index);
    if (spvl_is_numeric(b->m, type))
        return take_bits(b, value, index);
    return spvl_reinterpret(b, value, spvl_bits_type(b->m, type));
}

static spvl_id join_bits(spvl_builder *b, spvl_id type, const spvl_operand *parts)
{
    spvl_module *m = b->m;
    if (spvl_size_of(m, type) == 8)
        return spvl_reinterpret(b, spvl_build(b, SpvOpCompositeConstruct, word_pair_type(m), parts, 2), type);
    spvl_id bits_type = spvl_bits_type(m, type), bits = spvl_null(m, bits_type);
    for (uint32_t i = 0; i < spvl_part_count(m, type); i++) {
        /* An undefined part must not make the others undefined too, as arithmetic on it might. */
        if (spvl_op_of(m, (spvl_id)parts[i]) == SpvOpUndef)
            continue;
        spvl_id part = spvl_zero_extend(b, (spvl_id)parts[i], bits_type);
        bits = SPVL_OP(b, SpvOpBitwiseOr, bits,
                       spvl_op_constant(b, SpvOpShiftLeftLogical, part, 8 * (uint64_t)spvl_part_offset(m, type, i)));
    }
    return spvl_reinterpret(b, bits, type);
}

spvl_id spvl_join_parts(spvl_builder *b, spvl_id type, const spvl_operand *parts)
{
    if (spvl_is_composite(b->m, type))
        return spvl_build(b, SpvOpCompositeConstruct, type, parts, spvl_member_count(b->m, type));
    if (spvl_is_numeric(b->m, type))
        return join_bits(b, type, parts);
    return spvl_reinterpret(b, (spvl_id)parts[0], type);
}

static bool has_plain_bytes(spvl_module *m, spvl_id type)
{
    return (spvl_is_numeric(m, type) && !spvl_holds(m, type, SPVL_HOLDS_WIDE_VECTOR)) || spvl_is_pointer(m, type) ||
           spvl_op_of(m, type) == SpvOpTypeBool;
}

bool spvl_can_reinterpret(spvl_module *m, spvl_id from, spvl_id to)
{
    return from == to ||
           (has_plain_bytes(m, from) && has_plain_bytes(m, to) && spvl_extent_of(m, from) == spvl_extent_of(m, to));
}

static spvl_id as_number(spvl_builder *b, spvl_id value)
{
    spvl_module *m = b->m;
    spvl_id type = spvl_type_of(m, value);
    if (spvl_is_numeric(m, type))
        return value;
    spvl_id bits_type = spvl_bits_type(m, type);
    if (spvl_is_pointer(m, type))
        return SPVL_BUILD(b, SpvOpConvertPtrToU, bits_type, value);
    return SPVL_SELECT(b, value, spvl_constant(m, bits_type, 1), spvl_null(m, bits_type));
}

spvl_id spvl_reinterpret(spvl_builder *b, spvl_id value, spvl_id type)
{
    spvl_module *m = b->m;
    spvl_id from = spvl_type_of(m, value);
    if (from == type)
        return value;
    if (spvl_op_of(m, value) == SpvOpUndef)
        return spvl_undef(m, type);
    if (spvl_is_logical_pointer(m, from) && spvl_is_logical_pointer(m, type))
        return spvl_cast_pointer(b, value, type);
    if (spvl_is_numeric(m, type))
        return SPVL_BUILD(b, SpvOpBitcast, type, as_number(b, value));
    spvl_id bits = SPVL_BUILD(b, SpvOpBitcast, spvl_bits_type(m, type), as_number(b, value));
    return spvl_is_pointer(m, type) ? SPVL_BUILD(b, SpvOpConvertUToPtr, type, bits)
                                    : spvl_test_constant(b, SpvOpINotEqual, bits, 0);
}

bool spvl_write_constant(spvl_module *m, spvl_id constant, uint8_t *bytes)
{
    const spvl_inst *def = spvl_def(m, constant);
    uint64_t bits = 0;
    if (spvl_constant_bits(m, constant, &bits)) {
        for (int64_t i = 0; i < spvl_size_of(m, def->type); i++)
            bytes[i] = (uint8_t)(bits >> 8 * i);
        return true;
    }
    if (def->op == SpvOpConstantNull || def->op == SpvOpUndef) {
        memset(bytes, 0, (size_t)spvl_extent_of(m, def->type));
        return true;
    }
    if ((def->op != SpvOpConstantComposite && def->op != SpvOpSpecConstantComposite) ||
        def->count != spvl_parts_to_visit(m, def->type))
        return false;
    for (uint32_t i = 0; i < def->count; i++)
        if (!spvl_write_constant(m, def->args[i], bytes + spvl_member_offset(m, def->type, i)))
            return false;
    return true;
}

spvl_id spvl_read_constant(spvl_module *m, spvl_id type, const uint8_t *bytes)
{
    if (!spvl_is_composite(m, type)) {
        uint64_t bits = 0;
        for (int64_t i = 0; i < spvl_size_of(m, type); i++)
            bits |= (uint64_t)bytes[i] << 8 * i;
        return spvl_constant(m, type, bits);
    }
    uint32_t count = spvl_parts_to_visit(m, type);
    spvl_operand *members = SPVL_NEW(&m->pass_arena, spvl_operand, count);
    for (uint32_t i = 0; i < count; i++)
        members[i] = spvl_read_constant(m, spvl_member_type(m, type, i), bytes + spvl_member_offset(m, type, i));
    return spvl_intern(m, SpvOpConstantComposite, type, members, count);
}
