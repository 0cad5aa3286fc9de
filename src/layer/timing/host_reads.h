/* SPDX-License-Identifier: MIT */
/* The cheap way to collect timestamps: the host resets the queries before a submission and reads
 * them afterwards, so the GPU runs nothing but the timestamps and never waits for the layer.
 *
 * It serves command buffers that are not for simultaneous use. When one of those is submitted again
 * its last execution has finished, so any results still in its queries can be fetched first.
 * The functions take a primary, or NULL, and may take the timing device's lock. None of them waits.
 */
#pragma once

#include "core/submission.h"
#include "queries.h"

/* Whether the host can collect all of the submission's timestamps. */
bool host_reads_serve(const struct submission *submission);

/* Before any submission: fetches the results that it would overwrite. */
void host_reads_rescue(const struct recording *primary);

/* Then, if the host serves it: resets the queries, whose results will belong in `stamps`. */
void host_reads_expect(const struct recording *primary, struct stamp *stamps);

/* Before a submission that goes unmeasured. A buffer without a twin writes its queries all the
 * same, so this does both of the above for it, and keeps no results. */
void host_reads_discard(const struct recording *primary);

/* Fetches what has arrived. True once `stamps` is final, and no longer written to. */
bool host_reads_poll(const struct recording *primary, const struct stamp *stamps);

/* Whether any of the stamps had arrived at the last poll. */
bool host_reads_have_begun(const struct device *device, const struct stamp *stamps, size_t count);

/* Stops writing to `stamps`. It makes no Vulkan call. */
void host_reads_abandon(const struct recording *primary, const struct stamp *stamps);
