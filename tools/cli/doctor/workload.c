/* SPDX-License-Identifier: MIT */
/* Records a workload and submits it. */
#include "doctor/workload.h"

#include <stdlib.h>
#include <unistd.h>

#include "control/journal.h"
#include "doctor/workload_objects.h"
#include "settings/settings.h"
#include "util/clock.h"

#define FRAMES_TIMEOUT_NS (60 * NS_PER_SECOND)

struct run {
    struct workload_objects objects;
    const struct workload *workload;
    VkCommandBuffer commands, transfer_commands;
    uint64_t first_submit_ns;
};

static bool begin(struct workload_objects *objects, VkCommandPool pool, VkCommandBuffer *commands)
{
    VkCommandBufferAllocateInfo buffer = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = pool,
        .commandBufferCount = 1,
    };
    VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    return CALL(objects, AllocateCommandBuffers, objects->device, &buffer, commands) &&
           CALL(objects, BeginCommandBuffer, *commands, &info);
}

static void begin_label(const struct run *run, const char *text)
{
    VkDebugUtilsLabelEXT label = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT,
        .pLabelName = text,
    };
    run->objects.vk.CmdBeginDebugUtilsLabelEXT(run->commands, &label);
}

/* The waves of one command end before those of the next begin, so each belongs to one event. */
static void record_barrier(const struct run *run)
{
    VkMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
    };
    run->objects.vk.CmdPipelineBarrier(run->commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                       VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1, &barrier, 0, NULL,
                                       0, NULL);
}

