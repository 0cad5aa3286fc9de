/* SPDX-License-Identifier: MIT */
#include "device_features.h"

#include "core/device_feature.h"
#include "settings/settings.h"

static const struct device_feature host_query_reset = {
    .extension = VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME,
    .own_type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES,
    .version_type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
    .version_offset = offsetof(VkPhysicalDeviceVulkan12Features, hostQueryReset),
};

static const struct device_feature local_read = {
    .extension = LOCAL_READ_EXTENSION,
    .own_type = STRUCTURE_TYPE_LOCAL_READ_FEATURES,
    .version_type = STRUCTURE_TYPE_VULKAN_1_4_FEATURES,
    .version_offset = offsetof(struct vulkan_1_4_features, dynamicRenderingLocalRead),
};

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
        device->added.host_query_reset = device_request_feature(device, request, &host_query_reset);

    if (device->settings->timing == TIMING_ISOLATED &&
        (uses_version(device, VK_API_VERSION_1_3) ||
         device_info_enables_extension(request->info, VK_KHR_DYNAMIC_RENDERING_EXTENSION_NAME)))
        device->added.rendering_barriers = device_request_feature(device, request, &local_read);
}
