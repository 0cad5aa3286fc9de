/* SPDX-License-Identifier: MIT */
/* What the writer takes and the readers give back. Pointers are borrowed. */
#pragma once

#include "rgp/format.h"
#include "util/stages.h"

/* The tokens of one shader engine. */
struct rgp_trace {
    uint32_t engine;      /* numbers skip fused-off engines */
    uint32_t traced_unit; /* whose instructions were traced: a CU, from GFX10 a WGP */
    const void *data;
    size_t size;
};

/* The words of the metadata: "vs", "vertex". */
const char *rgp_hardware_stage_name(enum hardware_stage stage);
const char *rgp_api_stage_name(enum shader_stage stage);

struct rgp_shader_resources {
    uint32_t vgprs, sgprs;
    uint32_t wave_size;
    uint32_t lds_bytes;
    uint32_t scratch_bytes; /* per wave */
};

struct rgp_shader {
    enum hardware_stage stage;
    uint32_t api_stages; /* 1 << enum shader_stage for each stage merged into it */
    struct rgp_shader_resources resources;
    uint64_t hash;   /* of the code */
    uint64_t offset; /* from the code object's address */
    const void *code;
    size_t size;
};

#define RGP_FUNCTION_NAME_SIZE 32
#define RGP_FUNCTION_KIND_SIZE 16

/* Shaders that share one load address. The file holds the gaps between them too. */
struct rgp_code_object {
    struct rgp_hash hash;
    /* In ascending order of offset, not overlapping, each hardware stage at most once. */
    struct rgp_shader shaders[HARDWARE_STAGE_COUNT];
    uint32_t shader_count;
    /* Set where the only shader is jumped to, not launched: its symbol and kind, as in "chit_1"
     * and "ClosestHit". */
    char function_name[RGP_FUNCTION_NAME_SIZE], function_kind[RGP_FUNCTION_KIND_SIZE];
};
