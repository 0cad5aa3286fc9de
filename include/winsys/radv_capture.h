/* SPDX-License-Identifier: MIT */
#pragma once

#include "util/message.h"

/* Returns -EBUSY if the environment turns RADV's own capture on, else 0. */
int winsys_check_radv_capture(struct error *error);
