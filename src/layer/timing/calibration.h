/* SPDX-License-Identifier: MIT */
/* Measures what the layer's timestamps cost a dispatch on this GPU: the same tiny dispatches run
 * once between two timestamps, and once timed as the program's are. The reader does the rest. */
#pragma once

#include "calibration_work.h"
#include "context/writer.h"

/* A device's. */
struct calibration {
    /* Guards all of it. It is taken while recording, and under a queue's lock and the device's. It
     * is held across Vulkan calls that do not wait for the GPU. */
    pthread_mutex_t lock;
    bool was_tried, is_ready;
    struct calibration_work work;
    struct calibration_job *jobs; /* every one that was made, to be used again */
};

/* Whether this device's rows are single commands whose timestamps have a fixed cost. */
bool calibration_applies(const struct device *device);

/* Compiles the shader, which can take tens of milliseconds, unless that has been done. */
void calibration_prepare(struct calibration *calibration, const struct device *device);
/* The device must be idle. */
void calibration_finish(struct calibration *calibration, const struct device *device);

/* Submits about half a millisecond of work to a queue that the caller holds, and that can
 * dispatch. NULL if that fails, or if too many earlier jobs have yet to be concluded. */
struct calibration_job *calibration_submit(struct calibration *calibration, struct queue *queue);

/* These two belong on the worker thread. */
bool calibration_is_pending(const struct calibration_job *job);
/* Adds the job's records, if it has finished and `context` is given, and lets go of it. */
void calibration_conclude(struct calibration_job *job, struct context_writer *context);
