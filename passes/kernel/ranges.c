#include "passes/kernel/ranges.h"

#include "core/analysis/cfg.h"
#include "core/ir/types.h"

/* Within this, sums and products of ranges cannot overflow unseen. */
#define HUGE_VALUE ((int64_t)1 << 62)

static const spvl_range anything = {INT64_MIN, INT64_MAX};

typedef struct ranger {
    spvl_module *m;
    spvl_ranges *ranges;
    spvl_cfg cfg;
} ranger;

static spvl_range signed_range(uint32_t width)
{
    return width >= 64 ? anything : (spvl_range){-((int64_t)1 << (width - 1)), ((int64_t)1 << (width - 1)) - 1};
}

static bool is_within(spvl_range inner, spvl_range outer)
{
    return inner.low >= outer.low && inner.high <= outer.high;
}

static spvl_range range_of(const spvl_module *m, const spvl_ranges *ranges, spvl_id id)
{
    int64_t constant = 0;
    const spvl_range *known = SPVL_GET(ranges->of, spvl_resolve(m, id));
    if (spvl_constant_signed(m, id, &constant))
        return (spvl_range){constant, constant};
    if (known)
        return *known;
    /* A loop's limit may be widened inside the loop, and so not have been visited yet. */
    const spvl_inst *def = spvl_def(m, id);
    uint32_t width = SPVL_MAX(spvl_width(m, def->type), 1);
    uint32_t from =
        def->op == SpvOpUConvert || def->op == SpvOpSConvert ? spvl_width(m, spvl_arg_type(m, def, 0)) : width;
    if (from < width && def->op == SpvOpUConvert)
        return (spvl_range){0, ((int64_t)1 << from) - 1};
    return signed_range(SPVL_MIN(from, width));
}

static spvl_range operand_range(const ranger *r, const spvl_inst *inst, uint32_t operand)
{
    return range_of(r->m, r->ranges, inst->args[operand]);
}

static spvl_range hull(spvl_range a, spvl_range b)
{
    return (spvl_range){SPVL_MIN(a.low, b.low), SPVL_MAX(a.high, b.high)};
}

static spvl_range product(spvl_range a, spvl_range b)
{
    int64_t corners[4];
    if (__builtin_mul_overflow(a.low, b.low, &corners[0]) || __builtin_mul_overflow(a.low, b.high, &corners[1]) ||
        __builtin_mul_overflow(a.high, b.low, &corners[2]) || __builtin_mul_overflow(a.high, b.high, &corners[3]))
        return anything;
    spvl_range all = {corners[0], corners[0]};
    for (int i = 1; i < 4; i++)
        all = hull(all, (spvl_range){corners[i], corners[i]});
    return all;
}

static spvl_range bitwise_range(SpvOp op, spvl_range a, spvl_range b)
{
    if (op == SpvOpBitwiseAnd && (a.low >= 0 || b.low >= 0))
        return (spvl_range){0, SPVL_MIN(a.low >= 0 ? a.high : INT64_MAX, b.low >= 0 ? b.high : INT64_MAX)};
    if (a.low < 0 || b.low < 0)
        return anything;
    return (spvl_range){0, (int64_t)(UINT64_MAX >> __builtin_clzll((uint64_t)(a.high | b.high | 1)))};
}

static spvl_range shift_range(SpvOp op, spvl_range a, spvl_range amount, uint32_t width)
{
    if (amount.low != amount.high || amount.low < 0 || amount.low >= width - 1)
        return op != SpvOpShiftLeftLogical && a.low >= 0 ? (spvl_range){0, a.high} : anything;
    if (op == SpvOpShiftLeftLogical)
        return product(a, (spvl_range){(int64_t)1 << amount.low, (int64_t)1 << amount.low});
    if (op == SpvOpShiftRightArithmetic || a.low >= 0)
        return (spvl_range){a.low >> amount.low, a.high >> amount.low};
    return amount.low ? (spvl_range){0, (int64_t)(UINT64_MAX >> (64 - width) >> amount.low)} : anything;
}

static spvl_range binary_range(const ranger *r, const spvl_inst *inst)
{
    spvl_range a = operand_range(r, inst, 0), b = operand_range(r, inst, 1), small = {-HUGE_VALUE + 1, HUGE_VALUE - 1};
    bool are_small = is_within(a, small) && is_within(b, small);
    switch (inst->op) {
    case SpvOpIAdd:
        return are_small ? (spvl_range){a.low + b.low, a.high + b.high} : anything;
    case SpvOpISub:
        return are_small ? (spvl_range){a.low - b.high, a.high - b.low} : anything;
    case SpvOpIMul:
        return product(a, b);
    case SpvOpUDiv:
        return a.low >= 0 ? (spvl_range){0, a.high} : anything;
    case SpvOpUMod:
        return b.low >= 0 ? (spvl_range){0, b.high} : a.low >= 0 ? (spvl_range){0, a.high} : anything;
    case SpvOpBitwiseAnd:
    case SpvOpBitwiseOr:
    case SpvOpBitwiseXor:
        return bitwise_range((SpvOp)inst->op, a, b);
    default:
        return shift_range((SpvOp)inst->op, a, b, spvl_width(r->m, inst->type));
    }
}

