/* SPDX-License-Identifier: MIT */
/* How each generation's trace hardware is programmed. Registers are byte addresses. */
#pragma once

#include "sqtt/chip.h"

/* What a capture adds to a register's constant bits. */
enum trace_operand {
    OPERAND_NONE,
    OPERAND_PAGE_LOW,        /* The buffer's first page: bits 31:0, */
    OPERAND_PAGE_HIGH,       /* and the bits above them. */
    OPERAND_PAGES,           /* The buffer's size. */
    OPERAND_PAGES_PAGE_HIGH, /* Size at bit 8, the page's high bits at bit 0. */
    OPERAND_CU,              /* The traced unit at bit 0, */
    OPERAND_WGP,             /* or at bit 4. */
    OPERAND_TOKENS,          /* Flips `instruction_tokens` when instruction timing is off. */
};

struct register_write {
    uint32_t address, bits;
    enum trace_operand operand;
};

/* A register that is written at the start and again at the stop. */
struct register_switch {
    uint32_t address, on, off;
};

struct trace_registers {
    /* For the whole chip. There is no clock switch from GFX11: the pstate does that. */
    struct register_switch clock, events;

    /* For each engine, in this order, up to an address of 0. The mode follows. */
    struct register_write engine[11];
    struct register_switch mode;
    uint32_t instruction_tokens;
    uint32_t page_high_mask; /* On GFX12 it takes in the address's sign extension. */

    uint32_t write_pointer, status, counter;
    uint32_t write_pointer_mask;
    uint32_t finish_done_mask, busy_mask, write_error_mask; /* In `status`; 0 if not used. */
    /* Where FINISH_DONE cannot be awaited, wait for this to clear, as ROCm's aqlprofile does. It
     * is 0 before GFX11, where Mesa and PAL show that waiting for idle is enough. */
    uint32_t finish_pending_mask;
    bool counter_counts_all;        /* It counts what was produced, written or not. */
    bool write_pointer_is_absolute; /* It starts at the buffer's address instead of 0. */

    uint32_t invalidate_caches; /* CP_COHER_CNTL up to GFX9, then GCR_CNTL. */
    uint32_t max_copy_bytes;    /* Of one CP DMA packet. */
};

extern const struct trace_registers trace_registers[GFX_LEVEL_COUNT];
