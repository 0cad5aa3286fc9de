/* SPDX-License-Identifier: MIT */
#include "memory.h"

#include "job.h"
#include "kernel.h"
#include "log.h"
#include "options.h"
#include "survivor.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <search.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <uthash.h>
#include <utlist.h>

#define PAGE_BYTES 4096
#define STEP_BYTES (1 << 20)

struct buffer {
    uint32_t handle; /* Never reused. */
    uint64_t offset, size, flags;
    uint32_t domain;
    char *user_memory;
    unsigned references; /* The handle, GPU mappings and CPU mappings. */
    struct mapping *mappings;
    struct buffer *next_freed;
    UT_hash_handle hh, by_offset;
};

struct mapping {
    uint64_t address, size, offset;
    uint32_t flags;
    struct buffer *buffer;       /* NULL for the unbound part of a sparse resource. */
    uint64_t last_serial;        /* Once removed: the last submission that still sees it. */
    struct mapping *prev, *next; /* In its buffer's list, or else in `removed`. */
};

struct cpu_mapping {
    void *at;
    struct buffer *buffer;
    UT_hash_handle hh;
};

static int file = -1;
static struct buffer *buffers, *buffers_by_offset;
static struct buffer *_Atomic freed;
static void *mapping_tree;
static struct mapping *removed;
static struct cpu_mapping *cpu_mappings;

int memory_file(void)
{
    return file;
}

static struct buffer *find_buffer(uint32_t handle)
{
    struct buffer *buffer;
    HASH_FIND(hh, buffers, &handle, sizeof(handle), buffer);
    return buffer;
}

static void release(struct buffer *buffer)
{
    if (buffer && !--buffer->references) {
        buffer->next_freed = freed;
        freed = buffer;
    }
}

/* In pieces, since every write to the file waits for each. */
static void punch(uint64_t offset, uint64_t size)
{
    const uint64_t piece = 1 << 20;
    for (uint64_t done = 0; done < size; done += piece) {
        if (fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)(offset + done),
                      (off_t)(size - done < piece ? size - done : piece)))
            abort();
    }
}

void memory_reclaim(void)
{
    if (!freed)
        return;
    kernel_lock();
    struct buffer *buffer = atomic_exchange(&freed, NULL);
    kernel_unlock();
    for (struct buffer *next; buffer; buffer = next) {
        next = buffer->next_freed;
        punch(buffer->offset, buffer->size);
        free(buffer);
    }
}

static struct surviving_buffer *surviving(uint32_t handle)
{
    return &survivor->buffers[handle < SURVIVOR_BUFFERS ? handle : 0];
}

static struct buffer *add_buffer(uint32_t handle)
{
    const struct surviving_buffer *kept = surviving(handle);
    struct buffer *buffer = allocate(1, sizeof(*buffer));
    *buffer = (struct buffer){
        .handle = handle,
        .offset = kept->offset,
        .size = kept->size,
        .flags = kept->flags,
        .references = 1,
    };
    HASH_ADD(hh, buffers, handle, sizeof(buffer->handle), buffer);
    HASH_ADD(by_offset, buffers_by_offset, offset, sizeof(buffer->offset), buffer);
    return buffer;
}

static uint64_t vram_bytes, gtt_bytes;

static uint64_t *use_of(uint32_t domain)
{
    return domain == AMDGPU_GEM_DOMAIN_VRAM ? &vram_bytes : &gtt_bytes;
}

uint64_t memory_in_use(uint32_t domain)
{
    return *use_of(domain);
}

static struct buffer *create_buffer(uint64_t size, uint64_t domains, uint64_t flags)
{
    uint32_t handle = ++survivor->buffer_count;
    bool fails = handle == options.fail_alloc || size >= options.fail_alloc_bytes;
    log_record(fails ? "failed_buffer" : "buffer",
               "'number':%u,'size':%" PRIu64 ",'domains':%" PRIu64 ",'flags':%" PRIu64, handle,
               size, domains, flags);
    if (fails)
        return NULL;

