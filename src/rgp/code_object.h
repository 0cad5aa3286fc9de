/* SPDX-License-Identifier: MIT */
/* A code object is an ELF file in the form of AMD's PAL ABI, with its metadata as msgpack in a
 * note (LLVM's AMDGPUUsage, "AMDPAL Code Object Metadata"). */
#pragma once

#include "rgp/contents.h"
#include "sink.h"

#define CODE_OBJECT_NOTE_OWNER "AMDGPU"
#define CODE_OBJECT_NOTE_TYPE 32

/* The keys of a hardware stage's figures, in Mesa's order, and where each is kept. */
#define CODE_OBJECT_RESOURCES(X)                                                                   \
    X(".sgpr_count", sgprs)                                                                        \
    X(".vgpr_count", vgprs)                                                                        \
    X(".scratch_memory_size", scratch_bytes)                                                       \
    X(".wavefront_size", wave_size)                                                                \
    X(".lds_size", lds_bytes)

/* Writes one record of the code-object chunk: a size, a multiple of 4, then the ELF file. */
void code_object_write_record(struct sink *sink, const struct rgp_code_object *object,
                              uint32_t elf_machine);
