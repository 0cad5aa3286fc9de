/* SPDX-License-Identifier: MIT */
/* The figures of an engine that are lists, each as one comma-separated text. */
#pragma once

#include "reader/analysis.h"

/* An empty list is NULL. */
struct engine_lists {
    char *start_pcs;         /* "0x1000,0x1200" */
    char *wave_instructions; /* "59x5,60x1": five waves of 59 instructions, then one of 60 */
    char *categories;        /* "salu=35,valu=150" */
    char *userdata;          /* "0000008c,7430df7d" */
};

/* False when out of memory. Finish the lists either way. */
bool engine_lists_init(struct engine_lists *lists, const struct engine_figures *figures);
void engine_lists_finish(struct engine_lists *lists);
