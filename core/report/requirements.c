#include "core/report/requirements.h"

#include "core/ir/opcodes.h"
#include "core/report/input_view.h"
#include "core/report/report.h"
#include "core/report/site.h"
#include "core/report/spirv_names.h"

/* Capabilities that are newer than the oldest SPIRV-Headers that we build with. */
enum {
    UNTYPED_POINTERS = 4473,
    QUAD_CONTROL = 5087,
    EXPECT_ASSUME = 5629,
    COOPERATIVE_MATRIX = 6022,
    FLOAT_CONTROLS_2 = 6029
};

/* From the capability table in the Vulkan specification. A capability also has rows for those that it implies. */
static const struct {
    uint32_t capability;
    const char *feature, *use;
} features[] = {
    {SpvCapabilityInt8, "shaderInt8", "8-bit integers"},
    {SpvCapabilityInt16, "shaderInt16", "16-bit integers"},
    {SpvCapabilityInt64, "shaderInt64", "64-bit integers"},
    {SpvCapabilityInt64Atomics, "shaderInt64", "64-bit integers"},
    {SpvCapabilityFloat16, "shaderFloat16", "16-bit floats"},
    {SpvCapabilityFloat64, "shaderFloat64", "64-bit floats"},
    {SpvCapabilityVariablePointersStorageBuffer, "variablePointersStorageBuffer",
     "a pointer that is computed at run time, within one buffer"},
    {SpvCapabilityVariablePointers, "variablePointers",
     "a pointer that is chosen at run time among buffers or in Workgroup memory"},
    {SpvCapabilityVariablePointers, "variablePointersStorageBuffer", "variablePointers, which depends on this"},
    {SpvCapabilityPhysicalStorageBufferAddresses, "bufferDeviceAddress", "device addresses"},
    {SpvCapabilityStorageBuffer8BitAccess, "storageBuffer8BitAccess", "8-bit values in a storage buffer"},
    {SpvCapabilityUniformAndStorageBuffer8BitAccess, "uniformAndStorageBuffer8BitAccess",
     "8-bit values in a uniform buffer"},
    {SpvCapabilityStoragePushConstant8, "storagePushConstant8", "8-bit push constants"},
    {SpvCapabilityStorageBuffer16BitAccess, "storageBuffer16BitAccess", "16-bit values in a storage buffer"},
    {SpvCapabilityUniformAndStorageBuffer16BitAccess, "uniformAndStorageBuffer16BitAccess",
     "16-bit values in a uniform buffer"},
    {SpvCapabilityStoragePushConstant16, "storagePushConstant16", "16-bit push constants"},
    {SpvCapabilityStorageInputOutput16, "storageInputOutput16", "16-bit inputs or outputs"},
    {SpvCapabilityWorkgroupMemoryExplicitLayoutKHR, "workgroupMemoryExplicitLayout", NULL},
    {SpvCapabilityWorkgroupMemoryExplicitLayout8BitAccessKHR, "workgroupMemoryExplicitLayout", NULL},
    {SpvCapabilityWorkgroupMemoryExplicitLayout8BitAccessKHR, "workgroupMemoryExplicitLayout8BitAccess", NULL},
    {SpvCapabilityWorkgroupMemoryExplicitLayout16BitAccessKHR, "workgroupMemoryExplicitLayout", NULL},
    {SpvCapabilityWorkgroupMemoryExplicitLayout16BitAccessKHR, "workgroupMemoryExplicitLayout16BitAccess", NULL},
    {SpvCapabilityVulkanMemoryModel, "vulkanMemoryModel", NULL},
    {SpvCapabilityVulkanMemoryModelDeviceScope, "vulkanMemoryModelDeviceScope", NULL},
    {SpvCapabilityStorageImageReadWithoutFormat, "shaderStorageImageReadWithoutFormat",
     "a read of a storage image that has no declared format"},
    {SpvCapabilityStorageImageWriteWithoutFormat, "shaderStorageImageWriteWithoutFormat",
     "a write to a storage image that has no declared format"},
    {SpvCapabilityInt64ImageEXT, "shaderImageInt64Atomics", NULL},
    {SpvCapabilityGeometry, "geometryShader", NULL},
    {SpvCapabilityGeometryPointSize, "geometryShader", NULL},
    {SpvCapabilityGeometryPointSize, "shaderTessellationAndGeometryPointSize", NULL},
    {SpvCapabilityGeometryStreams, "geometryShader", NULL},
    {SpvCapabilityGeometryStreams, "geometryStreams", NULL},
    {SpvCapabilityTessellation, "tessellationShader", NULL},
    {SpvCapabilityTessellationPointSize, "tessellationShader", NULL},
    {SpvCapabilityTessellationPointSize, "shaderTessellationAndGeometryPointSize", NULL},
    {SpvCapabilityImageGatherExtended, "shaderImageGatherExtended", NULL},
    {SpvCapabilityStorageImageMultisample, "shaderStorageImageMultisample", NULL},
    {SpvCapabilityImageMSArray, "shaderStorageImageMultisample", NULL},
    {SpvCapabilityUniformBufferArrayDynamicIndexing, "shaderUniformBufferArrayDynamicIndexing", NULL},
    {SpvCapabilitySampledImageArrayDynamicIndexing, "shaderSampledImageArrayDynamicIndexing", NULL},
    {SpvCapabilityStorageBufferArrayDynamicIndexing, "shaderStorageBufferArrayDynamicIndexing", NULL},
    {SpvCapabilityStorageImageArrayDynamicIndexing, "shaderStorageImageArrayDynamicIndexing", NULL},
    {SpvCapabilityInputAttachmentArrayDynamicIndexing, "shaderInputAttachmentArrayDynamicIndexing", NULL},
    {SpvCapabilityUniformTexelBufferArrayDynamicIndexing, "shaderUniformTexelBufferArrayDynamicIndexing", NULL},
    {SpvCapabilityStorageTexelBufferArrayDynamicIndexing, "shaderStorageTexelBufferArrayDynamicIndexing", NULL},
    {SpvCapabilityUniformBufferArrayNonUniformIndexing, "shaderUniformBufferArrayNonUniformIndexing", NULL},
    {SpvCapabilitySampledImageArrayNonUniformIndexing, "shaderSampledImageArrayNonUniformIndexing", NULL},
    {SpvCapabilityStorageBufferArrayNonUniformIndexing, "shaderStorageBufferArrayNonUniformIndexing", NULL},
    {SpvCapabilityStorageImageArrayNonUniformIndexing, "shaderStorageImageArrayNonUniformIndexing", NULL},
    {SpvCapabilityInputAttachmentArrayNonUniformIndexing, "shaderInputAttachmentArrayNonUniformIndexing", NULL},
    {SpvCapabilityUniformTexelBufferArrayNonUniformIndexing, "shaderUniformTexelBufferArrayNonUniformIndexing", NULL},
    {SpvCapabilityStorageTexelBufferArrayNonUniformIndexing, "shaderStorageTexelBufferArrayNonUniformIndexing", NULL},
    {SpvCapabilityRuntimeDescriptorArray, "runtimeDescriptorArray", NULL},
    {SpvCapabilityClipDistance, "shaderClipDistance", NULL},
    {SpvCapabilityCullDistance, "shaderCullDistance", NULL},
    {SpvCapabilityImageCubeArray, "imageCubeArray", NULL},
    {SpvCapabilitySampledCubeArray, "imageCubeArray", NULL},
    {SpvCapabilitySampleRateShading, "sampleRateShading", NULL},
    {SpvCapabilityInterpolationFunction, "sampleRateShading", NULL},
    {SpvCapabilitySparseResidency, "shaderResourceResidency", NULL},
    {SpvCapabilityMinLod, "shaderResourceMinLod", NULL},
    {SpvCapabilityMultiViewport, "multiViewport", NULL},
    {SpvCapabilityDrawParameters, "shaderDrawParameters", NULL},
    {SpvCapabilityMultiView, "multiview", NULL},
    {SpvCapabilityShaderViewportIndex, "shaderOutputViewportIndex", NULL},
    {SpvCapabilityShaderLayer, "shaderOutputLayer", NULL},
    {SpvCapabilityTransformFeedback, "transformFeedback", NULL},
    {SpvCapabilityDemoteToHelperInvocation, "shaderDemoteToHelperInvocation", NULL},
    {SpvCapabilityDotProduct, "shaderIntegerDotProduct", NULL},
    {SpvCapabilityDotProductInputAll, "shaderIntegerDotProduct", NULL},
    {SpvCapabilityDotProductInput4x8Bit, "shaderIntegerDotProduct", NULL},
    {SpvCapabilityDotProductInput4x8BitPacked, "shaderIntegerDotProduct", NULL},
    {SpvCapabilityGroupNonUniformRotateKHR, "shaderSubgroupRotate", NULL},
    {SpvCapabilityRayTracingKHR, "rayTracingPipeline", NULL},
    {SpvCapabilityRayQueryKHR, "rayQuery", NULL},
    {SpvCapabilityRayTraversalPrimitiveCullingKHR, "rayTraversalPrimitiveCulling", NULL},
    {SpvCapabilityRayCullMaskKHR, "rayTracingMaintenance1", NULL},
    {SpvCapabilityRayTracingMotionBlurNV, "rayTracingMotionBlur", NULL},
    {SpvCapabilityFragmentBarycentricKHR, "fragmentShaderBarycentric", NULL},
    {SpvCapabilityFragmentDensityEXT, "fragmentDensityMap", NULL},
    {SpvCapabilityFragmentShadingRateKHR, "pipelineFragmentShadingRate", NULL},
    {SpvCapabilityFragmentShaderSampleInterlockEXT, "fragmentShaderSampleInterlock", NULL},
    {SpvCapabilityFragmentShaderPixelInterlockEXT, "fragmentShaderPixelInterlock", NULL},
    {SpvCapabilityFragmentShaderShadingRateInterlockEXT, "fragmentShaderShadingRateInterlock", NULL},
    {SpvCapabilityComputeDerivativeGroupQuadsNV, "computeDerivativeGroupQuads", NULL},
    {SpvCapabilityComputeDerivativeGroupLinearNV, "computeDerivativeGroupLinear", NULL},
    {SpvCapabilityImageFootprintNV, "imageFootprint", NULL},
    {SpvCapabilityCooperativeMatrixNV, "cooperativeMatrix", NULL},
    {SpvCapabilityIntegerFunctions2INTEL, "shaderIntegerFunctions2", NULL},
    {SpvCapabilityShaderSMBuiltinsNV, "shaderSMBuiltins", NULL},
    {SpvCapabilityCoreBuiltinsARM, "shaderCoreBuiltins", NULL},
    {UNTYPED_POINTERS, "shaderUntypedPointers", NULL},
    {QUAD_CONTROL, "shaderQuadControl", NULL},
    {EXPECT_ASSUME, "shaderExpectAssume", NULL},
    {COOPERATIVE_MATRIX, "cooperativeMatrix", NULL},
    {FLOAT_CONTROLS_2, "shaderFloatControls2", NULL},
};

