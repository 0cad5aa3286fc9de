/* SPDX-License-Identifier: MIT */
#include "doctor/workload_objects.h"

#include "doctor/copy.comp.h"
#include "doctor/dispatch.comp.h"
#include "doctor/draw.frag.h"
#include "doctor/draw.vert.h"
#include "doctor/loop.comp.h"

#define TARGET_FORMAT VK_FORMAT_R32_UINT

struct spirv {
    const uint32_t *code;
    size_t size;
};

#define SPIRV(array)                                                                               \
    {                                                                                              \
        .code = (array), .size = sizeof(array)                                                     \
    }

static const struct spirv vertex_shader = SPIRV(draw_vert);
static const struct spirv main_shaders[] = {
    [WORK_DISPATCH] = SPIRV(dispatch_comp),
    [WORK_DRAW] = SPIRV(draw_frag),
    [WORK_LOOP] = SPIRV(loop_comp),
    [WORK_COPY] = SPIRV(copy_comp),
};

static bool create_device(struct workload_objects *objects, const struct workload *workload)
{
    static const float priorities[MAX_FAMILY_QUEUES] = {0};
    const struct queue_family families[] = {objects->family, objects->transfer_family};
    VkDeviceQueueCreateInfo queues[ARRAY_LENGTH(families)];
    for (size_t i = 0; i < ARRAY_LENGTH(families); i++) {
        queues[i] = (VkDeviceQueueCreateInfo){
            .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
            .queueFamilyIndex = families[i].index,
            .queueCount = families[i].queue_count,
            .pQueuePriorities = priorities,
        };
    }
    VkPhysicalDeviceSubgroupSizeControlFeatures wave_sizes = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES,
        .subgroupSizeControl = VK_TRUE,
    };
    const bool sets_wave_size = workload->items[0]->wave_size != 0;
    VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = sets_wave_size ? &wave_sizes : NULL,
        .queueCreateInfoCount = objects->transfer_family.queue_count ? 2 : 1,
        .pQueueCreateInfos = queues,
        .enabledExtensionCount = sets_wave_size,
        .ppEnabledExtensionNames = (const char *[]){VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME},
    };
    return CALL(objects, CreateDevice, objects->gpu, &info, NULL, &objects->device);
}

/* Drivers list the GPU's own memory first. */
static bool allocate(struct workload_objects *objects, const VkMemoryRequirements *needs,
                     VkDeviceMemory *memory)
{
    VkMemoryAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
        .allocationSize = needs->size,
        .memoryTypeIndex = (uint32_t)__builtin_ctz(needs->memoryTypeBits),
    };
    return CALL(objects, AllocateMemory, objects->device, &info, NULL, memory);
}

static bool create_buffer(struct workload_objects *objects, const struct workload *workload)
{
    uint32_t most_groups = 1;
    for (const struct work_item *const *item = workload->items; *item; item++)
        most_groups = (*item)->groups > most_groups ? (*item)->groups : most_groups;
    VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = (VkDeviceSize)most_groups * 2 * WORKLOAD_COPIED_GROUP_BYTES,
        .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT,
    };
    if (!CALL(objects, CreateBuffer, objects->device, &info, NULL, &objects->buffer))
        return false;
    VkMemoryRequirements needs;
    objects->vk.GetBufferMemoryRequirements(objects->device, objects->buffer, &needs);
    return allocate(objects, &needs, &objects->buffer_memory) &&
           CALL(objects, BindBufferMemory, objects->device, objects->buffer, objects->buffer_memory,
                0);
}

static bool create_layouts(struct workload_objects *objects)
{
    VkDescriptorSetLayoutBinding binding = {
        .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
        .descriptorCount = 1,
        .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT,
    };
    VkDescriptorSetLayoutCreateInfo set = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = 1,
        .pBindings = &binding,
    };
    VkPushConstantRange turns = {.stageFlags = VK_SHADER_STAGE_COMPUTE_BIT,
                                 .size = sizeof(uint32_t)};
    VkPipelineLayoutCreateInfo pipeline = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = 1,
        .pSetLayouts = &objects->set_layout,
        .pushConstantRangeCount = 1,
        .pPushConstantRanges = &turns,
    };
    return CALL(objects, CreateDescriptorSetLayout, objects->device, &set, NULL,
                &objects->set_layout) &&
           CALL(objects, CreatePipelineLayout, objects->device, &pipeline, NULL, &objects->layout);
}

