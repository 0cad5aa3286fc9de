/* SPDX-License-Identifier: MIT */
/* Not libdrm's buffers: it frees one under a lock that the driver needs for every allocation, and
 * freeing a trace takes long enough to stall a frame. */
#include "winsys/buffer.h"

#include <errno.h>
#include <sys/mman.h>

#include "internal.h"
#include "winsys/mapping.h"

#define PAGE_BYTES 4096u
/* Lets the GPU map a large buffer with large fragments. */
#define LARGE_PAGE_BYTES (2u << 20)

/* Such a buffer shares the lock of the address space, which each of the program's submissions
 * takes. The kernel holds it while it finds and clears the buffer's pages. */
#define FOR_ALL_JOBS AMDGPU_GEM_CREATE_VM_ALWAYS_VALID

/* Commands bypass the L2 cache, as RADV 26's do. From GFX10 the end of a job does not invalidate
 * it, so a buffer that the CPU has refilled could be fetched stale. */
static const struct {
    uint32_t heap;
    uint64_t flags;
    uint32_t access;
    bool is_far;
} kinds[] = {
    [WINSYS_MEMORY_COMMANDS] =
        {
            .heap = AMDGPU_GEM_DOMAIN_GTT,
            .flags = FOR_ALL_JOBS | AMDGPU_GEM_CREATE_CPU_GTT_USWC,
            .access = AMDGPU_VM_MTYPE_UC,
        },
    [WINSYS_MEMORY_CACHED] =
        {
            .heap = AMDGPU_GEM_DOMAIN_GTT,
            .flags = FOR_ALL_JOBS,
            .access = AMDGPU_VM_PAGE_WRITEABLE,
        },
    [WINSYS_MEMORY_TRACE_CACHED] =
        {
            .heap = AMDGPU_GEM_DOMAIN_GTT,
            .flags = FOR_ALL_JOBS,
            .access = AMDGPU_VM_PAGE_WRITEABLE,
            .is_far = true,
        },
    /* Without NO_CPU_ACCESS the kernel places it just the same, and the guardian can map it. */
    [WINSYS_MEMORY_TRACE_VRAM] =
        {
            .heap = AMDGPU_GEM_DOMAIN_VRAM,
            .flags = FOR_ALL_JOBS,
            .access = AMDGPU_VM_PAGE_WRITEABLE,
            .is_far = true,
        },
    [WINSYS_MEMORY_READBACK] =
        {
            .heap = AMDGPU_GEM_DOMAIN_GTT,
            .access = AMDGPU_VM_PAGE_WRITEABLE,
        },
};

void *buffer_map(int fd, uint32_t handle, uint64_t size, int protection)
{
    union drm_amdgpu_gem_mmap arguments = {.in.handle = handle};
    if (size != (size_t)size ||
        drmCommandWriteRead(fd, DRM_AMDGPU_GEM_MMAP, &arguments, sizeof(arguments)))
        return NULL;
    void *cpu = mmap(NULL, (size_t)size, protection, MAP_SHARED, fd, (off_t)arguments.out.addr_ptr);
    return cpu == MAP_FAILED ? NULL : cpu;
}

static int change_address(const struct winsys_buffer *buffer, uint32_t operation, uint64_t address,
                          uint32_t access)
{
    struct drm_amdgpu_gem_va arguments = {
        .handle = buffer->handle,
        .operation = operation,
        .flags = access,
        .va_address = address,
        .map_size = buffer->size,
    };
    return drmCommandWriteRead(device_fd(buffer->device), DRM_AMDGPU_GEM_VA, &arguments,
                               sizeof(arguments));
}

/* A trace that outlives its process writes through the page tables of the VMID's next owner.
 * Drivers fill the address space from both ends, so near its middle such a write can only fault.
 * The addresses just before the buffer are reserved too, for winsys_buffer_create_after_page(). */
static int reserve_far_address(struct winsys_buffer *buffer, uint64_t *address)
{
    const uint64_t slot_bytes = UINT64_C(2) << 30, slot_count = 32;
    struct drm_amdgpu_info_device info = {0};
    int result =
        amdgpu_query_info(buffer->device->handle, AMDGPU_INFO_DEV_INFO, sizeof(info), &info);
    if (result)
        return result;
    /* GFX8 has no upper half. */
    uint64_t begin = info.high_va_offset;
    uint64_t end = begin ? info.high_va_max : info.virtual_address_max;
    uint64_t first = align_up(begin + (end - begin) / 16 * 7, slot_bytes);

    result = -ENOMEM;
    for (uint64_t slot = 0; result && slot < slot_count; slot++)
        result = amdgpu_va_range_alloc(buffer->device->handle, amdgpu_gpu_va_range_general,
                                       LARGE_PAGE_BYTES + buffer->size, LARGE_PAGE_BYTES,
                                       first + slot * slot_bytes, address, &buffer->range,
                                       AMDGPU_VA_RANGE_HIGH);
    *address += LARGE_PAGE_BYTES;
    return result;
}

