/* SPDX-License-Identifier: MIT */
#include "submit.h"

#include "chip.h"
#include "context.h"
#include "kernel.h"
#include "log.h"
#include "options.h"
#include "processor.h"
#include "survivor.h"
#include "syncobj.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#define MAX_COMPUTE_IBS 125
#define MAX_GANG 4

struct parsed {
    struct job *jobs[RING_COUNT];
    unsigned job_count;
    unsigned leader; /* The ring of the last IB. */
    struct view view;
    struct fence waits;
    struct drm_amdgpu_cs_chunk_fence user_fence;
};

static int find_ring(uint32_t ip_type, uint32_t instance, uint32_t ring)
{
    if (!instance && ip_type == AMDGPU_HW_IP_GFX && !ring)
        return 0;
    if (!instance && ip_type == AMDGPU_HW_IP_COMPUTE && ring < RING_COUNT - 1)
        return 1 + (int)ring;
    return -EINVAL;
}

/* Once a job has failed, its ring gives its error to whoever names it (amdgpu_ctx_get_entity). */
static int ring_error(const struct context *context, unsigned ring)
{
    if (context->is_killed)
        return -ESRCH;
    if (!context->first_cancelled[ring])
        return 0;
    return options.soft_recovery ? -ENODATA : -ECANCELED;
}

/* `sequence` is UINT64_MAX for the ring's last job. */
static int find_fence(uint32_t id, int ring, uint64_t *sequence, struct fence *fence)
{
    const struct context *context = context_find(id);
    if (!context || ring < 0)
        return -EINVAL;
    if (*sequence == UINT64_MAX)
        *sequence = context->last_sequence[ring];
    if (*sequence > context->last_sequence[ring])
        return -EINVAL;
    *fence = job_find_fence(id, (unsigned)ring, *sequence);
    return ring_error(context, (unsigned)ring);
}

static int add_ib(struct parsed *parsed, const struct drm_amdgpu_cs_chunk_ib *ib)
{
    int ring = find_ring(ib->ip_type, ib->ip_instance, ib->ring);
    if (ring < 0)
        return ring;
    if (!parsed->jobs[ring]) {
        if (parsed->job_count++ == MAX_GANG)
            return -EINVAL;
        parsed->jobs[ring] = allocate(1, sizeof(struct job));
    }
    struct job *job = parsed->jobs[ring];
    if (job->ib_count == (ring ? MAX_COMPUTE_IBS : MAX_IBS))
        return -EINVAL;
    job->ibs[job->ib_count++] = (struct ib){ib->va_start, ib->ib_bytes / 4};
    parsed->leader = (unsigned)ring;
    return 0;
}

static int add_wait(struct parsed *parsed, uint32_t chunk_id, const void *entry)
{
    struct fence fence;
    int result;
    if (chunk_id == AMDGPU_CHUNK_ID_SYNCOBJ_IN) {
        result = syncobj_find_fence(*(const uint32_t *)entry, 0, 0, &fence);
    } else if (chunk_id == AMDGPU_CHUNK_ID_SYNCOBJ_TIMELINE_WAIT) {
        const struct drm_amdgpu_cs_chunk_syncobj *wait = entry;
        result = syncobj_find_fence(wait->handle, wait->point, wait->flags, &fence);
    } else {
        const struct drm_amdgpu_cs_chunk_dep *job = entry;
        uint64_t sequence = job->handle;
        result = find_fence(job->ctx_id, find_ring(job->ip_type, job->ip_instance, job->ring),
                            &sequence, &fence);
    }
    if (!result)
        fence_merge(&parsed->waits, &fence);
    return result;
}

