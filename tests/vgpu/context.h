/* SPDX-License-Identifier: MIT */
/* Contexts, the stable pstate and the reserved VMID, after amdgpu_ctx.c and amdgpu_vm.c.
 * Everything here needs the kernel's lock. */
#pragma once

#include "job.h"

#include <uthash.h>

struct context {
    uint32_t id;
    bool lost;
    bool is_killed; /* Its process died of SIGKILL (drm_sched_entity_flush). */
    uint64_t last_sequence[RING_COUNT];
    uint64_t first_cancelled[RING_COUNT]; /* 0 while no job of the ring has been cancelled. */
    UT_hash_handle hh;
};

void context_start(void);
int context_ioctl(union drm_amdgpu_ctx *request);
int context_vmid_ioctl(const union drm_amdgpu_vm *request);

struct context *context_find(uint32_t id);
bool context_any_exists(void);
void context_lose_all(void);
uint32_t context_pstate(void);
bool context_has_vmid(void);
