/* SPDX-License-Identifier: MIT */
/* Gives a trace's events the shaders that a timing file's rows have. */
#pragma once

#include "reader/profile.h"

/* Fills DIMENSION_SHADERS from the context file's pipelines. False when out of memory. */
bool trace_name_shaders(struct profile *profile);
