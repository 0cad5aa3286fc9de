/* SPDX-License-Identifier: MIT */
/* What the registers of a launch say about its shaders. */
#pragma once

#include "rewrite/shader_set.h"
#include "rgp/contents.h"
#include "sqtt/chip.h"

/* Everything but the code and its address. `has_task` tells a task shader from a compute shader. */
struct rgp_shader shader_facts(const struct chip *chip, const struct shader_set *set,
                               enum hardware_stage stage, bool has_task);
