#include "core/analysis/rules.h"

#include "core/analysis/call_graph.h"
#include "core/ir/layout.h"
#include "core/ir/notes.h"
#include "core/ir/opcodes.h"
#include "core/ir/types.h"
#include "core/pointers/points_to.h"
#include "core/pointers/roots.h"
#include "core/report/report.h"
#include "core/report/spirv_names.h"

static void need_level(spvl_checker *c, const spvl_inst *inst, spvl_pointer_level level, const char *what)
{
    if (level > c->verdict.needed_level) {
        c->verdict.needed_level = level;
        c->verdict.needed_by = inst;
    }
    if (level > c->declared_level)
        spvl_violate(c, "variable-pointer", inst, "%s %s, which needs the %s capability",
                     spvl_op_name(c->m, (SpvOp)inst->op), what,
                     level == SPVL_FULL_VARIABLE_POINTERS ? "VariablePointers" : "VariablePointersStorageBuffer");
}

/* `what` ends where the kind of pointer is to follow. */
static void check_variable_pointer(spvl_checker *c, spvl_inst *inst, spvl_id type, const char *code, const char *what)
{
    spvl_module *m = c->m;
    SpvStorageClass storage = spvl_storage_class(m, type);
    const char *action = spvl_format(&m->pass_arena, "%s a %s pointer", what, spvl_storage_class_name(storage));
    if (storage != SpvStorageClassStorageBuffer && storage != SpvStorageClassWorkgroup)
        spvl_violate(c, code, inst, "%s %s", spvl_op_name(m, (SpvOp)inst->op), action);
    else if (spvl_holds(m, spvl_pointee(m, type), SPVL_HOLDS_MATRIX) || spvl_is_buffer_array(m, spvl_pointee(m, type)))
        spvl_violate(c, code, inst, "%s %s to a matrix or an array of buffers", spvl_op_name(m, (SpvOp)inst->op),
                     action);
    else
        need_level(c, inst,
                   storage == SpvStorageClassWorkgroup ? SPVL_FULL_VARIABLE_POINTERS : SPVL_STORAGE_BUFFER_POINTERS,
                   action);
    if (storage == SpvStorageClassStorageBuffer && inst->type == type && inst->op != SpvOpPtrAccessChain)
        SPVL_PUSH(&m->pass_arena, c->buffer_choices, inst);
}

static void check_held_pointers(spvl_checker *c, spvl_inst *variable, spvl_id type)
{
    if (spvl_is_logical_pointer(c->m, type)) {
        check_variable_pointer(c, variable, type, "pointer-in-memory", "holds");
        return;
    }
    uint32_t count = spvl_is_array(c->m, type) ? 1 : spvl_member_count(c->m, type);
    for (uint32_t i = 0; i < count && c->most; i++)
        if (spvl_holds(c->m, spvl_member_type(c->m, type, i), SPVL_HOLDS_POINTER))
            check_held_pointers(c, variable, spvl_member_type(c->m, type, i));
}

static void check_variable(spvl_checker *c, spvl_inst *variable)
{
    spvl_id type = spvl_pointee(c->m, variable->type);
    if (spvl_has_forbidden_layout(c->m, variable))
        spvl_violate(c, "explicit-layout", variable, "the %s variable %s has a type with offsets or strides",
                     spvl_storage_class_name((SpvStorageClass)variable->args[0]), spvl_describe(c->m, variable));
    if (spvl_has_forbidden_storage(c->m, variable))
        spvl_violate(c, "opencl-only", variable, "Vulkan has no %s variables like %s",
                     spvl_storage_class_name((SpvStorageClass)variable->args[0]), spvl_describe(c->m, variable));
    if (!spvl_holds(c->m, type, SPVL_HOLDS_POINTER))
        return;
    if (spvl_space_of((SpvStorageClass)variable->args[0]) == SPVL_SPACE_PRIVATE)
        check_held_pointers(c, variable, type);
    else
        spvl_violate(c, "pointer-in-memory", variable, "the %s variable %s holds a pointer",
                     spvl_storage_class_name((SpvStorageClass)variable->args[0]), spvl_describe(c->m, variable));
}

static void check_arguments(spvl_checker *c, spvl_inst *call)
{
    const spvl_function *callee = spvl_callee(c->m, call);
    SPVL_EACH (i, callee->params) {
        const spvl_inst *param = callee->params.at[i], *argument = spvl_arg_def(c->m, call, i + 1);
        if (!spvl_is_logical_pointer(c->m, param->type) || spvl_is_plain_argument(c->m, argument, param))
            continue;
        SpvStorageClass storage = spvl_storage_class(c->m, argument->type);
        if (argument->type != param->type)
            spvl_violate(c, "pointer-argument", call, "argument %u is a pointer of another type than its parameter", i);
        else if (storage == SpvStorageClassStorageBuffer || storage == SpvStorageClassWorkgroup)
            need_level(c, call,
                       storage == SpvStorageClassWorkgroup ? SPVL_FULL_VARIABLE_POINTERS : SPVL_STORAGE_BUFFER_POINTERS,
                       "passes a pointer into shared memory");
        else
            spvl_violate(c, "pointer-argument", call,
                         "argument %u is a %s pointer, and not a whole Function, Private or Workgroup variable", i,
                         spvl_storage_class_name(storage));
    }
}

