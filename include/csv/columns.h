/* SPDX-License-Identifier: MIT */
/* The columns of a timing capture. docs/timing.md describes them. */
#pragma once

/* X(constant, heading), in file order. Those up to time_us are INTEL_MEASURE's. */
#define TIMING_COLUMNS(X)                                                                          \
    X(DRAW_START, "draw_start")                                                                    \
    X(DRAW_END, "draw_end")                                                                        \
    X(FRAME, "frame")                                                                              \
    X(BATCH, "batch")                                                                              \
    X(BATCH_SIZE, "batch_size")                                                                    \
    X(RENDERPASS, "renderpass")                                                                    \
    X(EVENT_INDEX, "event_index")                                                                  \
    X(EVENT_COUNT, "event_count")                                                                  \
    X(TYPE, "type")                                                                                \
    X(COUNT, "count")                                                                              \
    X(VS, "vs")                                                                                    \
    X(TCS, "tcs")                                                                                  \
    X(TES, "tes")                                                                                  \
    X(GS, "gs")                                                                                    \
    X(FS, "fs")                                                                                    \
    X(CS, "cs")                                                                                    \
    X(MS, "ms")                                                                                    \
    X(TS, "ts")                                                                                    \
    X(IDLE_US, "idle_us")                                                                          \
    X(TIME_US, "time_us")                                                                          \
    X(QUEUE, "queue")                                                                              \
    X(SUBMIT, "submit")                                                                            \
    X(PIPELINE, "pipeline")                                                                        \
    X(LABEL, "label")                                                                              \
    X(METHOD, "method")                                                                            \
    X(GAP, "gap")

enum timing_column {
#define X(constant, heading) TIMING_COLUMN_##constant,
    TIMING_COLUMNS(X)
#undef X
    TIMING_COLUMN_TOTAL
};

/* Stands between the labels of a path, outermost first. */
#define TIMING_LABEL_SEPARATOR " > "

/* The words of the method column. */
#define TIMING_METHOD_SUBMITTED "submitted"
#define TIMING_METHOD_ISOLATED "isolated"
#define TIMING_METHOD_SAMPLED "sampled"

/* The type of a dispatch begins with this. */
#define TIMING_DISPATCH_TYPE "compute"
/* The type of a row that stands for no logged command. */
#define TIMING_UNKNOWN_TYPE "unknown"
/* The type or gap of a row whose commands differ in that. */
#define TIMING_MIXED "mixed"
/* The gap of the row that ends a file until its capture is whole. That row stands for no command.
 */
#define TIMING_GAP_CUT_OFF "cut off"