static bool create_descriptor_set(struct workload_objects *objects)
{
    VkDescriptorPoolSize size = {.type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, .descriptorCount = 1};
    VkDescriptorPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
        .maxSets = 1,
        .poolSizeCount = 1,
        .pPoolSizes = &size,
    };
    if (!CALL(objects, CreateDescriptorPool, objects->device, &pool, NULL,
              &objects->descriptor_pool))
        return false;

    VkDescriptorSetAllocateInfo set = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
        .descriptorPool = objects->descriptor_pool,
        .descriptorSetCount = 1,
        .pSetLayouts = &objects->set_layout,
    };
    if (!CALL(objects, AllocateDescriptorSets, objects->device, &set, &objects->set))
        return false;
    VkWriteDescriptorSet write = {
        .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
        .dstSet = objects->set,
        .descriptorCount = 1,
        .descriptorType = size.type,
        .pBufferInfo = &(VkDescriptorBufferInfo){.buffer = objects->buffer, .range = VK_WHOLE_SIZE},
    };
    objects->vk.UpdateDescriptorSets(objects->device, 1, &write, 0, NULL);
    return true;
}

static bool create_target(struct workload_objects *objects)
{
    VkImageCreateInfo image = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .imageType = VK_IMAGE_TYPE_2D,
        .format = TARGET_FORMAT,
        .extent = {.width = WORKLOAD_TARGET_SIZE, .height = WORKLOAD_TARGET_SIZE, .depth = 1},
        .mipLevels = 1,
        .arrayLayers = 1,
        .samples = VK_SAMPLE_COUNT_1_BIT,
        .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
    };
    if (!CALL(objects, CreateImage, objects->device, &image, NULL, &objects->target))
        return false;
    VkMemoryRequirements needs;
    objects->vk.GetImageMemoryRequirements(objects->device, objects->target, &needs);
    VkImageViewCreateInfo view = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
        .image = objects->target,
        .viewType = VK_IMAGE_VIEW_TYPE_2D,
        .format = TARGET_FORMAT,
        .subresourceRange = {.aspectMask = VK_IMAGE_ASPECT_COLOR_BIT,
                             .levelCount = 1,
                             .layerCount = 1},
    };
    return allocate(objects, &needs, &objects->target_memory) &&
           CALL(objects, BindImageMemory, objects->device, objects->target, objects->target_memory,
                0) &&
           CALL(objects, CreateImageView, objects->device, &view, NULL, &objects->target_view);
}

static bool create_pass(struct workload_objects *objects)
{
    VkAttachmentDescription attachment = {
        .format = TARGET_FORMAT,
        .samples = VK_SAMPLE_COUNT_1_BIT,
        .loadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
        .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
        .finalLayout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL,
    };
    VkSubpassDescription subpass = {
        .colorAttachmentCount = 1,
        .pColorAttachments = &(VkAttachmentReference){.layout = attachment.finalLayout},
    };
    VkRenderPassCreateInfo pass = {
        .sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
        .attachmentCount = 1,
        .pAttachments = &attachment,
        .subpassCount = 1,
        .pSubpasses = &subpass,
    };
    if (!CALL(objects, CreateRenderPass, objects->device, &pass, NULL, &objects->pass))
        return false;
    VkFramebufferCreateInfo framebuffer = {
        .sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
        .renderPass = objects->pass,
        .attachmentCount = 1,
        .pAttachments = &objects->target_view,
        .width = WORKLOAD_TARGET_SIZE,
        .height = WORKLOAD_TARGET_SIZE,
        .layers = 1,
    };
    return CALL(objects, CreateFramebuffer, objects->device, &framebuffer, NULL,
                &objects->framebuffer);
}

static bool create_module(struct workload_objects *objects, struct spirv spirv,
                          VkShaderModule *module)
{
    VkShaderModuleCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
        .codeSize = spirv.size,
        .pCode = spirv.code,
    };
    return CALL(objects, CreateShaderModule, objects->device, &info, NULL, module);
}

static bool create_graphics_pipeline(struct workload_objects *objects,
                                     VkPipelineShaderStageCreateInfo fragment, VkPipeline *pipeline)
{
    VkPipelineShaderStageCreateInfo stages[] = {
        {.sType = fragment.sType, .stage = VK_SHADER_STAGE_VERTEX_BIT, .pName = "main"},
        fragment,
    };
    if (!create_module(objects, vertex_shader, &stages[0].module))
        return false;

    VkPipelineVertexInputStateCreateInfo input = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
    };
    VkPipelineInputAssemblyStateCreateInfo assembly = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST,
    };
    const VkExtent2D extent = {.width = WORKLOAD_TARGET_SIZE, .height = WORKLOAD_TARGET_SIZE};
    VkPipelineViewportStateCreateInfo viewport = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
        .viewportCount = 1,
        .pViewports = &(VkViewport){.width = WORKLOAD_TARGET_SIZE, .height = WORKLOAD_TARGET_SIZE},
        .scissorCount = 1,
        .pScissors = &(VkRect2D){.extent = extent},
    };
    VkPipelineRasterizationStateCreateInfo rasterization = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
        .lineWidth = 1,
    };
    VkPipelineMultisampleStateCreateInfo samples = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT,
    };
    VkPipelineColorBlendAttachmentState red = {.colorWriteMask = VK_COLOR_COMPONENT_R_BIT};
    VkPipelineColorBlendStateCreateInfo blend = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
        .attachmentCount = 1,
        .pAttachments = &red,
    };
    VkGraphicsPipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .stageCount = ARRAY_LENGTH(stages),
        .pStages = stages,
        .pVertexInputState = &input,
        .pInputAssemblyState = &assembly,
        .pViewportState = &viewport,
        .pRasterizationState = &rasterization,
        .pMultisampleState = &samples,
        .pColorBlendState = &blend,
        .layout = objects->layout,
        .renderPass = objects->pass,
    };
    bool created = CALL(objects, CreateGraphicsPipelines, objects->device, VK_NULL_HANDLE, 1, &info,
                        NULL, pipeline);
    objects->vk.DestroyShaderModule(objects->device, stages[0].module, NULL);
    return created;
}