/* 0 for a chunk that is not a list. */
static size_t entry_bytes(uint32_t chunk_id)
{
    switch (chunk_id) {
    case AMDGPU_CHUNK_ID_SYNCOBJ_IN:
    case AMDGPU_CHUNK_ID_SYNCOBJ_OUT:
        return sizeof(struct drm_amdgpu_cs_chunk_sem);
    case AMDGPU_CHUNK_ID_SYNCOBJ_TIMELINE_WAIT:
    case AMDGPU_CHUNK_ID_SYNCOBJ_TIMELINE_SIGNAL:
        return sizeof(struct drm_amdgpu_cs_chunk_syncobj);
    case AMDGPU_CHUNK_ID_DEPENDENCIES:
    case AMDGPU_CHUNK_ID_SCHEDULED_DEPENDENCIES:
        return sizeof(struct drm_amdgpu_cs_chunk_dep);
    default:
        return 0;
    }
}

static bool is_signal(uint32_t chunk_id)
{
    return chunk_id == AMDGPU_CHUNK_ID_SYNCOBJ_OUT ||
           chunk_id == AMDGPU_CHUNK_ID_SYNCOBJ_TIMELINE_SIGNAL;
}

static int parse_chunk(struct parsed *parsed, const struct drm_amdgpu_cs_chunk *chunk)
{
    const void *data = user_pointer(chunk->chunk_data);
    size_t size = (size_t)chunk->length_dw * 4, step = entry_bytes(chunk->chunk_id);
    switch (chunk->chunk_id) {
    case AMDGPU_CHUNK_ID_IB:
        return size < sizeof(struct drm_amdgpu_cs_chunk_ib) ? -EINVAL : add_ib(parsed, data);
    case AMDGPU_CHUNK_ID_BO_HANDLES:
        return memory_set_buffer_list(&parsed->view, data);
    case AMDGPU_CHUNK_ID_FENCE:
        memcpy(&parsed->user_fence, data, sizeof(parsed->user_fence));
        return 0;
    default:
        break;
    }

    int result = step ? 0 : -EINVAL;
    for (size_t at = 0; !result && at + step <= size; at += step) {
        const void *entry = (const char *)data + at;
        if (is_signal(chunk->chunk_id))
            result = syncobj_exists(*(const uint32_t *)entry) ? 0 : -EINVAL;
        else
            result = add_wait(parsed, chunk->chunk_id, entry);
    }
    return result;
}

static void signal_chunk(const struct drm_amdgpu_cs_chunk *chunk, const struct fence *fence)
{
    size_t step = entry_bytes(chunk->chunk_id);
    for (size_t at = 0; at + step <= (size_t)chunk->length_dw * 4; at += step) {
        const void *entry = user_pointer(chunk->chunk_data + at);
        const struct drm_amdgpu_cs_chunk_syncobj *timeline = entry;
        if (chunk->chunk_id == AMDGPU_CHUNK_ID_SYNCOBJ_OUT)
            syncobj_set_fence(*(const uint32_t *)entry, 0, fence);
        else
            syncobj_set_fence(timeline->handle, timeline->point, fence);
    }
}

static const struct drm_amdgpu_cs_chunk *chunk_at(const struct drm_amdgpu_cs_in *in, uint32_t index)
{
    return user_pointer(((const uint64_t *)user_pointer(in->chunks))[index]);
}

static int inject_faults(struct parsed *parsed)
{
    static int64_t count;
    static bool tracing;
    count++;

    struct job *job = parsed->jobs[parsed->leader];
    int64_t role = SUBMISSION_NONE;
    if (options.fail_submit < 0 || options.lose_device < 0) {
        parsed->view.serial = job_last_serial() + 1;
        kernel_unlock();
        role = processor_find_role(job, &parsed->view);
        kernel_lock();
        if (!role && tracing)
            role = SUBMISSION_TRACED;
        tracing = role && role != SUBMISSION_STOP;
    }

    if (options.fail_submit == count || (role && options.fail_submit == role)) {
        if (--options.submit_failures == 0)
            options.fail_submit = SUBMISSION_NONE;
        return -(int)options.submit_errno;
    }
    if (options.lose_device == count || (role && options.lose_device == role)) {
        options.lose_device = SUBMISSION_NONE;
        job->hangs = true;
    }
    return 0;
}

