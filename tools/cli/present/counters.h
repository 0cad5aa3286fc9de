/* SPDX-License-Identifier: MIT */
/* What the views of a trace's cache counters share: their names, cells, totals and time steps. */
#pragma once

#include "output/document.h"
#include "reader/counter_groups.h"

#define ROUGH_MARK "?"
#define ROUGH_NOTE                                                                                 \
    ROUGH_MARK " marks rough cache counters: the row's work is shorter than the sampling "         \
               "interval, or the samples miss some of it"
#define SHARED_COUNTERS_NOTE                                                                       \
    "cache counters are the whole GPU's, so a row's include whatever ran at the same time"

struct counter_text {
    const char *title;   /* of a chart, a track or a total */
    const char *heading; /* of a column; NULL if only CSV and JSON have one */
    bool is_main;        /* the totals in text and the page's first charts show it */
};
extern const struct counter_text counter_texts[RGP_COUNTER_COUNT];

/* An amount is divided by `frames`. */
struct cell cell_counter(const struct profile *profile, const struct counter_sums *sums,
                         enum rgp_counter counter, size_t frames);

void counters_print_totals(struct document *document, const struct profile *profile,
                           const struct counter_group *total);

/* The part of the span that has samples, in steps of whole samples. Past a few thousand samples,
 * each step takes several. */
struct counter_steps {
    const struct profile *profile;
    size_t count, first_sample, samples_per_step;
};

struct counter_steps counter_steps_of(const struct profile *profile);
/* When a step begins. Step `count` gives the last one's end. */
int64_t counter_step_start(const struct counter_steps *steps, size_t step);
struct counter_sums counter_step_sums(const struct counter_steps *steps, size_t step);

/* Over time, a percentage stays one and an amount becomes a rate, in billions a second. */
const char *counter_rate_unit(enum rgp_counter counter);
/* What turns an amount per microsecond into that unit. */
#define COUNTER_RATE_SCALE 1e-3
