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

VKAPI_ATTR VkResult VKAPI_CALL hook_CreateShaderModule(VkDevice handle,
                                                       const VkShaderModuleCreateInfo *info,
                                                       const VkAllocationCallbacks *allocator,
                                                       VkShaderModule *created);
VKAPI_ATTR void VKAPI_CALL hook_DestroyShaderModule(VkDevice handle, VkShaderModule module,
                                                    const VkAllocationCallbacks *allocator);
VKAPI_ATTR void VKAPI_CALL hook_GetShaderModuleCreateInfoIdentifierEXT(
    VkDevice handle, const VkShaderModuleCreateInfo *info, VkShaderModuleIdentifierEXT *identifier);
