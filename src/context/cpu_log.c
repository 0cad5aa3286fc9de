/* SPDX-License-Identifier: MIT */
#include "context/cpu_log.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "util/macros.h"

/* Programs name a thread after it has started, and rename those of a pool. */
#define THREAD_NAME_LIFETIME_NS (100 * NS_PER_MS)
#define ENTRY_WORDS (sizeof(struct cpu_entry) / sizeof(uintptr_t))

/* A sequence lock: a reader's copy is good if `sequence` was right both before and after it. */
struct slot {
    _Alignas(CACHE_LINE_BYTES) _Atomic uint64_t sequence; /* position + 1; 0 while it is written */
    atomic_uintptr_t words[ENTRY_WORDS];
};

struct cpu_ring {
    _Atomic uint64_t position;
    struct slot slots[CPU_LOG_CAPACITY];
};

void cpu_log_switch(struct cpu_log *log, bool on)
{
    if (on && !log->ring) {
        /* Its pages take no memory until they are written. */
        struct cpu_ring *ring =
            mmap(NULL, sizeof(*ring), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (ring == MAP_FAILED)
            return;
        log->ring = ring;
    }
    if (log->is_on != on)
        log->is_on = on;
}

void cpu_log_finish(struct cpu_log *log)
{
    if (log->ring)
        munmap(log->ring, sizeof(struct cpu_ring));
    log->is_on = false;
    log->ring = NULL;
}

/* The name goes into every entry, since the thread may have ended by the time that it is read. */
static void identify_thread(struct cpu_entry *entry)
{
    static _Thread_local struct {
        uint64_t expiry_ns;
        uint32_t tid;
        char name[THREAD_NAME_SIZE];
    } thread;
    if (entry->end_ns >= thread.expiry_ns) {
        thread.expiry_ns = entry->end_ns + THREAD_NAME_LIFETIME_NS;
        thread.tid = (uint32_t)gettid();
        prctl(PR_GET_NAME, thread.name);
    }
    entry->tid = thread.tid;
    memcpy(entry->thread_name, thread.name, sizeof(thread.name));
}

void cpu_log_add(struct cpu_log *log, struct cpu_entry *entry)
{
    identify_thread(entry);
    uintptr_t words[ENTRY_WORDS];
    memcpy(words, entry, sizeof(words));

    struct cpu_ring *ring = log->ring;
    uint64_t position = atomic_fetch_add(&ring->position, 1);
    struct slot *slot = &ring->slots[position % CPU_LOG_CAPACITY];
    atomic_store_explicit(&slot->sequence, 0, memory_order_relaxed);
    for (size_t i = 0; i < ENTRY_WORDS; i++)
        atomic_store_explicit(&slot->words[i], words[i], memory_order_release);
    atomic_store_explicit(&slot->sequence, position + 1, memory_order_release);
    __builtin_prefetch(&ring->slots[(position + 1) % CPU_LOG_CAPACITY], 1);
}

uint64_t cpu_log_position(const struct cpu_log *log)
{
    const struct cpu_ring *ring = log->ring;
    return ring ? ring->position : 0;
}

enum cpu_read cpu_log_read(const struct cpu_log *log, uint64_t position, struct cpu_entry *entry)
{
    const struct cpu_ring *ring = log->ring;
    const struct slot *slot = &ring->slots[position % CPU_LOG_CAPACITY];
    if (slot->sequence != position + 1)
        return ring->position - position > CPU_LOG_CAPACITY ? CPU_READ_LOST : CPU_READ_PENDING;

    uintptr_t words[ENTRY_WORDS];
    for (size_t i = 0; i < ENTRY_WORDS; i++)
        words[i] = slot->words[i];
    memcpy(entry, words, sizeof(words));
    return slot->sequence == position + 1 ? CPU_READ_DONE : CPU_READ_LOST;
}