    size = (size + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
    *surviving(handle) = (struct surviving_buffer){
        .offset = MEMORY_FIRST_OFFSET + survivor->buffer_bytes,
        .size = size,
        .flags = flags,
    };
    survivor->buffer_bytes += size;
    struct buffer *buffer = add_buffer(handle);
    buffer->domain =
        domains & AMDGPU_GEM_DOMAIN_VRAM ? AMDGPU_GEM_DOMAIN_VRAM : AMDGPU_GEM_DOMAIN_GTT;
    /* The kernel makes room by moving other buffers out. */
    if ((*use_of(buffer->domain) += size) > options.free_bytes)
        log_record("eviction", "'number':%u", handle);
    return buffer;
}

int memory_create_ioctl(union drm_amdgpu_gem_create *request)
{
    if (!request->in.bo_size)
        return -EINVAL;
    struct buffer *buffer =
        create_buffer(request->in.bo_size, request->in.domains, request->in.domain_flags);
    if (!buffer)
        return -ENOMEM;
    memset(request, 0, sizeof(*request));
    request->out.handle = buffer->handle;
    return 0;
}

int memory_userptr_ioctl(struct drm_amdgpu_gem_userptr *request)
{
    if (!request->size || (request->addr | request->size) % PAGE_BYTES)
        return -EINVAL;
    struct buffer *buffer = create_buffer(request->size, AMDGPU_GEM_DOMAIN_CPU, 0);
    if (!buffer)
        return -ENOMEM;
    buffer->user_memory = user_pointer(request->addr);
    request->handle = buffer->handle;
    return 0;
}

int memory_offset_ioctl(union drm_amdgpu_gem_mmap *request)
{
    const struct buffer *buffer = find_buffer(request->in.handle);
    if (!buffer)
        return -ENOENT;
    if (buffer->user_memory || buffer->flags & AMDGPU_GEM_CREATE_NO_CPU_ACCESS)
        return -EPERM;
    request->out.addr_ptr = buffer->offset;
    return 0;
}

bool memory_note_mmap(void *at, size_t size, uint64_t offset)
{
    kernel_lock();
    struct buffer *buffer;
    HASH_FIND(by_offset, buffers_by_offset, &offset, sizeof(offset), buffer);
    bool valid = buffer && size <= buffer->size;
    if (valid) {
        struct cpu_mapping *mapping = allocate(1, sizeof(*mapping));
        *mapping = (struct cpu_mapping){at, buffer};
        buffer->references++;
        HASH_ADD_PTR(cpu_mappings, at, mapping);
    }
    kernel_unlock();
    return valid;
}

void memory_note_munmap(void *at)
{
    kernel_lock();
    struct cpu_mapping *mapping;
    HASH_FIND_PTR(cpu_mappings, &at, mapping);
    if (mapping) {
        HASH_DEL(cpu_mappings, mapping);
        release(mapping->buffer);
        free(mapping);
    }
    kernel_unlock();
}

/* Ranges that overlap are equal. */
static int compare_mappings(const void *left, const void *right)
{
    const struct mapping *a = left, *b = right;
    return (a->address >= b->address + b->size) - (b->address >= a->address + a->size);
}

static struct mapping *find_mapping(uint64_t address, uint64_t size)
{
    struct mapping key = {address, size};
    struct mapping **found = tfind(&key, &mapping_tree, compare_mappings);
    return found ? *found : NULL;
}

/* Maps the part of `whole` from `start` to `end`. */
static void add_mapping(const struct mapping *whole, uint64_t start, uint64_t end)
{
    if (start >= end)
        return;
    struct mapping *mapping = allocate(1, sizeof(*mapping));
    *mapping = (struct mapping){start, end - start, whole->offset + start - whole->address,
                                whole->flags, whole->buffer};
    checked(tsearch(mapping, &mapping_tree, compare_mappings));
    if (mapping->buffer) {
        mapping->buffer->references++;
        DL_APPEND(mapping->buffer->mappings, mapping);
    }
}

/* The kernel clears page tables only after the jobs already submitted, and RADV relies on it. */
static void remove_mapping(struct mapping *mapping)
{
    tdelete(mapping, &mapping_tree, compare_mappings);
    if (mapping->buffer)
        DL_DELETE(mapping->buffer->mappings, mapping);
    mapping->last_serial = job_last_serial();
    DL_APPEND(removed, mapping);
}

void memory_forget_mappings(uint64_t oldest_running_serial)
{
    while (removed && removed->last_serial < oldest_running_serial) {
        struct mapping *mapping = removed;
        DL_DELETE(removed, mapping);
        release(mapping->buffer);
        free(mapping);
    }
}

static void clear_range(uint64_t start, uint64_t end)
{
    for (struct mapping *old; (old = find_mapping(start, end - start));) {
        remove_mapping(old);
        add_mapping(old, old->address, start);
        add_mapping(old, end, old->address + old->size);
    }
}

void memory_start(int buffer_file)
{
    file = buffer_file;
    for (uint32_t handle = 1; handle <= survivor->buffer_count; handle++) {
        const struct surviving_buffer *kept = surviving(handle);
        if (!kept->size)
            continue;
        struct mapping whole = {
            .address = kept->address,
            .size = kept->size,
            .flags = kept->access,
            .buffer = add_buffer(handle),
        };
        if (whole.address && !find_mapping(whole.address, whole.size))
            add_mapping(&whole, whole.address, whole.address + whole.size);
    }
}

/* All address spaces share one tree, with the space's number above the address's 48 bits. */
static uint64_t address_in(unsigned space, uint64_t address)
{
    return (uint64_t)space << 48 | (address & ADDRESS_MASK);
}

int memory_va_ioctl(const struct drm_amdgpu_gem_va *request, unsigned space)
{
    struct mapping wanted = {address_in(space, request->va_address), request->map_size,
                             request->offset_in_bo, request->flags};
    if (request->operation != AMDGPU_VA_OP_CLEAR && !(request->flags & AMDGPU_VM_PAGE_PRT) &&
        !(wanted.buffer = find_buffer(request->handle)))
        return -ENOENT;

    if (request->operation == AMDGPU_VA_OP_UNMAP) {
        struct mapping *old = find_mapping(wanted.address, 1);
        if (!old || old->address != wanted.address || old->buffer != wanted.buffer)
            return -ENOENT;
        remove_mapping(old);
        surviving(request->handle)->address = 0;
    } else {
        if (!wanted.size || (wanted.address | wanted.size | wanted.offset) % PAGE_BYTES ||
            (wanted.buffer && wanted.offset + wanted.size > wanted.buffer->size) ||
            (request->operation == AMDGPU_VA_OP_MAP && find_mapping(wanted.address, wanted.size)))
            return -EINVAL;
        clear_range(wanted.address, wanted.address + wanted.size);
        if (request->operation != AMDGPU_VA_OP_CLEAR) {
            add_mapping(&wanted, wanted.address, wanted.address + wanted.size);
            log_record("map", "'number':%u,'flags':%u,'address':%" PRIu64, request->handle,
                       request->flags, wanted.address);
        }
        if (wanted.buffer && wanted.size == wanted.buffer->size) {
            surviving(request->handle)->access = wanted.flags;
            surviving(request->handle)->address = wanted.address;
        }
    }
    memory_forget_mappings(job_oldest_serial());
    return 0;
}

int memory_close_ioctl(const struct drm_gem_close *request)
{
    struct buffer *buffer = find_buffer(request->handle);
    if (!buffer)
        return -EINVAL;
    log_record("free", "'number':%u", buffer->handle);
    surviving(buffer->handle)->size = 0;
    if (buffer->domain)
        *use_of(buffer->domain) -= buffer->size;
    while (buffer->mappings)
        remove_mapping(buffer->mappings);
    HASH_DELETE(hh, buffers, buffer);
    HASH_DELETE(by_offset, buffers_by_offset, buffer);
    release(buffer);
    memory_forget_mappings(job_oldest_serial());
    return 0;
}

static int compare_handles(const void *left, const void *right)
{
    const uint32_t *a = left, *b = right;
    return (*a > *b) - (*a < *b);
}

int memory_set_buffer_list(struct view *view, const struct drm_amdgpu_bo_list_in *list)
{
    if (view->handles)
        return -EINVAL;
    view->handles = allocate(list->bo_number, sizeof(*view->handles));
    for (size_t i = 0; i < list->bo_number; i++) {
        const struct drm_amdgpu_bo_list_entry *entry =
            user_pointer(list->bo_info_ptr + i * list->bo_info_size);
        if (!find_buffer(entry->bo_handle))
            return -ENOENT;
        view->handles[view->handle_count++] = entry->bo_handle;
    }
    qsort(view->handles, view->handle_count, sizeof(*view->handles), compare_handles);
    return 0;
}

int memory_write_fence(const struct drm_amdgpu_cs_chunk_fence *fence, uint64_t sequence)
{
    const struct buffer *buffer = find_buffer(fence->handle);
    if (!buffer || fence->offset > buffer->size - sizeof(sequence))
        return -EINVAL;
    off_t offset = (off_t)(buffer->offset + fence->offset);
    return pwrite(file, &sequence, sizeof(sequence), offset) < 0 ? -errno : 0;
}

/* Bytes that lie together: in the file, in the process, or nowhere. */
struct span {
    uint64_t size, offset;
    char *user_memory;
    const char *fault;
};

static struct span translate(const struct view *view, uint64_t address, bool writes)
{
    address = address_in(view->space, address);
    kernel_lock();
    const struct mapping *mapping;
    DL_FOREACH (removed, mapping) {
        if (view->serial <= mapping->last_serial && address - mapping->address < mapping->size)
            break;
    }
    if (!mapping)
        mapping = find_mapping(address, 1);

