#include "passes/resolve/resolver.h"

#include "core/analysis/cfg.h"
#include "core/build/parts.h"
#include "core/ir/header.h"
#include "core/report/report.h"

typedef struct carrier {
    bool has_tag;
    spvl_referent offsets; /* The index that is carried counts these steps; there is none if the step is 0. */
} carrier;

static spvl_id address_type(spvl_module *m)
{
    return spvl_uint_type(m, 8 * spvl_pointer_size(m));
}

bool spvl_is_kept_as_address(const spvl_referents *set)
{
    return spvl_may_be_number(set) || spvl_find_referent(set, SPVL_HOST_ADDRESS_OBJECT);
}

/* The offsets of all the referents in one. */
static spvl_referent all_offsets(const spvl_referents *set)
{
    spvl_referent all = set ? set->at[0] : (spvl_referent){0};
    SPVL_EACH_REFERENT (referent, set)
        all = spvl_widen(all, *referent);
    return all;
}

void spvl_set_split(spvl_resolver *r, spvl_id id, spvl_split split)
{
    spvl_split *kept = SPVL_NEW(&r->m->pass_arena, spvl_split, 1);
    *kept = split;
    SPVL_SET(&r->m->pass_arena, r->splits, id, kept);
}

static spvl_split start_split(const spvl_resolver *r, const spvl_inst *def)
{
    return (spvl_split){.type = def->type, .set = spvl_referents_of(&r->analysis, def->id)};
}

/* Roots and constants have no place in the code, and are split when first needed. */
const spvl_split *spvl_split_of(spvl_resolver *r, spvl_id id)
{
    const spvl_inst *def = spvl_def(r->m, id);
    const spvl_split *known = SPVL_GET(r->splits, def->id);
    if (known || !spvl_is_logical_pointer(r->m, def->type))
        return known;
    spvl_split split = start_split(r, def);
    if (def->op == SpvOpConstantNull || def->op == SpvOpUndef) {
        split.tag = spvl_u32(r->m, 0);
    } else if ((def->op == SpvOpVariable || def->op == SpvOpImageTexelPointer) && split.set &&
               spvl_root_has(&r->roots, def->id, SPVL_ROOT_TANGLED)) {
        split.tag = r->names[split.set->at[0].object].tag;
        split.is_direct = true;
    } else {
        return NULL;
    }
    spvl_set_split(r, def->id, split);
    return r->splits.at[def->id];
}

static bool may_be_in_buffer_array(const spvl_resolver *r, const spvl_referents *set)
{
    SPVL_EACH_REFERENT (referent, set)
        if (spvl_is_buffer_array_object(r, referent->object))
            return true;
    return !set;
}

static void follow_chain(spvl_resolver *r, spvl_inst *chain, const spvl_split *base, spvl_split *split)
{
    spvl_builder b = spvl_before(r->m, chain);
    if (spvl_is_kept_as_address(split->set)) {
        spvl_offset distance = {0};
        spvl_offset_add_chain(&b, &distance, chain, base->type);
        split->address =
            SPVL_OP(&b, SpvOpIAdd, spvl_address_of(r, &b, base), spvl_offset_value(&b, &distance, address_type(r->m)));
        split->tag = 0;
        return;
    }
    spvl_id descriptor = spvl_offset_add_chain(&b, &split->offset, chain, base->type);
    if (descriptor && !may_be_in_buffer_array(r, split->set))
        spvl_refuse_descriptor_index(r->m, chain);
    if (descriptor)
        split->tag = SPVL_OP(&b, SpvOpIAdd, split->tag, spvl_sign_extend_to(&b, descriptor, spvl_uint_type(r->m, 32)));
    split->address = 0;
}

/* A variable that was moved or pooled takes the pointers derived from it into its new storage class. */
static void follow_storage_class(spvl_module *m, spvl_inst *inst)
{
    SpvStorageClass storage = spvl_storage_class(m, spvl_arg_type(m, inst, 0));
    if (storage != spvl_storage_class(m, inst->type) && !spvl_is_kernel(m))
        inst->type = spvl_pointer_type(m, storage, spvl_pointee(m, inst->type));
}

void spvl_split_derived(spvl_resolver *r, spvl_inst *inst)
{
    const spvl_split *base = spvl_split_of(r, inst->args[0]);
    spvl_split split = *base;
    split.type = inst->type;
    split.set = spvl_referents_of(&r->analysis, inst->id);
    if (!spvl_is_kept_as_address(split.set)) {
        spvl_builder b = spvl_before(r->m, inst);
        split = spvl_decode(r, &b, &split);
    }
    if (spvl_op_is_chain((SpvOp)inst->op))
        follow_chain(r, inst, base, &split);
    if (split.is_direct)
        follow_storage_class(r->m, inst);
    spvl_set_split(r, inst->id, split);
}