static void record_draw(const struct run *run, const struct work_item *item, VkPipeline pipeline)
{
    const struct vulkan *vk = &run->objects.vk;
    VkRenderPassBeginInfo pass = {
        .sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
        .renderPass = run->objects.pass,
        .framebuffer = run->objects.framebuffer,
        .renderArea.extent = {.width = WORKLOAD_TARGET_SIZE, .height = WORKLOAD_TARGET_SIZE},
    };
    vk->CmdBeginRenderPass(run->commands, &pass, VK_SUBPASS_CONTENTS_INLINE);
    vk->CmdBindPipeline(run->commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    begin_label(run, item->label);
    vk->CmdDraw(run->commands, 3, 1, 0, 0);
    vk->CmdEndDebugUtilsLabelEXT(run->commands);
    vk->CmdEndRenderPass(run->commands);
    record_barrier(run);
}

static void record_dispatches(const struct run *run, const struct work_item *item,
                              VkPipeline pipeline)
{
    const struct workload_objects *objects = &run->objects;
    const struct vulkan *vk = &objects->vk;
    const uint32_t turns = WORKLOAD_LOOP_TURNS;
    vk->CmdBindPipeline(run->commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vk->CmdBindDescriptorSets(run->commands, VK_PIPELINE_BIND_POINT_COMPUTE, objects->layout, 0, 1,
                              &objects->set, 0, NULL);
    vk->CmdPushConstants(run->commands, objects->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                         sizeof(turns), &turns);
    begin_label(run, item->label);
    for (uint32_t i = 0; i < item->repeats; i++) {
        vk->CmdDispatch(run->commands, item->groups, 1, 1);
        record_barrier(run);
    }
    vk->CmdEndDebugUtilsLabelEXT(run->commands);
}

static bool record(struct run *run)
{
    struct workload_objects *objects = &run->objects;
    if (!begin(objects, objects->pool, &run->commands))
        return false;
    if (run->workload->plan == SUBMIT_AS_FRAMES) {
        begin_label(run, WORKLOAD_FRAME_LABEL);
        objects->vk.CmdEndDebugUtilsLabelEXT(run->commands);
    }
    for (size_t i = 0; run->workload->items[i]; i++) {
        const struct work_item *item = run->workload->items[i];
        if (item->kind == WORK_DRAW)
            record_draw(run, item, objects->pipelines[i]);
        else
            record_dispatches(run, item, objects->pipelines[i]);
    }
    return CALL(objects, EndCommandBuffer, run->commands);
}

static bool record_transfer(struct run *run)
{
    struct workload_objects *objects = &run->objects;
    if (!begin(objects, objects->transfer_pool, &run->transfer_commands))
        return false;
    objects->vk.CmdFillBuffer(run->transfer_commands, objects->buffer, 0, 256, 0);
    return CALL(objects, EndCommandBuffer, run->transfer_commands);
}

static bool submit_and_wait(struct run *run, struct queue_family family, uint32_t turn,
                            VkCommandBuffer commands)
{
    struct workload_objects *objects = &run->objects;
    VkQueue queue;
    objects->vk.GetDeviceQueue(objects->device, family.index, turn % family.queue_count, &queue);
    VkSubmitInfo info = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .commandBufferCount = 1,
        .pCommandBuffers = &commands,
    };
    const uint64_t start_ns = monotonic_ns();
    bool submitted = CALL(objects, QueueSubmit, queue, 1, &info, VK_NULL_HANDLE);
    if (!run->first_submit_ns)
        run->first_submit_ns = monotonic_ns() - start_ns;
    return submitted && CALL(objects, QueueWaitIdle, queue);
}

static bool submit_work(struct run *run)
{
    const enum submit_plan plan = run->workload->plan;
    for (uint32_t i = 0; i < run->workload->submits; i++) {
        if (i > 0 && plan == SUBMIT_WITH_IDLE_TIME)
            sleep(WORKLOAD_IDLE_SECONDS);
        if (!submit_and_wait(run, run->objects.family, plan == SUBMIT_ON_COMPUTE_QUEUES ? i : 0,
                             run->commands))
            return false;
    }
    return true;
}

/* Whether the journal's new records tell of a capture that will not be tried again. */
static bool capture_has_finished(FILE *journal)
{
    char *entry = NULL;
    size_t capacity = 0;
    bool finished = false;
    clearerr(journal);
    while (journal_read(journal, &entry, &capacity))
        finished |= entry[0] == JOURNAL_FILE || entry[0] == JOURNAL_FAILED;
    free(entry);
    return finished;
}

static bool submit_frames(struct run *run)
{
    const char *path = getenv(JOURNAL_VARIABLE);
    FILE *journal = path ? fopen(path, "re") : NULL;
    if (!journal)
        return true; /* The step then fails for lack of a file. */
    fseek(journal, 0, SEEK_END);
    const uint64_t deadline_ns = monotonic_ns() + FRAMES_TIMEOUT_NS;
    bool submitted = true;
    while (submitted && !capture_has_finished(journal) && monotonic_ns() < deadline_ns)
        submitted = submit_work(run);
    fclose(journal);
    return submitted;
}

static bool submit(struct run *run)
{
    const struct queue_family transfer = run->objects.transfer_family;
    switch (run->workload->plan) {
    case SUBMIT_AS_FRAMES:
        return submit_frames(run);
    case SUBMIT_BETWEEN_TRANSFERS:
        return record_transfer(run) && submit_and_wait(run, transfer, 0, run->transfer_commands) &&
               submit_work(run) && submit_and_wait(run, transfer, 0, run->transfer_commands);
    default:
        return submit_work(run);
    }
}

void workload_run(struct findings *findings, unsigned gpu, const struct workload *workload)
{
    struct run run = {.workload = workload};
    struct workload_objects *objects = &run.objects;
    if (!vulkan_open(&objects->vk, findings))
        return;
    bool has_run = workload_objects_create(objects, gpu, &findings->gpus[gpu], workload) &&
                   record(&run) && submit(&run);
    findings->first_submit_ns = run.first_submit_ns;
    if (!has_run)
        finding(findings, VERDICT_FAILURE, "self-test",
                "%s fails with VkResult %d; look for GPU errors in `dmesg`", objects->last_call,
                objects->result);
    else if (workload->fatal_signal)
        findings_die_as_planned(findings, workload->fatal_signal);
    workload_objects_destroy(objects);
    vulkan_close(&objects->vk);
}