/* The comparison of `value` with something, whose outcome `from` must have had to branch to `to`. */
typedef struct condition {
    SpvOp op; /* With `value` on the left, and as it held. */
    spvl_id limit;
} condition;

static SpvOp negated(SpvOp op)
{
    static const SpvOp opposite[] = {
        SpvOpINotEqual,    SpvOpIEqual,      SpvOpULessThanEqual,    SpvOpSLessThanEqual,
        SpvOpULessThan,    SpvOpSLessThan,   SpvOpUGreaterThanEqual, SpvOpSGreaterThanEqual,
        SpvOpUGreaterThan, SpvOpSGreaterThan};
    return opposite[op - SpvOpIEqual];
}

static SpvOp mirrored(SpvOp op)
{
    return op <= SpvOpINotEqual ? op : (SpvOp)(op < SpvOpULessThan ? op + 4 : op - 4);
}

static bool condition_on(const ranger *r, spvl_id value, const spvl_block *from, const spvl_block *to, condition *found)
{
    const spvl_inst *branch = spvl_terminator(from);
    if (branch->op != SpvOpBranchConditional || spvl_arg(r->m, branch, 1) == spvl_arg(r->m, branch, 2))
        return false;
    const spvl_inst *test = spvl_arg_def(r->m, branch, 0);
    if (test->op < SpvOpIEqual || test->op > SpvOpSLessThanEqual)
        return false;
    bool is_left = spvl_arg(r->m, test, 0) == value;
    SpvOp op = is_left ? (SpvOp)test->op : mirrored((SpvOp)test->op);
    *found = (condition){spvl_target_block(r->m, branch, 1) == to ? op : negated(op), spvl_arg(r->m, test, is_left)};
    return is_left || spvl_arg(r->m, test, 1) == value;
}

/* A test of `value` that every path from its definition to the edge has passed. */
static bool find_guard(const ranger *r, const spvl_inst *value, const spvl_block *from, const spvl_block *to,
                       condition *found)
{
    enum { MOST_STEPS_UP = 64 };
    if (condition_on(r, value->id, from, to, found))
        return true;
    const spvl_cfg_node *node = spvl_node_of(&r->cfg, from);
    for (int step = 0; node->dominator && node->block != value->block && step < MOST_STEPS_UP;
         step++, node = node->dominator)
        if (node->predecessors.count == 1 && condition_on(r, value->id, node->dominator->block, node->block, found))
            return true;
    return false;
}

/* Whether the loop is entered only when its limit is above the counter's start, as LLVM tests before a rotated loop. */
static bool starts_below(const ranger *r, spvl_range start, spvl_id limit, const spvl_block *from, const spvl_block *to)
{
    const spvl_inst *def = spvl_def(r->m, limit);
    condition guard;
    if (range_of(r->m, r->ranges, limit).low > start.high)
        return true;
    def = def->op == SpvOpUConvert || def->op == SpvOpSConvert ? spvl_arg_def(r->m, def, 0) : def;
    if (range_of(r->m, r->ranges, limit).low < 0 || start.high != 0 || !find_guard(r, def, from, to, &guard))
        return false;
    spvl_range other = range_of(r->m, r->ranges, guard.limit);
    return (guard.op == SpvOpSGreaterThan && other.low >= 0) || guard.op == SpvOpUGreaterThan ||
           (guard.op == SpvOpSGreaterThanEqual && other.low > 0) ||
           (guard.op == SpvOpINotEqual && other.low == 0 && other.high == 0);
}

/* LLVM likes to count a loop's rounds down to zero. */
static bool counts_down_to_zero(const ranger *r, const spvl_inst *phi, uint32_t back, spvl_range step, condition guard)
{
    return step.low == -1 && step.high == -1 && guard.op == SpvOpINotEqual &&
           spvl_constant_equals(r->m, guard.limit, 0) &&
           starts_below(r, (spvl_range){0, 0}, phi->args[2 - back], spvl_target_block(r->m, phi, 3 - back), phi->block);
}

