/* SPDX-License-Identifier: MIT */
/* Hooks of the commands that change a command buffer's state: passes, binds, labels, secondaries.
 */
#include "core/arming.h"
#include "hooks.h"
#include "objects/describe_pass.h"
#include "objects/pipelines.h"
#include "objects/render_pass.h"
#include "settings/settings.h"
#include "step.h"
#include "trigger/marks.h"

/* A pass that resumes forbids commands before it, even when it is the command buffer's first. */
static void note_pass(struct command_buffer *buffer, bool resumes)
{
    if (!buffer->has_passes)
        buffer->starts_resumed = resumes;
    buffer->has_passes = true;
    buffer->pass.suspended = resumes;
}

static void enter_subpass(struct step *step, VkSubpassContents contents)
{
    const struct command_buffer *buffer = step->buffer;
    step->pass_after = (struct pass_state){
        .inside = true,
        .is_object = true,
        .secondaries_only = contents == VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS,
        .views = subpass_views(step->device, buffer->render_pass, buffer->subpass),
    };
}

static void begin_render_pass(struct step *step, const VkRenderPassBeginInfo *info,
                              VkSubpassContents contents)
{
    note_pass(step->buffer, false);
    step->buffer->render_pass = info->renderPass;
    step->buffer->subpass = 0;
    enter_subpass(step, contents);
    if (step->command)
        recording_set_pass(step->buffer->logging, step->command,
                           describe_render_pass(step->device, info));
}

static void next_subpass(struct step *step, VkSubpassContents contents)
{
    step->buffer->subpass++;
    enter_subpass(step, contents);
}

static void begin_rendering(struct step *step, const VkRenderingInfo *info)
{
    const VkRenderingFlags secondaries = VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT;
    bool resumes = info->flags & VK_RENDERING_RESUMING_BIT;
    note_pass(step->buffer, resumes);
    step->pass_after = (struct pass_state){
        .inside = true,
        .secondaries_only =
            (info->flags & (secondaries | RENDERING_CONTENTS_INLINE)) == secondaries,
        .will_suspend = info->flags & VK_RENDERING_SUSPENDING_BIT,
        .views = views_of_mask(info->viewMask),
    };
    if (step->command) {
        step->command->pass.resumes = resumes;
        step->command->pass.suspends = step->pass_after.will_suspend;
        recording_set_pass(step->buffer->logging, step->command,
                           describe_rendering(step->device, info));
    }
}

static void end_pass(struct step *step)
{
    bool suspends = step->buffer->pass.will_suspend;
    step->pass_after = (struct pass_state){.suspended = suspends, .views = 1};
    if (step->command)
        step->command->pass.suspends = suspends;
}

/* A bind emits nothing that a probe has to enclose. */
static void log_bind(struct command_buffer *buffer, enum command_id id, enum bind_point point,
                     struct pipeline *pipeline)
{
    struct step step = step_begin(buffer->handle, id);
    if (!step.command || !recording_hold_pipeline(buffer->logging, pipeline))
        return;
    step.command->bind.pipeline = pipeline;
    step.command->bind.point = point;
    if (buffer->logging->unprobed_kinds & 1u << COMMAND_KIND_BIND)
        return;
    step_before(&step);
    step_after(&step);
}

static void log_bound_pipeline(struct command_buffer *buffer, enum bind_point point)
{
    log_bind(buffer, COMMAND_BindPipeline, point,
             pipelines_find(buffer->device, buffer->pipelines[point]));
}

static void log_label(struct command_buffer *buffer, enum command_id id, const char *text)
{
    struct step step = step_begin(buffer->handle, id);
    if (step.command && text)
        recording_set_label(buffer->logging, step.command, text);
    step_before(&step);
    step_after(&step);
}

/* A begin_capture label gives no warning, and it is too late for a twin. But the label puts every
 * submission of this command buffer inside a capture, so the probes can go into the buffer itself.
 */
static void probe_in_place(struct step *step)
{
    struct command_buffer *buffer = step->buffer;
    if (buffer->logging)
        return;
    command_buffer_probe_in_place(buffer);
    if (!buffer->logging)
        return;
    for (size_t i = 0; i < buffer->labels.ended; i++)
        log_label(buffer, COMMAND_EndDebugUtilsLabelEXT, NULL);
    const char *text;
    FOR_EACH_BEGUN_LABEL (text, &buffer->labels)
        log_label(buffer, COMMAND_BeginDebugUtilsLabelEXT, text);
    for (enum bind_point point = 0; point < BIND_POINT_COUNT; point++) {
        if (buffer->pipelines[point])
            log_bound_pipeline(buffer, point);
    }
    buffer->logging->restated_count = buffer->logging->commands.count;
    step_log(step);
}

