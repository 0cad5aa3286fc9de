/* SPDX-License-Identifier: MIT */
#include "device_feature.h"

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
