// SPDX-License-Identifier: MIT
#version 450
#extension GL_GOOGLE_include_directive : require
#include "work.glsl"

layout(local_size_x = 64) in;

shared uint common_values[768];
const uint primes[] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71};

void main()
{
    uint own_values[1024]; // Too many for registers.
    uint value = work(gl_LocalInvocationIndex);
    for (uint i = 0; i < 1024; i++)
        own_values[i] = value * i;
    common_values[value % 768] = own_values[value % 1024] + primes[value % primes.length()];
    barrier();
    atomicAdd(sum.value, common_values[iterations % 768]);
}
