/* SPDX-License-Identifier: MIT */
/* Each shader engine's thread-trace unit. Register names are Mesa's, less SQ_THREAD_TRACE_.
 * Functions that return bool give false after a violation. */
#pragma once

#include "processor.h"
#include "shader_path.h"

#define COMPUTE_THREAD_TRACE_ENABLE 0xb878

enum {
    EVENT_TRACE_START = 51,
    EVENT_TRACE_STOP = 52,
    EVENT_TRACE_MARKER = 53,
    EVENT_TRACE_DRAW = 54,
    EVENT_TRACE_FINISH = 55,
};

/* In the order of the trace registers' stage masks. */
enum stage {
    PS,
    VS,
    GS,
    ES,
    HS,
    LS,
    CS,
    STAGE_COUNT
};

/* Whether any engine's mode is on. Needs no lock, unlike the rest, which need the hardware's. */
bool tracer_is_on(void);

bool tracer_owns(uint32_t address);

/* Sees every register write. */
bool tracer_write(struct processor *processor, uint32_t address, uint32_t value, bool privileged);

bool tracer_read(struct processor *processor, uint32_t address, uint32_t *value);
bool tracer_poll(struct processor *processor, uint32_t address, uint32_t function,
                 uint32_t reference, uint32_t mask, uint32_t *value);
bool tracer_event(struct processor *processor, uint32_t event);
void tracer_dispatch(const struct processor *processor);

/* Runs two waves per engine for each bit of `stages`, one of them on the detailed unit.
 * Where `waves` is more than that, the engines share the rest as short ones.
 * `launches` has an entry for each stage. */
bool tracer_waves(struct processor *processor, unsigned stages,
                  const struct shader_launch *launches, uint64_t cycles, uint64_t waves);

bool tracer_end_job(struct processor *processor);
void tracer_reset(void);

/* Replaces what pointed into the dead process. */
void tracer_take_over(void);
