/* SPDX-License-Identifier: MIT */
#include "doctor/workload.h"

#include "doctor/vulkan.h"
#include "doctor/workload.comp.h"

#define MOST_GROUPS 192

const struct workload_dispatch workload_dispatches[WORKLOAD_DISPATCHES] = {
    {"self-test small", 48},
    {"self-test large", MOST_GROUPS},
};

struct workload {
    struct vulkan vk;
    const char *last_call;
    VkResult result;

    uint32_t family;
    VkDevice device;
    VkBuffer buffer;
    VkDeviceMemory memory;
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool descriptor_pool;
    VkDescriptorSet set;
    VkShaderModule module;
    VkPipelineLayout layout;
    VkPipeline pipeline;
    VkCommandPool command_pool;
    VkCommandBuffer commands;
};

/* True if the call succeeded. */
#define CALL(work, name, ...)                                                                      \
    ((work)->last_call = "vk" #name, ((work)->result = (work)->vk.name(__VA_ARGS__)) == VK_SUCCESS)

static bool create_device(struct workload *work, unsigned gpu)
{
    work->family = vulkan_compute_family(&work->vk, gpu, &(bool){false});
    VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = work->family, .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue};
    return CALL(work, CreateDevice, work->vk.gpus[gpu], &info, NULL, &work->device);
}

static bool create_buffer(struct workload *work)
{
    VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                               .size = sizeof(uint32_t) * MOST_GROUPS * WORKLOAD_GROUP_SIZE,
                               .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
    if (!CALL(work, CreateBuffer, work->device, &info, NULL, &work->buffer))
        return false;
    VkMemoryRequirements needs;
    work->vk.GetBufferMemoryRequirements(work->device, work->buffer, &needs);
    VkMemoryAllocateInfo memory = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, needs.size,
                                   (uint32_t)__builtin_ctz(needs.memoryTypeBits)};
    return CALL(work, AllocateMemory, work->device, &memory, NULL, &work->memory) &&
           CALL(work, BindBufferMemory, work->device, work->buffer, work->memory, 0);
}

static bool create_descriptors(struct workload *work)
{
    const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    VkDescriptorSetLayoutCreateInfo layout = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 1,
        .pBindings = &(VkDescriptorSetLayoutBinding){0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT}};
    VkDescriptorPoolCreateInfo pool = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1,
                                       .poolSizeCount = 1,
                                       .pPoolSizes = &(VkDescriptorPoolSize){type, 1}};
    if (!CALL(work, CreateDescriptorSetLayout, work->device, &layout, NULL, &work->set_layout) ||
        !CALL(work, CreateDescriptorPool, work->device, &pool, NULL, &work->descriptor_pool))
        return false;

    VkDescriptorSetAllocateInfo set = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL,
                                       work->descriptor_pool, 1, &work->set_layout};
    if (!CALL(work, AllocateDescriptorSets, work->device, &set, &work->set))
        return false;
    VkWriteDescriptorSet write = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, .dstSet = work->set,
                                  .descriptorCount = 1, .descriptorType = type,
                                  .pBufferInfo =
                                      &(VkDescriptorBufferInfo){work->buffer, 0, VK_WHOLE_SIZE}};
    work->vk.UpdateDescriptorSets(work->device, 1, &write, 0, NULL);
    return true;
}

static bool create_pipeline(struct workload *work)
{
    VkShaderModuleCreateInfo module = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                       .codeSize = sizeof(workload_comp), .pCode = workload_comp};
    VkPipelineLayoutCreateInfo layout = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         .setLayoutCount = 1, .pSetLayouts = &work->set_layout};
    if (!CALL(work, CreateShaderModule, work->device, &module, NULL, &work->module) ||
        !CALL(work, CreatePipelineLayout, work->device, &layout, NULL, &work->layout))
        return false;

    const uint32_t constants[] = {WORKLOAD_GROUP_SIZE, WORKLOAD_SIGNATURE};
    const VkSpecializationMapEntry entries[] = {{0, 0, 4}, {1, 4, 4}};
    VkSpecializationInfo values = {ARRAY_LENGTH(entries), entries, sizeof(constants), constants};
    VkComputePipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = work->module, .pName = "main",
                  .pSpecializationInfo = &values},
        .layout = work->layout,
    };
    return CALL(work, CreateComputePipelines, work->device, VK_NULL_HANDLE, 1, &info, NULL,
                &work->pipeline);
}

