/* The early pass: picks the rule for each instruction. */
#include "core/analysis/call_graph.h"
#include "core/ir/header.h"
#include "core/ir/layout.h"
#include "core/ir/notes.h"
#include "core/report/report.h"
#include "passes/opencl/float_controls.h"
#include "passes/opencl/generator.h"
#include "passes/opencl/images.h"
#include "passes/opencl/lowering.h"
#include "passes/opencl/opencl.h"
#include "passes/opencl/widen.h"

static spvl_id fence_of_pointer(const spvl_operation *o)
{
    return spvl_fence_of_pointer(o->b, o->x);
}

/* Vulkan's remainders go through a rounded quotient, and so can be off by the whole divisor. */
static spvl_id float_division(const spvl_operation *o)
{
    spvl_builder *b = o->b;

    if (o->is_relaxed)
        return o->inst->id;
    if (o->op == SpvOpFDiv)
        return spvl_divide_rule(o);
    spvl_id rest = spvl_build_extended(o, OpenCLstd_Fmod, o->x, o->y, 0);
    if (o->op == SpvOpFRem)
        return rest;
    spvl_id with_divisors_sign = spvl_copy_sign(b, rest, o->y);
    return SELECT(IS(FOrdEqual, rest, with_divisors_sign), with_divisors_sign, FADD(rest, o->y));
}

/* clang 22 takes the query's answer for OpenCL's constant, without adding the difference. */
static spvl_id channel_data_type(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    if (spvl_generator_tool(b->m) != SPVL_LLVM_BACKEND || (b->m->generator & UINT16_MAX) > 22)
        return o->inst->id;
    return ADD_K(SPVL_BUILD(b, SpvOpImageQueryFormat, spvl_uint_type(b->m, 32), o->x), SPVL_FIRST_CHANNEL_DATA_TYPE);
}

static const char *missing_feature(SpvOp op)
{
    if ((op >= SpvOpReadPipe && op <= SpvOpGroupCommitWritePipe) || op == SpvOpTypePipe || op == SpvOpTypeReserveId ||
        op == SpvOpCreatePipeFromPipeStorage)
        return "pipes";
    if ((op >= SpvOpEnqueueMarker && op <= SpvOpBuildNDRange) || op == SpvOpTypeQueue || op == SpvOpTypeDeviceEvent ||
        op == SpvOpGetKernelLocalSizeForSubgroupCount || op == SpvOpGetKernelMaxNumSubgroups)
        return "device-side enqueue";
    if (op == SpvOpNamedBarrierInitialize || op == SpvOpMemoryNamedBarrier)
        return "named barriers";
    if (op >= SpvOpGroupIMulKHR && op <= SpvOpGroupLogicalXorKHR)
        return "cl_khr_work_group_uniform_arithmetic";
    if (op >= SpvOpGroupIAddNonUniformAMD && op <= SpvOpGroupSMaxNonUniformAMD)
        return "AMD's group functions in a kernel";
    if (op >= SpvOpSubgroupShuffleINTEL && op != SpvOpFunctionPointerCallINTEL && strstr(spvOpcodeString(op), "INTEL"))
        return "Intel's OpenCL extensions";
    return NULL;
}

static spvl_id refuse_feature(const spvl_operation *o)
{
    spvl_module *m = o->b->m;
    spvl_error(m, "unsupported", o->inst, "Vulkan has no form for %s (%s)", missing_feature((SpvOp)o->op),
               spvl_op_name(m, (SpvOp)o->op));
    return o->inst->id;
}

static spvl_rule rule_for(const spvl_module *m, const spvl_inst *inst)
{
    switch (inst->op) {
    case SpvOpExtInst:
        return spvl_ext_set_of(m, inst) == SPVL_EXT_OPENCL ? spvl_lower_extended : NULL;
    case SpvOpFunctionCall:
        return spvl_callee(m, inst)->first ? NULL : spvl_import_rule;
    case SpvOpSatConvertSToU:
    case SpvOpSatConvertUToS:
        return spvl_conversion_rule;
    case SpvOpFDiv:
    case SpvOpFRem:
    case SpvOpFMod:
        return float_division;
    case SpvOpGroupAsyncCopy:
    case SpvOpGroupWaitEvents:
        return spvl_async_copy_rule;
    case SpvOpGenericPtrMemSemantics:
        return fence_of_pointer;
    case SpvOpImageQueryFormat:
        return channel_data_type;
    default:
        if (inst->op >= SpvOpConvertFToU && inst->op <= SpvOpFConvert)
            return spvl_conversion_rule;
        if (inst->op >= SpvOpIAddCarry && inst->op <= SpvOpSMulExtended)
            return spvl_extended_arithmetic_rule;
        if (inst->op >= SpvOpGroupAll && inst->op <= SpvOpGroupSMax)
            return spvl_group_rule;
        return missing_feature((SpvOp)inst->op) ? refuse_feature : NULL;
    }
}

static spvl_id value_operand(const spvl_module *m, const spvl_inst *inst, uint32_t index)
{
    index += inst->op == SpvOpExtInst ? SPVL_EXT_FIRST_ARG : inst->op == SpvOpFunctionCall;
    return index < inst->count && spvl_id_flags(inst)[index] ? spvl_arg(m, inst, index) : 0;
}

