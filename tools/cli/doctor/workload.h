/* SPDX-License-Identifier: MIT */
/* The self-test's known work: one submission, with labelled dispatches and barriers between them.
 */
#pragma once

#include <stdint.h>

#include "doctor/findings.h"

#define WORKLOAD_DISPATCHES 2
#define WORKLOAD_GROUP_SIZE 64
/* The shader's machine code holds this as a literal. */
#define WORKLOAD_SIGNATURE UINT32_C(0x5e1f7e57)

struct workload_dispatch {
    const char *label;
    uint32_t groups;
};

extern const struct workload_dispatch workload_dispatches[WORKLOAD_DISPATCHES];

/* For findings_gather_apart(). */
void workload_run(struct findings *findings, unsigned gpu);
