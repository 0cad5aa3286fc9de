/* SPDX-License-Identifier: MIT */
/* The doctor's report: one line for each finding, printed at once. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/message.h"

enum verdict {
    VERDICT_OK,
    VERDICT_NOTE,
    VERDICT_STEP, /* announces what is about to run */
    VERDICT_WARNING,
    VERDICT_FAILURE,
    VERDICT_COUNT,
};

/* Where the parts of a finding begin in its line. */
#define FINDING_TOPIC_COLUMN 8
#define FINDING_TEXT_COLUMN 20

#define MAX_GPUS 32
#define MAX_FAMILY_QUEUES 4

struct queue_family {
    uint32_t index;
    uint32_t queue_count; /* at most MAX_FAMILY_QUEUES; 0 if there is no such family */
};

struct gpu_facts {
    char name[256];
    bool is_software, is_radv, can_be_timed, can_draw;
    struct queue_family main;     /* the first that runs dispatches */
    struct queue_family compute;  /* runs dispatches, and no draws */
    struct queue_family transfer; /* runs neither */

    /* These are known only on RADV. */
    uint32_t mesa_release; /* 26 */
    uint32_t least_wave_size;
    char render_node[32]; /* /dev/dri/renderD128 */
    char sysfs_folder[48];
};

/* Shared with the children of findings_gather_apart(). */
struct findings {
    unsigned counts[VERDICT_COUNT];
    struct gpu_facts gpus[MAX_GPUS]; /* in the loader's order */
    unsigned gpu_count;
    unsigned amdgpu_count; /* GPUs of the amdgpu kernel driver that can be opened */

    /* Of the latest child. */
    uint64_t first_submit_ns; /* how long its first vkQueueSubmit took */
    int planned_signal;
    uint64_t planned_death_ns;
};

/* NULL when out of memory. */
struct findings *findings_create(void);
void findings_destroy(struct findings *findings);

/* The text of a warning or a failure ends with its cure. */
void finding(struct findings *findings, enum verdict verdict, const char *topic, const char *format,
             ...) PRINTF_LIKE(4, 5);

/* Prints text of the report that is no finding. */
void findings_print(const char *format, ...) PRINTF_LIKE(1, 2);

/* All that has been printed so far, also by children. It is valid until more is printed. */
const char *findings_transcript(void);

/* Runs `gather` in a child process, so that the layer reads its settings afresh, and so that a
 * driver's crash or hang is a finding. What the child writes to stderr joins the report. It returns
 * when the child and its guardians have ended: false if there was a failure. */
bool findings_gather_apart(struct findings *findings, const char *topic,
                           void (*gather)(struct findings *findings, const void *argument),
                           const void *argument);

/* Ends such a child by a signal, which is then no failure. */
void findings_die_as_planned(struct findings *findings, int signal_number);
