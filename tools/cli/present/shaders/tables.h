/* SPDX-License-Identifier: MIT */
/* The kinds of row that show a view's `shaders`. Each returns 0 or -errno. */
#pragma once

#include "present/view.h"

/* The counts of waves, the sums by stage, and a row for each shader. */
int print_stages(const struct view *view, struct error *error);
/* The driver's statistics, from the view's `cards`. */
int print_statistics(const struct view *view, struct error *error);

/* A view's `print_shaders`. ROWS_INSTRUCTION adds the costliest instructions to print_stages(), and
 * ROWS_LISTING every instruction of each shader, in order. */
int print_shader_table(const struct view *view, unsigned kind, struct error *error);