/* In the order of the capabilities from GroupNonUniform on. */
static const char *const subgroup_operations[] = {
    "BASIC", "VOTE", "ARITHMETIC", "BALLOT", "SHUFFLE", "SHUFFLE_RELATIVE", "CLUSTERED", "QUAD",
};

void spvl_require(spvl_module *m, spvl_requirement_kind kind, const char *name, const spvl_inst *cause, const char *use)
{
    spvl_report *report = m->report;
    SPVL_EACH (i, report->requirements)
        if (report->requirements.at[i].kind == kind && strcmp(report->requirements.at[i].name, name) == 0)
            return;
    spvl_requirement requirement = {.kind = kind,
                                    .name = spvl_format(&report->arena, "%s", name),
                                    .reason = use ? spvl_format(&report->arena, "the module uses %s", use) : NULL,
                                    .site = spvl_site_of(m, use ? cause : NULL)};
    SPVL_PUSH(&report->arena, report->requirements, requirement);
}

/* Vulkan 1.3 asks this of each image format instead of the device. */
static bool is_left_to_formats(const spvl_module *m, uint32_t capability)
{
    return m->options->target->newest_spirv >= SPVL_SPIRV(1, 6) &&
           (capability == SpvCapabilityStorageImageReadWithoutFormat ||
            capability == SpvCapabilityStorageImageWriteWithoutFormat);
}

