#include "core/pointers/offset.h"

#include "core/ir/layout.h"
#include "core/report/report.h"
#include "core/support/numbers.h"

enum { MOST_STEPS_INTO_INDEX = 4 };
#define LARGEST_STRIDE ((uint64_t)1 << 31)

static uint32_t as_bound(uint64_t count)
{
    return count < SPVL_NOT_NEGATIVE ? (uint32_t)count : 0;
}

static uint32_t evident_bound(const spvl_module *m, const spvl_inst *def, int steps)
{
    uint64_t constant = 0;
    uint32_t width = spvl_width(m, def->type);
    bool has_constant = def->count == 2 && spvl_id_flags(def)[1] && spvl_constant_bits(m, def->args[1], &constant);
    bool is_positive = has_constant && spvl_sign_extend(constant, width) > 0;
    if (is_positive && (def->op == SpvOpBitwiseAnd || def->op == SpvOpUMod))
        return as_bound(constant + (def->op == SpvOpBitwiseAnd));
    if (is_positive && def->op == SpvOpShiftRightLogical && constant < width)
        return as_bound((uint64_t)1 << (width - constant));
    if (steps == 0 || (def->op != SpvOpUConvert && def->op != SpvOpSConvert))
        return 0;
    uint32_t from = spvl_width(m, spvl_arg_type(m, def, 0));
    uint32_t inner = evident_bound(m, spvl_arg_def(m, def, 0), steps - 1);
    if (from > width)
        return width >= 32 ? inner : 0;
    return inner || def->op == SpvOpSConvert || from >= 32 ? inner : as_bound((uint64_t)1 << from);
}

/* The sum is 64 bits wide if any index is, so that nothing is lost of a pointer that is really a number. */
static void collapse_terms(spvl_builder *b, spvl_offset *offset)
{
    int64_t step = spvl_offset_step(offset);
    uint32_t width = 32;
    spvl_offset in_steps = *offset;
    in_steps.constant = 0;
    for (uint32_t i = 0; i < offset->count; i++) {
        in_steps.terms[i].stride /= step;
        width = SPVL_MAX(width, spvl_width(b->m, spvl_type_of(b->m, offset->terms[i].index)));
    }
    offset->terms[0] = (spvl_term){spvl_offset_value(b, &in_steps, spvl_uint_type(b->m, width)), 0, step};
    offset->count = 1;
}

static void append_term(spvl_builder *b, spvl_offset *offset, spvl_term term)
{
    /* A dry run gives every new index the same undefined value, and those must not cancel. */
    for (uint32_t i = 0; i < offset->count && spvl_op_of(b->m, term.index) != SpvOpUndef; i++) {
        spvl_term *same = &offset->terms[i];
        if (same->index != term.index)
            continue;
        same->stride += term.stride;
        same->bound = same->bound ? same->bound : term.bound;
        if (same->stride == 0)
            *same = offset->terms[--offset->count];
        return;
    }
    if (offset->count == SPVL_MOST_TERMS)
        collapse_terms(b, offset);
    offset->terms[offset->count++] = term;
}

static void add_index(spvl_builder *b, spvl_offset *offset, spvl_term term, int steps);

static bool add_scaled(spvl_builder *b, spvl_offset *offset, spvl_term term, int64_t factor, int steps)
{
    if (spvl_magnitude(factor) >= LARGEST_STRIDE / spvl_magnitude(term.stride))
        return false;
    add_index(b, offset, (spvl_term){term.index, 0, term.stride * factor}, steps - 1);
    return true;
}

/* Only 64-bit arithmetic is looked into. Narrower arithmetic may wrap on purpose, which a sum of terms would not. */
static bool add_operands(spvl_builder *b, spvl_offset *offset, const spvl_inst *def, int64_t stride, int steps)
{
    if (steps == 0 || def->count != 2 || spvl_width(b->m, def->type) != 64)
        return false;
    int64_t constant = 0;
    spvl_term first = {def->args[0], 0, stride};
    switch (def->op) {
    case SpvOpIAdd:
    case SpvOpISub:
        add_index(b, offset, first, steps - 1);
        add_index(b, offset, (spvl_term){def->args[1], 0, def->op == SpvOpIAdd ? stride : -stride}, steps - 1);
        return true;
    case SpvOpIMul:
        return spvl_constant_signed(b->m, def->args[1], &constant) && add_scaled(b, offset, first, constant, steps);
    case SpvOpShiftLeftLogical:
        return spvl_constant_signed(b->m, def->args[1], &constant) && constant >= 0 && constant < 31 &&
               add_scaled(b, offset, first, (int64_t)1 << constant, steps);
    default:
        return false;
    }
}

