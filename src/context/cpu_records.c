/* SPDX-License-Identifier: MIT */
#include "context/cpu_records.h"

#include <string.h>

#include "util/macros.h"

#define MAX_CALLS_IN_A_RECORD 256
/* For a thread that was preempted in the middle of an entry. One that a signal handler has taken
 * into exit() never finishes it. */
#define PENDING_WAIT_MS 200

/* The `calls` record that is being written, unless `count` is 0. */
struct open_calls {
    uint32_t count, tid;
    uint64_t start_ns;
};

void cpu_records_begin(struct cpu_records *records, const struct cpu_log *log, uint64_t position,
                       bool begins_frame)
{
    *records = (struct cpu_records){
        .log = log, .next = position, .end = UINT64_MAX, .skips_frame = !begins_frame};
}

void cpu_records_end(struct cpu_records *records)
{
    records->end = cpu_log_position(records->log);
}

static void close_calls(struct open_calls *calls, struct context_writer *context)
{
    if (calls->count > 0) {
        context_end_array(context);
        context_end_record(context);
    }
    calls->count = 0;
}

static void write_call(struct open_calls *calls, const struct cpu_entry *entry,
                       struct context_writer *context)
{
    if (calls->tid != entry->tid || calls->start_ns > entry->start_ns ||
        calls->count == MAX_CALLS_IN_A_RECORD)
        close_calls(calls, context);
    if (calls->count++ == 0) {
        calls->tid = entry->tid;
        calls->start_ns = entry->start_ns;
        context_begin_record(context, "calls");
        context_uint(context, "tid", entry->tid);
        context_uint(context, "start_ns", entry->start_ns);
        context_begin_array(context, "calls");
    }
    context_begin_array(context, NULL);
    context_text(context, NULL, cpu_call_word(entry->kind));
    context_uint(context, NULL, entry->start_ns - calls->start_ns);
    context_uint(context, NULL, entry->end_ns - entry->start_ns);
    if (cpu_call_detail_word(entry->kind))
        context_uint(context, NULL, entry->detail);
    context_end_array(context);
}

static void write_frame(const struct cpu_entry *entry, struct context_writer *context)
{
    context_begin_record(context, "frame");
    context_uint(context, "frame", entry->detail);
    context_uint(context, "start_ns", entry->start_ns);
    context_uint(context, "end_ns", entry->end_ns);
    context_uint(context, "tid", entry->tid);
    context_end_record(context);
    if (entry->type == CPU_ENTRY_HITCH) {
        context_begin_record(context, "hitch");
        context_uint(context, "frame", entry->detail);
        context_end_record(context);
    }
}

static void write_entry(struct cpu_records *records, struct open_calls *calls,
                        const struct cpu_entry *entry, struct context_writer *context)
{
    struct named_thread *known = &records->threads[entry->tid % ARRAY_LENGTH(records->threads)];
    if (known->tid != entry->tid ||
        strncmp(known->name, entry->thread_name, THREAD_NAME_SIZE) != 0) {
        known->tid = entry->tid;
        memcpy(known->name, entry->thread_name, THREAD_NAME_SIZE);
        close_calls(calls, context);
        context_begin_record(context, "thread");
        context_uint(context, "tid", known->tid);
        context_text(context, "name", known->name);
        context_end_record(context);
    }
    if (entry->type == CPU_ENTRY_CALL) {
        write_call(calls, entry, context);
        return;
    }
    close_calls(calls, context);
    if (!records->skips_frame)
        write_frame(entry, context);
    records->skips_frame = false;
}

void cpu_records_write(struct cpu_records *records, struct context_writer *context)
{
    uint64_t logged = cpu_log_position(records->log), end = records->end;
    bool is_final = end != UINT64_MAX;
    struct open_calls calls = {0};
    for (int waited_ms = 0; records->next < (is_final ? end : logged);) {
        struct cpu_entry entry;
        enum cpu_read read = cpu_log_read(records->log, records->next, &entry);
        if (read == CPU_READ_PENDING && !is_final)
            break;
        if (read == CPU_READ_PENDING && waited_ms++ < PENDING_WAIT_MS) {
            nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
            continue;
        }
        if (read == CPU_READ_DONE) {
            write_entry(records, &calls, &entry, context);
        } else {
            records->lost_count++;
            records->skips_frame = true;
        }
        records->next++;
    }
    close_calls(&calls, context);
}

void cpu_records_write_calibration(struct context_writer *context, uint64_t cpu_ns,
                                   const int64_t *gpu_ns)
{
    /* The two clocks differ by the time for which the machine has been suspended. */
    uint64_t before_ns = monotonic_ns(), boottime_ns = clock_ns(CLOCK_BOOTTIME);
    uint64_t now_ns = before_ns + (monotonic_ns() - before_ns) / 2;
    context_begin_record(context, "calibration");
    context_uint(context, "cpu_ns", cpu_ns);
    if (gpu_ns)
        context_int(context, "gpu_ns", *gpu_ns);
    context_uint(context, "boottime_ns", boottime_ns - (now_ns - cpu_ns));
    context_end_record(context);
}
