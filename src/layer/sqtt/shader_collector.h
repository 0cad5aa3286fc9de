/* SPDX-License-Identifier: MIT */
/* Gathers the shaders that a capture runs. A submission only queues its launches. A thread of the
 * collector's reads their code while the GPU works, and at the latest before the program destroys
 * a pipeline. */
#pragma once

#include <pthread.h>

#include "core/pipeline.h"
#include "rewrite/shader_set.h"
#include "rgp/writer.h"

struct capture;
struct guardian;
struct shader_collector;
struct sqtt_device;

/* A device's collectors. It has several while earlier captures are being written. */
struct shader_collectors {
    /* Guards the list and each collector's queue, journal and flags. It is taken under the
     * sequencer's lock; the watch's and the object names' locks may be taken under it. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct shader_collector *list;
};

void shader_collectors_init(struct shader_collectors *all);
void shader_collectors_finish(struct shader_collectors *all);

/* Call it before the driver frees shaders. It returns when all queued code has been read. */
void shader_collectors_before_free(struct shader_collectors *all);

/* Call it before the trace starts. NULL when out of memory. */
struct shader_collector *shader_collector_create(struct sqtt_device *sqtt);

/* Takes NULL too. It calls no Vulkan. */
void shader_collector_destroy(struct shader_collector *collector);

/* Before the first job: also keeps a journal in `memory` (see tracer/shader_journal.h), and gives
 * the guardian, if not NULL, the records of the pipelines. */
void shader_collector_share(struct shader_collector *collector, struct guardian *guardian,
                            void *memory, size_t bytes);

/* `pipeline` is NULL where it is not known. Returns the hash under which RGP finds the code: the
 * pipeline's, or else one of the code itself, which must then be read at once; 0 if there is
 * neither. One thread at a time may call it. */
uint64_t shader_collector_add(struct shader_collector *collector, const struct shader_set *set,
                              struct pipeline *pipeline);

/* After each job has gone to the kernel: lets the thread read its shaders. */
void shader_collector_job_sent(struct shader_collector *collector);

/* Once, after the last job. `code` points into the collector. */
void shader_collector_finish(struct shader_collector *collector, struct capture *capture,
                             struct rgp_code *code);
