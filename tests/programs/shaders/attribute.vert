// SPDX-License-Identifier: MIT
#version 450

layout(location = 0) in uint number;

void main()
{
    gl_Position = vec4(gl_VertexIndex & 1, gl_VertexIndex >> 1, 0.0, 1.0 + number);
}
