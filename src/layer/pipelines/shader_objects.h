/* SPDX-License-Identifier: MIT */
/* VK_EXT_shader_object: each shader is kept as a pipeline of one stage. */
#pragma once

#include "tables.h"

/* These follow the program's calls. Memory that runs out leaves the shader unknown. */
void shader_objects_add(struct device *device, uint64_t handle,
                        const struct shader_object_create_info *info);
void shader_objects_remove(struct device *device, uint64_t handle);
/* The program has fetched the shader's binary. */
void shader_objects_add_binary(struct device *device, uint64_t handle, const void *data,
                               size_t size);

/* For a bind that is logged: a reference to a pipeline of these shaders, or NULL if none of them is
 * known. It skips null handles. */
struct pipeline *shader_objects_combine(struct device *device, const uint64_t *shaders,
                                        unsigned count);
