/* Runs a legalized kernel as one workgroup, binding its arguments as the report says, and prints its buffers.
 * It handles buffers, local pointers and values of 32-bit integers.
 *
 *   cc host.c -lvulkan -lcjson -o host
 *   ./host vulkan.spv report.json INVOCATIONS ARGUMENT...      an argument is a list such as 3,9,4,1
 */
#include <cjson/cJSON.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (fprintf(stderr, "host: failed: %s\n", #condition), exit(1)))
#define VK(call) REQUIRE((call) >= VK_SUCCESS)
#define INFO(Type, NAME, ...) (&(Vk##Type){.sType = VK_STRUCTURE_TYPE_##NAME, __VA_ARGS__})

enum { MAX = 32, MAX_VALUES = 1024 };

static VkPhysicalDevice gpu;
static VkDevice device;

/* What the kernel's interface asks of the host. */
static VkDescriptorSetLayoutBinding bindings[MAX];
static VkDescriptorBufferInfo buffers[MAX];
static int32_t *contents[MAX];
static VkSpecializationMapEntry spec_entries[MAX];
static uint32_t spec_values[MAX], buffer_count, spec_count;
static char push_constants[128];

static void *read_file(const char *path, size_t *size)
{
    FILE *file = fopen(path, "rb");
    REQUIRE(file && fseek(file, 0, SEEK_END) == 0);
    *size = (size_t)ftell(file);
    rewind(file);
    void *data = calloc(*size + 1, 1);
    REQUIRE(data && fread(data, 1, *size, file) == *size);
    fclose(file);
    return data;
}

/* Enables every feature that the device has. A real host enables those in the report's requires.features. */
static void open_device(void)
{
    VkInstance instance;
    VkApplicationInfo *application = INFO(ApplicationInfo, APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_2);
    VK(vkCreateInstance(INFO(InstanceCreateInfo, INSTANCE_CREATE_INFO, .pApplicationInfo = application), 0, &instance));
    VK(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &gpu));
    REQUIRE(gpu);
    void *v12 = INFO(PhysicalDeviceVulkan12Features, PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, .pNext = NULL);
    void *v11 = INFO(PhysicalDeviceVulkan11Features, PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, .pNext = v12);
    void *features = INFO(PhysicalDeviceFeatures2, PHYSICAL_DEVICE_FEATURES_2, .pNext = v11);
    vkGetPhysicalDeviceFeatures2(gpu, features);
    void *queue =
        INFO(DeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &(float){1});
    void *info = INFO(DeviceCreateInfo, DEVICE_CREATE_INFO, .pNext = features, .queueCreateInfoCount = 1,
                      .pQueueCreateInfos = queue);
    VK(vkCreateDevice(gpu, info, 0, &device));
}

static void add_buffer(uint32_t binding, const int32_t *values, size_t size)
{
    VkBuffer buffer;
    VK(vkCreateBuffer(
        device, INFO(BufferCreateInfo, BUFFER_CREATE_INFO, .size = size, .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT),
        0, &buffer));
    VkMemoryRequirements needs;
    VkPhysicalDeviceMemoryProperties offered;
    vkGetBufferMemoryRequirements(device, buffer, &needs);
    vkGetPhysicalDeviceMemoryProperties(gpu, &offered);
    uint32_t type = 0, mappable = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    while (!(needs.memoryTypeBits >> type & 1) || (offered.memoryTypes[type].propertyFlags & mappable) != mappable)
        type++;
    VkDeviceMemory memory;
    VK(vkAllocateMemory(
        device, INFO(MemoryAllocateInfo, MEMORY_ALLOCATE_INFO, .allocationSize = needs.size, .memoryTypeIndex = type),
        0, &memory));
    VK(vkBindBufferMemory(device, buffer, memory, 0));
    VK(vkMapMemory(device, memory, 0, size, 0, (void **)&contents[buffer_count]));
    memcpy(contents[buffer_count], values, size);
    buffers[buffer_count] = (VkDescriptorBufferInfo){buffer, 0, size};
    bindings[buffer_count++] =
        (VkDescriptorSetLayoutBinding){binding, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT, 0};
}

static void specialize(uint32_t id, uint32_t value)
{
    spec_entries[spec_count] = (VkSpecializationMapEntry){id, 4 * spec_count, 4};
    spec_values[spec_count++] = value;
}

static uint32_t number(const cJSON *object, const char *name)
{
    return (uint32_t)cJSON_GetNumberValue(cJSON_GetObjectItem(object, name));
}

static void bind_argument(const cJSON *argument, char *text)
{
    int32_t values[MAX_VALUES] = {0};
    uint32_t count = 0;
    for (char *item = strtok(text, ","); item && count < MAX_VALUES; item = strtok(NULL, ","))
        values[count++] = (int32_t)strtol(item, NULL, 0);

    const char *kind = cJSON_GetStringValue(cJSON_GetObjectItem(argument, "kind"));
    if (strcmp(kind, "storage_buffer") == 0) {
        add_buffer(number(argument, "binding"), values, count * sizeof *values);
    } else if (strcmp(kind, "workgroup") == 0) { /* Given as a size in bytes, as for clSetKernelArg. */
        specialize(number(argument, "spec_id"), (uint32_t)values[0] / number(argument, "element_size"));
    } else {
        REQUIRE(strcmp(kind, "push_constant") == 0);
        memcpy(push_constants + number(argument, "offset"), values, number(argument, "size"));
    }
}

