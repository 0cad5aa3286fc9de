/* SPDX-License-Identifier: MIT */
/* The tables of the CPU's side. Each is the `print` function of a kind of row. */
#pragma once

#include "present/view.h"

int print_hitches(const struct view *view, struct error *error);
/* A row for each thread and kind of call. */
int print_calls(const struct view *view, struct error *error);
int print_queue_events(const struct view *view, struct error *error);
