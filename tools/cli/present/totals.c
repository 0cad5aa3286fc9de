/* SPDX-License-Identifier: MIT */
#include "present/totals.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "present/cells.h"

static const char *const correction_words[] = {
    [CORRECTION_NONE] = "none",
    [CORRECTION_CALIBRATED] = "calibrated",
    [CORRECTION_FITTED] = "fitted",
};

static struct cell cell_if(bool known, struct cell cell)
{
    return known ? cell : cell_none();
}

void totals_describe_origin(const struct profile *profile, struct field fields[ORIGIN_FIELD_COUNT])
{
    uint32_t count = (uint32_t)profile->names[DIMENSION_FRAME].list.count;
    uint64_t first = UINT64_MAX, last = 0;
    for (uint32_t name = 1; name <= count; name++) {
        first = MIN(first, profile_frame_number(profile, name));
        last = MAX(last, profile_frame_number(profile, name));
    }
    struct cell range =
        count > 1 ? cell_printf("%" PRIu32 " (%" PRIu64 " to %" PRIu64 ")", count, first, last)
                  : cell_printf("1 (frame %" PRIu64 ")", first);
    const struct field origin[ORIGIN_FIELD_COUNT] = {
        {"program", "Program", cell_text(profile->context.program)},
        {"device", "Device", cell_text(profile->context.device)},
        {NULL, "Frames", cell_if(count, range)},
        {"frame_count", NULL, cell_if(count, cell_count(count))},
        {"first_frame", NULL, cell_if(count, cell_count(first))},
        {"last_frame", NULL, cell_if(count, cell_count(last))},
        {"cut_off", NULL, cell_flag(profile->cut_off)},
    };
    memcpy(fields, origin, sizeof(origin));
}

/* A GPU that is nearly idle must not read as 0.0. */
static struct cell busy_percent(int64_t time, int64_t span)
{
    struct cell cell = cell_percent((double)time, (double)span);
    if (cell.type == CELL_REAL && cell.real > 0 && cell.real < 1)
        cell.decimals = 2;
    return cell;
}

void totals_print(const struct view *view)
{
    static const struct analysis no_trace;
    const struct summary *summary = view->summary;
    const struct profile *p = summary->profile;
    const struct analysis_chip *chip = &(p->trace ? p->trace : &no_trace)->chip;
    const struct analysis_work *work = &summary->total_work;
    int64_t time = summary->total.time;
    bool timed = summary->total.timed_events > 0, in_cycles = p->ticks_per_us == 0;
    uint64_t stray_waves = p->trace ? p->trace->unattributed.waves : 0;
    const struct correction *correction = &p->correction;
    bool has_residual = correction->kind == CORRECTION_FITTED && !isnan(correction->residual);

    struct field fields[] = {
        {"file", "File", cell_text(view->path)},
        [1 + ORIGIN_FIELD_COUNT] = {"source", "Source", cell_text(p->source)},
        {"gpu", p->context.device ? NULL : "GPU", cell_if(*chip->name, cell_text(chip->name))},
        {"generation", "Generation", cell_if(p->trace, cell_text(chip->generation))},
        {"shader_clock_mhz", "Shader clock, MHz",
         cell_if(chip->shader_clock_hz > 0, cell_real((double)chip->shader_clock_hz / 1e6, 0))},
        {"event_count", "Events", cell_count(summary->total.events)},
        {"command_count", summary->total.commands > summary->total.events ? "Commands" : NULL,
         cell_count(summary->total.commands)},
        {BY_UNIT(p, "span_"), in_cycles ? "Span, cycles" : "Span", cell_ticks(p, p->span)},
        {BY_UNIT(p, "time_"), in_cycles ? "GPU time, cycles" : "GPU time",
         cell_if(timed, cell_ticks(p, time))},
        {"time_per_frame_us", NULL, cell_if(timed, cell_per_frame(p, time))},
        {"measured_time_us", correction->kind != CORRECTION_NONE ? "As measured" : NULL,
         cell_if(timed && !p->trace, cell_ticks(p, time + summary->total.removed))},
        {"correction", NULL, cell_if(!p->trace, cell_text(correction_words[correction->kind]))},
        {"disturbance", "Timestamps", cell_if(!p->trace, cell_text(correction->statement))},
        {"fit_residual_percent", "Fit's residual, %",
         cell_if(has_residual, cell_percent(correction->residual, 1))},
        {"busy_percent", "Busy, % of span",
         cell_if(timed, busy_percent(time, p->span - p->cpu.layer_idle))},
        {"gap_count", NULL, cell_count(summary->gaps.count)},
        {BY_UNIT(p, "gap_"), NULL, cell_ticks(p, summary->gap_time)},
        {"layer_idle_us", p->cpu.layer_idle ? "Idle, waiting for the layer" : NULL,
         cell_if(p->cpu.holds.count, cell_ticks(p, p->cpu.layer_idle))},
        {"barrier_count", "Barriers", cell_if(p->trace, cell_count(p->barriers.count))},
        {BY_UNIT(p, "barrier_"), p->barriers.count ? "In barriers" : NULL,
         cell_if(p->trace, cell_ticks(p, summary->barrier_time))},
        {"waves", "Waves", cell_if(p->trace, cell_count(work->waves))},
        {"unattributed_waves", stray_waves ? "Waves of no event" : NULL,
         cell_if(p->trace, cell_count(stray_waves))},
        {"waves_in_flight", "Waves in flight", cell_if(p->trace, cell_waves_in_flight(work, time))},
        {"occupancy_percent", "Occupancy, %",
         p->trace ? cell_occupancy(p, work, time) : cell_none()},
        {view->for_page ? "frame_option" : NULL, NULL, cell_text(view->frame_option)},
        {"inferred", NULL, cell_flag(summary->total.inferred)},
        {"incomplete", NULL, cell_flag(summary->total.incomplete || profile_lacks_work(p))},
    };
    totals_describe_origin(p, &fields[1]);
    document_fields(view->document, fields, ARRAY_LENGTH(fields));
}
