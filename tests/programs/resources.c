/* SPDX-License-Identifier: MIT */
/* The buffer, images, render passes and queries that commands work on. */
#include <stdlib.h>
#include <string.h>

#include "gpu.h"

#define TARGET_LAYERS 2

static const VkImageSubresourceRange whole_image = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0,
                                                    VK_REMAINING_ARRAY_LAYERS};

VkDeviceMemory gpu_allocate(struct gpu *gpu, const VkMemoryRequirements *requirements,
                            VkMemoryPropertyFlags wanted)
{
    VkPhysicalDeviceMemoryProperties properties;
    vkGetPhysicalDeviceMemoryProperties(gpu->physical_device, &properties);
    for (uint32_t i = 0; i < properties.memoryTypeCount; i++) {
        if (!(requirements->memoryTypeBits >> i & 1) ||
            (properties.memoryTypes[i].propertyFlags & wanted) != wanted)
            continue;
        VkMemoryAllocateFlagsInfo flags = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                           .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
        VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags,
                                     requirements->size, i};
        VkDeviceMemory memory;
        CHECK(vkAllocateMemory(gpu->device, &info, NULL, &memory));
        return memory;
    }
    die(EXIT_UNSUPPORTED, "the device has no suitable memory");
}

static void create_buffer(struct gpu *gpu)
{
    uint32_t families[GPU_MAX_FAMILIES];
    for (uint32_t i = 0; i < gpu->family_count; i++)
        families[i] = i;
    VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = sizeof(struct gpu_data),
        .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                 VK_BUFFER_USAGE_INDEX_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT |
                 VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT,
        .sharingMode =
            gpu->family_count > 1 ? VK_SHARING_MODE_CONCURRENT : VK_SHARING_MODE_EXCLUSIVE,
        .queueFamilyIndexCount = gpu->family_count,
        .pQueueFamilyIndices = families,
    };
    if (gpu_has_extension(gpu, "VK_KHR_ray_tracing_pipeline"))
        info.usage |= VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR;
    if (gpu_has_extension(gpu, "VK_EXT_conditional_rendering"))
        info.usage |= VK_BUFFER_USAGE_CONDITIONAL_RENDERING_BIT_EXT;
    CHECK(vkCreateBuffer(gpu->device, &info, NULL, &gpu->buffer));
    VkMemoryRequirements requirements;
    vkGetBufferMemoryRequirements(gpu->device, gpu->buffer, &requirements);
    gpu->buffer_memory =
        gpu_allocate(gpu, &requirements,
                     VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    CHECK(vkBindBufferMemory(gpu->device, gpu->buffer, gpu->buffer_memory, 0));
    gpu->buffer_address = vkGetBufferDeviceAddress(
        gpu->device, &(VkBufferDeviceAddressInfo){VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                                  NULL, gpu->buffer});

    void *mapped;
    CHECK(vkMapMemory(gpu->device, gpu->buffer_memory, 0, VK_WHOLE_SIZE, 0, &mapped));
    struct gpu_data *data = gpu->data = memset(mapped, 0, sizeof(*data));
    data->dispatch = (VkDispatchIndirectCommand){1, 1, 1};
    for (uint32_t i = 0; i < ARRAY_LENGTH(data->numbers); i++) {
        data->numbers[i] = i;
        data->draws[i] = (VkDrawIndirectCommand){3, 1};
        data->indexed_draws[i] = (VkDrawIndexedIndirectCommand){3, 1};
    }
}

static struct image create_image(struct gpu *gpu, VkSampleCountFlagBits samples, uint32_t layers)
{
    VkImageCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .imageType = VK_IMAGE_TYPE_2D,
        .format = TARGET_FORMAT,
        .extent = {gpu->options.target_size, gpu->options.target_size, 1},
        .mipLevels = 1,
        .arrayLayers = layers,
        .samples = samples,
        .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                 VK_IMAGE_USAGE_TRANSFER_DST_BIT,
    };
    struct image image;
    CHECK(vkCreateImage(gpu->device, &info, NULL, &image.image));
    VkMemoryRequirements requirements;
    vkGetImageMemoryRequirements(gpu->device, image.image, &requirements);
    image.memory = gpu_allocate(gpu, &requirements, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    CHECK(vkBindImageMemory(gpu->device, image.image, image.memory, 0));
    return image;
}

