#include "passes/kernel/ranges.h"

#include "core/analysis/cfg.h"
#include "core/ir/types.h"

static const spvl_range anything = {INT64_MIN, INT64_MAX};
/* Sums of such values cannot overflow. */
static const spvl_range small = {INT64_MIN / 4, INT64_MAX / 4};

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
    spvl_range a = operand_range(r, inst, 0), b = operand_range(r, inst, 1);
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
    case SpvOpSDiv:
        return b.low > 0 ? hull(a, (spvl_range){0, 0}) : anything;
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

/* Looks through the conjunctions that LLVM folds a loop's exits into. */
static bool condition_in(const ranger *r, spvl_id value, const spvl_inst *test, bool outcome, int steps,
                         condition *found)
{
    const spvl_module *m = r->m;
    if (test->op >= SpvOpIEqual && test->op <= SpvOpSLessThanEqual) {
        bool is_left = spvl_arg(m, test, 0) == value;
        SpvOp op = is_left ? (SpvOp)test->op : mirrored((SpvOp)test->op);
        *found = (condition){outcome ? op : negated(op), spvl_arg(m, test, is_left)};
        return is_left || spvl_arg(m, test, 1) == value;
    }
    if (steps-- == 0)
        return false;
    if (test->op == SpvOpLogicalNot)
        return condition_in(r, value, spvl_arg_def(m, test, 0), !outcome, steps, found);
    bool is_select = test->op == SpvOpSelect && spvl_constant_equals(m, test->args[outcome ? 2 : 1], !outcome);
    if (!is_select && test->op != (outcome ? SpvOpLogicalAnd : SpvOpLogicalOr))
        return false;
    return condition_in(r, value, spvl_arg_def(m, test, 0), outcome, steps, found) ||
           condition_in(r, value, spvl_arg_def(m, test, is_select && !outcome ? 2 : 1), outcome, steps, found);
}

static bool condition_on(const ranger *r, spvl_id value, const spvl_block *from, const spvl_block *to, condition *found)
{
    enum { MOST_STEPS_IN = 3 };
    const spvl_inst *branch = spvl_terminator(from);
    return branch->op == SpvOpBranchConditional && spvl_arg(r->m, branch, 1) != spvl_arg(r->m, branch, 2) &&
           condition_in(r, value, spvl_arg_def(r->m, branch, 0), spvl_target_block(r->m, branch, 1) == to,
                        MOST_STEPS_IN, found);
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

typedef struct counter {
    const spvl_inst *phi;
    const spvl_block *before; /* The block that the loop is entered from. */
    spvl_id first;
    spvl_range start, step, limit;
    condition guard; /* Under which the loop goes round again. */
    bool tests_next; /* Whether the guard is on the stepped value. */
} counter;

static bool find_counter(const ranger *r, const spvl_inst *phi, uint32_t back, counter *c)
{
    const spvl_module *m = r->m;
    const spvl_inst *next = spvl_arg_def(m, phi, back);
    const spvl_block *latch = spvl_target_block(m, phi, back + 1);
    bool is_left = (next->op == SpvOpIAdd || next->op == SpvOpISub) && spvl_arg(m, next, 0) == phi->id;
    if (!is_left && !(next->op == SpvOpIAdd && spvl_arg(m, next, 1) == phi->id))
        return false;
    *c = (counter){.phi = phi, .before = spvl_target_block(m, phi, 3 - back), .first = phi->args[2 - back]};
    c->start = range_of(m, r->ranges, c->first);
    c->step =
        product(operand_range(r, next, is_left), next->op == SpvOpISub ? (spvl_range){-1, -1} : (spvl_range){1, 1});
    c->tests_next = find_guard(r, next, latch, phi->block, &c->guard);
    if (!c->tests_next && !find_guard(r, phi, latch, phi->block, &c->guard))
        return false;
    c->limit = range_of(m, r->ranges, c->guard.limit);
    return is_within(hull(c->step, hull(c->start, c->limit)), small);
}

/* A loop that runs until its counter equals the limit stays below it only if it cannot step over it. */
static bool meets_limit_from_below(const ranger *r, const counter *c)
{
    const spvl_block *limit_block = spvl_block_of(r->m, c->guard.limit);
    if (c->guard.op != SpvOpINotEqual || c->step.low != c->step.high || c->step.low < 1 ||
        (limit_block && limit_block->index >= c->phi->block->index))
        return false;
    bool are_constants = c->start.low == c->start.high && c->limit.low == c->limit.high;
    if (c->step.low > 1 && !(are_constants && (c->limit.low - c->start.low) % c->step.low == 0))
        return false;
    return c->tests_next ? starts_below(r, c->start, c->guard.limit, c->before, c->phi->block)
                         : c->start.high <= c->limit.low;
}

/* LLVM likes to count a loop's rounds down to zero. */
static bool counts_down_to_zero(const ranger *r, const counter *c)
{
    return c->tests_next && c->step.low == -1 && c->step.high == -1 && c->guard.op == SpvOpINotEqual &&
           c->limit.low == 0 && c->limit.high == 0 && starts_below(r, c->limit, c->first, c->before, c->phi->block);
}

static spvl_range counter_range(const ranger *r, const spvl_inst *phi, uint32_t back)
{
    counter c;
    if (!find_counter(r, phi, back, &c))
        return anything;
    if (counts_down_to_zero(r, &c))
        return (spvl_range){1, c.start.high};
    bool is_below = c.guard.op == SpvOpSLessThan || (c.guard.op == SpvOpULessThan && c.limit.low >= 0);
    if (c.step.low < 0 || (!is_below && !meets_limit_from_below(r, &c)))
        return anything;
    spvl_range all = {c.start.low, SPVL_MAX(c.start.high, c.limit.high - 1 + (c.tests_next ? 0 : c.step.high))};
    /* The step itself must not wrap. */
    return is_within(all, small) && all.high + c.step.high <= signed_range(spvl_width(r->m, phi->type)).high ? all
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
    case SpvOpSDiv:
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
    bool is_signed = op == SpvOpSDiv || spvl_op_is_signed_ordering(op);
    if (is_within(both, (spvl_range){0, UINT32_MAX}))
        return shifts ? SpvOpShiftRightLogical : is_signed ? (SpvOp)(op - 1) : op;
    if (!is_within(both, signed_range(32)))
        return SpvOpNop;
    /* Sign extension keeps the unsigned order too, and either shift brings it into the low half. */
    return shifts ? SpvOpShiftRightArithmetic : compares || (op == SpvOpSDiv && second.low > 0) ? op : SpvOpNop;
}
