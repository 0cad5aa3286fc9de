/* SPDX-License-Identifier: MIT */
/* The chunks that describe the computer. Their headers are left to the caller. */
#pragma once

#include "rgp/writer.h"

struct rgp_cpu_info machine_describe_cpu(void);
struct rgp_asic_info machine_describe_gpu(const struct rgp_capture *capture);
