/* SPDX-License-Identifier: MIT */
/* Counts a frame once in a program that presents to several windows: only one swapchain's presents
 * end frames, until another presents twice without it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Zero-initialise it. */
struct swapchain_lead {
    uint64_t leader;
    uint64_t rival;        /* one of the others that have presented since the leader did */
    uint64_t others_count; /* those presents */
};

/* Report each swapchain of a present. True if the present ends a frame. */
static inline bool swapchain_lead_present(struct swapchain_lead *lead, uint64_t swapchain)
{
    if (!lead->leader || swapchain == lead->leader || swapchain == lead->rival) {
        *lead = (struct swapchain_lead){.leader = swapchain};
        return true;
    }
    /* The rival may have stopped too, so it is replaced after 1, 2, 4... presents. */
    if ((lead->others_count & (lead->others_count + 1)) == 0)
        lead->rival = swapchain;
    lead->others_count++;
    return false;
}

/* The swapchain was replaced by `successor`, or destroyed if that is 0. */
static inline void swapchain_lead_retire(struct swapchain_lead *lead, uint64_t swapchain,
                                         uint64_t successor)
{
    if (lead->leader == swapchain)
        lead->leader = successor;
    if (lead->rival == swapchain)
        lead->rival = successor;
}
