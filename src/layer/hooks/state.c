/* SPDX-License-Identifier: MIT */
/* Hooks of the commands whose effect the layer follows: passes, binds, labels and secondaries. */
#include "core/arming.h"
#include "hooks.h"
#include "objects/describe_pass.h"
#include "objects/render_pass.h"
#include "pipelines/identity.h"
#include "pipelines/pipelines.h"
#include "pipelines/shader_objects.h"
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

static inline void describe_bind(struct command *bind, enum bind_point point,
                                 struct pipeline *pipeline)
{
    bind->bind.pipeline = pipeline;
    bind->bind.point = point;
}

/* The recording holds `pipeline`. A bind emits nothing that a probe has to enclose, so both probe
 * calls come before it. */
static void log_bind(struct command_buffer *buffer, enum command_id id, enum bind_point point,
                     struct pipeline *pipeline)
{
    const struct step step = {
        .device = buffer->device,
        .buffer = buffer,
        .command = recording_append(buffer->logging, id),
    };
    if (!step.command)
        return;
    describe_bind(step.command, point, pipeline);
    if (buffer->logging->ignores_binds)
        return;
    step_probe(&step, step.device->backend->probe_before);
    step_probe(&step, step.device->backend->probe_after);
}

static void log_bound_pipeline(struct command_buffer *buffer, enum bind_point point)
{
    VkPipeline handle = buffer->pipelines[point];
    struct pipeline *pipeline = held_pipelines_find(buffer->logging->pipelines, HANDLE_KEY(handle));
    if (!pipeline) {
        pipeline = pipelines_find(buffer->device, handle);
        recording_hold_pipeline(buffer->logging, pipeline);
    }
    log_bind(buffer, COMMAND_BindPipeline, point, pipeline);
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
    buffer->logging->opened_at_secondary = step->id == COMMAND_ExecuteCommands;
    step_log(step, work_of_unknown_size());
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
    if (command_kind_of(step->id) == COMMAND_KIND_LABEL_BEGIN)
        label_change_begin(&step->buffer->labels, text);
}

