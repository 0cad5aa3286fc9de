/* SPDX-License-Identifier: MIT */
/* The classes of instruction that tokens tell apart. */
#pragma once

enum sqtt_category {
    SQTT_CATEGORY_BVH,
    SQTT_CATEGORY_EXPORT,
    SQTT_CATEGORY_FLAT,
    SQTT_CATEGORY_IMMED, /* waits and other instructions that reach no execution unit */
    SQTT_CATEGORY_JUMP,  /* a branch that was taken */
    SQTT_CATEGORY_LDS,
    SQTT_CATEGORY_MESSAGE,
    SQTT_CATEGORY_NEXT, /* a branch that was not taken */
    SQTT_CATEGORY_SALU,
    SQTT_CATEGORY_SMEM,
    SQTT_CATEGORY_TRAP,
    SQTT_CATEGORY_VALU,
    SQTT_CATEGORY_VMEM,
    SQTT_CATEGORY_COUNT,
};

/* Lower case, as in AMD's decoder: "valu", "immed". */
static inline const char *sqtt_category_name(enum sqtt_category category)
{
    static const char *const names[SQTT_CATEGORY_COUNT] = {
        "bvh",  "export", "flat", "immed", "jump", "lds",  "message",
        "next", "salu",   "smem", "trap",  "valu", "vmem",
    };
    return names[category];
}
