/* SPDX-License-Identifier: MIT */
/* The registers that steer a trace, from Mesa's src/amd/registers/gfx*.json. */
#pragma once

#include "chip.h"

enum trace_register {
    /* One of each per shader engine. */
    BASE,
    BASE_HI,
    SIZE,
    MASK,
    TOKEN_MASK,
    TOKEN_MASK2,
    PERF_MASK,
    HIWATER,
    CTRL,
    MODE,
    WPTR,
    STATUS,
    STATUS2,
    CNTR,
    DROPPED_CNTR,
    ENGINE_REGISTER_COUNT,

    GRBM_GFX_INDEX = ENGINE_REGISTER_COUNT,
    RLC_PERFMON_CLK_CNTL,
    SQG_EVENTS, /* SPI_CONFIG_CNTL, or SPI_SQG_EVENT_CTL on GFX12. */
    COMPUTE_ENABLE,
    NOT_A_TRACE_REGISTER,
};

enum trace_register trace_register_find(uint32_t address);
const char *trace_register_name(enum trace_register name);