static int parse(struct parsed *parsed, const struct drm_amdgpu_cs_in *in)
{
    int result = in->bo_list_handle ? -ENOENT : 0;
    for (uint32_t i = 0; !result && i < in->num_chunks; i++)
        result = parse_chunk(parsed, chunk_at(in, i));
    if (result)
        return result;
    if (!parsed->job_count ||
        (parsed->job_count > 1 && context_has_vmid() && chip.refuses_gang_with_vmid))
        return -EINVAL;
    return inject_faults(parsed);
}

static struct fence queue(struct parsed *parsed, struct context *context, unsigned ring)
{
    struct job *job = parsed->jobs[ring];
    parsed->jobs[ring] = NULL;
    job->context = context->id;
    job->ring = ring;
    job->sequence = ++context->last_sequence[ring];
    job->waits = parsed->waits;
    job->view = parsed->view;
    job->view.handles = allocate(job->view.handle_count, sizeof(uint32_t));
    for (size_t i = 0; i < job->view.handle_count; i++)
        job->view.handles[i] = parsed->view.handles[i];
    log_record("submit", "'job':%" PRIu64 ",'context':%u,'ring':%u,'ibs':%u", job_last_serial() + 1,
               job->context, ring, job->ib_count);
    return job_queue(job);
}

static uint64_t queue_gang(struct parsed *parsed, struct context *context,
                           const struct drm_amdgpu_cs_in *in)
{
    struct job *leader = parsed->jobs[parsed->leader];
    leader->user_fence = parsed->user_fence;

    /* A gang starts together, so each member waits for the rings of all. */
    for (unsigned ring = 0; ring < RING_COUNT; ring++) {
        struct fence last = job_find_fence(context->id, ring, context->last_sequence[ring]);
        if (parsed->jobs[ring] || options.in_order)
            fence_merge(&parsed->waits, &last);
    }
    for (unsigned ring = 0; ring < RING_COUNT; ring++) {
        if (parsed->jobs[ring] && ring != parsed->leader) {
            struct fence member = queue(parsed, context, ring);
            fence_merge(&leader->gang, &member);
        }
    }

    struct fence fence = queue(parsed, context, parsed->leader);
    for (uint32_t i = 0; i < in->num_chunks; i++) {
        if (is_signal(chunk_at(in, i)->chunk_id))
            signal_chunk(chunk_at(in, i), &fence);
    }
    return context->last_sequence[parsed->leader];
}

int submit_ioctl(union drm_amdgpu_cs *request, unsigned space)
{
    static _Thread_local bool interrupted;
    interrupted = options.interrupt && !interrupted;
    if (interrupted)
        return -EINTR;

    const struct drm_amdgpu_cs_in in = request->in;
    struct parsed parsed = {.view.space = space};
    int result = parse(&parsed, &in);
    if (survivor_has_taken_over() && options.killed == KILLED_VM && space == 0)
        result = -EINVAL; /* amdgpu_vm_ready */
    struct context *context = context_find(in.ctx_id);
    if (!result && (!context || context->lost))
        result = context ? -ECANCELED : -EINVAL;
    if (!result)
        result = ring_error(context, parsed.leader);
    if (result)
        log_record("failed_submit", "'context':%u,'errno':%d", in.ctx_id, -result);
    else
        request->out.handle = queue_gang(&parsed, context, &in);

    for (unsigned ring = 0; ring < RING_COUNT; ring++)
        free(parsed.jobs[ring]);
    free(parsed.view.handles);
    return result;
}

int submit_wait_ioctl(union drm_amdgpu_wait_cs *request)
{
    const struct drm_amdgpu_wait_cs_in in = request->in;
    int ring = find_ring(in.ip_type, in.ip_instance, in.ring);
    uint64_t sequence = in.handle;
    struct fence fence;
    int result = find_fence(in.ctx_id, ring, &sequence, &fence);
    if (result)
        return result;
    while (!fence_is_signalled(&fence) && kernel_sleep(in.timeout))
        continue;

    const struct context *context = context_find(in.ctx_id);
    if (context && context->first_cancelled[ring] && context->first_cancelled[ring] <= sequence)
        return ring_error(context, (unsigned)ring);
    memset(request, 0, sizeof(*request));
    request->out.status = !fence_is_signalled(&fence);
    return 0;
}
