/* LLVM's vectorizer packs pointers into vectors, which SPIR-V does not have. As vectors of integers they keep their
 * size and meaning, and no pass need know of them. Only what crosses between a lane and a pointer has to change. */
#include "core/io/pointer_vectors.h"

#include "core/analysis/rules.h"
#include "core/build/builder.h"
#include "core/ir/header.h"

static bool is_vector(const spvl_module *m, spvl_id type)
{
    return spvl_op_of(m, type) == SpvOpTypeVector;
}

static bool holds_addresses(const spvl_module *m, spvl_id type)
{
    return is_vector(m, type) && spvl_is_int_of_width(m, type, 8 * spvl_pointer_size(m));
}

static void convert_given_lanes(spvl_module *m, spvl_inst *inst)
{
    spvl_builder b = spvl_before(m, inst);
    SPVL_EACH_ID_OPERAND (i, inst) {
        if (!spvl_is_logical_pointer(m, spvl_arg_type(m, inst, i)))
            continue;
        inst->args[i] = SPVL_EMIT(&b, SpvOpConvertPtrToU, spvl_scalar_type(m, inst->type), inst->args[i])->id;
        if (inst->op == SpvOpConstantComposite)
            spvl_set_op(m, inst, SpvOpSpecConstantComposite);
    }
}

static void convert_taken_lane(spvl_module *m, spvl_inst *inst)
{
    spvl_inst *address = spvl_clone_inst(m, inst);
    address->type = spvl_scalar_type(m, spvl_arg_type(m, inst, 0));
    spvl_insert_before(inst, address);
    spvl_morph(m, inst, SpvOpConvertUToPtr, SPVL_OPERANDS(address->id));
}

static void mend_instruction(spvl_module *m, spvl_inst *inst, void *context)
{
    (void)context;
    spvl_id first = spvl_type_of(m, spvl_first_id(m, inst));
    switch (inst->op) {
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite:
    case SpvOpCompositeConstruct:
    case SpvOpCompositeInsert:
    case SpvOpVectorInsertDynamic:
        if (holds_addresses(m, inst->type))
            convert_given_lanes(m, inst);
        break;
    case SpvOpCompositeExtract:
    case SpvOpVectorExtractDynamic:
        if (holds_addresses(m, first) && spvl_is_logical_pointer(m, inst->type))
            convert_taken_lane(m, inst);
        break;
    case SpvOpConvertPtrToU:
    case SpvOpConvertUToPtr:
    case SpvOpPtrCastToGeneric:
    case SpvOpGenericCastToPtr:
    case SpvOpBitcast:
        if (is_vector(m, first) && first == inst->type)
            spvl_set_op(m, inst, SpvOpCopyObject);
        else if (is_vector(m, first) && inst->op != SpvOpBitcast)
            spvl_set_op(m, inst, SpvOpUConvert);
        break;
    case SpvOpPtrEqual:
    case SpvOpPtrNotEqual:
        if (holds_addresses(m, first))
            spvl_set_op(m, inst, inst->op == SpvOpPtrEqual ? SpvOpIEqual : SpvOpINotEqual);
        break;
    default:
        break;
    }
}

void spvl_mend_pointer_vectors(spvl_module *m)
{
    bool has_any = false;
    SPVL_EACH_IN_LIST (type, &m->sections[SPVL_GLOBALS]) {
        if (type->op != SpvOpTypeVector || !spvl_is_pointer(m, type->args[0]))
            continue;
        spvl_note_irregularity(m, type->origin, "a vector holds pointers");
        spvl_replace(m, type, spvl_vector_type(m, spvl_uint_type(m, 8 * spvl_pointer_size(m)), type->args[1]));
        has_any = true;
    }
    if (!has_any)
        return;
    spvl_follow_replaced_types(m);
    spvl_visit_values(m, mend_instruction, NULL);
}
