/* SPDX-License-Identifier: MIT */
/* The doctor's checks, in their order. Those with a `gpu` are for findings_gather_apart(). */
#pragma once

#include "doctor/findings.h"
#include "launch/journal_file.h"
#include "launch/manifests.h"

void check_manifests(struct findings *findings, const struct manifests *manifests);
void check_settings(struct findings *findings);

/* Access rights, kernel, chip and clocks of each AMD GPU. */
void check_amdgpu(struct findings *findings, unsigned gpu);

/* The loader and its drivers. Fills `findings->gpus`. */
void check_vulkan(struct findings *findings, unsigned gpu);

/* Captures the workload on one GPU and checks the file, which stays in `folder` unless that is NULL
 * and all is well. */
void check_self_test(struct findings *findings, unsigned gpu, struct journal_file *journal,
                     const char *folder);
