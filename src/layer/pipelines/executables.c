/* SPDX-License-Identifier: MIT */
#include "executables.h"

#include <stdlib.h>

#include "create_info.h"

/* How every kind of pipeline's create info begins. */
struct create_info_head {
    VkStructureType sType;
    const void *pNext;
    VkPipelineCreateFlags flags;
};

/* Binaries fit only the flags that they were made with, perhaps in another run. And a pipeline and
 * all of its libraries must agree on ours, so where some may be binaries, no library gets them. */
static bool may_add_flags(struct pipelines *all, const struct pipeline_info *info)
{
    if (info->binaries || info->flags & PIPELINE_CREATE_CAPTURE_DATA ||
        (info->flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR && all->vk.CreatePipelineBinariesKHR))
        return false;
    for (uint32_t i = 0; i < info->library_count; i++) {
        const struct pipeline *library =
            handle_map_get(&all->pipelines, HANDLE_KEY(info->libraries[i]));
        if (!library || !library->has_executables)
            return false;
    }
    return true;
}

static void add_flags(struct create_info_head *head, struct chain_edit *edit)
{
    if (!chain_find(head->pNext, STRUCTURE_TYPE_PIPELINE_FLAGS_2)) {
        head->flags |= PIPELINE_CREATE_KEEP_EXECUTABLES;
        return;
    }
    edit->head = &head->pNext;
    struct pipeline_flags_2 *flags_2 = chain_edit_find(edit, STRUCTURE_TYPE_PIPELINE_FLAGS_2);
    if (flags_2)
        flags_2->flags |= PIPELINE_CREATE_KEEP_EXECUTABLES;
}

struct edited_infos *edited_infos_create(struct pipelines *all, const void *infos, uint32_t count,
                                         size_t info_size)
{
    struct edited_infos *edited = calloc(1, sizeof(*edited) + count * sizeof(edited->edits[0]));
    if (!edited || !(edited->infos = calloc(count, info_size))) {
        free(edited);
        return NULL;
    }
    memcpy(edited->infos, infos, count * info_size);
    edited->count = count;
    for (uint32_t i = 0; i < count; i++) {
        void *create_info = (char *)edited->infos + i * info_size;
        const struct pipeline_info info = pipeline_info_read(create_info);
        if (may_add_flags(all, &info))
            add_flags(create_info, &edited->edits[i]);
    }
    return edited;
}

void edited_infos_destroy(struct edited_infos *edited)
{
    if (!edited)
        return;
    for (uint32_t i = 0; i < edited->count; i++)
        chain_edit_finish(&edited->edits[i]);
    free(edited->infos);
    free(edited);
}

/* Zeroed structures of one type, for the driver to fill. Out of memory, `*count` becomes 0. */
static void *create_outputs(uint32_t *count, size_t size, VkStructureType type)
{
    char *outputs = *count ? calloc(*count, size) : NULL;
    if (!outputs)
        *count = 0;
    for (uint32_t i = 0; i < *count; i++)
        memcpy(outputs + i * size, &type, sizeof(type));
    return outputs;
}

static void fetch_statistics(const struct device *device, const VkPipelineExecutableInfoKHR *which,
                             struct pipeline_executable *executable)
{
    PFN_vkGetPipelineExecutableStatisticsKHR get = device->vk.GetPipelineExecutableStatisticsKHR;
    uint32_t count = 0;
    if (get(device->handle, which, &count, NULL) < 0)
        return;
    executable->statistics = create_outputs(&count, sizeof(*executable->statistics),
                                            VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR);
    if (count && get(device->handle, which, &count, executable->statistics) >= 0)
        executable->statistic_count = count;
}

/* One call for their number, one for their sizes, and one for their texts. */
static void fetch_listings(const struct device *device, const VkPipelineExecutableInfoKHR *which,
                           struct pipeline_executable *executable)
{
    PFN_vkGetPipelineExecutableInternalRepresentationsKHR get =
        device->vk.GetPipelineExecutableInternalRepresentationsKHR;
    uint32_t count = 0;
    if (get(device->handle, which, &count, NULL) < 0)
        return;
    VkPipelineExecutableInternalRepresentationKHR *listings = executable->listings =
        create_outputs(&count, sizeof(*listings),
                       VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR);
    if (count == 0 || get(device->handle, which, &count, listings) < 0)
        return;
    executable->listing_count = count;
    for (uint32_t i = 0; i < count; i++)
        listings[i].pData = calloc(1, listings[i].dataSize + 1);
    if (get(device->handle, which, &count, listings) >= 0)
        return;
    for (uint32_t i = 0; i < executable->listing_count; i++)
        listings[i].isText = VK_FALSE;
}

static struct pipeline_executables *fetch(const struct device *device, VkPipeline handle)
{
    PFN_vkGetPipelineExecutablePropertiesKHR get = device->vk.GetPipelineExecutablePropertiesKHR;
    const VkPipelineInfoKHR info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR,
                                    .pipeline = handle};
    uint32_t count = 0;
    if (get(device->handle, &info, &count, NULL) < 0)
        return NULL;
    VkPipelineExecutablePropertiesKHR *properties = create_outputs(
        &count, sizeof(*properties), VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_PROPERTIES_KHR);
    if (count && get(device->handle, &info, &count, properties) < 0)
        count = 0;

    struct pipeline_executables *all = calloc(1, sizeof(*all) + count * sizeof(all->items[0]));
    for (uint32_t i = 0; all && i < count; i++) {
        const VkPipelineExecutableInfoKHR which = {
            .sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR,
            .pipeline = handle,
            .executableIndex = i,
        };
        all->items[all->count++].properties = properties[i];
        fetch_statistics(device, &which, &all->items[i]);
        fetch_listings(device, &which, &all->items[i]);
    }
    free(properties);
    return all;
}

/* At creation it would cost time and memory for every pipeline of a game, and when the capture is
 * written the pipeline may be gone. So it happens at the first bind that is logged. */
void executables_fetch(const struct device *device, struct pipeline *pipeline, VkPipeline handle)
{
    if (!pipeline->has_executables || pipeline->executables)
        return;
    struct pipeline_executables *none = NULL, *fetched = fetch(device, handle);
    if (!atomic_compare_exchange_strong(&pipeline->executables, &none, fetched))
        pipeline_executables_free(fetched);
}
