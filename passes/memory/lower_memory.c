/* lower-memory: removes casts and pointer arithmetic.
 *
 * Each pointer is by now derived from a known variable. A survey of the accesses chooses the cheapest form of storage
 * that serves them all, variable by variable, and each access then gets an access chain of its own. */
#include "passes/passes.h"

#include "core/build/simplify.h"
#include "core/ir/layout.h"
#include "core/ir/notes.h"
#include "core/pointers/objects.h"
#include "core/pointers/roots.h"
#include "core/report/report.h"
#include "passes/memory/memory.h"

typedef struct use {
    spvl_inst *inst;
    uint32_t operand;
} use;

typedef SPVL_VEC(use) use_list;

static spvl_location *add_location(spvl_memory_lowering *l, spvl_id pointer, const spvl_location *like)
{
    spvl_location *location = SPVL_NEW(&l->m->pass_arena, spvl_location, 1);
    *location = *like;
    SPVL_SET(&l->m->pass_arena, l->locations, pointer, location);
    return location;
}

static void add_variable(spvl_memory_lowering *l, const spvl_roots *roots, spvl_inst *variable)
{
    spvl_arena *arena = &l->m->pass_arena;
    if (variable->op != SpvOpVariable || !spvl_root_has(roots, variable->id, SPVL_ROOT_TANGLED))
        return;
    spvl_storage *storage = SPVL_NEW(arena, spvl_storage, 1);
    storage->declared = variable;
    storage->usage = SPVL_NEW(arena, spvl_usage, 1);
    SPVL_PUSH(arena, l->storages, storage);
    add_location(l, variable->id,
                 &(spvl_location){.root = variable->id, .storage = storage, .is_plain = !spvl_is_kernel(l->m)});
}

static void follow_derived(spvl_memory_lowering *l, spvl_inst *inst, const spvl_location *base)
{
    spvl_module *m = l->m;
    spvl_location *location = add_location(l, inst->id, base);
    bool is_chain = spvl_op_is_chain((SpvOp)inst->op);
    location->is_plain &=
        inst->block && (is_chain ? spvl_is_plain_chain(m, inst)
                                 : inst->op == SpvOpCopyObject && inst->type == spvl_arg_type(m, inst, 0));
    location->is_non_uniform |= spvl_find_decoration(m, inst->id, SpvDecorationNonUniform) != NULL;
    location->is_reinterpreted |= spvl_reinterprets(m, inst);
    location->is_in_matrix |= spvl_enters_matrix(m, inst);
    if (!is_chain)
        return;
    spvl_builder b = spvl_before(m, inst);
    spvl_id descriptor = spvl_offset_add_chain(&b, &location->offset, inst, spvl_arg_type(m, inst, 0));
    if (!descriptor)
        return;
    if (!spvl_is_buffer_array(m, spvl_pointee(m, location->storage->declared->type)))
        spvl_refuse_descriptor_index(m, inst);
    if (location->descriptor)
        descriptor = SPVL_OP(&b, SpvOpIAdd, descriptor,
                             spvl_sign_extend_to(&b, location->descriptor, spvl_type_of(m, descriptor)));
    location->descriptor = descriptor;
}

static void follow_select(spvl_memory_lowering *l, const spvl_inst *select)
{
    const spvl_location *a = spvl_location_of(l, select->args[1]), *b = spvl_location_of(l, select->args[2]);
    if (!a || !b || a->root != spvl_arg(l->m, select, 1) || b->root != spvl_arg(l->m, select, 2))
        return;
    spvl_merge_usage(a->storage, b->storage);
    add_location(l, select->id, a)->root = select->id;
}

static bool is_private(const spvl_module *m, const spvl_location *location)
{
    return spvl_space_of((SpvStorageClass)location->storage->declared->args[0]) == SPVL_SPACE_PRIVATE ||
           location->storage->declared->args[0] == SpvStorageClassUniformConstant ||
           (spvl_is_kernel(m) && location->storage->declared->args[0] == SpvStorageClassPushConstant);
}

/* Returns the instruction to go on after. */
static spvl_inst *visit(spvl_memory_lowering *l, spvl_inst *inst, use_list *uses)
{
    const spvl_location *first = spvl_location_of(l, spvl_first_id(l->m, inst));
    if (first && spvl_is_derived_pointer(l->m, inst)) {
        follow_derived(l, inst, first);
    } else if (inst->op == SpvOpSelect) {
        follow_select(l, inst);
    } else if (first && spvl_op_is_atomic((SpvOp)inst->op) && is_private(l->m, first)) {
        spvl_inst *previous = inst->prev;
        spvl_expand_private_atomic(l->m, inst);
        return previous;
    } else if (inst->block && !spvl_is_debug_inst(l->m, inst)) {
        SPVL_EACH_ID_OPERAND (i, inst)
            if (spvl_location_of(l, inst->args[i]))
                SPVL_PUSH(&l->m->pass_arena, *uses, (use){inst, i});
    }
    return inst;
}

