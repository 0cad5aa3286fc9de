/* SPDX-License-Identifier: MIT */
/* Timing mode: a timestamp query after each command, and a row of CSV for each. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "clock_sample.h"
#include "core/arming.h"
#include "device_features.h"
#include "settings/settings.h"
#include "spans.h"
#include "timing_capture.h"
#include "timing_device.h"

static int device_prepare(struct device *device, struct device_request *request,
                          struct error *error)
{
    /* Each GPU would write its own results, on its own clock, to the same host memory. */
    const VkDeviceGroupDeviceCreateInfo *group =
        chain_find(request->info->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
    if (group && group->physicalDeviceCount > 1)
        return error_set(error, -ENOTSUP,
                         "the device is a group of GPUs; have the program use one");
    features_request(device, request);
    invocations_request(device, request);
    clock_sample_request(device, request);
    return 0;
}

static int device_init(struct device *device, struct error *error)
{
    struct timing_device *timing =
        calloc(1, sizeof(*timing) + device->queue_count * sizeof(*timing->queues));
    size_t progress_size = (device->queue_count + 1) * sizeof(uint32_t); /* never 0 */
    if (!timing || host_buffer_create(device, progress_size, &timing->progress) != VK_SUCCESS) {
        free(timing);
        return error_set(error, -ENOMEM, "out of memory");
    }
    memset(timing->progress.data, 0, progress_size);
    query_cache_init(&timing->cache, device);
    pthread_mutex_init(&timing->lock, NULL);
    pthread_mutex_init(&timing->calibration.lock, NULL);
    pthread_mutex_init(&timing->invocation_pools.lock, NULL);
    device->backend_data = timing;
    device->added.probes_in_place =
        device->added.host_query_reset && !device->added.pipeline_statistics;
    device->added.subpass_barriers = device->added.self_dependencies =
        device->settings->timing == TIMING_ISOLATED;
    return 0;
}

static void device_finish(struct device *device)
{
    struct timing_device *timing = timing_device_of(device);
    /* The program has waited for its own work, but knows nothing of the layer's fences. */
    device->vk.DeviceWaitIdle(device->handle);
    for (uint32_t i = 0; i < device->queue_count; i++)
        scratch_ring_finish(&timing->queues[i].scratch, device);
    calibration_finish(&timing->calibration, device);
    host_buffer_destroy(device, &timing->progress);
    invocation_pools_finish(&timing->invocation_pools, device);
    query_cache_finish(&timing->cache);
    free(timing);
}

static void probe_before(struct recording *recording, struct command *command)
{
    if (recording->device->added.pipeline_statistics)
        invocations_before(recording, command);
    spans_before(recording, command);
}

static void recording_release(struct recording *recording)
{
    invocations_release(recording);
    queries_release(recording);
}

/* A capture is near, so the calibration's shader is compiled now and not in one of its frames. */
static void recording_end(struct recording *recording)
{
    const struct device *device = recording->device;
    spans_end(recording);
    if (queries_of(recording)->has_dispatches && device->arming->is_armed &&
        calibration_applies(device))
        calibration_prepare(&timing_device_of(device)->calibration, device);
}

const struct backend timing_backend = {
    .mode = MODE_TIMING,
    .file_extension = ".csv",
    .recording_data_size = sizeof(struct queries),
    .device_prepare = device_prepare,
    .device_init = device_init,
    .device_finish = device_finish,
    .recording_begin = spans_begin,
    .probe_before = probe_before,
    .probe_after = spans_after,
    .recording_end = recording_end,
    .recording_release = recording_release,
    .capture_start = timing_capture_start,
    .submit = timing_capture_submit,
    .capture_stop = timing_capture_stop,
    .capture_stop_at_exit = timing_capture_stop_at_exit,
    .excerpt_start = timing_excerpt_start,
    .excerpt_stop = timing_excerpt_stop,
};
