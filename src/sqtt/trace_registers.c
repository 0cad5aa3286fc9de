/* SPDX-License-Identifier: MIT */
/* Addresses and fields are those of Mesa's src/amd/registers/gfx*.json. Values and order are what
 * RADV 26.1 writes (ac_sqtt.c, ac_cmdbuf_cp.c, radv_cs.c, radv_cp_dma.c). */
#include "trace_registers.h"

#define BIT(position) (1u << (position))
#define FIELD(value, position) ((uint32_t)(value) << (position))

#define WRITE(address_, bits_, operand_)                                                           \
    {                                                                                              \
        .address = (address_), .bits = (bits_), .operand = (operand_)                              \
    }
#define SWITCH(address_, on_, off_)                                                                \
    {                                                                                              \
        .address = (address_), .on = (on_), .off = (off_)                                          \
    }

/* RLC_PERFMON_CLK_CNTL */
#define PERFMON_CLOCK_ON BIT(0)

/* SPI_CONFIG_CNTL. From GFX9 the write must repeat the register's default priorities. */
#define SQG_TOP_AND_BOP_EVENTS (BIT(24) | BIT(25))
#define GFX12_SQG_TOP_AND_BOP_EVENTS (BIT(0) | BIT(1))
#define GPR_WRITE_PRIORITY 0x2c688u
#define EXP_PRIORITY_ORDER FIELD(3, 21)
#define PS_PKR_PRIORITY_CNTL FIELD(3, 30)
#define GFX9_SPI_PRIORITIES (GPR_WRITE_PRIORITY | EXP_PRIORITY_ORDER)
#define GFX10_SPI_PRIORITIES (GFX9_SPI_PRIORITIES | PS_PKR_PRIORITY_CNTL)

/* GFX8 and GFX9 */

#define GFX8_BASE 0x30cc0
#define GFX8_SIZE 0x30cc4
#define GFX8_MASK 0x30cc8
#define GFX8_TOKEN_MASK 0x30ccc
#define GFX8_PERF_MASK 0x30cd0
#define GFX8_CTRL 0x30cd4
#define GFX8_MODE 0x30cd8
#define GFX8_BASE2 0x30cdc
#define GFX8_TOKEN_MASK2 0x30ce0
#define GFX8_WPTR 0x30ce4
#define GFX8_STATUS 0x30ce8
#define GFX8_HIWATER 0x30cec
#define GFX8_RLC_PERFMON_CLK_CNTL 0x372fc
#define GFX8_SPI_CONFIG_CNTL 0x9100
#define GFX8_CNTR 0x8e40
#define GFX9_SPI_CONFIG_CNTL 0x31100
#define GFX9_CNTR 0x30cf0

#define GFX8_RESET_BUFFER BIT(31)
#define GFX8_ALL_SIMDS FIELD(0xf, 8)
#define GFX8_STALL_REG_SPI_SQ (BIT(7) | BIT(14) | BIT(15))
#define GFX8_RANDOM_SEED FIELD(0xffff, 16)
#define GFX8_TOKENS_BUT_PERF 0xbfffu
#define GFX8_ALL_REGISTERS FIELD(0xff, 16)
#define GFX8_ALL_STAGES 0x49249u
#define GFX8_MODE_ON FIELD(1, 21)
#define GFX8_AUTOFLUSH BIT(25)
#define GFX9_TC_PERF BIT(26)
#define GFX8_HIWATER_LEVEL 4u
#define GFX8_BUSY BIT(30)
#define GFX9_UTC_ERROR BIT(28)

/* One mask bit per token type: INST, INST_PC and ISSUE. RADV always leaves them on. */
#define GFX8_INSTRUCTION_TOKENS (BIT(10) | BIT(11) | BIT(13))

/* TC_WB, TCL1, TC, SH_KCACHE and SH_ICACHE */
#define GFX8_COHER_ALL (BIT(18) | BIT(22) | BIT(23) | BIT(27) | BIT(29))

