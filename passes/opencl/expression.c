#include "passes/opencl/expression.h"

#include "core/build/control.h"

spvl_float_format spvl_format_of_width(uint32_t width)
{
    spvl_float_format format = {.width = width, .fraction_bits = width == 64 ? 52 : width == 32 ? 23 : 10};
    format.bias = width == 64 ? 1023 : width == 32 ? 127 : 15;
    format.sign = (uint64_t)1 << ((width - 1) & 63);
    format.fraction = ((uint64_t)1 << format.fraction_bits) - 1;
    format.infinity = (format.sign - 1) & ~format.fraction;
    format.quiet_nan = format.infinity | format.infinity >> 1;
    return format;
}

spvl_id spvl_glsl_same_type(spvl_builder *b, uint32_t instruction, const spvl_operand *operands, uint32_t count)
{
    return spvl_build_glsl(b, instruction, TYPE_OF((spvl_id)operands[0]), operands, count);
}

spvl_id spvl_real_constant(spvl_module *m, spvl_id type, double value)
{
    uint64_t double_bits = 0;
    uint32_t bits = 0;
    memcpy(&double_bits, &value, sizeof value);
    memcpy(&bits, &(float){(float)value}, sizeof bits);
    if (spvl_width(m, type) == 16 && bits)
        bits = (bits >> 31 << 15) | (((bits & INT32_MAX) >> 13) - ((127 - 15) << 10));
    return spvl_constant(m, type, spvl_width(m, type) == 64 ? double_bits : bits);
}

spvl_id spvl_uint_like(spvl_module *m, uint32_t width, spvl_id shape)
{
    return spvl_type_shaped_like(m, spvl_uint_type(m, width), shape);
}

spvl_id spvl_float_like(spvl_module *m, uint32_t width, spvl_id shape)
{
    return spvl_type_shaped_like(m, spvl_float_type(m, width), shape);
}

spvl_id spvl_resize(spvl_builder *b, spvl_id integer, uint32_t width)
{
    return spvl_zero_extend(b, integer, spvl_uint_like(b->m, width, TYPE_OF(integer)));
}

spvl_id spvl_resize_signed(spvl_builder *b, spvl_id integer, uint32_t width)
{
    return spvl_sign_extend_to(b, integer, spvl_uint_like(b->m, width, TYPE_OF(integer)));
}

spvl_id spvl_resize_float(spvl_builder *b, spvl_id real, uint32_t width)
{
    if (WIDTH_OF(real) == width)
        return real;
    return SPVL_BUILD(b, SpvOpFConvert, spvl_float_like(b->m, width, TYPE_OF(real)), real);
}

spvl_id spvl_bits_of(spvl_builder *b, spvl_id number)
{
    return SPVL_BUILD(b, SpvOpBitcast, spvl_uint_like(b->m, WIDTH_OF(number), TYPE_OF(number)), number);
}

spvl_id spvl_real_from(spvl_builder *b, spvl_id bits)
{
    return SPVL_BUILD(b, SpvOpBitcast, spvl_float_like(b->m, WIDTH_OF(bits), TYPE_OF(bits)), bits);
}

spvl_id spvl_magnitude_bits(spvl_builder *b, spvl_id real)
{
    return AND_K(spvl_bits_of(b, real), FORMAT_OF(real).sign - 1);
}

spvl_id spvl_absolute(spvl_builder *b, spvl_id real)
{
    return spvl_real_from(b, spvl_magnitude_bits(b, real));
}

spvl_id spvl_copy_sign(spvl_builder *b, spvl_id magnitude, spvl_id sign)
{
    return spvl_real_from(b, OR(spvl_magnitude_bits(b, magnitude), AND_K(spvl_bits_of(b, sign), FORMAT_OF(sign).sign)));
}

spvl_id spvl_lane(spvl_builder *b, spvl_id value, uint32_t index)
{
    return spvl_lanes(b->m, TYPE_OF(value)) > 1 ? spvl_extract(b, value, index) : value;
}

spvl_id spvl_join_lanes(spvl_builder *b, const spvl_operand *lanes, uint32_t count)
{
    spvl_id type = spvl_vector_type(b->m, TYPE_OF((spvl_id)lanes[0]), count);
    return count == 1 ? (spvl_id)lanes[0] : spvl_build(b, SpvOpCompositeConstruct, type, lanes, count);
}

spvl_inst *spvl_begin_repeat(spvl_builder *b, spvl_id initial)
{
    spvl_block *before = spvl_split_block(b);
    spvl_end_with_branch(b->m, before, b->before->block->label.id, b->origin);
    return SPVL_EMIT(b, SpvOpPhi, TYPE_OF(initial), initial, before->label.id, 0, 0);
}

void spvl_end_repeat(spvl_builder *b, spvl_inst *phi, spvl_id next, spvl_id is_done)
{
    spvl_block *last = spvl_split_block(b);
    spvl_builder end = spvl_at_end(b->m, last, b->origin);
    SPVL_EMIT(&end, SpvOpBranchConditional, 0, is_done, b->before->block->label.id, phi->block->label.id);
    phi->args[2] = next;
    phi->args[3] = last->label.id;
}