static bool create_pipeline(struct workload_objects *objects, const struct work_item *item,
                            VkPipeline *pipeline)
{
    const uint32_t constants[] = {WORKLOAD_GROUP_SIZE, work_signature(item->kind)};
    const VkSpecializationMapEntry entries[] = {
        {.constantID = 0, .offset = 0, .size = sizeof(uint32_t)},
        {.constantID = 1, .offset = sizeof(uint32_t), .size = sizeof(uint32_t)},
    };
    VkSpecializationInfo values = {
        .mapEntryCount = ARRAY_LENGTH(entries),
        .pMapEntries = entries,
        .dataSize = sizeof(constants),
        .pData = constants,
    };
    VkPipelineShaderStageRequiredSubgroupSizeCreateInfo wave_size = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
        .requiredSubgroupSize = item->wave_size,
    };
    const bool draws = item->kind == WORK_DRAW;
    VkPipelineShaderStageCreateInfo stage = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
        .pNext = item->wave_size ? &wave_size : NULL,
        .stage = draws ? VK_SHADER_STAGE_FRAGMENT_BIT : VK_SHADER_STAGE_COMPUTE_BIT,
        .pName = "main",
        .pSpecializationInfo = &values,
    };
    if (!create_module(objects, main_shaders[item->kind], &stage.module))
        return false;

    VkComputePipelineCreateInfo compute = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = stage,
        .layout = objects->layout,
    };
    bool created = draws ? create_target(objects) && create_pass(objects) &&
                               create_graphics_pipeline(objects, stage, pipeline)
                         : CALL(objects, CreateComputePipelines, objects->device, VK_NULL_HANDLE, 1,
                                &compute, NULL, pipeline);
    objects->vk.DestroyShaderModule(objects->device, stage.module, NULL);
    return created;
}

static bool create_pool(struct workload_objects *objects, struct queue_family family,
                        VkCommandPool *pool)
{
    VkCommandPoolCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
        .queueFamilyIndex = family.index,
    };
    return !family.queue_count ||
           CALL(objects, CreateCommandPool, objects->device, &info, NULL, pool);
}

bool workload_objects_create(struct workload_objects *objects, unsigned gpu,
                             const struct gpu_facts *facts, const struct workload *workload)
{
    objects->gpu = objects->vk.gpus[gpu];
    objects->family = workload->plan == SUBMIT_ON_COMPUTE_QUEUES ? facts->compute : facts->main;
    if (workload->plan == SUBMIT_BETWEEN_TRANSFERS)
        objects->transfer_family = facts->transfer;

    bool created = create_device(objects, workload) && create_buffer(objects, workload) &&
                   create_layouts(objects) && create_descriptor_set(objects) &&
                   create_pool(objects, objects->family, &objects->pool) &&
                   create_pool(objects, objects->transfer_family, &objects->transfer_pool);
    for (size_t i = 0; created && workload->items[i]; i++)
        created = create_pipeline(objects, workload->items[i], &objects->pipelines[i]);
    return created;
}

void workload_objects_destroy(const struct workload_objects *objects)
{
    const struct vulkan *vk = &objects->vk;
    VkDevice device = objects->device;
    if (!device)
        return;
    vk->DestroyCommandPool(device, objects->pool, NULL);
    vk->DestroyCommandPool(device, objects->transfer_pool, NULL);
    for (size_t i = 0; i < WORKLOAD_MAX_ITEMS; i++)
        vk->DestroyPipeline(device, objects->pipelines[i], NULL);
    vk->DestroyFramebuffer(device, objects->framebuffer, NULL);
    vk->DestroyRenderPass(device, objects->pass, NULL);
    vk->DestroyImageView(device, objects->target_view, NULL);
    vk->DestroyImage(device, objects->target, NULL);
    vk->FreeMemory(device, objects->target_memory, NULL);
    vk->DestroyPipelineLayout(device, objects->layout, NULL);
    vk->DestroyDescriptorPool(device, objects->descriptor_pool, NULL);
    vk->DestroyDescriptorSetLayout(device, objects->set_layout, NULL);
    vk->DestroyBuffer(device, objects->buffer, NULL);
    vk->FreeMemory(device, objects->buffer_memory, NULL);
    vk->DestroyDevice(device, NULL);
}
