/* SPDX-License-Identifier: MIT */
/* A timing capture's CSV and its records in the context file. All of it belongs on the worker
 * thread. A failure sets the capture's outcome, and later calls then do nothing. */
#pragma once

#include "capture/capture.h"
#include "row_builder.h"

struct timing_output;

/* The files get their real names at once, so that a program which is killed leaves them behind.
 * Times count from about `start_ns`. NULL on failure. */
struct timing_output *timing_output_open(struct capture *capture, uint64_t start_ns);
/* Takes submissions in the order in which they were made. */
void timing_output_add(struct timing_output *output, const struct timed_submission *submission);
void timing_output_flush(struct timing_output *output);
/* Writes the last rows, notes what the file holds for the result message, and frees `output`. */
void timing_output_close(struct timing_output *output);