static void check_stepping_chain(spvl_checker *c, spvl_inst *chain)
{
    spvl_id base = spvl_arg_type(c->m, chain, 0);
    if (chain->op == SpvOpInBoundsPtrAccessChain) {
        spvl_violate(c, "pointer-arithmetic", chain, "OpInBoundsPtrAccessChain needs Physical addressing");
        return;
    }
    if (spvl_is_logical_pointer(c->m, base))
        check_variable_pointer(c, chain, base, "pointer-arithmetic", "steps");
    if (spvl_storage_class(c->m, base) == SpvStorageClassStorageBuffer &&
        (!spvl_find_decoration(c->m, base, SpvDecorationArrayStride) || spvl_is_block(c->m, spvl_pointee(c->m, base))))
        spvl_violate(c, "pointer-arithmetic", chain, "OpPtrAccessChain steps a pointer that has no valid ArrayStride");
}

static bool is_variable_pointer(const spvl_inst *def)
{
    return def->op == SpvOpPhi || def->op == SpvOpSelect || def->op == SpvOpLoad || def->op == SpvOpFunctionCall ||
           def->op == SpvOpPtrAccessChain;
}

/* The code of the rule that an instruction breaks just by making a pointer, or NULL. */
static const char *fault_of_making(const spvl_module *m, const spvl_inst *inst)
{
    switch (inst->op) {
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
        return inst->block && spvl_is_plain_chain(m, inst) ? NULL : "pointer-cast";
    case SpvOpCopyObject:
        return inst->type == spvl_arg_type(m, inst, 0) ? NULL : "pointer-cast";
    case SpvOpUndef:
        return "null-pointer";
    case SpvOpCompositeExtract:
        return "pointer-in-composite";
    default:
        return inst->op >= SpvOpConvertUToPtr && inst->op <= SpvOpBitcast ? "pointer-cast" : NULL;
    }
}

static void check_pointer_result(spvl_checker *c, spvl_inst *inst)
{
    switch (inst->op) {
    case SpvOpPhi:
    case SpvOpSelect:
        check_variable_pointer(c, inst, inst->type, "pointer-choice", "chooses");
        return;
    case SpvOpFunction:
        check_variable_pointer(c, inst, inst->type, "pointer-return", "returns");
        return;
    case SpvOpConstantNull:
        check_variable_pointer(c, inst, inst->type, "null-pointer", "makes");
        return;
    case SpvOpLoad:
    case SpvOpFunctionCall:
        /* Any fault is that of the variable or the function, and is reported there. */
        if (spvl_storage_class(c->m, inst->type) == SpvStorageClassStorageBuffer)
            SPVL_PUSH(&c->m->pass_arena, c->buffer_choices, inst);
        return;
    default:
        if (fault_of_making(c->m, inst))
            spvl_violate(c, fault_of_making(c->m, inst), inst,
                         "%s makes a pointer that Logical addressing does not allow",
                         spvl_op_name(c->m, (SpvOp)inst->op));
    }
}

static void check_pointer_operand(spvl_checker *c, spvl_inst *inst)
{
    spvl_module *m = c->m;
    spvl_id type = spvl_arg_type(m, inst, 0);
    SpvOp op = (SpvOp)inst->op;
    bool is_access = op == SpvOpLoad || op == SpvOpStore || spvl_op_is_atomic(op);
    int64_t offset = 0;
    if (op >= SpvOpPtrEqual && op <= SpvOpPtrDiff)
        check_variable_pointer(c, inst, type, "pointer-comparison", "compares");
    else if (op == SpvOpConvertPtrToU || (op == SpvOpBitcast && !spvl_is_logical_pointer(m, inst->type)))
        spvl_violate(c, "pointer-cast", inst, "%s turns a logical pointer into a number", spvl_op_name(m, op));
    else if (is_access && spvl_accessed_type(m, inst, 0) != spvl_pointee(m, type))
        spvl_violate(c, "pointer-cast", inst, "%s has another type than its pointer points at", spvl_op_name(m, op));
    else if (op == SpvOpStore && spvl_holds(m, spvl_pointee(m, type), SPVL_HOLDS_HANDLE))
        spvl_violate(c, "handle-choice", inst, "OpStore puts an image or sampler in a variable");
    else if (spvl_op_is_atomic(op) && spvl_space_of(spvl_storage_class(m, type)) == SPVL_SPACE_PRIVATE)
        spvl_violate(c, "private-atomic", inst, "%s works on an invocation's own memory", spvl_op_name(m, op));
    else if (op == SpvOpArrayLength && is_variable_pointer(spvl_trace_pointer(m, inst->args[0], &offset)))
        spvl_violate(c, "pointer-choice", inst, "OpArrayLength takes a pointer that is chosen at run time");
}