static void label(struct step *step, const char *text)
{
    text = text ? text : "";
    unsigned marks = label_marks(text, step->device->settings->frame_label);
    if (marks) {
        step->buffer->marks = label_marks_append(step->buffer->marks, marks);
        arming_note_marks(step->device->arming, marks);
    }
    if (marks & MARK_BEGIN_CAPTURE)
        probe_in_place(step);
    if (step->command)
        recording_set_label(step->buffer->logging, step->command, text);
    if (command_infos[step->id].kind == COMMAND_KIND_LABEL_BEGIN)
        label_change_begin(&step->buffer->labels, text);
}

static void end_label(const struct step *step)
{
    label_change_end(&step->buffer->labels);
}

/* X(name, what it does to `step`) */
/* clang-format off */
#define PASS_AND_LABEL_COMMANDS(X) \
    X(BeginRenderPass, begin_render_pass(step, pRenderPassBegin, contents)) \
    X(BeginRenderPass2, begin_render_pass(step, pRenderPassBegin, pSubpassBeginInfo->contents)) \
    X(BeginRenderPass2KHR, begin_render_pass(step, pRenderPassBegin, pSubpassBeginInfo->contents)) \
    X(BeginRendering, begin_rendering(step, pRenderingInfo)) \
    X(BeginRenderingKHR, begin_rendering(step, pRenderingInfo)) \
    X(NextSubpass, next_subpass(step, contents)) \
    X(NextSubpass2, next_subpass(step, pSubpassBeginInfo->contents)) \
    X(NextSubpass2KHR, next_subpass(step, pSubpassBeginInfo->contents)) \
    X(EndRenderPass, end_pass(step)) \
    X(EndRenderPass2, end_pass(step)) \
    X(EndRenderPass2KHR, end_pass(step)) \
    X(EndRendering, end_pass(step)) \
    X(EndRenderingKHR, end_pass(step)) \
    X(EndRendering2KHR, end_pass(step)) \
    X(EndRendering2EXT, end_pass(step)) \
    X(DebugMarkerBeginEXT, label(step, pMarkerInfo->pMarkerName)) \
    X(DebugMarkerInsertEXT, label(step, pMarkerInfo->pMarkerName)) \
    X(DebugMarkerEndEXT, end_label(step))
/* clang-format on */

/* The labels that are open at one of these commands matter, so the log must have them first. */
static struct step begin_with_all_labels(VkCommandBuffer handle, enum command_id id)
{
    struct command_buffer *buffer = command_buffer_of(handle);
    if (buffer)
        label_filter_stop(&buffer->label_filter, &buffer->labels, buffer->logging);
    return step_begin(handle, id);
}

