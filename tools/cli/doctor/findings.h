/* SPDX-License-Identifier: MIT */
/* The doctor's report: one line for each finding, printed at once. */
#pragma once

#include <stdbool.h>

#include "util/message.h"

enum verdict {
    VERDICT_OK,
    VERDICT_NOTE,
    VERDICT_WARNING,
    VERDICT_FAILURE,
    VERDICT_COUNT,
};

#define MAX_GPUS 32

struct gpu_facts {
    char name[256];
    bool is_software, is_radv, can_be_timed;
};

/* Shared with the children of findings_gather_apart(). */
struct findings {
    unsigned counts[VERDICT_COUNT];
    struct gpu_facts gpus[MAX_GPUS]; /* in the loader's order */
    unsigned gpu_count;
    unsigned amdgpu_count; /* GPUs of the amdgpu kernel driver that can be opened */
};

/* NULL when out of memory. */
struct findings *findings_create(void);
void findings_destroy(struct findings *findings);

/* The text of a warning or a failure ends with its cure. */
void finding(struct findings *findings, enum verdict verdict, const char *topic, const char *format,
             ...) PRINTF_LIKE(4, 5);

/* Runs `gather` in a child process, so that the layer reads its settings afresh, and so that a
 * driver's crash or hang is a finding. What the child writes to stderr joins the report. False if
 * there was a failure. */
bool findings_gather_apart(struct findings *findings, const char *topic,
                           void (*gather)(struct findings *findings, unsigned gpu), unsigned gpu);
