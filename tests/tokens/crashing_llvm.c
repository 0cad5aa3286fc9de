/* SPDX-License-Identifier: MIT */
/* Stands in for an LLVM that crashes on some instructions: on s_waitcnt of GFX10. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#pragma GCC visibility push(default)
#pragma GCC diagnostic ignored "-Wmissing-prototypes" /* Its callers use dlsym(). */

void LLVMInitializeAMDGPUTargetInfo(void)
{
}

void LLVMInitializeAMDGPUTargetMC(void)
{
}

void LLVMInitializeAMDGPUDisassembler(void)
{
}

const void *LLVMCreateDisasmCPUFeatures(const char *triple, const char *processor,
                                        const char *features, void *info, int tag_type,
                                        void *operand_callback, void *symbol_callback)
{
    (void)triple, (void)features, (void)info, (void)tag_type, (void)operand_callback,
        (void)symbol_callback;
    return processor;
}

size_t LLVMDisasmInstruction(const void *processor, const uint8_t *bytes, uint64_t size,
                             uint64_t address, char *text, size_t text_size)
{
    (void)address;
    if (bytes[3] == 0xBF && bytes[2] == 0x8C)
        abort();
    snprintf(text, text_size, "\t%s  %u", (const char *)processor, (unsigned)size);
    return (size_t)size;
}