    struct span span = {.fault = mapping ? NULL : "is not mapped"};
    if (mapping)
        span.size = mapping->address + mapping->size - address;
    if (mapping && mapping->buffer) {
        const struct buffer *buffer = mapping->buffer;
        uint64_t within = mapping->offset + address - mapping->address;
        span.offset = buffer->offset + within;
        span.user_memory = buffer->user_memory ? buffer->user_memory + within : NULL;
        if (!(mapping->flags & (writes ? AMDGPU_VM_PAGE_WRITEABLE : AMDGPU_VM_PAGE_READABLE)))
            span.fault = writes ? "is read-only" : "is not readable";
        if (!(buffer->flags & AMDGPU_GEM_CREATE_VM_ALWAYS_VALID) &&
            !(view->handle_count && bsearch(&buffer->handle, view->handles, view->handle_count,
                                            sizeof(*view->handles), compare_handles)))
            span.fault = "is in a buffer that is neither listed nor always valid";
    }
    kernel_unlock();
    return span;
}

uint64_t memory_extent(const struct view *view, uint64_t address)
{
    struct span span = translate(view, address, false);
    return span.fault ? 0 : span.size;
}

enum operation {
    CHECK_READ,
    READ,
    CHECK_WRITE,
    WRITE,
    ZERO
};

static void zero(const struct span *span, uint64_t size)
{
    if (span->user_memory)
        memset(span->user_memory, 0, (size_t)size);
    else if (span->offset)
        punch(span->offset, size);
}

static void transfer(const struct span *span, enum operation operation, char *data, uint64_t size)
{
    if (span->user_memory && operation == WRITE)
        memcpy(span->user_memory, data, (size_t)size);
    else if (span->user_memory)
        memcpy(data, span->user_memory, (size_t)size);
    else if (!span->offset && operation == READ)
        memset(data, 0, (size_t)size);
    else if (!span->offset)
        return;
    else if ((operation == READ ? pread(file, data, (size_t)size, (off_t)span->offset)
                                : pwrite(file, data, (size_t)size, (off_t)span->offset)) < 0)
        abort();
}

static bool operate(const struct view *view, const char *what, enum operation operation,
                    uint64_t address, char *data, uint64_t size)
{
    for (uint64_t done = 0, step; done < size; done += step) {
        struct span span = translate(view, address + done, operation >= CHECK_WRITE);
        if (span.fault)
            return violation("%s: address %#" PRIx64 " %s", what, address + done, span.fault);
        step = smaller(span.size, size - done);
        if (operation == ZERO)
            zero(&span, step);
        else if (operation == READ || operation == WRITE)
            transfer(&span, operation, data + done, step);
    }
    return true;
}

bool memory_check(const struct view *view, const char *what, uint64_t address, uint64_t size,
                  bool writes)
{
    return operate(view, what, writes ? CHECK_WRITE : CHECK_READ, address, NULL, size);
}

bool memory_read(const struct view *view, const char *what, uint64_t address, void *data,
                 size_t size)
{
    return operate(view, what, READ, address, data, size);
}

bool memory_write(const struct view *view, const char *what, uint64_t address, const void *data,
                  size_t size)
{
    return operate(view, what, WRITE, address, (char *)data, size);
}

bool memory_fill(const struct view *view, const char *what, uint64_t address, uint32_t value,
                 uint64_t size)
{
    if (!value)
        return operate(view, what, ZERO, address, NULL, size);

    uint32_t pattern[PAGE_BYTES];
    for (size_t i = 0; i < COUNT_OF(pattern); i++)
        pattern[i] = value;
    bool ok = true;
    for (uint64_t done = 0; ok && done < size; done += sizeof(pattern))
        ok = operate(view, what, WRITE, address + done, (char *)pattern,
                     smaller(sizeof(pattern), size - done));
    return ok;
}

static bool was_never_written(const struct view *view, uint64_t address, uint64_t size)
{
    struct span span = translate(view, address, false);
    if (span.fault || span.user_memory || !span.offset || span.size < size)
        return false;
    return (uint64_t)lseek(file, (off_t)span.offset, SEEK_DATA) >= span.offset + size;
}

/* Holes are copied as holes: trace buffers are large and mostly empty. */
bool memory_copy(const struct view *view, const char *what, uint64_t to, uint64_t from,
                 uint64_t size)
{
    char *data = checked(malloc((size_t)smaller(size + 1, STEP_BYTES)));
    bool ok = true;
    for (uint64_t done = 0; ok && done < size; done += STEP_BYTES) {
        uint64_t step = smaller(STEP_BYTES, size - done);
        if (was_never_written(view, from + done, step))
            ok = operate(view, what, ZERO, to + done, NULL, step);
        else
            ok = operate(view, what, READ, from + done, data, step) &&
                 operate(view, what, WRITE, to + done, data, step);
    }
    free(data);
    return ok;
}
