/* SPDX-License-Identifier: MIT */
/* How far a stream got before its buffer was full. The layer uses it too. */
#pragma once

#include "reader/decoder.h"

struct stream_reach {
    uint64_t events;       /* whose markers it holds */
    uint64_t busy_cycles;  /* in which a command buffer was open or a wave ran */
    uint64_t quiet_cycles; /* those of them before the first wave */
    bool ends_in_work;
};

/* For GFX9 and later. False when out of memory. */
bool stream_measure_reach(const struct sqtt_format *format, const uint8_t *data, size_t size,
                          struct stream_reach *reach);
