/* SPDX-License-Identifier: MIT */
/* The thread-trace back end: which devices it takes, and what it keeps for each. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "anchors.h"
#include "core/arming.h"
#include "probes.h"
#include "rewrite.h"
#include "sentinel.h"
#include "trace_capture.h"
#include "tracer/explain.h"
#include "tracer/radv_capture.h"

#define AMD_VENDOR_ID 0x1002

static int check_device(const struct device *device, const VkDeviceCreateInfo *info,
                        struct error *error)
{
    if (!strstr(device->properties.deviceName, "RADV"))
        return error_set(error, -ENOTSUP, "%s",
                         device->properties.vendorID == AMD_VENDOR_ID
                             ? "thread traces need Mesa's RADV driver; select it with "
                               "AMD_VULKAN_ICD=RADV"
                             : "thread traces need an AMD GPU");

    const VkPhysicalDevicePerformanceQueryFeaturesKHR *queries =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PERFORMANCE_QUERY_FEATURES_KHR);
    if (queries && queries->performanceCounterQueryPools)
        return error_set(error, -EBUSY,
                         "the program enables performance queries, which switch off what a thread "
                         "trace needs; run it without them");
    return radv_capture_check(error);
}

static int device_prepare(struct device *device, struct device_request *request,
                          struct error *error)
{
    int result = check_device(device, request->info, error);
    if (result)
        return result;

    struct sqtt_device *sqtt = calloc(1, sizeof(*sqtt));
    if (!sqtt)
        return error_set(error, -ENOMEM, "out of memory");
    struct winsys_refusal refusal;
    if (winsys_watch_create(&sqtt->watch, &refusal)) {
        free(sqtt);
        return explain_refusal(&refusal, error);
    }
    sqtt->device = device;
    sem_init(&sqtt->free_slots, 0, TRACE_CAPTURE_SLOTS);
    shader_collectors_init(&sqtt->collectors);
    warm_memory_init(&sqtt->warm_memory);
    sqtt->ray_arguments = rewriter_ray_arguments(device->properties.driverVersion);
    device->backend_data = sqtt;
    request->extensions[request->extension_count++] = VK_AMD_BUFFER_MARKER_EXTENSION_NAME;
    return 0;
}

static void device_unprepare(struct device *device)
{
    struct sqtt_device *sqtt = sqtt_device_of(device);
    winsys_watch_destroy(sqtt->watch);
    sem_destroy(&sqtt->free_slots);
    shader_collectors_finish(&sqtt->collectors);
    warm_memory_finish(&sqtt->warm_memory);
    free(sqtt);
    device->backend_data = NULL;
}

static void device_finish(struct device *device)
{
    struct sqtt_device *sqtt = sqtt_device_of(device);
    if (sqtt->sentinels)
        sentinels_destroy(sqtt->sentinels);
    if (sqtt->sequencer)
        sequencer_destroy(sqtt->sequencer);
    anchors_destroy(sqtt->anchors);
}

/* RADV 26 pairs a copy ring with a compute ring, and loses the device if that is refused. */
static int check_queues(const struct sqtt_device *sqtt, struct error *error)
{
    const struct device *device = sqtt->device;
    for (uint32_t i = 0; sqtt->chip.vmid_excludes_gangs && i < device->queue_count; i++) {
        const struct queue *queue = &device->queues[i];
        if (!queue_takes_sentinels(queue) && (queue->flags & VK_QUEUE_TRANSFER_BIT))
            return error_set(error, -ENOTSUP,
                             "on %s the kernel refuses some jobs of transfer queues during a "
                             "trace; take transfer_queue out of RADV_EXPERIMENTAL or RADV_PERFTEST",
                             sqtt->chip.name);
    }
    return 0;
}

static int device_init(struct device *device, struct error *error)
{
    /* The loader drops an extension that a layer adds and the driver lacks. Asking it beforehand
     * would make it read every manifest again. */
    if (!device->vk.CmdWriteBufferMarkerAMD)
        return error_set(error, -ENOTSUP, "the driver lacks %s; update Mesa",
                         VK_AMD_BUFFER_MARKER_EXTENSION_NAME);

    struct sqtt_device *sqtt = sqtt_device_of(device);
    struct winsys_refusal refusal;
    if (winsys_watch_attach(sqtt->watch, &sqtt->winsys, &refusal) ||
        winsys_device_identify(sqtt->winsys, &sqtt->chip, &refusal))
        return explain_refusal(&refusal, error);
    int result = check_queues(sqtt, error);
    if (!result)
        result = anchors_create(device, &sqtt->anchors, error);
    if (result)
        return result;

    sqtt->sentinels = sentinels_create(sqtt);
    sqtt->sequencer = sequencer_create(sqtt);
    if (!sqtt->sentinels || !sqtt->sequencer) {
        device_finish(device);
        return error_set(error, -ENOMEM, "out of memory");
    }
    device->added.probes_in_place = true;
    return 0;
}

static bool recording_begin(struct recording *recording)
{
    return anchors_recording_begin(sqtt_device_of(recording->device)->anchors, recording);
}

static void recording_end(struct recording *recording)
{
    const struct device *device = recording->device;
    anchors_recording_end(recording);
    if (device->arming->is_armed)
        warm_memory_expect(&sqtt_device_of(device)->warm_memory, device->arming->tick,
                           recording->commands.count);
}

static void before_shaders_freed(struct device *device)
{
    shader_collectors_before_free(&sqtt_device_of(device)->collectors);
}

static void process_exiting(struct device *device)
{
    sqtt_device_of(device)->exiting = true;
}

const struct backend sqtt_backend = {
    .mode = MODE_SQTT,
    .file_extension = ".rgp",
    .needs_ray_group_handles = true,
    .has_light_probes = true,
    .recording_data_size = sizeof(struct probes),
    .device_prepare = device_prepare,
    .device_unprepare = device_unprepare,
    .device_init = device_init,
    .device_finish = device_finish,
    .recording_begin = recording_begin,
    .probe_before = anchors_probe_before,
    .probe_after = anchors_probe_after,
    .recording_end = recording_end,
    .recording_release = anchors_recording_release,
    .before_shaders_freed = before_shaders_freed,
    .capture_start = trace_capture_start,
    .submit = trace_capture_submit,
    .present = trace_capture_present,
    .capture_stop = trace_capture_stop,
    .capture_stop_at_exit = trace_capture_stop_at_exit,
    .process_exiting = process_exiting,
};
