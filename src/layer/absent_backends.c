/* SPDX-License-Identifier: MIT */
/* Stands in for a back end that is not linked, and refuses every device. */
#include <errno.h>

#include "backend.h"

static int refuse(struct device *device, struct error *error)
{
    (void)device;
    return error_set(error, -ENOSYS, "this build lacks that mode");
}

__attribute__((weak)) const struct backend sqtt_backend = {.device_init = refuse};
__attribute__((weak)) const struct backend timing_backend = {.device_init = refuse};
