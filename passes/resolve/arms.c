#include "passes/resolve/arms.h"

#include "core/ir/header.h"
#include "core/ir/layout.h"
#include "core/ir/notes.h"
#include "core/pointers/path.h"
#include "core/report/report.h"

/* Up to this many descriptors each get an arm, which asks nothing of the device. More need non-uniform indexing. */
enum { MOST_DESCRIPTOR_ARMS = 16 };

static bool is_read_only(spvl_module *m, const spvl_inst *root)
{
    SpvStorageClass storage = spvl_storage_class(m, root->type);
    if (storage != SpvStorageClassUniform)
        return storage == SpvStorageClassInput || storage == SpvStorageClassPushConstant ||
               storage == SpvStorageClassUniformConstant;
    spvl_id type = spvl_pointee(m, root->type);
    return !spvl_find_decoration(m, spvl_is_array(m, type) ? spvl_member_type(m, type, 0) : type,
                                 SpvDecorationBufferBlock);
}

static bool can_reach(const spvl_resolver *r, const spvl_inst *access, uint32_t operand, spvl_id pointer_type,
                      const spvl_referent *referent)
{
    spvl_module *m = r->m;
    const spvl_object *object = &r->analysis.objects.at[referent->object];
    SpvStorageClass storage = spvl_storage_class(m, pointer_type);
    /* A shader's frontend may have the storage class wrong, but OpenCL's address spaces are part of the language. */
    if (spvl_is_kernel(m) && storage != SpvStorageClassGeneric && storage != SpvStorageClassFunction &&
        spvl_space_of(storage) != spvl_space_of_object(m, &r->analysis, referent->object) &&
        !(object->root && spvl_storage_class(m, object->root->type) == storage))
        return false;
    if (!object->root)
        return referent->object != SPVL_NULL_OBJECT && spvl_option(m, SPVL_FLAG_PHYSICAL_STORAGE_BUFFER) &&
               spvl_space_of(storage) == SPVL_SPACE_GLOBAL;
    bool writes = access->op == SpvOpStore || (spvl_op_is_atomic((SpvOp)access->op) && access->op != SpvOpAtomicLoad);
    if (operand == 0 && writes && is_read_only(m, object->root))
        return false;
    if ((access->op != SpvOpLoad && access->op != SpvOpStore) ||
        spvl_holds(m, spvl_pointee(m, object->root->type), SPVL_HOLDS_UNKNOWN_OFFSET))
        return true;
    spvl_id type = spvl_accessed_type(m, access, 0);
    int64_t extent = spvl_extent_of(m, type);
    if (spvl_is_handle(m, type) != spvl_holds(m, spvl_pointee(m, object->root->type), SPVL_HOLDS_HANDLE) &&
        !spvl_is_aggregate(m, type))
        return false;
    /* A variable that is indexed in steps larger than itself was declared too small, which lower-memory reports. */
    if (referent->step)
        return extent <= object->extent || (object->is_overrun && referent->step >= extent);
    return referent->residue >= 0 && referent->residue <= object->extent - extent;
}

uint32_t spvl_descriptor_count(const spvl_chosen_access *d, uint32_t object)
{
    spvl_module *m = d->r->m;
    spvl_id type = spvl_pointee(m, spvl_object_root(d->r, object)->type);
    bool is_chosen = spvl_is_buffer_array(m, type)
                         ? !spvl_is_buffer_array(m, spvl_pointee(m, d->pointer.type))
                         : spvl_is_array(m, type) && spvl_is_handle(m, spvl_member_type(m, type, 0)) &&
                               spvl_is_handle(m, spvl_pointee(m, d->pointer.type));
    return !is_chosen ? 0 : spvl_member_count(m, type) ? spvl_member_count(m, type) : UINT32_MAX;
}

static void add_arms(spvl_chosen_access *d, const spvl_referent *referent)
{
    spvl_arena *arena = &d->r->m->pass_arena;
    uint32_t count = spvl_descriptor_count(d, referent->object);
    bool is_known = !spvl_is_buffer_array_object(d->r, referent->object) && referent->step == 0;
    if (count == 0 || count > MOST_DESCRIPTOR_ARMS || is_known)
        SPVL_PUSH(arena, d->arms, (spvl_arm){*referent, SPVL_NONE});
    else
        for (uint32_t i = 0; i < count; i++)
            SPVL_PUSH(arena, d->arms, (spvl_arm){*referent, i});
}

