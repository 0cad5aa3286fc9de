/* SPDX-License-Identifier: MIT */
#include "targets.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_SLOTS 16
#define ATTACHMENT_USAGE                                                                           \
    (VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT)

struct swapchain {
    ARRAY_OF(VkImage) images;
};

/* Guards every `struct swapchain`. Only a map's lock and that of names are taken under it. */
static pthread_mutex_t swapchains_lock = PTHREAD_MUTEX_INITIALIZER;

static void free_image(void *value)
{
    struct target_image *image = value;
    if (image)
        object_name_set(&image->name, NULL);
    free(image);
}

static void free_view(void *value)
{
    struct target_view *view = value;
    if (view)
        object_name_set(&view->name, NULL);
    free(view);
}

static void free_swapchain(void *value)
{
    struct swapchain *swapchain = value;
    if (swapchain)
        free(swapchain->images.items);
    free(swapchain);
}

bool targets_create(struct device *device)
{
    struct targets *targets = device->targets = calloc(1, sizeof(*targets));
    return targets && handle_map_init(&targets->images, FIRST_SLOTS) &&
           handle_map_init(&targets->views, FIRST_SLOTS) &&
           handle_map_init(&targets->framebuffers, FIRST_SLOTS) &&
           handle_map_init(&targets->swapchains, FIRST_SLOTS);
}

void targets_destroy(struct device *device)
{
    struct targets *targets = device->targets;
    if (!targets)
        return;
    handle_map_finish(&targets->images, free_image);
    handle_map_finish(&targets->views, free_view);
    handle_map_finish(&targets->framebuffers, free);
    handle_map_finish(&targets->swapchains, free_swapchain);
    free(targets);
    device->targets = NULL;
}

/* Gives the map a copy of `value`. False if it has the key already, or when out of memory. */
static bool insert_copy(struct handle_map *map, uint64_t key, const void *value, size_t size)
{
    void *copy = malloc(size);
    if (copy && handle_map_insert(map, key, memcpy(copy, value, size)))
        return true;
    free(copy);
    return false;
}

void targets_add_image(struct device *device, VkImage handle, const VkImageCreateInfo *info)
{
    const VkImageStencilUsageCreateInfo *stencil =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_IMAGE_STENCIL_USAGE_CREATE_INFO);
    if (!((info->usage | (stencil ? stencil->stencilUsage : 0)) & ATTACHMENT_USAGE))
        return;
    const VkImageSwapchainCreateInfoKHR *alias =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_IMAGE_SWAPCHAIN_CREATE_INFO_KHR);
    const struct target_image image = {.samples = info->samples,
                                       .is_swapchain = alias && alias->swapchain};
    insert_copy(&device->targets->images, HANDLE_KEY(handle), &image, sizeof(image));
}

void targets_add_view(struct device *device, VkImageView handle, const VkImageViewCreateInfo *info)
{
    const struct target_view view = {.image = info->image, .format = info->format};
    if (handle_map_get(&device->targets->images, HANDLE_KEY(info->image)))
        insert_copy(&device->targets->views, HANDLE_KEY(handle), &view, sizeof(view));
}

void targets_add_framebuffer(struct device *device, VkFramebuffer handle,
                             const VkFramebufferCreateInfo *info)
{
    uint32_t count = info->flags & VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT ? 0 : info->attachmentCount;
    struct framebuffer *framebuffer = malloc(sizeof(*framebuffer) + count * sizeof(VkImageView));
    if (!framebuffer)
        return;
    *framebuffer = (struct framebuffer){.layers = info->layers, .view_count = count};
    for (uint32_t i = 0; i < count; i++)
        framebuffer->views[i] = info->pAttachments[i];
    if (!handle_map_insert(&device->targets->framebuffers, HANDLE_KEY(handle), framebuffer))
        free(framebuffer);
}

void targets_add_swapchain_images(struct device *device, VkSwapchainKHR handle, uint32_t count,
                                  const VkImage *images)
{
    struct targets *targets = device->targets;
    const struct target_image image = {.samples = 1, .is_swapchain = true};
    pthread_mutex_lock(&swapchains_lock);
    insert_copy(&targets->swapchains, HANDLE_KEY(handle), &(struct swapchain){0},
                sizeof(struct swapchain));
    struct swapchain *swapchain = handle_map_get(&targets->swapchains, HANDLE_KEY(handle));
    for (uint32_t i = 0; swapchain && i < count; i++) {
        if (insert_copy(&targets->images, HANDLE_KEY(images[i]), &image, sizeof(image)) &&
            !ARRAY_APPEND(&swapchain->images, images[i]))
            targets_remove_image(device, images[i]);
    }
    pthread_mutex_unlock(&swapchains_lock);
}

void targets_remove_image(struct device *device, VkImage handle)
{
    free_image(handle_map_remove(&device->targets->images, HANDLE_KEY(handle)));
}

void targets_remove_view(struct device *device, VkImageView handle)
{
    free_view(handle_map_remove(&device->targets->views, HANDLE_KEY(handle)));
}

void targets_remove_framebuffer(struct device *device, VkFramebuffer handle)
{
    free(handle_map_remove(&device->targets->framebuffers, HANDLE_KEY(handle)));
}

void targets_remove_swapchain(struct device *device, VkSwapchainKHR handle)
{
    struct swapchain *swapchain =
        handle_map_remove(&device->targets->swapchains, HANDLE_KEY(handle));
    for (size_t i = 0; swapchain && i < swapchain->images.count; i++)
        targets_remove_image(device, swapchain->images.items[i]);
    free_swapchain(swapchain);
}

void targets_set_name(struct device *device, VkObjectType type, uint64_t handle, const char *name)
{
    struct target_image *image =
        type == VK_OBJECT_TYPE_IMAGE ? handle_map_get(&device->targets->images, handle) : NULL;
    struct target_view *view =
        type == VK_OBJECT_TYPE_IMAGE_VIEW ? handle_map_get(&device->targets->views, handle) : NULL;
    if (image || view)
        object_name_set(image ? &image->name : &view->name, name);
}
