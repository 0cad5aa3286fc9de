/* SPDX-License-Identifier: MIT */
/* The wrapper's last message. */
#pragma once

#include "launch/journal_file.h"
#include "launch/manifests.h"
#include "settings/settings.h"

/* Accounts for every capture that was started, or says why there was none. It names only the files
 * that the user has not yet been told of. */
void summary_tell(const struct journal_file *journal, const struct settings *settings,
                  const struct manifests *manifests, const char *program);