void spvl_find_arms(spvl_chosen_access *d)
{
    bool reaches_device = false;
    SPVL_EACH_REFERENT (referent, d->pointer.set) {
        if (!can_reach(d->r, d->holder, d->operand, d->pointer.type, referent))
            continue;
        if (referent->object < SPVL_FIRST_REAL_OBJECT)
            reaches_device = true;
        else
            add_arms(d, referent);
    }
    if (reaches_device)
        SPVL_PUSH(&d->r->m->pass_arena, d->arms, (spvl_arm){{SPVL_NUMBER_OBJECT, 1, 0}, SPVL_NONE});
}

spvl_id spvl_arm_condition(const spvl_chosen_access *d, spvl_builder *b, const spvl_arm *a)
{
    spvl_resolver *r = d->r;
    uint32_t object = a->referent.object;
    if (a->element != SPVL_NONE && spvl_is_buffer_array_object(r, object))
        return spvl_test_constant(b, SpvOpIEqual, d->pointer.tag, r->names[object].number + a->element);
    spvl_id has_tag = spvl_has_tag_of(r, b, d->pointer.tag, object);
    if (a->element == SPVL_NONE)
        return has_tag;
    spvl_id index = spvl_offset_quotient(b, &d->pointer.offset, 0, spvl_pointer_size(r->m));
    return SPVL_OP(b, SpvOpLogicalAnd, has_tag, spvl_test_constant(b, SpvOpIEqual, index, a->element));
}

bool spvl_is_non_uniform(const spvl_chosen_access *d, const spvl_arm *a)
{
    uint32_t object = a->referent.object;
    return a->element == SPVL_NONE && spvl_descriptor_count(d, object) &&
           (spvl_is_buffer_array_object(d->r, object) ? !spvl_is_constant(d->r->m, d->pointer.tag) : a->referent.step);
}

static spvl_id root_for_arm(const spvl_chosen_access *d, spvl_builder *b, const spvl_arm *a)
{
    spvl_module *m = b->m;
    uint32_t object = a->referent.object;
    const spvl_inst *root = spvl_object_root(d->r, object);
    if (!spvl_is_buffer_array_object(d->r, object) || !spvl_descriptor_count(d, object))
        return root->id;
    spvl_id index = a->element != SPVL_NONE ? spvl_u32(m, a->element)
                                            : SPVL_OP(b, SpvOpISub, d->pointer.tag, d->r->names[object].tag);
    spvl_id buffer = spvl_member_type(m, spvl_pointee(m, root->type), 0);
    spvl_id chain = SPVL_BUILD(b, SpvOpAccessChain, spvl_pointer_type(m, spvl_storage_class(m, root->type), buffer),
                               root->id, index);
    if (spvl_is_non_uniform(d, a))
        spvl_decorate(m, chain, SpvDecorationNonUniform);
    return chain;
}

spvl_id spvl_pointer_for_arm(const spvl_chosen_access *d, spvl_builder *b, const spvl_arm *a, spvl_id pointee)
{
    spvl_module *m = b->m;
    const spvl_object *object = &d->r->analysis.objects.at[a->referent.object];
    spvl_id root = root_for_arm(d, b, a);
    spvl_offset offset = d->pointer.offset;
    if (a->element != SPVL_NONE && !spvl_is_buffer_array_object(d->r, a->referent.object))
        offset = (spvl_offset){.constant = spvl_member_offset(m, spvl_pointee(m, object->root->type), a->element)};
    else
        spvl_offset_assume(b, &offset, a->referent.residue, a->referent.step);
    if (!object->is_reinterpreted)
        return spvl_build_pointer(b, root, &offset, pointee);
    if (object->is_entered_at_matrix)
        spvl_error(m, "unsupported", d->inst, "a cast or stepped pointer may reach a row-major or padded matrix in %s",
                   spvl_describe(m, object->root));
    return spvl_build_byte_pointer(b, root, &offset, pointee);
}