/* The passes choose a pointer anew at each access, but what the user can change is the input's own choice. */
static uint32_t cause_of(spvl_module *m, const spvl_inst *declaration)
{
    if (declaration->args[0] != SpvCapabilityVariablePointers)
        return declaration->origin;
    spvl_input_inst access = spvl_input_at(m, declaration->origin);
    bool is_access = access.op == SpvOpLoad || access.op == SpvOpStore || spvl_op_is_atomic(access.op);
    spvl_input_inst root = spvl_input_root(m, is_access ? access.args[0] : 0);
    return root.op == SpvOpPhi || root.op == SpvOpSelect || root.op == SpvOpFunctionCall ? root.origin
                                                                                         : declaration->origin;
}

static void require_capability(spvl_module *m, const spvl_inst *declaration)
{
    uint32_t capability = declaration->args[0], subgroup = capability - SpvCapabilityGroupNonUniform;
    const char *name = spvl_capability_name((SpvCapability)capability);
    const char *use = spvl_format(&m->pass_arena, "the %s capability", name);
    spvl_require(m, SPVL_REQUIRES_CAPABILITY, name, declaration, NULL);
    for (size_t i = 0; i < SPVL_LENGTH(features); i++)
        if (features[i].capability == capability && !is_left_to_formats(m, capability))
            spvl_require(m, SPVL_REQUIRES_FEATURE, features[i].feature, SPVL_AT_ORIGIN(cause_of(m, declaration)),
                         features[i].use ? features[i].use : use);
    if (subgroup < SPVL_LENGTH(subgroup_operations))
        spvl_require(m, SPVL_REQUIRES_PROPERTY,
                     spvl_format(&m->pass_arena, "VK_SUBGROUP_FEATURE_%s_BIT", subgroup_operations[subgroup]),
                     declaration, use);
}

void spvl_list_requirements(spvl_module *m)
{
    SPVL_EACH_IN_LIST (capability, &m->sections[SPVL_CAPABILITIES])
        require_capability(m, capability);
    SPVL_EACH_IN_LIST (extension, &m->sections[SPVL_EXTENSIONS])
        spvl_require(m, SPVL_REQUIRES_EXTENSION, spvl_string_arg(extension, 0), extension, NULL);
    /* Vulkan's features say nothing about a module that chosen passes have left a kernel. */
    if (spvl_is_kernel(m))
        return;
    spvl_require_code_features(m);
    spvl_require_layout_features(m);
}
