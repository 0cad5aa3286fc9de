/* SPDX-License-Identifier: MIT */
/* Machine code that the user names: an ELF code object, or a file of bare instructions. */
#pragma once

#include <stdint.h>

#include "util/array.h"
#include "util/message.h"

struct code_section {
    uint64_t offset; /* from the address at which the file was loaded */
    const uint8_t *code;
    size_t size;
};

struct code_file {
    uint8_t *bytes;
    uint32_t elf_machine; /* EF_AMDGPU_MACH, or 0 */
    ARRAY_OF(struct code_section) sections;
};

/* Returns 0, or -errno with the path and the cause. Always finish the file. */
int code_file_read(struct code_file *file, const char *path, struct error *error);
void code_file_finish(struct code_file *file);
