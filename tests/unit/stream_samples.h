/* SPDX-License-Identifier: MIT */
/* Random jobs, arranged as RADV arranges them, with their call lists and the truth about their
 * work.
 */
#pragma once

#include "stream_model.h"

#define SAMPLE_MAX_CALL_LISTS 32
#define SAMPLE_MAX_CALLS 128
#define SAMPLE_MAX_WORK 8192
#define SAMPLE_MAX_LABELS 1024

struct sample_work {
    enum marker_event event;
    uint32_t label;
    uint64_t pipeline; /* Not 0 for the program's own draws and dispatches. */
    bool probed;
};

struct sample {
    struct copier_ib ibs[MODEL_MAX_IBS];
    uint32_t ib_count;
    struct call_list call_lists[SAMPLE_MAX_CALL_LISTS];
    struct api_call calls[SAMPLE_MAX_CALL_LISTS][SAMPLE_MAX_CALLS];
    struct sample_work works[SAMPLE_MAX_WORK]; /* By serial, from 1. */
    uint32_t work_count;
    /* A label's text is its number, in the base-64 digits that sample_label() reads. */
    char label_texts[SAMPLE_MAX_LABELS][4];
    uint32_t label_parents[SAMPLE_MAX_LABELS], label_count;
};

/* Fills the model's memory and call lists. */
void sample_make(struct sample *sample, struct model *model, uint64_t seed);

/* The number of a model_work's label. */
uint32_t sample_label(uint32_t text);
