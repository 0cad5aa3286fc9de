/* SPDX-License-Identifier: MIT */
/* What sqtt mode keeps for each probed recording, as its `backend_data`. */
#pragma once

#include "recording.h"
#include "sqtt/script.h"

/* A logged command's `probe` is 1 if an anchor follows it. */
struct probes {
    struct anchors *anchors;
    uint32_t slot; /* Of the next anchor, in the buffer. */
    bool at_start, at_end, ended;
    /* Its calls are made when a capture first needs them, under the anchors' lock. */
    struct script script;
    struct script_call *calls;
};

/* Whether an anchor after `command` tells something and leaves the driver's flushes alone. */
bool probes_follow(const struct command *command);

/* Turns the log into the script's calls. False when out of memory. */
bool probes_write_script(struct probes *probes, const struct recording *recording);