static void record_dispatches(const struct workload *work)
{
    const struct vulkan *vk = &work->vk;
    vk->CmdBindPipeline(work->commands, VK_PIPELINE_BIND_POINT_COMPUTE, work->pipeline);
    vk->CmdBindDescriptorSets(work->commands, VK_PIPELINE_BIND_POINT_COMPUTE, work->layout, 0, 1,
                              &work->set, 0, NULL);
    for (size_t i = 0; i < WORKLOAD_DISPATCHES; i++) {
        VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
                                   VK_ACCESS_SHADER_WRITE_BIT, VK_ACCESS_SHADER_WRITE_BIT};
        if (i > 0)
            vk->CmdPipelineBarrier(work->commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                                   VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, 1, &barrier, 0, NULL, 0,
                                   NULL);
        VkDebugUtilsLabelEXT label = {VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, NULL,
                                      workload_dispatches[i].label};
        vk->CmdBeginDebugUtilsLabelEXT(work->commands, &label);
        vk->CmdDispatch(work->commands, workload_dispatches[i].groups, 1, 1);
        vk->CmdEndDebugUtilsLabelEXT(work->commands);
    }
}

static bool record(struct workload *work)
{
    VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .queueFamilyIndex = work->family};
    if (!CALL(work, CreateCommandPool, work->device, &pool, NULL, &work->command_pool))
        return false;
    VkCommandBufferAllocateInfo buffer = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL,
                                          work->command_pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, NULL,
                                      VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    if (!CALL(work, AllocateCommandBuffers, work->device, &buffer, &work->commands) ||
        !CALL(work, BeginCommandBuffer, work->commands, &begin))
        return false;
    record_dispatches(work);
    return CALL(work, EndCommandBuffer, work->commands);
}

static bool submit(struct workload *work)
{
    VkQueue queue;
    work->vk.GetDeviceQueue(work->device, work->family, 0, &queue);
    VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                         .pCommandBuffers = &work->commands};
    return CALL(work, QueueSubmit, queue, 1, &info, VK_NULL_HANDLE) &&
           CALL(work, QueueWaitIdle, queue);
}

static void destroy_device(const struct workload *work)
{
    const struct vulkan *vk = &work->vk;
    vk->DestroyCommandPool(work->device, work->command_pool, NULL);
    vk->DestroyPipeline(work->device, work->pipeline, NULL);
    vk->DestroyPipelineLayout(work->device, work->layout, NULL);
    vk->DestroyShaderModule(work->device, work->module, NULL);
    vk->DestroyDescriptorPool(work->device, work->descriptor_pool, NULL);
    vk->DestroyDescriptorSetLayout(work->device, work->set_layout, NULL);
    vk->DestroyBuffer(work->device, work->buffer, NULL);
    vk->FreeMemory(work->device, work->memory, NULL);
    vk->DestroyDevice(work->device, NULL);
}

void workload_run(struct findings *findings, unsigned gpu)
{
    struct workload work = {0};
    if (!vulkan_open(&work.vk, findings))
        return;
    bool has_device = create_device(&work, gpu);
    if (!has_device || !create_buffer(&work) || !create_descriptors(&work) ||
        !create_pipeline(&work) || !record(&work) || !submit(&work))
        finding(findings, VERDICT_FAILURE, "self-test",
                "%s fails with VkResult %d; look for GPU errors in `dmesg`", work.last_call,
                work.result);
    if (has_device)
        destroy_device(&work);
    vulkan_close(&work.vk);
}
