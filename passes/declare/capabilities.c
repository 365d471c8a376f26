#include "passes/declare/declare.h"

#include "core/analysis/rules.h"
#include "core/ir/header.h"
#include "core/ir/layout.h"
#include "core/ir/notes.h"
#include "core/ir/opcodes.h"
#include "core/ir/types.h"
#include "passes/passes.h"

typedef struct number_kind {
    SpvOp op;
    uint32_t width;
    SpvCapability capability;
} number_kind;

static const number_kind number_kinds[] = {
    {SpvOpTypeInt, 8, SpvCapabilityInt8},       {SpvOpTypeInt, 16, SpvCapabilityInt16},
    {SpvOpTypeInt, 64, SpvCapabilityInt64},     {SpvOpTypeFloat, 16, SpvCapabilityFloat16},
    {SpvOpTypeFloat, 64, SpvCapabilityFloat64},
};

/* For each number kind, the first instruction that shows it to be needed. */
typedef struct needs {
    const spvl_inst *declared[SPVL_LENGTH(number_kinds)], *computed[SPVL_LENGTH(number_kinds)];
    bool may_show_in_code; /* Only with those kinds of number, or with an array of descriptors. */
} needs;

static void note_kind(const spvl_module *m, const spvl_inst **first, spvl_id type, const spvl_inst *cause)
{
    const spvl_inst *scalar = spvl_def(m, spvl_scalar_type(m, type));
    if ((scalar->op != SpvOpTypeInt && scalar->op != SpvOpTypeFloat) || scalar->args[0] == 32)
        return;
    for (size_t i = 0; i < SPVL_LENGTH(number_kinds); i++)
        if (!first[i] && number_kinds[i].op == scalar->op && number_kinds[i].width == scalar->args[0])
            first[i] = cause;
}

static void add_storage_capabilities(spvl_module *m, const spvl_inst *pointer)
{
    SpvStorageClass storage = spvl_storage_class(m, pointer->type);
    spvl_id type = spvl_pointee(m, pointer->type);
    if (storage != SpvStorageClassStorageBuffer && storage != SpvStorageClassPhysicalStorageBuffer &&
        !(storage == SpvStorageClassUniform && spvl_find_decoration(m, type, SpvDecorationBufferBlock)))
        return;
    if (spvl_holds(m, type, SPVL_HOLDS_8_BITS) &&
        !spvl_has_capability(m, SpvCapabilityUniformAndStorageBuffer8BitAccess)) {
        spvl_add_capability(m,
                            storage == SpvStorageClassUniform ? SpvCapabilityUniformAndStorageBuffer8BitAccess
                                                              : SpvCapabilityStorageBuffer8BitAccess,
                            pointer);
    }
    if (spvl_holds(m, type, SPVL_HOLDS_16_BITS) &&
        !spvl_has_capability(m, SpvCapabilityUniformAndStorageBuffer16BitAccess))
        spvl_add_capability(m, SpvCapabilityStorageBuffer16BitAccess, pointer);
}

static SpvCapability non_uniform_capability(const spvl_module *m, const spvl_inst *variable)
{
    spvl_id element = spvl_member_type(m, spvl_pointee(m, variable->type), 0);
    const spvl_inst *image = spvl_def(m, element);
    image = image->op == SpvOpTypeSampledImage ? spvl_arg_def(m, image, 0) : image;
    if (variable->args[0] != SpvStorageClassUniformConstant)
        return variable->args[0] == SpvStorageClassUniform && spvl_find_decoration(m, element, SpvDecorationBlock)
                   ? SpvCapabilityUniformBufferArrayNonUniformIndexing
                   : SpvCapabilityStorageBufferArrayNonUniformIndexing;
    bool is_storage = image->op == SpvOpTypeImage && image->args[5] == 2;
    if (image->op == SpvOpTypeImage && image->args[1] == SpvDimBuffer)
        return is_storage ? SpvCapabilityStorageTexelBufferArrayNonUniformIndexing
                          : SpvCapabilityUniformTexelBufferArrayNonUniformIndexing;
    return is_storage ? SpvCapabilityStorageImageArrayNonUniformIndexing
                      : SpvCapabilitySampledImageArrayNonUniformIndexing;
}

static bool is_descriptor_array(const spvl_module *m, const spvl_inst *inst)
{
    return inst->op == SpvOpVariable && spvl_is_array(m, spvl_pointee(m, inst->type)) &&
           spvl_find_decoration(m, inst->id, SpvDecorationBinding);
}