static void apply(spvl_lowering *lowering, spvl_inst *inst, spvl_rule rule)
{
    spvl_module *m = lowering->m;
    spvl_builder b = spvl_before(m, inst);
    spvl_operation o = {
        .lowering = lowering,
        .b = &b,
        .inst = inst,
        .op = inst->op == SpvOpExtInst ? inst->args[1] : inst->op,
        .type = inst->type,
        .x = value_operand(m, inst, 0),
        .y = value_operand(m, inst, 1),
        .z = value_operand(m, inst, 2),
        .is_relaxed = !lowering->is_in_library && (lowering->is_relaxed || spvl_is_relaxed(m, inst)),
    };
    spvl_id result = rule(&o);
    if (!inst->id || result != inst->id)
        spvl_replace(m, inst, result);
}

static void lower_function(spvl_lowering *lowering, spvl_function *f)
{
    spvl_module *m = lowering->m;
    SPVL_EACH_IN_FUNCTION (inst, f) {
        spvl_rule rule = rule_for(m, inst);
        if (rule)
            apply(lowering, inst, rule);
        else if (spvl_op_is_atomic((SpvOp)inst->op))
            spvl_simplify_atomic(m, inst);
    }
    if (lowering->is_in_library)
        spvl_forbid_contraction(m, f);
}

static void refuse_parameters(spvl_module *m, const spvl_function *f)
{
    SPVL_EACH (i, f->params) {
        const char *feature = missing_feature(spvl_op_of(m, f->params.at[i]->type));
        if (feature)
            spvl_error(m, "unsupported", f->params.at[i], "Vulkan has no form for %s (parameter %s)", feature,
                       spvl_describe(m, f->params.at[i]));
    }
}

static const char *unresolved_name(const spvl_module *m, spvl_id id)
{
    return spvl_find_decoration(m, id, SpvDecorationBuiltIn) ? NULL : spvl_linkage_name(m, id, SpvLinkageTypeImport);
}

static void refuse_imported_operands(spvl_module *m, const spvl_inst *inst)
{
    if (inst->op == SpvOpFunctionCall && !spvl_callee(m, inst)->first)
        return;
    SPVL_EACH_ID_OPERAND (i, inst) {
        const char *name = unresolved_name(m, spvl_arg(m, inst, i));
        if (name && !spvl_is_debug_inst(m, inst))
            spvl_error(m, "unresolved-import", inst, "%s is declared but not defined", name);
    }
}

static void refuse_imported_variables(spvl_module *m)
{
    bool has_any = false;
    SPVL_EACH_IN_LIST (global, &m->sections[SPVL_GLOBALS]) {
        has_any |= global->op == SpvOpVariable && unresolved_name(m, global->id);
        refuse_imported_operands(m, global);
    }
    if (has_any)
        SPVL_EACH_IN_MODULE (inst, m)
            refuse_imported_operands(m, inst);
}

/* Vulkan has these too, so they would otherwise be asked of the device. */
static void remove_lowered_extensions(spvl_module *m)
{
    static const struct {
        const char *name;
        SpvCapability first, last;
    } extensions[] = {
        {"SPV_KHR_expect_assume", SpvCapabilityExpectAssumeKHR, SpvCapabilityExpectAssumeKHR},
        {"SPV_EXT_shader_atomic_float_add", SpvCapabilityAtomicFloat32AddEXT, SpvCapabilityAtomicFloat64AddEXT},
        {"SPV_EXT_shader_atomic_float_min_max", SpvCapabilityAtomicFloat32MinMaxEXT,
         SpvCapabilityAtomicFloat64MinMaxEXT},
    };
    for (size_t i = 0; i < SPVL_LENGTH(extensions); i++) {
        spvl_remove_extension(m, extensions[i].name);
        spvl_remove_capability(m, extensions[i].first);
        spvl_remove_capability(m, extensions[i].last);
    }
}

/* A copy is over by the time that it returns, so its event need only take up the room of one. */
static void replace_events(spvl_module *m)
{
    if (!spvl_may_have(m, SpvOpTypeEvent))
        return;
    SPVL_EACH_IN_LIST (type, &m->sections[SPVL_GLOBALS])
        if (type->op == SpvOpTypeEvent)
            spvl_replace(m, type, spvl_vector_type(m, spvl_uint_type(m, 32), spvl_pointer_size(m) / 4));
    spvl_follow_replaced_types(m);
}

void spvl_lower_opencl(spvl_module *m)
{
    spvl_lowering lowering = {.m = m, .is_relaxed = spvl_was_compiled_relaxed(m)};
    refuse_imported_variables(m);
    replace_events(m);
    spvl_widen_odd_integers(m);
    SPVL_EACH_FUNCTION (f, m) {
        refuse_parameters(m, f);
        SPVL_PUSH(&m->pass_arena, lowering.pending, f);
    }
    uint32_t own_count = lowering.pending.count;
    SPVL_EACH (i, lowering.pending) {
        lowering.is_in_library = i >= own_count;
        lower_function(&lowering, lowering.pending.at[i]);
    }
    if (m->report->error_count)
        return;
    remove_lowered_extensions(m);
    SPVL_EACH_FUNCTION (f, m)
        if (!f->first)
            spvl_remove_function(m, f);
}
