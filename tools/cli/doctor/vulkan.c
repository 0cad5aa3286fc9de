/* SPDX-License-Identifier: MIT */
#include "doctor/vulkan.h"

#include <dlfcn.h>
#include <string.h>

#include "doctor/checks.h"

#define INSTALL_LOADER                                                                             \
    "install libvulkan1 (Debian, Ubuntu), vulkan-loader (Fedora) or vulkan-icd-loader (Arch)"
#define INSTALL_RADV "mesa-vulkan-drivers (Debian, Ubuntu, Fedora) or vulkan-radeon (Arch)"
#define NO_DRIVER                                                                                  \
    "no Vulkan driver finds a GPU; install the GPU's driver, for AMD " INSTALL_RADV                \
    ", and check VK_DRIVER_FILES and VK_ICD_FILENAMES if they are set"

static VkResult create_instance(struct vulkan *vk, PFN_vkGetInstanceProcAddr find)
{
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .pApplicationName = "sqtt-capture doctor",
                                     .apiVersion = VK_API_VERSION_1_2};
    VkInstanceCreateInfo info = {
        VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
        .pApplicationInfo = &application,
        .enabledExtensionCount = 1,
        .ppEnabledExtensionNames = (const char *[]){VK_EXT_DEBUG_UTILS_EXTENSION_NAME},
    };
    return ((PFN_vkCreateInstance)find(NULL, "vkCreateInstance"))(&info, NULL, &vk->instance);
}

bool vulkan_open(struct vulkan *vk, struct findings *findings)
{
    *vk = (struct vulkan){0};
    void *loader = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
    void *version_query = loader ? dlsym(loader, "vkEnumerateInstanceVersion") : NULL;
    if (!version_query) {
        finding(findings, VERDICT_FAILURE, "loader", "%s; " INSTALL_LOADER, dlerror());
        return false;
    }
    PFN_vkGetInstanceProcAddr find;
    memcpy(&find, &(void *){dlsym(loader, "vkGetInstanceProcAddr")}, sizeof(find));
    ((PFN_vkEnumerateInstanceVersion)find(NULL, "vkEnumerateInstanceVersion"))(&vk->loader_version);

    VkResult result = create_instance(vk, find);
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
        finding(findings, VERDICT_FAILURE, "driver", NO_DRIVER);
    else if (result != VK_SUCCESS)
        finding(findings, VERDICT_FAILURE, "loader",
                "vkCreateInstance fails with VkResult %d; VK_LOADER_DEBUG=error,warn shows why",
                result);
    if (result != VK_SUCCESS)
        return false;

#define X(name) vk->name = (PFN_vk##name)find(vk->instance, "vk" #name);
    VULKAN_FUNCTIONS(X)
#undef X
    vk->gpu_count = MAX_GPUS;
    if (vk->EnumeratePhysicalDevices(vk->instance, &vk->gpu_count, vk->gpus) < 0 ||
        !vk->gpu_count) {
        finding(findings, VERDICT_FAILURE, "driver", NO_DRIVER);
        vulkan_close(vk);
        return false;
    }
    return true;
}

void vulkan_close(struct vulkan *vk)
{
    vk->DestroyInstance(vk->instance, NULL);
}

uint32_t vulkan_compute_family(const struct vulkan *vk, unsigned gpu, bool *has_timestamps)
{
    VkQueueFamilyProperties families[16];
    uint32_t count = ARRAY_LENGTH(families);
    vk->GetPhysicalDeviceQueueFamilyProperties(vk->gpus[gpu], &count, families);
    for (uint32_t i = 0; i < count; i++) {
        if (families[i].queueFlags & VK_QUEUE_COMPUTE_BIT) {
            *has_timestamps = families[i].timestampValidBits > 0;
            return i;
        }
    }
    *has_timestamps = false;
    return UINT32_MAX;
}

static void check_driver(struct findings *findings, const struct vulkan *vk, unsigned gpu)
{
    VkPhysicalDeviceDriverProperties driver = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES,
                                               .driverName = "unknown driver"};
    VkPhysicalDeviceProperties2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &driver};
    const VkPhysicalDeviceProperties *properties = &all.properties;
    vk->GetPhysicalDeviceProperties(vk->gpus[gpu], &all.properties);
    if (properties->apiVersion >= VK_API_VERSION_1_2)
        vk->GetPhysicalDeviceProperties2(vk->gpus[gpu], &all);

    struct gpu_facts *facts = &findings->gpus[findings->gpu_count++];
    memcpy(facts->name, properties->deviceName, sizeof(facts->name) - 1);
    facts->is_software = properties->deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    facts->is_radv = driver.driverID == VK_DRIVER_ID_MESA_RADV;
    vulkan_compute_family(vk, gpu, &facts->can_be_timed);

    finding(findings, facts->can_be_timed ? VERDICT_OK : VERDICT_WARNING, "driver",
            "%s: %s %s, Vulkan %u.%u.%u%s", facts->name, driver.driverName, driver.driverInfo,
            VK_API_VERSION_MAJOR(properties->apiVersion),
            VK_API_VERSION_MINOR(properties->apiVersion),
            VK_API_VERSION_PATCH(properties->apiVersion),
            facts->can_be_timed ? "" : "; it has no timestamps, so time on another GPU");
}

void check_vulkan(struct findings *findings, unsigned gpu)
{
    struct vulkan vk;
    if (!vulkan_open(&vk, findings))
        return;
    finding(findings, VERDICT_OK, "loader", "Vulkan %u.%u.%u",
            VK_API_VERSION_MAJOR(vk.loader_version), VK_API_VERSION_MINOR(vk.loader_version),
            VK_API_VERSION_PATCH(vk.loader_version));

    bool has_radv = false;
    for (gpu = 0; gpu < vk.gpu_count; gpu++) {
        check_driver(findings, &vk, gpu);
        has_radv |= findings->gpus[gpu].is_radv;
    }
    if (findings->amdgpu_count && !has_radv)
        finding(findings, VERDICT_FAILURE, "driver",
                "thread traces need RADV, which does not offer the AMD GPU; install " INSTALL_RADV
                ", and check VK_DRIVER_FILES and VK_ICD_FILENAMES if they are set");
    vulkan_close(&vk);
}
