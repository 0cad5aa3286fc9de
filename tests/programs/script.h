/* SPDX-License-Identifier: MIT */
/* vkscript's words. A file adds its own with a table and REGISTER_WORDS(). */
#pragma once

#include "gpu.h"

#define STEP_MAX_NUMBERS 8

/* One argument of the command line: word[=TEXT][*N]. */
struct step {
    const struct word *word;
    char *text; /* "" without one */
    uint32_t numbers[STEP_MAX_NUMBERS];
    uint32_t number_count;
    uint32_t index_mask; /* which numbers were written as `i` */
    uint32_t times;
    const struct step *block_end; /* the `done` of a word that opens a block */
};

struct slot {
    VkCommandBuffer commands;
    uint32_t family;
    VkCommandBufferLevel level;
};

/* What one thread of the script has chosen so far. */
struct runner {
    struct gpu *gpu;
    uint32_t index; /* of the innermost `repeat`, `threads` or `*N` */
    uint32_t family;
    VkQueue queue;
    VkCommandPool pools[GPU_MAX_FAMILIES];
    ARRAY_OF(struct slot) slots;
    uint32_t slot;
    VkCommandBuffer commands; /* that of `slot` */
    enum pipeline_kind pass;
    VkPipeline pipeline; /* the last one bound */
    uint32_t iterations;
    uint32_t timestamp_count;
    uint64_t wait_value, signal_value; /* for the next submission; 0 for none */
    bool ends_frame;                   /* likewise */
    bool names_devices;                /* likewise */
    uint64_t lap_ns;
};

struct word {
    const char *name;
    void (*run)(struct runner *runner, const struct step *step);
    const char *usage;     /* its arguments, a colon and what it does */
    const char *extension; /* the device extensions that it needs, with spaces between */
    bool opens_block;
};

void words_register(const struct word *words, size_t count);
#define REGISTER_WORDS(table)                                                                      \
    __attribute__((constructor)) static void register_##table(void)                                \
    {                                                                                              \
        words_register(table, ARRAY_LENGTH(table));                                                \
    }

/* The `position`th number among the comma-separated arguments. */
static inline uint32_t step_number(const struct runner *runner, const struct step *step,
                                   uint32_t position, uint32_t fallback)
{
    if (position >= step->number_count)
        return fallback;
    return step->index_mask >> position & 1 ? runner->index : step->numbers[position];
}

/* Whether `flag` is among the comma-separated arguments. */
bool step_has(const struct step *step, const char *flag);

void runner_init(struct runner *runner, struct gpu *gpu);
void runner_finish(struct runner *runner);
struct slot *runner_slot(struct runner *runner, uint32_t number);
