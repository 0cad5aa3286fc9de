/* SPDX-License-Identifier: MIT */
/* The timing back end's capture functions: see backend.h. */
#pragma once

#include "capture/capture.h"
#include "core/backend.h"

int timing_capture_start(struct capture *capture, struct queue *queue);
VkResult timing_capture_submit(struct capture *capture, struct submission *submission);
void timing_capture_stop(struct capture *capture, struct queue *queue);
void timing_capture_stop_at_exit(struct capture *capture);
int timing_excerpt_start(struct capture *recorder, struct capture *capture);
void timing_excerpt_stop(struct capture *recorder, struct capture *capture);
