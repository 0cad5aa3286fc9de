/* SPDX-License-Identifier: MIT */
/* Sorts a stream's instruction tokens by wave. Each becomes a step, which has a class and a time
 * but no address. Memory does not grow with the stream: a long wave is handed over in parts. */
#pragma once

#include "reader/decoder.h"

/* Classes of step that follow those of enum sqtt_category. */
enum {
    STEP_SET_PC = SQTT_CATEGORY_COUNT, /* a jump or a call */
    STEP_TARGET, /* the wave goes on at `address`: after a jump, a call or a trap */
    STEP_WAVE_END,
};

#define STEP_BIT(class) (1u << (class))

struct step {
    union {
        uint64_t time;    /* when the instruction was issued */
        uint64_t address; /* 0 if the trace does not give it */
    };
    uint64_t ready;     /* since when it had been waiting for its unit; UINT64_MAX if it had not */
    uint16_t cycles;    /* for which it kept the unit busy */
    uint16_t class_bit; /* STEP_BIT() of its class */
};

enum wave_state {
    WAVE_RUNNING, /* more steps will follow */
    WAVE_ENDED,
    WAVE_CUT_OFF, /* by lost packets, preemption or the end of the trace */
};

struct traced_wave {
    enum wave_state state;
    uint32_t slot; /* below SQTT_TRACED_SLOTS */
    uint32_t simd; /* 0, except on GFX9, which traces all four of a CU */
    uint32_t pipe;
    uint64_t ordinal; /* as in struct analysis_wave_range */
    bool is_first_part;
    const struct step *steps;
    size_t step_count;

    uint64_t start;
    /* Once it has ended: its life, and the sum over that time of the waves on its SIMD. */
    uint64_t cycles, resident_wave_cycles;
};

struct traced_wave_handler {
    /* Takes a wave's next steps. A wave that gave no instruction token is not reported. */
    void (*take_steps)(void *context, const struct traced_wave *wave);
    /* Called about once a megabyte. */
    void (*note_progress)(void *context, size_t offset);
    void *context;
};

/* Reads to the end of the stream, or to its first corrupt token. False when out of memory. */
bool traced_waves_read(const struct sqtt_format *format, const uint8_t *data, size_t size,
                       const struct traced_wave_handler *handler);
