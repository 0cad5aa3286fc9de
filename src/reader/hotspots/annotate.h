/* SPDX-License-Identifier: MIT */
/* Explains a shader's figures: its loops, what each wait waits for, and where most of the time
 * went. */
#pragma once

#include "reader/hotspots.h"

/* Call it once no more waves will be walked. Drops the padding, or all instructions if none ran,
 * and fills the shader's lines and costs, but not the text. False when out of memory. */
bool annotate_shader(struct hotspot_shader *shader, enum gfx_level level);
