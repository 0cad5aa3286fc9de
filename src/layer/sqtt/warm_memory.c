/* SPDX-License-Identifier: MIT */
#include "warm_memory.h"

#include <stdlib.h>
#include <sys/param.h>

#include "util/huge_array.h"
#include "util/macros.h"
#include "util/thread.h"

/* A larger frame touches the rest of its pages itself. */
#define MOST_COMMANDS 65536u
#define COMMANDS_PER_STEP 16384u
#define PAGE_BYTES 4096u

/* About the most that a draw or a bind adds to each array. */
static const size_t command_bytes[WARM_ARRAY_COUNT] = {
    [WARM_STREAM_DWORDS] = 128,
    [WARM_STREAM_STEPS] = 40,
    [WARM_CALL_LIST] = 56,
    [WARM_CALL_LOG] = 40,
};

static size_t block_bytes(enum warm_array kind)
{
    return MOST_COMMANDS * command_bytes[kind];
}

/* The first run makes the blocks. Later ones touch more of those that no array has taken yet. */
static void *touch_pages(void *argument)
{
    struct warm_memory *warm = argument;
    for (enum warm_array kind = 0; kind < WARM_ARRAY_COUNT; kind++) {
        char *block = warm->earlier_warm_commands ? atomic_exchange(&warm->blocks[kind], NULL)
                                                  : huge_alloc(block_bytes(kind));
        size_t end = block ? warm->warm_commands * command_bytes[kind] : 0;
        for (size_t at = 0; at < end; at += PAGE_BYTES)
            block[at] = 0;
        warm->blocks[kind] = block;
    }
    warm->thread_is_working = false;
    return NULL;
}

static void join_thread(struct warm_memory *warm)
{
    if (warm->has_thread)
        pthread_join(warm->thread, NULL);
    warm->has_thread = false;
}

void warm_memory_init(struct warm_memory *warm)
{
    *warm = (struct warm_memory){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void warm_memory_finish(struct warm_memory *warm)
{
    warm_memory_release(warm);
    pthread_mutex_destroy(&warm->lock);
}

void warm_memory_expect(struct warm_memory *warm, uint64_t tick, size_t commands)
{
    /* It is only an estimate, so no recording thread waits for it. */
    if (pthread_mutex_trylock(&warm->lock) != 0)
        return;
    commands += tick == warm->tick ? warm->tick_commands : 0;
    warm->tick = tick;
    warm->tick_commands = commands = MIN(commands, MOST_COMMANDS);
    if (commands >= WARM_LEAST_COMMANDS && commands > warm->warm_commands &&
        !warm->thread_is_working) {
        join_thread(warm);
        warm->earlier_warm_commands = warm->warm_commands;
        warm->warm_commands = (size_t)align_up(commands, COMMANDS_PER_STEP);
        /* If the thread cannot start, this stays set until the capture ends: no more tries. */
        warm->thread_is_working = true;
        warm->has_thread = thread_start(&warm->thread, "sqtt-memory", touch_pages, warm) == 0;
    }
    pthread_mutex_unlock(&warm->lock);
}

void warm_memory_release(struct warm_memory *warm)
{
    pthread_mutex_lock(&warm->lock);
    join_thread(warm);
    for (enum warm_array kind = 0; kind < WARM_ARRAY_COUNT; kind++)
        free(atomic_exchange(&warm->blocks[kind], NULL));
    warm->warm_commands = warm->tick_commands = 0;
    warm->thread_is_working = false;
    pthread_mutex_unlock(&warm->lock);
}

void warm_memory_adopt(struct warm_memory *warm, enum warm_array kind, void *items,
                       size_t *capacity, size_t count, size_t item_size)
{
    size_t room = block_bytes(kind) / item_size;
    void *block = room > *capacity ? atomic_exchange(&warm->blocks[kind], NULL) : NULL;
    if (!block)
        return;
    array_move(items, count * item_size, block);
    *capacity = room;
}
