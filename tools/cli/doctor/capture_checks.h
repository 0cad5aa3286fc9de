/* SPDX-License-Identifier: MIT */
/* What the self-test asks of its captures. Every limit leaves room for a desktop whose compositor
 * draws during the trace. */
#pragma once

#include "doctor/steps.h"
#include "rgp/contents.h"

/* check_work.c: that the capture holds the workload. */

/* The shaders, markers and waves of a thread trace, or the rows of a timing file. */
void check_work(struct findings *findings, const struct evidence *evidence);
void check_start_addresses(struct findings *findings, const struct evidence *evidence);

struct known_shader {
    const void *code; /* NULL if the file lacks the shader */
    size_t size;
    uint64_t address;
    struct rgp_shader_resources resources;
};

/* The compute or pixel shader whose code holds the constant of this kind of work. */
struct known_shader find_known_shader(const struct rgp_file *file, enum work_kind kind);

/* The first of the trace's events from `first` on that is the item's, or the count of events. */
size_t find_event(const struct analysis *trace, const struct work_item *item, size_t first);

/* Reports `found`; as a failure, and with `expected`, unless it holds. */
void expect(struct findings *findings, bool holds, const char *topic, const char *found,
            const char *expected);

/* check_figures.c: the figures that one step each is about. */
void check_loop(struct findings *findings, const struct evidence *evidence);
void check_clock(struct findings *findings, const struct evidence *evidence);
void check_counters(struct findings *findings, const struct evidence *evidence);
void check_retry(struct findings *findings, const struct evidence *evidence);
void check_rescue(struct findings *findings, const struct evidence *evidence);
void note_costs(struct findings *findings, const struct evidence *evidence);

/* check_radv.c: compares RADV's capture with that of the step before. */
void check_against_radv(struct findings *findings, const struct evidence *evidence);
/* Older releases of RADV keep what follows a shader's last instruction, and we never do. */
bool is_same_shader(const struct known_shader *ours, const struct known_shader *radv);
