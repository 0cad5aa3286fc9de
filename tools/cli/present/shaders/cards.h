/* SPDX-License-Identifier: MIT */
/* What a capture knows of each pipeline's machine code, as a flat list of facts. */
#pragma once

#include "output/document.h"
#include "reader/profile.h"

enum card_source {
    CARD_FROM_TRACE = 1 << 0,  /* the code objects in an .rgp file */
    CARD_FROM_DRIVER = 1 << 1, /* the statistics that --shader-details saves */
};

struct card_fact {
    uint32_t pipeline; /* its name in the profile */
    uint32_t shader;   /* counts the shaders of all pipelines; one shader's facts are consecutive */
    uint32_t stage, name; /* in `texts` */
    struct cell value;
    const char *description; /* NULL unless the driver gave one */
};

/* Zero-initialise it. Its text may lie in the profile. */
struct cards {
    ARRAY_OF(struct card_fact) facts;
    struct names texts;
};

/* For the pipelines that have events. `sources` holds enum card_source. False when out of memory.
 */
bool cards_collect(struct cards *cards, struct profile *profile, unsigned sources);
void cards_finish(struct cards *cards);
