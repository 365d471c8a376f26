#include "core/io/bool_vectors.h"

#include "core/analysis/rules.h"
#include "core/build/builder.h"

/* clang 22 can give OpAny and OpAll the integers that OpenCL's any and all take, which count by their top bits. */
static void mend_reduction(spvl_module *m, spvl_inst *inst)
{
    spvl_id type = spvl_arg_type(m, inst, 0);
    if (!spvl_is_int(m, type))
        return;
    spvl_note_irregularity(m, inst->origin, "integers are taken for bools");
    spvl_builder b = spvl_before(m, inst);
    spvl_id bools = spvl_type_shaped_like(m, spvl_bool_type(m), type);
    inst->args[0] = SPVL_EMIT(&b, SpvOpSLessThan, bools, inst->args[0], spvl_null(m, type))->id;
}

static bool has_bit_for_each_lane(const spvl_module *m, spvl_id number, spvl_id bools)
{
    return spvl_op_of(m, number) == SpvOpTypeInt && spvl_op_of(m, bools) == SpvOpTypeVector && spvl_is_bool(m, bools) &&
           spvl_width(m, number) == spvl_lanes(m, bools);
}

static void pack_lanes(spvl_module *m, spvl_inst *cast)
{
    spvl_builder b = spvl_before(m, cast);
    spvl_id type = cast->type, zero = spvl_null(m, type), bits = zero;
    for (uint32_t i = 0; i < spvl_width(m, type); i++) {
        spvl_id lane = SPVL_EMIT(&b, SpvOpCompositeExtract, spvl_bool_type(m), cast->args[0], SPVL_LITERAL(i))->id;
        spvl_id bit = SPVL_EMIT(&b, SpvOpSelect, type, lane, spvl_constant(m, type, 1U << i), zero)->id;
        bits = SPVL_EMIT(&b, SpvOpBitwiseOr, type, bits, bit)->id;
    }
    spvl_morph(m, cast, SpvOpCopyObject, SPVL_OPERANDS(bits));
}

static void unpack_lanes(spvl_module *m, spvl_inst *cast)
{
    spvl_builder b = spvl_before(m, cast);
    spvl_id type = spvl_arg_type(m, cast, 0);
    spvl_operand lanes[SPVL_MOST_LANES];
    for (uint32_t i = 0; i < spvl_width(m, type); i++) {
        spvl_id bit = SPVL_EMIT(&b, SpvOpBitwiseAnd, type, cast->args[0], spvl_constant(m, type, 1U << i))->id;
        lanes[i] = SPVL_EMIT(&b, SpvOpINotEqual, spvl_bool_type(m), bit, spvl_null(m, type))->id;
    }
    spvl_morph(m, cast, SpvOpCompositeConstruct, lanes, spvl_width(m, type));
}

/* To LLVM a bool is one bit, and its vectorizer counts or tests the lanes of a comparison as the bits of a number. */
static void mend_bitcast(spvl_module *m, spvl_inst *cast)
{
    spvl_id from = spvl_arg_type(m, cast, 0);
    if (has_bit_for_each_lane(m, cast->type, from))
        pack_lanes(m, cast);
    else if (has_bit_for_each_lane(m, from, cast->type))
        unpack_lanes(m, cast);
    else
        return;
    spvl_note_irregularity(m, cast->origin, "bools are taken for the bits of a number");
}

void spvl_mend_bool_vectors(spvl_module *m, const spvl_function *f)
{
    SPVL_EACH_IN_FUNCTION (inst, f)
        if (inst->op == SpvOpAny || inst->op == SpvOpAll)
            mend_reduction(m, inst);
        else if (inst->op == SpvOpBitcast)
            mend_bitcast(m, inst);
}
