#include "passes/opencl/float_controls.h"

#include "core/ir/header.h"
#include "core/ir/notes.h"
#include "core/ir/types.h"
#include "passes/opencl/generator.h"

/* llvm-spirv writes LLVM's `fast` as its four parts. */
bool spvl_is_relaxed(const spvl_module *m, const spvl_inst *inst)
{
    uint32_t flags = spvl_decoration_value(m, inst->id, SpvDecorationFPFastMathMode, 0);
    uint32_t parts = SpvFPFastMathModeNotNaNMask | SpvFPFastMathModeNotInfMask | SpvFPFastMathModeNSZMask |
                     SpvFPFastMathModeAllowRecipMask;
    return spvl_option(m, SPVL_FLAG_NATIVE_MATH) || flags & SpvFPFastMathModeFastMask || (flags & parts) == parts;
}

/* Neither frontend puts the flags on calls of built-in functions, only on arithmetic. */
bool spvl_was_compiled_relaxed(const spvl_module *m)
{
    if (spvl_generator_tool(m) != SPVL_LLVM_TRANSLATOR && spvl_generator_tool(m) != SPVL_LLVM_BACKEND)
        return false;
    bool has_any = false;
    SPVL_EACH_IN_MODULE (inst, m) {
        bool takes_flags =
            inst->op == SpvOpFAdd || inst->op == SpvOpFSub || inst->op == SpvOpFMul || inst->op == SpvOpFDiv;
        if (takes_flags && !spvl_is_relaxed(m, inst))
            return false;
        has_any |= takes_flags;
    }
    return has_any;
}

static bool is_arithmetic(const spvl_inst *inst)
{
    switch (inst->op) {
    case SpvOpFAdd:
    case SpvOpFSub:
    case SpvOpFMul:
    case SpvOpFDiv:
    case SpvOpDot:
    case SpvOpVectorTimesScalar:
        return true;
    default:
        return false;
    }
}

void spvl_forbid_contraction(spvl_module *m, spvl_function *f)
{
    SPVL_EACH_IN_FUNCTION (inst, f)
        if (is_arithmetic(inst))
            spvl_decorate(m, inst->id, SpvDecorationNoContraction);
}

/* For each of 16, 32 and 64 bits: the first instruction that needs an execution mode at that width. */
typedef const spvl_inst *causes[3];

static void note_width(const spvl_module *m, causes found, const spvl_inst *inst, spvl_id type)
{
    if (spvl_is_float(m, type) && !found[spvl_width(m, type) / 32])
        found[spvl_width(m, type) / 32] = inst;
}

static void add_modes(spvl_module *m, causes found, SpvCapability capability, SpvExecutionMode mode)
{
    for (uint32_t i = 0; i < 3; i++) {
        if (!found[i])
            continue;
        spvl_add_capability(m, capability, found[i]);
        spvl_add_extension_before(m, "SPV_KHR_float_controls", SPVL_SPIRV(1, 4));
        SPVL_EACH_IN_LIST (entry_point, &m->sections[SPVL_ENTRY_POINTS])
            spvl_add_execution_mode(
                m, SPVL_OPERANDS(spvl_arg(m, entry_point, 1), SPVL_LITERAL(mode), SPVL_LITERAL(16 << i)));
    }
}

static bool rounds(const spvl_inst *inst)
{
    return is_arithmetic(inst) || inst->op == SpvOpFConvert || inst->op == SpvOpConvertSToF ||
           inst->op == SpvOpConvertUToF;
}

static bool tells_special_values_apart(const spvl_inst *inst)
{
    return (inst->op >= SpvOpFOrdEqual && inst->op <= SpvOpFUnordGreaterThanEqual) || inst->op == SpvOpIsNan ||
           inst->op == SpvOpIsInf || inst->op == SpvOpFNegate || inst->op == SpvOpSelect;
}

void spvl_add_float_controls(spvl_module *m)
{
    causes rounding = {0}, special_values = {0};
    SPVL_EACH_IN_MODULE (inst, m) {
        if (!(rounds(inst) || tells_special_values_apart(inst)) || spvl_is_relaxed(m, inst))
            continue;
        if (is_arithmetic(inst))
            spvl_decorate(m, inst->id, SpvDecorationNoContraction);
        if (rounds(inst))
            note_width(m, rounding, inst, inst->type);
        note_width(m, special_values, inst, inst->type);
        note_width(m, special_values, inst, spvl_arg_type(m, inst, 0));
    }
    add_modes(m, special_values, SpvCapabilitySignedZeroInfNanPreserve, SpvExecutionModeSignedZeroInfNanPreserve);
    add_modes(m, rounding, SpvCapabilityRoundingModeRTE, SpvExecutionModeRoundingModeRTE);
}
