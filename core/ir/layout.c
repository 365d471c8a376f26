#include "core/ir/layout.h"

#include "core/ir/header.h"
#include "core/ir/notes.h"
#include "core/ir/opcodes.h"
#include "core/ir/types.h"
#include "core/support/numbers.h"

static void lay_out_scalar(spvl_layout *layout, uint32_t size, uint32_t contents)
{
    layout->size = layout->extent = layout->alignment = size;
    layout->contents = contents;
}

static void lay_out_number(spvl_layout *layout, uint32_t width)
{
    uint32_t size = width <= 8 ? 1 : width <= 16 ? 2 : width <= 32 ? 4 : 8;
    lay_out_scalar(layout, size, size == 1 ? SPVL_HOLDS_8_BITS : size == 2 ? SPVL_HOLDS_16_BITS : 0);
    layout->contents |= width != 8 * size ? SPVL_HOLDS_ODD_WIDTH : 0;
}

static const spvl_layout *absorb_member(spvl_module *m, spvl_layout *layout, spvl_id member_type)
{
    const spvl_layout *member = spvl_layout_of(m, member_type);
    layout->alignment = SPVL_MAX(layout->alignment, member->alignment);
    layout->contents |= member->contents;
    layout->depth = SPVL_MAX(layout->depth, member->depth + 1);
    return member;
}

static void lay_out_vector(spvl_module *m, spvl_layout *layout, spvl_id type)
{
    uint32_t lanes = spvl_lanes(m, type);
    layout->stride = absorb_member(m, layout, spvl_scalar_type(m, type))->size;
    layout->extent = layout->stride * lanes;
    layout->size = layout->stride * (lanes == 3 ? 4 : lanes);
    layout->alignment = (uint32_t)layout->size;
    layout->contents |= lanes > 4 ? SPVL_HOLDS_WIDE_VECTOR : 0;
}

static void lay_out_matrix(spvl_module *m, spvl_layout *layout, spvl_id type)
{
    layout->stride = absorb_member(m, layout, spvl_member_type(m, type, 0))->extent;
    layout->size = layout->extent = layout->stride * spvl_member_count(m, type);
    layout->contents |= SPVL_HOLDS_MATRIX;
}

static void lay_out_array(spvl_module *m, spvl_layout *layout, spvl_id type)
{
    int64_t element_size = absorb_member(m, layout, spvl_member_type(m, type, 0))->size;
    uint32_t given = spvl_decoration_value(m, type, SpvDecorationArrayStride, 0), length = spvl_member_count(m, type);
    layout->stride = given ? given : SPVL_MAX(element_size, 1);
    layout->size = length && length < SPVL_UNSIZED / layout->stride ? length * layout->stride : SPVL_UNSIZED;
    layout->extent = layout->size;
    layout->contents |=
        !given && element_size >= SPVL_UNSIZED && !spvl_is_buffer_array(m, type) ? SPVL_HOLDS_UNKNOWN_OFFSET : 0;
    layout->contents |= given ? SPVL_HOLDS_EXPLICIT_LAYOUT : 0;
}

static bool loosens_matrix(spvl_module *m, spvl_id member_type, const spvl_inst *note)
{
    while (spvl_is_array(m, member_type))
        member_type = spvl_member_type(m, member_type, 0);
    if (spvl_op_of(m, member_type) != SpvOpTypeMatrix)
        return false;
    return note->args[2] == SpvDecorationRowMajor ||
           (note->args[2] == SpvDecorationMatrixStride && note->args[3] != spvl_layout_of(m, member_type)->stride);
}

/* Sets the offsets that decorations give, and the rest to -1. */
static void read_member_decorations(spvl_module *m, spvl_layout *layout, const spvl_inst *def)
{
    memset(layout->offsets, 0xFF, def->count * sizeof *layout->offsets);
    SPVL_EACH_NOTE (note, m, def->id) {
        if (note->op != SpvOpMemberDecorate || note->args[1] >= def->count)
            continue;
        if (note->args[2] == SpvDecorationOffset) {
            layout->offsets[note->args[1]] = note->args[3];
            layout->contents |= SPVL_HOLDS_EXPLICIT_LAYOUT;
        } else if (loosens_matrix(m, spvl_arg(m, def, note->args[1]), note)) {
            layout->contents |= SPVL_HOLDS_LOOSE_MATRIX;
        }
    }
}

