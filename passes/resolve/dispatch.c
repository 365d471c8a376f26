/* An access through a pointer that is chosen at run time is repeated for each object that it may refer to. The access
 * chain is formed only there, since Vulkan does not allow even forming one that is out of range. */
#include "passes/resolve/arms.h"

#include "core/build/control.h"
#include "core/ir/layout.h"
#include "core/ir/notes.h"
#include "core/pointers/path.h"
#include "core/report/report.h"
#include "core/report/story.h"

enum { MOST_VARIABLE_POINTER_ARMS = 8 };

static bool is_of_unknown_origin(const spvl_chosen_access *d)
{
    const spvl_referents *set = d->pointer.set;
    if (d->arms.count && SPVL_LAST(d->arms).referent.object == SPVL_NUMBER_OBJECT)
        return false;
    return spvl_find_referent(set, SPVL_HOST_ADDRESS_OBJECT) ||
           (!d->arms.count &&
            (spvl_find_referent(set, SPVL_NUMBER_OBJECT) || spvl_find_referent(set, SPVL_HOST_DATA_OBJECT)));
}

static void report_unknown_origin(const spvl_chosen_access *d)
{
    bool is_from_host = spvl_find_referent(d->pointer.set, SPVL_HOST_ADDRESS_OBJECT) ||
                        spvl_find_referent(d->pointer.set, SPVL_HOST_DATA_OBJECT);
    spvl_diagnostic *error =
        spvl_error(d->r->m, "unknown-pointer", d->inst, "cannot tell what this pointer refers to, since it %s",
                   is_from_host ? "is read from a buffer" : "is made from a number");
    spvl_tell_pointer_story(d->r->m, error, d->holder->args[d->operand]);
}

static bool uses_holder(const spvl_chosen_access *d, const spvl_inst *inst)
{
    if (inst == d->holder)
        return true;
    SPVL_EACH_ID_OPERAND (i, inst)
        if (spvl_is_handle_step(d->r->m, spvl_arg_def(d->r->m, inst, i)) &&
            uses_holder(d, spvl_arg_def(d->r->m, inst, i)))
            return true;
    return false;
}

/* Copies `inst` and the handles that it uses, which must be in its block, with `pointer` for the holder's. */
static spvl_inst *repeat(const spvl_chosen_access *d, spvl_builder *b, const spvl_inst *inst, spvl_id pointer,
                         bool non_uniform)
{
    spvl_module *m = b->m;
    spvl_inst *copy = spvl_clone_inst(m, inst);
    SPVL_EACH_ID_OPERAND (i, inst)
        if (spvl_is_handle_step(m, spvl_arg_def(m, inst, i)))
            copy->args[i] = repeat(d, b, spvl_arg_def(m, inst, i), pointer, non_uniform)->id;
    if (inst == d->holder)
        copy->args[d->operand] = pointer;
    if (non_uniform && spvl_is_handle(m, inst->type) && uses_holder(d, inst))
        spvl_decorate(m, copy->id, SpvDecorationNonUniform);
    spvl_insert_before(b->before, copy);
    return copy;
}

static spvl_id pointee_of(const spvl_chosen_access *d)
{
    SpvOp op = (SpvOp)d->holder->op;
    bool has_own_type = op == SpvOpLoad || op == SpvOpStore ||
                        (spvl_op_is_atomic(op) && op != SpvOpAtomicFlagTestAndSet && op != SpvOpAtomicFlagClear);
    return has_own_type ? spvl_accessed_type(d->r->m, d->holder, 0) : spvl_pointee(d->r->m, d->pointer.type);
}

