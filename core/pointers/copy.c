#include "core/pointers/copy.h"

#include "core/build/parts.h"
#include "core/ir/header.h"
#include "core/ir/layout.h"
#include "core/pointers/objects.h"
#include "core/pointers/roots.h"
#include "core/report/report.h"
#include "core/support/numbers.h"

enum { LONGEST_UNROLLED_COPY = 256, LARGEST_FOLDED_CONSTANT = 4096 };

typedef struct side {
    spvl_id pointer;
    spvl_memory_access access;
    spvl_id guide; /* A type that describes the memory there, from `guide_offset` on; 0 if there is none. */
    int64_t guide_offset;
} side;

typedef struct piece {
    int64_t offset;
    spvl_id value;
} piece;

spvl_id spvl_copy_size(spvl_module *m, const spvl_inst *copy)
{
    if (copy->op == SpvOpCopyMemorySized)
        return spvl_arg(m, copy, 2);
    return spvl_u32(m, (uint32_t)spvl_extent_of(m, spvl_pointee(m, spvl_arg_type(m, copy, 0))));
}

spvl_memory_access spvl_copy_access(spvl_module *m, const spvl_inst *copy, uint32_t side_index)
{
    spvl_memory_access access = spvl_memory_access_of(m, copy, side_index);
    spvl_id type = spvl_pointee(m, spvl_arg_type(m, copy, side_index));
    /* clang 22 gives one alignment for both sides, which is only true of the target. */
    if (copy->op == SpvOpCopyMemorySized && side_index == 1 &&
        access.alignment == spvl_memory_access_of(m, copy, 0).alignment)
        access.alignment = 1;
    if (!access.alignment)
        access.alignment = copy->op == SpvOpCopyMemory ? SPVL_MIN(spvl_layout_of(m, type)->alignment, 4) : 1;
    return access;
}

bool spvl_copies_zeros(spvl_module *m, const spvl_inst *copy)
{
    int64_t offset = 0;
    const spvl_inst *root = spvl_trace_pointer(m, copy->args[1], &offset);
    return spvl_is_constant_data(m, root) && spvl_arg_def(m, root, 1)->op == SpvOpConstantNull;
}

static side describe_side(spvl_module *m, const spvl_inst *copy, uint32_t index)
{
    side s = {.pointer = spvl_arg(m, copy, index), .access = spvl_copy_access(m, copy, index)};
    const spvl_inst *root = spvl_trace_pointer(m, s.pointer, &s.guide_offset);
    if (root->op != SpvOpVariable || s.guide_offset < 0 || spvl_argument_of(m, root->id)) {
        /* What the pointer was before it was cast for the copy is the next best thing. */
        root = spvl_def(m, s.pointer);
        root = spvl_is_pointer_cast(m, root) ? spvl_arg_def(m, root, 0) : root;
        s.guide_offset = 0;
    }
    s.guide = spvl_pointee(m, root->type);
    return s;
}

/* The scalar or vector that starts at `offset` and has room. Bytes in an array say nothing of what they hold. */
static spvl_id leaf_at(spvl_module *m, const side *s, int64_t offset, int64_t room)
{
    spvl_id type = s->guide;
    bool is_member = false;
    for (offset += s->guide_offset; spvl_is_aggregate(m, type) && offset < spvl_extent_of(m, type);) {
        is_member = spvl_op_of(m, type) == SpvOpTypeStruct;
        uint32_t index =
            is_member ? spvl_member_at(m, type, offset) : (uint32_t)(offset / spvl_layout_of(m, type)->stride);
        if (index == SPVL_NONE)
            return 0;
        offset -= spvl_member_offset(m, type, index);
        type = spvl_member_type(m, type, index);
    }
    int64_t extent = spvl_extent_of(m, type);
    bool is_telling = (extent >= 4 || (extent > 0 && is_member)) && !spvl_holds(m, type, SPVL_HOLDS_ODD_WIDTH);
    return offset == 0 && !spvl_is_aggregate(m, type) && extent <= room && is_telling ? type : 0;
}

