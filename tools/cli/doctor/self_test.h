/* SPDX-License-Identifier: MIT */
/* Runs the steps of steps.h on each GPU, and packs the report and the captures into an archive. */
#pragma once

#include "doctor/archive.h"
#include "doctor/findings.h"
#include "launch/journal_file.h"

struct self_test_request {
    const char *folder; /* keeps the captures, and takes the archive; may be NULL */
    const char *steps;  /* a list of names that steps_check_list() accepts, or NULL for all */
};

/* `archive` is open, or closed if it could not be created. */
void self_test_run(struct findings *findings, const struct self_test_request *request,
                   struct journal_file *journal, struct archive *archive);
