/* SPDX-License-Identifier: MIT */
/* Words for command buffers, passes, state, barriers, labels and queries. */
#include <inttypes.h>
#include <stdio.h>

#include "script.h"

static void select_buffer(struct runner *runner, const struct step *step)
{
    runner->slot = step_number(runner, step, 0, 0);
    runner->commands = runner_slot(runner, runner->slot)->commands;
}

static void free_buffer(struct runner *runner, const struct step *step)
{
    (void)step;
    struct slot *slot = runner_slot(runner, runner->slot);
    if (runner->pools[slot->family])
        vkFreeCommandBuffers(runner->gpu->device, runner->pools[slot->family], 1, &slot->commands);
    runner->commands = slot->commands = VK_NULL_HANDLE;
}

static void allocate_buffer(struct runner *runner, struct slot *slot, VkCommandBufferLevel level)
{
    VkCommandPool *pool = &runner->pools[runner->family];
    if (!*pool) {
        VkCommandPoolCreateInfo info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL,
                                        VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                        runner->family};
        CHECK(vkCreateCommandPool(runner->gpu->device, &info, NULL, pool));
    }
    *slot = (struct slot){.family = runner->family, .level = level};
    VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL, *pool,
                                        level, 1};
    CHECK(vkAllocateCommandBuffers(runner->gpu->device, &info, &slot->commands));
}

static void begin_buffer(struct runner *runner, const struct step *step,
                         const VkCommandBufferInheritanceInfo *inherited,
                         VkCommandBufferUsageFlags flags)
{
    VkCommandBufferLevel level =
        inherited ? VK_COMMAND_BUFFER_LEVEL_SECONDARY : VK_COMMAND_BUFFER_LEVEL_PRIMARY;
    struct slot *slot = runner_slot(runner, runner->slot);
    if (!slot->commands || slot->family != runner->family || slot->level != level) {
        free_buffer(runner, step);
        allocate_buffer(runner, slot, level);
    }
    runner->commands = slot->commands;

    if (step_has(step, "once"))
        flags |= VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
    if (step_has(step, "simultaneous"))
        flags |= VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
    VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, NULL, flags,
                                     inherited};
    CHECK(vkBeginCommandBuffer(runner->commands, &info));
}

static void begin_primary(struct runner *runner, const struct step *step)
{
    begin_buffer(runner, step, NULL, 0);
}

/* Notes the kind of pipeline that the pass needs, and returns whether it has several views. */
static bool enter_pass(struct runner *runner, const struct step *step, bool dynamic)
{
    bool multiview = step_has(step, "multiview");
    if (dynamic)
        runner->pass = multiview ? PIPELINE_RENDERING_MULTIVIEW : PIPELINE_RENDERING;
    else
        runner->pass = multiview ? PIPELINE_PASS_MULTIVIEW : PIPELINE_PASS;
    return multiview;
}

static VkRenderingFlags suspension_flags(const struct step *step)
{
    return (step_has(step, "suspend") ? VK_RENDERING_SUSPENDING_BIT : 0u) |
           (step_has(step, "resume") ? VK_RENDERING_RESUMING_BIT : 0u);
}

static void begin_secondary(struct runner *runner, const struct step *step)
{
    bool in_pass = step_has(step, "pass"), dynamic = step_has(step, "rendering");
    bool multiview = enter_pass(runner, step, dynamic);
    VkCommandBufferInheritanceRenderingInfo rendering = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO,
        .flags = suspension_flags(step),
        .viewMask = multiview ? TARGET_VIEW_MASK : 0,
        .colorAttachmentCount = 1,
        .pColorAttachmentFormats = &(VkFormat){TARGET_FORMAT},
        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT,
    };
    VkCommandBufferInheritanceInfo inherited = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO,
        .pNext = dynamic ? &rendering : NULL,
        .renderPass = in_pass ? runner->gpu->passes[multiview][false] : VK_NULL_HANDLE,
    };
    begin_buffer(runner, step, &inherited,
                 in_pass || dynamic ? VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT : 0);
}

static void end_buffer(struct runner *runner, const struct step *step)
{
    (void)step;
    CHECK(vkEndCommandBuffer(runner->commands));
}

static void name_buffer(struct runner *runner, const struct step *step)
{
    gpu_name(runner->gpu, VK_OBJECT_TYPE_COMMAND_BUFFER, (uintptr_t)runner->commands, step->text);
}

