/* SPDX-License-Identifier: MIT */
/* Adds an extension and its feature to the program's vkCreateDevice. */
#pragma once

#include "device.h"

/* A feature that every driver with the extension has. A chain may hold the extension's structure or
 * that of the Vulkan version which adopted it, but not both. */
struct device_feature {
    const char *extension;
    VkStructureType own_type, version_type;
    size_t version_offset; /* 0 if no version has adopted it */
};

/* Vulkan 1.0's features, wherever the program put them, to be changed. NULL when out of memory. */
VkPhysicalDeviceFeatures *device_request_core_features(struct device_request *request);

/* False if the driver lacks it, or the chain cannot be changed. */
bool device_request_feature(const struct device *device, struct device_request *request,
                            const struct device_feature *feature);
