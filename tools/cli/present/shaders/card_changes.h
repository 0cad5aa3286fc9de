/* SPDX-License-Identifier: MIT */
/* For `diff`: what changed in the cards of the pipelines that both captures have. */
#pragma once

#include "output/document.h"
#include "reader/compare.h"

/* In the order of the comparison's rows. CSV, which holds one table, gets nothing. Returns 0 or
 * -ENOMEM. */
int print_card_changes(struct document *document, struct profile profiles[2],
                       const struct comparison *comparison, struct error *error);