static void add_indexing_capability(spvl_module *m, const spvl_inst *chain)
{
    const spvl_inst *variable = spvl_arg_def(m, chain, 0);
    if (chain->id < m->input_bound || !is_descriptor_array(m, variable) ||
        !spvl_find_decoration(m, chain->id, SpvDecorationNonUniform))
        return;
    spvl_add_capability(m, SpvCapabilityShaderNonUniform, chain);
    spvl_add_capability(m, non_uniform_capability(m, variable), chain);
}

/* A storage capability by itself lets a narrow number be loaded, stored and converted. */
static bool only_moves(SpvOp op)
{
    return op == SpvOpLoad || op == SpvOpCopyObject || op == SpvOpUConvert || op == SpvOpSConvert ||
           op == SpvOpFConvert;
}

static void survey_instruction(spvl_module *m, needs *n, const spvl_inst *inst)
{
    if (!only_moves((SpvOp)inst->op))
        note_kind(m, n->computed, inst->type, inst);
    if (inst->op == SpvOpBitcast)
        note_kind(m, n->computed, spvl_arg_type(m, inst, 0), inst);
    if (inst->op == SpvOpVariable || (inst->op == SpvOpConvertUToPtr && spvl_is_pointer(m, inst->type)))
        add_storage_capabilities(m, inst);
    if (inst->op == SpvOpAccessChain)
        add_indexing_capability(m, inst);
    if (spvl_op_is_atomic((SpvOp)inst->op) && spvl_is_int(m, spvl_accessed_type(m, inst, 0)) &&
        spvl_width(m, spvl_accessed_type(m, inst, 0)) == 64)
        spvl_add_capability(m, SpvCapabilityInt64Atomics, inst);
}

static void survey_global(spvl_module *m, needs *n, const spvl_inst *global)
{
    if (global->op == SpvOpTypeInt || global->op == SpvOpTypeFloat) {
        note_kind(m, n->declared, global->id, global);
        n->may_show_in_code |= global->args[0] != 32;
    }
    n->may_show_in_code |= is_descriptor_array(m, global);
    if (global->op != SpvOpTypePointer)
        survey_instruction(m, n, global);
    else if (global->args[0] == SpvStorageClassStorageBuffer)
        spvl_add_extension_before(m, "SPV_KHR_storage_buffer_storage_class", SPVL_SPIRV(1, 3));
    else if (global->args[0] == SpvStorageClassPhysicalStorageBuffer)
        m->addressing = SpvAddressingModelPhysicalStorageBuffer64;
}

/* Declaring a type is enough to need its capability, unless the input got by with a storage capability. */
static void declare_numbers(spvl_module *m, const needs *n, bool is_storage_only_possible)
{
    for (size_t i = 0; i < SPVL_LENGTH(number_kinds); i++) {
        SpvCapability capability = number_kinds[i].capability;
        bool is_needed = n->declared[i] && (n->computed[i] || number_kinds[i].width == 64 ||
                                            !is_storage_only_possible || spvl_has_capability(m, capability));
        spvl_remove_capability(m, capability);
        if (is_needed)
            spvl_add_capability(m, capability, n->computed[i] ? n->computed[i] : n->declared[i]);
    }
}

static bool has_narrow_storage(const spvl_module *m)
{
    SPVL_EACH_IN_LIST (inst, &m->sections[SPVL_CAPABILITIES])
        if ((inst->args[0] >= SpvCapabilityStorageBuffer16BitAccess &&
             inst->args[0] <= SpvCapabilityStorageInputOutput16) ||
            (inst->args[0] >= SpvCapabilityStorageBuffer8BitAccess &&
             inst->args[0] <= SpvCapabilityStoragePushConstant8))
            return true;
    return false;
}

void spvl_declare_number_types(spvl_module *m)
{
    needs n = {0};
    SPVL_EACH_IN_LIST (global, &m->sections[SPVL_GLOBALS])
        if (global->id >= m->input_bound)
            note_kind(m, n.declared, global->id, global);
    for (size_t i = 0; i < SPVL_LENGTH(number_kinds); i++)
        if (n.declared[i])
            spvl_add_capability(m, number_kinds[i].capability, n.declared[i]);
}

static void remove_foreign_declarations(spvl_module *m)
{
    SPVL_EACH_IN_LIST (inst, &m->sections[SPVL_CAPABILITIES])
        if (!spvl_vulkan_has_capability(m, (SpvCapability)inst->args[0]))
            spvl_remove(inst);
    SPVL_EACH_IN_LIST (inst, &m->sections[SPVL_EXTENSIONS])
        if (!spvl_vulkan_has_extension(spvl_string_arg(inst, 0)))
            spvl_remove(inst);
}

