/* SPDX-License-Identifier: MIT */
/* A name for a shader, from the debug information in its SPIR-V. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Its source file without the folder, or else its one entry point's function unless that is "main";
 * NULL if it has neither. The text lies in `code`. Takes any bytes. */
const char *spirv_name(const uint32_t *code, size_t size_bytes);
