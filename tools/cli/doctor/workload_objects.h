/* SPDX-License-Identifier: MIT */
/* The Vulkan objects that a workload's commands use. */
#pragma once

#include "doctor/vulkan.h"
#include "doctor/workload.h"

struct workload_objects {
    struct vulkan vk;
    const char *last_call;
    VkResult result;

    VkPhysicalDevice gpu;
    VkDevice device;
    struct queue_family family, transfer_family; /* the second has no queues unless it is used */

    VkBuffer buffer;
    VkDeviceMemory buffer_memory;
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool descriptor_pool;
    VkDescriptorSet set;
    VkPipelineLayout layout;

    VkImage target;
    VkDeviceMemory target_memory;
    VkImageView target_view;
    VkRenderPass pass;
    VkFramebuffer framebuffer;

    VkPipeline pipelines[WORKLOAD_MAX_ITEMS]; /* by item */
    VkCommandPool pool, transfer_pool;
};

/* True if the call succeeded; otherwise `last_call` and `result` say what failed. */
#define CALL(objects, name, ...)                                                                   \
    ((objects)->last_call = "vk" #name,                                                            \
     ((objects)->result = (objects)->vk.name(__VA_ARGS__)) == VK_SUCCESS)

/* `objects` is zero but for `vk`, which is open. Destroy them even after a failure. */
bool workload_objects_create(struct workload_objects *objects, unsigned gpu,
                             const struct gpu_facts *facts, const struct workload *workload);
void workload_objects_destroy(const struct workload_objects *objects);