static void reset_pool(struct runner *runner, const struct step *step)
{
    (void)step;
    if (runner->pools[runner->family])
        CHECK(vkResetCommandPool(runner->gpu->device, runner->pools[runner->family], 0));
}

static void execute(struct runner *runner, const struct step *step)
{
    VkCommandBuffer secondaries[STEP_MAX_NUMBERS];
    for (uint32_t i = 0; i < step->number_count; i++)
        secondaries[i] = runner_slot(runner, step_number(runner, step, i, 0))->commands;
    vkCmdExecuteCommands(runner->commands, step->number_count, secondaries);
}

static VkRect2D whole_target(const struct gpu *gpu)
{
    return (VkRect2D){.extent = {gpu->options.target_size, gpu->options.target_size}};
}

static void begin_pass(struct runner *runner, const struct step *step)
{
    bool multiview = enter_pass(runner, step, false);
    VkRenderPassBeginInfo info = {
        .sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
        .renderPass = runner->gpu->passes[multiview][step_has(step, "clear")],
        .framebuffer = runner->gpu->framebuffers[multiview],
        .renderArea = whole_target(runner->gpu),
        .clearValueCount = 1,
        .pClearValues = &(VkClearValue){.color.float32 = {0}},
    };
    vkCmdBeginRenderPass(runner->commands, &info,
                         step_has(step, "secondaries")
                             ? VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS
                             : VK_SUBPASS_CONTENTS_INLINE);
}

static void end_pass(struct runner *runner, const struct step *step)
{
    (void)step;
    vkCmdEndRenderPass(runner->commands);
}

static void begin_rendering(struct runner *runner, const struct step *step)
{
    VkRenderingAttachmentInfo attachment = {
        .sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
        .imageView = runner->gpu->target_view,
        .imageLayout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL,
        .loadOp =
            step_has(step, "clear") ? VK_ATTACHMENT_LOAD_OP_CLEAR : VK_ATTACHMENT_LOAD_OP_DONT_CARE,
    };
    VkRenderingInfo info = {
        .sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
        .flags = suspension_flags(step),
        .renderArea = whole_target(runner->gpu),
        .layerCount = 1,
        .viewMask = enter_pass(runner, step, true) ? TARGET_VIEW_MASK : 0,
        .colorAttachmentCount = 1,
        .pColorAttachments = &attachment,
    };
    if (step_has(step, "secondaries"))
        info.flags |= VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT;
    if (step_has(step, "resolve")) {
        image_discard(runner->commands, runner->gpu->multisampled.image, attachment.imageLayout);
        image_discard(runner->commands, runner->gpu->copy.image, attachment.imageLayout);
        attachment.resolveMode = VK_RESOLVE_MODE_AVERAGE_BIT;
        attachment.resolveImageView = runner->gpu->copy_view;
        attachment.resolveImageLayout = attachment.imageLayout;
        attachment.imageView = runner->gpu->multisampled_view;
    } else if (!step_has(step, "resume")) {
        image_discard(runner->commands, runner->gpu->target.image, attachment.imageLayout);
    }
    vkCmdBeginRendering(runner->commands, &info);
}

static void end_rendering(struct runner *runner, const struct step *step)
{
    (void)step;
    vkCmdEndRendering(runner->commands);
}

static void push_iterations(struct runner *runner, uint32_t iterations)
{
    struct gpu *gpu = runner->gpu;
    struct push_constants constants = {gpu->buffer_address, iterations};
    runner->iterations = iterations;
    gpu->push_constants(runner->commands, gpu->layout, VK_SHADER_STAGE_ALL, 0, sizeof(constants),
                        &constants);
}

static void push(struct runner *runner, const struct step *step)
{
    push_iterations(runner, step_number(runner, step, 0, 0));
}

static void bind_pipeline(struct runner *runner, const struct step *step, enum pipeline_kind kind)
{
    runner->pipeline = pipeline_get(runner->gpu, kind, step_number(runner, step, 0, 0));
    vkCmdBindPipeline(runner->commands,
                      kind == PIPELINE_COMPUTE ? VK_PIPELINE_BIND_POINT_COMPUTE
                                               : VK_PIPELINE_BIND_POINT_GRAPHICS,
                      runner->pipeline);
    push_iterations(runner, runner->iterations);
}

static void bind_graphics(struct runner *runner, const struct step *step)
{
    bind_pipeline(runner, step, runner->pass);
}