static void add_index(spvl_builder *b, spvl_offset *offset, spvl_term term, int steps)
{
    const spvl_inst *def = spvl_def(b->m, term.index);
    int64_t constant = 0;
    if (term.stride == 0 || spvl_constant_signed(b->m, def->id, &constant)) {
        offset->constant = spvl_wrapping_add(offset->constant, spvl_wrapping_mul(constant, term.stride));
    } else if (term.bound || !add_operands(b, offset, def, term.stride, steps)) {
        uint32_t evident = evident_bound(b->m, def, MOST_STEPS_INTO_INDEX);
        term.index = def->id;
        term.bound = evident && (!term.bound || evident < term.bound) ? evident : term.bound;
        append_term(b, offset, term);
    }
}

void spvl_offset_add(spvl_builder *b, spvl_offset *offset, spvl_term term)
{
    add_index(b, offset, term, MOST_STEPS_INTO_INDEX);
}

void spvl_offset_subtract(spvl_builder *b, spvl_offset *offset, const spvl_offset *other)
{
    offset->constant = spvl_wrapping_add(offset->constant, spvl_wrapping_mul(other->constant, -1));
    for (uint32_t i = 0; i < other->count; i++)
        append_term(b, offset, (spvl_term){other->terms[i].index, other->terms[i].bound, -other->terms[i].stride});
}

/* A shader's indices stay within their arrays. LLVM's may run on into the next row or member. */
static uint32_t promised_bound(const spvl_module *m, spvl_id composite)
{
    uint32_t length = as_bound(spvl_member_count(m, composite));
    return spvl_is_kernel(m) ? 0 : length ? length : SPVL_NOT_NEGATIVE;
}

spvl_id spvl_offset_add_chain(spvl_builder *b, spvl_offset *offset, const spvl_inst *chain, spvl_id base_type)
{
    spvl_module *m = b->m;
    spvl_id type = spvl_pointee(m, base_type), descriptor = 0;
    uint32_t i = 1;
    if (spvl_op_has_element((SpvOp)chain->op))
        spvl_offset_add(b, offset, (spvl_term){chain->args[i++], 0, spvl_pointer_stride(m, base_type)});
    for (; i < chain->count && spvl_is_composite(m, type); i++) {
        uint64_t member = 0;
        if (spvl_op_of(m, type) == SpvOpTypeStruct) {
            spvl_constant_bits(m, chain->args[i], &member);
            offset->constant = spvl_wrapping_add(offset->constant, spvl_member_offset(m, type, (uint32_t)member));
        } else if (spvl_is_buffer_array(m, type)) {
            descriptor = spvl_arg(m, chain, i);
        } else {
            spvl_offset_add(b, offset,
                            (spvl_term){chain->args[i], promised_bound(m, type), spvl_layout_of(m, type)->stride});
        }
        type = spvl_member_type(m, type, (uint32_t)member);
    }
    return descriptor;
}

void spvl_refuse_descriptor_index(spvl_module *m, const spvl_inst *chain)
{
    spvl_fail(m, "unsupported", chain, "a cast makes plain data an array of blocks, whose elements have no offsets");
}

bool spvl_reinterprets(spvl_module *m, const spvl_inst *derived)
{
    if (spvl_op_is_chain((SpvOp)derived->op))
        return spvl_op_has_element((SpvOp)derived->op) && !spvl_constant_equals(m, derived->args[1], 0);
    spvl_id from = spvl_arg_type(m, derived, 0);
    return !spvl_is_pointer(m, from) || spvl_pointee(m, from) != spvl_pointee(m, derived->type);
}