static void lay_out_struct(spvl_module *m, spvl_layout *layout, const spvl_inst *def)
{
    bool is_packed = spvl_find_decoration(m, def->id, SpvDecorationCPacked);
    int64_t *offsets = layout->offsets = SPVL_NEW(&m->arena, int64_t, def->count);
    read_member_decorations(m, layout, def);
    bool is_explicit = layout->contents & SPVL_HOLDS_EXPLICIT_LAYOUT;
    int64_t end = 0;
    layout->is_in_order = true;
    for (uint32_t i = 0; i < def->count; i++) {
        const spvl_layout *member = absorb_member(m, layout, spvl_arg(m, def, i));
        if (offsets[i] < 0)
            offsets[i] = (int64_t)spvl_round_up((uint64_t)end, is_packed ? 1 : member->alignment);
        end = SPVL_MIN(SPVL_MAX(end, offsets[i] + (is_explicit ? member->extent : member->size)), SPVL_UNSIZED);
        layout->contents |= offsets[i] >= SPVL_UNSIZED ? SPVL_HOLDS_UNKNOWN_OFFSET : 0;
        layout->is_in_order &= i == 0 || offsets[i - 1] <= offsets[i];
    }
    if (is_packed)
        layout->alignment = 1;
    layout->size = (int64_t)spvl_round_up((uint64_t)end, layout->alignment);
    layout->extent = is_explicit ? end : layout->size;
}

/* The reader asks for each type's layout in order and limits their depth, so this recursion is bounded. */
const spvl_layout *spvl_compute_layout(spvl_module *m, spvl_id type)
{
    const spvl_inst *def = spvl_def(m, type);
    spvl_layout *layout = SPVL_NEW(&m->arena, spvl_layout, 1);
    layout->alignment = 1;
    switch (def->op) {
    case SpvOpTypeBool:
        lay_out_scalar(layout, spvl_is_kernel(m) ? 1 : 4, 0);
        break;
    case SpvOpTypeInt:
    case SpvOpTypeFloat:
        lay_out_number(layout, def->args[0]);
        layout->contents |= def->op == SpvOpTypeInt && layout->size == 8 ? SPVL_HOLDS_LONG : 0;
        break;
    case SpvOpTypePointer:
        if (spvl_is_logical_pointer(m, type))
            lay_out_scalar(layout, spvl_pointer_size(m), SPVL_HOLDS_POINTER);
        else
            lay_out_scalar(layout, sizeof(uint64_t), 0);
        break;
    case SpvOpTypeVector:
        lay_out_vector(m, layout, type);
        break;
    case SpvOpTypeMatrix:
        lay_out_matrix(m, layout, type);
        break;
    case SpvOpTypeArray:
    case SpvOpTypeRuntimeArray:
        lay_out_array(m, layout, type);
        break;
    case SpvOpTypeStruct:
        lay_out_struct(m, layout, def);
        break;
    case SpvOpNop:
    case SpvOpTypeVoid:
    case SpvOpTypeFunction:
        break;
    default:
        lay_out_scalar(layout, spvl_pointer_size(m),
                       SPVL_HOLDS_OPAQUE | (spvl_is_handle(m, type) ? SPVL_HOLDS_HANDLE : 0));
    }
    return m->ids.at[type].layout = layout;
}

void spvl_forget_layouts(spvl_module *m)
{
    SPVL_EACH_IN_LIST (global, &m->sections[SPVL_GLOBALS])
        if (spvl_op_is_type((SpvOp)global->op) && global->id)
            m->ids.at[global->id].layout = NULL;
}

int64_t spvl_member_offset(spvl_module *m, spvl_id composite, uint32_t index)
{
    const spvl_layout *layout = spvl_layout_of(m, composite);
    return layout->offsets ? layout->offsets[index] : spvl_wrapping_mul(layout->stride, index);
}

static uint32_t count_members_up_to(const spvl_layout *layout, uint32_t count, int64_t offset)
{
    uint32_t low = 0, high = count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (layout->offsets[middle] <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint32_t spvl_member_at(spvl_module *m, spvl_id type, int64_t offset)
{
    const spvl_layout *layout = spvl_layout_of(m, type);
    uint32_t count = spvl_member_count(m, type);
    for (uint32_t i = layout->is_in_order ? count_members_up_to(layout, count, offset) : count; i-- > 0;) {
        int64_t extent = spvl_extent_of(m, spvl_member_type(m, type, i));
        if (offset >= layout->offsets[i] && offset - layout->offsets[i] < extent)
            return i;
        if (layout->is_in_order && extent > 0)
            break;
    }
    return SPVL_NONE;
}

int64_t spvl_pointer_stride(spvl_module *m, spvl_id pointer_type)
{
    uint32_t given = spvl_decoration_value(m, pointer_type, SpvDecorationArrayStride, 0);
    spvl_id pointee = spvl_pointee(m, pointer_type);
    return given ? given
           : spvl_op_of(m, pointee) == SpvOpTypeVoid || spvl_op_of(m, pointee) == SpvOpTypeFunction
               ? 1
               : spvl_size_of(m, pointee);
}

uint32_t spvl_variable_alignment(spvl_module *m, const spvl_inst *variable)
{
    uint32_t natural = spvl_layout_of(m, spvl_pointee(m, variable->type))->alignment;
    uint32_t declared = (uint32_t)spvl_lowest_bit(spvl_decoration_value(m, variable->id, SpvDecorationAlignment, 1));
    return SPVL_MAX(natural, declared);
}
