/* SPDX-License-Identifier: MIT */
/* A way of measuring: the thread trace or timestamps. The core decides what is logged and when a
 * capture runs; a back end plants probes, watches submissions and writes the file.
 * Functions marked optional may be NULL. Those that return int give 0, or -errno and a message. */
#pragma once

#include "device.h"
#include "recording.h"
#include "settings/settings.h"
#include "submission.h"
#include "util/message.h"

struct capture;

struct backend {
    enum capture_mode mode;
    const char *file_extension; /* ".rgp" */
    /* Whether it finds ray-tracing shaders through the handles in a pipeline's `ray_groups`. */
    bool needs_ray_group_handles;
    /* Whether its probes make the GPU wait for nothing, so that little is lost if one that was
     * recorded in a capture runs just after it. */
    bool has_light_probes;
    size_t recording_data_size; /* of a recording's `backend_data` */

    /* Optional. Before vkCreateDevice: refuses a GPU that it cannot serve, or asks for extensions.
     * The error reads as a reason with its cure: "the GPU is not AMD's". */
    int (*device_prepare)(struct device *device, struct device_request *request,
                          struct error *error);
    /* Optional. Undoes a successful device_prepare; the VkDevice may be gone or never have been. */
    void (*device_unprepare)(struct device *device);
    /* After vkCreateDevice. On failure it leaves nothing behind. */
    int (*device_init)(struct device *device, struct error *error);
    /* Before vkDestroyDevice, when every capture has finished and the program's command buffers
     * have dropped their recordings. */
    void (*device_finish)(struct device *device);

    /* The probe calls come from the recording thread, with no lock held, and record into the twin,
     * recording->handle. Nothing may be recorded in recording_begin, because the first command may
     * resume a suspended pass; it returns false to leave the command buffer unprobed, as on a queue
     * family that takes no probes. */
    bool (*recording_begin)(struct recording *recording);
    /* Around each logged command, which is the log's last. One vkCmdExecuteCommands is passed down
     * as one call for each secondary. */
    void (*probe_before)(struct recording *recording, struct command *command);
    void (*probe_after)(struct recording *recording, struct command *command);
    /* Just before vkEndCommandBuffer, unless the recording has failed. */
    void (*recording_end)(struct recording *recording);
    /* At the last reference, on any thread, if recording_begin had accepted it. */
    void (*recording_release)(struct recording *recording);

    /* Optional. Before the driver destroys a pipeline or a shader object. No lock is held. */
    void (*before_shaders_freed)(struct device *device);

    /* The capture calls hold the device's lock and `queue`'s. A device has one capture between
     * start and stop, but earlier ones may still be on the worker thread, which runs by then.
     * Other threads' queue calls wait for these, so each wait in them must be short and bounded.
     *
     * capture_start comes just before the range's first submit or present. -EAGAIN asks to be
     * called again at the next one, as when this queue cannot start a trace. On any other failure
     * it fills capture->error and holds nothing; the core ends the capture. */
    int (*capture_start)(struct capture *capture, struct queue *queue);
    /* Passes the submission down exactly once, whatever else fails, and returns that result. It
     * chooses between each command buffer and its twin: see struct execution. A back end never sees
     * a submission outside a capture. */
    VkResult (*submit)(struct capture *capture, struct submission *submission);
    /* Optional. Just before a present is passed down. */
    void (*present)(struct capture *capture, struct queue *queue, const VkPresentInfoKHR *info);
    /* After the range's last submit or present. It hands the capture over to the back end's job on
     * the worker thread, which ends in capture_finish(); failures go that way too. When the device
     * is being destroyed, `queue` is NULL and any queue can be borrowed. */
    void (*capture_stop)(struct capture *capture, struct queue *queue);
    /* The same from an exit handler: it only posts a task (see close_session). The core then waits
     * for the worker, whose tasks bound their waits and at most use fences and queries. */
    void (*capture_stop_at_exit)(struct capture *capture);
    /* Optional: a back end that has these two can run a capture as a recorder, which keeps the
     * latest frames. They hold the device's lock, and may not call Vulkan. The first has `excerpt`
     * written, from its first frame on, which is at most HITCH_FRAMES_BEFORE before the one that
     * has just ended; it fails like capture_start. The second ends it like capture_stop. */
    int (*excerpt_start)(struct capture *recorder, struct capture *excerpt);
    void (*excerpt_stop)(struct capture *recorder, struct capture *excerpt);
    /* Optional. The process exits: called before the above, whether or not a capture is open. */
    void (*process_exiting)(struct device *device);
};

extern const struct backend sqtt_backend;
extern const struct backend timing_backend;