bool spvl_enters_matrix(spvl_module *m, const spvl_inst *derived)
{
    if (!spvl_op_is_chain((SpvOp)derived->op))
        return false;
    spvl_id type = spvl_pointee(m, spvl_arg_type(m, derived, 0));
    for (uint32_t i = 1 + spvl_op_has_element((SpvOp)derived->op); i < derived->count; i++) {
        uint64_t member = 0;
        spvl_constant_bits(m, derived->args[i], &member);
        if (spvl_op_of(m, type) == SpvOpTypeMatrix || !spvl_holds(m, type, SPVL_HOLDS_MATRIX))
            break;
        type = spvl_member_type(m, type, (uint32_t)member);
    }
    return spvl_op_of(m, type) == SpvOpTypeMatrix;
}

int64_t spvl_offset_step(const spvl_offset *offset)
{
    uint64_t step = 0;
    for (uint32_t i = 0; i < offset->count; i++)
        step = spvl_gcd(spvl_magnitude(offset->terms[i].stride), step);
    return (int64_t)step;
}

int64_t spvl_offset_alignment(const spvl_offset *offset, int64_t most)
{
    return (int64_t)spvl_lowest_bit((uint64_t)(spvl_offset_step(offset) | offset->constant | most));
}

int64_t spvl_offset_span(const spvl_offset *offset)
{
    int64_t span = 0;
    for (uint32_t i = 0; i < offset->count; i++) {
        const spvl_term *term = &offset->terms[i];
        if (!term->bound || term->stride < 0 || term->stride > (int64_t)LARGEST_STRIDE)
            return -1;
        span = SPVL_MIN(span + (term->bound - 1) * term->stride, SPVL_UNSIZED / 2);
    }
    return span;
}

static spvl_id divide_exactly(spvl_builder *b, spvl_id value, int64_t divisor)
{
    if (spvl_lowest_bit((uint64_t)divisor) != (uint64_t)divisor)
        return spvl_op_constant(b, SpvOpSDiv, value, (uint64_t)divisor);
    return spvl_op_constant(b, SpvOpShiftRightArithmetic, value, (uint64_t)__builtin_ctzll((uint64_t)divisor));
}

void spvl_offset_assume(spvl_builder *b, spvl_offset *offset, int64_t residue, int64_t step)
{
    if (step == 0) {
        *offset = (spvl_offset){.constant = residue};
        return;
    }
    if (spvl_offset_step(offset) % step == 0)
        return;
    spvl_offset even = {.constant = residue}, uneven = {.constant = spvl_wrapping_add(offset->constant, -residue)};
    for (uint32_t i = 0; i < offset->count; i++) {
        spvl_offset *side = offset->terms[i].stride % step == 0 ? &even : &uneven;
        side->terms[side->count++] = offset->terms[i];
    }
    spvl_id steps = divide_exactly(b, spvl_offset_value(b, &uneven, spvl_uint_type(b->m, 32)), step);
    even.terms[even.count++] = (spvl_term){steps, 0, step};
    *offset = even;
}

spvl_id spvl_offset_value(spvl_builder *b, const spvl_offset *offset, spvl_id type)
{
    spvl_id sum = spvl_null(b->m, type);
    for (uint32_t i = 0; i < offset->count; i++) {
        const spvl_term *term = &offset->terms[i];
        spvl_id index = spvl_sign_extend_to(b, term->index, type);
        sum = SPVL_OP(b, term->stride < 0 ? SpvOpISub : SpvOpIAdd, sum,
                      spvl_op_constant(b, SpvOpIMul, index, spvl_magnitude(term->stride)));
    }
    return spvl_op_constant(b, SpvOpIAdd, sum, (uint64_t)offset->constant);
}

spvl_id spvl_offset_quotient(spvl_builder *b, const spvl_offset *offset, int64_t residue, int64_t step)
{
    spvl_offset in_steps = *offset;
    spvl_offset_assume(b, &in_steps, residue, step);
    in_steps.constant = spvl_floor_div(spvl_wrapping_add(in_steps.constant, -residue), step);
    for (uint32_t i = 0; i < in_steps.count; i++)
        in_steps.terms[i].stride /= step;
    return spvl_offset_value(b, &in_steps, spvl_uint_type(b->m, 32));
}
