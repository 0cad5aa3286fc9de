/* SPDX-License-Identifier: MIT */
/* What a libFuzzer target defines, and what it may call. */
#pragma once

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Called once, to give the fuzzer well-formed inputs through fuzz_add_seed(). */
void fuzz_make_seeds(void);

void fuzz_add_seed(const void *data, size_t size);

/* Aborts unless the part lies within the whole. */
void fuzz_require_inside(const void *part, size_t part_size, const void *whole, size_t whole_size);