void spvl_split_address(spvl_resolver *r, spvl_builder *b, const spvl_inst *pointer, spvl_id address)
{
    spvl_split split = start_split(r, pointer);
    split.address = spvl_lanes(r->m, spvl_type_of(r->m, address)) > 1
                        ? spvl_reinterpret(b, address, address_type(r->m))
                        : spvl_zero_extend(b, address, address_type(r->m));
    spvl_set_split(r, pointer->id, spvl_is_kept_as_address(split.set) ? split : spvl_decode(r, b, &split));
}

static carrier carrier_of(const spvl_resolver *r, const spvl_referents *set)
{
    bool has_tag = set && (set->count > 1 || set->at[0].object < SPVL_FIRST_REAL_OBJECT ||
                           spvl_is_buffer_array_object(r, set->at[0].object));
    return (carrier){has_tag, all_offsets(set)};
}

spvl_id spvl_carrier_type(spvl_resolver *r, const spvl_referents *set)
{
    if (spvl_is_kept_as_address(set))
        return address_type(r->m);
    carrier c = carrier_of(r, set);
    return spvl_vector_type(r->m, spvl_uint_type(r->m, 32), c.has_tag && c.offsets.step ? 2 : 1);
}

spvl_id spvl_pack(spvl_resolver *r, spvl_builder *b, const spvl_split *pointer, const spvl_referents *set)
{
    if (!pointer)
        return spvl_undef(r->m, spvl_carrier_type(r, set));
    if (spvl_is_kept_as_address(set))
        return spvl_address_of(r, b, pointer);
    carrier c = carrier_of(r, set);
    spvl_split parts = spvl_decode(r, b, pointer);
    if (!c.offsets.step)
        return c.has_tag ? parts.tag : spvl_u32(r->m, 0);
    spvl_id index = spvl_offset_quotient(b, &parts.offset, c.offsets.residue, c.offsets.step);
    return c.has_tag ? SPVL_BUILD(b, SpvOpCompositeConstruct, spvl_carrier_type(r, set), parts.tag, index) : index;
}

void spvl_unpack(spvl_resolver *r, spvl_inst *inst)
{
    spvl_split split = start_split(r, inst);
    inst->type = spvl_carrier_type(r, split.set);
    /* The instruction's own id goes on meaning the pointer, so arithmetic needs another for the number. */
    spvl_builder b = spvl_after(r->m, inst);
    spvl_id carried = SPVL_EMIT(&b, SpvOpCopyObject, inst->type, inst->id)->id;
    carrier c = carrier_of(r, split.set);
    bool is_pair = c.has_tag && c.offsets.step;
    if (spvl_is_kept_as_address(split.set)) {
        split.address = carried;
    } else {
        split.tag = is_pair ? spvl_extract(&b, carried, 0) : c.has_tag ? carried : r->names[c.offsets.object].tag;
        split.offset.constant = c.offsets.residue;
        if (c.offsets.step)
            split.offset.terms[split.offset.count++] =
                (spvl_term){is_pair ? spvl_extract(&b, carried, 1) : carried, 0, c.offsets.step};
    }
    spvl_set_split(r, inst->id, split);
}

/* An undefined pointer packs as an undefined value, so that it asks for no choice. */
void spvl_pack_operand(spvl_resolver *r, spvl_inst *inst, uint32_t operand, spvl_id receiver)
{
    spvl_builder b = spvl_before(r->m, spvl_point_of_use(r->m, inst, operand));
    const spvl_inst *given = spvl_arg_def(r->m, inst, operand);
    inst->args[operand] = spvl_pack(r, &b, given->op == SpvOpUndef ? NULL : spvl_split_of(r, given->id),
                                    spvl_referents_of(&r->analysis, receiver));
}

void spvl_start_choice(spvl_resolver *r, spvl_inst *choice)
{
    uint32_t objects = spvl_real_referent_count(spvl_referents_of(&r->analysis, choice->id));
    SPVL_RECORD(r->m, choice, choice->op == SpvOpPhi ? "resolved-phi" : "resolved-select",
                "replaced a choice of pointers into %u %s", objects,
                objects == 1 ? "object by a choice of offsets" : "objects by a choice of object numbers and offsets");
    spvl_unpack(r, choice);
}

void spvl_finish_choice(spvl_resolver *r, spvl_inst *choice)
{
    bool is_phi = choice->op == SpvOpPhi;
    for (uint32_t i = is_phi ? 0 : 1; i < choice->count; i += is_phi ? 2 : 1)
        spvl_pack_operand(r, choice, i, choice->id);
}
