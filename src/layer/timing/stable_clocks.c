/* SPDX-License-Identifier: MIT */
#include "stable_clocks.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "settings/settings.h"
#include "tracer/explain.h"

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
    VkPhysicalDeviceProperties2 properties = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &drm};
    if (get && device_supports_extension(device, VK_EXT_PHYSICAL_DEVICE_DRM_EXTENSION_NAME))
        get(device->physical, &properties);
    if (!drm.hasRender)
        return error_set(error, -ENODEV, "the driver does not name the GPU's render node");

    char path[64];
    snprintf(path, sizeof(path), "/dev/dri/renderD%" PRId64, drm.renderMinor);
    struct winsys_refusal refusal;
    return winsys_device_open(path, winsys, &refusal) ? explain_refusal(&refusal, error) : 0;
}

int stable_clocks_acquire(struct stable_clocks *clocks, const struct device *device,
                          struct error *error)
{
    struct winsys_device *winsys = NULL;
    int result = open_gpu(device, &winsys, error);
    if (result < 0)
        return result;
    struct winsys_refusal refusal;
    if (winsys_pstate_acquire(winsys, device->settings->pstate, &clocks->pstate, &refusal)) {
        winsys_device_destroy(winsys);
        return explain_refusal(&refusal, error);
    }
    clocks->winsys = winsys;
    return 0;
}

void stable_clocks_release(struct stable_clocks *clocks, struct result_notes *notes)
{
    if (!clocks->winsys)
        return;
    struct winsys_user_level level = winsys_pstate_release(clocks->winsys);
    explain_user_level(&level, notes);
    winsys_device_destroy(clocks->winsys);
    clocks->winsys = NULL;
}
