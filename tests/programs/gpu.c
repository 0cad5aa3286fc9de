/* SPDX-License-Identifier: MIT */
/* The instance, the device and its queues. */
#include "gpu.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device_variants.h"

void die(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("vkscript: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(status);
}

void check_result(VkResult result, const char *call)
{
    if (result == VK_ERROR_EXTENSION_NOT_PRESENT || result == VK_ERROR_FEATURE_NOT_PRESENT)
        die(EXIT_UNSUPPORTED, "the driver lacks an extension or feature that the script needs");
    if (result < 0)
        die(EXIT_FAILURE, "%s gave %d", call, result);
}

void *allocated(void *pointer)
{
    if (!pointer)
        die(EXIT_FAILURE, "out of memory");
    return pointer;
}

bool gpu_has_extension(const struct gpu *gpu, const char *extension)
{
    for (uint32_t i = 0; i < gpu->options.extension_count; i++) {
        if (!strcmp(gpu->options.extensions[i], extension))
            return true;
    }
    return false;
}

static void create_instance(struct gpu *gpu)
{
    const char *extensions[] = {"VK_EXT_debug_utils", "VK_KHR_surface", "VK_KHR_xcb_surface"};
    VkInstanceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
        .pApplicationInfo = &(VkApplicationInfo){.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                                 .pApplicationName = "vkscript",
                                                 .apiVersion = VK_API_VERSION_1_3},
        .enabledExtensionCount = gpu_has_extension(gpu, "VK_KHR_swapchain") ? 3 : 1,
        .ppEnabledExtensionNames = extensions,
    };
    CHECK(vkCreateInstance(&info, NULL, &gpu->instance));

    VkPhysicalDevice devices[16];
    uint32_t count = ARRAY_LENGTH(devices);
    CHECK(vkEnumeratePhysicalDevices(gpu->instance, &count, devices));
    if (gpu->options.device_index >= count)
        die(EXIT_FAILURE, "there is no Vulkan device %u", gpu->options.device_index);
    gpu->physical_device = devices[gpu->options.device_index];
}

/* The feature structures of the extensions that words ask for. Their first feature is enabled. */
static const struct {
    const char *extension;
    VkStructureType type;
    bool second_too;
} extension_features[] = {
    {"VK_EXT_conditional_rendering",
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_CONDITIONAL_RENDERING_FEATURES_EXT},
    {"VK_EXT_device_generated_commands", (VkStructureType)1000572000},
    {"VK_EXT_graphics_pipeline_library",
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT},
    {"VK_EXT_mesh_shader", VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT, true},
    {"VK_EXT_multi_draw", VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MULTI_DRAW_FEATURES_EXT},
    {"VK_EXT_shader_module_identifier",
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_MODULE_IDENTIFIER_FEATURES_EXT},
    {"VK_EXT_shader_object", (VkStructureType)1000482000},
    {"VK_EXT_transform_feedback",
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TRANSFORM_FEEDBACK_FEATURES_EXT},
    {"VK_EXT_vertex_attribute_divisor",
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VERTEX_ATTRIBUTE_DIVISOR_FEATURES_EXT},
    {"VK_EXT_vertex_input_dynamic_state",
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VERTEX_INPUT_DYNAMIC_STATE_FEATURES_EXT},
    {"VK_KHR_acceleration_structure",
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_FEATURES_KHR},
    {"VK_KHR_maintenance5", (VkStructureType)1000470000},
    {"VK_KHR_pipeline_binary", (VkStructureType)1000483000},
    {"VK_KHR_performance_query", VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PERFORMANCE_QUERY_FEATURES_KHR},
    {"VK_KHR_ray_tracing_pipeline",
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR},
};

struct any_features {
    VkStructureType type;
    void *next;
    VkBool32 features[16];
};

