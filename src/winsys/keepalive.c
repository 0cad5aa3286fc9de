/* SPDX-License-Identifier: MIT */
#include "keepalive.h"

#include <amdgpu_drm.h>
#include <xf86drm.h>

#include "util/clock.h"
#include "util/thread.h"

#define PERIOD_NS NS_PER_SECOND
/* The kernel's delay is 5 s (amdgpu_pci_probe). */
#define LAPSE_MS 4000

/* It wraps, which differences survive. */
static uint32_t boot_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (uint32_t)now.tv_sec * 1000 + (uint32_t)((uint64_t)now.tv_nsec / NS_PER_MS);
}

bool keepalive_has_lapsed(struct keepalive *keepalive)
{
    uint32_t last_call_ms = keepalive->last_call_ms; /* Read first, so that it is not later. */
    if (keepalive->is_running && boot_ms() - last_call_ms > LAPSE_MS)
        keepalive->has_lapsed = true;
    return keepalive->has_lapsed;
}

static void *keep_awake(void *argument)
{
    struct keepalive *keepalive = argument;
    for (;;) {
        struct timespec deadline = monotonic_deadline(PERIOD_NS);
        if (sem_clockwait(&keepalive->stop, CLOCK_MONOTONIC, &deadline) == 0)
            return NULL;

        uint32_t answer;
        struct drm_amdgpu_info query = {
            .return_pointer = (uintptr_t)&answer,
            .return_size = sizeof(answer),
            .query = AMDGPU_INFO_ACCEL_WORKING,
        };
        drmCommandWrite(descriptor_fd(keepalive->file), DRM_AMDGPU_INFO, &query, sizeof(query));
        keepalive_has_lapsed(keepalive);
        keepalive->last_call_ms = boot_ms();
    }
}

bool keepalive_start(struct keepalive *keepalive, struct descriptor file)
{
    keepalive->file = file;
    keepalive->last_call_ms = boot_ms();
    keepalive->has_lapsed = false;
    sem_init(&keepalive->stop, 0, 0);
    keepalive->is_running =
        thread_start(&keepalive->thread, "sqtt-keepalive", keep_awake, keepalive) == 0;
    return keepalive->is_running;
}

void keepalive_stop(struct keepalive *keepalive)
{
    if (!keepalive->is_running)
        return;
    sem_post(&keepalive->stop);
    pthread_join(keepalive->thread, NULL);
    sem_destroy(&keepalive->stop);
    keepalive->is_running = false;
}
