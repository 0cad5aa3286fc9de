/* SPDX-License-Identifier: MIT */
/* The code of a stage: a shader module, inline SPIR-V, an identifier or a binary. */
#pragma once

#include "tables.h"

/* These give a reference, or NULL when out of memory. */
struct shader_module *module_from_spirv(const struct device *device, const uint32_t *code,
                                        size_t size);
struct shader_module *module_without_spirv(enum shader_origin origin, uint64_t hash);
/* Also NULL if the stage gives no code, as it may when the pipeline comes from binaries. */
struct shader_module *module_of_stage(struct device *device,
                                      const VkPipelineShaderStageCreateInfo *info);

/* These follow the program's calls. Memory that runs out leaves the module unknown. */
void modules_add(struct device *device, VkShaderModule handle,
                 const VkShaderModuleCreateInfo *info);
void modules_remove(struct device *device, VkShaderModule handle);
/* The program has asked for the identifier of that code, which the layer may never see again. */
void modules_add_identifier(struct device *device, const VkShaderModuleCreateInfo *info,
                            const VkShaderModuleIdentifierEXT *identifier);
