/* SPDX-License-Identifier: MIT */
/* The command processor. One lock guards the hardware: ring threads hold it while they execute,
 * and may take the kernel's lock under it. */
#pragma once

#include "job.h"
#include "options.h"

/* Registers go by their byte address. */
#define REGISTER_SPACE 0x40000
#define COMPUTE_ARGUMENTS 0xb900 /* COMPUTE_USER_DATA_0 */
#define COMPUTE_ARGUMENT_COUNT 16

/* One ring's state. */
struct processor {
    const struct job *job;
    const struct view *view;
    bool is_compute;
    uint64_t clock_ns; /* The job's start, plus the invented time of its work so far. */
    uint32_t instances;
    uint32_t fresh_arguments; /* A bit for each written since the last dispatch. */
    bool skips_predicated;
    unsigned hardware_queue; /* On which a compute job runs. */
    uint64_t copied_bytes;   /* By the job, with CP DMA. */
    bool copy_is_pending;    /* Nothing has waited for the job's last copy. */
    uint32_t registers[REGISTER_SPACE / 4];
};

/* These three are called without any lock. */
void processor_run(const struct job *job);
void processor_reset(void);

/* Whether the job starts or finishes a trace, without running it. */
enum submission processor_find_role(const struct job *job, const struct view *view);

/* Lets the other rings run for a moment. */
void processor_yield(struct processor *processor);
