/* The device features and properties that show in a module's instructions, and not just in its capabilities. */
#include "core/report/requirements.h"

#include "core/analysis/call_graph.h"
#include "core/ir/header.h"
#include "core/ir/notes.h"
#include "core/ir/opcodes.h"
#include "core/ir/types.h"
#include "core/report/spirv_names.h"

enum { MODE_MAXIMALLY_RECONVERGES = 6023, OP_FMA = 4427, IMAGE_IS_STORAGE = 2 };

static void require_feature(spvl_module *m, const char *name, const spvl_inst *cause, const char *use)
{
    spvl_require(m, SPVL_REQUIRES_FEATURE, name, cause, use);
}

static void require_for_mode(spvl_module *m, const spvl_inst *inst)
{
    /* In the order of the modes from DenormPreserve on, each of which takes a width. */
    static const char *const float_controls[] = {"DenormPreserve", "DenormFlushToZero", "SignedZeroInfNanPreserve",
                                                 "RoundingModeRTE", "RoundingModeRTZ"};
    uint32_t mode = inst->args[1], control = mode - SpvExecutionModeDenormPreserve;
    if (control < SPVL_LENGTH(float_controls))
        spvl_require(m, SPVL_REQUIRES_PROPERTY,
                     spvl_format(&m->pass_arena, "shader%sFloat%u", float_controls[control], inst->args[2]), inst,
                     spvl_format(&m->pass_arena, "the %s execution mode", float_controls[control]));
    else if (mode == SpvExecutionModeLocalSizeId)
        require_feature(m, "maintenance4", inst, "the LocalSizeId execution mode");
    else if (mode == SpvExecutionModeSubgroupUniformControlFlowKHR)
        require_feature(m, "shaderSubgroupUniformControlFlow", inst,
                        "the SubgroupUniformControlFlowKHR execution mode");
    else if (mode == MODE_MAXIMALLY_RECONVERGES)
        require_feature(m, "shaderMaximalReconvergence", inst, "the MaximallyReconvergesKHR execution mode");
}

static void require_for_atomic(spvl_module *m, const spvl_inst *atomic)
{
    spvl_id pointer = spvl_arg_type(m, atomic, 0), type = spvl_accessed_type(m, atomic, 0);
    uint32_t width = spvl_width(m, type);
    bool is_float = spvl_is_float(m, type);
    if (!is_float && width != 64)
        return;
    SpvStorageClass storage = spvl_storage_class(m, pointer);
    const char *place = storage == SpvStorageClassWorkgroup ? "Shared"
                        : storage == SpvStorageClassImage   ? "Image"
                                                            : "Buffer";
    const char *operation = atomic->op == SpvOpAtomicFAddEXT                                       ? "Add"
                            : atomic->op == SpvOpAtomicFMinEXT || atomic->op == SpvOpAtomicFMaxEXT ? "MinMax"
                                                                                                   : "s";
    require_feature(
        m, spvl_format(&m->pass_arena, "shader%s%s%uAtomic%s", place, is_float ? "Float" : "Int", width, operation),
        atomic,
        spvl_format(&m->pass_arena, "an atomic operation on a %u-bit %s in %s memory", width,
                    is_float ? "float" : "integer", spvl_storage_class_name(storage)));
}

static bool is_extended_type(const spvl_module *m, spvl_id type)
{
    return spvl_is_int(m, type) ? spvl_width(m, type) != 32 : spvl_width(m, type) == 16;
}

static void require_for_subgroup_operation(spvl_module *m, const spvl_inst *inst)
{
    bool compares = inst->op == SpvOpGroupNonUniformAllEqual;
    if (is_extended_type(m, compares ? spvl_arg_type(m, inst, 1) : inst->type))
        require_feature(m, "shaderSubgroupExtendedTypes", inst, "a subgroup operation on an 8-, 16- or 64-bit type");
    if (spvl_is_dynamic_broadcast(m, inst))
        require_feature(m, "subgroupBroadcastDynamicId", inst, "a broadcast from an invocation chosen at run time");
}

