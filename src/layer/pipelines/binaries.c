/* SPDX-License-Identifier: MIT */
#include "binaries.h"

#include <stdlib.h>
#include <xxhash.h>

#include "identity.h"

uint64_t binaries_hash(const struct device *device, const struct pipeline_binary_list *binaries)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; i < binaries->count; i++) {
        const struct pipeline_binary_data_info info = {
            .sType = STRUCTURE_TYPE_PIPELINE_BINARY_DATA_INFO,
            .pipelineBinary = binaries->pPipelineBinaries[i],
        };
        struct pipeline_binary_key key = {.sType = STRUCTURE_TYPE_PIPELINE_BINARY_KEY};
        size_t size = 0;
        if (device->pipelines->vk.GetPipelineBinaryDataKHR(device->handle, &info, &key, &size,
                                                           NULL) != VK_SUCCESS ||
            key.keySize == 0 || key.keySize > sizeof(key.key))
            return 0;
        hash = XXH3_64bits_withSeed(key.key, key.keySize, hash);
    }
    return hash;
}

uint64_t binaries_hash_of_pipeline(const struct device *device, VkPipeline pipeline)
{
    const struct pipeline_dispatch *vk = &device->pipelines->vk;
    const struct pipeline_binary_create_info info = {
        .sType = STRUCTURE_TYPE_PIPELINE_BINARY_CREATE_INFO,
        .pipeline = pipeline,
    };
    struct pipeline_binary_list list = {.sType = STRUCTURE_TYPE_PIPELINE_BINARY_HANDLES};
    if (!vk->CreatePipelineBinariesKHR ||
        vk->CreatePipelineBinariesKHR(device->handle, &info, device->own_allocator, &list) !=
            VK_SUCCESS ||
        list.count == 0 ||
        !(list.pPipelineBinaries = calloc(list.count, sizeof(*list.pPipelineBinaries))))
        return 0;

    /* After a failure, each binary that was not created is null. */
    uint64_t hash = 0;
    if (vk->CreatePipelineBinariesKHR(device->handle, &info, device->own_allocator, &list) ==
        VK_SUCCESS)
        hash = binaries_hash(device, &list);
    for (uint32_t i = 0; i < list.count; i++) {
        if (list.pPipelineBinaries[i])
            vk->DestroyPipelineBinaryKHR(device->handle, list.pPipelineBinaries[i],
                                         device->own_allocator);
    }
    free(list.pPipelineBinaries);
    return hash;
}

/* Binaries from the driver's internal cache are asked for with a pipeline's create info, which
 * tells their shaders. Those of a pipeline were noted when it was created. */
void binaries_add(struct device *device, const struct pipeline_binary_create_info *info,
                  const struct pipeline_binary_list *created)
{
    if (!created->pPipelineBinaries || !info->pPipelineCreateInfo)
        return;
    const struct pipeline_info source = pipeline_info_read(info->pPipelineCreateInfo->pNext);
    struct pipeline *pipeline = pipeline_describe(device, &source, 0);
    if (pipeline && pipeline->hash)
        pipeline_remember_binary(device->pipelines, binaries_hash(device, created), pipeline);
    pipeline_unref(pipeline);
}
