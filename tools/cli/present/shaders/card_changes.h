/* SPDX-License-Identifier: MIT */
/* For `diff`: what changed in the cards of the pipelines that both captures have. */
#pragma once

#include "output/document.h"
#include "reader/compare.h"

struct card_changes;

/* Borrows the profiles. NULL when out of memory. */
struct card_changes *card_changes_find(struct profile profiles[2],
                                       const struct comparison *comparison);
void card_changes_destroy(struct card_changes *changes);

/* A table in the order of the comparison's rows. CSV has room for only one table, and omits it. */
void card_changes_print(const struct card_changes *changes, struct document *document);
/* For CSV, the changes of one of A's pipelines as "compute vgprs: 24 -> 32; ...". NULL if none. */
const char *card_changes_text(const struct card_changes *changes, uint32_t pipeline);
