/* SPDX-License-Identifier: MIT */
#include "calibration_work.h"

#include "calibration.comp.h"

/* Holds the shader's 64 words, and meets any minStorageBufferOffsetAlignment. */
#define BYTES_PER_DISPATCH UINT64_C(256)

/* Vulkan lists plainer memory types first, and promises some that is device-local. */
static uint32_t local_memory_type(const struct device *device, uint32_t allowed)
{
    uint32_t type = 0;
    while (type + 1 < device->memory.memoryTypeCount &&
           !((allowed >> type & 1) && (device->memory.memoryTypes[type].propertyFlags &
                                       VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT)))
        type++;
    return type;
}

static bool create_buffer(struct calibration_work *work, const struct device *device)
{
    const struct device_dispatch *vk = &device->vk;
    const VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = CALIBRATION_DISPATCHES * BYTES_PER_DISPATCH,
        .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT,
    };
    if (!CREATED(work->buffer,
                 vk->CreateBuffer(device->handle, &info, device->own_allocator, &work->buffer)))
        return false;

    VkMemoryRequirements needs;
    vk->GetBufferMemoryRequirements(device->handle, work->buffer, &needs);
    const VkMemoryAllocateInfo memory = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
        .allocationSize = needs.size,
        .memoryTypeIndex = local_memory_type(device, needs.memoryTypeBits),
    };
    return CREATED(work->memory, vk->AllocateMemory(device->handle, &memory, device->own_allocator,
                                                    &work->memory)) &&
           vk->BindBufferMemory(device->handle, work->buffer, work->memory, 0) == VK_SUCCESS;
}

static bool create_set(struct calibration_work *work, const struct device *device, uint32_t index)
{
    const VkDescriptorSetAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
        .descriptorPool = work->set_pool,
        .descriptorSetCount = 1,
        .pSetLayouts = &work->set_layout,
    };
    if (device->vk.AllocateDescriptorSets(device->handle, &info, &work->sets[index]) != VK_SUCCESS)
        return false;
    const VkWriteDescriptorSet write = {
        .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
        .dstSet = work->sets[index],
        .descriptorCount = 1,
        .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
        .pBufferInfo = &(VkDescriptorBufferInfo){.buffer = work->buffer,
                                                 .offset = index * BYTES_PER_DISPATCH,
                                                 .range = BYTES_PER_DISPATCH},
    };
    device->vk.UpdateDescriptorSets(device->handle, 1, &write, 0, NULL);
    return true;
}

static bool create_sets(struct calibration_work *work, const struct device *device)
{
    const struct device_dispatch *vk = &device->vk;
    const VkDescriptorSetLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = 1,
        .pBindings =
            &(VkDescriptorSetLayoutBinding){.descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                            .descriptorCount = 1,
                                            .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT},
    };
    const VkDescriptorPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
        .maxSets = CALIBRATION_DISPATCHES,
        .poolSizeCount = 1,
        .pPoolSizes = &(VkDescriptorPoolSize){.type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                              .descriptorCount = CALIBRATION_DISPATCHES},
    };
    bool done =
        CREATED(work->set_layout,
                vk->CreateDescriptorSetLayout(device->handle, &layout, device->own_allocator,
                                              &work->set_layout)) &&
        CREATED(work->set_pool, vk->CreateDescriptorPool(device->handle, &pool,
                                                         device->own_allocator, &work->set_pool));
    for (uint32_t i = 0; done && i < CALIBRATION_DISPATCHES; i++)
        done = create_set(work, device, i);
    return done;
}

static bool create_pipeline(struct calibration_work *work, const struct device *device)
{
    const struct device_dispatch *vk = &device->vk;
    const VkPipelineLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = 1,
        .pSetLayouts = &work->set_layout,
    };
    const VkShaderModuleCreateInfo code = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
        .codeSize = sizeof(calibration_comp),
        .pCode = calibration_comp,
    };
    VkShaderModule module;
    if (!CREATED(work->layout, vk->CreatePipelineLayout(device->handle, &layout,
                                                        device->own_allocator, &work->layout)) ||
        vk->CreateShaderModule(device->handle, &code, device->own_allocator, &module) != VK_SUCCESS)
        return false;

    const VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = module,
                  .pName = "main"},
        .layout = work->layout,
    };
    VkResult result = vk->CreateComputePipelines(device->handle, VK_NULL_HANDLE, 1, &info,
                                                 device->own_allocator, &work->pipeline);
    vk->DestroyShaderModule(device->handle, module, device->own_allocator);
    return result == VK_SUCCESS;
}

bool calibration_work_init(struct calibration_work *work, const struct device *device)
{
    return create_buffer(work, device) && create_sets(work, device) &&
           create_pipeline(work, device);
}

void calibration_work_finish(struct calibration_work *work, const struct device *device)
{
    const struct device_dispatch *vk = &device->vk;
    vk->DestroyPipeline(device->handle, work->pipeline, device->own_allocator);
    vk->DestroyPipelineLayout(device->handle, work->layout, device->own_allocator);
    vk->DestroyDescriptorPool(device->handle, work->set_pool, device->own_allocator);
    vk->DestroyDescriptorSetLayout(device->handle, work->set_layout, device->own_allocator);
    vk->DestroyBuffer(device->handle, work->buffer, device->own_allocator);
    vk->FreeMemory(device->handle, work->memory, device->own_allocator);
}

void calibration_work_bind(const struct calibration_work *work, const struct device *device,
                           VkCommandBuffer commands, uint32_t index)
{
    const VkPipelineBindPoint point = VK_PIPELINE_BIND_POINT_COMPUTE;
    if (index == 0)
        device->vk.CmdBindPipeline(commands, point, work->pipeline);
    device->vk.CmdBindDescriptorSets(commands, point, work->layout, 0, 1, &work->sets[index], 0,
                                     NULL);
}