static void visit_list(spvl_memory_lowering *l, const spvl_inst *list, use_list *uses)
{
    for (spvl_inst *inst = list->next; inst != list; inst = inst->next)
        inst = visit(l, inst, uses);
}

static bool stays_as_it_is(const spvl_module *m, use u, const spvl_location *location)
{
    const spvl_storage *storage = location->storage;
    return location->is_plain && storage->form == SPVL_FORM_DECLARED && storage->variable == storage->declared &&
           spvl_accessed_type(m, u.inst, u.operand) == spvl_pointee(m, spvl_arg_type(m, u.inst, u.operand));
}

static void lower_other_use(spvl_memory_lowering *l, use u, const spvl_location *location)
{
    spvl_module *m = l->m;
    spvl_builder b = spvl_before(m, u.inst);
    spvl_id pointer =
        spvl_exact_pointer(l, &b, location, &location->offset, spvl_accessed_type(m, u.inst, u.operand), false);
    if (pointer)
        u.inst->args[u.operand] = pointer;
    else
        spvl_error(m, "unsupported", u.inst, "%s needs a pointer to a part of %s that has its type",
                   spvl_op_name(m, (SpvOp)u.inst->op), spvl_describe(m, location->storage->declared));
}

static void lower_use(spvl_memory_lowering *l, use u)
{
    const spvl_location *location = spvl_location_of(l, u.inst->args[u.operand]);
    if (!location || stays_as_it_is(l->m, u, location))
        return;
    if (spvl_holds(l->m, location->storage->layout_type, SPVL_HOLDS_UNKNOWN_OFFSET)) {
        spvl_error(l->m, "unsupported", u.inst,
                   "cannot follow a pointer into %s, whose offsets depend on a specialization constant",
                   spvl_describe(l->m, location->storage->declared));
        return;
    }
    if (spvl_is_buffer_array(l->m, spvl_accessed_type(l->m, u.inst, u.operand))) {
        spvl_error(l->m, "unsupported", u.inst, "%s takes a whole array of blocks through a cast pointer",
                   spvl_op_name(l->m, (SpvOp)u.inst->op));
        return;
    }
    SpvStorageClass storage = (SpvStorageClass)location->storage->declared->args[0];
    if (u.inst->op == SpvOpStore && (storage == SpvStorageClassInput || storage == SpvStorageClassPushConstant)) {
        spvl_error(l->m, "malformed", u.inst, "OpStore writes to %s, which is read-only",
                   spvl_describe(l->m, location->storage->declared));
        return;
    }
    if (!spvl_is_kernel(l->m))
        SPVL_RECORD(l->m, u.inst, "rebuilt-access", "gave %s an access chain into %s",
                    spvl_op_name(l->m, (SpvOp)u.inst->op), spvl_describe(l->m, location->storage->declared));
    if (spvl_is_plain_access(u.inst))
        spvl_lower_access(l, u.inst, location);
    else if (spvl_op_is_atomic((SpvOp)u.inst->op))
        spvl_lower_atomic(l, u.inst, location);
    else
        lower_other_use(l, u, location);
}

void spvl_lower_memory(spvl_module *m)
{
    spvl_memory_lowering l = {.m = m};
    spvl_roots roots = spvl_is_kernel(m) ? (spvl_roots){0} : spvl_find_roots(m);
    SPVL_EACH_IN_LIST (global, &m->sections[SPVL_GLOBALS])
        add_variable(&l, &roots, global);
    SPVL_EACH_FUNCTION (f, m)
        SPVL_EACH_IN_LIST (variable, &f->variables)
            add_variable(&l, &roots, variable);
    if (!l.storages.count)
        return;

    use_list uses = {0};
    visit_list(&l, &m->sections[SPVL_GLOBALS], &uses);
    SPVL_EACH_FUNCTION (f, m)
        SPVL_EACH_BLOCK (block, f)
            visit_list(&l, &block->label, &uses);
    SPVL_EACH (i, uses)
        spvl_note_access(&l, uses.at[i].inst, uses.at[i].operand,
                         spvl_location_of(&l, uses.at[i].inst->args[uses.at[i].operand]));
    SPVL_EACH (i, l.storages)
        spvl_choose_storage(&l, l.storages.at[i]);
    SPVL_EACH (i, uses)
        if (uses.at[i].inst->op != SpvOpNop)
            lower_use(&l, uses.at[i]);
    spvl_simplify_module(m);
    spvl_finish_storage(&l);
}
