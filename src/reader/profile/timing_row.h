/* SPDX-License-Identifier: MIT */
/* The rows of a timing file, ours or INTEL_MEASURE's, as written or as a spreadsheet saved them. */
#pragma once

#include "csv/columns.h"
#include "reader/context_timing.h"
#include "reader/records.h"

/* A spreadsheet may have dropped the decimals of a time. */
#define TIME_TOLERANCE_NS 500

enum timing_method {
    TIMING_UNSTATED,
    TIMING_SUBMITTED,
    TIMING_ISOLATED,
    TIMING_SAMPLED,
    TIMING_INTEL_MEASURE, /* its stamps count ticks of an unknown length, not nanoseconds */
};

struct timing_row {
    uint64_t line;
    enum timing_method method;
    /* By column. Empty where the file lacks one, and without the guard against formulas. */
    struct record_field text[TIMING_COLUMN_TOTAL];
    uint64_t frame;
    uint32_t commands;
    struct row_id id;           /* 0 where the row has none */
    uint64_t renderpass, count; /* 0 if the row has none */
    uint64_t submit;            /* UINT64_MAX if the row has none */

    bool timed; /* otherwise the rest is 0 */
    uint64_t start_stamp, end_stamp;
    bool stamps_rounded; /* by a spreadsheet, or perhaps just round */
    int64_t idle_ns, time_ns;

    /* Set by corrector.h. */
    int64_t measured_ns;
    uint32_t fit_group;
};

/* What was in the file beside its rows. */
struct timing_extras {
    bool is_cut_off;       /* it has the row that says so, which is not visited */
    uint64_t cut_line;     /* the last row, if it is unfinished */
    uint64_t warning_line; /* the first where INTEL_MEASURE says that it dropped data */
};

const char *timing_heading(enum timing_column column);

/* Whether a file that begins with these bytes is text, and so not a trace. */
bool timing_is_text(const char *head, size_t size);

/* Calls `visit` for each row until it fails. Returns 0, or -errno with the line and the cause. */
int timing_rows_read(const struct record_input *input,
                     int (*visit)(void *context, const struct timing_row *row), void *context,
                     struct timing_extras *extras, struct error *error);
