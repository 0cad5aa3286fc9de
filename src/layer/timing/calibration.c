/* SPDX-License-Identifier: MIT */
#include "calibration.h"

#include <stdlib.h>
#include <utlist.h>

#include "settings/settings.h"

#define DISPATCHES CALIBRATION_DISPATCHES
/* Trials are without and with barriers in turn. */
#define TRIALS 6
#define MAX_JOBS 8

/* A trial's queries. Without barriers a row starts at the end of the one before. */
enum {
    PLAIN_START,
    PLAIN_END,
    FIRST_START,
    FIRST_END = FIRST_START + DISPATCHES,
    QUERIES_PER_TRIAL = FIRST_END + DISPATCHES,
};

/* A recorded command buffer, with what it needs to report its results. */
struct calibration_job {
    struct calibration_job *next;
    struct device *device;
    uint32_t family;
    atomic_bool is_in_use;
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkQueryPool queries;
    VkFence fence;
};

bool calibration_applies(const struct device *device)
{
    const struct settings *settings = device->settings;
    return settings->timing == TIMING_SUBMITTED && settings->granularity == GRANULARITY_DRAW &&
           settings->interval == 1 && device->properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU;
}

void calibration_prepare(struct calibration *calibration, const struct device *device)
{
    pthread_mutex_lock(&calibration->lock);
    if (!calibration->was_tried)
        calibration->is_ready = calibration_work_init(&calibration->work, device);
    calibration->was_tried = true;
    pthread_mutex_unlock(&calibration->lock);
}

static void job_destroy(struct calibration_job *job)
{
    const struct device *device = job->device;
    device->vk.DestroyFence(device->handle, job->fence, device->own_allocator);
    device->vk.DestroyQueryPool(device->handle, job->queries, device->own_allocator);
    device->vk.DestroyCommandPool(device->handle, job->pool, device->own_allocator);
    free(job);
}

void calibration_finish(struct calibration *calibration, const struct device *device)
{
    struct calibration_job *job, *next;
    LL_FOREACH_SAFE (calibration->jobs, job, next)
        job_destroy(job);
    if (calibration->was_tried)
        calibration_work_finish(&calibration->work, device);
}

static bool trial_has_barriers(uint32_t trial)
{
    return trial % 2 == 1;
}

static void record_barrier(const struct calibration_job *job, VkPipelineStageFlags stages)
{
    const VkMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT,
    };
    job->device->vk.CmdPipelineBarrier(job->commands, stages, stages, 0, 1, &barrier, 0, NULL, 0,
                                       NULL);
}

/* The timed form has its timestamps where spans.c puts them. */
static void record_dispatches(const struct calibration_job *job,
                              const struct calibration_work *work, uint32_t trial, bool is_timed)
{
    const struct device_dispatch *vk = &job->device->vk;
    const uint32_t first = trial * QUERIES_PER_TRIAL;
    const VkPipelineStageFlagBits top = VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT;
    const VkPipelineStageFlagBits bottom = VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT;
    for (uint32_t i = 0; i < DISPATCHES; i++) {
        if (i == 0 || trial_has_barriers(trial))
            record_barrier(job, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);
        calibration_work_bind(work, job->device, job->commands, i);
        if (i == 0)
            vk->CmdWriteTimestamp(job->commands, bottom, job->queries,
                                  first + (is_timed ? FIRST_START : PLAIN_START));
        else if (is_timed && trial_has_barriers(trial))
            vk->CmdWriteTimestamp(job->commands, top, job->queries, first + FIRST_START + i);
        vk->CmdDispatch(job->commands, 1, 1, 1);
        if (is_timed)
            vk->CmdWriteTimestamp(job->commands, bottom, job->queries, first + FIRST_END + i);
    }
    if (!is_timed)
        vk->CmdWriteTimestamp(job->commands, bottom, job->queries, first + PLAIN_END);
}

static bool record_job(const struct calibration_job *job, const struct calibration_work *work)
{
    const struct device_dispatch *vk = &job->device->vk;
    const VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    if (vk->BeginCommandBuffer(job->commands, &info) != VK_SUCCESS)
        return false;
    /* The outer barriers keep the program's work from overlapping ours. */
    vk->CmdResetQueryPool(job->commands, job->queries, 0, TRIALS * QUERIES_PER_TRIAL);
    record_barrier(job, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
    for (uint32_t trial = 0; trial < TRIALS; trial++) {
        record_dispatches(job, work, trial, false);
        record_dispatches(job, work, trial, true);
    }
    record_barrier(job, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
    return vk->EndCommandBuffer(job->commands) == VK_SUCCESS;
}

static struct calibration_job *job_create(const struct calibration_work *work,
                                          const struct queue *queue)
{
    struct device *device = queue->device;
    const struct device_dispatch *vk = &device->vk;
    struct calibration_job *job = calloc(1, sizeof(*job));
    if (!job)
        return NULL;
    job->device = device;
    job->family = queue->family;

    const VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                          .queueFamilyIndex = queue->family};
    const VkQueryPoolCreateInfo queries = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                           .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                           .queryCount = TRIALS * QUERIES_PER_TRIAL};
    const VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    const VkAllocationCallbacks *allocator = device->own_allocator;
    if (CREATED(job->pool, vk->CreateCommandPool(device->handle, &pool, allocator, &job->pool)) &&
        CREATED(job->queries,
                vk->CreateQueryPool(device->handle, &queries, allocator, &job->queries)) &&
        CREATED(job->fence, vk->CreateFence(device->handle, &fence, allocator, &job->fence)) &&
        device_allocate_command_buffer(device, job->pool, &job->commands) == VK_SUCCESS &&
        record_job(job, work))
        return job;
    job_destroy(job);
    return NULL;
}

