/* SPDX-License-Identifier: MIT */
#include "clock_sample.h"

#include "util/macros.h"

/* A sample in which the thread was preempted is inexact, so the best of several is taken. */
#define ATTEMPTS 3

static bool has_both_clocks(const struct device *device)
{
    PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT list =
        device->instance->vk.GetPhysicalDeviceCalibrateableTimeDomainsEXT;
    VkTimeDomainEXT domains[16];
    uint32_t count = ARRAY_LENGTH(domains), found = 0;
    if (!list || list(device->physical, &count, domains) < 0)
        return false;
    for (uint32_t i = 0; i < count; i++)
        found += domains[i] == VK_TIME_DOMAIN_DEVICE_EXT ||
                 domains[i] == VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT;
    return found == 2;
}

void clock_sample_request(struct device *device, struct device_request *request)
{
    const char *name = VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME;
    device->added.calibrated_timestamps = device->instance->has_properties2 &&
                                          device_supports_extension(device, name) &&
                                          has_both_clocks(device);
    if (device->added.calibrated_timestamps)
        request->extensions[request->extension_count++] = name;
}

bool clock_sample_take(const struct device *device, struct clock_sample *sample)
{
    static const VkCalibratedTimestampInfoEXT clocks[] = {
        {.sType = VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT,
         .timeDomain = VK_TIME_DOMAIN_DEVICE_EXT},
        {.sType = VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT,
         .timeDomain = VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT},
    };
    uint64_t least_deviation = UINT64_MAX;
    for (int i = 0; device->added.calibrated_timestamps && i < ATTEMPTS; i++) {
        uint64_t times[ARRAY_LENGTH(clocks)], deviation;
        VkResult result = device->vk.GetCalibratedTimestampsEXT(
            device->handle, ARRAY_LENGTH(clocks), clocks, times, &deviation);
        if (result == VK_SUCCESS && deviation < least_deviation) {
            least_deviation = deviation;
            *sample = (struct clock_sample){.gpu_ticks = times[0], .cpu_ns = times[1]};
        }
    }
    return least_deviation != UINT64_MAX;
}
