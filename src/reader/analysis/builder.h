/* SPDX-License-Identifier: MIT */
/* The steps from decoded engines to an analysis. Each returns false when out of memory. */
#pragma once

#include "engine.h"

struct builder {
    struct analysis *analysis;
    const uint8_t *file;
    struct engine *engines; /* one for each of the analysis's, if it is decoded */
    /* Every engine records every marker, unless it lost some. Events are made from the markers of
     * this one, which has the most. */
    struct engine *reference;
    uint64_t unmatched_pops;
};

/* Chooses the reference, and puts the engines on one time base. */
void align_engines(struct builder *builder);
/* One instant in the time of the reference and in the engine's, if both have real-time tokens. */
bool real_time_of_reference(const struct builder *builder, const struct engine *engine,
                            uint64_t *reference_time, uint64_t *time);
/* Takes the shader clock from those tokens. There is a reference. */
void measure_clock(struct builder *builder);
/* Makes the queues, pipelines, events, labels and barriers from the reference's markers. */
bool build_events(struct builder *builder);
/* Gives the events their waves, the labels their times, and the engines their timelines. */
bool merge_engines(struct builder *builder);

bool add_defect(struct analysis *analysis, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds what is wrong with the tokens, beginning with what makes the file damaged. */
bool find_defects(const struct builder *builder);
