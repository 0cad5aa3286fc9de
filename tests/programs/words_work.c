/* SPDX-License-Identifier: MIT */
/* Words for draws, dispatches and transfers. */
#include "script.h"

#define MAX_MULTI_DRAWS 64

static void draw(struct runner *runner, const struct step *step)
{
    runner->gpu->draw(runner->commands, step_number(runner, step, 0, 3),
                      step_number(runner, step, 1, 1), 0, 0);
}

static void bind_indices(struct runner *runner)
{
    vkCmdBindIndexBuffer(runner->commands, runner->gpu->buffer, gpu_number_offset(0),
                         VK_INDEX_TYPE_UINT32);
}

static void draw_indexed(struct runner *runner, const struct step *step)
{
    bind_indices(runner);
    vkCmdDrawIndexed(runner->commands, step_number(runner, step, 0, 3),
                     step_number(runner, step, 1, 1), 0, 0, 0);
}

static void draw_indirect(struct runner *runner, const struct step *step)
{
    VkBuffer buffer = runner->gpu->buffer;
    uint32_t draws = step_number(runner, step, 0, 1);
    bool indexed = step_has(step, "indexed");
    VkDeviceSize offset =
        indexed ? offsetof(struct gpu_data, indexed_draws) : offsetof(struct gpu_data, draws);
    uint32_t stride =
        indexed ? sizeof(VkDrawIndexedIndirectCommand) : sizeof(VkDrawIndirectCommand);
    if (indexed)
        bind_indices(runner);
    if (step_has(step, "count")) {
        PFN_vkCmdDrawIndirectCount call =
            indexed ? vkCmdDrawIndexedIndirectCount : vkCmdDrawIndirectCount;
        call(runner->commands, buffer, offset, buffer, gpu_number_offset(draws), draws, stride);
    } else {
        PFN_vkCmdDrawIndirect call = indexed ? vkCmdDrawIndexedIndirect : vkCmdDrawIndirect;
        call(runner->commands, buffer, offset, draws, stride);
    }
}

static void draw_multi(struct runner *runner, const struct step *step)
{
    VkMultiDrawIndexedInfoEXT draws[MAX_MULTI_DRAWS];
    for (size_t i = 0; i < MAX_MULTI_DRAWS; i++)
        draws[i] = (VkMultiDrawIndexedInfoEXT){.indexCount = 3};
    uint32_t count = step_number(runner, step, 0, 2);
    if (step_has(step, "indexed")) {
        bind_indices(runner);
        PFN_vkCmdDrawMultiIndexedEXT call = GPU_CALL(runner->gpu, vkCmdDrawMultiIndexedEXT);
        call(runner->commands, count, draws, 1, 0, sizeof(*draws), NULL);
    } else {
        /* An indexed entry begins like a plain one. */
        PFN_vkCmdDrawMultiEXT call = GPU_CALL(runner->gpu, vkCmdDrawMultiEXT);
        call(runner->commands, count, (const void *)draws, 1, 0, sizeof(*draws));
    }
}

static void draw_byte_count(struct runner *runner, const struct step *step)
{
    (void)step;
    PFN_vkCmdDrawIndirectByteCountEXT call = GPU_CALL(runner->gpu, vkCmdDrawIndirectByteCountEXT);
    call(runner->commands, 1, 0, runner->gpu->buffer, gpu_number_offset(12), 0, 4);
}

static void dispatch(struct runner *runner, const struct step *step)
{
    runner->gpu->dispatch(runner->commands, step_number(runner, step, 0, 1),
                          step_number(runner, step, 1, 1), step_number(runner, step, 2, 1));
}

static void dispatch_base(struct runner *runner, const struct step *step)
{
    vkCmdDispatchBase(runner->commands, 0, 0, 0, step_number(runner, step, 0, 1), 1, 1);
}

static void dispatch_indirect(struct runner *runner, const struct step *step)
{
    (void)step;
    vkCmdDispatchIndirect(runner->commands, runner->gpu->buffer,
                          offsetof(struct gpu_data, dispatch));
}

static void copy_buffer(struct runner *runner, const struct step *step)
{
    (void)step;
    VkBufferCopy region = {gpu_number_offset(0), offsetof(struct gpu_data, scratch),
                           sizeof(runner->gpu->data->numbers)};
    vkCmdCopyBuffer(runner->commands, runner->gpu->buffer, runner->gpu->buffer, 1, &region);
}

static void fill_buffer(struct runner *runner, const struct step *step)
{
    (void)step;
    vkCmdFillBuffer(runner->commands, runner->gpu->buffer, offsetof(struct gpu_data, scratch),
                    sizeof(runner->gpu->data->scratch), 1);
}

