#include "core/pointers/roots.h"

#include "core/analysis/call_graph.h"
#include "core/ir/layout.h"
#include "core/pointers/objects.h"
#include "core/pointers/offset.h"

enum { MOST_STEPS_BACK = 32 };

/* Among an id's flags, so that most operands need no look at their definition. */
enum { IS_POINTER = 4 };

typedef struct link {
    spvl_id argument, param;
} link;

typedef struct finder {
    spvl_module *m;
    spvl_roots roots;
    SPVL_VEC(link) links;
    spvl_insts phis; /* Their operands may be defined further on. */
    bool has_tangle;
    spvl_ids leader; /* Union-find, as a table by id; 0 for a leader. */
} finder;

bool spvl_is_plain_chain(const spvl_module *m, const spvl_inst *chain)
{
    spvl_id base = spvl_arg_type(m, chain, 0), type = spvl_pointee(m, base);
    if (chain->op != SpvOpAccessChain && chain->op != SpvOpInBoundsAccessChain)
        return false;
    for (uint32_t i = 1; i < chain->count; i++) {
        uint64_t member = 0;
        spvl_constant_bits(m, chain->args[i], &member);
        type = spvl_member_type(m, type, (uint32_t)member);
    }
    return type == spvl_pointee(m, chain->type) && spvl_storage_class(m, base) == spvl_storage_class(m, chain->type);
}

bool spvl_uses_pointer_as_value(const spvl_inst *inst, uint32_t operand)
{
    SpvOp op = (SpvOp)inst->op;
    if (op == SpvOpStore)
        return operand == 1;
    return op == SpvOpPhi || op == SpvOpSelect || op == SpvOpReturnValue || op == SpvOpVariable ||
           op == SpvOpConstantComposite || op == SpvOpSpecConstantComposite ||
           (op >= SpvOpCompositeConstruct && op <= SpvOpCopyObject) ||
           (op >= SpvOpConvertPtrToU && op <= SpvOpBitcast) || (op >= SpvOpPtrEqual && op <= SpvOpPtrDiff);
}

bool spvl_has_forbidden_layout(spvl_module *m, const spvl_inst *variable)
{
    SpvStorageClass storage = (SpvStorageClass)variable->args[0];
    spvl_id type = spvl_pointee(m, variable->type);
    if (!spvl_holds(m, type, SPVL_HOLDS_EXPLICIT_LAYOUT))
        return false;
    if (storage == SpvStorageClassWorkgroup)
        return !spvl_is_block(m, type);
    return (storage == SpvStorageClassFunction || storage == SpvStorageClassPrivate) && m->version >= SPVL_SPIRV(1, 5);
}

bool spvl_has_forbidden_storage(spvl_module *m, const spvl_inst *variable)
{
    switch (variable->args[0]) {
    case SpvStorageClassFunction:
        return !spvl_function_of(m, variable->id);
    case SpvStorageClassUniformConstant:
        return !spvl_holds(m, spvl_pointee(m, variable->type), SPVL_HOLDS_OPAQUE);
    default:
        return variable->args[0] == SpvStorageClassCrossWorkgroup || variable->args[0] == SpvStorageClassGeneric;
    }
}

bool spvl_is_plain_argument(const spvl_module *m, const spvl_inst *argument, const spvl_inst *param)
{
    SpvStorageClass storage = spvl_storage_class(m, param->type);
    bool is_declaration = argument->op == SpvOpVariable || argument->op == SpvOpFunctionParameter;
    if (argument->type != param->type)
        return false;
    if (storage == SpvStorageClassUniformConstant)
        return true;
    return is_declaration && (storage == SpvStorageClassFunction || storage == SpvStorageClassPrivate ||
                              storage == SpvStorageClassWorkgroup);
}

static void tangle(finder *s, spvl_id root)
{
    s->has_tangle = true;
    s->roots.flags[root] |= SPVL_ROOT_TANGLED | SPVL_ROOT_ILLEGAL_PARAM;
}

static void add_root(finder *s, const spvl_inst *root)
{
    spvl_module *m = s->m;
    if (!spvl_is_logical_pointer(m, root->type))
        return;
    s->roots.root_of.at[root->id] = root->id;
    s->roots.flags[root->id] |= IS_POINTER;
    if (spvl_is_kernel(m) || spvl_holds(m, spvl_pointee(m, root->type), SPVL_HOLDS_POINTER) ||
        (root->op == SpvOpVariable && spvl_has_forbidden_layout(m, root)))
        tangle(s, root->id);
}

static void add_global(finder *s, const spvl_inst *variable)
{
    add_root(s, variable);
    if (spvl_has_forbidden_storage(s->m, variable))
        tangle(s, variable->id);
}

static bool is_plain_use(const spvl_module *m, const spvl_inst *inst, uint32_t operand)
{
    spvl_id type = spvl_arg_type(m, inst, operand);
    if (inst->op == SpvOpLoad || (inst->op == SpvOpStore && operand == 0))
        return spvl_accessed_type(m, inst, 0) == spvl_pointee(m, type);
    if (spvl_is_derived_pointer(m, inst))
        return inst->block && (spvl_is_plain_chain(m, inst) || (inst->op == SpvOpCopyObject && inst->type == type));
    if (spvl_op_is_copy((SpvOp)inst->op))
        return inst->op == SpvOpCopyMemory &&
               spvl_pointee(m, spvl_arg_type(m, inst, 0)) == spvl_pointee(m, spvl_arg_type(m, inst, 1));
    if (spvl_op_is_atomic((SpvOp)inst->op) && spvl_space_of(spvl_storage_class(m, type)) == SPVL_SPACE_PRIVATE)
        return false;
    return !spvl_uses_pointer_as_value(inst, operand) && spvl_accessed_type(m, inst, operand) == spvl_pointee(m, type);
}

