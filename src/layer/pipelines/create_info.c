/* SPDX-License-Identifier: MIT */
#include "create_info.h"

static void set_libraries(struct pipeline_info *info, const VkPipelineLibraryCreateInfoKHR *list)
{
    if (list) {
        info->library_count = list->libraryCount;
        info->libraries = list->pLibraries;
    }
}

/* See the description of VkGraphicsPipelineLibraryCreateInfoEXT, also for its absence. */
static bool graphics_has_own_shaders(const struct pipeline_info *info, const void *chain)
{
    const VkGraphicsPipelineLibraryCreateInfoEXT *subsets =
        chain_find(chain, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
    if (subsets)
        return subsets->flags & (VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
                                 VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT);
    return !(info->flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) && info->library_count == 0;
}

struct pipeline_info pipeline_info_read(const VkBaseInStructure *create_info)
{
    const VkGraphicsPipelineCreateInfo *graphics = (const void *)create_info;
    const VkComputePipelineCreateInfo *compute = (const void *)create_info;
    const VkRayTracingPipelineCreateInfoKHR *rays = (const void *)create_info;
    const VkRayTracingPipelineCreateInfoNV *nv_rays = (const void *)create_info;
    const void *chain = create_info->pNext;
    const struct pipeline_flags_2 *flags_2 = chain_find(chain, STRUCTURE_TYPE_PIPELINE_FLAGS_2);
    struct pipeline_info info = {0};

    switch (create_info->sType) {
    case VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO:
        info.flags = flags_2 ? flags_2->flags : graphics->flags;
        set_libraries(&info, chain_find(chain, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR));
        info.stage_count = graphics_has_own_shaders(&info, chain) ? graphics->stageCount : 0;
        info.stages = graphics->pStages;
        break;
    case VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO:
        info.flags = flags_2 ? flags_2->flags : compute->flags;
        info.stage_count = 1;
        info.stages = &compute->stage;
        break;
    case VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR:
        info.flags = flags_2 ? flags_2->flags : rays->flags;
        set_libraries(&info, rays->pLibraryInfo);
        info.stage_count = rays->stageCount;
        info.stages = rays->pStages;
        info.rays = rays;
        break;
    case VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_NV:
        info.flags = flags_2 ? flags_2->flags : nv_rays->flags;
        info.stage_count = nv_rays->stageCount;
        info.stages = nv_rays->pStages;
        break;
    default:
        return info;
    }
    const struct pipeline_binary_list *binaries =
        chain_find(chain, STRUCTURE_TYPE_PIPELINE_BINARY_INFO);
    info.binaries = binaries && binaries->count > 0 ? binaries : NULL;
    return info;
}
