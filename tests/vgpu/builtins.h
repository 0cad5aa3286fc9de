/* SPDX-License-Identifier: MIT */
/* Does the work of the two shaders of RADV's on which timestamp queries depend: the one that fills
 * a buffer and the one that copies 64-bit timestamps. Each is known by its arguments. */
#pragma once

#include "processor.h"

/* Call for each dispatch that counts threads rather than groups, as only a driver's do. */
void builtins_run(const struct processor *processor, uint32_t threads);
