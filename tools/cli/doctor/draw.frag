// SPDX-License-Identifier: MIT
#version 450

layout(constant_id = 1) const uint signature = 0;
layout(location = 0) out uint result;

// Reading the position keeps the driver from shading several pixels at once.
void main()
{
    result = floatBitsToUint(gl_FragCoord.x * gl_FragCoord.y) ^ signature;
}
