/* SPDX-License-Identifier: MIT */
/* The first and the last record of a capture's context file. */
#pragma once

#include "session_capture.h"

void context_record_start(const struct capture *capture, struct context_writer *context);
void context_record_end(struct session_capture *current);