static struct calibration_job *take_job(struct calibration *calibration, const struct queue *queue)
{
    struct calibration_job *job;
    size_t count = 0;
    LL_FOREACH (calibration->jobs, job) {
        if (job->family == queue->family && !job->is_in_use)
            return job;
        count++;
    }
    job = calibration->is_ready && count < MAX_JOBS ? job_create(&calibration->work, queue) : NULL;
    if (job)
        LL_PREPEND(calibration->jobs, job);
    return job;
}

struct calibration_job *calibration_submit(struct calibration *calibration, struct queue *queue)
{
    const struct device *device = queue->device;
    calibration_prepare(calibration, device);
    pthread_mutex_lock(&calibration->lock);
    struct calibration_job *job = take_job(calibration, queue);
    if (job)
        job->is_in_use = true;
    pthread_mutex_unlock(&calibration->lock);
    if (!job)
        return NULL;

    const VkSubmitInfo batch = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                .commandBufferCount = 1,
                                .pCommandBuffers = &job->commands};
    if (device->vk.ResetFences(device->handle, 1, &job->fence) == VK_SUCCESS &&
        device->vk.QueueSubmit(queue->handle, 1, &batch, job->fence) == VK_SUCCESS)
        return job;
    job->is_in_use = false;
    return NULL;
}

bool calibration_is_pending(const struct calibration_job *job)
{
    return job->device->vk.GetFenceStatus(job->device->handle, job->fence) == VK_NOT_READY;
}

static uint64_t ns_between(const struct calibration_job *job, uint64_t start, uint64_t end)
{
    const struct device *device = job->device;
    uint32_t unused_bits = 64 - device->families[job->family].timestampValidBits;
    int64_t ticks = (int64_t)((end - start) << unused_bits) >> unused_bits;
    return ticks > 0 ? (uint64_t)((double)ticks * device->properties.limits.timestampPeriod) : 0;
}

static bool read_queries(const struct calibration_job *job, uint32_t trial, uint32_t first,
                         uint32_t count, uint64_t *ticks)
{
    return job->device->vk.GetQueryPoolResults(
               job->device->handle, job->queries, trial * QUERIES_PER_TRIAL + first, count,
               count * sizeof(*ticks), &ticks[first], sizeof(*ticks),
               VK_QUERY_RESULT_64_BIT) == VK_SUCCESS;
}

static void write_trial(const struct calibration_job *job, uint32_t trial,
                        struct context_writer *context)
{
    const bool has_barriers = trial_has_barriers(trial);
    uint64_t ticks[QUERIES_PER_TRIAL];
    if (!read_queries(job, trial, 0, has_barriers ? FIRST_END : FIRST_START + 1, ticks) ||
        !read_queries(job, trial, FIRST_END, DISPATCHES, ticks))
        return;

    uint64_t time_ns = 0, idle_ns = 0, previous_end = ticks[FIRST_START];
    for (uint32_t i = 0; i < DISPATCHES; i++) {
        uint64_t start = has_barriers ? ticks[FIRST_START + i] : previous_end;
        uint64_t waited_ns = ns_between(job, previous_end, start);
        idle_ns += waited_ns;
        time_ns += ns_between(job, waited_ns > 0 ? start : previous_end, ticks[FIRST_END + i]);
        previous_end = ticks[FIRST_END + i];
    }
    context_begin_record(context, "timestamp_trial");
    context_bool(context, "barriers", has_barriers);
    context_uint(context, "dispatches", DISPATCHES);
    context_uint(context, "plain_ns", ns_between(job, ticks[PLAIN_START], ticks[PLAIN_END]));
    context_uint(context, "time_ns", time_ns);
    context_uint(context, "idle_ns", idle_ns);
    context_end_record(context);
}

void calibration_conclude(struct calibration_job *job, struct context_writer *context)
{
    if (calibration_is_pending(job))
        return; /* and it stays in use */
    for (uint32_t trial = 0; context && trial < TRIALS; trial++)
        write_trial(job, trial, context);
    job->is_in_use = false;
}