/* Builds the arm, and returns the copy of the instruction, which may have more pointers to dispatch on. */
static spvl_inst *build_arm(const spvl_chosen_access *d, spvl_builder *b, const spvl_arm *a)
{
    if (a->referent.object == SPVL_NUMBER_OBJECT)
        return spvl_def(b->m, spvl_access_device(b, d->inst, spvl_address_of(d->r, b, &d->pointer),
                                                 spvl_find_referent(d->pointer.set, SPVL_NULL_OBJECT) ||
                                                     spvl_find_referent(d->pointer.set, SPVL_NEAR_NULL_OBJECT)));
    spvl_id pointer = spvl_pointer_for_arm(d, b, a, pointee_of(d));
    if (spvl_is_non_uniform(d, a))
        spvl_decorate(b->m, pointer, SpvDecorationNonUniform);
    spvl_inst *copy = repeat(d, b, d->inst, pointer, spvl_is_non_uniform(d, a));
    spvl_dispatch(d->r, copy);
    return copy;
}

static spvl_id build_branches(const spvl_chosen_access *d, spvl_builder *b)
{
    spvl_module *m = b->m;
    uint32_t last = d->arms.count - 1, *cases = SPVL_NEW(&m->pass_arena, uint32_t, last);
    spvl_id selector = d->pointer.tag;
    bool tags_are_cases = last > 1;
    for (uint32_t i = 0; i < last; i++) {
        const spvl_object_name *name = &d->r->names[d->arms.at[i].referent.object];
        cases[i] = name->number;
        tags_are_cases &= spvl_is_constant(m, name->tag) && !spvl_descriptor_count(d, d->arms.at[i].referent.object);
    }
    if (!tags_are_cases) {
        selector = last == 1 ? spvl_arm_condition(d, b, &d->arms.at[0]) : spvl_u32(m, last);
        for (uint32_t i = 0; last > 1 && i < last; i++)
            selector = SPVL_SELECT(b, spvl_arm_condition(d, b, &d->arms.at[i]), spvl_u32(m, i), selector);
    }
    spvl_fork fork = spvl_begin_fork(b, selector, d->arms.count, tags_are_cases ? cases : NULL);
    SPVL_EACH (i, d->arms) {
        spvl_builder inside = spvl_fork_arm(&fork, i);
        fork.results[i] = build_arm(d, &inside, &d->arms.at[i])->id;
    }
    return spvl_end_fork(&fork, d->inst->type);
}

/* Derivatives are undefined under a branch that neighbours do not all take, so every image is sampled. */
static spvl_id build_selects(spvl_chosen_access *d, spvl_builder *b)
{
    spvl_offset given = d->pointer.offset;
    spvl_id result = spvl_undef(b->m, d->inst->type);
    SPVL_EACH (i, d->arms) {
        const spvl_arm *a = &d->arms.at[i];
        spvl_id is_chosen = spvl_arm_condition(d, b, a), zero = spvl_u32(b->m, 0);
        /* Another array's index may be out of this one's range. */
        spvl_id bytes = SPVL_SELECT(b, is_chosen, spvl_offset_value(b, &given, spvl_type_of(b->m, zero)), zero);
        d->pointer.offset = (spvl_offset){0, 1, {{bytes, 0, 1}}};
        result = SPVL_SELECT(b, is_chosen, build_arm(d, b, a)->id, result);
        d->pointer.offset = given;
    }
    return result;
}

static bool takes_derivatives(SpvOp op)
{
    return op == SpvOpImageSampleImplicitLod || op == SpvOpImageSampleDrefImplicitLod ||
           op == SpvOpImageSampleProjImplicitLod || op == SpvOpImageSampleProjDrefImplicitLod ||
           op == SpvOpImageQueryLod || op == SpvOpImageSparseSampleImplicitLod ||
           op == SpvOpImageSparseSampleDrefImplicitLod;
}

static bool suits_variable_pointer(const spvl_chosen_access *d)
{
    spvl_module *m = d->r->m;
    SpvOp op = (SpvOp)d->inst->op;
    const spvl_inst *first = spvl_object_root(d->r, d->arms.at[0].referent.object);
    if (spvl_option(m, SPVL_FLAG_NO_VARIABLE_POINTERS) || d->arms.count > MOST_VARIABLE_POINTER_ARMS ||
        (op != SpvOpLoad && op != SpvOpStore && !spvl_op_is_atomic(op)))
        return false;
    SPVL_EACH (i, d->arms) {
        const spvl_inst *root = spvl_object_root(d->r, d->arms.at[i].referent.object);
        if (!root || root->op != SpvOpVariable || root->type != first->type)
            return false;
    }
    spvl_id type = spvl_pointee(m, first->type);
    return (first->args[0] == SpvStorageClassStorageBuffer ||
            (first->args[0] == SpvStorageClassWorkgroup && spvl_size_of(m, type) < SPVL_UNSIZED)) &&
           !spvl_holds(m, type, SPVL_HOLDS_MATRIX) && !spvl_is_buffer_array(m, type);
}

