/* SPDX-License-Identifier: MIT */
/* Does the work of the shaders of RADV's on which timestamp queries and its own capture depend:
 * those that fill a buffer, copy one, and copy 64-bit timestamps. Each is known by its arguments.
 */
#pragma once

#include "processor.h"

/* Call for each dispatch that counts threads rather than groups, as only a driver's do. */
void builtins_run(const struct processor *processor, uint32_t threads);
