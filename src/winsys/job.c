/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <stdlib.h>

#include "internal.h"
#include "util/clock.h"

bool winsys_ring_is_pm4(const struct winsys_ring *ring, enum pm4_ring *kind)
{
    *kind = ring->ip == AMDGPU_HW_IP_GFX ? PM4_RING_GRAPHICS : PM4_RING_COMPUTE;
    return ring->ip == AMDGPU_HW_IP_GFX || ring->ip == AMDGPU_HW_IP_COMPUTE;
}

bool winsys_ring_equal(const struct winsys_ring *a, const struct winsys_ring *b)
{
    return a->context == b->context && a->ip == b->ip && a->instance == b->instance &&
           a->index == b->index;
}

bool winsys_ib_is_plain(const struct winsys_ib *ib, enum pm4_ring *kind)
{
    return winsys_ring_is_pm4(&ib->ring, kind) &&
           !(ib->flags & (AMDGPU_IB_FLAG_CE | AMDGPU_IB_FLAGS_SECURE));
}

static const struct drm_amdgpu_cs_chunk *chunk_at(const struct drm_amdgpu_cs_in *in, size_t index)
{
    const __u64 *pointers = (const __u64 *)(uintptr_t)in->chunks;
    return (const struct drm_amdgpu_cs_chunk *)(uintptr_t)pointers[index];
}

size_t cs_request_read_ibs(const struct drm_amdgpu_cs_in *in, struct winsys_ib *ibs,
                           size_t capacity)
{
    size_t count = 0;
    for (size_t i = 0; i < in->num_chunks; i++) {
        const struct drm_amdgpu_cs_chunk *chunk = chunk_at(in, i);
        if (chunk->chunk_id != AMDGPU_CHUNK_ID_IB || count++ >= capacity)
            continue;
        const struct drm_amdgpu_cs_chunk_ib *ib = (const void *)(uintptr_t)chunk->chunk_data;
        ibs[count - 1] = (struct winsys_ib){
            .address = ib->va_start,
            .dwords = ib->ib_bytes / 4,
            .ring =
                {
                    .context = in->ctx_id,
                    .ip = ib->ip_type,
                    .instance = ib->ip_instance,
                    .index = ib->ring,
                },
            .flags = ib->flags,
        };
    }
    return count;
}

/* A chunk of our own, with its data. The kernel takes any number of dependency chunks. */
struct own_chunk {
    struct drm_amdgpu_cs_chunk head;
    union {
        struct drm_amdgpu_cs_chunk_ib ib;
        struct drm_amdgpu_cs_chunk_dep wait;
    } data;
};

static uint64_t link_chunk(struct own_chunk *chunk, uint32_t id, uint32_t data_bytes)
{
    chunk->head = (struct drm_amdgpu_cs_chunk){
        .chunk_id = id,
        .length_dw = data_bytes / 4,
        .chunk_data = (uintptr_t)&chunk->data,
    };
    return (uintptr_t)&chunk->head;
}

bool cs_request_init(struct cs_request *request, const struct drm_amdgpu_cs_in *original,
                     const struct winsys_ib *ibs, size_t ib_count, const struct winsys_fence *waits,
                     size_t wait_count)
{
    size_t own_count = ib_count + wait_count;
    struct own_chunk *chunk =
        malloc(own_count * sizeof(*chunk) + (own_count + original->num_chunks) * sizeof(uint64_t));
    if (!chunk)
        return false;
    request->memory = chunk;
    uint64_t *pointers = (uint64_t *)(chunk + own_count);
    uint32_t count = 0;

    for (const struct winsys_ib *ib = ibs; ib < ibs + ib_count; ib++) {
        chunk->data.ib = (struct drm_amdgpu_cs_chunk_ib){
            .flags = ib->flags,
            .va_start = ib->address,
            .ib_bytes = ib->dwords * 4,
            .ip_type = ib->ring.ip,
            .ip_instance = ib->ring.instance,
            .ring = ib->ring.index,
        };
        pointers[count++] = link_chunk(chunk++, AMDGPU_CHUNK_ID_IB, sizeof(chunk->data.ib));
    }
    for (size_t i = 0; i < wait_count; i++) {
        if (!waits[i].sequence)
            continue;
        chunk->data.wait = (struct drm_amdgpu_cs_chunk_dep){
            .ip_type = waits[i].ring.ip,
            .ip_instance = waits[i].ring.instance,
            .ring = waits[i].ring.index,
            .ctx_id = waits[i].ring.context,
            .handle = waits[i].sequence,
        };
        pointers[count++] =
            link_chunk(chunk++, AMDGPU_CHUNK_ID_DEPENDENCIES, sizeof(chunk->data.wait));
    }
    for (size_t i = 0; i < original->num_chunks; i++) {
        if (chunk_at(original, i)->chunk_id != AMDGPU_CHUNK_ID_IB)
            pointers[count++] = (uintptr_t)chunk_at(original, i);
    }

    request->arguments.in = *original;
    request->arguments.in.chunks = (uintptr_t)pointers;
    request->arguments.in.num_chunks = count;
    return true;
}

