/* SPDX-License-Identifier: MIT */
/* An X11 window with a swapchain. Nothing is drawn to it: only its presents matter. */
#define VK_USE_PLATFORM_XCB_KHR
#include <stdlib.h>

#include "gpu.h"

#define WINDOW_SIZE 64
#define MAX_IMAGES 8
#define FRAMES_IN_FLIGHT 2

struct window {
    xcb_connection_t *connection;
    VkSurfaceKHR surface;
    VkSwapchainKHR swapchain;
    uint32_t family;
    VkCommandPool pool;
    VkImage images[MAX_IMAGES];
    VkSemaphore ready[MAX_IMAGES];
    VkCommandBuffer commands[FRAMES_IN_FLIGHT];
    VkSemaphore acquired[FRAMES_IN_FLIGHT];
    VkFence done[FRAMES_IN_FLIGHT];
    uint32_t frame;
};

static void create_surface(struct gpu *gpu, struct window *window)
{
    window->connection = xcb_connect(NULL, NULL);
    if (xcb_connection_has_error(window->connection))
        die(EXIT_FAILURE, "`present` needs an X server: set DISPLAY");
    const xcb_screen_t *screen = xcb_setup_roots_iterator(xcb_get_setup(window->connection)).data;
    VkXcbSurfaceCreateInfoKHR info = {.sType = VK_STRUCTURE_TYPE_XCB_SURFACE_CREATE_INFO_KHR,
                                      .connection = window->connection,
                                      .window = xcb_generate_id(window->connection)};
    xcb_create_window(window->connection, XCB_COPY_FROM_PARENT, info.window, screen->root, 0, 0,
                      WINDOW_SIZE, WINDOW_SIZE, 0, XCB_WINDOW_CLASS_INPUT_OUTPUT,
                      screen->root_visual, 0, NULL);
    xcb_map_window(window->connection, info.window);
    CHECK(vkCreateXcbSurfaceKHR(gpu->instance, &info, NULL, &window->surface));

    VkBool32 supported;
    CHECK(vkGetPhysicalDeviceSurfaceSupportKHR(gpu->physical_device, window->family,
                                               window->surface, &supported));
    if (!supported)
        die(EXIT_UNSUPPORTED, "queue family %u cannot present", window->family);
}

static void create_swapchain(struct gpu *gpu, struct window *window)
{
    VkSurfaceCapabilitiesKHR capabilities;
    CHECK(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(gpu->physical_device, window->surface,
                                                    &capabilities));
    VkSwapchainCreateInfoKHR info = {
        .sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
        .surface = window->surface,
        .minImageCount = capabilities.minImageCount,
        .imageFormat = VK_FORMAT_B8G8R8A8_UNORM,
        .imageExtent = capabilities.currentExtent,
        .imageArrayLayers = 1,
        .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
        .preTransform = capabilities.currentTransform,
        .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
        .presentMode = VK_PRESENT_MODE_FIFO_KHR,
    };
    CHECK(vkCreateSwapchainKHR(gpu->device, &info, NULL, &window->swapchain));
    uint32_t count;
    CHECK(vkGetSwapchainImagesKHR(gpu->device, window->swapchain, &count, NULL));
    if (count > MAX_IMAGES)
        die(EXIT_UNSUPPORTED, "the swapchain has %u images", count);
    CHECK(vkGetSwapchainImagesKHR(gpu->device, window->swapchain, &count, window->images));
}

static struct window *window_create(struct gpu *gpu, uint32_t family)
{
    struct window *window = allocated(calloc(1, sizeof(*window)));
    window->family = family;
    create_surface(gpu, window);
    create_swapchain(gpu, window);

    VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL,
                                    VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, family};
    CHECK(vkCreateCommandPool(gpu->device, &pool, NULL, &window->pool));
    VkCommandBufferAllocateInfo commands = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                            .commandPool = window->pool,
                                            .commandBufferCount = FRAMES_IN_FLIGHT};
    CHECK(vkAllocateCommandBuffers(gpu->device, &commands, window->commands));

    VkSemaphoreCreateInfo semaphore = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
    VkFenceCreateInfo fence = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO, NULL,
                               VK_FENCE_CREATE_SIGNALED_BIT};
    for (int i = 0; i < MAX_IMAGES; i++)
        CHECK(vkCreateSemaphore(gpu->device, &semaphore, NULL, &window->ready[i]));
    for (int i = 0; i < FRAMES_IN_FLIGHT; i++) {
        CHECK(vkCreateSemaphore(gpu->device, &semaphore, NULL, &window->acquired[i]));
        CHECK(vkCreateFence(gpu->device, &fence, NULL, &window->done[i]));
    }
    return window;
}

void window_present(struct gpu *gpu, uint32_t index, uint32_t family, VkQueue queue)
{
    if (index >= GPU_MAX_WINDOWS)
        die(EXIT_FAILURE, "at most %d windows", GPU_MAX_WINDOWS);
    if (!gpu->windows[index])
        gpu->windows[index] = window_create(gpu, family);
    struct window *window = gpu->windows[index];
    if (family != window->family)
        die(EXIT_FAILURE, "all presents must use one queue family");

    uint32_t slot = window->frame++ % FRAMES_IN_FLIGHT;
    CHECK(vkWaitForFences(gpu->device, 1, &window->done[slot], true, UINT64_MAX));
    CHECK(vkResetFences(gpu->device, 1, &window->done[slot]));
    uint32_t image;
    CHECK(vkAcquireNextImageKHR(gpu->device, window->swapchain, UINT64_MAX, window->acquired[slot],
                                VK_NULL_HANDLE, &image));

    VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, NULL,
                                      VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    CHECK(vkBeginCommandBuffer(window->commands[slot], &begin));
    image_discard(window->commands[slot], window->images[image], VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
    CHECK(vkEndCommandBuffer(window->commands[slot]));

    VkSubmitInfo submit = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .waitSemaphoreCount = 1,
        .pWaitSemaphores = &window->acquired[slot],
        .pWaitDstStageMask = &(VkPipelineStageFlags){VK_PIPELINE_STAGE_ALL_COMMANDS_BIT},
        .commandBufferCount = 1,
        .pCommandBuffers = &window->commands[slot],
        .signalSemaphoreCount = 1,
        .pSignalSemaphores = &window->ready[image],
    };
    CHECK(vkQueueSubmit(queue, 1, &submit, window->done[slot]));
    VkPresentInfoKHR present = {
        .sType = VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
        .waitSemaphoreCount = 1,
        .pWaitSemaphores = &window->ready[image],
        .swapchainCount = 1,
        .pSwapchains = &window->swapchain,
        .pImageIndices = &image,
    };
    CHECK(vkQueuePresentKHR(queue, &present));
}

void window_destroy(struct gpu *gpu, struct window *window)
{
    if (!window)
        return;
    for (int i = 0; i < FRAMES_IN_FLIGHT; i++) {
        vkDestroyFence(gpu->device, window->done[i], NULL);
        vkDestroySemaphore(gpu->device, window->acquired[i], NULL);
    }
    for (int i = 0; i < MAX_IMAGES; i++)
        vkDestroySemaphore(gpu->device, window->ready[i], NULL);
    vkDestroyCommandPool(gpu->device, window->pool, NULL);
    vkDestroySwapchainKHR(gpu->device, window->swapchain, NULL);
    vkDestroySurfaceKHR(gpu->instance, window->surface, NULL);
    xcb_disconnect(window->connection);
    free(window);
}
