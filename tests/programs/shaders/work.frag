// SPDX-License-Identifier: MIT
#version 450
#extension GL_GOOGLE_include_directive : require
#include "work.glsl"

layout(location = 0) out vec4 colour;

void main()
{
    colour = unpackUnorm4x8(work(uint(gl_FragCoord.x + gl_FragCoord.y)));
}
