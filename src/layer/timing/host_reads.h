/* SPDX-License-Identifier: MIT */
/* A transfer-only queue can write timestamps, but neither reset nor copy them, so the host does.
 * That takes a primary which is not for simultaneous use: when it is submitted again, its last
 * execution has finished. These functions ignore any other recording, and NULL. */
#pragma once

#include "queries.h"

/* Before a submission, under the timing device's lock. It first fetches results still expected. */
void host_reads_reset(const struct recording *recording);

/* After a submission: its results belong in `stamps`. */
void host_reads_expect(const struct recording *recording, struct stamp *stamps);

/* Lets go of `stamps`. With `has_finished` it first fills them, unless the process is exiting.
 * False if they were left empty. */
bool host_reads_conclude(const struct recording *recording, const struct stamp *stamps,
                         bool has_finished);