#define AFTER_ALL_WRITES                                                                           \
    .srcSubpass = VK_SUBPASS_EXTERNAL, .srcStageMask = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,         \
    .dstStageMask = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT,                                 \
    .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,                                                   \
    .dstAccessMask = VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT

static VkRenderPass create_pass(struct gpu *gpu, bool multiview)
{
    VkRenderPassMultiviewCreateInfo views = {
        .sType = VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO,
        .subpassCount = 1,
        .pViewMasks = &(uint32_t){TARGET_VIEW_MASK},
        .dependencyCount = 1,
        .pViewOffsets = &(int32_t){0},
    };
    VkAttachmentDescription attachment = {
        .format = TARGET_FORMAT,
        .samples = VK_SAMPLE_COUNT_1_BIT,
        .loadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
        .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
        .finalLayout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL,
    };
    VkSubpassDescription subpass = {
        .colorAttachmentCount = 1,
        .pColorAttachments = &(VkAttachmentReference){0, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL},
    };
    VkSubpassDependency dependency = {AFTER_ALL_WRITES};
    VkRenderPassCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
        .pNext = multiview ? &views : NULL,
        .attachmentCount = 1,
        .pAttachments = &attachment,
        .subpassCount = 1,
        .pSubpasses = &subpass,
        .dependencyCount = 1,
        .pDependencies = &dependency,
    };
    VkRenderPass pass;
    CHECK(vkCreateRenderPass(gpu->device, &info, NULL, &pass));
    return pass;
}

/* Compatible with the above, and made with the newer call so that both are exercised. */
static VkRenderPass create_clearing_pass(struct gpu *gpu, bool multiview)
{
    VkAttachmentDescription2 attachment = {
        .sType = VK_STRUCTURE_TYPE_ATTACHMENT_DESCRIPTION_2,
        .format = TARGET_FORMAT,
        .samples = VK_SAMPLE_COUNT_1_BIT,
        .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
        .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
        .finalLayout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL,
    };
    VkAttachmentReference2 reference = {
        .sType = VK_STRUCTURE_TYPE_ATTACHMENT_REFERENCE_2,
        .layout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL,
    };
    VkSubpassDescription2 subpass = {
        .sType = VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_2,
        .viewMask = multiview ? TARGET_VIEW_MASK : 0,
        .colorAttachmentCount = 1,
        .pColorAttachments = &reference,
    };
    VkSubpassDependency2 dependency = {.sType = VK_STRUCTURE_TYPE_SUBPASS_DEPENDENCY_2,
                                       AFTER_ALL_WRITES};
    VkRenderPassCreateInfo2 info = {
        .sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO_2,
        .attachmentCount = 1,
        .pAttachments = &attachment,
        .subpassCount = 1,
        .pSubpasses = &subpass,
        .dependencyCount = 1,
        .pDependencies = &dependency,
    };
    VkRenderPass pass;
    CHECK(vkCreateRenderPass2(gpu->device, &info, NULL, &pass));
    return pass;
}

static void create_passes(struct gpu *gpu)
{
    VkImageViewCreateInfo view = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
        .image = gpu->target.image,
        .viewType = VK_IMAGE_VIEW_TYPE_2D_ARRAY,
        .format = TARGET_FORMAT,
        .subresourceRange = whole_image,
    };
    CHECK(vkCreateImageView(gpu->device, &view, NULL, &gpu->target_view));
    view.image = gpu->copy.image;
    CHECK(vkCreateImageView(gpu->device, &view, NULL, &gpu->copy_view));
    view.image = gpu->multisampled.image;
    CHECK(vkCreateImageView(gpu->device, &view, NULL, &gpu->multisampled_view));

    for (int multiview = 0; multiview < 2; multiview++) {
        gpu->passes[multiview][false] = create_pass(gpu, multiview);
        gpu->passes[multiview][true] = create_clearing_pass(gpu, multiview);
        VkFramebufferCreateInfo info = {
            .sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
            .renderPass = gpu->passes[multiview][false],
            .attachmentCount = 1,
            .pAttachments = &gpu->target_view,
            .width = gpu->options.target_size,
            .height = gpu->options.target_size,
            .layers = 1,
        };
        CHECK(vkCreateFramebuffer(gpu->device, &info, NULL, &gpu->framebuffers[multiview]));
    }
}