static void bind_compute(struct runner *runner, const struct step *step)
{
    bind_pipeline(runner, step, PIPELINE_COMPUTE);
}

static void name_pipeline(struct runner *runner, const struct step *step)
{
    gpu_name(runner->gpu, VK_OBJECT_TYPE_PIPELINE, (uint64_t)runner->pipeline, step->text);
}

static void destroy_pipelines(struct runner *runner, const struct step *step)
{
    (void)step;
    pipelines_destroy(runner->gpu);
}

static void barrier(struct runner *runner, const struct step *step)
{
    (void)step;
    VkMemoryBarrier memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                              VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vkCmdPipelineBarrier(runner->commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1, &memory, 0, NULL, 0, NULL);
}

static void transition(struct runner *runner, const struct step *step)
{
    const struct gpu *gpu = runner->gpu;
    image_transition(runner->commands,
                     step_has(step, "multisampled") ? gpu->multisampled.image : gpu->target.image,
                     VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL,
                     step_has(step, "same") ? VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL
                                            : VK_IMAGE_LAYOUT_GENERAL);
}

static void barrier2(struct runner *runner, const struct step *step)
{
    (void)step;
    VkMemoryBarrier2 memory = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER_2,
        .srcStageMask = VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT,
        .srcAccessMask = VK_ACCESS_2_SHADER_WRITE_BIT,
        .dstStageMask = VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT,
        .dstAccessMask = VK_ACCESS_2_SHADER_READ_BIT | VK_ACCESS_2_SHADER_WRITE_BIT,
    };
    VkDependencyInfo info = {.sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO,
                             .memoryBarrierCount = 1,
                             .pMemoryBarriers = &memory};
    vkCmdPipelineBarrier2(runner->commands, &info);
}

static void begin_label(struct runner *runner, const struct step *step)
{
    VkDebugUtilsLabelEXT label = {VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, NULL, step->text};
    GPU_CALL(runner->gpu, vkCmdBeginDebugUtilsLabelEXT)(runner->commands, &label);
}

static void end_label(struct runner *runner, const struct step *step)
{
    (void)step;
    GPU_CALL(runner->gpu, vkCmdEndDebugUtilsLabelEXT)(runner->commands);
}

static void insert_label(struct runner *runner, const struct step *step)
{
    VkDebugUtilsLabelEXT label = {VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, NULL, step->text};
    GPU_CALL(runner->gpu, vkCmdInsertDebugUtilsLabelEXT)(runner->commands, &label);
}

static void begin_condition(struct runner *runner, const struct step *step)
{
    VkConditionalRenderingBeginInfoEXT info = {
        .sType = VK_STRUCTURE_TYPE_CONDITIONAL_RENDERING_BEGIN_INFO_EXT,
        .buffer = runner->gpu->buffer,
        .offset = gpu_number_offset(step_number(runner, step, 0, 1)),
    };
    GPU_CALL(runner->gpu, vkCmdBeginConditionalRenderingEXT)(runner->commands, &info);
}

static void end_condition(struct runner *runner, const struct step *step)
{
    (void)step;
    GPU_CALL(runner->gpu, vkCmdEndConditionalRenderingEXT)(runner->commands);
}

static void write_marker(struct runner *runner, const struct step *step)
{
    PFN_vkCmdWriteBufferMarkerAMD write = GPU_CALL(runner->gpu, vkCmdWriteBufferMarkerAMD);
    write(runner->commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, runner->gpu->buffer,
          offsetof(struct gpu_data, marker), step_number(runner, step, 0, 1));
}

static void reset_queries(struct runner *runner, const struct step *step)
{
    (void)step;
    vkCmdResetQueryPool(runner->commands, runner->gpu->timestamps, 0, GPU_QUERY_COUNT);
    vkCmdResetQueryPool(runner->commands, runner->gpu->occlusion, 0, 1);
    runner->timestamp_count = 0;
}

static void write_timestamp(struct runner *runner, const struct step *step)
{
    vkCmdWriteTimestamp(runner->commands,
                        step_has(step, "top") ? VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT
                                              : VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                        runner->gpu->timestamps, runner->timestamp_count++);
}

static void copy_timestamps(struct runner *runner, const struct step *step)
{
    (void)step;
    vkCmdCopyQueryPoolResults(runner->commands, runner->gpu->timestamps, 0, runner->timestamp_count,
                              runner->gpu->buffer, offsetof(struct gpu_data, scratch),
                              sizeof(uint32_t), VK_QUERY_RESULT_WAIT_BIT);
}

