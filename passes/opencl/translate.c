/* The late pass: core instructions that Vulkan lacks, limits, or gives another meaning. */
#include "core/report/report.h"
#include "passes/opencl/expression.h"
#include "passes/opencl/float_controls.h"
#include "passes/opencl/images.h"
#include "passes/opencl/opencl.h"
#include "passes/opencl/synchronization.h"

/* Vulkan leaves both undefined for negative operands, though it defines the quotient. */
static spvl_id signed_remainder(spvl_builder *b, SpvOp op, spvl_id x, spvl_id y)
{
    spvl_id rest = SUB(x, MUL(y, SPVL_OP(b, SpvOpSDiv, x, y)));
    if (op == SpvOpSRem)
        return rest;
    return SELECT(BOTH(IS_K(INotEqual, rest, 0), IS_K(SLessThan, XOR(rest, y), 0)), ADD(rest, y), rest);
}

static spvl_id on_word(spvl_builder *b, SpvOp op, spvl_id x, uint32_t shift)
{
    return SPVL_OP(b, op, spvl_resize(b, SHR_K(x, shift), 32));
}

static spvl_id count_bits(spvl_builder *b, spvl_id x, spvl_id type)
{
    spvl_id count = on_word(b, SpvOpBitCount, x, 0);
    return spvl_zero_extend(b, WIDTH_OF(x) == 64 ? ADD(count, on_word(b, SpvOpBitCount, x, 32)) : count, type);
}

static spvl_id reverse_bits(spvl_builder *b, spvl_id x)
{
    spvl_id low = on_word(b, SpvOpBitReverse, x, 0);
    if (WIDTH_OF(x) < 64)
        return spvl_resize(b, SHR_K(low, 32 - WIDTH_OF(x)), WIDTH_OF(x));
    return OR(SHL_K(spvl_resize(b, low, 64), 32), spvl_resize(b, on_word(b, SpvOpBitReverse, x, 32), 64));
}

static spvl_id bit_field(spvl_builder *b, const spvl_inst *inst)
{
    spvl_module *m = b->m;
    spvl_id x = spvl_arg(m, inst, 0), zero = INT(x, 0);
    spvl_id offset = spvl_splat(b, spvl_resize(b, spvl_arg(m, inst, inst->count - 2U), WIDTH_OF(x)), inst->type);
    spvl_id count = spvl_splat(b, spvl_resize(b, spvl_arg(m, inst, inst->count - 1U), WIDTH_OF(x)), inst->type);
    spvl_id spare = SUB(INT(x, WIDTH_OF(x)), count), is_empty = IS(IEqual, count, zero);
    if (inst->op == SpvOpBitFieldInsert) {
        spvl_id changes = AND(XOR(x, SHL(spvl_arg(m, inst, 1), offset)), SHL(SHR(INT(x, -1), spare), offset));
        return SELECT(is_empty, x, XOR(x, changes));
    }
    spvl_id at_top = SHL(x, SUB(spare, offset));
    return SELECT(is_empty, zero, inst->op == SpvOpBitFieldSExtract ? SAR(at_top, spare) : SHR(at_top, spare));
}

static spvl_id classify(spvl_builder *b, SpvOp op, spvl_id x)
{
    spvl_float_format format = FORMAT_OF(x);
    if (op == SpvOpSignBitSet)
        return IS_K(SLessThan, spvl_bits_of(b, x), 0);
    uint64_t least = op == SpvOpIsNormal ? format.fraction + 1 : 0;
    return IS_K(ULessThan, ADD_K(spvl_magnitude_bits(b, x), -least), format.infinity - least);
}

static spvl_id compare(spvl_builder *b, SpvOp op, spvl_id x, spvl_id y)
{
    if (op == SpvOpLessOrGreater)
        return IS(FOrdNotEqual, x, y);
    spvl_id is_unordered = EITHER(IS(IsNan, x), IS(IsNan, y));
    return op == SpvOpUnordered ? is_unordered : SPVL_OP(b, SpvOpLogicalNot, is_unordered);
}

/* Returns 0 if the instruction can stay. */
static spvl_id translation_of(spvl_builder *b, const spvl_inst *inst)
{
    spvl_module *m = b->m;
    SpvOp op = (SpvOp)inst->op;
    if (op < SpvOpSRem || op > SpvOpBitCount)
        return 0;
    spvl_id x = spvl_arg(m, inst, 0);
    if (op == SpvOpSRem || op == SpvOpSMod)
        return signed_remainder(b, op, x, spvl_arg(m, inst, 1));
    if (op >= SpvOpIsFinite && op <= SpvOpSignBitSet && spvl_is_float(m, TYPE_OF(x)))
        return classify(b, op, x);
    if (op >= SpvOpLessOrGreater && op <= SpvOpUnordered)
        return compare(b, op, x, spvl_arg(m, inst, 1));
    if (op < SpvOpBitFieldInsert || WIDTH_OF(x) == 32 || !spvl_is_int(m, TYPE_OF(x)) || !spvl_is_int(m, inst->type))
        return 0;
    return op == SpvOpBitCount     ? count_bits(b, x, inst->type)
           : op == SpvOpBitReverse ? reverse_bits(b, x)
                                   : bit_field(b, inst);
}

void spvl_translate_kernel_ops(spvl_module *m)
{
    spvl_translate_images(m);
    SPVL_EACH_IN_MODULE (inst, m) {
        spvl_builder b = spvl_before(m, inst);
        spvl_id result = translation_of(&b, inst);
        if (result) {
            SPVL_RECORD(m, inst, "translated-instruction", "spelled out %s", spvl_op_name(m, (SpvOp)inst->op));
            spvl_replace(m, inst, result);
        } else {
            spvl_translate_synchronization(m, inst);
        }
    }
    spvl_make_buffers_coherent(m);
    spvl_add_float_controls(m);
}
