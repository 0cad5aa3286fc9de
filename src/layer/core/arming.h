/* SPDX-License-Identifier: MIT */
/* What a device's session and its recording threads tell each other, without a lock. It has a cache
 * line to itself, and is seldom written. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "trigger/marks.h"
#include "util/macros.h"

struct arming {
    _Alignas(CACHE_LINE_BYTES) _Atomic uint64_t tick; /* see trigger/rerecording.h */
    atomic_bool is_armed;                             /* a capture runs or is near */
    atomic_bool takes_new_work; /* a one-time buffer begun now should run in a capture */
    atomic_uint recorded_marks; /* of every label recorded so far */
};

static inline bool arming_wants_probes(const struct arming *arming)
{
    return arming->is_armed || (arming->recorded_marks & MARK_BEGIN_CAPTURE);
}

static inline void arming_note_marks(struct arming *arming, unsigned marks)
{
    if ((arming->recorded_marks & marks) != marks)
        arming->recorded_marks |= marks;
}