static VkDescriptorSet create_descriptor_set(VkDescriptorSetLayout *layout)
{
    VkDescriptorPool pool;
    VkDescriptorSet set;
    VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, MAX};
    VK(vkCreateDescriptorSetLayout(device,
                                   INFO(DescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                        .bindingCount = buffer_count, .pBindings = bindings),
                                   0, layout));
    VK(vkCreateDescriptorPool(device,
                              INFO(DescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1,
                                   .poolSizeCount = 1, .pPoolSizes = &size),
                              0, &pool));
    VK(vkAllocateDescriptorSets(device,
                                INFO(DescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorPool = pool,
                                     .descriptorSetCount = 1, .pSetLayouts = layout),
                                &set));
    for (uint32_t i = 0; i < buffer_count; i++) {
        void *write = INFO(WriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = set, .dstBinding = bindings[i].binding,
                           .descriptorCount = 1, .descriptorType = size.type, .pBufferInfo = &buffers[i]);
        vkUpdateDescriptorSets(device, 1, write, 0, NULL);
    }
    return set;
}

static VkPipeline create_pipeline(const char *path, const char *entry, VkPipelineLayout layout)
{
    size_t size;
    uint32_t *code = read_file(path, &size);
    VkShaderModule module;
    VK(vkCreateShaderModule(
        device, INFO(ShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO, .codeSize = size, .pCode = code), 0, &module));
    free(code);
    VkSpecializationInfo specs = {spec_count, spec_entries, sizeof spec_values, spec_values};
    VkPipelineShaderStageCreateInfo *stage =
        INFO(PipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = VK_SHADER_STAGE_COMPUTE_BIT,
             .module = module, .pName = entry, .pSpecializationInfo = &specs);
    VkPipeline pipeline;
    VK(vkCreateComputePipelines(
        device, 0, 1, INFO(ComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO, .stage = *stage, .layout = layout),
        0, &pipeline));
    return pipeline;
}

static void dispatch(const char *path, const char *entry)
{
    VkDescriptorSetLayout set_layout;
    VkDescriptorSet set = create_descriptor_set(&set_layout);
    VkPushConstantRange range = {VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof push_constants};
    VkPipelineLayout layout;
    VK(vkCreatePipelineLayout(device,
                              INFO(PipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1,
                                   .pSetLayouts = &set_layout, .pushConstantRangeCount = 1,
                                   .pPushConstantRanges = &range),
                              0, &layout));

    VkCommandPool pool;
    VkCommandBuffer list;
    VK(vkCreateCommandPool(device, INFO(CommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO, .flags = 0), 0, &pool));
    VK(vkAllocateCommandBuffers(
        device,
        INFO(CommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool, .commandBufferCount = 1),
        &list));
    VK(vkBeginCommandBuffer(list, INFO(CommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO, .flags = 0)));
    vkCmdBindPipeline(list, VK_PIPELINE_BIND_POINT_COMPUTE, create_pipeline(path, entry, layout));
    vkCmdBindDescriptorSets(list, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
    vkCmdPushConstants(list, layout, range.stageFlags, 0, range.size, push_constants);
    vkCmdDispatch(list, 1, 1, 1);
    void *to_host = INFO(MemoryBarrier, MEMORY_BARRIER, .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                         .dstAccessMask = VK_ACCESS_HOST_READ_BIT);
    vkCmdPipelineBarrier(list, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, to_host, 0, 0, 0,
                         0);
    VK(vkEndCommandBuffer(list));

    VkQueue queue;
    vkGetDeviceQueue(device, 0, 0, &queue);
    VK(vkQueueSubmit(queue, 1, INFO(SubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &list), 0));
    VK(vkQueueWaitIdle(queue));
}

int main(int argc, char **argv)
{
    REQUIRE(argc >= 4 && argc < MAX);
    size_t size;
    char *json = read_file(argv[2], &size);
    const cJSON *kernel = cJSON_GetArrayItem(cJSON_GetObjectItem(cJSON_Parse(json), "entry_points"), 0);
    const cJSON *arguments = cJSON_GetObjectItem(kernel, "arguments"), *item;
    free(json);
    REQUIRE(kernel && cJSON_GetArraySize(arguments) == argc - 4);

    open_device();
    cJSON_ArrayForEach(item, arguments) bind_argument(item, argv[4 + number(item, "index")]);
    const cJSON *size_ids = cJSON_GetObjectItem(kernel, "workgroup_size_spec_ids");
    cJSON_ArrayForEach(item, size_ids)
        specialize((uint32_t)item->valueint, item == size_ids->child ? (uint32_t)strtoul(argv[3], NULL, 0) : 1);
    dispatch(argv[1], cJSON_GetStringValue(cJSON_GetObjectItem(kernel, "name")));

    for (uint32_t i = 0; i < buffer_count; i++) {
        printf("binding %u:", bindings[i].binding);
        for (size_t at = 0; at < buffers[i].range / sizeof(int32_t); at++)
            printf(" %d", contents[i][at]);
        putchar('\n');
    }
    return 0;
}