#define RUN_STEP(name, effect)                                                                     \
    do {                                                                                           \
        struct step state = begin_with_all_labels(commandBuffer, COMMAND_##name), *step = &state;  \
        if (step->buffer)                                                                          \
            (effect);                                                                              \
        step_before(step);                                                                         \
        CALL_DOWN(step->device, step->buffer, name);                                               \
        step_after(step);                                                                          \
    } while (0)

#define X(name, effect)                                                                            \
    static VKAPI_ATTR void VKAPI_CALL hook_Cmd##name(PARAMETERS_##name)                            \
    {                                                                                              \
        RUN_STEP(name, effect);                                                                    \
    }
PASS_AND_LABEL_COMMANDS(X)
X(InsertDebugUtilsLabelEXT, label(step, pLabelInfo->pLabelName))
#undef X

/* The buffer, if it is being logged and its back end puts no probes around labels. */
static struct command_buffer *logging_plain_labels(VkCommandBuffer handle, enum command_kind kind)
{
    struct command_buffer *buffer = command_buffer_of(handle);
    return buffer && buffer->logging && (buffer->logging->unprobed_kinds & 1u << kind) ? buffer
                                                                                       : NULL;
}

static __attribute__((noinline)) void log_begin_label(PARAMETERS_BeginDebugUtilsLabelEXT)
{
    struct command_buffer *buffer = logging_plain_labels(commandBuffer, COMMAND_KIND_LABEL_BEGIN);
    const char *text = pLabelInfo->pLabelName;
    if (!buffer || !text || label_marks(text, buffer->device->settings->frame_label)) {
        RUN_STEP(BeginDebugUtilsLabelEXT, label(step, text));
        return;
    }
    if (label_filter_skips(&buffer->label_filter, &buffer->labels)) {
        label_filter_skip_begin(&buffer->label_filter, &buffer->labels, text);
    } else {
        struct command *command =
            recording_append(buffer->logging, COMMAND_BeginDebugUtilsLabelEXT);
        if (command)
            recording_set_label(buffer->logging, command, text);
        label_change_begin(&buffer->labels, text);
    }
    CALL_DOWN(buffer->device, buffer, BeginDebugUtilsLabelEXT);
}

static __attribute__((noinline)) void log_end_label(PARAMETERS_EndDebugUtilsLabelEXT)
{
    struct command_buffer *buffer = logging_plain_labels(commandBuffer, COMMAND_KIND_LABEL_END);
    if (!buffer) {
        RUN_STEP(EndDebugUtilsLabelEXT, end_label(step));
        return;
    }
    if (buffer->label_filter.skipped_size > 0) {
        label_filter_skip_end(&buffer->label_filter, &buffer->labels);
    } else {
        recording_append(buffer->logging, COMMAND_EndDebugUtilsLabelEXT);
        label_change_end(&buffer->labels);
    }
    CALL_DOWN(buffer->device, buffer, EndDebugUtilsLabelEXT);
}

/* Some programs put a label around every dispatch, so these two have short paths. */
static VKAPI_ATTR void VKAPI_CALL
hook_CmdBeginDebugUtilsLabelEXT(PARAMETERS_BeginDebugUtilsLabelEXT)
{
    const struct unprobed *slot = unprobed_slot(commandBuffer);
    const char *text = pLabelInfo->pLabelName;
    if (LIKELY(unprobed_holds(slot, commandBuffer) && text &&
               !label_marks(text, slot->buffer->device->settings->frame_label))) {
        label_change_begin(&slot->buffer->labels, text);
        slot->vk->CmdBeginDebugUtilsLabelEXT(commandBuffer, pLabelInfo);
    } else {
        log_begin_label(commandBuffer, pLabelInfo);
    }
}

static VKAPI_ATTR void VKAPI_CALL hook_CmdEndDebugUtilsLabelEXT(PARAMETERS_EndDebugUtilsLabelEXT)
{
    const struct unprobed *slot = unprobed_slot(commandBuffer);
    if (LIKELY(unprobed_holds(slot, commandBuffer))) {
        label_change_end(&slot->buffer->labels);
        slot->vk->CmdEndDebugUtilsLabelEXT(commandBuffer);
    } else {
        log_end_label(commandBuffer);
    }
}

static __attribute__((noinline)) void log_bind_pipeline(PARAMETERS_BindPipeline)
{
    struct command_buffer *buffer = command_buffer_of(commandBuffer);
    enum bind_point point = pipelineBindPoint == VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR
                                ? BIND_POINT_RAY_TRACING
                                : (enum bind_point)pipelineBindPoint;
    if (buffer && point < BIND_POINT_COUNT) {
        buffer->pipelines[point] = pipeline;
        if (point == BIND_POINT_GRAPHICS)
            memset(buffer->shader_objects, 0, sizeof(buffer->shader_objects));
        if (buffer->logging)
            log_bound_pipeline(buffer, point);
    }
    const struct device *device = buffer ? buffer->device : device_of(commandBuffer);
    CALL_DOWN(device, buffer, BindPipeline);
}

static VKAPI_ATTR void VKAPI_CALL hook_CmdBindPipeline(VkCommandBuffer handle,
                                                       VkPipelineBindPoint point,
                                                       VkPipeline pipeline)
{
    const struct unprobed *slot = unprobed_slot(handle);
    if (LIKELY(unprobed_holds(slot, handle) && point <= VK_PIPELINE_BIND_POINT_COMPUTE)) {
        slot->buffer->pipelines[point] = pipeline;
        slot->vk->CmdBindPipeline(handle, point, pipeline);
    } else {
        log_bind_pipeline(handle, point, pipeline);
    }
}

static void log_shader_objects(struct command_buffer *buffer, enum bind_point point,
                               const uint64_t *shaders, uint32_t count)
{
    struct pipeline *pipeline = pipelines_combine_shaders(buffer->device, shaders, count);
    log_bind(buffer, COMMAND_BindShadersEXT, point, pipeline);
    pipeline_unref(pipeline);
}

static void log_bind_shaders(struct command_buffer *buffer, uint32_t count,
                             const VkShaderStageFlagBits *stages, const uint64_t *shaders)
{
    bool graphics_changed = false;
    for (uint32_t i = 0; i < count; i++) {
        enum shader_stage stage = shader_stage_of(stages[i]);
        uint64_t shader = shaders ? shaders[i] : 0;
        if (stage == SHADER_STAGE_COMPUTE) {
            log_shader_objects(buffer, BIND_POINT_COMPUTE, &shader, 1);
        } else if (stage < SHADER_STAGE_COUNT) {
            buffer->shader_objects[stage] = shader;
            graphics_changed = true;
        }
    }
    if (graphics_changed)
        log_shader_objects(buffer, BIND_POINT_GRAPHICS, buffer->shader_objects, SHADER_STAGE_COUNT);
}

static VKAPI_ATTR void VKAPI_CALL hook_CmdBindShadersEXT(PARAMETERS_BindShadersEXT)
{
    struct command_buffer *buffer = command_buffer_of(commandBuffer);
    if (buffer && buffer->logging)
        log_bind_shaders(buffer, stageCount, pStages, (const uint64_t *)pShaders);
    else if (buffer)
        memset(buffer->pipelines, 0, sizeof(buffer->pipelines));
    const struct device *device = device_of(commandBuffer);
    CALL_DOWN(device, buffer, BindShadersEXT);
}

/* Takes over what the secondary does to its caller's state. */
static void inherit(struct step *step, const struct command_buffer *secondary)
{
    struct command_buffer *buffer = step->buffer;
    buffer->marks = label_marks_append(buffer->marks, secondary->marks);
    buffer->lacks_probes |= secondary->lacks_probes;
    buffer->is_shareable &= secondary->is_shareable;
    if (secondary->has_passes) {
        note_pass(buffer, secondary->starts_resumed);
        step->pass_after.suspended = secondary->pass.suspended;
    }
}

/* `secondary` is NULL if the layer does not know it. */
static void execute(struct step *step, const struct command_buffer *secondary)
{
    struct command_buffer *buffer = step->buffer;
    struct recording *recording = command_buffer_recording(secondary);
    bool has_twin = recording && secondary->twin;

    /* Only a secondary for simultaneous use may be recorded in two command buffers. Recording any
     * other in the twin as well would make the program's buffer invalid. */
    if (buffer->twin && !has_twin && !(secondary && secondary->is_shareable)) {
        command_buffer_stop_probing(buffer, secondary ? secondary->unrepeatable : NULL);
        step->command = NULL;
    }
    if (!secondary)
        return;
    inherit(step, secondary);
    if (buffer->marks & MARK_BEGIN_CAPTURE)
        probe_in_place(step);
    if (step->command && recording) {
        step->command->secondary = recording_ref(recording);
        buffer->logging->has_secondaries = true;
    }
    label_change_append(&buffer->labels, &secondary->labels);
}

/* The probed buffer gets one call for each secondary, so that probes can stand between them. */
static VKAPI_ATTR void VKAPI_CALL hook_CmdExecuteCommands(VkCommandBuffer handle, uint32_t count,
                                                          const VkCommandBuffer *secondaries)
{
    PFN_vkCmdExecuteCommands next = device_of(handle)->vk.CmdExecuteCommands;
    uint32_t passed_down = 0; /* to the program's buffer */
    for (uint32_t i = 0; i < count; i++) {
        struct step step = begin_with_all_labels(handle, COMMAND_ExecuteCommands);
        if (step.buffer)
            execute(&step, command_buffer_of(secondaries[i]));
        if (step.command) {
            VkCommandBuffer probed = step.buffer->logging->handle;
            if (probed == handle) {
                if (passed_down < i)
                    next(handle, i - passed_down, secondaries + passed_down);
                passed_down = i + 1;
            }
            step_before(&step);
            const struct recording *secondary = step.command->secondary;
            bool runs_twin = secondary && !step.command->runs_original;
            next(probed, 1, runs_twin ? &secondary->handle : &secondaries[i]);
        }
        step_after(&step);
    }
    if (passed_down < count)
        next(handle, count - passed_down, secondaries + passed_down);
}

/* The table may have the instance's debug-utils functions, which the device must not expose. */
#define X(name, effect) TABLED_HOOK(Cmd##name),
const struct hook state_hooks[] = {
    HOOK(CmdBeginDebugUtilsLabelEXT),  HOOK(CmdEndDebugUtilsLabelEXT),
    HOOK(CmdInsertDebugUtilsLabelEXT), TABLED_HOOK(CmdBindPipeline),
    TABLED_HOOK(CmdBindShadersEXT),    TABLED_HOOK(CmdExecuteCommands),
    PASS_AND_LABEL_COMMANDS(X){0},
};
#undef X
