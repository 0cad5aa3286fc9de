/* SPDX-License-Identifier: MIT */
/* Counts a frame once in a program that presents to several windows: only one swapchain's presents
 * end frames, until another presents twice without it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Zero-initialise it. */
struct swapchain_lead {
    uint64_t leader;       /* the swapchain whose presents end frames */
    uint64_t candidate;    /* becomes the leader if it presents again before the leader does */
    uint64_t others_count; /* presents of other swapchains since the leader's last */
};

/* Report each swapchain of a present. True if the present ends a frame. */
static inline bool swapchain_lead_present(struct swapchain_lead *lead, uint64_t swapchain)
{
    if (!lead->leader || swapchain == lead->leader || swapchain == lead->candidate) {
        *lead = (struct swapchain_lead){.leader = swapchain};
        return true;
    }
    /* The candidate may have stopped presenting too, so it is replaced now and then. The interval
     * doubles, so that a candidate is finally kept until all windows have presented. */
    if ((lead->others_count & (lead->others_count + 1)) == 0)
        lead->candidate = swapchain;
    lead->others_count++;
    return false;
}

/* The swapchain was replaced by `successor`, or destroyed if that is 0. */
static inline void swapchain_lead_retire(struct swapchain_lead *lead, uint64_t swapchain,
                                         uint64_t successor)
{
    if (lead->leader == swapchain)
        lead->leader = successor;
    if (lead->candidate == swapchain)
        lead->candidate = successor;
}
