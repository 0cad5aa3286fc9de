/* SPDX-License-Identifier: MIT */
/* What the layer decides once for the whole process. */
#pragma once

#include <stdint.h>

#include "util/macros.h"

struct settings;

/* Reads the settings, at the first call only. */
void process_init(void);

/* NULL if the layer is passive: disabled, filtered out, or given a bad setting. */
const struct settings *process_settings(void);
uint64_t process_start_ns(void);

/* As message(), unless the same text is among the last few that were given this way. */
void process_message_once(const char *format, ...) PRINTF_LIKE(1, 2);