/* Pieces that match the variables' own types let those keep their types, and keep pointers whole. */
static spvl_id piece_type(spvl_module *m, const side *sides, int64_t offset, int64_t room)
{
    spvl_id target = leaf_at(m, &sides[0], offset, room), source = leaf_at(m, &sides[1], offset, room);
    if (target || source)
        return !target || (spvl_is_pointer(m, source) && !spvl_is_pointer(m, target)) ? source : target;
    int64_t size = (int64_t)spvl_lowest_bit((uint64_t)(offset | 4));
    while (size > room || (size == 2 && !spvl_has_capability(m, SpvCapabilityInt16)))
        size /= 2;
    return spvl_uint_type(m, 8 * (uint32_t)size);
}

static spvl_id point_into(spvl_builder *b, const side *s, int64_t offset, spvl_id type, spvl_memory_access *access)
{
    *access = s->access;
    access->alignment = (uint32_t)spvl_lowest_bit(s->access.alignment | (uint64_t)offset);
    return spvl_step_pointer(b, s->pointer, spvl_uint_type(b->m, 8), spvl_u32(b->m, (uint32_t)offset), type);
}

/* The source's bytes, if it is constant data that is cheap to read. */
static const uint8_t *constant_source(spvl_module *m, const spvl_inst *copy, int64_t size)
{
    int64_t offset = 0;
    const spvl_inst *root = spvl_trace_pointer(m, copy->args[1], &offset);
    if (spvl_copies_zeros(m, copy))
        return spvl_alloc(&m->pass_arena, (size_t)size);
    int64_t whole = spvl_size_of(m, spvl_pointee(m, root->type));
    if (!spvl_is_constant_data(m, root) || offset < 0 || offset > whole - size || whole > LARGEST_FOLDED_CONSTANT)
        return NULL;
    uint8_t *bytes = spvl_alloc(&m->pass_arena, (size_t)whole);
    return spvl_write_constant(m, root->args[1], bytes) ? bytes + offset : NULL;
}

static spvl_id read_piece(spvl_builder *b, const side *source, const uint8_t *known, int64_t offset, spvl_id type)
{
    if (known && spvl_is_pointer(b->m, type))
        return spvl_reinterpret(b, spvl_read_constant(b->m, spvl_bits_type(b->m, type), known + offset), type);
    if (known && spvl_is_numeric(b->m, type))
        return spvl_read_constant(b->m, type, known + offset);
    spvl_memory_access access;
    spvl_id pointer = point_into(b, source, offset, type, &access);
    return spvl_load(b, pointer, access);
}

static void copy_pieces(spvl_builder *b, const spvl_inst *copy, int64_t size)
{
    spvl_module *m = b->m;
    side sides[] = {describe_side(m, copy, 0), describe_side(m, copy, 1)};
    const uint8_t *known = constant_source(m, copy, size);
    SPVL_VEC(piece) pieces = {0};
    for (int64_t offset = 0; offset < size;) {
        spvl_id type = piece_type(m, sides, offset, size - offset);
        SPVL_PUSH(&m->pass_arena, pieces, (piece){offset, read_piece(b, &sides[1], known, offset, type)});
        offset += spvl_extent_of(m, type);
    }
    SPVL_EACH (i, pieces) {
        spvl_memory_access access;
        spvl_id pointer = point_into(b, &sides[0], pieces.at[i].offset, spvl_type_of(m, pieces.at[i].value), &access);
        spvl_store(b, pointer, pieces.at[i].value, access);
    }
}

bool spvl_unroll_copy(spvl_module *m, spvl_inst *copy)
{
    spvl_builder b = spvl_before(m, copy);
    uint64_t size = 0;
    if (copy->op == SpvOpCopyMemory && !spvl_is_kernel(m)) {
        /* A shader's padding holds nothing, and its matrices have no bytes to go by. */
        spvl_id type = spvl_pointee(m, spvl_arg_type(m, copy, 0));
        spvl_id value = spvl_load(&b, spvl_point_at(&b, spvl_arg(m, copy, 1), type), spvl_memory_access_of(m, copy, 1));
        spvl_store(&b, spvl_arg(m, copy, 0), value, spvl_memory_access_of(m, copy, 0));
    } else if (spvl_constant_bits(m, spvl_copy_size(m, copy), &size) && size <= LONGEST_UNROLLED_COPY) {
        copy_pieces(&b, copy, (int64_t)size);
    } else {
        return false;
    }
    SPVL_RECORD(m, copy, "split-copy", "split a copy into loads and stores");
    spvl_remove(copy);
    return true;
}