static void print_timestamps(struct runner *runner, const struct step *step)
{
    (void)step;
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(runner->gpu->physical_device, &properties);
    uint64_t ticks[GPU_QUERY_COUNT];
    CHECK(vkGetQueryPoolResults(runner->gpu->device, runner->gpu->timestamps, 0,
                                runner->timestamp_count, sizeof(ticks), ticks, sizeof(*ticks),
                                VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
    fputs("timestamps", stdout);
    for (uint32_t i = 0; i < runner->timestamp_count; i++)
        printf(" %.0f", (double)(int64_t)(ticks[i] - ticks[0]) * properties.limits.timestampPeriod);
    putchar('\n');
}

static void begin_occlusion(struct runner *runner, const struct step *step)
{
    (void)step;
    vkCmdBeginQuery(runner->commands, runner->gpu->occlusion, 0, 0);
}

static void end_occlusion(struct runner *runner, const struct step *step)
{
    (void)step;
    vkCmdEndQuery(runner->commands, runner->gpu->occlusion, 0);
}

static void print_results(struct runner *runner, const struct step *step)
{
    uint32_t value = runner->gpu->data->sum;
    if (step_has(step, "marker"))
        value = runner->gpu->data->marker;
    else if (step_has(step, "occlusion"))
        CHECK(vkGetQueryPoolResults(runner->gpu->device, runner->gpu->occlusion, 0, 1,
                                    sizeof(value), &value, 0, VK_QUERY_RESULT_WAIT_BIT));
    printf("result %" PRIu32 "\n", value);
}

static const struct word buffer_words[] = {
    {"cb", select_buffer, "=N: make command buffer N the current one; 0 at first"},
    {"begin", begin_primary, "[=once,simultaneous]: begin it; it must not be pending"},
    {"secondary", begin_secondary,
     "[=once,simultaneous,pass,rendering,multiview,suspend,resume]: begin it as a secondary"},
    {"end", end_buffer, ": end it"},
    {"cbname", name_buffer, "=TEXT: name it"},
    {"free", free_buffer, ": free it, or a null handle if it has none"},
    {"resetpool", reset_pool, ": reset the pool of the current queue family"},
    {"execute", execute, "=N,...: execute secondaries"},
    {"pass", begin_pass, "[=clear,multiview,secondaries]: begin a render pass"},
    {"endpass", end_pass, ": end it"},
    {"rendering", begin_rendering,
     "[=clear,multiview,secondaries,suspend,resume,resolve]: begin dynamic rendering, after an "
     "image barrier unless it resumes; one that resolves takes no draws"},
    {"endrendering", end_rendering, ": end it"},
    {"bind", bind_graphics, "[=VARIANT]: bind a graphics pipeline that suits the pass"},
    {"compute", bind_compute, "[=VARIANT]: bind a compute pipeline, with 64 invocations a group"},
    {"name", name_pipeline, "=TEXT: name the pipeline bound last"},
    {"destroy", destroy_pipelines, ": destroy all pipelines"},
    {"push", push, "[=N]: push constants that make the shaders loop N times"},
    {"barrier", barrier, ": a memory barrier between all commands"},
    {"transition", transition,
     "[=multisampled,same]: an image barrier that takes a pass's target to the general layout"},
    {"barrier2", barrier2, ": a synchronization2 barrier between dispatches"},
    {"label", begin_label, "=TEXT: begin a label"},
    {"endlabel", end_label, ": end one"},
    {"insert", insert_label, "=TEXT: insert one"},
    {"if", begin_condition, "[=0|1]: begin conditional rendering", "VK_EXT_conditional_rendering"},
    {"endif", end_condition, ": end it"},
    {"marker", write_marker, "[=N]: write a buffer marker", "VK_AMD_buffer_marker"},
    {"resetqueries", reset_queries, ": reset the program's own queries"},
    {"timestamp", write_timestamp, "[=top]: write the next timestamp"},
    {"copyqueries", copy_timestamps, ": copy those written so far to the buffer"},
    {"timestamps", print_timestamps, ": print them, in nanoseconds after the first"},
    {"occlusion", begin_occlusion, ": begin an occlusion query"},
    {"endocclusion", end_occlusion, ": end it"},
    {"result", print_results, "[=marker|occlusion]: print that, or the sum of all dispatches"},
};
REGISTER_WORDS(buffer_words)
