/* SPDX-License-Identifier: MIT */
/* The text of instructions, from whichever LLVM is installed. LLVM aborts on a chip that it does
 * not know and can crash on odd code, so it is loaded in a child process. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "sqtt/chip.h"
#include "util/message.h"

struct llvm_processor {
    const char *name;       /* "gfx1030" */
    unsigned first_version; /* of LLVM that reads it */
};

/* `elf_machine` is a code object's EF_AMDGPU_MACH, or 0. `chip_name` may be empty. */
struct llvm_processor llvm_processor_for(enum gfx_level level, uint32_t elf_machine,
                                         const char *chip_name);

struct disassembly {
    const uint8_t *code;
    uint32_t size;
    bool is_wave64;
    char **text; /* receives a string to free(), unless LLVM does not know the instruction */
};

/* `library` names the LLVM to use, or is NULL. Returns 0, or -errno with a sentence on what to
 * install. No other thread may be running. */
int disassemble(struct llvm_processor processor, const char *library,
                const struct disassembly *items, size_t count, struct error *error);