static void check_value(spvl_checker *c, const spvl_inst *inst)
{
    bool is_choice = inst->op == SpvOpPhi || inst->op == SpvOpSelect;
    if (is_choice && spvl_holds(c->m, inst->type, SPVL_HOLDS_HANDLE))
        spvl_violate(c, "handle-choice", inst, "%s chooses an image or sampler", spvl_op_name(c->m, (SpvOp)inst->op));
    if (inst->op != SpvOpLoad && spvl_holds(c->m, inst->type, SPVL_HOLDS_POINTER))
        spvl_violate(c, "pointer-in-composite", inst, "%s makes a composite that holds a pointer",
                     spvl_op_name(c->m, (SpvOp)inst->op));
}

void spvl_check_pointer_rules(spvl_checker *c, spvl_inst *inst)
{
    spvl_module *m = c->m;
    if (inst->op == SpvOpVariable)
        check_variable(c, inst);
    else if (spvl_op_has_element((SpvOp)inst->op))
        check_stepping_chain(c, inst);
    else if (spvl_is_logical_pointer(m, inst->type))
        check_pointer_result(c, inst);
    else if (inst->type)
        check_value(c, inst);

    if (inst->op == SpvOpFunctionCall)
        check_arguments(c, inst);
    else if (inst->op == SpvOpCopyMemorySized)
        spvl_violate(c, "pointer-cast", inst, "OpCopyMemorySized needs Physical addressing");
    else if (inst->block && spvl_is_logical_pointer(m, spvl_type_of(m, spvl_first_id(m, inst))))
        check_pointer_operand(c, inst);
}

void spvl_check_pointers_in(spvl_checker *c, spvl_function *f)
{
    spvl_check_pointer_rules(c, f->def);
    SPVL_EACH_IN_LIST (variable, &f->variables)
        spvl_check_pointer_rules(c, variable);
    SPVL_EACH_IN_FUNCTION (inst, f)
        if (c->most && !spvl_is_debug_inst(c->m, inst))
            spvl_check_pointer_rules(c, inst);
}

static bool spans_buffers(spvl_module *m, const spvl_points_to *analysis, spvl_id pointer)
{
    const spvl_referents *set = spvl_referents_of(analysis, pointer);
    if (spvl_real_referent_count(set) != 1)
        return spvl_real_referent_count(set) > 1;
    return spvl_is_buffer_array(m, spvl_pointee(m, analysis->objects.at[set->at[set->count - 1].object].root->type));
}

/* A choice between two whole variables needs no analysis, and is the only kind that our own passes make. */
static bool chooses_between_variables(const spvl_module *m, const spvl_inst *choice)
{
    return choice->op == SpvOpSelect && spvl_arg_def(m, choice, 1)->op == SpvOpVariable &&
           spvl_arg_def(m, choice, 2)->op == SpvOpVariable && spvl_arg(m, choice, 1) != spvl_arg(m, choice, 2);
}

void spvl_check_buffer_choices(spvl_checker *c)
{
    static const char action[] = "chooses between different buffers";
    if (c->verdict.needed_level != SPVL_STORAGE_BUFFER_POINTERS)
        return;
    SPVL_EACH (i, c->buffer_choices)
        if (chooses_between_variables(c->m, c->buffer_choices.at[i]))
            need_level(c, c->buffer_choices.at[i], SPVL_FULL_VARIABLE_POINTERS, action);
    if (c->verdict.needed_level == SPVL_FULL_VARIABLE_POINTERS || !c->buffer_choices.count)
        return;
    spvl_points_to analysis = spvl_analyse_pointers(c->m, SPVL_FIND_POOLS);
    SPVL_EACH (i, c->buffer_choices)
        if (spans_buffers(c->m, &analysis, c->buffer_choices.at[i]->id))
            need_level(c, c->buffer_choices.at[i], SPVL_FULL_VARIABLE_POINTERS, action);
}

spvl_pointer_level spvl_needed_pointer_level(spvl_module *m, const spvl_inst **cause)
{
    spvl_checker c = {.m = m, .most = UINT32_MAX, .declared_level = SPVL_FULL_VARIABLE_POINTERS};
    if (m->has_only_plain_pointers)
        return SPVL_NO_VARIABLE_POINTERS;
    SPVL_EACH_IN_LIST (global, &m->sections[SPVL_GLOBALS])
        if (global->op != SpvOpExtInst)
            spvl_check_pointer_rules(&c, global);
    SPVL_EACH_FUNCTION (f, m)
        spvl_check_pointers_in(&c, f);
    spvl_check_buffer_choices(&c);
    *cause = c.verdict.needed_by;
    return c.verdict.needed_level;
}
