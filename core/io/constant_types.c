#include "core/io/constant_types.h"

#include "core/analysis/rules.h"
#include "core/ir/types.h"
#include "core/support/limits.h"

static void mend_members(spvl_module *m, spvl_inst *composite, int depth);

static bool is_composite_constant(const spvl_inst *inst)
{
    return inst->op == SpvOpConstantComposite || inst->op == SpvOpSpecConstantComposite;
}

static void mend_operand(spvl_module *m, spvl_inst *user, uint32_t operand, spvl_id wanted, int depth)
{
    const spvl_inst *given = spvl_arg_def(m, user, operand);
    bool is_retypable = is_composite_constant(given) || given->op == SpvOpConstantNull || given->op == SpvOpUndef;
    if (given->type == wanted || !is_retypable || !spvl_is_aggregate(m, wanted) ||
        spvl_op_of(m, given->type) != spvl_op_of(m, wanted) || depth > SPVL_MAX_TYPE_NESTING)
        return;
    spvl_inst *copy = spvl_clone_inst(m, given);
    copy->type = wanted;
    spvl_insert_before(user, copy);
    user->args[operand] = copy->id;
    spvl_note_irregularity(m, user->origin, "a constant has another type than its place calls for");
    mend_members(m, copy, depth + 1);
}

static void mend_members(spvl_module *m, spvl_inst *composite, int depth)
{
    if (!spvl_is_aggregate(m, composite->type) || composite->count != spvl_member_count(m, composite->type))
        return;
    for (uint32_t i = 0; i < composite->count; i++)
        mend_operand(m, composite, i, spvl_member_type(m, composite->type, i), depth);
}

void spvl_mend_constant_types(spvl_module *m)
{
    SPVL_EACH_IN_LIST (global, &m->sections[SPVL_GLOBALS]) {
        if (is_composite_constant(global))
            mend_members(m, global, 0);
        else if (global->op == SpvOpVariable && global->count > 1 && spvl_is_pointer(m, global->type))
            mend_operand(m, global, 1, spvl_pointee(m, global->type), 0);
    }
}
