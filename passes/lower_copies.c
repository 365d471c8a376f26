/* lower-copies: turns each copy that Vulkan does not allow into loads and stores, in a loop if it is long or its size
 * is known only at run time. clang writes memmove as a copy too, so overlapping ranges are copied as it would. */
#include "passes/passes.h"

#include "core/build/control.h"
#include "core/pointers/copy.h"
#include "core/pointers/roots.h"
#include "core/report/report.h"

enum { MOST_STEPS_INTO_SIZE = 4 };

static bool is_whole_words(const spvl_module *m, spvl_id size, int steps)
{
    const spvl_inst *def = spvl_def(m, size);
    uint64_t constant = 0;
    if (spvl_constant_bits(m, size, &constant))
        return constant % SPVL_WORD_SIZE == 0;
    if (steps-- == 0)
        return false;
    switch (def->op) {
    case SpvOpShiftLeftLogical:
        return spvl_constant_bits(m, def->args[1], &constant) && constant >= 2;
    case SpvOpIMul:
    case SpvOpBitwiseAnd:
        return is_whole_words(m, def->args[0], steps) || is_whole_words(m, def->args[1], steps);
    case SpvOpIAdd:
    case SpvOpISub:
        return is_whole_words(m, def->args[0], steps) && is_whole_words(m, def->args[1], steps);
    default:
        return (def->op == SpvOpUConvert || def->op == SpvOpSConvert) && is_whole_words(m, def->args[0], steps);
    }
}

/* Two buffers may be the same memory, but a variable of any other kind overlaps only itself. */
static bool may_overlap(spvl_module *m, const spvl_inst *copy)
{
    int64_t offset = 0;
    const spvl_inst *target = spvl_trace_pointer(m, copy->args[0], &offset);
    const spvl_inst *source = spvl_trace_pointer(m, copy->args[1], &offset);
    return target->op != SpvOpVariable || source->op != SpvOpVariable || target == source ||
           (target->args[0] == SpvStorageClassStorageBuffer && source->args[0] == SpvStorageClassStorageBuffer);
}

/* Between different objects the difference means nothing, and then either direction will do. */
static spvl_id must_go_backwards(spvl_builder *b, const spvl_inst *copy)
{
    spvl_module *m = b->m;
    if (!may_overlap(m, copy))
        return spvl_null(m, spvl_bool_type(m));
    spvl_id byte = spvl_uint_type(m, 8);
    spvl_id difference =
        SPVL_BUILD(b, SpvOpPtrDiff, spvl_uint_type(m, 32), spvl_point_at(b, spvl_arg(m, copy, 0), byte),
                   spvl_point_at(b, spvl_arg(m, copy, 1), byte));
    return spvl_test_constant(b, SpvOpSGreaterThan, difference, 0);
}

static spvl_memory_access unit_access(spvl_module *m, const spvl_inst *copy, uint32_t side, uint32_t unit_size)
{
    spvl_memory_access access = spvl_copy_access(m, copy, side);
    access.alignment = SPVL_MIN(access.alignment, unit_size);
    return access;
}

static void copy_in_loop(spvl_module *m, spvl_inst *copy)
{
    spvl_builder b = spvl_before(m, copy), body;
    spvl_id size = spvl_copy_size(m, copy);
    uint32_t unit_size = is_whole_words(m, size, MOST_STEPS_INTO_SIZE) ? SPVL_WORD_SIZE : 1;
    spvl_id unit = spvl_uint_type(m, 8 * unit_size);
    spvl_id count = spvl_op_constant(&b, SpvOpUDiv, spvl_zero_extend(&b, size, spvl_uint_type(m, 32)), unit_size);
    spvl_id backwards = must_go_backwards(&b, copy), last = spvl_op_constant(&b, SpvOpISub, count, 1);
    spvl_id zero = spvl_u32(m, 0), turn = spvl_build_loop(&b, zero, count, spvl_u32(m, 1), &body);

    spvl_id index = SPVL_SELECT(&body, backwards, SPVL_OP(&body, SpvOpISub, last, turn), turn);
    spvl_id value = spvl_null(m, unit);
    if (!spvl_copies_zeros(m, copy))
        value = spvl_load(&body, spvl_step_pointer(&body, spvl_arg(m, copy, 1), unit, index, unit),
                          unit_access(m, copy, 1, unit_size));
    spvl_store(&body, spvl_step_pointer(&body, spvl_arg(m, copy, 0), unit, index, unit), value,
               unit_access(m, copy, 0, unit_size));
    SPVL_RECORD(m, copy, "copy-loop", "turned a copy into a loop over %s", unit_size == 1 ? "bytes" : "words");
    spvl_remove(copy);
}

static bool is_legal_side(const spvl_module *m, const spvl_roots *roots, const spvl_inst *copy, uint32_t side)
{
    spvl_id root = spvl_root_of(roots, spvl_arg(m, copy, side));
    return root ? !spvl_root_has(roots, root, SPVL_ROOT_TANGLED)
                : !spvl_is_logical_pointer(m, spvl_arg_type(m, copy, side)) && copy->op == SpvOpCopyMemory;
}

void spvl_lower_copies(spvl_module *m)
{
    spvl_insts copies = {0};
    if (m->has_only_plain_pointers || (!spvl_may_have(m, SpvOpCopyMemory) && !spvl_may_have(m, SpvOpCopyMemorySized)))
        return;
    SPVL_EACH_IN_MODULE (inst, m)
        if (spvl_op_is_copy((SpvOp)inst->op))
            SPVL_PUSH(&m->pass_arena, copies, inst);

    spvl_roots roots = spvl_find_roots(m);
    SPVL_EACH (i, copies)
        if (!(is_legal_side(m, &roots, copies.at[i], 0) && is_legal_side(m, &roots, copies.at[i], 1)) &&
            !spvl_unroll_copy(m, copies.at[i]))
            copy_in_loop(m, copies.at[i]);
}
