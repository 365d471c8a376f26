/* disguise-wrapping-loops: keeps Mesa from counting a loop that ends because its counter wraps.
 *
 * Mesa's drivers divide the distance from the start to the limit by the step, and check only that the loop would have
 * ended by then. They unroll `for (uint i = -5; i > 17; i += 3)` six times instead of twice. With the sign bit of
 * both sides flipped, and the other signedness, the test means the same but no longer looks like a counter's. */
#include "passes/passes.h"

#include "core/analysis/cfg.h"
#include "core/build/builder.h"
#include "core/report/report.h"
#include "core/support/numbers.h"

typedef enum direction { DOWN = -1, UNKNOWN, UP } direction;

enum { MOST_STEPS_IN = 3 };

static direction direction_of_step(const spvl_module *m, const spvl_inst *step)
{
    int64_t amount = 0;
    switch (step->op) {
    case SpvOpIAdd:
    case SpvOpISub:
        if (!spvl_constant_signed(m, step->args[1], &amount))
            return UNKNOWN;
        return (amount < 0) == (step->op == SpvOpIAdd) ? DOWN : UP;
    case SpvOpShiftRightLogical:
    case SpvOpUDiv:
        return DOWN;
    default:
        return UNKNOWN;
    }
}

/* A counter that lies in memory, or is stepped by a call, shows its direction only to the driver. */
static direction direction_of(const spvl_module *m, const spvl_inst *counter)
{
    const spvl_inst *phi = counter->op == SpvOpPhi ? counter : spvl_def(m, spvl_first_id(m, counter));
    if (phi->op != SpvOpPhi || phi->count != 4)
        return UNKNOWN;
    const spvl_inst *step = spvl_arg_def(m, phi, spvl_target_block(m, phi, 1)->index < phi->block->index ? 2 : 0);
    bool is_counter = spvl_first_id(m, step) == phi->id && (counter == phi || counter == step);
    return is_counter ? direction_of_step(m, step) : UNKNOWN;
}

/* Whether few steps lead to the limit from the end of the range where a counter lands if it wraps. */
static bool is_near_landing(uint64_t limit, uint32_t width, bool is_signed_test, direction towards_limit)
{
    uint64_t above_least = spvl_low_bits(limit + ((uint64_t)is_signed_test << (width - 1)), width);
    uint64_t distance = towards_limit == DOWN ? above_least : spvl_low_bits(~above_least, width);
    return distance != 0 && distance >> (width - 2) == 0;
}

static bool may_end_by_wrapping(const spvl_module *m, const spvl_inst *test, bool goes_on_if)
{
    uint64_t limit = 0;
    bool is_counter_left = spvl_constant_bits(m, test->args[1], &limit);
    if (!is_counter_left && !spvl_constant_bits(m, test->args[0], &limit))
        return false;
    const spvl_inst *counter = spvl_arg_def(m, test, !is_counter_left);
    if (counter->op == SpvOpBitwiseXor)
        return false; /* Several exits may share a test, and a second disguise would undo the first. */
    bool holds_above = (test->op < SpvOpULessThan) == is_counter_left;
    direction towards_limit = holds_above == goes_on_if ? DOWN : UP, actual = direction_of(m, counter);
    if (actual != UNKNOWN)
        return actual != towards_limit;
    return is_near_landing(limit, spvl_width(m, counter->type), spvl_op_is_signed_ordering((SpvOp)test->op),
                           towards_limit);
}

static void disguise(spvl_module *m, spvl_inst *test)
{
    spvl_builder b = spvl_before(m, test);
    spvl_operand sides[2];
    for (uint32_t i = 0; i < 2; i++) {
        uint64_t sign = (uint64_t)1 << (spvl_width(m, spvl_arg_type(m, test, i)) - 1);
        sides[i] = spvl_op_constant(&b, SpvOpBitwiseXor, spvl_arg(m, test, i), sign);
    }
    SPVL_RECORD(m, test, "disguised-loop-test", "rewrote the test of a loop whose counter may wrap");
    spvl_morph(m, test, (SpvOp)(spvl_op_is_signed_ordering((SpvOp)test->op) ? test->op - 1 : test->op + 1), sides, 2);
}

static void disguise_within(spvl_module *m, spvl_inst *test, bool goes_on_if, int steps)
{
    if (!test->block || !spvl_is_bool(m, test->type))
        return;
    if (test->op >= SpvOpUGreaterThan && test->op <= SpvOpSLessThanEqual && may_end_by_wrapping(m, test, goes_on_if))
        disguise(m, test);
    else if (test->op >= SpvOpLogicalOr && test->op <= SpvOpSelect && steps > 0)
        SPVL_EACH_ID_OPERAND (i, test)
            disguise_within(m, spvl_arg_def(m, test, i), goes_on_if != (test->op == SpvOpLogicalNot), steps - 1);
}

static bool is_break(const spvl_module *m, const spvl_block *target)
{
    const spvl_inst *last = spvl_terminator(target);
    return target->label.mark || (last->op == SpvOpBranch && spvl_target_block(m, last, 0)->label.mark);
}

static void disguise_exits(spvl_module *m, spvl_function *f)
{
    spvl_number_blocks(f);
    SPVL_EACH_BLOCK (block, f)
        block->label.mark = false;
    SPVL_EACH_BLOCK (block, f) {
        const spvl_inst *branch = spvl_terminator(block);
        if (spvl_is_loop_header(block))
            spvl_target_block(m, block->merge, 0)->label.mark = true;
        for (uint32_t i = 1; i <= 2 && branch->op == SpvOpBranchConditional; i++)
            if (is_break(m, spvl_target_block(m, branch, i)))
                disguise_within(m, spvl_arg_def(m, branch, 0), i == 2, MOST_STEPS_IN);
    }
}

void spvl_disguise_wrapping_loops(spvl_module *m)
{
    if (spvl_may_have(m, SpvOpLoopMerge))
        SPVL_EACH_FUNCTION (f, m)
            disguise_exits(m, f);
}
