/* SPDX-License-Identifier: MIT */
/* The probes of sqtt mode. An anchor is a vkCmdWriteBufferMarkerAMD to a buffer of ours: it leaves
 * one packet in the driver's stream, which tells the copier how far it has come in a recording's
 * log. */
#pragma once

#include "core/recording.h"
#include "core/submission.h"
#include "rewrite/call_list.h"
#include "rewrite/stream.h"
#include "util/message.h"

struct anchors;

/* The device must have VK_AMD_buffer_marker, and be watched. */
int anchors_create(struct device *device, struct anchors **created, struct error *error);
/* Takes NULL too. Every recording has been released. */
void anchors_destroy(struct anchors *anchors);

/* Fills in where a walker finds the anchors. */
void anchors_locate(const struct anchors *anchors, struct stream_source *source);

/* For a command buffer of the layer's own. No recording uses the values up to ANCHOR_INDEX_MASK. */
void anchors_plant(struct anchors *anchors, VkCommandBuffer command_buffer, uint32_t value);

/* The probe calls of struct backend. */
bool anchors_recording_begin(struct anchors *anchors, struct recording *recording);
void anchors_probe_before(struct recording *recording, struct command *command);
void anchors_probe_after(struct recording *recording, struct command *command);
void anchors_recording_end(struct recording *recording);
void anchors_recording_release(struct recording *recording);

/* Before a captured submission is passed down. */
void anchors_note_submission(const struct submission *submission);

/* The call list of a finished recording, which is its `owner`, or NULL. Ask only for a number found
 * in a job on its way to the kernel: Vulkan keeps that command buffer, and so the call list, alive.
 */
const struct call_list *anchors_find_call_list(struct anchors *anchors, uint32_t number);
