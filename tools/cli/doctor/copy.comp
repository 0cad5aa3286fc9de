// SPDX-License-Identifier: MIT
#version 450

layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint signature = 0;

// Each item of the first half is read once, and each of the second half is written once.
layout(binding = 0) buffer Data { uvec4 items[]; };

void main()
{
    uint half_count = gl_NumWorkGroups.x * gl_WorkGroupSize.x;
    uint index = gl_GlobalInvocationID.x;
    items[half_count + index] = items[index] ^ (index * signature);
}
