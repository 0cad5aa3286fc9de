/* SPDX-License-Identifier: MIT */
/* The self-test's steps, in rising order of risk. Each runs in a process of its own. */
#pragma once

#include "doctor/workload.h"
#include "reader/profile.h"

/* What a step's checks get. */
struct evidence {
    const struct workload *workload;
    const struct profile *profile;  /* of its capture */
    const struct profile *previous; /* of the step before; NULL if that has no thread trace */
    size_t attempts;                /* captures that the layer began */
    uint64_t end_ns;                /* when its last process had ended */
};

enum step_runner {
    RUN_UNDER_LAYER,
    RUN_UNDER_RADV, /* its own capture; the step before runs too, for comparison */
    RUN_STOP_ALONE, /* no workload and no capture */
};

#define STEP_MAX_SETTINGS 4

struct step {
    const char *name; /* for --step; neighbours may share one */
    const char *description;
    enum step_runner runner;
    struct workload workload;
    /* Settings without their prefix, as "COUNTERS=off". "NAME=" gives the default. */
    const char *settings[STEP_MAX_SETTINGS + 1];
    bool works_in_timing_mode;
    bool is_large; /* its capture is archived only if the step fails */
    /* Why the GPU cannot run it, or NULL if it can. */
    const char *(*obstacle)(const struct gpu_facts *gpu);
    /* What it checks in a thread trace, beyond check_work(). Both functions may be NULL. */
    void (*check)(struct findings *findings, const struct evidence *evidence);
};

extern const struct step steps[];
extern const size_t step_count;

/* Checks a list of names with commas between them. Returns 0, or -EINVAL with the valid names. */
int steps_check_list(const char *list, struct error *error);

/* NULL lists every step. */
bool step_is_listed(const struct step *step, const char *list);

/* Call it in a child process. Runs the stop that follows a GPU reset, with no trace running. */
void stop_without_trace(struct findings *findings, const struct gpu_facts *gpu);
