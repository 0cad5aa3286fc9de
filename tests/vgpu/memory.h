/* SPDX-License-Identifier: MIT */
/* Buffers and the GPU's address space. Every buffer is a range of one sparse file. */
#pragma once

#include "base.h"

#include <amdgpu_drm.h>

/* Buffers lie beyond any offset of a real file, which is how mmap() tells them apart. */
#define MEMORY_FIRST_OFFSET (INT64_C(1) << 42)

/* Packets hold 48 bits of an address. */
#define ADDRESS_MASK ((UINT64_C(1) << 48) - 1)

/* What one submission may reach. */
struct view {
    uint64_t serial;   /* Mappings removed after this submission stay visible to it. */
    uint32_t *handles; /* Its buffer list, sorted. */
    size_t handle_count;
    unsigned space; /* 0, or 1 for a file that is opened beside that of a dead process. */
};

/* These need the kernel's lock. */
void memory_start(int buffer_file);
int memory_create_ioctl(union drm_amdgpu_gem_create *request);
int memory_userptr_ioctl(struct drm_amdgpu_gem_userptr *request);
int memory_offset_ioctl(union drm_amdgpu_gem_mmap *request);
int memory_va_ioctl(const struct drm_amdgpu_gem_va *request, unsigned space);
int memory_close_ioctl(const struct drm_gem_close *request);
int memory_set_buffer_list(struct view *view, const struct drm_amdgpu_bo_list_in *list);
int memory_write_fence(const struct drm_amdgpu_cs_chunk_fence *fence, uint64_t sequence);
uint64_t memory_in_use(uint32_t domain); /* A buffer that may lie in VRAM does. */
void memory_forget_mappings(uint64_t oldest_running_serial);

/* The rest take that lock themselves. */
int memory_file(void);
bool memory_note_mmap(void *at, size_t size, uint64_t offset);
void memory_note_munmap(void *at);

/* Gives the pages of freed buffers back to the system. */
void memory_reclaim(void);

/* How many bytes are mapped at `address`, within one mapping. */
uint64_t memory_extent(const struct view *view, uint64_t address);

/* Accesses by the GPU. On a fault they report a violation that names `what`, and return false. */
bool memory_check(const struct view *view, const char *what, uint64_t address, uint64_t size,
                  bool writes);
bool memory_read(const struct view *view, const char *what, uint64_t address, void *data,
                 size_t size);
bool memory_write(const struct view *view, const char *what, uint64_t address, const void *data,
                  size_t size);
bool memory_fill(const struct view *view, const char *what, uint64_t address, uint32_t value,
                 uint64_t size);
bool memory_copy(const struct view *view, const char *what, uint64_t to, uint64_t from,
                 uint64_t size);
