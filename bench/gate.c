/* SPDX-License-Identifier: MIT */
/* How often `diff` is wrong. Usage: bench_gate [PAIRS [design|held-out]] */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gate_model.h"

#define SPIKES(share, from, to) .spikes = (share), .spike_from = (from), .spike_to = (to)

/* The method was developed on these. */
static const struct workload design[] = {
    {.name = "steady"},
    {.name = "steady, 50 rows", .rows = 50},
    {.name = "noise 10%", .noise = 0.1},
    {.name = "noise 20%", .noise = 0.2},
    {.name = "noise 40%", .noise = 0.4},
    {.name = "Pareto tail, index 4", .tail = 4},
    {.name = "cached in 6%", .works = 0.94, .idle = 0.005},
    {.name = "cached in 50%", .works = 0.5, .idle = 0.005},
    {.name = "cached in 30%, at 0.4 of the cost", .works = 0.7, .idle = 0.4},
    {.name = "cached in 4 frames of 5", .period = 5, .idle = 0.005},
    {.name = "4% spikes of 2-10x", SPIKES(0.04, 2, 10)},
    {.name = "4% spikes of 2-10x, 25 rows", SPIKES(0.04, 2, 10), .rows = 25},
    {.name = "10% spikes of 3x", SPIKES(0.1, 3, 3)},
    {.name = "2% spikes of 20x", SPIKES(0.02, 20, 20)},
    {.name = "5% spikes of 10-30x", SPIKES(0.05, 10, 30)},
    {.name = "every 10th frame", .period = 10},
    {.name = "every 20th frame", .period = 20},
    {.name = "15% of frames", .works = 0.15},
    {.name = "5% of frames", .works = 0.05},
    {.name = "scene triples, clock 2%", .scene = 2, .wander = 0.02},
    {.name = "scene doubles, 3% spikes of 3-6x", .scene = 1, SPIKES(0.03, 3, 6)},
    {.name = "cached in 20%, 3% spikes of 3-6x", .works = 0.8, .idle = 0.01, SPIKES(0.03, 3, 6)},
};

/* These were written down at the same time, and first run when the method was finished. To change
 * the method, develop it on both lists and write a new one. */
static const struct workload held_out[] = {
    {.name = "steady, 1 row", .rows = 1},
    {.name = "noise 5%, 30 rows", .noise = 0.05, .rows = 30},
    {.name = "noise 15%, 10 rows", .noise = 0.15, .rows = 10},
    {.name = "noise 30%, 2 rows", .noise = 0.3, .rows = 2},
    {.name = "Pareto tail, index 6, 8 rows", .tail = 6, .rows = 8},
    {.name = "Pareto tail, index 3, 2 rows", .tail = 3, .rows = 2},
    {.name = "cached in 15%, 8 rows", .works = 0.85, .idle = 0.02, .rows = 8},
    {.name = "cached in 65%, noise 5%", .works = 0.35, .idle = 0.05, .noise = 0.05},
    {.name = "cached in 2 frames of 3, at 0.2", .period = 3, .idle = 0.2},
    {.name = "1% spikes of 50x, 8 rows", SPIKES(0.01, 50, 50), .rows = 8},
    {.name = "5% spikes of 4x, among 40 steady", SPIKES(0.05, 4, 4), .rows = 2, .steady_rows = 40},
    {.name = "7% spikes of 1.5-5x, 12 rows", SPIKES(0.07, 1.5, 5), .rows = 12},
    {.name = "15% spikes of 2x, noise 5%", SPIKES(0.15, 2, 2), .noise = 0.05},
    {.name = "3% spikes of 5-15x, noise 10%", SPIKES(0.03, 5, 15), .noise = 0.1},
    {.name = "every 7th frame, noise 5%", .period = 7, .noise = 0.05},
    {.name = "every 16th frame, 8 rows", .period = 16, .rows = 8},
    {.name = "every 25th frame, 2 rows", .period = 25, .rows = 2},
    {.name = "25% of frames, 8 rows", .works = 0.25, .rows = 8},
    {.name = "8% of frames, 2 rows", .works = 0.08, .rows = 2},
    {.name = "scene halves, clock 1%, 8 rows", .scene = -0.5, .wander = 0.01, .rows = 8},
    {.name = "scene grows 5x, noise 5%", .scene = 4, .noise = 0.05},
    {.name = "scene grows 50%, cached in 30%", .scene = 0.5, .works = 0.7, .idle = 0.01},
};

int main(int argc, char **argv)
{
    static const unsigned strides[] = {1, 2, 4, 10};
    unsigned pairs = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 200;
    bool is_design = argc > 2 && strcmp(argv[2], "design") == 0;
    const struct workload *workloads = is_design ? design : held_out;
    size_t count = is_design ? ARRAY_LENGTH(design) : ARRAY_LENGTH(held_out);

    printf("Percent of pairs that fail the gate, and in brackets those that are \"slower\"\n"
           "%-34s%14s%14s%14s%14s%14s\n",
           "", "unchanged", "all frames", "1 in 2", "1 in 4", "1 in 10");
    uint64_t seed = is_design ? 1000 : 2000;
    for (size_t i = 0; i < count; i++) {
        struct gate_rates rates = model_gate_rates(&workloads[i], 0, seed++, 4 * pairs);
        printf("%-34s%7.1f (%4.1f)", workloads[i].name, rates.failing, rates.slower);
        for (size_t j = 0; j < ARRAY_LENGTH(strides); j++) {
            rates = model_gate_rates(&workloads[i], strides[j], seed++, pairs);
            printf("%6.1f (%5.1f)", rates.failing, rates.slower);
        }
        printf("\n");
        fflush(stdout);
    }
    return 0;
}
