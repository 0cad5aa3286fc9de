/* SPDX-License-Identifier: MIT */
#include "spans.h"

#include "objects/self_dependency.h"
#include "settings/settings.h"

/* A timestamp in this many commands costs an NVIDIA GPU under 2% on the smallest real kernels. */
#define DEFAULT_SAMPLING_INTERVAL 64
#define LOOK_AHEAD 24 /* commands */

static struct span_state *span_of(const struct recording *recording)
{
    return &queries_of(recording)->span;
}

static bool is_sampled(const struct recording *recording)
{
    return recording->device->settings->timing == TIMING_SAMPLED;
}

static bool ends_spans_at_shaders(const struct recording *recording)
{
    return recording->device->settings->granularity == GRANULARITY_SHADER && !is_sampled(recording);
}

/* Knuth's linear congruential generator of MMIX, whose high bits are the good ones. */
static bool is_next_chosen(uint64_t *random, uint64_t limit)
{
    *random = *random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return *random < limit;
}

/* The choice must be random: a fixed stride would always join the same commands. It is also made
 * for the next few commands, up to the first that is chosen, so that they need no probe calls. */
static bool takes_sample(struct recording *recording)
{
    if (recording->joining_count > 0) {
        recording->joining_count--;
        return false;
    }
    uint64_t interval = recording->device->settings->interval, random = span_of(recording)->random;
    uint64_t limit = interval > 1 ? UINT64_MAX / interval : UINT64_MAX / DEFAULT_SAMPLING_INTERVAL;
    bool is_chosen = is_next_chosen(&random, limit);
    uint32_t count = 0;
    for (uint64_t next = random; count < LOOK_AHEAD && !is_next_chosen(&next, limit); count++)
        random = next;
    span_of(recording)->random = random;
    recording->joining_count = count;
    return is_chosen;
}

/* A span then includes barriers, and its pass's loads, stores and resolves. */
static bool times_whole_passes(const struct recording *recording)
{
    const struct settings *settings = recording->device->settings;
    return is_sampled(recording) ||
           (settings->granularity >= GRANULARITY_PASS && settings->timing == TIMING_SUBMITTED);
}

/* Lavapipe reads the clock when it next rasterises, so in the middle of the following draw or after
 * the following dispatch. A barrier makes it rasterise, and so does another timestamp. */
