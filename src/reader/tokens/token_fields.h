/* SPDX-License-Identifier: MIT */
/* The fields that do not move between generations; token_generations.h has the others. Each is its
 * highest and its lowest bit, as bits() takes them. */
#pragma once

/* From GFX10. */
#define HEADER_SIMD 14, 13
#define HEADER_WGP 17, 15
#define HEADER_SHADER_ARRAY 19, 19
#define HEADER_GFX10_DOUBLE_RATE 31, 28
#define HEADER_DOUBLE_RATE 30, 28
#define HEADER_DOUBLE_DERATE 35, 33

#define STATUS_DELTA_HIGH 15, 12
#define STATUS_DELTA_LOW_BITS 5

#define VALU_IS_DOUBLED 6, 6
#define VALU_SLOT 11, 7
#define IMMEDIATE_SLOT 11, 7
#define SLOT_MASK 23, 8 /* of TOKEN_IMMEDIATE_MASK and TOKEN_READY */
#define NIBBLE_AFTER_INSTRUCTION 23, 20

#define REGISTER_PIPE 8, 7
#define REGISTER_MICRO_ENGINE 10, 9
#define REGISTER_IS_COMPUTE 15, 15
#define REGISTER_ADDRESS 31, 16 /* on GFX9 too, as is the value */
#define REGISTER_VALUE 63, 32

#define INITIATOR_PIPE 15, 14
#define INITIATOR_MICRO_ENGINE 17, 16
#define INITIATOR_KIND 19, 18
#define INITIATOR_VALUE 51, 20

#define EVENT_IS_AT_BOTTOM 11, 11
#define EVENT_KIND 13, 12
#define EVENT_PIPE 15, 14
#define EVENT_MICRO_ENGINE 17, 16
#define EVENT_STAGE 17, 12 /* the three above, taken together */
#define EVENT_ID 23, 18

#define GFX9_MISC_KIND 15, 13
#define GFX9_REGISTER_PIPE 6, 5
#define GFX9_REGISTER_MICRO_ENGINE 8, 7
#define GFX9_COMPUTE_ADDRESS 15, 9
#define GFX9_COMPUTE_VALUE 47, 16
#define GFX9_EVENT_STAGE 8, 5
#define GFX9_EVENT_ID 15, 10
#define GFX9_ISSUE_SIMD 6, 5
#define GFX9_ISSUE_STATES 27, 8 /* two bits for each of the SIMD's ten waves */

#define GFX9_SLOTS_PER_SIMD 16u
