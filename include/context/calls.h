/* SPDX-License-Identifier: MIT */
/* The kinds of Vulkan call that a context file's `calls` records hold. */
#pragma once

/* X(constant, the word in the file). docs/context-file.md lists the calls of each. */
#define CPU_CALL_KINDS(X)                                                                          \
    X(SUBMIT, "submit")                                                                            \
    X(ACQUIRE, "acquire")                                                                          \
    X(PRESENT, "present")                                                                          \
    X(WAIT_FENCE, "fence")                                                                         \
    X(WAIT_SEMAPHORE, "semaphore")                                                                 \
    X(WAIT_QUERY, "query")                                                                         \
    X(WAIT_IDLE, "idle")                                                                           \
    X(CREATE_PIPELINE, "pipeline")                                                                 \
    X(ALLOCATE, "allocate")                                                                        \
    X(BIND_SPARSE, "sparse")                                                                       \
    X(LAYER, "layer")

enum cpu_call_kind {
#define X(constant, word) CPU_CALL_##constant,
    CPU_CALL_KINDS(X)
#undef X
    CPU_CALL_KIND_COUNT
};

static inline const char *cpu_call_word(enum cpu_call_kind kind)
{
    static const char *const words[] = {
#define X(constant, word) word,
        CPU_CALL_KINDS(X)
#undef X
    };
    return words[kind];
}

/* What a call's last number counts, or NULL. */
static inline const char *cpu_call_detail_word(enum cpu_call_kind kind)
{
    static const char *const words[CPU_CALL_KIND_COUNT] = {
        [CPU_CALL_SUBMIT] = "submit",
        [CPU_CALL_CREATE_PIPELINE] = "pipelines",
        [CPU_CALL_ALLOCATE] = "bytes",
    };
    return words[kind];
}