static void hasten_stamp(struct recording *recording)
{
    const struct device *device = recording->device;
    if (device->properties.vendorID != VK_VENDOR_ID_MESA ||
        device->properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU)
        return;
    if (recording->pass.inside)
        queries_write(recording, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
    else
        wait_for_earlier_commands(device, recording->handle);
}

static bool write_stamp(struct recording *recording, VkPipelineStageFlagBits stage)
{
    struct span_state *span = span_of(recording);
    span->last_stamp = queries_of(recording)->own_stamps;
    span->follows_barrier = false;
    span->can_start = queries_write(recording, stage);
    if (span->can_start)
        hasten_stamp(recording);
    return span->can_start;
}

/* Barriers inside a coarse span change nothing, so they are not logged. A secondary's are, because
 * times_from_outside() must see them. */
static void set_open(struct recording *recording, bool is_open)
{
    bool is_coarse = is_open && times_whole_passes(recording);
    span_of(recording)->is_open = is_open;
    recording->ignores_barriers = is_coarse && !recording->is_secondary;
    /* The counting of invocations needs a probe call for each command. */
    recording->joins_work = is_coarse && !recording->device->added.pipeline_statistics;
    recording->merges_work = recording->joins_work && !is_sampled(recording);
}

static void close_span(struct recording *recording)
{
    struct span_state *span = span_of(recording);
    /* Its first command already points at this stamp. */
    if (span->is_open && !write_stamp(recording, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT))
        recording->commands.items[span->first_command].probe &= PROBE_ISOLATED;
    set_open(recording, false);
}

/* Something follows that belongs to no span. */
static void interrupt(struct recording *recording, bool by_barrier)
{
    struct span_state *span = span_of(recording);
    close_span(recording);
    span->follows_barrier = by_barrier && (span->can_start || span->follows_barrier);
    span->can_start = false;
}

/* A start is written at the bottom of the pipe, when all earlier work has finished, so that no span
 * is charged with another's time. Where a timestamp has marked that work's end and only barriers
 * have followed, the top of the pipe will do, and is cheaper. */
static bool ensure_start(struct recording *recording)
{
    const struct span_state *span = span_of(recording);
    return span->can_start ||
           write_stamp(recording, span->follows_barrier ? VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT
                                                        : VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
}

/* Makes later commands wait for earlier ones, if the user wants that and Vulkan has a way. */
static bool isolate(struct recording *recording)
{
    const struct device *device = recording->device;
    const struct pass_state *pass = &recording->pass;
    if (device->settings->timing != TIMING_ISOLATED ||
        (pass->inside &&
         !(pass->is_object ? device->added.subpass_barriers : device->added.rendering_barriers)))
        return false;

    interrupt(recording, false);
    if (pass->inside) {
        VkDependencyFlags flags =
            pass->is_object ? self_dependency_flags(pass->views) : VK_DEPENDENCY_BY_REGION_BIT;
        device->vk.CmdPipelineBarrier(recording->handle, FRAMEBUFFER_STAGES, FRAMEBUFFER_STAGES,
                                      flags, 0, NULL, 0, NULL, 0, NULL);
    } else {
        wait_for_earlier_commands(device, recording->handle);
    }
    return true;
}

/* Whether the span can stay open after a command. before_work() may still end it. */
static bool may_continue(const struct recording *recording)
{
    const struct settings *settings = recording->device->settings;
    const struct span_state *span = span_of(recording);
    if (settings->timing == TIMING_ISOLATED)
        return false;
    if (settings->granularity != GRANULARITY_DRAW || is_sampled(recording))
        return true;
    /* An interval counts from the primary's first command. */
    return settings->interval > 1 && !recording->is_secondary && !span->has_secondaries &&
           span->work_count % settings->interval != 0;
}

static void open_span(struct recording *recording, struct command *first)
{
    struct span_state *span = span_of(recording);
    span->first_command = (size_t)(first - recording->commands.items);
    set_open(recording, ensure_start(recording));
    if (span->is_open)
        first->probe |= probe_of_span(span->last_stamp, queries_of(recording)->own_stamps);
    span->can_start = false;
}

/* A repeated secondary may have to run without its timestamps. If it holds a single command, the
 * caller's own timestamps around it measure the same. */
static bool times_from_outside(const struct recording *recording, const struct command *execute)
{
    if (!execute->secondary || !execute->runs_original || execute->secondary->is_in_place ||
        recording->device->settings->timing != TIMING_SUBMITTED ||
        !queries_are_written(queries_of(recording)) || !recording_takes_probes(recording))
        return false;
    size_t work_count = 0;
    for (size_t i = 0; i < execute->secondary->commands.count; i++) {
        const struct command *command = &execute->secondary->commands.items[i];
        bool is_free =
            command->kind == COMMAND_KIND_BIND || kind_is_label((enum command_kind)command->kind);
        if (!is_free && (!command_is_work(command) || ++work_count > 1))
            return false;
    }
    return work_count == 1;
}

static void before_work(struct recording *recording, struct command *command)
{
    struct span_state *span = span_of(recording);
    if ((ends_spans_at_shaders(recording) && command->kind != span->last_work) ||
        (is_sampled(recording) && takes_sample(recording)))
        close_span(recording);
    queries_of(recording)->has_dispatches |= command->kind == COMMAND_KIND_DISPATCH;
    span->last_work = command->kind;
    span->work_count++;
    if (span->is_open) {
        command->probe = PROBE_JOINED;
        return;
    }

    if (isolate(recording))
        command->probe = PROBE_ISOLATED;
    open_span(recording, command);
}

static void before_pass(struct recording *recording)
{
    close_span(recording);
    if (queries_note_pass(recording))
        interrupt(recording, false);
    isolate(recording);
    if (times_whole_passes(recording))
        ensure_start(recording);
    else
        interrupt(recording, false);
}

bool spans_begin(struct recording *recording)
{
    recording->defers_labels = true;
    recording->ignores_binds = !ends_spans_at_shaders(recording);
    return queries_begin(recording);
}

void spans_before(struct recording *recording, struct command *command)
{
    struct span_state *span = span_of(recording);
    if (command->kind == COMMAND_KIND_EXECUTE) {
        interrupt(recording, false);
        span->has_secondaries = true;
        if (command->secondary)
            queries_note_secondary(recording, command);
        if (times_from_outside(recording, command))
            open_span(recording, command);
        return;
    }
    if (!queries_are_written(queries_of(recording)) || !recording_takes_probes(recording))
        return;

    switch (command->kind) {
    case COMMAND_KIND_BIND:
        if (ends_spans_at_shaders(recording))
            close_span(recording);
        break;
    case COMMAND_KIND_BARRIER:
    case COMMAND_KIND_OTHER:
        if (!times_whole_passes(recording) || !(span->is_open || recording->pass.inside))
            interrupt(recording, command->kind == COMMAND_KIND_BARRIER);
        break;
    case COMMAND_KIND_PASS_BEGIN:
        before_pass(recording);
        break;
    case COMMAND_KIND_PASS_NEXT: /* the next subpass may take nothing but secondaries */
        close_span(recording);
        if (!times_whole_passes(recording))
            interrupt(recording, false);
        break;
    case COMMAND_KIND_PASS_END:
        if (!times_whole_passes(recording) || command->pass.suspends)
            interrupt(recording, false);
        break;
    default:
        if (command_is_work(command))
            before_work(recording, command);
    }
}

void spans_after(struct recording *recording, struct command *command)
{
    if (command->kind == COMMAND_KIND_PASS_END && !span_of(recording)->is_open)
        interrupt(recording, false);
    else if (command->kind == COMMAND_KIND_PASS_END || command->kind == COMMAND_KIND_EXECUTE ||
             (command_is_work(command) && !may_continue(recording)))
        close_span(recording);
}

void spans_end(struct recording *recording)
{
    close_span(recording);
    queries_end(recording);
}
