/* SPDX-License-Identifier: MIT */
/* GPU memory around the walker and the copier, and a second, plain reading of PM4 that judges their
 * result. Its packet numbers are written out, so that it shares no mistake with them. */
#pragma once

#include "rewrite/copier.h"

#define MODEL_MEMORY UINT64_C(0x800100000000)
#define MODEL_ANCHORS UINT64_C(0x800200000000)
#define MODEL_GENERATED UINT64_C(0x800300000000) /* Like any other address, it cannot be read. */
#define MODEL_MAX_IBS 8

typedef ARRAY_OF(uint32_t) dword_array;

/* A draw or dispatch packet of a copy, and what the markers say of it. */
struct model_work {
    uint32_t serial; /* Its first dword: the tests put a number there. */
    uint32_t event;  /* UINT32_MAX outside an event. */
    uint32_t label;  /* The first four bytes of the innermost open label, or 0. */
    uint64_t bound;
};

struct model {
    enum gfx_level level;
    enum pm4_ring ring;
    dword_array memory;                 /* The driver's, at MODEL_MEMORY. */
    const struct call_list *call_lists; /* Numbered from 1. */
    uint32_t call_list_count;
    uint32_t block_dwords; /* The least that an allocation gives. */
    uint32_t blocks_left;
    bool wants_timestamps;

    struct stream stream;
    struct copier *copier;
    ARRAY_OF(dword_array) blocks;
    struct shader_set last_shaders;

    /* Of the last model_copy(). */
    enum stream_result results[MODEL_MAX_IBS], copy_result;
    struct copier_ib copies[MODEL_MAX_IBS];
    dword_array packets; /* The copies' own, without padding and chains. */
    ARRAY_OF(struct model_work) works;
    ARRAY_OF(char) transcript; /* The markers and the work, in words. */
};

void model_init(struct model *model, enum gfx_level level, enum pm4_ring ring);
void model_finish(struct model *model);

void model_emit(struct model *model, const void *dwords, size_t count);

#define MODEL_PACKET(model, opcode, ...)                                                           \
    do {                                                                                           \
        uint32_t packet_[] = {0, __VA_ARGS__};                                                     \
        packet_[0] = pm4_header(opcode, sizeof(packet_) / sizeof(uint32_t) - 1);                   \
        model_emit(model, packet_, sizeof(packet_) / sizeof(uint32_t));                            \
    } while (0)

void model_anchor(struct model *model, uint32_t number, uint32_t place);

/* The memory from dword `start` to the current end. */
struct copier_ib model_ib(const struct model *model, size_t start);

/* Walks and copies, and nothing else. */
void model_copy(struct model *model, const struct copier_ib *ibs, uint32_t count, bool follows);

/* NULL if each copy is its original without anchors plus well-formed markers; else the fault. */
const char *model_judge(struct model *model, const struct copier_ib *ibs, uint32_t count);