/* `address` is one that another buffer has reserved, or 0. */
static int allocate(struct winsys_device *device, enum winsys_memory memory, uint64_t address,
                    struct winsys_buffer *buffer)
{
    /* Explicit sync keeps the kernel from ordering the driver's jobs by this buffer. */
    union drm_amdgpu_gem_create arguments = {
        .in.bo_size = buffer->size,
        .in.alignment = PAGE_BYTES,
        .in.domains = kinds[memory].heap,
        .in.domain_flags = kinds[memory].flags | AMDGPU_GEM_CREATE_EXPLICIT_SYNC,
    };
    int result = drmCommandWriteRead(device_fd(device), DRM_AMDGPU_GEM_CREATE, &arguments,
                                     sizeof(arguments));
    if (result)
        return result;
    buffer->handle = arguments.out.handle;

    uint64_t alignment = buffer->size >= LARGE_PAGE_BYTES ? LARGE_PAGE_BYTES : PAGE_BYTES;
    if (!address && kinds[memory].is_far)
        result = reserve_far_address(buffer, &address);
    else if (!address)
        result =
            amdgpu_va_range_alloc(device->handle, amdgpu_gpu_va_range_general, buffer->size,
                                  alignment, 0, &address, &buffer->range, AMDGPU_VA_RANGE_HIGH);
    if (!result)
        result = change_address(buffer, AMDGPU_VA_OP_MAP, address,
                                AMDGPU_VM_PAGE_READABLE | AMDGPU_VM_PAGE_EXECUTABLE |
                                    kinds[memory].access);
    if (result)
        return result;
    buffer->address = address;

    if (memory == WINSYS_MEMORY_TRACE_VRAM)
        return 0;
    buffer->cpu =
        buffer_map(device_fd(device), buffer->handle, buffer->size, PROT_READ | PROT_WRITE);
    return buffer->cpu ? 0 : -ENOMEM;
}

static int create_at(struct winsys_device *device, enum winsys_memory memory, uint64_t address,
                     uint64_t size, struct winsys_buffer *buffer, struct winsys_refusal *refusal)
{
    *buffer = (struct winsys_buffer){.size = align_up(size, PAGE_BYTES), .device = device};
    int result = allocate(device, memory, address, buffer);
    if (result) {
        refusal->numbers[0] = (uint32_t)(buffer->size / 1024);
        refuse(refusal, memory == WINSYS_MEMORY_TRACE_VRAM ? WINSYS_NO_VRAM : WINSYS_NO_GTT, result,
               NULL);
        winsys_buffer_destroy(buffer);
    }
    return result;
}

int winsys_buffer_create(struct winsys_device *device, enum winsys_memory memory, uint64_t size,
                         struct winsys_buffer *buffer, struct winsys_refusal *refusal)
{
    return create_at(device, memory, 0, size, buffer, refusal);
}

int winsys_buffer_create_after_page(struct winsys_device *device, enum winsys_memory memory,
                                    uint64_t size, struct winsys_buffer *page,
                                    struct winsys_buffer *buffer, struct winsys_refusal *refusal)
{
    int result = winsys_buffer_create(device, memory, size, buffer, refusal);
    if (!result)
        result = create_at(device, WINSYS_MEMORY_TRACE_CACHED, buffer->address - PAGE_BYTES,
                           PAGE_BYTES, page, refusal);
    if (result)
        winsys_buffer_destroy(buffer);
    return result;
}

bool winsys_buffer_read(const struct winsys_buffer *buffer, uint64_t offset, void *to, size_t size)
{
    const struct winsys_mapping whole = {.size = buffer->size, .handle = buffer->handle};
    return winsys_mapping_read(&whole, device_fd(buffer->device), offset, to, size) == size;
}

bool winsys_buffer_adopt(struct winsys_buffer *buffer, struct winsys_device *device)
{
    buffer->device = device;
    buffer->range = NULL;
    if (!buffer->cpu)
        return true;
    buffer->cpu =
        buffer_map(device_fd(device), buffer->handle, buffer->size, PROT_READ | PROT_WRITE);
    return buffer->cpu;
}

void winsys_buffer_destroy(struct winsys_buffer *buffer)
{
    /* In pieces, since the program's own mmap calls wait for each. */
    for (uint64_t done = 0; buffer->cpu && done < buffer->size; done += LARGE_PAGE_BYTES) {
        uint64_t left = buffer->size - done;
        munmap((char *)buffer->cpu + done,
               left < LARGE_PAGE_BYTES ? (size_t)left : LARGE_PAGE_BYTES);
    }
    if (buffer->address)
        change_address(buffer, AMDGPU_VA_OP_UNMAP, buffer->address, 0);
    if (buffer->range)
        amdgpu_va_range_free(buffer->range);
    if (buffer->handle)
        drmCloseBufferHandle(device_fd(buffer->device), buffer->handle);
    *buffer = (struct winsys_buffer){0};
}
