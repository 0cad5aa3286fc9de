/* SPDX-License-Identifier: MIT */
/* Gathers the shaders that a capture runs. Their code is copied as each job is submitted, while
 * its pipelines must still exist. One thread at a time may use a collector. */
#pragma once

#include "rewrite/shader_set.h"
#include "rgp/writer.h"
#include "state.h"

struct shader_collector;

/* Call it before the trace starts. NULL when out of memory. */
struct shader_collector *shader_collector_create(struct sqtt_device *sqtt);

/* Takes NULL too. It calls no Vulkan. */
void shader_collector_destroy(struct shader_collector *collector);

/* Before the first shaders of each job. */
void shader_collector_next_job(struct shader_collector *collector);

/* `pipeline` is NULL where it is not known. Returns the hash under which RGP finds the code: the
 * pipeline's, or else one of the code itself; 0 if there is neither. */
uint64_t shader_collector_add(struct shader_collector *collector, const struct shader_set *set,
                              struct pipeline *pipeline);

/* Once, after the last job. `code` points into the collector. */
void shader_collector_finish(struct shader_collector *collector, struct capture *capture,
                             struct rgp_code *code);
