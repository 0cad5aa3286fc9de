/* SPDX-License-Identifier: MIT */
#include "winsys/buffer.h"

#include <inttypes.h>
#include <string.h>

#include "internal.h"

#define PAGE_BYTES 4096u
/* Lets the GPU map a large buffer with large fragments. */
#define LARGE_PAGE_BYTES (2u << 20)

static const struct {
    uint32_t heap;
    uint64_t flags;
    uint32_t access;
} kinds[] = {
    [WINSYS_MEMORY_COMMANDS] = {AMDGPU_GEM_DOMAIN_GTT, AMDGPU_GEM_CREATE_CPU_GTT_USWC,
                                AMDGPU_VM_PAGE_EXECUTABLE},
    [WINSYS_MEMORY_CACHED] = {AMDGPU_GEM_DOMAIN_GTT, 0, AMDGPU_VM_PAGE_WRITEABLE},
    [WINSYS_MEMORY_VRAM] = {AMDGPU_GEM_DOMAIN_VRAM, AMDGPU_GEM_CREATE_NO_CPU_ACCESS,
                            AMDGPU_VM_PAGE_WRITEABLE},
};

static int allocate(struct winsys_device *device, enum winsys_memory memory,
                    struct winsys_buffer *buffer)
{
    uint64_t alignment = buffer->size >= LARGE_PAGE_BYTES ? LARGE_PAGE_BYTES : PAGE_BYTES;
    /* Explicit sync keeps the kernel from ordering the driver's jobs by this buffer. */
    struct amdgpu_bo_alloc_request request = {
        .alloc_size = buffer->size,
        .phys_alignment = PAGE_BYTES,
        .preferred_heap = kinds[memory].heap,
        .flags = kinds[memory].flags | AMDGPU_GEM_CREATE_VM_ALWAYS_VALID |
                 AMDGPU_GEM_CREATE_EXPLICIT_SYNC,
    };
    int result = amdgpu_bo_alloc(device->handle, &request, &buffer->bo);
    if (result)
        return result;

    uint64_t address;
    result = amdgpu_va_range_alloc(device->handle, amdgpu_gpu_va_range_general, buffer->size,
                                   alignment, 0, &address, &buffer->range, AMDGPU_VA_RANGE_HIGH);
    if (result)
        return result;
    result = amdgpu_bo_va_op_raw(device->handle, buffer->bo, 0, buffer->size, address,
                                 AMDGPU_VM_PAGE_READABLE | kinds[memory].access, AMDGPU_VA_OP_MAP);
    if (result)
        return result;
    buffer->address = address;

    return memory == WINSYS_MEMORY_VRAM ? 0 : amdgpu_bo_cpu_map(buffer->bo, &buffer->cpu);
}

int winsys_buffer_create(struct winsys_device *device, enum winsys_memory memory, uint64_t size,
                         struct winsys_buffer *buffer, struct error *error)
{
    *buffer = (struct winsys_buffer){.size = align_up(size, PAGE_BYTES)};
    int result = allocate(device, memory, buffer);
    if (result) {
        error_set(error, result, "cannot allocate %" PRIu64 " KiB of %s (%s)", buffer->size / 1024,
                  memory == WINSYS_MEMORY_VRAM ? "VRAM" : "system memory for the GPU",
                  strerror(-result));
        winsys_buffer_destroy(buffer);
    }
    return result;
}

void winsys_buffer_destroy(struct winsys_buffer *buffer)
{
    if (buffer->address)
        amdgpu_bo_va_op(buffer->bo, 0, buffer->size, buffer->address, 0, AMDGPU_VA_OP_UNMAP);
    if (buffer->range)
        amdgpu_va_range_free(buffer->range);
    if (buffer->bo)
        amdgpu_bo_free(buffer->bo); /* This also ends the CPU's mapping. */
    *buffer = (struct winsys_buffer){0};
}
