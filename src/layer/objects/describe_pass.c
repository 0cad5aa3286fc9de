/* SPDX-License-Identifier: MIT */
#include "describe_pass.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "render_pass.h"
#include "targets.h"

/* One subpass has at most ten on today's GPUs. Any beyond this many are left out. */
#define MAX_TARGETS 32

struct attachments {
    uint32_t count;
    struct {
        VkImageView view, resolve;
    } items[MAX_TARGETS];
};

struct known_view {
    const struct target_view *view;
    const struct target_image *image; /* NULL if either is unknown */
};

static void add_attachment(struct attachments *list, VkImageView view, VkImageView resolve)
{
    /* Depth and stencil often share a view. */
    if (!view || list->count == MAX_TARGETS ||
        (list->count > 0 && list->items[list->count - 1].view == view))
        return;
    list->items[list->count].view = view;
    list->items[list->count++].resolve = resolve;
}

static struct known_view find_view(struct targets *targets, VkImageView handle)
{
    const struct target_view *view = handle_map_find(&targets->views, HANDLE_KEY(handle));
    return (struct known_view){
        .view = view,
        .image = view ? handle_map_find(&targets->images, HANDLE_KEY(view->image)) : NULL,
    };
}

static bool get_name(struct known_view known, char name[NAME_MAX_SIZE])
{
    return known.image &&
           (object_name_get(&known.view->name, name) || object_name_get(&known.image->name, name));
}

/* Gives the description, which may have moved. When out of memory it frees it and gives NULL. */
static struct pass_description *append_name(struct pass_description *pass, uint32_t target,
                                            const char *name)
{
    uint32_t size = (uint32_t)strlen(name) + 1;
    struct pass_description *grown = realloc(pass, pass->size_bytes + size);
    if (!grown) {
        free(pass);
        return NULL;
    }
    memcpy((char *)grown + grown->size_bytes, name, size);
    grown->targets[target].name_offset = grown->size_bytes;
    grown->size_bytes += size;
    return grown;
}

static struct pass_description *describe(struct targets *targets, const struct attachments *list,
                                         VkExtent2D extent, uint32_t layers)
{
    size_t size = sizeof(struct pass_description) + list->count * sizeof(struct pass_target);
    struct pass_description *pass = malloc(size);
    if (!pass)
        return NULL;
    *pass = (struct pass_description){
        .size_bytes = (uint32_t)size,
        .width = extent.width,
        .height = extent.height,
        .layers = layers,
        .samples = 1,
        .target_count = list->count,
    };
    for (uint32_t i = 0; pass && i < list->count; i++) {
        struct known_view drawn = find_view(targets, list->items[i].view);
        struct known_view resolve = find_view(targets, list->items[i].resolve);
        if (!drawn.image) {
            free(pass);
            return NULL;
        }
        pass->samples = MAX(pass->samples, drawn.image->samples);
        pass->targets[i] = (struct pass_target){
            .format = drawn.view->format,
            .is_swapchain =
                drawn.image->is_swapchain || (resolve.image && resolve.image->is_swapchain),
        };
        char name[NAME_MAX_SIZE];
        if (get_name(drawn, name) || get_name(resolve, name))
            pass = append_name(pass, i, name);
    }
    return pass;
}

struct pass_description *describe_render_pass(struct device *device,
                                              const VkRenderPassBeginInfo *info)
{
    const struct render_pass *pass =
        handle_map_find(&device->render_passes, HANDLE_KEY(info->renderPass));
    const struct framebuffer *framebuffer =
        handle_map_find(&device->targets->framebuffers, HANDLE_KEY(info->framebuffer));
    if (!pass || !framebuffer)
        return NULL;

    const VkRenderPassAttachmentBeginInfo *imageless =
        framebuffer->view_count
            ? NULL
            : chain_find(info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO);
    const VkImageView *views = imageless ? imageless->pAttachments : framebuffer->views;
    uint32_t count = imageless ? imageless->attachmentCount : framebuffer->view_count;

    struct attachments list;
    list.count = 0;
    for (const struct attachment_use *use = pass->uses; use < pass->uses + pass->use_count; use++) {
        add_attachment(&list, use->attachment < count ? views[use->attachment] : VK_NULL_HANDLE,
                       use->resolve < count ? views[use->resolve] : VK_NULL_HANDLE);
    }
    return describe(device->targets, &list, info->renderArea.extent,
                    MAX(framebuffer->layers, pass->views[0]));
}

static void add_rendering_attachment(struct attachments *list,
                                     const VkRenderingAttachmentInfo *info)
{
    if (info)
        add_attachment(list, info->imageView,
                       info->resolveMode ? info->resolveImageView : VK_NULL_HANDLE);
}

struct pass_description *describe_rendering(struct device *device, const VkRenderingInfo *info)
{
    struct attachments list;
    list.count = 0;
    for (uint32_t i = 0; i < info->colorAttachmentCount; i++)
        add_rendering_attachment(&list, &info->pColorAttachments[i]);
    add_rendering_attachment(&list, info->pDepthAttachment);
    add_rendering_attachment(&list, info->pStencilAttachment);
    return describe(device->targets, &list, info->renderArea.extent,
                    info->viewMask ? views_of_mask(info->viewMask) : info->layerCount);
}
