/* SPDX-License-Identifier: MIT */
#include "probes.h"

#include "core/device.h"
#include "state.h"
#include "util/huge_array.h"

static bool is_launch(const struct command *command)
{
    return command->kind <= COMMAND_KIND_TRACE_RAYS;
}

/* Mesa's development builds have the last release's number and the patch level 99. */
#define MESA_26_2_DEVELOPMENT VK_MAKE_VERSION(26, 1, 99)

/* How many packets RADV emits for each view. It drops empty direct and mesh draws, a multi-draw
 * whose first draw is empty and, from 26.2, empty indirect draws. It keeps any other empty call. */
static uint32_t launch_packets(const struct recording *recording, const struct command *command)
{
    if (probes_is_multi_draw(command))
        return command->work.size[2] ? command->work.draws : 0;
    switch (command_infos[command->id].event) {
    case MARKER_EVENT_DRAW:
    case MARKER_EVENT_DRAW_INDEXED:
    case MARKER_EVENT_DRAW_MESH_TASKS:
    case MARKER_EVENT_DRAW_MESH_TASKS_INDIRECT:
    case MARKER_EVENT_DRAW_MESH_TASKS_INDIRECT_COUNT:
        return command->work.draws;
    case MARKER_EVENT_DRAW_INDIRECT:
    case MARKER_EVENT_DRAW_INDEXED_INDIRECT:
    case MARKER_EVENT_DRAW_INDIRECT_COUNT:
    case MARKER_EVENT_DRAW_INDEXED_INDIRECT_COUNT:
        return command->work.draws ||
               recording->device->properties.driverVersion < MESA_26_2_DEVELOPMENT;
    default:
        return 1;
    }
}

/* These always end in a draw or a dispatch. */
static bool is_image_copy(enum marker_event event)
{
    return event == MARKER_EVENT_COPY_IMAGE || event == MARKER_EVENT_BLIT_IMAGE ||
           event == MARKER_EVENT_COPY_BUFFER_TO_IMAGE || event == MARKER_EVENT_COPY_IMAGE_TO_BUFFER;
}

static bool is_clear(enum marker_event event)
{
    return event == MARKER_EVENT_CLEAR_COLOR_IMAGE ||
           event == MARKER_EVENT_CLEAR_DEPTH_STENCIL_IMAGE ||
           event == MARKER_EVENT_CLEAR_ATTACHMENTS;
}

static bool runs_generated_commands(const struct command *command)
{
    return command->id == COMMAND_ExecuteGeneratedCommandsEXT ||
           command->id == COMMAND_ExecuteGeneratedCommandsNV;
}

/* RADV emits its pending flushes before an anchor. None is pending after a draw, a dispatch or a
 * copy, but some are after an empty call, a clear, a resolve, a barrier or a pass boundary. */
bool probes_follow(const struct recording *recording, const struct command *command)
{
    if (is_launch(command))
        return launch_packets(recording, command);
    enum marker_event event = command_infos[command->id].event;
    return is_image_copy(event) || event == MARKER_EVENT_COPY_BUFFER ||
           event == MARKER_EVENT_UPDATE_BUFFER || event == MARKER_EVENT_FILL_BUFFER ||
           runs_generated_commands(command);
}

static uint32_t call_list_number(const struct recording *recording)
{
    const struct probes *probes = recording && !recording->failed ? recording->backend_data : NULL;
    return probes && probes->call_list.anchor_count ? probes->call_list.number : 0;
}

static void describe_launch(struct api_call *call, const struct recording *recording,
                            const struct command *command, struct pipeline *const *bound)
{
    bool draws = command->kind == COMMAND_KIND_DRAW;
    bool rays = command->kind == COMMAND_KIND_TRACE_RAYS;
    call->role = CALL_ROLE_LAUNCH;
    call->is_compute = !draws;
    call->packets = launch_packets(recording, command) * (draws ? command->views : 1);
    call->launch.pipeline = bound[draws  ? BIND_POINT_GRAPHICS
                                  : rays ? BIND_POINT_RAY_TRACING
                                         : BIND_POINT_COMPUTE];
    for (size_t i = 0; i < 3; i++)
        call->launch.size[i] = command->work.size[i];
}

static void describe_label(struct api_call *call, enum marker_label kind, const char *text)
{
    call->role = CALL_ROLE_LABEL;
    call->label.kind = kind;
    call->label.text = text;
}

