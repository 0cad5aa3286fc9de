/* SPDX-License-Identifier: MIT */
/* The kinds of row that show a view's `shaders`. Each returns 0 or -errno. */
#pragma once

#include "present/view.h"

/* The counts of waves, the sums by stage, and a row for each shader. */
int print_stages(const struct view *view, struct error *error);
/* The driver's statistics, from the view's `cards`. */
int print_statistics(const struct view *view, struct error *error);
/* As print_stages(), then the costliest instructions. */
int print_instructions(const struct view *view, struct error *error);
/* The same, then every instruction of each shader, in order. */
int print_listing(const struct view *view, struct error *error);

/* Writes the listing as one JSON object with compact tables, for the page. Of a very long one, only
 * the costliest shaders have their instructions. */
int listing_write_json(FILE *file, const struct shader_view *shaders, struct error *error);
