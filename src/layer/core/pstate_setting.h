/* SPDX-License-Identifier: MIT */
#pragma once

#include "settings/settings.h"
#include "winsys/pstate.h"

static inline enum winsys_pstate pstate_of_setting(enum pstate_setting setting)
{
    static const enum winsys_pstate pstates[] = {
        [PSTATE_SETTING_PEAK] = WINSYS_PSTATE_PEAK,
        [PSTATE_SETTING_STANDARD] = WINSYS_PSTATE_STANDARD,
        [PSTATE_SETTING_MIN_SCLK] = WINSYS_PSTATE_MIN_SCLK,
        [PSTATE_SETTING_MIN_MCLK] = WINSYS_PSTATE_MIN_MCLK,
    };
    return pstates[setting];
}
