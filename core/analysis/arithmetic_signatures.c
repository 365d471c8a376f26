/* The operand types of instructions on numbers and bools. */
#include "core/analysis/signatures.h"

#include "core/ir/types.h"

/* A letter for the result, and one for each operand.
 *   i, f, b   integers, floats or bools, in as many lanes as the result has
 *   w, W      integers as wide as the result's or the first operand's, in as many lanes
 *   =, x      the result's type, the first operand's type
 *   s, v      any scalar integer, any vector
 *   c, C      the result's component, the first operand's component
 *   2         a struct of two of the first operand's type
 * The rows are in order of opcode. */
static const struct {
    SpvOp first, last;
    const char *letters;
} signatures[] = {
    {SpvOpVectorExtractDynamic, SpvOpVectorExtractDynamic, "Cvs"},
    {SpvOpVectorInsertDynamic, SpvOpVectorInsertDynamic, "v=cs"},
    {SpvOpConvertFToU, SpvOpConvertFToS, "if"},
    {SpvOpConvertSToF, SpvOpConvertUToF, "fi"},
    {SpvOpUConvert, SpvOpSConvert, "ii"},
    {SpvOpFConvert, SpvOpQuantizeToF16, "ff"},
    {SpvOpSatConvertSToU, SpvOpSatConvertUToS, "ii"},
    {SpvOpSNegate, SpvOpSNegate, "iw"},
    {SpvOpFNegate, SpvOpFNegate, "f="},
    {SpvOpIAdd, SpvOpIAdd, "iww"},
    {SpvOpFAdd, SpvOpFAdd, "f=="},
    {SpvOpISub, SpvOpISub, "iww"},
    {SpvOpFSub, SpvOpFSub, "f=="},
    {SpvOpIMul, SpvOpIMul, "iww"},
    {SpvOpFMul, SpvOpFMul, "f=="},
    {SpvOpUDiv, SpvOpSDiv, "iww"},
    {SpvOpFDiv, SpvOpFDiv, "f=="},
    {SpvOpUMod, SpvOpSMod, "iww"},
    {SpvOpFRem, SpvOpFMod, "f=="},
    {SpvOpVectorTimesScalar, SpvOpVectorTimesScalar, "f=c"},
    {SpvOpDot, SpvOpDot, "Cvx"},
    {SpvOpIAddCarry, SpvOpSMulExtended, "2xx"},
    {SpvOpAny, SpvOpAll, "Cv"},
    {SpvOpIsNan, SpvOpSignBitSet, "bf"},
    {SpvOpLessOrGreater, SpvOpUnordered, "bfx"},
    {SpvOpLogicalEqual, SpvOpLogicalNot, "b=="},
    {SpvOpIEqual, SpvOpSLessThanEqual, "biW"},
    {SpvOpFOrdEqual, SpvOpFUnordGreaterThanEqual, "bfx"},
    {SpvOpShiftRightLogical, SpvOpShiftLeftLogical, "iwi"},
    {SpvOpBitwiseOr, SpvOpNot, "iww"},
    {SpvOpBitFieldInsert, SpvOpBitFieldInsert, "i==ss"},
    {SpvOpBitFieldSExtract, SpvOpBitFieldUExtract, "i=ss"},
    {SpvOpBitReverse, SpvOpBitReverse, "i="},
    {SpvOpBitCount, SpvOpBitCount, "ii"},
};

static bool is_pair_of(const spvl_module *m, spvl_id type, spvl_id member)
{
    return spvl_op_of(m, type) == SpvOpTypeStruct && spvl_member_count(m, type) == 2 && spvl_is_int(m, member) &&
           spvl_member_type(m, type, 0) == member && spvl_member_type(m, type, 1) == member;
}

static bool fits(const spvl_module *m, const spvl_inst *inst, char letter, spvl_id type)
{
    spvl_id first = spvl_arg_type(m, inst, 0);
    bool has_lanes = type == inst->type || spvl_lanes(m, type) == spvl_lanes(m, inst->type);
    switch (letter) {
    case 'i':
        return has_lanes && spvl_is_int(m, type);
    case 'f':
        return has_lanes && spvl_is_float(m, type);
    case 'b':
        return has_lanes && spvl_is_bool(m, type);
    case 'w':
    case 'W':
        return has_lanes && spvl_is_int(m, type) &&
               spvl_width(m, type) == spvl_width(m, letter == 'w' ? inst->type : first);
    case '=':
    case 'x':
        return type == (letter == '=' ? inst->type : first);
    case 's':
    case 'v':
        return spvl_op_of(m, type) == (letter == 's' ? SpvOpTypeInt : SpvOpTypeVector);
    case 'c':
    case 'C':
        return type == spvl_scalar_type(m, letter == 'c' ? inst->type : first);
    default:
        return is_pair_of(m, type, first);
    }
}

static const char *signature_of(SpvOp op)
{
    size_t low = 0, high = SPVL_LENGTH(signatures);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (op < signatures[middle].first)
            high = middle;
        else if (op > signatures[middle].last)
            low = middle + 1;
        else
            return signatures[middle].letters;
    }
    return NULL;
}

bool spvl_is_valid_arithmetic(const spvl_module *m, const spvl_inst *inst)
{
    const char *letters = signature_of((SpvOp)inst->op);
    /* Cooperative matrices, and the other types of shaders' extensions, take part in arithmetic too. */
    if (!letters || (spvl_op_of(m, inst->type) > SpvOpPtrDiff && !spvl_is_kernel(m)))
        return true;
    for (uint32_t i = 0; i < inst->count;
         i++) { /* The usual case: an operand of the result's own type, which is checked below. */
        bool is_like_result = spvl_arg_type(m, inst, i) == inst->type && letters[i + 1] == 'w';
        if (!is_like_result && !fits(m, inst, letters[i + 1], spvl_arg_type(m, inst, i)))
            return false;
    }
    if (inst->op == SpvOpDot || inst->op == SpvOpAny || inst->op == SpvOpAll)
        return fits(m, inst, 'C', inst->type) && fits(m, inst, inst->op == SpvOpDot ? 'f' : 'b', inst->type);
    return fits(m, inst, letters[0], inst->type);
}
