/* SPDX-License-Identifier: MIT */
#pragma once

#include "sqtt/chip.h"

/* The waits and cache operations of a whole packet, as MARKER_FLUSH_* bits. */
uint64_t flush_bits_of_packet(enum gfx_level level, const uint32_t *packet);
