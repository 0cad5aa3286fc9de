/* SPDX-License-Identifier: MIT */
/* Follows the creation of pipelines, at once or through a deferred operation. */
#pragma once

#include "core/device.h"

/* The arguments of one call. Vulkan keeps them valid until a deferred operation has completed. */
struct creation {
    uint32_t count;
    const void *infos;           /* as they are passed down */
    struct edited_infos *edited; /* owned; NULL if `infos` are the program's own */
    size_t info_size;
    const VkPipeline *created;
    uint64_t start_ns; /* for the CPU log */
};

/* These enclose the driver's call. The second gives back `result`. */
struct creation creation_begin(struct device *device, uint32_t count, const void *infos,
                               size_t info_size, const VkPipeline *created);
VkResult creation_end(struct device *device, const struct creation *creation,
                      VkDeferredOperationKHR operation, VkResult result);

/* Call it before the program learns that the operation has completed. */
void deferred_creation_complete(struct device *device, VkDeferredOperationKHR operation);
void deferred_creation_forget(struct device *device, VkDeferredOperationKHR operation);
/* For a value of the map of deferred operations. Takes NULL too. */
void deferred_creation_free(void *creation);

void pipelines_remove(struct device *device, VkPipeline handle);