/* clang-format off */
#define GFX8_ENGINE(mask)                                                                          \
    WRITE(GFX8_BASE2, 0, OPERAND_PAGE_HIGH),                                                       \
    WRITE(GFX8_BASE, 0, OPERAND_PAGE_LOW),                                                         \
    WRITE(GFX8_SIZE, 0, OPERAND_PAGES),                                                            \
    WRITE(GFX8_CTRL, GFX8_RESET_BUFFER, OPERAND_NONE),                                             \
    WRITE(GFX8_MASK, GFX8_ALL_SIMDS | GFX8_STALL_REG_SPI_SQ | (mask), OPERAND_CU),                 \
    WRITE(GFX8_TOKEN_MASK, GFX8_TOKENS_BUT_PERF | GFX8_ALL_REGISTERS, OPERAND_TOKENS),             \
    WRITE(GFX8_PERF_MASK, UINT32_MAX, OPERAND_NONE),                                               \
    WRITE(GFX8_TOKEN_MASK2, UINT32_MAX, OPERAND_NONE),                                             \
    WRITE(GFX8_HIWATER, GFX8_HIWATER_LEVEL, OPERAND_NONE)

#define GFX8_COMMON(mode_bits)                                                                     \
    .clock = SWITCH(GFX8_RLC_PERFMON_CLK_CNTL, PERFMON_CLOCK_ON, 0),                               \
    .mode = SWITCH(GFX8_MODE, GFX8_ALL_STAGES | GFX8_MODE_ON | GFX8_AUTOFLUSH | (mode_bits), 0),   \
    .instruction_tokens = GFX8_INSTRUCTION_TOKENS,                                                 \
    .write_pointer = GFX8_WPTR,                                                                    \
    .write_pointer_mask = BIT(30) - 1,                                                             \
    .status = GFX8_STATUS,                                                                         \
    .busy_mask = GFX8_BUSY,                                                                        \
    .counter_counts_all = true,                                                                    \
    .page_high_mask = 0xf,                                                                         \
    .invalidate_caches = GFX8_COHER_ALL
/* clang-format on */

/* GFX10 and later */

#define GFX10_BUF0_BASE 0x8d00
#define GFX10_BUF0_SIZE 0x8d04
#define GFX10_WPTR 0x8d10
#define GFX10_MASK 0x8d14
#define GFX10_TOKEN_MASK 0x8d18
#define GFX10_CTRL 0x8d1c
#define GFX10_STATUS 0x8d20
#define GFX10_DROPPED_CNTR 0x8d24
#define GFX10_RLC_PERFMON_CLK_CNTL 0x37390

#define GFX11_BUF0_BASE 0x367a0
#define GFX11_BUF0_SIZE 0x367a4
#define GFX11_CTRL 0x367b0
#define GFX11_MASK 0x367b4
#define GFX11_TOKEN_MASK 0x367b8
#define GFX11_WPTR 0x367bc
#define GFX11_STATUS 0x367d0
#define GFX11_DROPPED_CNTR 0x367e8

#define GFX12_BUF0_SIZE 0x36798
#define GFX12_BUF0_BASE_LO 0x3679c
#define GFX12_BUF0_BASE_HI 0x367a0
#define GFX12_SPI_SQG_EVENT_CTL 0x31120

/* MASK. GFX11 has no VS, ES or LS waves. */
#define GFX10_ALL_STAGES FIELD(0x7f, 10)
#define GFX11_ALL_STAGES FIELD(0x55, 10)

/* TOKEN_MASK. The registers: SQDEC, SHDEC, GFXUDEC, COMP, CONTEXT and CONFIG. */
#define INCLUDE_REGISTERS FIELD(0x3f, 16)
/* VMEMEXEC, ALUEXEC, VALUINST, IMMEDIATE and INST */
#define EXCLUDE_INSTRUCTIONS (BIT(0) | BIT(1) | BIT(2) | BIT(5) | BIT(8))
#define GFX10_EXCLUDE_PERF BIT(11)
#define GFX10_3_BOP_EVENTS BIT(12)
#define GFX12_BOP_EVENTS BIT(13)
#define GFX12_EXCLUDE_BARRIER_WAIT BIT(14)
#define GFX12_EXCLUDE_CP_ME_MC_RADDR FIELD(2, 26)

