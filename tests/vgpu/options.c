/* SPDX-License-Identifier: MIT */
#include "options.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

struct options options;

static uint64_t read_number(const char *name, uint64_t fallback)
{
    const char *text = getenv(name);
    if (!text)
        return fallback;

    static const char units[] = "KMG";
    char *end;
    uint64_t value = strtoull(text, &end, 0);
    const char *unit = *end && !end[1] ? strchr(units, *end) : NULL;
    if (end == text || (*end && !unit)) {
        fprintf(stderr, "vgpu: cannot read %s=%s\n", name, text);
        abort();
    }
    return unit ? value << (10 * (unit - units + 1)) : value;
}

/* The variable's place among `words`, from 1, or 0. */
static int read_word(const char *name, const char *const *words)
{
    const char *text = getenv(name);
    for (int i = 0; text && words[i]; i++) {
        if (!strcmp(text, words[i]))
            return i + 1;
    }
    return 0;
}

static int64_t read_submission(const char *name)
{
    int word = read_word(name, (const char *[]){"start", "traced", "stop", NULL});
    return word ? -word : (int64_t)read_number(name, SUBMISSION_NONE);
}

static enum pstate_fault read_pstate_fault(const char *name)
{
    int word = read_word(name, (const char *[]){"held", "busy", "ineffective", "refused", NULL});
    return (enum pstate_fault)(word ? (uint64_t)word : read_number(name, PSTATE_WORKS));
}

static void read_all(void)
{
    options = (struct options){
        .log = getenv("VGPU_LOG"),
        .log_work = read_number("VGPU_LOG_WORK", 0),
        .log_packets = read_number("VGPU_LOG_PACKETS", 0),
        .log_payload = read_number("VGPU_LOG_PAYLOAD", 0),
        .radv_folder = getenv("VGPU_RADV_FOLDER"),
        .execute = read_number("VGPU_EXECUTE", 1),
        .latency_us = read_number("VGPU_LATENCY_US", 200),
        .compute_latency_us = read_number("VGPU_COMPUTE_LATENCY_US", 0),
        .in_order = read_number("VGPU_IN_ORDER", 0),
        .timestamp_ns = read_number("VGPU_TIMESTAMP_NS", 0),
        .preempt_ms = read_number("VGPU_PREEMPT_MS", 0),
        .work_bytes = read_number("VGPU_WORK_BYTES", FOLLOW_SHADERS),
        .pad_bytes = read_number("VGPU_PAD_BYTES", 0),
        .pixel_waves = read_number("VGPU_PIXEL_WAVES", 0),
        .exact_steps = read_number("VGPU_EXACT_STEPS", UINT64_MAX),
        .traffic_bytes = read_number("VGPU_TRAFFIC_BYTES", 0),
        .log_counters = read_number("VGPU_LOG_COUNTERS", 0),
        .counter_scale = read_number("VGPU_COUNTER_SCALE", 1),
        .idle_samples = read_number("VGPU_IDLE_SAMPLES", 0),
        .idle_percent = read_number("VGPU_IDLE_PERCENT", 0),
        .mute_counters = read_number("VGPU_MUTE_COUNTERS", 0),
        .real_time = read_number("VGPU_REAL_TIME", 0),
        .free_bytes = read_number("VGPU_FREE_BYTES", UINT64_MAX),
        .waves_only = read_number("VGPU_WAVES_ONLY", 0),
        .fail_alloc_bytes = read_number("VGPU_FAIL_ALLOC_BYTES", UINT64_MAX),
        .fail_alloc = read_number("VGPU_FAIL_ALLOC", 0),
        .fail_submit = read_submission("VGPU_FAIL_SUBMIT"),
        .node_lock = getenv("VGPU_NODE_LOCK"),
        .submit_failures = read_number("VGPU_SUBMIT_FAILURES", 1),
        .submit_errno = read_number("VGPU_SUBMIT_ERRNO", EINVAL),
        .lose_device = read_submission("VGPU_LOSE_DEVICE"),
        .soft_recovery = read_number("VGPU_SOFT_RECOVERY", 0),
        .interrupt = read_number("VGPU_INTERRUPT", 0),
        .pstate = read_pstate_fault("VGPU_PSTATE"),
        .fail_vmid = read_number("VGPU_FAIL_VMID", 0),
        .drm_minor = read_number("VGPU_DRM_MINOR", 54),
        .killed = (enum killed)read_word("VGPU_KILLED", (const char *[]){"contexts", "vm", NULL}),
        .suspend_ms = read_number("VGPU_SUSPEND_MS", 0),
        .level_file = getenv("VGPU_LEVEL_FILE"),
        .level_is_read_only = read_number("VGPU_LEVEL_IS_READ_ONLY", 0),
        .level_is_ignored = read_number("VGPU_LEVEL_IS_IGNORED", 0),
        .power_control = getenv("VGPU_POWER_CONTROL"),
        .clock_percent = read_number("VGPU_CLOCK_PERCENT", 100),
        .untraced_ring = read_number("VGPU_UNTRACED_RING", 0),
        .moving_queues = read_number("VGPU_MOVING_QUEUES", 0),
        .slow_finish = read_number("VGPU_SLOW_FINISH", 0),
        .slow_dma = read_number("VGPU_SLOW_DMA", 0),
        .max_copy_bytes = read_number("VGPU_MAX_COPY_BYTES", UINT64_MAX),
        .harvest_rb = read_number("VGPU_HARVEST_RB", 0),
        .hides_overflow = read_number("VGPU_HIDES_OVERFLOW", 0),
        .write_error = read_number("VGPU_WRITE_ERROR", 0),
        .lost_bytes = read_number("VGPU_LOST_BYTES", 0),
        .revision = read_number("VGPU_REVISION", 0),
        .gc_11_7 = read_number("VGPU_GC_11_7", 0),
        .isolation = getenv("VGPU_ISOLATION"),
    };
}

void options_read(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_all);
}
