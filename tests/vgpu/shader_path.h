/* SPDX-License-Identifier: MIT */
/* The instructions that a wave goes through. Of their results only some scalar ones are computed:
 * moves, additions and comparisons of constants and user SGPRs. That is enough for a counted loop
 * to run its true number of times, and for the jumps of prologs and epilogs. Any other condition is
 * invented: forward branches mostly fall through, and loops run about three times. */
#pragma once

#include "memory.h"
#include "shader_code.h"

/* After so many instructions every condition is invented, which ends long loops early. */
#define PATH_EXACT_STEPS 20000

struct path_step {
    enum unit unit;
    bool is_taken;   /* Of a branch. */
    uint64_t target; /* Of UNIT_SET_PC. */
};

struct path {
    struct path_step *steps; /* The caller frees them. */
    size_t count, wait_count;
};

struct shader_launch {
    uint64_t address;
    const uint32_t *user_data;
    unsigned first_user_sgpr, user_sgpr_count;
};

/* The path stops early at what is no instruction, and at a jump whose target is not known. */
struct path shader_path_follow(const struct view *view, const struct shader_launch *launch);
