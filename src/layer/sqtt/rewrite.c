/* SPDX-License-Identifier: MIT */
#include "rewrite.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "anchors.h"
#include "call_log.h"
#include "guardian/guardian.h"
#include "tracer/copy_pool.h"
#include "tracer/explain.h"
#include "tracer/trace_size.h"
#include "util/clock.h"

/* An event's marker has three dwords. Each becomes a token of at least 48 bits in the trace of
 * every engine. */
#define LEAST_EVENT_BYTES 18u

/* A stretch of CLOCK_MONOTONIC for which a job was kept from the kernel. */
struct hold {
    uint64_t start_ns, end_ns;
};

struct rewriter {
    struct sqtt_device *sqtt;
    struct shader_collector *shaders;
    struct queue_events *events;
    struct stream stream;
    struct copier *copier;
    struct copy_pool pool;
    struct winsys_buffer scratch;
    ARRAY_OF(struct copier_ib) copies; /* Of the job's IBs, by their index. */
    const struct winsys_ring *ring;    /* The one being copied; NULL for a gang's follower. */

    struct call_log calls;
    uint64_t most_events; /* That the trace's buffer can hold. */
    struct copier_counts counts_before_job;
    size_t calls_before_job;
    struct context_writer guardian_records;
    ARRAY_OF(struct hold) holds;
    uint64_t refused; /* IBs that went to the GPU without markers. */
    enum stream_result first_refusal;
};

static bool read_commands(void *user, uint64_t address, uint32_t *to, uint32_t dwords)
{
    struct winsys_mapping mapping;
    size_t size = dwords * sizeof(*to);
    return winsys_watch_find(user, address, &mapping) && !mapping.gpu_writable &&
           winsys_watch_read(user, address, to, size) == size;
}

enum ray_arguments rewriter_ray_arguments(uint32_t driver_version)
{
    return ray_arguments_of_radv(VK_API_VERSION_MAJOR(driver_version),
                                 VK_API_VERSION_MINOR(driver_version),
                                 VK_API_VERSION_PATCH(driver_version));
}

bool rewriter_stream_init(struct sqtt_device *sqtt, struct stream *stream)
{
    struct stream_source source = {
        .level = sqtt->chip.level,
        .shader_window = winsys_device_shader_window(sqtt->winsys),
        .ray_arguments = sqtt->ray_arguments,
        .read = read_commands,
        .user = sqtt->watch,
    };
    anchors_locate(sqtt->anchors, &source);
    return stream_init(stream, &source);
}

/* With its markers, a copy is up to twice as long as the driver's commands. */
static bool read_commands_to_copy(void *user, uint64_t address, uint32_t *to, uint32_t dwords)
{
    struct rewriter *rewriter = user;
    if (!read_commands(rewriter->sqtt->watch, address, to, dwords))
        return false;
    copy_pool_expect(&rewriter->pool, UINT64_C(2) * dwords * sizeof(*to));
    return true;
}

static bool allocate(void *user, uint32_t min_dwords, struct copier_block *block)
{
    struct rewriter *rewriter = user;
    return copy_pool_allocate(&rewriter->pool, min_dwords, block);
}

static const struct call_list *find_call_list(void *user, uint32_t number)
{
    struct rewriter *rewriter = user;
    return anchors_find_call_list(rewriter->sqtt->anchors, number);
}

static uint64_t name_shaders(void *user, const struct shader_set *shaders, void *pipeline)
{
    struct rewriter *rewriter = user;
    return shader_collector_add(rewriter->shaders, shaders, pipeline);
}

static uint64_t timestamp_address(void *user, const struct call_list *call_list, uint32_t id)
{
    struct rewriter *rewriter = user;
    if (!rewriter->ring)
        return 0;
    return queue_events_commands(rewriter->events, rewriter->ring,
                                 call_list ? call_list->owner : NULL, id);
}

/* A capture may go on for long after its buffer has filled, and the log keeps each recording. */
static void note_call(void *user, const struct marked_call *call)
{
    struct rewriter *rewriter = user;
    if (rewriter_event_count(rewriter) <= rewriter->most_events + call->event_count)
        call_log_add(&rewriter->calls, call);
}

