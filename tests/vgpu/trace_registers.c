/* SPDX-License-Identifier: MIT */
#include "trace_registers.h"

/* The addresses' columns. */
static const unsigned columns[] = {
    [GFX8] = 0, [GFX9] = 1, [GFX10] = 2, [GFX10_3] = 3, [GFX11] = 4, [GFX11_5] = 4, [GFX12] = 5};

static const struct {
    const char *name;
    uint32_t addresses[6];
} registers[NOT_A_TRACE_REGISTER] = {
    [BASE] = {"BASE", {0x30cc0, 0x30cc0, 0x8d00, 0x8d00, 0x367a0, 0x3679c}},
    [BASE_HI] = {"BASE_HI", {0x30cdc, 0x30cdc, 0, 0, 0, 0x367a0}},
    [SIZE] = {"SIZE", {0x30cc4, 0x30cc4, 0x8d04, 0x8d04, 0x367a4, 0x36798}},
    [MASK] = {"MASK", {0x30cc8, 0x30cc8, 0x8d14, 0x8d14, 0x367b4, 0x367b4}},
    [TOKEN_MASK] = {"TOKEN_MASK", {0x30ccc, 0x30ccc, 0x8d18, 0x8d18, 0x367b8, 0x367b8}},
    [TOKEN_MASK2] = {"TOKEN_MASK2", {0x30ce0, 0x30ce0}},
    [PERF_MASK] = {"PERF_MASK", {0x30cd0, 0x30cd0}},
    [HIWATER] = {"HIWATER", {0x30cec, 0x30cec}},
    [CTRL] = {"CTRL", {0x30cd4, 0x30cd4, 0x8d1c, 0x8d1c, 0x367b0, 0x367b0}},
    [MODE] = {"MODE", {0x30cd8, 0x30cd8}},
    [WPTR] = {"WPTR", {0x30ce4, 0x30ce4, 0x8d10, 0x8d10, 0x367bc, 0x367bc}},
    [STATUS] = {"STATUS", {0x30ce8, 0x30ce8, 0x8d20, 0x8d20, 0x367d0, 0x367d0}},
    [STATUS2] = {"STATUS2", {0, 0, 0, 0x8d3c, 0x367d4, 0x367d4}},
    [CNTR] = {"CNTR", {0x8e40, 0x30cf0}},
    [DROPPED_CNTR] = {"DROPPED_CNTR", {0, 0, 0x8d24, 0x8d24, 0x367e8, 0x367e8}},
    [GRBM_GFX_INDEX] = {"GRBM_GFX_INDEX", {0x30800, 0x30800, 0x30800, 0x30800, 0x30800, 0x30800}},
    [RLC_PERFMON_CLK_CNTL] = {"RLC_PERFMON_CLK_CNTL", {0x372fc, 0x372fc, 0x37390, 0x37390}},
    [SQG_EVENTS] = {"SQG_EVENTS", {0x9100, 0x31100, 0x31100, 0x31100, 0x31100, 0x31120}},
    [COMPUTE_ENABLE] = {"COMPUTE_ENABLE", {0xb878, 0xb878, 0xb878, 0xb878, 0xb878, 0xb878}},
};

enum trace_register trace_register_find(uint32_t address)
{
    if (chip.generation == GFX6 || !address)
        return NOT_A_TRACE_REGISTER;
    enum trace_register name = 0;
    while (name < NOT_A_TRACE_REGISTER &&
           registers[name].addresses[columns[chip.generation]] != address)
        name++;
    return name;
}

const char *trace_register_name(enum trace_register name)
{
    return registers[name].name;
}
