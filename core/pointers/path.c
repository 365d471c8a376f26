#include "core/pointers/path.h"

#include "core/build/parts.h"
#include "core/ir/layout.h"
#include "core/support/numbers.h"

/* Steps return this to say that they went down a level. */
#define DESCENDED SPVL_FIT_EXACT

static void descend(spvl_path *path, spvl_id index, spvl_id type)
{
    path->indices[path->length++] = index;
    path->type = type;
}

void spvl_path_enter_member(spvl_module *m, spvl_path *path, uint32_t member)
{
    path->rest.constant -= spvl_member_offset(m, path->type, member);
    descend(path, spvl_u32(m, member), spvl_member_type(m, path->type, member));
}

bool spvl_path_may_enter(spvl_module *m, const spvl_path *path, uint32_t member, int64_t extent)
{
    int64_t start = spvl_member_offset(m, path->type, member), span = spvl_offset_span(&path->rest);
    int64_t last = start + spvl_extent_of(m, spvl_member_type(m, path->type, member)) - extent;
    if (span >= 0) {
        start = SPVL_MAX(start, path->rest.constant);
        last = SPVL_MIN(last, path->rest.constant + span);
    }
    return start + spvl_floor_mod(path->rest.constant - start, spvl_offset_step(&path->rest)) <= last;
}

static bool may_cross(const spvl_offset *rest, int64_t extent, int64_t boundary)
{
    int64_t step = spvl_offset_step(rest), ahead = spvl_floor_mod(boundary - rest->constant, step);
    return (ahead ? ahead : step) < extent;
}

static spvl_fit choose_member(spvl_module *m, spvl_path *path, int64_t extent)
{
    uint32_t count = spvl_member_count(m, path->type), candidates = 0, only = 0;
    int64_t whole = spvl_extent_of(m, path->type), covered = 0;
    for (uint32_t i = 0; i < count; i++) {
        int64_t start = spvl_member_offset(m, path->type, i);
        int64_t end = start + spvl_extent_of(m, spvl_member_type(m, path->type, i));
        if ((start > 0 && may_cross(&path->rest, extent, start)) ||
            (end < whole && may_cross(&path->rest, extent, end)))
            return SPVL_FIT_STRADDLES;
        covered += end - start;
        if (spvl_path_may_enter(m, path, i, extent))
            candidates++, only = i;
    }
    if (candidates != 1 || covered < whole)
        return SPVL_FIT_AMBIGUOUS;
    spvl_path_enter_member(m, path, only);
    return DESCENDED;
}

static spvl_fit step_into_struct(spvl_module *m, spvl_path *path, int64_t extent)
{
    int64_t at = path->rest.constant, span = spvl_offset_span(&path->rest);
    uint32_t member = spvl_member_at(m, path->type, at);
    if (member != SPVL_NONE && span >= 0) {
        int64_t room = spvl_extent_of(m, spvl_member_type(m, path->type, member));
        if (at - spvl_member_offset(m, path->type, member) + span + extent <= room) {
            spvl_path_enter_member(m, path, member);
            return DESCENDED;
        }
    }
    if (path->rest.count)
        return choose_member(m, path, extent);
    for (int64_t i = 0; i < extent; i++)
        if (spvl_member_at(m, path->type, at + i) != SPVL_NONE)
            return SPVL_FIT_STRADDLES;
    return SPVL_FIT_NOWHERE;
}

/* The general way into an array: a quotient and a remainder, in the largest unit that the offset moves in. */
static spvl_fit divide_into_element(spvl_builder *b, spvl_path *path, int64_t extent)
{
    spvl_module *m = b->m;
    const spvl_layout *layout = spvl_layout_of(m, path->type);
    int64_t unit = (int64_t)spvl_gcd((uint64_t)layout->stride, (uint64_t)spvl_offset_step(&path->rest));
    int64_t residue = spvl_floor_mod(path->rest.constant, unit), units_per_element = layout->stride / unit;
    if (residue + extent > unit)
        return SPVL_FIT_STRADDLES;
    spvl_id units = spvl_offset_quotient(b, &path->rest, residue, unit), element = spvl_member_type(m, path->type, 0);
    spvl_id within = spvl_op_constant(b, SpvOpUMod, units, (uint64_t)units_per_element);
    path->rest = (spvl_offset){residue, 1, {{within, (uint32_t)units_per_element, unit}}};
    path->needed_division |= spvl_is_composite(m, element);
    descend(path, spvl_op_constant(b, SpvOpUDiv, units, (uint64_t)units_per_element), element);
    return DESCENDED;
}

static spvl_fit step_into_element(spvl_builder *b, spvl_path *path, int64_t extent)
{
    spvl_module *m = b->m;
    int64_t stride = spvl_layout_of(m, path->type)->stride;
    spvl_offset whole = {0}, within = {.constant = spvl_floor_mod(path->rest.constant, stride)};
    whole.constant = path->rest.constant - within.constant;
    for (uint32_t i = 0; i < path->rest.count; i++) {
        spvl_offset *side = path->rest.terms[i].stride % stride == 0 ? &whole : &within;
        side->terms[side->count++] = path->rest.terms[i];
    }
    int64_t span = spvl_offset_span(&within);
    if (span < 0 || within.constant + span + extent > stride)
        return within.count ? divide_into_element(b, path, extent) : SPVL_FIT_STRADDLES;
    path->rest = within;
    descend(path, spvl_offset_quotient(b, &whole, 0, stride), spvl_member_type(m, path->type, 0));
    return DESCENDED;
}