static void describe(struct api_call *call, const struct recording *recording,
                     const struct command *command, struct pipeline **bound)
{
    const struct command_info *info = &command_infos[command->id];
    *call = (struct api_call){
        .anchored = command->probe != ANCHOR_NONE,
        .ends_series = command->probe == ANCHOR_ENDS_SERIES,
        .api = info->call,
        .event = info->event,
        .source = command,
    };

    switch ((enum command_kind)command->kind) {
    case COMMAND_KIND_DRAW:
    case COMMAND_KIND_DISPATCH:
    case COMMAND_KIND_TRACE_RAYS:
        describe_launch(call, recording, command, bound);
        break;
    case COMMAND_KIND_DRIVER_WORK:
        call->role = runs_generated_commands(command) ? CALL_ROLE_GENERATED : CALL_ROLE_OTHER;
        call->may_add_work = true;
        call->may_clear = is_clear(info->event);
        call->may_blit = !call->may_clear;
        call->packets = is_image_copy(info->event);
        break;
    case COMMAND_KIND_OTHER:
        call->may_add_work = info->event != MARKER_EVENT_INTERNAL;
        break;
    case COMMAND_KIND_BARRIER:
        call->role = CALL_ROLE_BARRIER;
        call->may_add_work = command->work.count;
        call->barrier = info->event == MARKER_EVENT_WAIT_EVENTS ? MARKER_BARRIER_WAIT_EVENTS
                                                                : MARKER_BARRIER_PIPELINE;
        break;
    case COMMAND_KIND_PASS_BEGIN:
    case COMMAND_KIND_PASS_NEXT:
    case COMMAND_KIND_PASS_END:
        call->role = CALL_ROLE_PASS;
        call->may_clear = command->kind != COMMAND_KIND_PASS_END;
        call->may_blit = command->kind != COMMAND_KIND_PASS_BEGIN;
        call->may_add_work = true;
        break;
    case COMMAND_KIND_EXECUTE:
        call->role = CALL_ROLE_EXECUTE;
        call->secondary = call_list_number(command->secondary);
        call->may_add_work = call->may_clear = call->may_blit = !call->secondary;
        call->event = MARKER_EVENT_UNKNOWN;
        break;
    case COMMAND_KIND_BIND:
        bound[command->bind.point] = command->bind.pipeline;
        if (command->bind.pipeline) {
            call->role = CALL_ROLE_BIND;
            call->is_compute = command->bind.point != BIND_POINT_GRAPHICS;
            call->pipeline_hash = command->bind.pipeline->unique_hash;
        }
        break;
    case COMMAND_KIND_LABEL_BEGIN:
        describe_label(call, MARKER_LABEL_PUSH, recording_label(recording, command));
        break;
    case COMMAND_KIND_LABEL_INSERT:
        describe_label(call, MARKER_LABEL_INSERT, recording_label(recording, command));
        break;
    case COMMAND_KIND_LABEL_END:
        describe_label(call, MARKER_LABEL_POP, NULL);
        break;
    }
}

/* The start or the end of the command buffer. */
static struct api_call edge(bool anchored)
{
    return (struct api_call){.anchored = anchored, .api = MARKER_CALL_NONE};
}

/* How many of the commands after `command`, up to `end`, are counted draws just like it. */
static uint32_t count_repeats(const struct command *command, const struct command *end)
{
    if (command->probe != ANCHOR_NONE || !probes_can_count(command))
        return 0;
    const struct command *next = command + 1;
    while (next < end && next->id == command->id && next->probe == ANCHOR_NONE &&
           next->work.draws == command->work.draws && probes_can_count(next))
        next++;
    return (uint32_t)(next - command - 1);
}

bool probes_write_call_list(struct probes *probes, const struct recording *recording)
{
    struct pipeline *bound[BIND_POINT_COUNT] = {0};
    ARRAY_OF(struct api_call) calls = {0};
    if (recording->commands.count >= WARM_LEAST_COMMANDS)
        WARM_MEMORY_ADOPT(&sqtt_device_of(recording->device)->warm_memory, WARM_CALL_LIST, &calls);
    if (!ARRAY_RESERVE_HUGE(&calls, recording->commands.count + 2) || !calls.items)
        return false;
    struct api_call *call = calls.items;
    probes->call_list.calls = probes->calls = call;

    if (probes->at_start)
        *call++ = edge(true);
    for (size_t i = 0, count = recording->commands.count; i < count; i++, call++) {
        const struct command *commands = recording->commands.items;
        describe(call, recording, &commands[i], bound);
        call->repeats = count_repeats(&commands[i], &commands[count]);
        i += call->repeats;
    }
    *call++ = edge(probes->at_end);

    bool is_primary = !recording->is_secondary;
    probes->call_list.starts_at_ib_boundary =
        is_primary && !probes->at_start && !recording->opened_late;
    probes->call_list.ends_at_ib_boundary = is_primary && !probes->at_end;
    probes->call_list.call_count = (uint32_t)(call - probes->calls);
    return true;
}
