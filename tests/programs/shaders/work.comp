// SPDX-License-Identifier: MIT
#version 450
#extension GL_GOOGLE_include_directive : require
#include "work.glsl"

layout(local_size_x = 64) in;

void main()
{
    uint value = work(gl_GlobalInvocationID.x);
    // The second condition keeps every invocation's loop alive.
    if (gl_GlobalInvocationID.x == 0 || value == 1)
        atomicAdd(sum.value, value);
}
