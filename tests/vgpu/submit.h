/* SPDX-License-Identifier: MIT */
/* Checks a submission and makes jobs of it, after amdgpu_cs.c. */
#pragma once

#include <amdgpu_drm.h>

int submit_ioctl(union drm_amdgpu_cs *request, unsigned space);
int submit_wait_ioctl(union drm_amdgpu_wait_cs *request);
