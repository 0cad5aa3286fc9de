/* SPDX-License-Identifier: MIT */
#include "processor.h"

#include "chip.h"
#include "counters.h"
#include "log.h"
#include "packets.h"
#include "survivor.h"
#include "tracer.h"
#include "work.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#define IB_ALIGNMENT_BYTES 32
#define IB_CHAIN (1u << 20)
#define MAX_CHAIN 1000000
#define HARDWARE_QUEUES 8
#define GFX6_FILLER 0x80000000u

static pthread_mutex_t hardware_lock = PTHREAD_MUTEX_INITIALIZER;
static struct processor processors[RING_COUNT];

struct fetch {
    struct processor *processor; /* NULL when only looking for the job's role. */
    const struct view *view;
    FILE *executed;
    enum submission role;
};

/* 0 for a header that is not of type 3. */
static uint32_t packet_length(uint32_t header)
{
    if (header == GFX6_FILLER && chip.generation == GFX6)
        return 1;
    if (header >> 30 != 3)
        return 0;
    uint32_t count = bits(header, 16, 14);
    return bits(header, 8, 8) == OP_NOP && count == 0x3fff ? 1 : count + 2;
}

static void note_role(struct fetch *fetch, const struct packet *packet)
{
    const uint32_t *dwords = packet->dwords;
    uint32_t opcode = bits(dwords[0], 8, 8);
    uint32_t event = opcode == OP_EVENT_WRITE ? bits(dwords[1], 0, 6) : 0;
    bool enables = opcode == OP_SET_SH_REG && packet->length == 3 && dwords[2] &&
                   SH_REGISTERS + 4 * dwords[1] == COMPUTE_THREAD_TRACE_ENABLE;
    if (event == EVENT_TRACE_FINISH)
        fetch->role = SUBMISSION_STOP;
    else if (event == EVENT_TRACE_START || enables)
        fetch->role = SUBMISSION_START;
}

/* Checks the range even when it is not skipped, so that a wrong count shows either way. */
static bool skip_conditionally(struct fetch *fetch, const struct packet *packet, uint32_t room,
                               uint32_t *skipped)
{
    const uint32_t *after = packet->dwords + packet->length;
    uint32_t count = bits(after[-1], 0, 14), at = 0, condition;
    while (at < count && at < room && packet_length(after[at]))
        at += packet_length(after[at]);
    if (at != count || count > room)
        return violation("COND_EXEC skips %u dwords, which is not to a packet of its IB", count);
    if (!memory_read(fetch->view, packet->name, packet_address(packet->dwords + 1), &condition, 4))
        return false;
    *skipped = condition ? 0 : count;
    return true;
}

static bool run_chain(struct fetch *fetch, struct ib ib, bool is_called);

static bool branch(struct fetch *fetch, const struct packet *packet, uint32_t room, bool is_called,
                   struct ib *chained)
{
    struct ib target = {packet_address(packet->dwords + 1), bits(packet->dwords[3], 0, 20)};
    if (packet->dwords[3] & IB_CHAIN) {
        *chained = target;
        return !room || violation("a chain packet is followed by %u dwords", room);
    }
    if (is_called || (fetch->processor && fetch->processor->is_compute))
        return violation("an IB is called from a called IB, or on a compute ring");
    return run_chain(fetch, target, true);
}

static bool run_packets(struct fetch *fetch, const uint32_t *dwords, uint32_t count, bool is_called,
                        struct ib *chained)
{
    struct processor *processor = fetch->processor;
    for (uint32_t at = 0; at < count;) {
        struct packet packet = {dwords + at, packet_length(dwords[at])};
        if (!packet.length || packet.length > count - at)
            return violation("bad packet header %#x at dword %u of %u", dwords[at], at, count);
        at += packet.length;
        if (packet.length == 1)
            continue;

        uint32_t opcode = bits(packet.dwords[0], 8, 8), skipped = 0;
        if (processor && !packet_check(processor, &packet))
            return false;
        if (processor && processor->skips_predicated && packet.dwords[0] & 1)
            continue;
        if (fetch->executed)
            fwrite(packet.dwords, sizeof(*dwords), packet.length, fetch->executed);

        bool ok = true;
        if (opcode == OP_INDIRECT_BUFFER)
            ok = branch(fetch, &packet, count - at, is_called, chained);
        else if (!processor)
            note_role(fetch, &packet);
        else if (opcode == OP_COND_EXEC)
            ok = skip_conditionally(fetch, &packet, count - at, &skipped);
        else
            ok = packet_execute(processor, &packet);
        if (!ok)
            return false;
        at += skipped;
    }
    return true;
}