void cs_request_finish(struct cs_request *request)
{
    free(request->memory);
}

/* Once a job has failed, each call that names its ring gives its error (amdgpu_ctx_get_entity):
 * ETIME if it hung, ENODATA if killing its waves was enough, else ECANCELED. */
static int job_call(const struct winsys_device *device, unsigned long command, void *arguments,
                    size_t size)
{
    int result = drmCommandWriteRead(device_fd(device), command, arguments, size);
    return result == -ETIME || result == -ENODATA ? -ECANCELED : result;
}

int winsys_fence_wait(const struct winsys_device *device, const struct winsys_fence *fence,
                      uint64_t timeout_ns)
{
    if (!fence->sequence)
        return 0;

    union drm_amdgpu_wait_cs arguments = {.in = {
                                              .handle = fence->sequence,
                                              .timeout = monotonic_ns() + timeout_ns,
                                              .ip_type = fence->ring.ip,
                                              .ip_instance = fence->ring.instance,
                                              .ring = fence->ring.index,
                                              .ctx_id = fence->ring.context,
                                          }};
    int result = job_call(device, DRM_AMDGPU_WAIT_CS, &arguments, sizeof(arguments));
    if (result)
        return result;
    return arguments.out.status ? -ETIME : 0;
}

/* A context that is replaced stays until the file closes, since fences may still name it. */
static int job_context(struct winsys_device *device, bool replace)
{
    pthread_mutex_lock(&device->lock);
    int context = device->job_context && !replace
                      ? (int)device->job_context
                      : context_call(device, AMDGPU_CTX_OP_ALLOC_CTX, 0, 0);
    if (context > 0)
        device->job_context = (uint32_t)context;
    pthread_mutex_unlock(&device->lock);
    return context;
}

static int submit(struct winsys_device *device, const struct winsys_own_job *job, bool new_context,
                  struct winsys_fence *fence)
{
    int context = job_context(device, new_context);
    if (context < 0)
        return context;

    struct drm_amdgpu_bo_list_entry entry = {.bo_handle =
                                                 job->readback ? job->readback->handle : 0};
    struct drm_amdgpu_bo_list_in list = {
        .bo_number = job->readback != NULL,
        .bo_info_size = sizeof(entry),
        .bo_info_ptr = (uintptr_t)&entry,
    };
    struct drm_amdgpu_cs_chunk chunk = {
        .chunk_id = AMDGPU_CHUNK_ID_BO_HANDLES,
        .length_dw = sizeof(list) / 4,
        .chunk_data = (uintptr_t)&list,
    };
    __u64 chunks[] = {(uintptr_t)&chunk};
    struct drm_amdgpu_cs_in in = {
        .ctx_id = (uint32_t)context,
        .num_chunks = list.bo_number,
        .chunks = (uintptr_t)chunks,
    };
    struct winsys_ib ib = {
        .address = job->address,
        .dwords = job->dwords,
        .ring.context = in.ctx_id,
        .ring.ip = job->kind == PM4_RING_GRAPHICS ? AMDGPU_HW_IP_GFX : AMDGPU_HW_IP_COMPUTE,
    };

    struct cs_request request;
    if (!cs_request_init(&request, &in, &ib, 1, job->waits, job->wait_count))
        return -ENOMEM;
    int result = job_call(device, DRM_AMDGPU_CS, &request.arguments, sizeof(request.arguments));
    if (result == 0)
        *fence = (struct winsys_fence){.ring = ib.ring, .sequence = request.arguments.out.handle};
    cs_request_finish(&request);
    return result;
}

int winsys_submit(struct winsys_device *device, const struct winsys_own_job *job,
                  struct winsys_fence *fence)
{
    int result = submit(device, job, false, fence);
    if (result != -ECANCELED)
        return result;

    /* Either our context or a ring that the job waits for was lost. */
    for (size_t i = 0; i < job->wait_count; i++) {
        if (winsys_fence_wait(device, &job->waits[i], 0) == -ECANCELED)
            job->waits[i].sequence = 0;
    }
    return submit(device, job, true, fence);
}
