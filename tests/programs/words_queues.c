/* SPDX-License-Identifier: MIT */
/* Words for queues: submissions, presents, semaphores and labels. */
#include <stdlib.h>

#include "script.h"

/* VkFrameBoundaryEXT, which older Vulkan headers lack. */
#define FRAME_BOUNDARY_TYPE 1000375001
#define FRAME_BOUNDARY_END 1
struct frame_boundary {
    VkStructureType type;
    const void *next;
    VkFlags flags;
    uint64_t frame;
    uint32_t image_count;
    const VkImage *images;
    uint32_t buffer_count;
    const VkBuffer *buffers;
    uint64_t tag_name;
    size_t tag_size;
    const void *tag;
};

static void select_queue(struct runner *runner, const struct step *step)
{
    const struct gpu *gpu = runner->gpu;
    if (step_has(step, "compute"))
        runner->family = gpu_family(gpu, VK_QUEUE_COMPUTE_BIT, VK_QUEUE_GRAPHICS_BIT);
    else if (step_has(step, "transfer"))
        runner->family =
            gpu_family(gpu, VK_QUEUE_TRANSFER_BIT, VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT);
    else if (step_has(step, "family"))
        runner->family = step_number(runner, step, 1, 0);
    else
        runner->family = gpu_family(gpu, VK_QUEUE_GRAPHICS_BIT, 0);

    uint32_t index = step_number(runner, step, 0, 0);
    if (runner->family >= gpu->family_count || index >= gpu->families[runner->family].queueCount ||
        !(gpu->families[runner->family].queueFlags &
          (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT)))
        die(EXIT_UNSUPPORTED, "the device has no queue %s", step->text);
    runner->queue = gpu->queues[runner->family][index];
}

static void submit_original(struct runner *runner, const void *next, const VkCommandBuffer *buffers,
                            uint32_t count)
{
    uint32_t *masks = allocated(calloc(count + 1, sizeof(*masks)));
    for (uint32_t i = 0; i < count; i++)
        masks[i] = 1;
    const uint32_t first_device = 0;
    VkDeviceGroupSubmitInfo group = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO,
        .pNext = next,
        .waitSemaphoreCount = runner->wait_value != 0,
        .pWaitSemaphoreDeviceIndices = &first_device,
        .commandBufferCount = count,
        .pCommandBufferDeviceMasks = masks,
        .signalSemaphoreCount = runner->signal_value != 0,
        .pSignalSemaphoreDeviceIndices = &first_device,
    };
    VkTimelineSemaphoreSubmitInfo values = {
        .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
        .pNext = runner->names_devices ? &group : next,
        .waitSemaphoreValueCount = runner->wait_value != 0,
        .pWaitSemaphoreValues = &runner->wait_value,
        .signalSemaphoreValueCount = runner->signal_value != 0,
        .pSignalSemaphoreValues = &runner->signal_value,
    };
    VkSubmitInfo info = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .pNext = &values,
        .waitSemaphoreCount = values.waitSemaphoreValueCount,
        .pWaitSemaphores = &runner->gpu->timeline,
        .pWaitDstStageMask = &(VkPipelineStageFlags){VK_PIPELINE_STAGE_ALL_COMMANDS_BIT},
        .commandBufferCount = count,
        .pCommandBuffers = buffers,
        .signalSemaphoreCount = values.signalSemaphoreValueCount,
        .pSignalSemaphores = &runner->gpu->timeline,
    };
    CHECK(vkQueueSubmit(runner->queue, 1, &info, VK_NULL_HANDLE));
    free(masks);
}

static void submit_second(struct runner *runner, const void *next, const VkCommandBuffer *buffers,
                          uint32_t count)
{
    VkCommandBufferSubmitInfo *infos = allocated(calloc(count + 1, sizeof(*infos)));
    for (uint32_t i = 0; i < count; i++) {
        infos[i].sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO;
        infos[i].commandBuffer = buffers[i];
    }
    VkSemaphoreSubmitInfo wait = {VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, NULL,
                                  runner->gpu->timeline, runner->wait_value,
                                  VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
    VkSemaphoreSubmitInfo signal = wait;
    signal.value = runner->signal_value;
    VkSubmitInfo2 info = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO_2,
        .pNext = next,
        .waitSemaphoreInfoCount = wait.value != 0,
        .pWaitSemaphoreInfos = &wait,
        .commandBufferInfoCount = count,
        .pCommandBufferInfos = infos,
        .signalSemaphoreInfoCount = signal.value != 0,
        .pSignalSemaphoreInfos = &signal,
    };
    CHECK(vkQueueSubmit2(runner->queue, 1, &info, VK_NULL_HANDLE));
    free(infos);
}