static VkQueryPool create_queries(struct gpu *gpu, VkQueryType type)
{
    VkQueryPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                  .queryType = type,
                                  .queryCount = GPU_QUERY_COUNT};
    VkQueryPool pool;
    CHECK(vkCreateQueryPool(gpu->device, &info, NULL, &pool));
    return pool;
}

void resources_init(struct gpu *gpu)
{
    create_buffer(gpu);
    gpu->target = create_image(gpu, VK_SAMPLE_COUNT_1_BIT, TARGET_LAYERS);
    gpu->copy = create_image(gpu, VK_SAMPLE_COUNT_1_BIT, 1);
    gpu->multisampled = create_image(gpu, VK_SAMPLE_COUNT_4_BIT, 1);
    create_passes(gpu);
    gpu->timestamps = create_queries(gpu, VK_QUERY_TYPE_TIMESTAMP);
    gpu->occlusion = create_queries(gpu, VK_QUERY_TYPE_OCCLUSION);

    VkSemaphoreTypeCreateInfo type = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                      .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    VkSemaphoreCreateInfo semaphore = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type};
    CHECK(vkCreateSemaphore(gpu->device, &semaphore, NULL, &gpu->timeline));

    VkPipelineLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .pushConstantRangeCount = 1,
        .pPushConstantRanges =
            &(VkPushConstantRange){VK_SHADER_STAGE_ALL, 0, sizeof(struct push_constants)},
    };
    CHECK(vkCreatePipelineLayout(gpu->device, &layout, NULL, &gpu->layout));
}

static void destroy_image(struct gpu *gpu, struct image image)
{
    vkDestroyImage(gpu->device, image.image, NULL);
    vkFreeMemory(gpu->device, image.memory, NULL);
}

void resources_finish(struct gpu *gpu)
{
    vkDestroyPipelineLayout(gpu->device, gpu->layout, NULL);
    vkDestroySemaphore(gpu->device, gpu->timeline, NULL);
    vkDestroyQueryPool(gpu->device, gpu->statistics, NULL);
    vkDestroyQueryPool(gpu->device, gpu->occlusion, NULL);
    vkDestroyQueryPool(gpu->device, gpu->timestamps, NULL);
    vkDestroyFramebuffer(gpu->device, gpu->imageless, NULL);
    for (int multiview = 0; multiview < 2; multiview++) {
        vkDestroyFramebuffer(gpu->device, gpu->framebuffers[multiview], NULL);
        vkDestroyRenderPass(gpu->device, gpu->passes[multiview][false], NULL);
        vkDestroyRenderPass(gpu->device, gpu->passes[multiview][true], NULL);
    }
    vkDestroyImageView(gpu->device, gpu->target_view, NULL);
    vkDestroyImageView(gpu->device, gpu->multisampled_view, NULL);
    vkDestroyImageView(gpu->device, gpu->copy_view, NULL);
    destroy_image(gpu, gpu->multisampled);
    destroy_image(gpu, gpu->copy);
    destroy_image(gpu, gpu->target);
    vkDestroyBuffer(gpu->device, gpu->buffer, NULL);
    vkFreeMemory(gpu->device, gpu->buffer_memory, NULL);
}

void image_transition(VkCommandBuffer commands, VkImage image, VkImageLayout from, VkImageLayout to)
{
    VkImageMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
        .oldLayout = from,
        .newLayout = to,
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .image = image,
        .subresourceRange = whole_image,
    };
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL, 1, &barrier);
}

void image_discard(VkCommandBuffer commands, VkImage image, VkImageLayout layout)
{
    image_transition(commands, image, VK_IMAGE_LAYOUT_UNDEFINED, layout);
}