/* The choice is between whole variables, so no chain is formed into the one that is not chosen. */
static spvl_id build_variable_pointer(const spvl_chosen_access *d, spvl_builder *b)
{
    spvl_referent offsets = SPVL_LAST(d->arms).referent;
    spvl_id root = spvl_object_root(d->r, offsets.object)->id;
    for (uint32_t i = d->arms.count - 1; i-- > 0;) {
        const spvl_arm *a = &d->arms.at[i];
        root = SPVL_SELECT(b, spvl_arm_condition(d, b, a), spvl_object_root(d->r, a->referent.object)->id, root);
        offsets = spvl_widen(offsets, a->referent);
    }
    spvl_offset offset = d->pointer.offset;
    spvl_offset_assume(b, &offset, offsets.residue, offsets.step);
    return repeat(d, b, d->inst, spvl_build_pointer(b, root, &offset, pointee_of(d)), false)->id;
}

static spvl_id build_access(spvl_chosen_access *d)
{
    spvl_module *m = d->r->m;
    spvl_builder b = spvl_before(m, d->inst);
    if (d->arms.count == 0) {
        SPVL_RECORD(m, d->inst, "dropped-access", "dropped an access through a pointer that refers to no object");
        return d->inst->type && spvl_op_of(m, d->inst->type) != SpvOpTypeVoid ? spvl_undef(m, d->inst->type) : 0;
    }
    if (d->arms.count > 1 || d->arms.at[0].referent.object != SPVL_NUMBER_OBJECT)
        d->pointer = spvl_decode(d->r, &b, &d->pointer);
    if (d->arms.count == 1)
        return build_arm(d, &b, &d->arms.at[0])->id;
    if (suits_variable_pointer(d)) {
        SPVL_RECORD(m, d->inst, "chosen-variable", "made the access choose among %u variables", d->arms.count);
        return build_variable_pointer(d, &b);
    }
    SPVL_RECORD(m, d->inst, "branched-access", "repeated the access for each of %u objects", d->arms.count);
    return takes_derivatives((SpvOp)d->inst->op) ? build_selects(d, &b) : build_branches(d, &b);
}

static bool find_chosen_pointer(spvl_chosen_access *d, const spvl_inst *inst)
{
    SPVL_EACH_ID_OPERAND (i, inst) {
        const spvl_inst *def = spvl_arg_def(d->r->m, inst, i);
        const spvl_split *pointer = spvl_split_of(d->r, def->id);
        if (pointer && !pointer->is_direct) {
            d->holder = inst;
            d->operand = i;
            d->pointer = *pointer;
            return true;
        }
        if (!pointer && spvl_is_handle_step(d->r->m, def) && find_chosen_pointer(d, def))
            return true;
    }
    return false;
}

void spvl_dispatch(spvl_resolver *r, spvl_inst *inst)
{
    spvl_chosen_access d = {.r = r, .inst = inst};
    /* No phi may join handles, so it is what uses them that is repeated. */
    if (spvl_is_handle_step(r->m, inst) || !find_chosen_pointer(&d, inst))
        return;
    if (spvl_op_is_terminator((SpvOp)inst->op))
        spvl_fail(r->m, "unsupported", inst, "%s needs a pointer to one known variable",
                  spvl_op_name(r->m, (SpvOp)inst->op));
    spvl_find_arms(&d);
    if (is_of_unknown_origin(&d))
        report_unknown_origin(&d);
    else
        spvl_replace(r->m, inst, build_access(&d));
}
