/* SPDX-License-Identifier: MIT */
/* The optional device features that timing mode turns on where it has a use for them. */
#pragma once

#include "core/device.h"

/* Sets device->added. Without them it measures less, so this never fails. */
void features_request(struct device *device, struct device_request *request);
