#include "tests/vkrun.h"

#include <stdbool.h>
#include <string.h>

VkDevice device;
VkQueue queue;
VkCommandPool commands;
static VkPhysicalDevice gpu;

static VkPhysicalDeviceVulkan13Features v13 = {S(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES)};
static VkPhysicalDeviceVulkan12Features v12 = {S(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), .pNext = &v13};
static VkPhysicalDeviceVulkan11Features v11 = {S(PHYSICAL_DEVICE_VULKAN_1_1_FEATURES), .pNext = &v12};
static VkPhysicalDeviceFeatures2 v10 = {S(PHYSICAL_DEVICE_FEATURES_2), .pNext = &v11};

// clang-format off
#define FEATURE(group, name) {#name, &(group).name}
// clang-format on

/* Those that a compute shader can need. */
static const struct {
    const char *name;
    VkBool32 *is_on;
} FEATURES[] = {
    FEATURE(v10.features, shaderInt16),
    FEATURE(v10.features, shaderInt64),
    FEATURE(v10.features, shaderFloat64),
    FEATURE(v10.features, shaderStorageImageReadWithoutFormat),
    FEATURE(v10.features, shaderStorageImageWriteWithoutFormat),
    FEATURE(v10.features, shaderStorageBufferArrayDynamicIndexing),
    FEATURE(v11, storageBuffer16BitAccess),
    FEATURE(v11, uniformAndStorageBuffer16BitAccess),
    FEATURE(v11, storagePushConstant16),
    FEATURE(v11, variablePointers),
    FEATURE(v11, variablePointersStorageBuffer),
    FEATURE(v12, storageBuffer8BitAccess),
    FEATURE(v12, uniformAndStorageBuffer8BitAccess),
    FEATURE(v12, storagePushConstant8),
    FEATURE(v12, shaderBufferInt64Atomics),
    FEATURE(v12, shaderSharedInt64Atomics),
    FEATURE(v12, shaderFloat16),
    FEATURE(v12, shaderInt8),
    FEATURE(v12, scalarBlockLayout),
    FEATURE(v12, uniformBufferStandardLayout),
    FEATURE(v12, shaderSubgroupExtendedTypes),
    FEATURE(v12, subgroupBroadcastDynamicId),
    FEATURE(v12, bufferDeviceAddress),
    FEATURE(v12, vulkanMemoryModel),
    FEATURE(v12, vulkanMemoryModelDeviceScope),
    FEATURE(v13, maintenance4),
    FEATURE(v13, shaderZeroInitializeWorkgroupMemory),
    FEATURE(v13, shaderIntegerDotProduct),
};

static void enable(const char *name)
{
    for (size_t i = 0; i < sizeof FEATURES / sizeof *FEATURES; i++) {
        if (strcmp(FEATURES[i].name, name) == 0) {
            *FEATURES[i].is_on = VK_TRUE;
            return;
        }
    }
    fprintf(stderr, "vkrun: unknown feature %s\n", name);
    exit(1);
}

static VkBool32 complain(VkDebugUtilsMessageSeverityFlagBitsEXT severity, VkDebugUtilsMessageTypeFlagsEXT types,
                         const VkDebugUtilsMessengerCallbackDataEXT *data, void *user)
{
    (void)severity, (void)types, (void)user;
    const char *after_objects = strrchr(data->pMessage, '|');
    fprintf(stderr, "vkrun: validation:%s\n", after_objects ? after_objects + 1 : data->pMessage);
    _Exit(1);
}

