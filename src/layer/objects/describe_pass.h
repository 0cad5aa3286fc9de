/* SPDX-License-Identifier: MIT */
/* Describes a pass from the parameters of the command that begins it. */
#pragma once

#include "core/device.h"
#include "core/pass_description.h"

/* The caller frees the result. It is NULL if an object is unknown, or when out of memory. */
struct pass_description *describe_render_pass(struct device *device,
                                              const VkRenderPassBeginInfo *info);
struct pass_description *describe_rendering(struct device *device, const VkRenderingInfo *info);