static bool run_chain(struct fetch *fetch, struct ib ib, bool is_called)
{
    for (unsigned links = 0; ib.address; links++) {
        if (links == MAX_CHAIN)
            return violation("the chain of IBs does not end");
        if (!ib.dwords || ib.dwords >> 20 || ib.address % IB_ALIGNMENT_BYTES ||
            ib.dwords * 4 % IB_ALIGNMENT_BYTES)
            return violation("the IB of %u dwords at %#" PRIx64 " has a bad size or alignment",
                             ib.dwords, ib.address);

        struct ib chained = {0};
        uint32_t *dwords = allocate(ib.dwords, sizeof(*dwords));
        bool ok = memory_read(fetch->view, "IB", ib.address, dwords, ib.dwords * sizeof(*dwords)) &&
                  run_packets(fetch, dwords, ib.dwords, is_called, &chained);
        free(dwords);
        if (!ok)
            return false;
        ib = chained;
    }
    return true;
}

static bool run_ibs(struct fetch *fetch, const struct job *job)
{
    for (unsigned i = 0; i < job->ib_count; i++) {
        if (!run_chain(fetch, job->ibs[i], false))
            return false;
    }
    return true;
}

enum submission processor_find_role(const struct job *job, const struct view *view)
{
    struct fetch fetch = {.view = view};
    run_ibs(&fetch, job);
    return fetch.role;
}

static bool check_copies(const struct processor *processor)
{
    if (options.slow_dma && processor->is_compute && processor->copy_is_pending)
        return violation("a compute job ended before its CP DMA copy");
    return processor->copied_bytes <= options.max_copy_bytes ||
           violation("a job that copies %" PRIu64 " bytes timed out", processor->copied_bytes);
}

void processor_run(const struct job *job)
{
    pthread_mutex_lock(&hardware_lock);
    const uint64_t start_ns = now_ns();
    struct processor *processor = &processors[job->ring];
    processor->job = job;
    processor->view = &job->view;
    processor->is_compute = job->ring != 0;
    processor->clock_ns = start_ns;
    processor->skips_predicated = false;
    processor->copied_bytes = 0;
    processor->copy_is_pending = false;
    if (options.moving_queues)
        processor->hardware_queue = (processor->hardware_queue + 1) % HARDWARE_QUEUES;
    log_record("job", "'job':%" PRIu64 ",'ring':%u,'traced':%d", job->serial, job->ring,
               tracer_is_on());

    char *executed = NULL;
    size_t executed_bytes = 0;
    struct fetch fetch = {processor, &job->view};
    if (options.log_packets)
        fetch.executed = checked(open_memstream(&executed, &executed_bytes));

    /* A hang or a fault would end in a reset. */
    if (!run_ibs(&fetch, job) || !check_copies(processor) || !tracer_end_job(processor) ||
        !counters_end_job(processor))
        tracer_reset();
    work_end_job();
    survivor_save_hardware();

    if (fetch.executed) {
        fclose(fetch.executed);
        char *hex = to_hex(executed, executed_bytes);
        log_record("packets", "'job':%" PRIu64 ",'ring':%u,'bytes':'%s'", job->serial, job->ring,
                   hex);
        free(hex);
        free(executed);
    }
    log_record("job_end", "'job':%" PRIu64 ",'busy_ns':%" PRIu64, job->serial, now_ns() - start_ns);
    struct timespec end = to_timespec(processor->clock_ns);
    pthread_mutex_unlock(&hardware_lock);

    /* No timestamp may lie ahead of the job's fence. */
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL);
}

void processor_reset(void)
{
    pthread_mutex_lock(&hardware_lock);
    tracer_reset();
    survivor_save_hardware();
    pthread_mutex_unlock(&hardware_lock);
}

void processor_yield(struct processor *processor)
{
    pthread_mutex_unlock(&hardware_lock);
    usleep(200);
    pthread_mutex_lock(&hardware_lock);
    uint64_t now = now_ns();
    if (processor->clock_ns < now)
        processor->clock_ns = now;
}
