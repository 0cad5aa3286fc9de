/* SPDX-License-Identifier: MIT */
/* Makes the doctor's report fit to be shown to strangers. */
#pragma once

/* A copy without the user's and the host's name, paths outside the system's folders, and the values
 * of settings. The caller frees it. NULL when out of memory. */
char *redact(const char *report);
