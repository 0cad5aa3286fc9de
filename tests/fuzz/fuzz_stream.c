/* SPDX-License-Identifier: MIT */
/* Any command stream is copied right or refused. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "stream_samples.h"

/* An input is this, then the driver's memory. */
struct head {
    uint8_t level, ring, seed, follows;
    struct {
        uint16_t start, dwords;
    } ibs[3];
};

/* The call lists of an input are those of one of these samples. */
#define SEEDS 8
static struct sample samples[SEEDS];
static uint32_t call_list_counts[SEEDS];

void fuzz_make_seeds(void)
{
    for (uint8_t seed = 0; seed < SEEDS; seed++) {
        struct head head = {seed, 0, seed};
        struct model model;
        model_init(&model, GFX11, PM4_RING_GRAPHICS);
        sample_make(&samples[seed], &model, seed);
        call_list_counts[seed] = model.call_list_count;
        for (uint32_t i = 0; i < samples[seed].ib_count; i++) {
            head.ibs[i].start = (uint16_t)((samples[seed].ibs[i].address - MODEL_MEMORY) / 4);
            head.ibs[i].dwords = (uint16_t)samples[seed].ibs[i].dwords;
        }
        size_t bytes = model.memory.count * sizeof(uint32_t);
        uint8_t *input = malloc(sizeof(head) + bytes);
        if (!input)
            abort();
        memcpy(input, &head, sizeof(head));
        memcpy(input + sizeof(head), model.memory.items, bytes);
        fuzz_add_seed(input, sizeof(head) + bytes);
        free(input);
        model_finish(&model);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct head head;
    if (size < sizeof(head))
        return 0;
    memcpy(&head, data, sizeof(head));

    struct model model;
    model_init(&model, head.level % GFX_LEVEL_COUNT, head.ring % 2);
    model.call_lists = samples[head.seed % SEEDS].call_lists;
    model.call_list_count = call_list_counts[head.seed % SEEDS];
    model.wants_timestamps = true;
    model_emit(&model, data + sizeof(head), (size - sizeof(head)) / sizeof(uint32_t));

    struct copier_ib ibs[3];
    for (size_t i = 0; i < 3; i++)
        ibs[i] =
            (struct copier_ib){MODEL_MEMORY + UINT64_C(4) * head.ibs[i].start, head.ibs[i].dwords};
    for (int follows = 0; follows <= head.follows % 2; follows++) {
        model_copy(&model, ibs, 3, follows);
        const char *fault = model_judge(&model, ibs, 3);
        if (fault) {
            fprintf(stderr, "%s\n", fault);
            abort();
        }
    }
    model_finish(&model);
    return 0;
}