static void require_for_instruction(spvl_module *m, const spvl_inst *inst)
{
    if (inst->op < SpvOpAtomicLoad)
        return;
    if (spvl_op_is_atomic((SpvOp)inst->op))
        require_for_atomic(m, inst);
    else if (inst->op >= SpvOpGroupNonUniformElect && inst->op <= SpvOpGroupNonUniformQuadSwap)
        require_for_subgroup_operation(m, inst);
    else if (inst->op == SpvOpTerminateInvocation)
        require_feature(m, "shaderTerminateInvocation", inst, "OpTerminateInvocation");
    else if (inst->op == SpvOpReadClockKHR)
        require_feature(m,
                        spvl_constant_equals(m, spvl_arg(m, inst, 0), SpvScopeDevice) ? "shaderDeviceClock"
                                                                                      : "shaderSubgroupClock",
                        inst, "OpReadClockKHR");
    else if (inst->op == OP_FMA)
        require_feature(m, spvl_format(&m->pass_arena, "shaderFmaFloat%u", spvl_width(m, inst->type)), inst,
                        "OpFmaKHR");
}

static bool may_require_for_instructions(const spvl_module *m)
{
    return spvl_may_have_atomics(m) || spvl_may_have_any(m, SpvOpGroupNonUniformElect, SpvOpGroupNonUniformQuadSwap) ||
           spvl_may_have(m, SpvOpTerminateInvocation) || spvl_may_have(m, SpvOpReadClockKHR) ||
           spvl_may_have(m, (SpvOp)OP_FMA);
}

static bool has_writable_member(const spvl_module *m, spvl_id block)
{
    uint32_t read_only = 0;
    SPVL_EACH_NOTE (note, m, block)
        read_only += note->op == SpvOpMemberDecorate && note->args[2] == SpvDecorationNonWritable;
    return read_only < spvl_member_count(m, block);
}

static bool is_writable_resource(const spvl_module *m, const spvl_inst *variable)
{
    if (variable->op != SpvOpVariable || spvl_find_decoration(m, variable->id, SpvDecorationNonWritable))
        return false;
    const spvl_inst *type = spvl_def(m, spvl_pointee(m, variable->type));
    if (spvl_is_array(m, type->id))
        type = spvl_arg_def(m, type, 0);
    if (type->op == SpvOpTypeImage)
        return type->args[5] == IMAGE_IS_STORAGE && type->args[1] != SpvDimSubpassData;
    bool is_buffer = variable->args[0] == SpvStorageClassStorageBuffer ||
                     spvl_find_decoration(m, type->id, SpvDecorationBufferBlock);
    return is_buffer && has_writable_member(m, type->id);
}

/* Vulkan goes by whether a resource is declared writable, not by whether it is written. */
static void require_for_writable_resources(spvl_module *m, const spvl_call_graph *graph, const spvl_inst *entry_point)
{
    const char *feature = entry_point->args[0] == SpvExecutionModelFragment ? "fragmentStoresAndAtomics"
                                                                            : "vertexPipelineStoresAndAtomics";
    spvl_functions tree = spvl_call_tree(m, graph, spvl_entry_function(m, entry_point));
    SPVL_EACH (f, tree)
        SPVL_EACH_IN_FUNCTION (inst, tree.at[f])
            SPVL_EACH_ID_OPERAND (i, inst)
                if (is_writable_resource(m, spvl_arg_def(m, inst, i)) && !spvl_is_debug_inst(m, inst))
                    require_feature(m, feature, inst, "a writable buffer or image in a graphics stage");
}

static void require_for_stages(spvl_module *m)
{
    spvl_call_graph graph = {0};
    SPVL_EACH_IN_LIST (entry_point, &m->sections[SPVL_ENTRY_POINTS]) {
        uint32_t model = entry_point->args[0];
        if (model == SpvExecutionModelMeshEXT || model == SpvExecutionModelMeshNV)
            require_feature(m, "meshShader", entry_point, "a mesh shader");
        if (model == SpvExecutionModelTaskEXT || model == SpvExecutionModelTaskNV)
            require_feature(m, "taskShader", entry_point, "a task shader");
        if (model > SpvExecutionModelFragment)
            continue;
        if (!graph.nodes)
            graph = spvl_build_call_graph(m);
        require_for_writable_resources(m, &graph, entry_point);
    }
}

void spvl_require_code_features(spvl_module *m)
{
    SPVL_EACH_IN_LIST (mode, &m->sections[SPVL_EXECUTION_MODES])
        require_for_mode(m, mode);
    SPVL_EACH_IN_LIST (global, &m->sections[SPVL_GLOBALS])
        if (global->op == SpvOpVariable && global->args[0] == SpvStorageClassWorkgroup && global->count > 1)
            require_feature(m, "shaderZeroInitializeWorkgroupMemory", global,
                            "a Workgroup variable with an initializer");
    if (may_require_for_instructions(m))
        SPVL_EACH_IN_MODULE (inst, m)
            require_for_instruction(m, inst);
    require_for_stages(m);
}