int rewriter_create(struct sqtt_device *sqtt, const struct trace_setup *setup,
                    struct shader_collector *shaders, struct queue_events *events,
                    struct rewriter **created, struct error *error)
{
    struct rewriter *rewriter = calloc(1, sizeof(*rewriter));
    if (!rewriter)
        return error_set(error, -ENOMEM, "out of memory");
    rewriter->sqtt = sqtt;
    rewriter->shaders = shaders;
    rewriter->events = events;
    rewriter->most_events = setup->engine_bytes / LEAST_EVENT_BYTES;
    copy_pool_init(&rewriter->pool, sqtt->winsys);

    struct winsys_refusal refusal;
    int result = sqtt->chip.level > GFX9
                     ? 0
                     : winsys_buffer_create(sqtt->winsys, WINSYS_MEMORY_CACHED,
                                            COPIER_SCRATCH_BYTES, &rewriter->scratch, &refusal);
    if (result)
        explain_refusal(&refusal, error);
    const struct copier_client client = {
        .user = rewriter,
        .device_id = (uintptr_t)sqtt->device->handle,
        .scratch_address = rewriter->scratch.address,
        .enables_counters = setup->spm.sample_count > 0,
        .allocate = allocate,
        .find_call_list = find_call_list,
        .name_shaders = name_shaders,
        .timestamp_address = timestamp_address,
        .note_call = note_call,
    };
    rewriter->copier = copier_create(sqtt->chip.level, &client);
    if (!result && (!rewriter->copier || !rewriter_stream_init(sqtt, &rewriter->stream)))
        result = error_set(error, -ENOMEM, "out of memory");
    rewriter->stream.source.read = read_commands_to_copy;
    rewriter->stream.source.user = rewriter;
    if (result)
        rewriter_destroy(rewriter);
    else
        *created = rewriter;
    return result;
}

void rewriter_destroy(struct rewriter *rewriter)
{
    if (!rewriter)
        return;
    copier_destroy(rewriter->copier);
    stream_finish(&rewriter->stream);
    copy_pool_finish(&rewriter->pool);
    winsys_buffer_destroy(&rewriter->scratch);
    call_log_finish(&rewriter->calls);
    context_writer_finish(&rewriter->guardian_records);
    free(rewriter->copies.items);
    free(rewriter->holds.items);
    free(rewriter);
}

static void refuse(struct rewriter *rewriter, enum stream_result result)
{
    if (!rewriter->refused++)
        rewriter->first_refusal = result;
}

static void rewrite_ring(struct rewriter *rewriter, const struct winsys_job *job,
                         const struct winsys_ring *ring, bool follows, struct winsys_ib *ibs)
{
    struct copier_ib *copies = rewriter->copies.items;
    enum pm4_ring kind = PM4_RING_GRAPHICS;
    stream_reset(&rewriter->stream);
    for (uint32_t i = 0; i < job->ib_count; i++) {
        const struct winsys_ib *ib = &job->ibs[i];
        copies[i].dwords = 0;
        if (!winsys_ring_equal(&ib->ring, ring) || !winsys_ring_is_pm4(ring, &kind))
            continue;
        enum stream_result result =
            winsys_ib_is_plain(ib, &kind)
                ? stream_append(&rewriter->stream, ib->address, ib->dwords, i)
                : STREAM_UNREADABLE;
        if (result != STREAM_OK)
            refuse(rewriter, result);
    }

    rewriter->ring = follows ? NULL : ring;
    size_t calls_before = rewriter->calls.calls.count;
    enum stream_result result =
        copier_copy(rewriter->copier, &rewriter->stream, kind, follows, copies);
    if (result != STREAM_OK) {
        rewriter->calls.calls.count = calls_before;
        refuse(rewriter, result);
        return;
    }
    for (size_t i = 0; i < job->ib_count; i++) {
        if (copies[i].dwords) {
            ibs[i].address = copies[i].address;
            ibs[i].dwords = copies[i].dwords;
        }
    }
}

