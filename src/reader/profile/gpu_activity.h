/* SPDX-License-Identifier: MIT */
/* When the GPU was working, on any queue, and for what. */
#pragma once

#include "reader/profile.h"

struct activity_piece {
    int64_t start, end;
    int64_t busy_before; /* the length of all earlier pieces */
    uint64_t frame;      /* its number */
    uint32_t pass;
};

/* In order and without overlap. free() `items`. */
struct gpu_activity {
    struct activity_piece *items;
    size_t count, capacity;
};

/* Takes the events, and the work of the frames that were not read. False when out of memory. */
bool gpu_activity_init(struct gpu_activity *activity, const struct profile *profile);
/* The index of the first piece that ends after `time`. */
size_t gpu_activity_after(const struct gpu_activity *activity, int64_t time);
int64_t gpu_activity_between(const struct gpu_activity *activity, int64_t start, int64_t end);