static void visit_argument(finder *s, const spvl_inst *call, uint32_t operand)
{
    const spvl_inst *argument = spvl_arg_def(s->m, call, operand);
    const spvl_inst *param = spvl_callee(s->m, call)->params.at[operand - 1];
    spvl_id root = spvl_root_of(&s->roots, argument->id);
    if (root && spvl_is_plain_argument(s->m, argument, param)) {
        SPVL_PUSH(&s->m->pass_arena, s->links, (link){root, param->id});
        return;
    }
    tangle(s, root);
    tangle(s, param->id);
}

static void visit_use(finder *s, const spvl_inst *inst, uint32_t operand, spvl_id root)
{
    bool is_known = spvl_root_has(&s->roots, root, SPVL_ROOT_TANGLED);
    if (inst->op == SpvOpFunctionCall)
        visit_argument(s, inst, operand);
    else if (!is_known && !spvl_is_debug_inst(s->m, inst) && (!root || !is_plain_use(s->m, inst, operand)))
        tangle(s, root);
}

static inline void visit_uses(finder *s, const spvl_inst *inst)
{
    SPVL_EACH_ID_OPERAND (i, inst) {
        spvl_id operand = spvl_arg(s->m, inst, i);
        if (s->roots.flags[operand] & IS_POINTER)
            visit_use(s, inst, i, s->roots.root_of.at[operand]);
    }
}

static inline void visit_definition(finder *s, const spvl_inst *inst)
{
    if (!spvl_holds(s->m, inst->type, SPVL_HOLDS_POINTER))
        return;
    if (spvl_is_logical_pointer(s->m, inst->type))
        s->roots.flags[inst->id] |= IS_POINTER;
    if (inst->op == SpvOpImageTexelPointer)
        add_root(s, inst);
    else if (spvl_is_derived_pointer(s->m, inst))
        s->roots.root_of.at[inst->id] = spvl_root_of(&s->roots, spvl_arg(s->m, inst, 0));
    else if (inst->block)
        s->has_tangle = true;
}

static spvl_id leader_of(finder *s, spvl_id id)
{
    for (spvl_id up; (up = SPVL_GET(s->leader, id)); id = up)
        if (SPVL_GET(s->leader, up))
            up = s->leader.at[id] = s->leader.at[up];
    return id;
}

/* Gives `flag` to all roots that calls connect with one that has it. */
static void spread(finder *s, uint8_t flag, bool through_variables)
{
    uint8_t *flags = s->roots.flags;
    SPVL_EACH (i, s->links) {
        spvl_id a = leader_of(s, s->links.at[i].argument), b = leader_of(s, s->links.at[i].param);
        if (a == b || (!through_variables && spvl_op_of(s->m, s->links.at[i].argument) == SpvOpVariable))
            continue;
        SPVL_SET(&s->m->pass_arena, s->leader, b, a);
        flags[a] |= flags[b] & flag;
    }
    SPVL_EACH (i, s->links) {
        flags[s->links.at[i].argument] |= flags[leader_of(s, s->links.at[i].argument)] & flag;
        flags[s->links.at[i].param] |= flags[leader_of(s, s->links.at[i].param)] & flag;
    }
}

static void visit_function(finder *s, const spvl_function *f)
{
    SPVL_EACH (i, f->params)
        add_root(s, f->params.at[i]);
    SPVL_EACH_IN_LIST (variable, &f->variables)
        add_root(s, variable);
    SPVL_EACH_IN_FUNCTION (inst, f) {
        visit_definition(s, inst);
        if (inst->op != SpvOpPhi)
            visit_uses(s, inst);
        else if (s->roots.flags[inst->id] & IS_POINTER)
            SPVL_PUSH(&s->m->pass_arena, s->phis, inst);
    }
    while (s->phis.count)
        visit_uses(s, SPVL_POP(s->phis));
}

spvl_roots spvl_find_roots(spvl_module *m)
{
    finder s = {.m = m, .roots = {.flags = SPVL_NEW(&m->pass_arena, uint8_t, m->ids.count), .id_count = m->ids.count}};
    const spvl_inst *globals = &m->sections[SPVL_GLOBALS];
    if (m->has_only_plain_pointers)
        return s.roots;
    SPVL_RESERVE(&m->pass_arena, s.roots.root_of, m->ids.count);
    SPVL_EACH_IN_LIST (global, globals)
        if (global->op == SpvOpVariable)
            add_global(&s, global);
    SPVL_EACH_IN_LIST (global, globals)
        visit_definition(&s, global);
    SPVL_EACH_IN_LIST (global, globals)
        visit_uses(&s, global);
    SPVL_EACH_FUNCTION (f, m)
        visit_function(&s, f);
    spread(&s, SPVL_ROOT_TANGLED | SPVL_ROOT_ILLEGAL_PARAM, false);
    spread(&s, SPVL_ROOT_TANGLED, true);
    m->has_only_plain_pointers = !s.has_tangle;
    return s.roots;
}

const spvl_inst *spvl_trace_pointer(spvl_module *m, spvl_id pointer, int64_t *offset)
{
    spvl_builder dry = {.m = m};
    spvl_offset distance = {0};
    const spvl_inst *def = spvl_def(m, pointer);
    for (int step = 0; step < MOST_STEPS_BACK && spvl_is_derived_pointer(m, def); step++) {
        if (spvl_op_is_chain((SpvOp)def->op))
            spvl_offset_add_chain(&dry, &distance, def, spvl_arg_type(m, def, 0));
        def = spvl_arg_def(m, def, 0);
    }
    *offset = distance.count || distance.constant < 0 ? -1 : distance.constant;
    return def;
}
