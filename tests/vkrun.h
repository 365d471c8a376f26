/* The device and resources of vkrun. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

#define CHECK(call)                                                                                                    \
    do {                                                                                                               \
        VkResult result = (call);                                                                                      \
        if (result != VK_SUCCESS) {                                                                                    \
            fprintf(stderr, "vkrun: %s: %d\n", #call, result);                                                         \
            exit(1);                                                                                                   \
        }                                                                                                              \
    } while (0)
#define S(name) .sType = VK_STRUCTURE_TYPE_##name

/* An image's texels come and go through its buffer. */
typedef struct {
    int set, binding, type; /* set < 0: passed by address, at offset `binding` */
    VkBuffer buffer;
    VkDeviceMemory memory;
    unsigned char *bytes;
    size_t size; /* 0 for a sampler or an alias */
    VkImage image;
    VkImageView view;
    VkBufferView texels;
    VkSampler sampler;
    VkExtent3D extent;
    uint32_t layers;
} Resource;

extern VkDevice device;
extern VkQueue queue;
extern VkCommandPool commands;

/* `only` is a NULL-terminated list of feature names, or NULL for all that the device has. */
void open_device(char **only);
void create_buffer(Resource *r);
void create_image(Resource *r, VkImageViewType view, VkFormat format);
void wait_for_writes(VkCommandBuffer list);
/* These two do nothing for other resources. */
void upload_image(VkCommandBuffer list, const Resource *r);
void download_image(VkCommandBuffer list, const Resource *r);