static void end_label(const struct step *step)
{
    label_filter_end_label(&step->buffer->label_filter, &step->buffer->labels);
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

#define RUN_STEP(name, effect)                                                                     \
    do {                                                                                           \
        struct step state = step_begin(commandBuffer, COMMAND_##name), *step = &state;             \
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

static __attribute__((noinline)) void full_begin_label(PARAMETERS_BeginDebugUtilsLabelEXT)
{
    RUN_STEP(BeginDebugUtilsLabelEXT, label(step, pLabelInfo->pLabelName));
}

static __attribute__((noinline)) void full_end_label(PARAMETERS_EndDebugUtilsLabelEXT)
{
    RUN_STEP(EndDebugUtilsLabelEXT, end_label(step));
}

/* Begins a label that is sure to have no marks, and that fits. False for any other. */
static inline bool begin_plain_label(struct command_buffer *buffer, const char *text)
{
    size_t length = strlen(text);
    if (length >= NAME_MAX_SIZE || !label_change_has_room(&buffer->labels, length) ||
        label_may_have_marks(text, length, buffer->device->frame_label_length))
        return false;
    label_change_begin_in_room(&buffer->labels, text, length);
    return true;
}

/* Some programs put labels around every dispatch, so these two have short paths. */
static VKAPI_ATTR void VKAPI_CALL
hook_CmdBeginDebugUtilsLabelEXT(PARAMETERS_BeginDebugUtilsLabelEXT)
{
    const struct hook_slot *slot = hook_slot_of(commandBuffer);
    const char *text = pLabelInfo->pLabelName;
    struct command_buffer *buffer = hook_slot_holds(slot, commandBuffer) ? slot->buffer : NULL;
    if (LIKELY(buffer && !buffer->probes_labels && text && begin_plain_label(buffer, text)))
        buffer->device->vk.CmdBeginDebugUtilsLabelEXT(commandBuffer, pLabelInfo);
    else
        full_begin_label(commandBuffer, pLabelInfo);
}

static VKAPI_ATTR void VKAPI_CALL hook_CmdEndDebugUtilsLabelEXT(PARAMETERS_EndDebugUtilsLabelEXT)
{
    const struct hook_slot *slot = hook_slot_of(commandBuffer);
    if (LIKELY(hook_slot_holds(slot, commandBuffer) && !slot->buffer->probes_labels)) {
        label_filter_end_label(&slot->buffer->label_filter, &slot->buffer->labels);
        slot->vk->CmdEndDebugUtilsLabelEXT(commandBuffer);
    } else {
        full_end_label(commandBuffer);
    }
}

static inline void note_pipeline(struct command_buffer *buffer, enum bind_point point,
                                 VkPipeline pipeline)
{
    buffer->pipelines[point] = pipeline;
    if (point == BIND_POINT_GRAPHICS)
        memset(buffer->shader_objects, 0, sizeof(buffer->shader_objects));
}

static __attribute__((noinline)) void full_bind_pipeline(PARAMETERS_BindPipeline)
{
    struct command_buffer *buffer = command_buffer_of(commandBuffer);
    enum bind_point point = pipelineBindPoint == VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR
                                ? BIND_POINT_RAY_TRACING
                                : (enum bind_point)pipelineBindPoint;
    if (buffer && point < BIND_POINT_COUNT) {
        note_pipeline(buffer, point, pipeline);
        if (buffer->logging)
            log_bound_pipeline(buffer, point);
    }
    const struct device *device = buffer ? buffer->device : device_of(commandBuffer);
    CALL_DOWN(device, buffer, BindPipeline);
}

/* Logs a bind that needs no probes, no new reference and no memory. False for any other. */
static inline bool log_plain_bind(struct command_buffer *buffer, enum bind_point point,
                                  VkPipeline handle)
{
    struct recording *recording = buffer->logging;
    struct pipeline *pipeline = held_pipelines_find(recording->pipelines, HANDLE_KEY(handle));
    if (!pipeline || !recording->ignores_binds || !recording_has_room(recording))
        return false;
    describe_bind(recording_append_in_room(recording, COMMAND_BindPipeline), point, pipeline);
    note_pipeline(buffer, point, handle);
    return true;
}

static VKAPI_ATTR void VKAPI_CALL hook_CmdBindPipeline(VkCommandBuffer handle,
                                                       VkPipelineBindPoint point,
                                                       VkPipeline pipeline)
{
    const struct hook_slot *slot = hook_slot_of(handle);
    bool is_ours = point <= VK_PIPELINE_BIND_POINT_COMPUTE; /* enum bind_point has the same value */
    if (LIKELY(is_ours && hook_slot_holds_unprobed(slot, handle))) {
        slot->buffer->pipelines[point] = pipeline;
        slot->vk->CmdBindPipeline(handle, point, pipeline);
    } else if (is_ours && hook_slot_holds(slot, handle) &&
               log_plain_bind(slot->buffer, (enum bind_point)point, pipeline)) {
        slot->vk->CmdBindPipeline(handle, point, pipeline);
    } else {
        full_bind_pipeline(handle, point, pipeline);
    }
}

static void log_shader_objects(struct command_buffer *buffer, enum bind_point point,
                               const uint64_t *shaders, uint32_t count)
{
    struct pipeline *pipeline = shader_objects_combine(buffer->device, shaders, count);
    recording_hold_pipeline(buffer->logging, pipeline);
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
    label_filter_note_logged(&buffer->label_filter, &buffer->labels);
}

/* The probed buffer gets one call for each secondary, so that probes can stand between them. */
static VKAPI_ATTR void VKAPI_CALL hook_CmdExecuteCommands(VkCommandBuffer handle, uint32_t count,
                                                          const VkCommandBuffer *secondaries)
{
    PFN_vkCmdExecuteCommands next = device_of(handle)->vk.CmdExecuteCommands;
    uint32_t passed_down = 0; /* to the program's buffer */
    for (uint32_t i = 0; i < count; i++) {
        struct step step = step_begin(handle, COMMAND_ExecuteCommands);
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
