/* SPDX-License-Identifier: MIT */
#include "doctor/vulkan.h"

#include <dlfcn.h>
#include <stdio.h>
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
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .pApplicationName = "sqtt-capture doctor",
                                     .apiVersion = VK_API_VERSION_1_2};
    VkInstanceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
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

static void find_families(const struct vulkan *vk, unsigned gpu, struct gpu_facts *facts)
{
    VkQueueFamilyProperties families[16];
    uint32_t count = ARRAY_LENGTH(families);
    vk->GetPhysicalDeviceQueueFamilyProperties(vk->gpus[gpu], &count, families);
    /* Backwards, so that the first of each kind stays. */
    for (uint32_t i = count; i-- > 0;) {
        const VkQueueFlags flags = families[i].queueFlags;
        const struct queue_family one_queue = {.index = i, .queue_count = 1};
        if (flags & VK_QUEUE_COMPUTE_BIT) {
            facts->main = one_queue;
            facts->can_be_timed = families[i].timestampValidBits > 0;
            facts->can_draw = flags & VK_QUEUE_GRAPHICS_BIT;
        }
        if (flags & VK_QUEUE_COMPUTE_BIT && !(flags & VK_QUEUE_GRAPHICS_BIT)) {
            const uint32_t queues = families[i].queueCount;
            facts->compute.index = i;
            facts->compute.queue_count = queues < MAX_FAMILY_QUEUES ? queues : MAX_FAMILY_QUEUES;
        }
        if ((flags & ~(VkQueueFlags)VK_QUEUE_SPARSE_BINDING_BIT) == VK_QUEUE_TRANSFER_BIT)
            facts->transfer = one_queue;
    }
}

/* Every release of RADV that can be traced has both extensions. */
static void describe_radv(const struct vulkan *vk, unsigned gpu, struct gpu_facts *facts)
{
    VkPhysicalDeviceDrmPropertiesEXT drm = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRM_PROPERTIES_EXT,
    };
    VkPhysicalDeviceSubgroupSizeControlProperties waves = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES,
        .pNext = &drm,
    };
    VkPhysicalDeviceProperties2 all = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
        .pNext = &waves,
    };
    vk->GetPhysicalDeviceProperties2(vk->gpus[gpu], &all);
    facts->mesa_release = VK_API_VERSION_MAJOR(all.properties.driverVersion);
    facts->least_wave_size = waves.minSubgroupSize;
    snprintf(facts->render_node, sizeof(facts->render_node), "/dev/dri/renderD%d",
             (int)drm.renderMinor);
    snprintf(facts->sysfs_folder, sizeof(facts->sysfs_folder), "/sys/dev/char/%d:%d/device",
             (int)drm.renderMajor, (int)drm.renderMinor);
}

static void check_driver(struct findings *findings, const struct vulkan *vk, unsigned gpu)
{
    VkPhysicalDeviceDriverProperties driver = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES,
        .driverName = "unknown driver"};
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                       .pNext = &driver};
    const VkPhysicalDeviceProperties *properties = &all.properties;
    vk->GetPhysicalDeviceProperties(vk->gpus[gpu], &all.properties);
    if (properties->apiVersion >= VK_API_VERSION_1_2)
        vk->GetPhysicalDeviceProperties2(vk->gpus[gpu], &all);

    struct gpu_facts *facts = &findings->gpus[findings->gpu_count++];
    memcpy(facts->name, properties->deviceName, sizeof(facts->name) - 1);
    facts->is_software = properties->deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    facts->is_radv = driver.driverID == VK_DRIVER_ID_MESA_RADV;
    find_families(vk, gpu, facts);
    if (facts->is_radv)
        describe_radv(vk, gpu, facts);

    finding(findings, facts->can_be_timed ? VERDICT_OK : VERDICT_WARNING, "driver",
            "%s: %s %s, Vulkan %u.%u.%u%s", facts->name, driver.driverName, driver.driverInfo,
            VK_API_VERSION_MAJOR(properties->apiVersion),
            VK_API_VERSION_MINOR(properties->apiVersion),
            VK_API_VERSION_PATCH(properties->apiVersion),
            facts->can_be_timed ? "" : "; it has no timestamps, so time on another GPU");
}

void check_vulkan(struct findings *findings, const void *unused)
{
    (void)unused;
    struct vulkan vk;
    if (!vulkan_open(&vk, findings))
        return;
    finding(findings, VERDICT_OK, "loader", "Vulkan %u.%u.%u",
            VK_API_VERSION_MAJOR(vk.loader_version), VK_API_VERSION_MINOR(vk.loader_version),
            VK_API_VERSION_PATCH(vk.loader_version));

    bool has_radv = false;
    for (unsigned gpu = 0; gpu < vk.gpu_count; gpu++) {
        check_driver(findings, &vk, gpu);
        has_radv |= findings->gpus[gpu].is_radv;
    }
    if (findings->amdgpu_count && !has_radv)
        finding(findings, VERDICT_FAILURE, "driver",
                "thread traces need RADV, which does not offer the AMD GPU; install " INSTALL_RADV
                ", and check VK_DRIVER_FILES and VK_ICD_FILENAMES if they are set");
    vulkan_close(&vk);
}
