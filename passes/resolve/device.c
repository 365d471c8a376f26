/* Accesses at device addresses. Only aligned scalars and short vectors are accessed whole, so no type needs a layout.
 */
#include "passes/resolve/resolver.h"

#include "core/build/control.h"
#include "core/build/parts.h"
#include "core/ir/layout.h"
#include "core/report/report.h"
#include "core/support/numbers.h"

enum { MOST_STEPS_TO_BASE = 16 };

typedef struct device_access {
    spvl_builder *b;
    spvl_id address;
    spvl_memory_access operands;
} device_access;

static spvl_memory_access operands_at(const device_access *a, int64_t offset)
{
    spvl_memory_access operands = a->operands;
    operands.alignment = (uint32_t)spvl_lowest_bit(operands.alignment | (uint64_t)offset);
    return operands;
}

static bool is_accessed_whole(const device_access *a, int64_t offset, spvl_id type)
{
    spvl_module *m = a->b->m;
    return spvl_is_numeric(m, type) && spvl_lanes(m, type) <= 4 &&
           operands_at(a, offset).alignment >= spvl_size_of(m, spvl_scalar_type(m, type));
}

static spvl_id pointer_at(const device_access *a, int64_t offset, spvl_id type)
{
    spvl_id address = spvl_op_constant(a->b, SpvOpIAdd, a->address, (uint64_t)offset);
    return SPVL_BUILD(a->b, SpvOpConvertUToPtr, spvl_pointer_type(a->b->m, SpvStorageClassPhysicalStorageBuffer, type),
                      address);
}

/* A `value` of 0 loads. */
static spvl_id transfer(const device_access *a, int64_t offset, spvl_id type, spvl_id value)
{
    spvl_module *m = a->b->m;
    if (is_accessed_whole(a, offset, type)) {
        spvl_id pointer = pointer_at(a, offset, type);
        if (value)
            spvl_store(a->b, pointer, value, operands_at(a, offset));
        return value ? 0 : spvl_load(a->b, pointer, operands_at(a, offset));
    }
    uint32_t count = spvl_parts_to_visit(m, type);
    spvl_operand *parts = SPVL_NEW(&m->pass_arena, spvl_operand, count);
    for (uint32_t i = 0; i < count; i++)
        parts[i] = transfer(a, offset + spvl_part_offset(m, type, i), spvl_part_type(m, type, i),
                            value ? spvl_take_part(a->b, value, i) : 0);
    return value ? 0 : count ? spvl_join_parts(a->b, type, parts) : spvl_undef(m, type);
}

/* After the last invocation has left a loop, lavapipe 26 still runs the rest of that turn, and does a load whose
 * address is the same for all. At the end of a list that would crash the host. It also runs both arms of a short
 * branch, so each side of null gets a test of its own. */
static spvl_id load_unless_null(const device_access *a, spvl_id type)
{
    spvl_id is_above = spvl_test_constant(a->b, SpvOpUGreaterThanEqual, a->address, SPVL_NULL_PAGE_BYTES);
    spvl_fork outer = spvl_begin_fork(a->b, is_above, 2, NULL);
    spvl_builder above = spvl_fork_arm(&outer, 0);
    spvl_id is_below = spvl_test_constant(&above, SpvOpULessThan, a->address, -(uint64_t)SPVL_NULL_PAGE_BYTES);
    spvl_fork inner = spvl_begin_fork(&above, is_below, 2, NULL);
    spvl_builder between = spvl_fork_arm(&inner, 0);
    inner.results[0] = transfer(&(device_access){&between, a->address, a->operands}, 0, type, 0);
    outer.results[0] = spvl_end_fork(&inner, type);
    return spvl_end_fork(&outer, type);
}

/* In that turn lavapipe takes a phi's value from its first invocation, which holds 0 if it never entered the loop. */
static bool is_past_branch_from_phi(const spvl_builder *b, spvl_id address)
{
    const spvl_inst *base = spvl_def(b->m, address);
    for (int step = 0; step < MOST_STEPS_TO_BASE && (base->op == SpvOpIAdd || base->op == SpvOpCopyObject); step++)
        base = spvl_arg_def(b->m, base, 0);
    return base->op == SpvOpPhi && base->block != b->before->block;
}

spvl_id spvl_access_device(spvl_builder *b, const spvl_inst *access, spvl_id address, bool may_be_null)
{
    spvl_module *m = b->m;
    device_access a = {b, address, spvl_memory_access_of(m, access, 0)};
    bool is_atomic = spvl_op_is_atomic((SpvOp)access->op);
    if (access->op != SpvOpLoad && access->op != SpvOpStore && !is_atomic) {
        spvl_error(m, "unsupported", access, "%s cannot use a device address", spvl_op_name(m, (SpvOp)access->op));
        return 0;
    }
    spvl_id type = spvl_accessed_type(m, access, 0);
    if (is_atomic) {
        spvl_inst *copy = spvl_clone_inst(m, access);
        copy->args[0] = pointer_at(&a, 0, type);
        spvl_insert_before(b->before, copy);
        return copy->id;
    }
    if (!a.operands.alignment)
        a.operands.alignment = spvl_layout_of(m, spvl_scalar_type(m, type))->alignment;
    if (access->op == SpvOpLoad && (may_be_null || is_past_branch_from_phi(b, address)))
        return load_unless_null(&a, type);
    return transfer(&a, 0, type, access->op == SpvOpStore ? spvl_arg(m, access, 1) : 0);
}
