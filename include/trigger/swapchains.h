/* SPDX-License-Identifier: MIT */
/* Counts a frame once in a program that presents to several windows: only one swapchain's presents
 * end frames, until another presents twice without it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Zero-initialise it. */
struct swapchain_lead {
    uint64_t leader;
    uint64_t rival; /* the first other one to present since the leader did */
};

/* Report each swapchain of a present. True if the present ends a frame. */
static inline bool swapchain_lead_present(struct swapchain_lead *lead, uint64_t swapchain)
{
    if (!lead->leader || swapchain == lead->leader || swapchain == lead->rival) {
        *lead = (struct swapchain_lead){.leader = swapchain};
        return true;
    }
    if (!lead->rival)
        lead->rival = swapchain;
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