static bool is_last_of_its_ring(const struct winsys_job *job, size_t index)
{
    for (size_t i = index + 1; i < job->ib_count; i++) {
        if (winsys_ring_equal(&job->ibs[i].ring, &job->ibs[index].ring))
            return false;
    }
    return true;
}

void rewriter_job(struct rewriter *rewriter, const struct winsys_job *job, struct winsys_ib *ibs)
{
    rewriter->counts_before_job = copier_counts(rewriter->copier);
    rewriter->calls_before_job = rewriter->calls.calls.count;
    if (!ARRAY_RESERVE(&rewriter->copies, job->ib_count)) {
        refuse(rewriter, STREAM_OUT_OF_MEMORY);
        return;
    }
    uint64_t start_ns = monotonic_ns();
    struct warm_memory *warm = &rewriter->sqtt->warm_memory;
    WARM_MEMORY_ADOPT(warm, WARM_STREAM_DWORDS, &rewriter->stream.dwords);
    WARM_MEMORY_ADOPT(warm, WARM_STREAM_STEPS, &rewriter->stream.steps);
    /* Backwards, since a gang's leader is the ring of its last IB. */
    for (size_t i = job->ib_count; i-- > 0;) {
        if (is_last_of_its_ring(job, i))
            rewrite_ring(rewriter, job, &job->ibs[i].ring, i + 1 < job->ib_count, ibs);
    }
    struct hold *hold = ARRAY_PUSH(&rewriter->holds);
    if (hold)
        *hold = (struct hold){.start_ns = start_ns, .end_ns = monotonic_ns()};
}

void rewriter_job_sent(struct rewriter *rewriter, const struct winsys_fence *fence,
                       struct guardian *guardian)
{
    copy_pool_job_sent(&rewriter->pool, fence);
    shader_collector_job_sent(rewriter->shaders);
    if (guardian) {
        call_log_write_new_passes(&rewriter->calls, &rewriter->guardian_records);
        guardian_add_context(guardian, &rewriter->guardian_records);
    }
}

void rewriter_job_refused(struct rewriter *rewriter)
{
    copier_restore_counts(rewriter->copier, rewriter->counts_before_job);
    rewriter->calls.calls.count = rewriter->calls_before_job;
}

void rewriter_write_context(const struct rewriter *rewriter, struct context_writer *context)
{
    call_log_write(&rewriter->calls, context);
    for (size_t i = 0; i < rewriter->holds.count; i++) {
        context_begin_record(context, "hold");
        context_uint(context, "start_ns", rewriter->holds.items[i].start_ns);
        context_uint(context, "end_ns", rewriter->holds.items[i].end_ns);
        context_end_record(context);
    }
}

uint64_t rewriter_event_count(const struct rewriter *rewriter)
{
    return copier_counts(rewriter->copier).events;
}

void rewriter_report(const struct rewriter *rewriter, struct capture *capture, uint64_t in_file)
{
    struct copier_counts counts = copier_counts(rewriter->copier);
    if (in_file == TRACE_EVENTS_UNKNOWN)
        capture_note(capture, "at most %" PRIu64 " event%s", counts.events, plural(counts.events));
    else if (in_file < counts.events)
        capture_note(capture, "%" PRIu64 " event%s, of %" PRIu64 " that ran", in_file,
                     plural(in_file), counts.events);
    else
        capture_note(capture, "%" PRIu64 " event%s", counts.events, plural(counts.events));
    if (counts.unattributed)
        capture_note(capture,
                     "%" PRIu64
                     " unattributed (--probe always names work recorded before the trigger)",
                     counts.unattributed);
    if (counts.generated)
        capture_note(capture,
                     "%" PRIu64 " execution%s of device-generated commands without markers",
                     counts.generated, plural(counts.generated));
    if (rewriter->refused)
        capture_note(capture, "%" PRIu64 " command stream%s without markers, because %s",
                     rewriter->refused, plural(rewriter->refused),
                     stream_result_text(rewriter->first_refusal));
}
