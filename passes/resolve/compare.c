/* Comparing and subtracting pointers by their tags and offsets, which needs neither addresses nor 64-bit integers. */
#include "passes/resolve/resolver.h"

#include "core/ir/layout.h"
#include "core/report/report.h"
#include "core/support/numbers.h"

static spvl_offset distance_between(spvl_builder *b, const spvl_split *x, const spvl_split *y)
{
    spvl_offset distance = x->offset;
    spvl_offset_subtract(b, &distance, &y->offset);
    return distance;
}

/* A number with the sign of the distance: counted in the largest unit that divides it, it is mostly two indices'. */
static spvl_id units_between(spvl_builder *b, const spvl_split *x, const spvl_split *y)
{
    spvl_offset distance = distance_between(b, x, y);
    uint64_t unit = spvl_gcd((uint64_t)spvl_offset_step(&distance), spvl_magnitude(distance.constant));
    return spvl_offset_quotient(b, &distance, 0, distance.count ? (int64_t)unit : 1);
}

static spvl_id are_equal(spvl_resolver *r, spvl_builder *b, const spvl_split *x, const spvl_split *y)
{
    if (!x->tag || !y->tag)
        return SPVL_TEST(b, SpvOpIEqual, spvl_address_of(r, b, x), spvl_address_of(r, b, y));
    return SPVL_OP(b, SpvOpLogicalAnd, SPVL_TEST(b, SpvOpIEqual, x->tag, y->tag),
                   spvl_test_constant(b, SpvOpIEqual, units_between(b, x, y), 0));
}

static spvl_id compare_equality(spvl_resolver *r, spvl_builder *b, SpvOp op, const spvl_split *x, const spvl_split *y)
{
    spvl_id equal = are_equal(r, b, x, y);
    return op == SpvOpIEqual || op == SpvOpPtrEqual ? equal : SPVL_OP(b, SpvOpLogicalNot, equal);
}

/* Between different objects the result is only good for its sign, and only where they overlap. */
static spvl_id count_elements(spvl_resolver *r, spvl_builder *b, const spvl_inst *inst, const spvl_split *x,
                              const spvl_split *y)
{
    int64_t stride = SPVL_MAX(spvl_pointer_stride(r->m, x->type), 1);
    if (!x->tag || !y->tag) {
        spvl_id bytes = SPVL_OP(b, SpvOpISub, spvl_address_of(r, b, x), spvl_address_of(r, b, y));
        return spvl_sign_extend_to(b, spvl_op_constant(b, SpvOpSDiv, bytes, (uint64_t)stride), inst->type);
    }
    spvl_offset distance = distance_between(b, x, y);
    return spvl_sign_extend_to(b, spvl_offset_quotient(b, &distance, 0, stride), inst->type);
}

static bool share_one_object(const spvl_split *x, const spvl_split *y)
{
    return x->tag && x->tag == y->tag && x->set && x->set->count == 1 && x->set->at[0].object >= SPVL_FIRST_REAL_OBJECT;
}

static spvl_id relate_addresses(spvl_resolver *r, spvl_builder *b, const spvl_inst *inst, const spvl_split *x,
                                const spvl_split *y)
{
    SpvOp op = (SpvOp)inst->op;
    if (op == SpvOpIEqual || op == SpvOpINotEqual)
        return compare_equality(r, b, op, x, y);
    if (!share_one_object(x, y))
        return 0;
    if (op == SpvOpISub) {
        spvl_offset distance = distance_between(b, x, y);
        return spvl_sign_extend_to(b, spvl_offset_value(b, &distance, spvl_uint_type(r->m, 32)), inst->type);
    }
    SpvOp with_sign = spvl_op_is_signed_ordering(op) ? op : (SpvOp)(op + 1);
    return spvl_test_constant(b, with_sign, units_between(b, x, y), 0);
}

static const spvl_split *pointer_behind(spvl_resolver *r, const spvl_inst *inst, uint32_t operand, spvl_split *null)
{
    spvl_id id = spvl_arg(r->m, inst, operand);
    if (!spvl_constant_equals(r->m, id, 0))
        return SPVL_GET(r->addresses, id);
    *null = (spvl_split){.tag = spvl_u32(r->m, 0)};
    return null;
}

static bool resolve_integer_relation(spvl_resolver *r, spvl_inst *inst)
{
    spvl_split null;
    if (!SPVL_GET(r->addresses, spvl_arg(r->m, inst, 0)) && !SPVL_GET(r->addresses, spvl_arg(r->m, inst, 1)))
        return false;
    const spvl_split *x = pointer_behind(r, inst, 0, &null), *y = pointer_behind(r, inst, 1, &null);
    spvl_builder b = spvl_before(r->m, inst);
    spvl_id result = x && y ? relate_addresses(r, &b, inst, x, y) : 0;
    if (result)
        spvl_replace(r->m, inst, result);
    return result != 0;
}

bool spvl_resolve_comparison(spvl_resolver *r, spvl_inst *inst)
{
    SpvOp op = (SpvOp)inst->op;
    if (op == SpvOpISub || (op >= SpvOpIEqual && op <= SpvOpSLessThanEqual))
        return resolve_integer_relation(r, inst);
    if (op < SpvOpPtrEqual || op > SpvOpPtrDiff)
        return false;
    const spvl_split *x = spvl_split_of(r, inst->args[0]), *y = spvl_split_of(r, inst->args[1]);
    if (!x || !y)
        return false;
    spvl_builder b = spvl_before(r->m, inst);
    SPVL_RECORD(r->m, inst, "resolved-comparison", "replaced %s by arithmetic on offsets", spvl_op_name(r->m, op));
    spvl_replace(r->m, inst,
                 op == SpvOpPtrDiff ? count_elements(r, &b, inst, x, y) : compare_equality(r, &b, op, x, y));
    return true;
}

/* A device address has none of our tags, so "global" is tested as "neither of the others". */
static spvl_id is_in_space(spvl_resolver *r, spvl_builder *b, const spvl_split *pointer, spvl_space space)
{
    spvl_id found = spvl_null(r->m, spvl_bool_type(r->m));
    SPVL_EACH_REFERENT (referent, pointer->set) {
        spvl_space own = spvl_space_of_object(r->m, &r->analysis, referent->object);
        if (space == SPVL_SPACE_GLOBAL ? own != SPVL_SPACE_GLOBAL : own == space)
            found = SPVL_OP(b, SpvOpLogicalOr, found, spvl_has_tag_of(r, b, pointer->tag, referent->object));
    }
    return space == SPVL_SPACE_GLOBAL ? SPVL_OP(b, SpvOpLogicalNot, found) : found;
}

/* The cast becomes a select between the pointer and null, in the form of its carrier. */
void spvl_resolve_space_test(spvl_resolver *r, spvl_inst *cast)
{
    spvl_module *m = r->m;
    spvl_builder b = spvl_before(m, cast);
    const spvl_split *given = spvl_split_of(r, cast->args[0]), null = {.tag = spvl_u32(m, 0)};
    spvl_split decoded = spvl_decode(r, &b, given);
    const spvl_referents *set = spvl_referents_of(&r->analysis, cast->id);
    spvl_id matches = is_in_space(r, &b, &decoded, spvl_space_of((SpvStorageClass)cast->args[1]));
    spvl_morph(m, cast, SpvOpSelect,
               SPVL_OPERANDS(matches, spvl_pack(r, &b, given, set), spvl_pack(r, &b, &null, set)));
    spvl_unpack(r, cast);
}
