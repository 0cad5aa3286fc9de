/* SPDX-License-Identifier: MIT */
/* The lines that a report opens with: how long frames take, what bounds them, where the GPU's time
 * goes, and the hitches. JSON gets the same figures as keys. */
#pragma once

#include "present/view.h"

/* Returns 0 or -ENOMEM. */
int answer_print(const struct view *view, struct error *error);
