/* Reducing OpenCL's atomics to Vulkan's. Scopes and semantics wait for the late pass (synchronization.c). */
#include "core/report/report.h"
#include "passes/opencl/lowering.h"

static spvl_id combine(spvl_builder *b, SpvOp op, spvl_id old, spvl_id value)
{
    if (op == SpvOpAtomicFAddEXT)
        return FADD(old, value);
    spvl_id wins = op == SpvOpAtomicFMinEXT ? IS(FOrdLessThan, value, old) : IS(FOrdGreaterThan, value, old);
    return SELECT(EITHER(wins, IS(IsNan, old)), value, old);
}

/* Few devices have float atomics. The loop compares bits, so that it ends on a NaN too. */
static spvl_id retry_until_unchanged(spvl_builder *b, const spvl_inst *atomic, spvl_id pointer)
{
    spvl_module *m = b->m;
    spvl_id type = spvl_pointee(m, TYPE_OF(pointer)), scope = spvl_arg(m, atomic, 1), relaxed = spvl_u32(m, 0);
    spvl_inst *old = spvl_begin_repeat(b, SPVL_BUILD(b, SpvOpAtomicLoad, type, pointer, scope, relaxed));
    spvl_id wanted = spvl_bits_of(b, combine(b, (SpvOp)atomic->op, spvl_real_from(b, old->id), spvl_arg(m, atomic, 3)));
    spvl_id found = SPVL_BUILD(b, SpvOpAtomicCompareExchange, type, pointer, scope, spvl_arg(m, atomic, 2), relaxed,
                               wanted, old->id);
    spvl_end_repeat(b, old, found, IS(IEqual, found, old->id));
    return old->id;
}

static void move_as_bits(spvl_builder *b, spvl_inst *atomic, spvl_id bits_type)
{
    spvl_module *m = b->m;
    spvl_id pointer = spvl_point_at(b, spvl_arg(m, atomic, 0), bits_type), bits = 0;
    if (atomic->op >= SpvOpAtomicFMinEXT) {
        bits = retry_until_unchanged(b, atomic, pointer);
    } else {
        spvl_operands operands = {0};
        SPVL_PUSH(&m->pass_arena, operands, pointer);
        for (uint32_t i = 1; i < atomic->count; i++)
            SPVL_PUSH(&m->pass_arena, operands, spvl_bits_of(b, spvl_arg(m, atomic, i)));
        bits = spvl_build(b, (SpvOp)atomic->op, atomic->type ? bits_type : 0, operands.at, operands.count);
    }
    spvl_replace(m, atomic, bits ? spvl_real_from(b, bits) : 0);
}

static void replace_flag_operation(spvl_builder *b, spvl_inst *atomic)
{
    spvl_module *m = b->m;
    bool sets = atomic->op == SpvOpAtomicFlagTestAndSet;
    spvl_id word = spvl_uint_type(m, 32), pointer = spvl_point_at(b, spvl_arg(m, atomic, 0), word);
    spvl_id old = SPVL_BUILD(b, sets ? SpvOpAtomicExchange : SpvOpAtomicStore, sets ? word : 0, pointer,
                             spvl_arg(m, atomic, 1), spvl_arg(m, atomic, 2), spvl_u32(m, sets));
    spvl_replace(m, atomic, sets ? IS_K(INotEqual, old, 0) : 0);
}

void spvl_simplify_atomic(spvl_module *m, spvl_inst *atomic)
{
    spvl_builder b = spvl_before(m, atomic);
    if (atomic->op == SpvOpAtomicFlagTestAndSet || atomic->op == SpvOpAtomicFlagClear) {
        replace_flag_operation(&b, atomic);
        return;
    }
    if (atomic->op == SpvOpAtomicCompareExchangeWeak)
        atomic->op = SpvOpAtomicCompareExchange;
    spvl_id type = spvl_accessed_type(m, atomic, 0);
    if (spvl_width(m, type) < 32 || spvl_lanes(m, type) > 1)
        spvl_error(m, "unsupported", atomic, "Vulkan has atomics only on numbers of 32 and 64 bits");
    else if (spvl_is_float(m, type))
        move_as_bits(&b, atomic, spvl_uint_type(m, spvl_width(m, type)));
}
