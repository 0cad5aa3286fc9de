/* SPDX-License-Identifier: MIT */
/* How far the times of a fitted profile's labels, pipelines and types can be trusted. */
#pragma once

#include "reader/fit.h"
#include "reader/profile.h"

/* Fills profile->correction.uncertainties. False when out of memory. */
bool uncertainty_measure(struct profile *profile, const struct fit *fit);