static void update_buffer(struct runner *runner, const struct step *step)
{
    (void)step;
    vkCmdUpdateBuffer(runner->commands, runner->gpu->buffer, offsetof(struct gpu_data, scratch),
                      sizeof(uint32_t), &(uint32_t){1});
}

static const VkImageSubresourceLayers first_layer = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};

/* Readies `source` and gpu.copy for a transfer, and gives their size. */
static VkExtent3D prepare_transfer(struct runner *runner, VkImage source)
{
    image_discard(runner->commands, source, VK_IMAGE_LAYOUT_GENERAL);
    image_discard(runner->commands, runner->gpu->copy.image, VK_IMAGE_LAYOUT_GENERAL);
    return (VkExtent3D){runner->gpu->options.target_size, runner->gpu->options.target_size, 1};
}

static void copy_image(struct runner *runner, const struct step *step)
{
    (void)step;
    const struct gpu *gpu = runner->gpu;
    VkImageCopy region = {.srcSubresource = first_layer,
                          .dstSubresource = first_layer,
                          .extent = prepare_transfer(runner, gpu->target.image)};
    vkCmdCopyImage(runner->commands, gpu->target.image, VK_IMAGE_LAYOUT_GENERAL, gpu->copy.image,
                   VK_IMAGE_LAYOUT_GENERAL, 1, &region);
}

static void blit(struct runner *runner, const struct step *step)
{
    (void)step;
    const struct gpu *gpu = runner->gpu;
    int32_t size = (int32_t)prepare_transfer(runner, gpu->target.image).width;
    VkImageBlit region = {
        first_layer, {{0}, {size, size, 1}}, first_layer, {{0}, {size / 2, size / 2, 1}}};
    vkCmdBlitImage(runner->commands, gpu->target.image, VK_IMAGE_LAYOUT_GENERAL, gpu->copy.image,
                   VK_IMAGE_LAYOUT_GENERAL, 1, &region, VK_FILTER_LINEAR);
}

static void resolve(struct runner *runner, const struct step *step)
{
    (void)step;
    const struct gpu *gpu = runner->gpu;
    VkImageResolve region = {.srcSubresource = first_layer,
                             .dstSubresource = first_layer,
                             .extent = prepare_transfer(runner, gpu->multisampled.image)};
    vkCmdResolveImage(runner->commands, gpu->multisampled.image, VK_IMAGE_LAYOUT_GENERAL,
                      gpu->copy.image, VK_IMAGE_LAYOUT_GENERAL, 1, &region);
}

static void clear_image(struct runner *runner, const struct step *step)
{
    (void)step;
    image_discard(runner->commands, runner->gpu->copy.image, VK_IMAGE_LAYOUT_GENERAL);
    vkCmdClearColorImage(runner->commands, runner->gpu->copy.image, VK_IMAGE_LAYOUT_GENERAL,
                         &(VkClearColorValue){{0.25f}}, 1,
                         &(VkImageSubresourceRange){VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1});
}

static void clear_attachment(struct runner *runner, const struct step *step)
{
    (void)step;
    vkCmdClearAttachments(runner->commands, 1, &(VkClearAttachment){VK_IMAGE_ASPECT_COLOR_BIT}, 1,
                          &(VkClearRect){.rect.extent = {2, 2}, .layerCount = 1});
}

static const struct word work_words[] = {
    {"draw", draw, "[=VERTICES,INSTANCES]: draw triangles that fill the target"},
    {"indexed", draw_indexed, "[=INDICES,INSTANCES]: an indexed draw of at most 64 indices"},
    {"indirect", draw_indirect, "[=DRAWS,indexed,count]: an indirect draw of at most 63"},
    {"multi", draw_multi, "[=DRAWS,indexed]: a multi-draw of at most 64", "VK_EXT_multi_draw"},
    {"bytecount", draw_byte_count, ": a byte-count draw", "VK_EXT_transform_feedback"},
    {"dispatch", dispatch, "[=X,Y,Z]: a dispatch"},
    {"dispatchbase", dispatch_base, "[=X]: vkCmdDispatchBase"},
    {"dispatchindirect", dispatch_indirect, ": an indirect dispatch of one group"},
    {"copy", copy_buffer, ": copy within the buffer"},
    {"fill", fill_buffer, ": fill the same part"},
    {"update", update_buffer, ": update the same part"},
    {"copyimage", copy_image, ": two image barriers and a copy"},
    {"blit", blit, ": two image barriers and a blit"},
    {"resolve", resolve, ": two image barriers and a resolve"},
    {"clear", clear_image, ": an image barrier and a clear"},
    {"clearattachment", clear_attachment, ": clear a corner of the pass's target"},
};
REGISTER_WORDS(work_words)
