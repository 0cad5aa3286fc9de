/* SPDX-License-Identifier: MIT */
#include "device_features.h"

#include "settings/settings.h"

/* A feature that every driver with the extension has. A chain may hold the extension's structure or
 * that of the Vulkan version which adopted it, but not both. */
struct feature {
    const char *extension;
    VkStructureType own_type, version_type;
    size_t version_offset;
};

static const struct feature host_query_reset = {
    VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME,
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES,
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
    offsetof(VkPhysicalDeviceVulkan12Features, hostQueryReset),
};

static const struct feature local_read = {
    LOCAL_READ_EXTENSION,
    STRUCTURE_TYPE_LOCAL_READ_FEATURES,
    STRUCTURE_TYPE_VULKAN_1_4_FEATURES,
    offsetof(struct vulkan_1_4_features, dynamicRenderingLocalRead),
};

static bool enable(const struct device *device, struct device_request *request,
                   const struct feature *feature)
{
    if (!device_supports_extension(device, feature->extension))
        return false;

    const void *chain = *request->chain.head;
    bool by_version = chain_find(chain, feature->version_type) != NULL;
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

static bool uses_version(const struct device *device, uint32_t version)
{
    return device->instance->api_version >= version && device->properties.apiVersion >= version;
}

void features_request(struct device *device, struct device_request *request)
{
    /* Lavapipe's vkGetQueryPoolResults waits until the device is idle, which only the owner of
     * every queue may do (Mesa, lvp_query.c). */
    if (uses_version(device, VK_API_VERSION_1_1) &&
        device->properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU)
        device->added.host_query_reset = enable(device, request, &host_query_reset);

    if (device->settings->timing == TIMING_ISOLATED &&
        (uses_version(device, VK_API_VERSION_1_3) ||
         device_info_enables_extension(request->info, VK_KHR_DYNAMIC_RENDERING_EXTENSION_NAME)))
        device->added.rendering_barriers = enable(device, request, &local_read);
}
