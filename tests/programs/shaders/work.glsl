// SPDX-License-Identifier: MIT
#extension GL_EXT_buffer_reference : require

layout(buffer_reference, std430) buffer Sum { uint value; };
layout(push_constant) uniform Constants { Sum sum; uint iterations; };

// pipelines.c replaces this constant, so that each variant has SPIR-V of its own.
const uint variant = 0x5eed0000u;

uint work(uint value)
{
    value ^= variant;
    for (uint i = 0; i < iterations; i++)
        value = (value ^ (value >> 15)) * 2246822519u + i;
    return value;
}
