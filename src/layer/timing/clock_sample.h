/* SPDX-License-Identifier: MIT */
/* Reads the GPU's and the CPU's clock at one instant, through VK_EXT_calibrated_timestamps. */
#pragma once

#include "core/device.h"

struct clock_sample {
    uint64_t gpu_ticks, cpu_ns;
};

/* Asks for the extension if it has both clocks, and then sets `added.calibrated_timestamps`. */
void clock_sample_request(struct device *device, struct device_request *request);
/* False if the driver cannot. Any thread. */
bool clock_sample_take(const struct device *device, struct clock_sample *sample);