/* A counter that goes up from `start`, and goes round again only while it is below a limit. */
static spvl_range counter_range(const ranger *r, const spvl_inst *phi, uint32_t back)
{
    spvl_module *m = r->m;
    const spvl_inst *next = spvl_arg_def(m, phi, back);
    const spvl_block *latch = spvl_target_block(m, phi, back + 1);
    if (next->op != SpvOpIAdd || (spvl_arg(m, next, 0) != phi->id && spvl_arg(m, next, 1) != phi->id))
        return anything;
    spvl_range start = operand_range(r, phi, 2 - back), step = operand_range(r, next, spvl_arg(m, next, 0) == phi->id);
    condition guard;
    bool tests_next = find_guard(r, next, latch, phi->block, &guard);
    if (tests_next && counts_down_to_zero(r, phi, back, step, guard))
        return (spvl_range){1, start.high};
    if ((!tests_next && !find_guard(r, phi, latch, phi->block, &guard)) || step.low < 0 || step.high >= HUGE_VALUE)
        return anything;
    spvl_range limit = range_of(m, r->ranges, guard.limit);
    const spvl_block *limit_block = spvl_block_of(m, guard.limit);
    bool is_below = guard.op == SpvOpSLessThan || (guard.op == SpvOpULessThan && limit.low >= 0);
    bool counts_up_to =
        guard.op == SpvOpINotEqual && step.low == 1 && step.high == 1 &&
        (!limit_block || limit_block->index < phi->block->index) &&
        (tests_next ? starts_below(r, start, guard.limit, spvl_target_block(m, phi, 3 - back), phi->block)
                    : start.high <= limit.low);
    if ((!is_below && !counts_up_to) || limit.high >= HUGE_VALUE || limit.high <= -HUGE_VALUE)
        return anything;
    spvl_range all = {start.low, SPVL_MAX(start.high, limit.high - 1 + (tests_next ? 0 : step.high))};
    /* The step itself must not wrap. */
    return all.high < HUGE_VALUE && all.high + step.high <= signed_range(spvl_width(m, phi->type)).high ? all
                                                                                                        : anything;
}

static spvl_range phi_range(const ranger *r, const spvl_inst *phi)
{
    spvl_range all = operand_range(r, phi, 0);
    for (uint32_t i = 0; i < phi->count; i += 2) {
        if (spvl_target_block(r->m, phi, i + 1)->index >= phi->block->index)
            return phi->count == 4 ? counter_range(r, phi, i) : anything;
        all = hull(all, operand_range(r, phi, i));
    }
    return all;
}

static spvl_range compute_range(const ranger *r, const spvl_inst *inst)
{
    spvl_range given = inst->op == SpvOpUConvert || inst->op == SpvOpSConvert ? operand_range(r, inst, 0) : anything;
    switch (inst->op) {
    case SpvOpUConvert:
        return given.low >= 0 ? given : range_of(r->m, r->ranges, inst->id);
    case SpvOpSConvert:
        return given;
    case SpvOpSelect:
        return hull(operand_range(r, inst, 1), operand_range(r, inst, 2));
    case SpvOpPhi:
        return phi_range(r, inst);
    case SpvOpIAdd:
    case SpvOpISub:
    case SpvOpIMul:
    case SpvOpUDiv:
    case SpvOpUMod:
        return binary_range(r, inst);
    default:
        return inst->op >= SpvOpShiftRightLogical && inst->op <= SpvOpBitwiseAnd ? binary_range(r, inst) : anything;
    }
}

void spvl_find_ranges(spvl_module *m, spvl_ranges *ranges, spvl_function *f)
{
    spvl_arena mark = m->scratch;
    ranger r = {m, ranges, spvl_build_cfg(m, f)};
    SPVL_EACH_IN_FUNCTION (inst, f) {
        if (spvl_op_of(m, inst->type) != SpvOpTypeInt)
            continue;
        spvl_range range = compute_range(&r, inst), whole = signed_range(spvl_width(m, inst->type));
        if (!is_within(range, whole) || is_within(whole, range))
            continue;
        spvl_range *kept = SPVL_NEW(&m->pass_arena, spvl_range, 1);
        *kept = range;
        SPVL_SET(&m->pass_arena, ranges->of, inst->id, kept);
    }
    spvl_arena_rewind(&m->scratch, mark);
}

SpvOp spvl_narrow_op(const spvl_module *m, const spvl_ranges *ranges, const spvl_inst *inst)
{
    SpvOp op = (SpvOp)inst->op;
    bool compares = op >= SpvOpIEqual && op <= SpvOpSLessThanEqual;
    bool shifts = op == SpvOpShiftRightLogical || op == SpvOpShiftRightArithmetic;
    if ((!compares && !shifts && op != SpvOpUDiv && op != SpvOpUMod && op != SpvOpSDiv) || !inst->block ||
        spvl_op_of(m, spvl_arg_type(m, inst, 0)) != SpvOpTypeInt || spvl_width(m, spvl_arg_type(m, inst, 0)) != 64)
        return SpvOpNop;
    spvl_range second = range_of(m, ranges, inst->args[1]), both = hull(range_of(m, ranges, inst->args[0]), second);
    if (shifts && !is_within(second, (spvl_range){0, 31}))
        return SpvOpNop;
    /* Each unsigned operation is followed by its signed twin, but for the shifts and equality. */
    bool is_signed = op == SpvOpSDiv || (op > SpvOpINotEqual && compares && (op - SpvOpUGreaterThan) % 2 == 1);
    if (is_within(both, (spvl_range){0, UINT32_MAX}))
        return shifts ? SpvOpShiftRightLogical : is_signed ? (SpvOp)(op - 1) : op;
    /* Sign extension keeps the unsigned order too. */
    return is_within(both, signed_range(32)) && (compares || op == SpvOpShiftRightArithmetic) ? op : SpvOpNop;
}
