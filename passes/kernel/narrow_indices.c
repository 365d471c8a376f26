/* narrow-indices: computes in 32 bits what is only used in 32 bits.
 *
 * size_t makes every index 64 bits wide, which is slow on GPUs and which many cannot do at all. The low half of a sum,
 * a product or a choice depends only on the low halves of its operands, so each gets a 32-bit twin, and the wide
 * original dies. A value of which something needs all is cut short instead, so that nothing is computed twice. */
#include "passes/passes.h"

#include "core/analysis/cfg.h"
#include "core/build/builder.h"
#include "core/build/simplify.h"
#include "passes/kernel/ranges.h"

typedef struct narrower {
    spvl_module *m;
    spvl_id word;
    spvl_ids twins;          /* A table by id. A value that is waiting for its twin has its own id there. */
    SPVL_VEC(bool) is_whole; /* A table by id: the values that stay, however many twins are made. */
    spvl_insts work;
} narrower;

static bool is_long(const spvl_module *m, spvl_id type)
{
    return spvl_op_of(m, type) == SpvOpTypeInt && spvl_width(m, type) == 64;
}

/* LLVM writes (long)(int)x * 2^k as a shift up by 32 and back down. Returns x, or 0. */
static spvl_id shifted_low_half(const spvl_module *m, const spvl_inst *def, uint64_t *up, uint64_t *down)
{
    if (def->op != SpvOpShiftRightArithmetic && def->op != SpvOpShiftRightLogical)
        return 0;
    const spvl_inst *inner = spvl_arg_def(m, def, 0);
    bool matches = inner->op == SpvOpShiftLeftLogical && spvl_constant_bits(m, def->args[1], down) &&
                   spvl_constant_bits(m, inner->args[1], up) && *down <= 32 && *up >= *down && *up < 64;
    return matches ? spvl_arg(m, inner, 0) : 0;
}

static bool is_carried_by_low_halves(const spvl_module *m, const spvl_inst *def)
{
    uint64_t amount = 0;
    switch (def->op) {
    case SpvOpIAdd:
    case SpvOpISub:
    case SpvOpIMul:
    case SpvOpBitwiseAnd:
    case SpvOpBitwiseOr:
    case SpvOpBitwiseXor:
    case SpvOpNot:
    case SpvOpSNegate:
    case SpvOpSelect:
    case SpvOpPhi:
        return def->block;
    case SpvOpShiftLeftLogical:
        return def->block && spvl_constant_bits(m, def->args[1], &amount) && amount < 32;
    default:
        return false;
    }
}

static void want_twin(narrower *n, spvl_id id)
{
    spvl_inst *def = spvl_def(n->m, id);
    if (!is_long(n->m, def->type) || SPVL_GET(n->twins, def->id))
        return;
    SPVL_SET(&n->m->pass_arena, n->twins, def->id, def->id);
    SPVL_PUSH(&n->m->pass_arena, n->work, def);
}

static bool computes_narrow(const narrower *n, const spvl_ranges *ranges, const spvl_inst *def)
{
    return is_carried_by_low_halves(n->m, def) || spvl_narrow_op(n->m, ranges, def) != SpvOpNop;
}

static bool is_truncation(const spvl_module *m, const spvl_inst *inst)
{
    return (inst->op == SpvOpUConvert || inst->op == SpvOpSConvert) && is_long(m, spvl_arg_type(m, inst, 0));
}

static bool needs_only_low_halves(const spvl_module *m, const spvl_ranges *ranges, const spvl_inst *inst)
{
    return is_truncation(m, inst) || (!is_long(m, inst->type) && spvl_narrow_op(m, ranges, inst) != SpvOpNop);
}

static void keep_operands_whole(narrower *n, const spvl_inst *inst)
{
    SPVL_EACH_ID_OPERAND (i, inst) {
        spvl_inst *def = spvl_arg_def(n->m, inst, i);
        if (!is_long(n->m, def->type) || !def->block || SPVL_GET(n->is_whole, def->id))
            continue;
        SPVL_SET(&n->m->pass_arena, n->is_whole, def->id, true);
        SPVL_PUSH(&n->m->pass_arena, n->work, def);
    }
}

/* Whether `inst` still reads all of its operands once the twins are made. */
static bool reads_whole(const narrower *n, const spvl_ranges *ranges, const spvl_inst *inst)
{
    uint64_t up = 0, down = 0;
    if (!is_long(n->m, inst->type))
        return !needs_only_low_halves(n->m, ranges, inst) && !spvl_is_debug_inst(n->m, inst);
    return SPVL_GET(n->twins, inst->id) && !computes_narrow(n, ranges, inst) &&
           !shifted_low_half(n->m, inst, &up, &down);
}

static void find_whole(narrower *n, const spvl_ranges *ranges, spvl_function *f)
{
    SPVL_EACH_IN_FUNCTION (inst, f)
        if (reads_whole(n, ranges, inst))
            keep_operands_whole(n, inst);
    while (n->work.count)
        keep_operands_whole(n, SPVL_POP(n->work));
}

