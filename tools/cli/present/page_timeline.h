/* SPDX-License-Identifier: MIT */
/* What the page needs beyond the report's tables: names, and the slices and charts of its timeline.
 */
#pragma once

#include "output/document.h"
#include "reader/summary.h"

void page_print_timeline(struct document *document, const struct summary *summary);
