/* SPDX-License-Identifier: MIT */
/* The counter chunk's writer and reader. */
#pragma once

#include "rgp/counters.h"
#include "sink.h"
#include "sqtt/spm.h"

/* Writes nothing if there are no samples. */
void counter_chunk_write(struct sink *sink, const struct chip *chip,
                         const struct spm_samples *samples);

/* `data` is the whole chunk. Returns NULL, or what is wrong with it. */
const char *counter_chunk_parse(struct rgp_counter_series *series, const uint8_t *data,
                                size_t size);
