/* SPDX-License-Identifier: MIT */
/* The fixed clock levels at which a GPU can be held for profiling. */
#pragma once

/* In the order of the choices of --pstate. */
enum pstate {
    PSTATE_PEAK,
    PSTATE_STANDARD,
    PSTATE_MIN_SCLK,
    PSTATE_MIN_MCLK,
};

static inline const char *pstate_name(enum pstate pstate)
{
    static const char *const names[] = {
        [PSTATE_PEAK] = "peak",
        [PSTATE_STANDARD] = "standard",
        [PSTATE_MIN_SCLK] = "min_sclk",
        [PSTATE_MIN_MCLK] = "min_mclk",
    };
    return names[pstate];
}
