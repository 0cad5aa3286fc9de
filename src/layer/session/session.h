/* SPDX-License-Identifier: MIT */
/* One device's captures: feeds its queue calls to the triggers, and starts and stops the back end
 * as they say. Functions that take a queue need its lock held. */
#pragma once

#include "core/device.h"
#include "core/submission.h"

/* Sets device->session and device->arming. False when out of memory. */
bool session_create(struct device *device, const VkDeviceCreateInfo *info);
/* Ends a running capture, and waits until every file is written. False if a thread is stuck in the
 * session: then it stays, and so must the device. */
bool session_destroy(struct session *session);
/* Whether this process is a fork of the one that created it. */
bool session_is_inherited(const struct session *session);

/* True if a capture has passed it down, with `result`. If not, that is left to the caller. */
bool session_submit(struct session *session, struct submission *submission, VkResult *result);
void session_before_present(struct session *session, struct queue *queue,
                            const VkPresentInfoKHR *info);
void session_after_present(struct session *session, struct queue *queue,
                           const VkPresentInfoKHR *info);
/* A submit goes down unseen, since another thread is stuck in the driver with a lock. */
void session_note_missed_submit(struct session *session);

void session_queue_marks(struct session *session, struct queue *queue, unsigned marks);
/* Ends the frame if the pNext chain says so. */
void session_check_frame_boundary(struct session *session, struct queue *queue, const void *chain);
void session_retire_swapchain(struct session *session, VkSwapchainKHR swapchain,
                              VkSwapchainKHR successor);
