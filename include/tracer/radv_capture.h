/* SPDX-License-Identifier: MIT */
#pragma once

#include "util/message.h"

/* Returns -EBUSY if the environment turns RADV's own capture on, else 0. */
int radv_capture_check(struct error *error);