static void create_device(struct gpu *gpu)
{
    static const float priorities[GPU_MAX_QUEUES] = {0};
    VkDeviceQueueCreateInfo queues[GPU_MAX_FAMILIES];
    gpu->family_count = GPU_MAX_FAMILIES;
    vkGetPhysicalDeviceQueueFamilyProperties(gpu->physical_device, &gpu->family_count,
                                             gpu->families);
    for (uint32_t i = 0; i < gpu->family_count; i++) {
        if (gpu->families[i].queueCount > GPU_MAX_QUEUES)
            gpu->families[i].queueCount = GPU_MAX_QUEUES;
        queues[i] = (VkDeviceQueueCreateInfo){.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                              .queueFamilyIndex = i,
                                              .queueCount = gpu->families[i].queueCount,
                                              .pQueuePriorities = priorities};
    }

    VkPhysicalDeviceVulkan11Features features11 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
        .multiview = true,
    };
    VkPhysicalDeviceVulkan12Features features12 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
        .pNext = &features11,
        .drawIndirectCount = true,
        .imagelessFramebuffer = true,
        .hostQueryReset = true,
        .timelineSemaphore = true,
        .bufferDeviceAddress = true,
    };
    VkPhysicalDeviceVulkan13Features features13 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
        .pNext = &features12,
        .pipelineCreationCacheControl = true,
        .synchronization2 = true,
        .dynamicRendering = true,
    };
    void *chain = &features13;
    struct any_features optional[ARRAY_LENGTH(extension_features)];
    for (size_t i = 0; i < ARRAY_LENGTH(extension_features); i++) {
        if (gpu_has_extension(gpu, extension_features[i].extension)) {
            optional[i] = (struct any_features){
                extension_features[i].type, chain, {true, extension_features[i].second_too}};
            chain = &optional[i];
        }
    }

    const char *extensions[GPU_MAX_EXTENSIONS];
    for (uint32_t i = 0; i < GPU_MAX_EXTENSIONS; i++)
        extensions[i] = gpu->options.extensions[i];
    VkPhysicalDevice members[] = {gpu->physical_device, gpu->physical_device};
    VkDeviceGroupDeviceCreateInfo group = {VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO, chain,
                                           ARRAY_LENGTH(members), members};
    VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = gpu->options.is_group ? &group : chain,
        .queueCreateInfoCount = gpu->family_count,
        .pQueueCreateInfos = queues,
        .enabledExtensionCount = gpu->options.extension_count,
        .ppEnabledExtensionNames = extensions,
        .pEnabledFeatures = &(VkPhysicalDeviceFeatures){.geometryShader = true,
                                                        .tessellationShader = true,
                                                        .multiDrawIndirect = true,
                                                        .pipelineStatisticsQuery = true},
    };
    variant_create_device(gpu, info);
    gpu->draw = GPU_CALL(gpu, vkCmdDraw);
    gpu->dispatch = GPU_CALL(gpu, vkCmdDispatch);
    gpu->push_constants = GPU_CALL(gpu, vkCmdPushConstants);
}

void gpu_init(struct gpu *gpu, const struct gpu_options *options)
{
    *gpu = (struct gpu){.options = *options, .lock = PTHREAD_MUTEX_INITIALIZER};
    create_instance(gpu);
    create_device(gpu);
    resources_init(gpu);
}

void gpu_finish(struct gpu *gpu)
{
    CHECK(vkDeviceWaitIdle(gpu->device));
    for (int i = 0; i < GPU_MAX_WINDOWS; i++)
        window_destroy(gpu, gpu->windows[i]);
    pipelines_destroy(gpu);
    resources_finish(gpu);
    variant_destroy_device(gpu);
    vkDestroyInstance(gpu->instance, NULL);
}

void gpu_name(struct gpu *gpu, VkObjectType type, uint64_t handle, const char *name)
{
    VkDebugUtilsObjectNameInfoEXT info = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
        .objectType = type,
        .objectHandle = handle,
        .pObjectName = name,
    };
    CHECK(GPU_CALL(gpu, vkSetDebugUtilsObjectNameEXT)(gpu->device, &info));
}

uint32_t gpu_family(const struct gpu *gpu, VkQueueFlags wanted, VkQueueFlags unwanted)
{
    for (uint32_t i = 0; i < gpu->family_count; i++) {
        if ((gpu->families[i].queueFlags & (wanted | unwanted)) == wanted)
            return i;
    }
    die(EXIT_UNSUPPORTED, "the device has no such queue family");
}
