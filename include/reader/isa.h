/* SPDX-License-Identifier: MIT */
/* As much of the machine code of GFX9 to GFX12 as is needed to follow a wave through it: each
 * instruction's length, the unit that runs it, and its effect on the wait counters. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "sqtt/chip.h"

#define ISA_MAX_SIZE 20u

enum isa_kind {
    ISA_INVALID, /* no encoding of this generation, or cut off by the end of the code */
    ISA_PADDING, /* s_code_end */
    ISA_VALU,
    ISA_INTERPOLATION, /* v_interp before GFX11 */
    ISA_SALU,
    ISA_SMEM,
    ISA_VMEM, /* buffer, image, flat, global and scratch */
    ISA_LDS,
    ISA_EXPORT,
    ISA_BRANCH,
    ISA_CALL,            /* s_call_b64, whose target is in the instruction */
    ISA_JUMP,            /* s_setpc_b64 and s_swappc_b64, whose target is in registers */
    ISA_WAIT,            /* for counters of outstanding memory operations */
    ISA_BARRIER,         /* s_barrier, before GFX12 */
    ISA_BARRIER_WAIT,    /* s_barrier_wait */
    ISA_ALU_HINT,        /* s_delay_alu and s_wait_alu */
    ISA_DEPENDENCY_WAIT, /* s_waitcnt_depctr, before GFX12 */
    ISA_CONTROL,         /* such as s_nop, s_sendmsg and s_setprio */
    ISA_END,
    ISA_KIND_COUNT,
};

/* "valu", "branch". */
const char *isa_kind_name(enum isa_kind kind);

struct isa_instruction {
    enum isa_kind kind;
    uint32_t size;
    int32_t branch_offset; /* of a branch or a call: bytes from the next instruction */
};

/* `available` is the number of bytes from `code` on, at least 4. The size is at most that. */
struct isa_instruction isa_decode(enum gfx_level level, const uint8_t *code, size_t available);

/* Named as on GFX12. Before it, vmcnt is LOAD, vscnt is STORE, and lgkmcnt is DS. */
enum isa_counter {
    ISA_COUNTER_LOAD,
    ISA_COUNTER_STORE,
    ISA_COUNTER_SAMPLE,
    ISA_COUNTER_BVH,
    ISA_COUNTER_EXPORT,
    ISA_COUNTER_DS,
    ISA_COUNTER_KM,
    ISA_COUNTER_COUNT,
};

/* No counter can hold more operations. */
#define ISA_COUNTER_LIMIT 63u

struct isa_counter_use {
    uint32_t raised; /* a bit for each counter that holds the operation until it is done */
    uint32_t awaited;
    uint32_t limits[ISA_COUNTER_COUNT]; /* how many operations an awaited counter may still hold */
    bool is_store;
};

/* `code` holds a whole instruction of this kind. */
struct isa_counter_use isa_counter_use(enum gfx_level level, enum isa_kind kind,
                                       const uint8_t *code);
