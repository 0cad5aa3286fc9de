/* SPDX-License-Identifier: MIT */
/* Joins what the engines saw. Each has all the markers, but only its own waves. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "builder.h"

/* How many events in a row an engine may have lost, and still be matched with the reference. */
#define MATCH_DISTANCE 256
/* An event marker's first dwords identify it: its type, command buffer and number. */
#define EVENT_KEY_SIZE (3 * sizeof(uint32_t))

struct span {
    uint64_t start, end;
};

static const struct span empty_span = {.start = UINT64_MAX, .end = 0};

static void widen(struct span *span, uint64_t start, uint64_t end)
{
    if (start < span->start)
        span->start = start;
    if (end > span->end)
        span->end = end;
}

/* How much later the engine's time is than the reference's, or 0 if nothing tells. A marker reaches
 * all engines at once, and gives that to the cycle; real-time tokens give it to some hundred. */
static int64_t lead_over_reference(const struct builder *builder, const struct engine *engine)
{
    const struct marker_log *own = &engine->log, *reference = &builder->reference->log;
    if (own->markers.count > 0 && *marker_log_dwords(own, own->markers.items) ==
                                      *marker_log_dwords(reference, reference->markers.items))
        return (int64_t)(own->markers.items[0].time - reference->markers.items[0].time);
    uint64_t reference_time, time;
    return real_time_of_reference(builder, engine, &reference_time, &time)
               ? (int64_t)(time - reference_time)
               : 0;
}

/* Engines are started one after another, and each counts from its own start. */
void align_engines(struct builder *builder)
{
    struct engine *engines = builder->engines;
    size_t count = builder->analysis->engines.count;
    builder->reference = engines;
    for (size_t i = 1; i < count; i++)
        if (engines[i].log.markers.count > builder->reference->log.markers.count)
            builder->reference = &engines[i];

    int64_t longest_lead = 0;
    for (size_t i = 0; i < count; i++)
        longest_lead = MAX(longest_lead, lead_over_reference(builder, &engines[i]));
    for (size_t i = 0; i < count; i++)
        engines[i].time_offset =
            (uint64_t)longest_lead - (uint64_t)lead_over_reference(builder, &engines[i]);
}

static const struct logged_marker *marker_of(const struct engine *engine,
                                             const struct event_share *share)
{
    return &engine->log.markers.items[share->marker];
}

static void add_share(struct analysis *analysis, const struct engine *engine,
                      const struct event_share *share)
{
    struct analysis_work *work = &analysis->unattributed;
    if (share->event != ANALYSIS_NONE) {
        struct analysis_event *event = &analysis->events.items[share->event];
        work = &event->work;
        event->incomplete |= share->incomplete;
        if (share->waves == 0)
            return;
        struct span span =
            work->waves ? (struct span){.start = event->start, .end = event->end} : empty_span;
        /* Engines' clocks may drift apart, so waves are placed by their event's own marker. */
        uint64_t offset = event->issued - marker_of(engine, share)->time;
        widen(&span, share->start + offset, share->end + offset);
        event->start = span.start;
        event->end = span.end;
        event->inferred |= share->inferred;
    }
    work->waves += share->waves;
    work->wave_cycles += share->wave_cycles;
}

static void add_samples(struct analysis *analysis, const struct pipe *pipe)
{
    for (size_t i = 0; i < pipe->samples.count; i++) {
        const struct wave_sample *sample = &pipe->samples.items[i];
        uint32_t event = pipe->shares.items[sample->share].event;
        struct analysis_work *work =
            event == ANALYSIS_NONE ? &analysis->unattributed : &analysis->events.items[event].work;
        work->traced_waves += sample->counts[SAMPLE_WAVES];
        for (size_t category = 0; category < SQTT_CATEGORY_COUNT; category++)
            work->instructions[category] += sample->counts[category];
    }
}

/* The index of the reference's share with the same marker, at or after `from`; else SIZE_MAX. */
static size_t find_match(const struct engine *reference, size_t pipe, size_t from,
                         const uint32_t *marker)
{
    const struct pipe *known = &reference->pipes[pipe];
    for (size_t i = from; i < known->shares.count && i - from < MATCH_DISTANCE; i++)
        if (memcmp(
                marker_log_dwords(&reference->log, marker_of(reference, &known->shares.items[i])),
                marker, EVENT_KEY_SIZE) == 0)
            return i;
    return SIZE_MAX;
}

static void merge_pipe(struct builder *builder, struct engine *engine, size_t pipe)
{
    struct analysis *analysis = builder->analysis;
    const struct pipe *own = &engine->pipes[pipe], *known = &builder->reference->pipes[pipe];
    size_t next = 0;
    for (size_t i = 0; i < own->shares.count; i++) {
        struct event_share *share = &own->shares.items[i];
        size_t match = find_match(builder->reference, pipe, next,
                                  marker_log_dwords(&engine->log, marker_of(engine, share)));
        if (match != SIZE_MAX) {
            for (; next < match; next++)
                analysis->events.items[known->shares.items[next].event].incomplete = true;
            share->event = known->shares.items[next++].event;
        }
        add_share(analysis, engine, share);
    }

    /* The engine's waves for the remaining events are missing. */
    if (next < known->shares.count && engine->output->figures.packet_losses == 0)
        engine->output->truncated = true;
    if (engine->output->truncated && own->target < next)
        next = own->target;
    for (; next < known->shares.count; next++)
        analysis->events.items[known->shares.items[next].event].incomplete = true;
}

