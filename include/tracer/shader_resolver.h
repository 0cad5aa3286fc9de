/* SPDX-License-Identifier: MIT */
/* Finds all the code that a draw or dispatch runs, and files it as an .rgp file's code objects.
 * No Vulkan. One thread at a time may use a resolver. */
#pragma once

#include "rewrite/shader_set.h"
#include "rgp/writer.h"
#include "tracer/shader_code.h"

/* A shader of a ray-tracing pipeline, which is jumped to and so is in no register. */
struct shader_function {
    uint32_t address; /* The lower half. */
    char name[RGP_FUNCTION_NAME_SIZE], kind[RGP_FUNCTION_KIND_SIZE];
};

/* One pipeline with one state of the shader registers. It holds no pointer, so that another process
 * can read it. */
struct shader_launch {
    uint64_t api_hash;     /* The pipeline's, or 0 if that is not known. */
    uint64_t cpu_time;     /* Of its first submission. */
    struct shader_set set; /* A prolog argument is the address of the shader itself. */
    uint32_t function_count;
    uint16_t has_task_shader, lacks_fragment_shader;
    struct shader_function functions[];
};

static inline size_t shader_launch_bytes(size_t function_count)
{
    return sizeof(struct shader_launch) + function_count * sizeof(struct shader_function);
}

/* `code` points into the resolver. */
struct shader_results {
    struct rgp_code code;
    size_t shader_count;
    bool unreadable, out_of_memory; /* Why shaders are missing. */
};

struct shader_resolver {
    const struct chip *chip;
    uint32_t window; /* Bits 63:32 of the shaders' addresses. */
    struct shader_store store;
    struct rgp_catalog *catalog;
    bool unreadable, out_of_memory;
};

/* `start_time` is a CPU time before the trace. False when out of memory. */
bool shader_resolver_init(struct shader_resolver *resolver, const struct chip *chip,
                          uint32_t window, uint64_t start_time, const struct shader_memory *memory);
void shader_resolver_finish(struct shader_resolver *resolver);

/* Returns the hash under which RGP finds the code: the launch's own, or else one of the code
 * itself; 0 if there is neither. */
uint64_t shader_resolver_add(struct shader_resolver *resolver, const struct shader_launch *launch);

/* Names a pipeline whose launch has been added. */
void shader_resolver_name(struct shader_resolver *resolver, uint64_t api_hash, const char *name);

/* Call it once, after the last launch. */
struct shader_results shader_resolver_results(struct shader_resolver *resolver);
