// SPDX-License-Identifier: MIT
// The least that a useful dispatch does: one load and one store.
#version 450

layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint values[]; };

void main()
{
    values[gl_LocalInvocationIndex] += 1u;
}
