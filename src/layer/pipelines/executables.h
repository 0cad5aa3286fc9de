/* SPDX-License-Identifier: MIT */
/* The driver's statistics and listings, through VK_KHR_pipeline_executable_properties. */
#pragma once

#include "tables.h"

#define PIPELINE_CREATE_KEEP_EXECUTABLES                                                           \
    (VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR |                                               \
     VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR)

/* A copy of an array of pipelines' create infos, with those flags in each that may have them. */
struct edited_infos {
    void *infos;
    uint32_t count;
    struct chain_edit edits[];
};

/* NULL when out of memory. */
struct edited_infos *edited_infos_create(struct pipelines *all, const void *infos, uint32_t count,
                                         size_t info_size);
/* Takes NULL too. */
void edited_infos_destroy(struct edited_infos *edited);

/* Fills `pipeline->executables`, once. Several threads may call it for one pipeline. */
void executables_fetch(const struct device *device, struct pipeline *pipeline, VkPipeline handle);