static void submit_with(struct runner *runner, const struct step *step, bool second)
{
    bool all = step_has(step, "all");
    uint32_t count = step->number_count ? step->number_count : !step_has(step, "none");
    if (all)
        count = (uint32_t)runner->slots.count;
    VkCommandBuffer *buffers = allocated(calloc(count + 1, sizeof(*buffers)));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t slot = all ? i : step_number(runner, step, i, runner->slot);
        buffers[i] = runner_slot(runner, slot)->commands;
    }

    struct frame_boundary boundary = {FRAME_BOUNDARY_TYPE, NULL, FRAME_BOUNDARY_END};
    pthread_mutex_lock(&runner->gpu->lock);
    (second ? submit_second : submit_original)(runner, runner->ends_frame ? &boundary : NULL,
                                               buffers, count);
    pthread_mutex_unlock(&runner->gpu->lock);
    runner->wait_value = runner->signal_value = 0;
    runner->ends_frame = runner->names_devices = false;
    free(buffers);
}

static void submit(struct runner *runner, const struct step *step)
{
    submit_with(runner, step, false);
}

static void submit2(struct runner *runner, const struct step *step)
{
    submit_with(runner, step, true);
}

static void wait_idle(struct runner *runner, const struct step *step)
{
    (void)step;
    pthread_mutex_lock(&runner->gpu->lock);
    CHECK(vkQueueWaitIdle(runner->queue));
    pthread_mutex_unlock(&runner->gpu->lock);
}

static void present(struct runner *runner, const struct step *step)
{
    pthread_mutex_lock(&runner->gpu->lock);
    window_present(runner->gpu, step_number(runner, step, 0, 0), runner->family, runner->queue);
    pthread_mutex_unlock(&runner->gpu->lock);
}

static void await_value(struct runner *runner, const struct step *step)
{
    runner->wait_value = step_number(runner, step, 0, 1);
}

static void signal_value(struct runner *runner, const struct step *step)
{
    runner->signal_value = step_number(runner, step, 0, 1);
}

static void signal_from_host(struct runner *runner, const struct step *step)
{
    VkSemaphoreSignalInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, NULL,
                                  runner->gpu->timeline, step_number(runner, step, 0, 1)};
    CHECK(vkSignalSemaphore(runner->gpu->device, &info));
}

static void end_frame(struct runner *runner, const struct step *step)
{
    (void)step;
    runner->ends_frame = true;
}

static void name_devices(struct runner *runner, const struct step *step)
{
    (void)step;
    runner->names_devices = true;
}

static void label_queue(struct runner *runner, PFN_vkQueueBeginDebugUtilsLabelEXT call,
                        const char *text)
{
    pthread_mutex_lock(&runner->gpu->lock);
    call(runner->queue,
         &(VkDebugUtilsLabelEXT){VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, NULL, text});
    pthread_mutex_unlock(&runner->gpu->lock);
}

static void begin_label(struct runner *runner, const struct step *step)
{
    label_queue(runner, GPU_CALL(runner->gpu, vkQueueBeginDebugUtilsLabelEXT), step->text);
}

static void insert_label(struct runner *runner, const struct step *step)
{
    label_queue(runner, GPU_CALL(runner->gpu, vkQueueInsertDebugUtilsLabelEXT), step->text);
}

static void end_label(struct runner *runner, const struct step *step)
{
    (void)step;
    pthread_mutex_lock(&runner->gpu->lock);
    GPU_CALL(runner->gpu, vkQueueEndDebugUtilsLabelEXT)(runner->queue);
    pthread_mutex_unlock(&runner->gpu->lock);
}

static void name_queue(struct runner *runner, const struct step *step)
{
    gpu_name(runner->gpu, VK_OBJECT_TYPE_QUEUE, (uintptr_t)runner->queue, step->text);
}

static const struct word queue_words[] = {
    {"queue", select_queue,
     "=graphics|compute|transfer[,INDEX] or =INDEX,family,N: use that queue from here on"},
    {"submit", submit, "[=N,...|all|none]: submit those command buffers, or the current one"},
    {"submit2", submit2, "[=N,...|all|none]: the same with vkQueueSubmit2"},
    {"wait", wait_idle, ": wait until the queue is idle"},
    {"present", present, "[=WINDOW]: one submission that holds only a barrier, then a present",
     "VK_KHR_swapchain"},
    {"await", await_value, "=N: the next submission waits for this timeline value"},
    {"signal", signal_value, "=N: the next submission signals it"},
    {"hostsignal", signal_from_host, "=N: signal it now"},
    {"boundary", end_frame, ": the next submission ends a frame", "VK_EXT_frame_boundary"},
    {"group", name_devices, ": the next `submit` has a VkDeviceGroupSubmitInfo"},
    {"qlabel", begin_label, "=TEXT: begin a queue label"},
    {"qendlabel", end_label, ": end one"},
    {"qinsert", insert_label, "=TEXT: insert one"},
    {"qname", name_queue, "=TEXT: name the queue"},
};
REGISTER_WORDS(queue_words)