static bool terminates_invocation(const spvl_module *m)
{
    if (spvl_may_have(m, SpvOpTerminateInvocation))
        SPVL_EACH_FUNCTION (f, m)
            SPVL_EACH_BLOCK (block, f)
                if (spvl_terminator(block)->op == SpvOpTerminateInvocation)
                    return true;
    return false;
}

/* A module for an older target must name the extensions that later versions of SPIR-V took in. */
static void add_extensions(spvl_module *m)
{
    static const struct {
        SpvCapability first, last;
        const char *extension;
        uint32_t core_version;
    } extensions[] = {
        {SpvCapabilityDrawParameters, SpvCapabilityDrawParameters, "SPV_KHR_shader_draw_parameters", SPVL_SPIRV(1, 3)},
        {SpvCapabilityStorageBuffer16BitAccess, SpvCapabilityStorageInputOutput16, "SPV_KHR_16bit_storage",
         SPVL_SPIRV(1, 3)},
        {SpvCapabilityDeviceGroup, SpvCapabilityDeviceGroup, "SPV_KHR_device_group", SPVL_SPIRV(1, 3)},
        {SpvCapabilityMultiView, SpvCapabilityMultiView, "SPV_KHR_multiview", SPVL_SPIRV(1, 3)},
        {SpvCapabilityDenormPreserve, SpvCapabilityRoundingModeRTZ, "SPV_KHR_float_controls", SPVL_SPIRV(1, 4)},
        {SpvCapabilityStorageBuffer8BitAccess, SpvCapabilityStoragePushConstant8, "SPV_KHR_8bit_storage",
         SPVL_SPIRV(1, 5)},
        {SpvCapabilityShaderNonUniform, SpvCapabilityStorageTexelBufferArrayNonUniformIndexing,
         "SPV_EXT_descriptor_indexing", SPVL_SPIRV(1, 5)},
        {SpvCapabilityVulkanMemoryModel, SpvCapabilityVulkanMemoryModelDeviceScope, "SPV_KHR_vulkan_memory_model",
         SPVL_SPIRV(1, 5)},
        {SpvCapabilityPhysicalStorageBufferAddresses, SpvCapabilityPhysicalStorageBufferAddresses,
         "SPV_KHR_physical_storage_buffer", SPVL_SPIRV(1, 5)},
        {SpvCapabilityDemoteToHelperInvocation, SpvCapabilityDemoteToHelperInvocation,
         "SPV_EXT_demote_to_helper_invocation", SPVL_SPIRV(1, 6)},
        {SpvCapabilityDotProductInputAll, SpvCapabilityDotProduct, "SPV_KHR_integer_dot_product", SPVL_SPIRV(1, 6)},
    };
    SPVL_EACH_IN_LIST (inst, &m->sections[SPVL_CAPABILITIES])
        for (size_t i = 0; i < SPVL_LENGTH(extensions); i++)
            if (inst->args[0] >= (uint32_t)extensions[i].first && inst->args[0] <= (uint32_t)extensions[i].last)
                spvl_add_extension_before(m, extensions[i].extension, extensions[i].core_version);
    SPVL_EACH_IN_LIST (import, &m->sections[SPVL_IMPORTS])
        if (strstr(spvl_string_arg(import, 0), "NonSemantic."))
            spvl_add_extension_before(m, "SPV_KHR_non_semantic_info", SPVL_SPIRV(1, 6));
    if (terminates_invocation(m))
        spvl_add_extension_before(m, "SPV_KHR_terminate_invocation", SPVL_SPIRV(1, 6));
}

void spvl_derive_capabilities(spvl_module *m)
{
    needs n = {0};
    bool had_narrow_storage = has_narrow_storage(m);
    remove_foreign_declarations(m);
    if (m->addressing != SpvAddressingModelPhysicalStorageBuffer64)
        m->addressing = SpvAddressingModelLogical;
    SPVL_EACH_IN_LIST (global, &m->sections[SPVL_GLOBALS])
        survey_global(m, &n, global);
    if (n.may_show_in_code)
        SPVL_EACH_IN_MODULE (inst, m)
            survey_instruction(m, &n, inst);
    declare_numbers(m, &n, had_narrow_storage);
    if (m->addressing == SpvAddressingModelPhysicalStorageBuffer64)
        spvl_add_capability(m, SpvCapabilityPhysicalStorageBufferAddresses, NULL);
    add_extensions(m);
}