static void find_wanted(narrower *n, const spvl_ranges *ranges, spvl_function *f)
{
    SPVL_EACH_IN_FUNCTION (inst, f)
        if (needs_only_low_halves(n->m, ranges, inst))
            SPVL_EACH_ID_OPERAND (i, inst)
                want_twin(n, inst->args[i]);
    while (n->work.count) {
        const spvl_inst *def = SPVL_POP(n->work);
        uint64_t up = 0, down = 0;
        spvl_id shifted = def->block ? shifted_low_half(n->m, def, &up, &down) : 0;
        if (shifted)
            want_twin(n, shifted);
        else if (computes_narrow(n, ranges, def))
            SPVL_EACH_ID_OPERAND (i, def)
                want_twin(n, def->args[i]);
    }
}

/* What is not computed in the function's blocks is cut short where it is used. */
static spvl_id twin_of(const narrower *n, spvl_builder *b, spvl_id id)
{
    const spvl_inst *def = spvl_def(n->m, id);
    if (!is_long(n->m, def->type))
        return def->id;
    if (def->op == SpvOpUndef)
        return spvl_undef(n->m, n->word);
    return def->block ? n->twins.at[def->id] : spvl_zero_extend(b, def->id, n->word);
}

static spvl_id build_on_twins(const narrower *n, spvl_builder *b, const spvl_inst *inst, SpvOp op, spvl_id type)
{
    spvl_operand operands[3];
    for (uint32_t i = 0; i < inst->count; i++)
        operands[i] = twin_of(n, b, inst->args[i]);
    return spvl_build(b, op, type, operands, inst->count);
}

static spvl_id build_twin(narrower *n, const spvl_ranges *ranges, spvl_inst *def)
{
    spvl_module *m = n->m;
    spvl_builder b = spvl_after(m, def);
    if (SPVL_GET(n->is_whole, def->id))
        return spvl_zero_extend(&b, def->id, n->word);
    uint64_t up = 0, down = 0;
    spvl_id shifted = shifted_low_half(m, def, &up, &down);
    if (shifted)
        return up - down < 32 ? spvl_op_constant(&b, SpvOpShiftLeftLogical, twin_of(n, &b, shifted), up - down)
                              : spvl_u32(m, 0);
    if (def->op == SpvOpPhi) {
        spvl_inst *twin = spvl_clone_inst(m, def);
        twin->type = n->word;
        spvl_insert_before(def, twin);
        SPVL_PUSH(&m->pass_arena, n->work, twin);
        return twin->id;
    }
    if (is_carried_by_low_halves(m, def))
        return build_on_twins(n, &b, def, (SpvOp)def->op, n->word);
    SpvOp op = spvl_narrow_op(m, ranges, def);
    return op != SpvOpNop ? build_on_twins(n, &b, def, op, n->word) : spvl_zero_extend(&b, def->id, n->word);
}

static void narrow_instruction(narrower *n, const spvl_ranges *ranges, spvl_inst *inst)
{
    spvl_module *m = n->m;
    spvl_builder b = spvl_before(m, inst);
    if (inst->id && SPVL_GET(n->twins, inst->id) == inst->id) {
        spvl_id twin = build_twin(n, ranges, inst);
        n->twins.at[inst->id] = twin;
    } else if (is_truncation(m, inst)) {
        spvl_id narrow = spvl_zero_extend(&b, twin_of(n, &b, inst->args[0]), inst->type);
        spvl_replace(m, inst, narrow);
    } else if (needs_only_low_halves(m, ranges, inst)) {
        spvl_replace(m, inst, build_on_twins(n, &b, inst, spvl_narrow_op(m, ranges, inst), inst->type));
    }
}

static void narrow_function(narrower *n, spvl_ranges *ranges, spvl_function *f)
{
    spvl_module *m = n->m;
    spvl_insts all = {0};
    SPVL_EACH_IN_FUNCTION (inst, f)
        if (is_long(m, inst->type) || (inst->type && is_long(m, spvl_type_of(m, spvl_first_id(m, inst)))))
            SPVL_PUSH(&m->pass_arena, all, inst);
    if (!all.count)
        return;
    spvl_find_ranges(m, ranges, f);
    find_wanted(n, ranges, f);
    find_whole(n, ranges, f);
    SPVL_EACH (i, all)
        narrow_instruction(n, ranges, all.at[i]);
    while (n->work.count) {
        spvl_inst *phi = SPVL_POP(n->work);
        for (uint32_t i = 0; i < phi->count; i += 2) {
            spvl_builder b = spvl_before(m, spvl_point_of_use(m, phi, i));
            phi->args[i] = twin_of(n, &b, phi->args[i]);
        }
    }
    spvl_simplify(m, f);
}

void spvl_narrow_indices(spvl_module *m)
{
    narrower n = {.m = m, .word = spvl_uint_type(m, 32)};
    spvl_ranges ranges = {0};
    SPVL_EACH_FUNCTION (f, m)
        narrow_function(&n, &ranges, f);
}
