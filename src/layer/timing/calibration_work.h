/* SPDX-License-Identifier: MIT */
/* The layer's own tiny dispatch, by which it measures what a timestamp costs. */
#pragma once

#include "core/device.h"

/* Each has memory of its own, so that they need no barriers between them. */
#define CALIBRATION_DISPATCHES 16

/* Whether the call made the handle. A failure would leave that undefined, so it is cleared. */
#define CREATED(handle, call) ((call) == VK_SUCCESS || ((handle) = VK_NULL_HANDLE, false))

struct calibration_work {
    VkBuffer buffer;
    VkDeviceMemory memory;
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool set_pool;
    VkDescriptorSet sets[CALIBRATION_DISPATCHES];
    VkPipelineLayout layout;
    VkPipeline pipeline;
};

/* Takes zeroed work, which must be finished even if this fails. */
bool calibration_work_init(struct calibration_work *work, const struct device *device);
void calibration_work_finish(struct calibration_work *work, const struct device *device);

/* Records the state that dispatch `index` needs. */
void calibration_work_bind(const struct calibration_work *work, const struct device *device,
                           VkCommandBuffer commands, uint32_t index);
