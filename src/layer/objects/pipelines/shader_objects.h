/* SPDX-License-Identifier: MIT */
/* VK_EXT_shader_object: each shader is kept as a pipeline of one stage. */
#pragma once

#include "newer_api.h"

VKAPI_ATTR VkResult VKAPI_CALL hook_CreateShadersEXT(VkDevice handle, uint32_t count,
                                                     const struct shader_object_create_info *infos,
                                                     const VkAllocationCallbacks *allocator,
                                                     uint64_t *created);
VKAPI_ATTR VkResult VKAPI_CALL hook_GetShaderBinaryDataEXT(VkDevice handle, uint64_t shader,
                                                           size_t *size, void *data);
VKAPI_ATTR void VKAPI_CALL hook_DestroyShaderEXT(VkDevice handle, uint64_t shader,
                                                 const VkAllocationCallbacks *allocator);