static VkInstance create_instance(bool validates)
{
    VkApplicationInfo app = {S(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo info = {S(INSTANCE_CREATE_INFO),
                                 .pApplicationInfo = &app,
                                 .enabledLayerCount = validates,
                                 .ppEnabledLayerNames = &(const char *){"VK_LAYER_KHRONOS_validation"},
                                 .enabledExtensionCount = validates,
                                 .ppEnabledExtensionNames = &(const char *){VK_EXT_DEBUG_UTILS_EXTENSION_NAME}};
    VkInstance instance;
    CHECK(vkCreateInstance(&info, NULL, &instance));
    if (!validates)
        return instance;
    VkDebugUtilsMessengerCreateInfoEXT listener = {
        S(DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT), .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT, .pfnUserCallback = complain};
    PFN_vkCreateDebugUtilsMessengerEXT listen =
        (PFN_vkCreateDebugUtilsMessengerEXT)vkGetInstanceProcAddr(instance, "vkCreateDebugUtilsMessengerEXT");
    CHECK(listen(instance, &listener, NULL, &(VkDebugUtilsMessengerEXT){0}));
    return instance;
}

void open_device(char **only)
{
    /* The layer's cache would let a module that passed once pass again with fewer features. */
    setenv("VK_LAYER_DISABLES", "VK_VALIDATION_FEATURE_DISABLE_SHADER_VALIDATION_CACHE_EXT", 1);
    uint32_t one = 1;
    if (vkEnumeratePhysicalDevices(create_instance(only), &one, &gpu) < 0 || one == 0)
        CHECK(VK_ERROR_INITIALIZATION_FAILED);
    if (!only)
        vkGetPhysicalDeviceFeatures2(gpu, &v10);
    v10.features.robustBufferAccess = VK_FALSE;
    for (; only && *only; only++)
        enable(*only);

    VkDeviceQueueCreateInfo queue_info = {S(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1,
                                          .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {S(DEVICE_CREATE_INFO), .pNext = &v10, .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue_info};
    CHECK(vkCreateDevice(gpu, &info, NULL, &device));
    vkGetDeviceQueue(device, 0, 0, &queue);
    CHECK(vkCreateCommandPool(device, &(VkCommandPoolCreateInfo){S(COMMAND_POOL_CREATE_INFO)}, NULL, &commands));
}

static VkDeviceMemory allocate(VkMemoryRequirements needs)
{
    const VkMemoryPropertyFlags wanted = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    VkPhysicalDeviceMemoryProperties kinds;
    vkGetPhysicalDeviceMemoryProperties(gpu, &kinds);
    uint32_t type = 0;
    while (!(needs.memoryTypeBits >> type & 1) || (kinds.memoryTypes[type].propertyFlags & wanted) != wanted)
        type++;
    VkMemoryAllocateFlagsInfo flags = {S(MEMORY_ALLOCATE_FLAGS_INFO),
                                       .flags = v12.bufferDeviceAddress ? VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT : 0};
    VkMemoryAllocateInfo info = {S(MEMORY_ALLOCATE_INFO), .pNext = &flags, .allocationSize = needs.size,
                                 .memoryTypeIndex = type};
    VkDeviceMemory memory;
    CHECK(vkAllocateMemory(device, &info, NULL, &memory));
    return memory;
}

void create_buffer(Resource *r)
{
    VkBufferUsageFlags usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                               VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT |
                               VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                               (v12.bufferDeviceAddress ? VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT : 0);
    CHECK(vkCreateBuffer(device, &(VkBufferCreateInfo){S(BUFFER_CREATE_INFO), .size = r->size, .usage = usage}, NULL,
                         &r->buffer));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, r->buffer, &needs);
    r->memory = allocate(needs);
    CHECK(vkBindBufferMemory(device, r->buffer, r->memory, 0));
    CHECK(vkMapMemory(device, r->memory, 0, VK_WHOLE_SIZE, 0, (void **)&r->bytes));
}

static VkImageSubresourceRange all_of(const Resource *r)
{
    return (VkImageSubresourceRange){VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, r->layers};
}

void create_image(Resource *r, VkImageViewType view, VkFormat format)
{
    if (r->type >= VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER) {
        VkBufferViewCreateInfo info = {S(BUFFER_VIEW_CREATE_INFO), .buffer = r->buffer, .format = format,
                                       .range = VK_WHOLE_SIZE};
        CHECK(vkCreateBufferView(device, &info, NULL, &r->texels));
        return;
    }
    VkImageUsageFlags usage =
        r->type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE ? VK_IMAGE_USAGE_STORAGE_BIT : VK_IMAGE_USAGE_SAMPLED_BIT;
    VkImageCreateInfo info = {S(IMAGE_CREATE_INFO),
                              .imageType = (VkImageType)(view % VK_IMAGE_VIEW_TYPE_1D_ARRAY),
                              .format = format,
                              .extent = r->extent,
                              .mipLevels = 1,
                              .arrayLayers = r->layers,
                              .samples = VK_SAMPLE_COUNT_1_BIT,
                              .usage = usage | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    CHECK(vkCreateImage(device, &info, NULL, &r->image));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, r->image, &needs);
    CHECK(vkBindImageMemory(device, r->image, allocate(needs), 0));
    VkImageViewCreateInfo view_info = {S(IMAGE_VIEW_CREATE_INFO), .image = r->image, .viewType = view, .format = format,
                                       .subresourceRange = all_of(r)};
    CHECK(vkCreateImageView(device, &view_info, NULL, &r->view));
}

void wait_for_writes(VkCommandBuffer list)
{
    VkMemoryBarrier barrier = {S(MEMORY_BARRIER), .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                               .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vkCmdPipelineBarrier(list, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0, NULL, 0,
                         NULL);
}

static VkBufferImageCopy region_of(const Resource *r)
{
    return (VkBufferImageCopy){.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, r->layers},
                               .imageExtent = r->extent};
}

void upload_image(VkCommandBuffer list, const Resource *r)
{
    if (!r->image)
        return;
    VkImageMemoryBarrier barrier = {S(IMAGE_MEMORY_BARRIER), .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                    .newLayout = VK_IMAGE_LAYOUT_GENERAL, .image = r->image,
                                    .subresourceRange = all_of(r)};
    vkCmdPipelineBarrier(list, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL, 0, NULL,
                         1, &barrier);
    VkBufferImageCopy region = region_of(r);
    vkCmdCopyBufferToImage(list, r->buffer, r->image, VK_IMAGE_LAYOUT_GENERAL, 1, &region);
    wait_for_writes(list);
}

void download_image(VkCommandBuffer list, const Resource *r)
{
    if (!r->image)
        return;
    VkBufferImageCopy region = region_of(r);
    vkCmdCopyImageToBuffer(list, r->image, VK_IMAGE_LAYOUT_GENERAL, r->buffer, 1, &region);
    wait_for_writes(list);
}
