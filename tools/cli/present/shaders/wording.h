/* SPDX-License-Identifier: MIT */
/* The words and sentences about shaders and their instructions. */
#pragma once

#include "reader/hotspots.h"
#include "reader/wave_limit.h"

#define WORDING_SIZE 512

/* "ps"; NULL if it is unknown. */
const char *stage_word(enum hardware_stage stage);
/* "fragment", "vertex+geometry", or a ray-tracing function's name. NULL if it is unknown. */
const char *describe_stage(const struct hotspot_shader *shader, char text[WORDING_SIZE]);
/* "memory", "vector_alu". */
const char *cause_word(enum hotspot_cause cause);
/* "vgprs", "slots". */
const char *resource_word(enum wave_resource resource);

/* "wave64, 32 VGPRs, ..." NULL for code without metadata. */
const char *describe_resources(const struct hotspot_shader *shader, char text[WORDING_SIZE]);
/* "7.9 waves a SIMD; 8 fit, limited by VGPRs". NULL if neither is known. */
const char *describe_occupancy(const struct hotspot_shader *shader, struct wave_limit limit,
                               char text[WORDING_SIZE]);
/* "61% waiting for memory, most at the load at +0x1a4" */
const char *describe_main_cause(const struct hotspot_shader *shader, char text[WORDING_SIZE]);
/* The instruction's text, or else its kind and its bytes. */
const char *describe_instruction(const struct hotspot_shader *shader, size_t index,
                                 char text[WORDING_SIZE]);
/* "+0x1a4 +0x19c"; NULL for an instruction that waits for none. */
const char *describe_awaited(const struct hotspot_shader *shader, size_t index,
                             char text[WORDING_SIZE]);
