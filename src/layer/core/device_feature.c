/* SPDX-License-Identifier: MIT */
#include "device_feature.h"

VkPhysicalDeviceFeatures *device_request_core_features(struct device_request *request)
{
    const VkStructureType type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
    if (chain_find(*request->chain.head, type)) {
        VkPhysicalDeviceFeatures2 *ours = chain_edit_find(&request->chain, type);
        return ours ? &ours->features : NULL;
    }
    if (request->info->pEnabledFeatures)
        request->core_features = *request->info->pEnabledFeatures;
    request->info->pEnabledFeatures = &request->core_features;
    return &request->core_features;
}

bool device_request_feature(const struct device *device, struct device_request *request,
                            const struct device_feature *feature)
{
    if (!device_supports_extension(device, feature->extension))
        return false;

    const void *chain = *request->chain.head;
    bool by_version = feature->version_offset && chain_find(chain, feature->version_type);
    VkStructureType type = by_version ? feature->version_type : feature->own_type;
    size_t offset = by_version ? feature->version_offset : offsetof(struct one_feature, enabled);

    const char *given = chain_find(chain, type);
    if (!given || !*(const VkBool32 *)(given + offset)) {
        char *ours =
            given ? chain_edit_find(&request->chain, type) : chain_edit_add(&request->chain, type);
        if (!ours)
            return false;
        *(VkBool32 *)(ours + offset) = VK_TRUE;
    }
    request->extensions[request->extension_count++] = feature->extension;
    return true;
}