static void give_ranges_their_events(const struct engine *engine, size_t token_pipe)
{
    for (size_t i = 0; i < engine->output->wave_ranges[token_pipe].count; i++) {
        struct analysis_wave_range *range = &engine->output->wave_ranges[token_pipe].items[i];
        if (range->event == ANALYSIS_NONE)
            continue;
        const struct event_share *shares = engine->pipes[range->owning_pipe].shares.items;
        range->event = shares[range->event].event;
        range->first_unfinished_event =
            MIN(shares[range->first_unfinished_event].event, range->event);
    }
}

/* The command processor writes a label's markers before the work between them has run. So a label
 * whose events have waves gets the times of those waves in place of its markers' times. */
static void time_labels(struct analysis *analysis, struct span *spans)
{
    struct analysis_label *labels = analysis->labels.items;
    for (size_t i = 0; i < analysis->labels.count; i++)
        spans[i] = empty_span;
    for (size_t i = 0; i < analysis->events.count; i++) {
        const struct analysis_event *event = &analysis->events.items[i];
        if (event->label != ANALYSIS_NONE && event->work.waves > 0)
            widen(&spans[event->label], event->start, event->end);
    }
    for (size_t i = analysis->labels.count; i-- > 0;) {
        if (spans[i].start > spans[i].end)
            continue;
        labels[i].start = spans[i].start;
        labels[i].end = spans[i].end;
        if (labels[i].parent != ANALYSIS_NONE)
            widen(&spans[labels[i].parent], spans[i].start, spans[i].end);
    }
}

static struct span whole_span(const struct builder *builder)
{
    const struct analysis *analysis = builder->analysis;
    struct span span = empty_span;
    for (size_t i = 0; i < analysis->engines.count; i++) {
        const struct engine *engine = &builder->engines[i];
        if (engine->output->figures.wave_starts > 0)
            widen(&span, engine->occupancy.origin + engine->time_offset,
                  engine->occupancy.end + engine->time_offset);
    }
    for (size_t i = 0; i < analysis->events.count; i++)
        widen(&span, analysis->events.items[i].start, analysis->events.items[i].end);
    for (size_t i = 0; i < analysis->barriers.count; i++)
        widen(&span, analysis->barriers.items[i].start, analysis->barriers.items[i].end);
    return span.start <= span.end ? span : (struct span){0};
}

static void make_timeline(struct builder *builder)
{
    struct analysis *analysis = builder->analysis;
    struct span span = whole_span(builder);
    uint64_t length = span.end - span.start;
    uint32_t width_log2 = OCCUPANCY_FIRST_WIDTH_LOG2;
    while (length >> width_log2 >= ANALYSIS_TIMELINE_BINS)
        width_log2++;
    analysis->start = span.start;
    analysis->end = span.end;
    analysis->bin_cycles = UINT64_C(1) << width_log2;
    analysis->bin_count = (uint32_t)(align_up(length, analysis->bin_cycles) >> width_log2);

    for (size_t i = 0; i < analysis->engines.count; i++) {
        const struct engine *engine = &builder->engines[i];
        if (engine->output->figures.wave_starts > 0)
            occupancy_resample(&engine->occupancy,
                               engine->occupancy.origin + engine->time_offset - span.start,
                               width_log2, engine->output->occupancy);
    }
}

bool merge_engines(struct builder *builder)
{
    struct analysis *analysis = builder->analysis;
    for (size_t i = 0; i < analysis->engines.count; i++) {
        struct engine *engine = &builder->engines[i];
        /* An engine may trace waves with its instruction tokens off. They are no part of the
         * sample. */
        bool has_instructions = analysis_work_instructions(&engine->output->figures.work) > 0;
        if (!has_instructions)
            engine->unattributed.traced_waves = 0;
        analysis_work_add(&analysis->unattributed, &engine->unattributed);
        for (size_t pipe = 0; pipe < SQTT_PIPE_COUNT; pipe++) {
            merge_pipe(builder, engine, pipe);
            if (has_instructions)
                add_samples(analysis, &engine->pipes[pipe]);
        }
        for (size_t pipe = 0; pipe < SQTT_PIPE_COUNT; pipe++)
            give_ranges_their_events(engine, pipe);
    }
    make_timeline(builder);

    struct span *spans = calloc(analysis->labels.count + 1, sizeof(*spans));
    if (!spans)
        return false;
    time_labels(analysis, spans);
    free(spans);
    return true;
}
