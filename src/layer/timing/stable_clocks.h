/* SPDX-License-Identifier: MIT */
/* Holds an AMD GPU's clocks during a timing capture, for a user who gave --pstate. */
#pragma once

#include "core/device.h"
#include "result/wording.h"
#include "winsys/pstate.h"

struct stable_clocks {
    struct winsys_device *winsys; /* NULL unless they are held */
    enum pstate pstate;
};

/* Returns 0 or -errno. */
int stable_clocks_acquire(struct stable_clocks *clocks, const struct device *device,
                          struct error *error);
/* Adds a note if the user's own clock setting could not be restored. */
void stable_clocks_release(struct stable_clocks *clocks, struct result_notes *notes);