/* Where an access is known to overhang the part that it starts in, or to miss it. */
static spvl_fit check_bounds(const spvl_path *path, int64_t extent, int64_t room)
{
    int64_t at = path->rest.constant;
    if (path->rest.count)
        return extent > room ? SPVL_FIT_STRADDLES : DESCENDED;
    if (at >= room || at <= -extent)
        return SPVL_FIT_NOWHERE;
    return at < 0 || at + extent > room ? SPVL_FIT_STRADDLES : DESCENDED;
}

/* An image or a sampler has a size, for the sake of offsets, but no bits that a number could hold. */
static bool has_bits(spvl_module *m, spvl_id type)
{
    return !spvl_is_composite(m, type) && !spvl_holds(m, type, SPVL_HOLDS_OPAQUE);
}

spvl_fit spvl_follow_path(spvl_builder *b, spvl_path *path, spvl_id wanted)
{
    spvl_module *m = b->m;
    int64_t extent = spvl_extent_of(m, wanted);
    /* Further out than any object is long, a constant can only be cancelled by terms, in 32-bit arithmetic. */
    if (path->rest.count == 0 && spvl_magnitude(path->rest.constant) > (uint64_t)SPVL_UNSIZED)
        return SPVL_FIT_NOWHERE;
    for (;;) {
        spvl_fit fit = check_bounds(path, extent, spvl_extent_of(m, path->type));
        if (fit != DESCENDED)
            return fit;
        if (spvl_can_reinterpret(m, path->type, wanted)) {
            path->rest = (spvl_offset){0};
            return SPVL_FIT_EXACT;
        }
        if (!spvl_is_composite(m, path->type))
            return has_bits(m, wanted) && spvl_part_count(m, path->type) ? SPVL_FIT_INSIDE : SPVL_FIT_STRADDLES;
        path->met_matrix |= spvl_op_of(m, path->type) == SpvOpTypeMatrix;
        fit = spvl_op_of(m, path->type) == SpvOpTypeStruct ? step_into_struct(m, path, extent)
                                                           : step_into_element(b, path, extent);
        if (fit != DESCENDED)
            return fit;
    }
}

spvl_id spvl_build_chain(spvl_builder *b, spvl_id root, const spvl_path *path, spvl_id pointee)
{
    if (path->length == 0)
        return root;
    spvl_operand operands[SPVL_LONGEST_PATH + 1] = {root};
    for (uint32_t i = 0; i < path->length; i++)
        operands[i + 1] = path->indices[i];
    spvl_id type = spvl_pointer_type(b->m, spvl_storage_class(b->m, spvl_type_of(b->m, root)), pointee);
    return spvl_build(b, SpvOpAccessChain, type, operands, path->length + 1);
}

static spvl_id step_bytes(spvl_builder *b, spvl_id pointer, spvl_id index, int64_t stride)
{
    spvl_id byte = spvl_uint_type(b->m, 8);
    spvl_id element =
        spvl_magnitude(stride) == 1 ? byte : spvl_array_type(b->m, byte, (uint32_t)spvl_magnitude(stride));
    return spvl_step_pointer(b, pointer, element, stride < 0 ? SPVL_OP(b, SpvOpSNegate, index) : index, element);
}

spvl_id spvl_build_byte_pointer(spvl_builder *b, spvl_id root, const spvl_offset *offset, spvl_id pointee)
{
    spvl_id pointer = root;
    for (uint32_t i = 0; i < offset->count; i++)
        pointer = step_bytes(b, pointer, offset->terms[i].index, offset->terms[i].stride);
    if (offset->constant) {
        spvl_id type = spvl_uint_type(b->m, offset->constant == (int32_t)offset->constant ? 32 : 64);
        pointer = step_bytes(b, pointer, spvl_constant(b->m, type, (uint64_t)offset->constant), 1);
    }
    return spvl_point_at(b, pointer, pointee);
}

spvl_id spvl_build_pointer(spvl_builder *b, spvl_id root, const spvl_offset *offset, spvl_id pointee)
{
    spvl_module *m = b->m;
    /* In a kernel the root's type may describe only the start of the object. */
    if (spvl_is_kernel(m) || spvl_holds(m, spvl_pointee(m, spvl_type_of(m, root)), SPVL_HOLDS_UNKNOWN_OFFSET))
        return spvl_build_byte_pointer(b, root, offset, pointee);
    spvl_path path = {.type = spvl_pointee(m, spvl_type_of(m, root)), .rest = *offset}, trial = path;
    if (spvl_follow_path(&(spvl_builder){.m = m}, &trial, pointee) != SPVL_FIT_EXACT || trial.needed_division)
        return spvl_build_byte_pointer(b, root, offset, pointee);
    spvl_follow_path(b, &path, pointee);
    return spvl_point_at(b, spvl_build_chain(b, root, &path, path.type), pointee);
}
