/* SPDX-License-Identifier: MIT */
#include "tracer/trace_size.h"

#include <sys/param.h>

#include "reader/stream_reach.h"

#define MIB (UINT64_C(1) << 20)

/* The program may allocate while it is traced, so the larger of these two stays free. */
#define RESERVE_BYTES (256 * MIB)
#define RESERVE_DIVISOR 8
/* A trace is mapped whole, and a 32-bit program has few addresses left. */
#define MAX_MAPPED_BYTES (sizeof(void *) == 4 ? 512 * MIB : UINT64_MAX)
/* The counters' ring gets at most this share. */
#define COUNTER_DIVISOR 4

void trace_choose_sizes(struct trace_setup *setup, const struct trace_wish *wish,
                        uint64_t free_bytes)
{
    const struct chip *chip = setup->chip;
    uint64_t engines = chip_working_engine_count(chip);
    uint64_t reserve = MAX(RESERVE_BYTES, free_bytes / RESERVE_DIVISOR);
    uint64_t spare = MIN(free_bytes - MIN(reserve, free_bytes), MAX_MAPPED_BYTES);
    spare -= MIN(wish->least_bytes * engines, spare);

    setup->wants_counters = wish->counters && spm_is_supported(chip);
    if (setup->wants_counters) {
        setup->spm = spm_plan(chip, wish->expected_ns, spare / COUNTER_DIVISOR);
        spare -= setup->spm.sample_count ? spm_ring_bytes(chip, &setup->spm) : 0;
    }
    setup->least_engine_bytes = wish->least_bytes;
    setup->engine_bytes = MIN(wish->wanted_bytes, wish->least_bytes + spare / engines / MIB * MIB);
}

/* How long the GPU had any of the capture's command buffers in work, in shader cycles. */
static double busy_cycles(const struct rgp_capture *file)
{
    uint64_t ticks = 0, covered_until = 0;
    for (size_t i = 0; i < file->timeline.event_count; i++) {
        const struct rgp_queue_event *event = &file->timeline.events[i];
        uint64_t start = MAX(event->gpu_times[0], covered_until), end = event->gpu_times[1];
        if (event->type == RGP_QUEUE_SUBMIT && start < end) {
            ticks += end - start;
            covered_until = end;
        }
    }
    uint32_t khz = file->chip->timestamp_clock_khz;
    return khz ? (double)ticks * 1000 * file->shader_clock_mhz / khz : 0;
}

/* All the work as a multiple of what a stream holds, by its events or by its time, whichever is
 * more: many events may come late, or a few long ones. At most 1 if the stream does not tell. */
static double work_over_reach(const struct stream_reach *reach, uint64_t all_events,
                              double all_cycles)
{
    if (reach->events >= all_events && !reach->ends_in_work)
        return 0;
    /* The last event that it holds may hardly have begun. */
    double by_events = reach->events ? (double)all_events / (double)MAX(reach->events - 1, 1) : 0;
    /* Time before the first wave costs next to no bytes, and would make the estimate too low. */
    uint64_t filling_cycles = reach->busy_cycles - reach->quiet_cycles;
    double by_time =
        filling_cycles ? (all_cycles - (double)reach->quiet_cycles) / (double)filling_cycles : 0;
    return MAX(by_events, by_time);
}

struct trace_shortfall trace_measure_shortfall(const struct gpu_trace *trace,
                                               const struct rgp_capture *file, uint64_t all_events)
{
    const struct chip *chip = file->chip;
    const struct trace_shortfall unread = {
        .events = TRACE_EVENTS_UNKNOWN,
        .needed_bytes = trace->needed_bytes,
    };
    if (chip->level == GFX8)
        return unread;

    struct trace_shortfall shortfall = {.needed_bytes = trace->needed_bytes};
    double all_cycles = busy_cycles(file);
    for (size_t i = 0; i < file->trace_count; i++) {
        const struct rgp_trace *engine = &file->traces[i];
        const struct sqtt_format format = {.level = chip->level, .traced_cu = engine->traced_unit};
        struct stream_reach reach;
        if (!stream_measure_reach(&format, engine->data, engine->size, &reach))
            return unread;
        /* Each engine has every marker, as far as it got. The readers use the one that has most. */
        shortfall.events = MAX(shortfall.events, reach.events);

        /* GFX9 has counted what it needed. */
        double needed = (double)engine->size * work_over_reach(&reach, all_events, all_cycles);
        if (chip->level >= GFX10 && needed > (double)shortfall.needed_bytes)
            shortfall.needed_bytes = (uint64_t)MIN(needed, (double)RGP_MAX_FILE_SIZE);
    }
    return shortfall;
}
