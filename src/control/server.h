/* SPDX-License-Identifier: MIT */
/* The layer's end of `sqtt-capture trigger`, on which the listener thread sleeps. */
#pragma once

#include "control/control.h"

/* Returns 0, or -errno if there is nothing to sleep on. Without its socket it still opens, and
 * `error` then has a text. */
int server_open(struct error *error);
/* Requests that were passed on can still be answered. */
void server_close(void);

/* Sleeps up to `timeout_ms` (-1: as long as it likes) and passes on the requests that arrive. False
 * once server_interrupt() was called. Replaces descriptors that the program has closed. */
bool server_serve(int timeout_ms, uint64_t default_count, control_handler *handler);
void server_interrupt(void);

void server_before_fork(void);
void server_after_fork_in_parent(void);
void server_after_fork_in_child(void);
