/* SPDX-License-Identifier: MIT */
/* The doctor's checks of the set-up, in their order. Those with an argument are for
 * findings_gather_apart(). */
#pragma once

#include "doctor/findings.h"
#include "launch/manifests.h"

void check_manifests(struct findings *findings, const struct manifests *manifests);
void check_settings(struct findings *findings);

/* Access rights, kernel, chip and clocks of each AMD GPU. */
void check_amdgpu(struct findings *findings, const void *unused);

/* The loader and its drivers. Fills `findings->gpus`. */
void check_vulkan(struct findings *findings, const void *unused);
