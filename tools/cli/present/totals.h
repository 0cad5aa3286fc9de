/* SPDX-License-Identifier: MIT */
/* What a capture is, and its totals. */
#pragma once

#include "present/view.h"

void totals_print(const struct view *view);

#define ORIGIN_FIELD_COUNT 7
/* The program, the device and the frames. */
void totals_describe_origin(const struct profile *profile, struct field fields[ORIGIN_FIELD_COUNT]);
