/* SPDX-License-Identifier: MIT */
/* The images, views and framebuffers that a pass can draw to. Other images are not kept.
 *
 * Vulkan forbids destroying an object while a command is recorded with it, so a look-up needs no
 * lock. An object for which memory ran out stays unknown, and its passes go undescribed. */
#pragma once

#include "core/device.h"

struct target_image {
    struct object_name name;
    uint32_t samples;
    bool is_swapchain;
};

struct target_view {
    struct object_name name;
    VkImage image;
    VkFormat format;
};

struct framebuffer {
    uint32_t layers;
    uint32_t view_count; /* 0 if it is imageless */
    VkImageView views[];
};

struct targets {
    struct handle_map images, views, framebuffers, swapchains;
};

/* False when out of memory. */
bool targets_create(struct device *device);
void targets_destroy(struct device *device);

/* These come after an object's creation. */
void targets_add_image(struct device *device, VkImage handle, const VkImageCreateInfo *info);
void targets_add_view(struct device *device, VkImageView handle, const VkImageViewCreateInfo *info);
void targets_add_framebuffer(struct device *device, VkFramebuffer handle,
                             const VkFramebufferCreateInfo *info);
/* The program may ask for a swapchain's images any number of times. */
void targets_add_swapchain_images(struct device *device, VkSwapchainKHR handle, uint32_t count,
                                  const VkImage *images);

/* These come before its destruction, since another thread may then get the same handle. */
void targets_remove_image(struct device *device, VkImage handle);
void targets_remove_view(struct device *device, VkImageView handle);
void targets_remove_framebuffer(struct device *device, VkFramebuffer handle);
void targets_remove_swapchain(struct device *device, VkSwapchainKHR handle);

/* Does nothing for an object of any other kind. */
void targets_set_name(struct device *device, VkObjectType type, uint64_t handle, const char *name);
