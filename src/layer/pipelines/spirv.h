/* SPDX-License-Identifier: MIT */
/* What is kept of a SPIR-V module once the program has taken its code back. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "core/vulkan.h"

struct spirv_summary {
    uint64_t hash;
    uint32_t kernel_count;
    /* Its compute entry points. */
    struct spirv_kernel {
        uint64_t name_hash;
        struct spirv_dimension {
            uint32_t value;   /* 0 if unknown */
            uint32_t spec_id; /* UINT32_MAX if it cannot be specialized */
        } size[3];
    } kernels[];
};

/* Takes any bytes. NULL when out of memory; free() it. */
struct spirv_summary *spirv_summarize(const uint32_t *code, size_t size_bytes);

/* Invocations in a workgroup of that entry point, or 0 if unknown. `specialization` may be NULL. */
uint32_t spirv_workgroup_invocations(const struct spirv_summary *summary, const char *entry_point,
                                     const VkSpecializationInfo *specialization);
