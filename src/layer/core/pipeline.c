/* SPDX-License-Identifier: MIT */
#include "pipeline.h"

#include <stdlib.h>

struct pipeline *pipeline_ref(struct pipeline *pipeline)
{
    atomic_fetch_add_explicit(&pipeline->references, 1, memory_order_relaxed);
    return pipeline;
}

void pipeline_unref(struct pipeline *pipeline)
{
    if (!pipeline || --pipeline->references > 0)
        return;
    object_name_set(&pipeline->name, NULL);
    free(pipeline->ray_groups.items);
    free(pipeline);
}
