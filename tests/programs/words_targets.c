/* SPDX-License-Identifier: MIT */
/* Words for what passes draw to, and for counting what they draw. */
#include <stdio.h>

#include "script.h"

static void name_view(struct runner *runner, const struct step *step)
{
    gpu_name(runner->gpu, VK_OBJECT_TYPE_IMAGE_VIEW, (uint64_t)runner->gpu->target_view,
             step->text);
}

static void name_image(struct runner *runner, const struct step *step)
{
    gpu_name(runner->gpu, VK_OBJECT_TYPE_IMAGE, (uint64_t)runner->gpu->target.image, step->text);
}

static void name_copy(struct runner *runner, const struct step *step)
{
    gpu_name(runner->gpu, VK_OBJECT_TYPE_IMAGE, (uint64_t)runner->gpu->copy.image, step->text);
}

static void create_imageless(struct gpu *gpu)
{
    const uint32_t size = gpu->options.target_size;
    const VkFramebufferAttachmentImageInfo image = {
        .sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_ATTACHMENT_IMAGE_INFO,
        .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                 VK_IMAGE_USAGE_TRANSFER_DST_BIT,
        .width = size,
        .height = size,
        .layerCount = 1,
        .viewFormatCount = 1,
        .pViewFormats = &(VkFormat){TARGET_FORMAT},
    };
    const VkFramebufferAttachmentsCreateInfo images = {
        .sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_ATTACHMENTS_CREATE_INFO,
        .attachmentImageInfoCount = 1,
        .pAttachmentImageInfos = &image,
    };
    const VkFramebufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
        .pNext = &images,
        .flags = VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT,
        .renderPass = gpu->passes[false][false],
        .attachmentCount = 1,
        .width = size,
        .height = size,
        .layers = 1,
    };
    CHECK(vkCreateFramebuffer(gpu->device, &info, NULL, &gpu->imageless));
}

static void begin_imageless(struct runner *runner, const struct step *step)
{
    struct gpu *gpu = runner->gpu;
    if (!gpu->imageless)
        create_imageless(gpu);
    const VkRenderPassAttachmentBeginInfo views = {
        .sType = VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO,
        .attachmentCount = 1,
        .pAttachments = &gpu->copy_view,
    };
    const VkRenderPassBeginInfo info = {
        .sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
        .pNext = &views,
        .renderPass = gpu->passes[false][false],
        .framebuffer = gpu->imageless,
        .renderArea.extent = {step_number(runner, step, 0, gpu->options.target_size),
                              step_number(runner, step, 1, gpu->options.target_size)},
    };
    runner->pass = PIPELINE_PASS;
    vkCmdBeginRenderPass(runner->commands, &info, VK_SUBPASS_CONTENTS_INLINE);
}

/* The pool comes as late as it can, so that a layer has no warning. */
static void begin_statistics(struct runner *runner, const struct step *step)
{
    (void)step;
    struct gpu *gpu = runner->gpu;
    const VkQueryPoolCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
        .queryType = VK_QUERY_TYPE_PIPELINE_STATISTICS,
        .queryCount = 1,
        .pipelineStatistics = VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_VERTICES_BIT,
    };
    CHECK(vkCreateQueryPool(gpu->device, &info, NULL, &gpu->statistics));
    vkResetQueryPool(gpu->device, gpu->statistics, 0, 1);
    vkCmdBeginQuery(runner->commands, gpu->statistics, 0, 0);
}

static void end_statistics(struct runner *runner, const struct step *step)
{
    (void)step;
    vkCmdEndQuery(runner->commands, runner->gpu->statistics, 0);
}

static void print_statistics(struct runner *runner, const struct step *step)
{
    (void)step;
    uint32_t vertices;
    CHECK(vkGetQueryPoolResults(runner->gpu->device, runner->gpu->statistics, 0, 1,
                                sizeof(vertices), &vertices, 0, VK_QUERY_RESULT_WAIT_BIT));
    printf("vertices %u\n", vertices);
}

static const struct word target_words[] = {
    {"viewname", name_view, "=TEXT: name the view that passes draw to"},
    {"imagename", name_image, "=TEXT: name its image"},
    {"copyname", name_copy, "=TEXT: name the image that copies and resolves write"},
    {"imageless", begin_imageless,
     "[=WIDTH,HEIGHT]: begin a render pass on that last image, with an imageless framebuffer"},
    {"statistics", begin_statistics, ": begin the one query that counts vertices"},
    {"endstatistics", end_statistics, ": end it"},
    {"vertices", print_statistics, ": print its result"},
};
REGISTER_WORDS(target_words)
