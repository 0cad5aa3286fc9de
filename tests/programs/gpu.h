/* SPDX-License-Identifier: MIT */
/* The Vulkan objects that the test programs share. Any failure ends the process. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <vulkan/vulkan.h>

#include "util/array.h"
#include "util/macros.h"

#define EXIT_UNSUPPORTED 77
#define GPU_MAX_FAMILIES 16
#define GPU_MAX_QUEUES 4
#define GPU_MAX_WINDOWS 3
#define GPU_MAX_EXTENSIONS 32
#define GPU_QUERY_COUNT 4096
#define TARGET_FORMAT VK_FORMAT_R8G8B8A8_UNORM
#define TARGET_VIEW_MASK 0x3

_Noreturn void die(int status, const char *format, ...) PRINTF_LIKE(2, 3);
void check_result(VkResult result, const char *call);
#define CHECK(call) check_result(call, #call)

/* Gives `pointer`, unless it is NULL. */
void *allocated(void *pointer);

/* Calls an extension's function. */
#define GPU_CALL(gpu, name) ((PFN_##name)vkGetDeviceProcAddr((gpu)->device, #name))

struct gpu_options {
    char extensions[GPU_MAX_EXTENSIONS][VK_MAX_EXTENSION_NAME_SIZE]; /* of the device */
    uint32_t extension_count;
    uint32_t device_index;
    uint32_t target_size;
    const char *variant; /* NULL, or see device_variants.h */
    bool is_group;       /* names its GPU twice: invalid, but lavapipe does not mind */
};

struct image {
    VkImage image;
    VkDeviceMemory memory;
};

/* The contents of gpu.buffer. */
struct gpu_data {
    uint32_t sum; /* each dispatch adds to it */
    uint32_t marker;
    uint32_t numbers[64]; /* 0, 1, 2...: indices, draw counts and conditions */
    VkDispatchIndirectCommand dispatch;
    VkDrawIndirectCommand draws[64];
    VkDrawIndexedIndirectCommand indexed_draws[64];
    uint32_t scratch[1024];
};

/* Where the buffer holds `number`. */
static inline VkDeviceSize gpu_number_offset(uint32_t number)
{
    return offsetof(struct gpu_data, numbers) + number * sizeof(uint32_t);
}

struct push_constants {
    VkDeviceAddress sum;
    uint32_t iterations;
    uint32_t padding;
};

enum pipeline_kind {
    PIPELINE_PASS,
    PIPELINE_PASS_MULTIVIEW,
    PIPELINE_RENDERING,
    PIPELINE_RENDERING_MULTIVIEW,
    PIPELINE_COMPUTE,
    PIPELINE_MESH,
    PIPELINE_KEPT, /* made by a word */
    PIPELINE_KINDS,
};

struct gpu {
    struct gpu_options options;
    VkInstance instance;
    VkPhysicalDevice physical_device;
    VkDevice device;
    uint32_t family_count;
    VkQueueFamilyProperties families[GPU_MAX_FAMILIES];
    VkQueue queues[GPU_MAX_FAMILIES][GPU_MAX_QUEUES];
    pthread_mutex_t lock; /* guards the queues, `pipelines` and `windows` */

    /* Called without the loader's trampoline, which would dilute a measured overhead. */
    PFN_vkCmdDraw draw;
    PFN_vkCmdDispatch dispatch;
    PFN_vkCmdPushConstants push_constants;

    VkBuffer buffer;
    VkDeviceMemory buffer_memory;
    VkDeviceAddress buffer_address;
    struct gpu_data *data;
    struct image target, copy, multisampled;
    VkImageView target_view, copy_view, multisampled_view;
    VkRenderPass passes[2][2];     /* [multiview][clears] */
    VkFramebuffer framebuffers[2]; /* [multiview] */
    VkFramebuffer imageless;       /* made on first use */
    VkQueryPool timestamps, occlusion;
    VkQueryPool statistics; /* made on first use */
    VkSemaphore timeline;
    VkPipelineLayout layout;
    ARRAY_OF(VkPipeline) pipelines[PIPELINE_KINDS];
    struct window *windows[GPU_MAX_WINDOWS];
};

/* Submits nothing, so the script's first submission is the process's first. */
void gpu_init(struct gpu *gpu, const struct gpu_options *options);
void gpu_finish(struct gpu *gpu);
bool gpu_has_extension(const struct gpu *gpu, const char *extension);
void gpu_name(struct gpu *gpu, VkObjectType type, uint64_t handle, const char *name);

/* The first family that has `wanted` and nothing of `unwanted`. */
uint32_t gpu_family(const struct gpu *gpu, VkQueueFlags wanted, VkQueueFlags unwanted);

VkDeviceMemory gpu_allocate(struct gpu *gpu, const VkMemoryRequirements *requirements,
                            VkMemoryPropertyFlags wanted);

void resources_init(struct gpu *gpu);
void resources_finish(struct gpu *gpu);

void image_transition(VkCommandBuffer commands, VkImage image, VkImageLayout from,
                      VkImageLayout to);

/* Records a barrier that drops the image's contents and gives it `layout`. */
void image_discard(VkCommandBuffer commands, VkImage image, VkImageLayout layout);

/* Made on first use. Each variant has its own fragment or compute shader. */
VkPipeline pipeline_get(struct gpu *gpu, enum pipeline_kind kind, uint32_t variant);
VkPipeline pipeline_get_mesh(struct gpu *gpu, enum pipeline_kind pass, bool has_task);
void pipelines_destroy(struct gpu *gpu);

/* Acquires an image, submits one command buffer that holds only a barrier, and presents. */
void window_present(struct gpu *gpu, uint32_t index, uint32_t family, VkQueue queue);
void window_destroy(struct gpu *gpu, struct window *window);