/* CTRL */
#define MODE_ON 1u
#define HIWATER FIELD(5, 6)
#define LOWATER_OFFSET FIELD(4, 20)
#define REALTIME_EVERY_4096_CLOCKS FIELD(2, 16)
#define AUTO_FLUSH_MODE BIT(29)
#define DRAW_EVENTS BIT(31)
#define GFX10_STALL_REG_SPI_SQ (BIT(9) | BIT(10) | BIT(11))
#define GFX10_UTIL_TIMER BIT(13)
#define GFX11_STALL_REG_SPI_SQ (FIELD(2, 9) | BIT(11) | BIT(12))
#define GFX12_UTIL_TIMER BIT(14)
#define GFX10_CONTROL (GFX10_STALL_REG_SPI_SQ | GFX10_UTIL_TIMER | REALTIME_EVERY_4096_CLOCKS)
#define GFX11_CONTROL (GFX11_STALL_REG_SPI_SQ | GFX10_UTIL_TIMER | REALTIME_EVERY_4096_CLOCKS)
#define GFX12_CONTROL (GFX11_STALL_REG_SPI_SQ | GFX12_UTIL_TIMER | LOWATER_OFFSET)

/* STATUS */
#define FINISH_PENDING FIELD(0xfff, 0)
#define FINISH_DONE FIELD(0xfff, 12)
#define UTC_ERROR BIT(24)
#define BUSY BIT(25)

/* GLI_INV, GLK_INV, GLV_INV, GL2_INV and GL2_WB; before GFX12 also GLM_WB, GLM_INV and GL1_INV */
#define GFX12_GCR_ALL (BIT(0) | BIT(7) | BIT(8) | BIT(14) | BIT(15))
#define GFX10_GCR_ALL (GFX12_GCR_ALL | BIT(4) | BIT(5) | BIT(9))

/* clang-format off */
#define RDNA_COMMON(ctrl, control)                                                                 \
    .mode = SWITCH(ctrl, HIWATER | DRAW_EVENTS | (control) | MODE_ON,                              \
                   HIWATER | DRAW_EVENTS | (control)),                                             \
    .instruction_tokens = EXCLUDE_INSTRUCTIONS,                                                    \
    .write_pointer_mask = BIT(29) - 1,                                                             \
    .finish_done_mask = FINISH_DONE,                                                               \
    .write_error_mask = UTC_ERROR,                                                                 \
    .busy_mask = BUSY

#define GFX10_EVENTS                                                                               \
    SWITCH(GFX9_SPI_CONFIG_CNTL, GFX10_SPI_PRIORITIES | SQG_TOP_AND_BOP_EVENTS,                    \
           GFX10_SPI_PRIORITIES)

#define GFX10_COMMON(tokens, control)                                                              \
    RDNA_COMMON(GFX10_CTRL, GFX10_CONTROL | (control)),                                            \
    .clock = SWITCH(GFX10_RLC_PERFMON_CLK_CNTL, PERFMON_CLOCK_ON, 0),                              \
    .events = GFX10_EVENTS,                                                                        \
    .engine = {                                                                                    \
        WRITE(GFX10_BUF0_SIZE, 0, OPERAND_PAGES_PAGE_HIGH),                                        \
        WRITE(GFX10_BUF0_BASE, 0, OPERAND_PAGE_LOW),                                               \
        WRITE(GFX10_MASK, GFX10_ALL_STAGES, OPERAND_WGP),                                          \
        WRITE(GFX10_TOKEN_MASK, INCLUDE_REGISTERS | GFX10_EXCLUDE_PERF | (tokens), OPERAND_TOKENS),\
    },                                                                                             \
    .write_pointer = GFX10_WPTR,                                                                   \
    .status = GFX10_STATUS,                                                                        \
    .counter = GFX10_DROPPED_CNTR,                                                                 \
    .page_high_mask = 0xf,                                                                         \
    .invalidate_caches = GFX10_GCR_ALL,                                                            \
    .max_copy_bytes = BIT(26) - 32

