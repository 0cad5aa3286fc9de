/* SPDX-License-Identifier: MIT */
/* What the layer decides once for the whole process. */
#pragma once

#include <stdint.h>

struct settings;

/* Reads the settings, at the first call only. */
void process_init(void);

/* NULL if the layer is passive: disabled, filtered out, or given a bad setting. */
const struct settings *process_settings(void);
uint64_t process_start_ns(void);
