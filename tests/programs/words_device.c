/* SPDX-License-Identifier: MIT */
/* Words that ask what the device offers, and that overlap queue calls as only some programs do. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "script.h"

#define FRAME_BOUNDARY_FEATURES ((VkStructureType)1000375000)

static void find_function(struct runner *runner, const struct step *step)
{
    printf("%s %s\n", step->text,
           vkGetDeviceProcAddr(runner->gpu->device, step->text) ? "found" : "missing");
}

static void query_frame_boundary(struct runner *runner, const struct step *step)
{
    (void)step;
    VkPhysicalDevice physical = runner->gpu->physical_device;
    uint32_t count, listed = 0;
    CHECK(vkEnumerateDeviceExtensionProperties(physical, NULL, &count, NULL));
    VkExtensionProperties *extensions = allocated(calloc(count, sizeof(*extensions)));
    CHECK(vkEnumerateDeviceExtensionProperties(physical, NULL, &count, extensions));
    for (uint32_t i = 0; i < count; i++)
        listed += !strcmp(extensions[i].extensionName, "VK_EXT_frame_boundary");
    free(extensions);

    VkPhysicalDeviceMultiviewFeatures behind = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MULTIVIEW_FEATURES};
    struct {
        VkStructureType type;
        void *next;
        VkBool32 supported;
    } boundary = {.type = FRAME_BOUNDARY_FEATURES, .next = &behind};
    VkPhysicalDeviceFeatures2 features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                          .pNext = &boundary};
    vkGetPhysicalDeviceFeatures2(physical, &features);
    if (features.pNext != &boundary || boundary.next != &behind || !behind.multiview)
        die(EXIT_FAILURE, "the chain of features was damaged");
    printf("listed %u, supported %u\n", listed, boundary.supported);
}

static void create_device_without_queues(struct runner *runner, const struct step *step)
{
    (void)step;
    const VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .enabledExtensionCount = 1,
        .ppEnabledExtensionNames = (const char *[]){"VK_KHR_maintenance9"},
    };
    VkDevice device;
    CHECK(vkCreateDevice(runner->gpu->physical_device, &info, NULL, &device));
    CHECK(vkDeviceWaitIdle(device));
    vkDestroyDevice(device, NULL);
}

/* The one call that runs beside the script. It does not take the lock of the queues. */
static struct {
    pthread_t thread;
    const struct step *step;
    VkDevice device;
    VkQueue queue;
    VkCommandBuffer commands;
} background;

static void *call_in_background(void *unused)
{
    const VkSubmitInfo batch = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                .commandBufferCount = 1,
                                .pCommandBuffers = &background.commands};
    if (step_has(background.step, "submit"))
        CHECK(vkQueueSubmit(background.queue, 1, &batch, VK_NULL_HANDLE));
    else if (step_has(background.step, "device"))
        CHECK(vkDeviceWaitIdle(background.device));
    else
        CHECK(vkQueueWaitIdle(background.queue));
    return unused;
}

static void start_background(struct runner *runner, const struct step *step)
{
    background.step = step;
    background.device = runner->gpu->device;
    background.queue = runner->queue;
    background.commands = runner->commands;
    if (pthread_create(&background.thread, NULL, call_in_background, NULL))
        die(EXIT_FAILURE, "cannot start a thread");
}

static void join_background(struct runner *runner, const struct step *step)
{
    (void)runner;
    (void)step;
    pthread_join(background.thread, NULL);
}

static const struct word device_words[] = {
    {.name = "function", .run = find_function, .usage = "=NAME: print whether the device has it"},
    {.name = "hasboundary",
     .run = query_frame_boundary,
     .usage = ": print whether VK_EXT_frame_boundary is listed, and its feature supported"},
    {.name = "noqueues",
     .run = create_device_without_queues,
     .usage = ": create and destroy a device without queues"},
    {.name = "background",
     .run = start_background,
     .usage = "=wait|device|submit: wait for the queue or device, or submit, on another thread"},
    {.name = "rejoin", .run = join_background, .usage = ": wait for that thread"},
};
REGISTER_WORDS(device_words)