#define GFX11_REPORTS                                                                              \
    .write_pointer = GFX11_WPTR,                                                                   \
    .finish_pending_mask = FINISH_PENDING,                                                         \
    .status = GFX11_STATUS,                                                                        \
    .counter = GFX11_DROPPED_CNTR,                                                                 \
    .max_copy_bytes = BIT(15) - 32

#define GFX11_COMMON                                                                               \
    RDNA_COMMON(GFX11_CTRL, GFX11_CONTROL),                                                        \
    GFX11_REPORTS,                                                                                 \
    .events = GFX10_EVENTS,                                                                        \
    .engine = {                                                                                    \
        WRITE(GFX11_BUF0_SIZE, 0, OPERAND_PAGES_PAGE_HIGH),                                        \
        WRITE(GFX11_BUF0_BASE, 0, OPERAND_PAGE_LOW),                                               \
        WRITE(GFX11_MASK, GFX11_ALL_STAGES, OPERAND_WGP),                                          \
        WRITE(GFX11_TOKEN_MASK, INCLUDE_REGISTERS | GFX10_3_BOP_EVENTS, OPERAND_TOKENS),           \
    },                                                                                             \
    .page_high_mask = 0xf,                                                                         \
    .invalidate_caches = GFX10_GCR_ALL

const struct trace_registers trace_registers[GFX_LEVEL_COUNT] = {
    [GFX8] = {
        GFX8_COMMON(0),
        .events = SWITCH(GFX8_SPI_CONFIG_CNTL, SQG_TOP_AND_BOP_EVENTS, 0),
        .engine = {GFX8_ENGINE(GFX8_RANDOM_SEED)},
        .counter = GFX8_CNTR,
        .max_copy_bytes = BIT(21) - 32,
    },
    [GFX9] = {
        GFX8_COMMON(GFX9_TC_PERF),
        .events = SWITCH(GFX9_SPI_CONFIG_CNTL, GFX9_SPI_PRIORITIES | SQG_TOP_AND_BOP_EVENTS,
                         GFX9_SPI_PRIORITIES),
        /* The write to STATUS clears an old error. */
        .engine = {GFX8_ENGINE(0), WRITE(GFX8_STATUS, 0, OPERAND_NONE)},
        .counter = GFX9_CNTR,
        .write_error_mask = GFX9_UTC_ERROR,
        .max_copy_bytes = BIT(26) - 32,
    },
    [GFX10] = {GFX10_COMMON(0, 0)},
    /* GFX10.3 has the sense of AUTO_FLUSH_MODE inverted. */
    [GFX10_3] = {GFX10_COMMON(GFX10_3_BOP_EVENTS, LOWATER_OFFSET | AUTO_FLUSH_MODE)},
    [GFX11] = {GFX11_COMMON, .write_pointer_is_absolute = true},
    [GFX11_5] = {GFX11_COMMON},
    [GFX11_7] = {GFX11_COMMON},
    [GFX12] = {
        RDNA_COMMON(GFX11_CTRL, GFX12_CONTROL),
        GFX11_REPORTS,
        .events = SWITCH(GFX12_SPI_SQG_EVENT_CTL, GFX12_SQG_TOP_AND_BOP_EVENTS, 0),
        .engine = {
            WRITE(GFX12_BUF0_SIZE, 0, OPERAND_PAGES),
            WRITE(GFX12_BUF0_BASE_LO, 0, OPERAND_PAGE_LOW),
            WRITE(GFX12_BUF0_BASE_HI, 0, OPERAND_PAGE_HIGH),
            WRITE(GFX11_WPTR, 0, OPERAND_NONE),
            WRITE(GFX11_MASK, GFX11_ALL_STAGES, OPERAND_WGP),
            WRITE(GFX11_TOKEN_MASK,
                  INCLUDE_REGISTERS | GFX12_BOP_EVENTS | GFX12_EXCLUDE_BARRIER_WAIT |
                  GFX12_EXCLUDE_CP_ME_MC_RADDR, OPERAND_TOKENS),
        },
        .page_high_mask = BIT(13) - 1,
        .invalidate_caches = GFX12_GCR_ALL,
    },
};
/* clang-format on */
