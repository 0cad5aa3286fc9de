// SPDX-License-Identifier: MIT
#version 450

layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint signature = 0;

// The compiler cannot know this number, so it keeps the loop.
layout(push_constant) uniform Arguments { uint turns; };
layout(binding = 0) writeonly buffer Results { uint results[]; };

void main()
{
    uint value = gl_GlobalInvocationID.x;
    for (uint i = 0; i < turns; i++)
        value = value * value ^ signature;
    results[gl_GlobalInvocationID.x] = value;
}
