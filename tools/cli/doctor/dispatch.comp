// SPDX-License-Identifier: MIT
#version 450

// Both come from workload.h.
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint signature = 0;

layout(binding = 0) writeonly buffer Results { uint results[]; };

void main()
{
    results[gl_GlobalInvocationID.x] = gl_GlobalInvocationID.x ^ signature;
}
