/* SPDX-License-Identifier: MIT */
#include "stable_clocks.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "core/pstate_setting.h"

#define VENDOR_AMD 0x1002

static int open_gpu(const struct device *device, struct winsys_device **winsys, struct error *error)
{
    if (device->properties.vendorID != VENDOR_AMD)
        return error_set(error, -ENODEV, "--pstate works on AMD GPUs only");

    const struct instance *instance = device->instance;
    PFN_vkGetPhysicalDeviceProperties2 get = instance->api_version >= VK_API_VERSION_1_1
                                                 ? instance->vk.GetPhysicalDeviceProperties2
                                                 : instance->vk.GetPhysicalDeviceProperties2KHR;
    VkPhysicalDeviceDrmPropertiesEXT drm = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRM_PROPERTIES_EXT};
    VkPhysicalDeviceProperties2 properties = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &drm};
    if (get && device_supports_extension(device, VK_EXT_PHYSICAL_DEVICE_DRM_EXTENSION_NAME))
        get(device->physical, &properties);
    if (!drm.hasRender)
        return error_set(error, -ENODEV, "the driver does not name the GPU's render node");

    char path[64];
    snprintf(path, sizeof(path), "/dev/dri/renderD%" PRId64, drm.renderMinor);
    return winsys_device_open(path, winsys, error);
}

int stable_clocks_acquire(struct stable_clocks *clocks, const struct device *device,
                          struct error *error)
{
    struct winsys_device *winsys = NULL;
    int result = open_gpu(device, &winsys, error);
    if (result < 0)
        return result;
    result = winsys_pstate_acquire(winsys, pstate_of_setting(device->settings->pstate),
                                   &clocks->pstate, error);
    if (result < 0)
        winsys_device_destroy(winsys);
    else
        clocks->winsys = winsys;
    return result;
}

void stable_clocks_release(struct stable_clocks *clocks)
{
    if (!clocks->winsys)
        return;
    winsys_pstate_release(clocks->winsys);
    winsys_device_destroy(clocks->winsys);
    clocks->winsys = NULL;
}
