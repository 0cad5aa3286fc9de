/* SPDX-License-Identifier: MIT */
/* What the CPU log adds to one Vulkan call while it is off and on, and what the worker thread then
 * spends on the call's record. In CPU time, the best of several rounds. */
#include <stdio.h>
#include <stdlib.h>

#include "context/cpu_records.h"

#define CALLS 50000
#define ROUNDS 40

static struct cpu_log log_of_calls;
static struct cpu_records records;
static struct context_writer context;

static void read_clock_twice(void)
{
    for (int i = 0; i < 2 * CALLS; i++)
        monotonic_ns();
}

static void make_calls(void)
{
    cpu_records_begin(&records, &log_of_calls, cpu_log_position(&log_of_calls), true);
    for (uint64_t i = 0; i < CALLS; i++)
        cpu_log_call(&log_of_calls, CPU_CALL_SUBMIT, cpu_log_now(&log_of_calls), i);
}

static void write_records(void)
{
    cpu_records_begin(&records, &log_of_calls, cpu_log_position(&log_of_calls) - CALLS, true);
    context.text.count = 0;
    cpu_records_write(&records, &context);
}

static void measure(const char *name, void (*work)(void))
{
    uint64_t best_ns = UINT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        work();
        uint64_t used_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
        best_ns = used_ns < best_ns ? used_ns : best_ns;
    }
    printf("%-32s %6.1f ns a call\n", name, (double)best_ns / CALLS);
}

int main(void)
{
    measure("waiting", make_calls);
    cpu_log_switch(&log_of_calls, true);
    if (!log_of_calls.is_on)
        return EXIT_FAILURE;
    measure("in a capture", make_calls);
    measure("  of which reading the clock", read_clock_twice);
    measure("its record, on the worker thread", write_records);
    context_writer_finish(&context);
    cpu_log_finish(&log_of_calls);
    return EXIT_SUCCESS;
}
