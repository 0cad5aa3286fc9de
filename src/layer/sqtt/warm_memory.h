/* SPDX-License-Identifier: MIT */
/* Memory for the arrays that a traced submission fills. Touching their pages for the first time
 * takes longer than filling them, and holds the job back from the GPU. So when an armed device
 * records large frames, a thread touches the pages beforehand. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Fewer are not worth a thread, or a huge page. */
#define WARM_LEAST_COMMANDS 4096u

enum warm_array {
    WARM_STREAM_DWORDS,
    WARM_STREAM_STEPS,
    WARM_CALL_LIST,
    WARM_CALL_LOG,
    WARM_ARRAY_COUNT,
};

struct warm_memory {
    void *_Atomic blocks[WARM_ARRAY_COUNT]; /* each is NULL while the thread has it */
    atomic_bool thread_is_working;

    /* Guards the rest, which stays as it is while the thread works. No lock is taken under it. */
    pthread_mutex_t lock;
    pthread_t thread;
    bool has_thread;
    size_t warm_commands, earlier_warm_commands; /* what the thread's last two runs were for */
    uint64_t tick;
    size_t tick_commands; /* recorded during `tick`; the thread does not read these two */
};

void warm_memory_init(struct warm_memory *warm);
void warm_memory_finish(struct warm_memory *warm);

/* An armed device has recorded this many commands. `tick` tells its frames apart. */
void warm_memory_expect(struct warm_memory *warm, uint64_t tick, size_t commands);
/* Frees what no array has taken, at the end of a capture. */
void warm_memory_release(struct warm_memory *warm);

void warm_memory_adopt(struct warm_memory *warm, enum warm_array kind, void *items,
                       size_t *capacity, size_t count, size_t item_size);

/* Moves an ARRAY_OF into the memory for its kind, if that is ready and larger. */
#define WARM_MEMORY_ADOPT(warm, kind, array)                                                       \
    warm_memory_adopt(warm, kind, &(array)->items, &(array)->capacity, (array)->count,             \
                      sizeof(*(array)->items))
