/* SPDX-License-Identifier: MIT */
#include "engine.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "reader/page_dropper.h"

/* The owner of the wave that runs at a location, or whose instructions a traced slot counts. */
struct wave {
    struct pipe *pipe; /* NULL if there is none */
    uint32_t share;    /* or ANALYSIS_NONE */
    uint32_t ordinal;  /* among the traced waves, up to ANALYSIS_LIST_LIMIT */
};

/* What is needed only while the stream is read. */
struct engine_scan {
    struct engine *engine;
    struct engine_figures *figures;
    struct sqtt_decoder *decoder;
    uint64_t time; /* of the last record read */
    uint64_t last_end;
    struct page_dropper pages;
    uint64_t traced_starts;
    struct analysis_wave_range last_ranges[SQTT_PIPE_COUNT];
    uint64_t last_program;
    struct wave traced[SQTT_TRACED_SLOTS];
    struct wave waves[SQTT_WAVE_LOCATIONS];
};

/* Sets the engine's result on failure. */
#define PUSH(scan, array, value)                                                                   \
    do {                                                                                           \
        if (!ARRAY_APPEND(array, value))                                                           \
            (scan)->engine->result = -ENOMEM;                                                      \
    } while (0)

static void keep_distinct_programs(struct engine_figures *figures)
{
    uint64_t *addresses = figures->start_pcs.items;
    if (!addresses)
        return;
    qsort(addresses, figures->start_pcs.count, sizeof(*addresses), compare_uint64);
    size_t kept = 1;
    for (size_t i = 1; i < figures->start_pcs.count && kept < ANALYSIS_LIST_LIMIT; i++)
        if (addresses[i] != addresses[kept - 1])
            addresses[kept++] = addresses[i];
    figures->start_pcs.count = kept;
}

static void note_program(struct engine_scan *scan, const struct pipe *pipe)
{
    uint64_t address = pipe->program;
    if (!pipe->target_is_dispatch || address == scan->last_program)
        return;
    scan->last_program = address;
    if (scan->figures->start_pcs.count == 2 * (size_t)ANALYSIS_LIST_LIMIT)
        keep_distinct_programs(scan->figures);
    PUSH(scan, &scan->figures->start_pcs, address);
}

static void collect_instructions(struct engine_scan *scan, uint32_t slot)
{
    struct engine *engine = scan->engine;
    struct engine_figures *figures = scan->figures;
    const struct wave *wave = &scan->traced[slot];
    uint64_t counts[SQTT_CATEGORY_COUNT], total = 0;
    sqtt_decoder_take_instructions(scan->decoder, slot, counts);
    if (!wave->pipe)
        return;

    bool ok = true, has_event = wave->share != ANALYSIS_NONE;
    figures->work.traced_waves++;
    if (has_event)
        ok = pipe_add_to_sample(wave->pipe, wave->share, SAMPLE_WAVES, 1);
    else
        engine->unattributed.traced_waves++;
    for (size_t category = 0; category < SQTT_CATEGORY_COUNT; category++) {
        if (counts[category] == 0)
            continue;
        total += counts[category];
        figures->work.instructions[category] += counts[category];
        if (has_event)
            ok &= pipe_add_to_sample(wave->pipe, wave->share, category, counts[category]);
        else
            engine->unattributed.instructions[category] += counts[category];
    }
    if (wave->ordinal < figures->wave_instructions.count)
        figures->wave_instructions.items[wave->ordinal] = total;
    if (!ok)
        engine->result = -ENOMEM;
}

/* Until the engines are merged, a range's events are indices into its owning pipe's shares. */
static void note_wave_range(struct engine_scan *scan, uint32_t token_pipe, const struct wave *wave)
{
    const struct pipe *pipe = wave->pipe;
    const struct analysis_wave_range range = {
        .first_wave = scan->traced_starts++,
        .program = pipe->target_is_dispatch ? pipe->program : 0,
        .event = wave->share,
        .first_unfinished_event = MIN(pipe->settled, wave->share),
        .owning_pipe = (uint32_t)(pipe - scan->engine->pipes),
    };
    struct analysis_wave_range *last = &scan->last_ranges[token_pipe];
    if (scan->engine->output->wave_ranges[token_pipe].count > 0 && last->program == range.program &&
        last->event == range.event && last->owning_pipe == range.owning_pipe)
        return;
    *last = range;
    PUSH(scan, &scan->engine->output->wave_ranges[token_pipe], range);
}

static void trace_wave(struct engine_scan *scan, const struct sqtt_record *start,
                       const struct wave *wave)
{
    struct engine_figures *figures = scan->figures;
    uint32_t slot = start->wave.traced_slot;
    note_wave_range(scan, start->pipe, wave);
    collect_instructions(scan, slot);
    scan->traced[slot] = *wave;
    scan->traced[slot].ordinal = (uint32_t)figures->wave_instructions.count;
    if (figures->wave_instructions.count < ANALYSIS_LIST_LIMIT)
        PUSH(scan, &figures->wave_instructions, 0);
}

/* Waves do not store their start time: it was subtracted from the sum of wave cycles when the wave
 * started, and the end time is added here. */
static inline void retire_wave(struct engine *engine, struct wave *wave, uint64_t time)
{
    struct pipe *pipe = wave->pipe;
    wave->pipe = NULL;
    pipe->running_waves--;
    pipe->last_wave_end = time;
    if (LIKELY(wave->share != ANALYSIS_NONE)) {
        struct event_share *share = &pipe->shares.items[wave->share];
        share->wave_cycles += time;
        share->end = time;
    } else {
        engine->unattributed.wave_cycles += time;
    }
    occupancy_change(&engine->occupancy, time, -1);
}

/* For a wave whose end token is missing. */
static void abandon_wave(struct engine *engine, struct wave *wave, uint64_t time)
{
    if (wave->share != ANALYSIS_NONE)
        wave->pipe->shares.items[wave->share].incomplete = true;
    engine->unfinished_waves++;
    retire_wave(engine, wave, time);
}

static inline void start_wave(struct engine_scan *scan, struct engine *engine,
                              const struct sqtt_record *record, uint64_t time)
{
    struct wave *wave = &scan->waves[record->wave.location];
    if (UNLIKELY(wave->pipe))
        abandon_wave(engine, wave, time);

    /* How a graphics wave names its stage is not public, and may look like a compute pipe. */
    struct pipe *pipe = &engine->pipes[record->pipe];
    if (UNLIKELY(!pipe->is_used))
        pipe = &engine->pipes[SQTT_PIPE_GRAPHICS];
    if (UNLIKELY(pipe->running_waves++ == 0) &&
        engine->log.pipes[pipe - engine->pipes].is_between_command_buffers)
        pipe_wake(pipe, time);

    wave->pipe = pipe;
    wave->share = pipe->target;
    if (LIKELY(pipe->target != ANALYSIS_NONE)) {
        struct event_share *share = &pipe->shares.items[pipe->target];
        share->wave_cycles -= time;
        if (UNLIKELY(share->waves++ == 0)) {
            share->start = time;
            share->inferred = pipe->target_is_inferred;
            note_program(scan, pipe);
        }
    } else {
        engine->unattributed.wave_cycles -= time;
        engine->unattributed.waves++;
        note_program(scan, pipe);
    }
    occupancy_change(&engine->occupancy, time, 1);
    if (UNLIKELY(record->wave.traced_slot != SQTT_NOT_TRACED))
        trace_wave(scan, record, wave);
}

static inline void end_wave(struct engine_scan *scan, struct engine *engine,
                            const struct sqtt_record *record, uint64_t time)
{
    struct wave *wave = &scan->waves[record->wave.location];
    scan->last_end = time;
    if (LIKELY(wave->pipe))
        retire_wave(engine, wave, time);
    else
        engine->unstarted_waves++;
}

static bool waits_for_shaders(const uint32_t *barrier_end)
{
    return barrier_end[0] & (MARKER_FLUSH_WAIT_END_OF_PIPE | MARKER_FLUSH_WAIT_VS |
                             MARKER_FLUSH_WAIT_PS | MARKER_FLUSH_WAIT_CS);
}

static void read_userdata(struct engine_scan *scan, const struct sqtt_record *record)
{
    struct engine *engine = scan->engine;
    if (scan->figures->userdata_dwords++ < ANALYSIS_LIST_LIMIT)
        PUSH(scan, &scan->figures->userdata, record->userdata.value);
    int added = marker_log_add(&engine->log, record);
    if (added < 0)
        engine->result = added;
    if (added <= 0)
        return;

    const struct logged_marker *marker = &engine->log.markers.items[engine->log.markers.count - 1];
    const uint32_t *dwords = marker_log_dwords(&engine->log, marker);
    struct pipe *pipe = &engine->pipes[marker->pipe];
    pipe->last_token = record->time;
    uint32_t id = marker_get(MARKER_ID, dwords[0]);
    if (id == MARKER_EVENT) {
        bool has_size = dwords[0] & MARKER_EVENT_HAS_SIZE;
        if (!pipe_add_event(pipe, (uint32_t)engine->log.markers.count - 1,
                            has_size ? EVENT_DISPATCHES : event_work_of(dwords[0])))
            engine->result = -ENOMEM;
    } else if (id == MARKER_BARRIER_END && waits_for_shaders(dwords)) {
        pipe_settle(pipe);
    }
}

static void note_loss(struct engine_scan *scan)
{
    struct engine *engine = scan->engine;
    if (scan->figures->packet_losses++ == 0)
        engine->first_loss_offset = sqtt_decoder_offset(scan->decoder);
    marker_log_lose_step(&engine->log);
    for (size_t i = 0; i < SQTT_PIPE_COUNT; i++)
        pipe_lose_tokens(&engine->pipes[i]);
}

static void note_progress(struct engine_scan *scan)
{
    struct engine *engine = scan->engine;
    size_t offset = sqtt_decoder_offset(scan->decoder);
    atomic_store_explicit(&engine->bytes_read, offset, memory_order_relaxed);
    page_dropper_advance(&scan->pages, engine->output->data + offset);
}

/* False at the stream's last record. */
static bool read_other_record(struct engine_scan *scan, const struct sqtt_record *record)
{
    struct engine *engine = scan->engine;
    switch (record->kind) {
    case SQTT_RECORD_USERDATA:
        read_userdata(scan, record);
        return true;
    case SQTT_RECORD_LAUNCH:
        engine->pipes[record->pipe].last_token = record->time;
        pipe_launch(&engine->pipes[record->pipe], record->program);
        return true;
    case SQTT_RECORD_WORK_PASSED:
        engine->pipes[record->pipe].last_token = record->time;
        pipe_pass(&engine->pipes[record->pipe], record->stage);
        return true;
    case SQTT_RECORD_LOSS:
        note_loss(scan);
        return true;
    case SQTT_RECORD_REAL_TIME:
        real_time_add(&engine->output->real_time, record->time, record->timestamp);
        return true;
    case SQTT_RECORD_PROGRESS:
        note_progress(scan);
        return true;
    default:
        return false;
    }
}

static enum sqtt_record_kind read_records(struct engine_scan *scan)
{
    struct engine *engine = scan->engine;
    struct sqtt_record records[SQTT_BATCH_SIZE];
    while (engine->result == 0) {
        const struct sqtt_record *end = records + sqtt_decoder_read(scan->decoder, records);
        /* GFX9 corrects its time now and then, which can move it back a little. */
        for (struct sqtt_record *early = records; early != end && early->time < scan->time; early++)
            early->time = scan->time;
        scan->time = end[-1].time;

        for (const struct sqtt_record *record = records; record != end; record++) {
            if (record->kind == SQTT_RECORD_WAVE_START)
                start_wave(scan, engine, record, record->time);
            else if (record->kind == SQTT_RECORD_WAVE_END)
                end_wave(scan, engine, record, record->time);
            else if (!read_other_record(scan, record))
                return record->kind;
        }
    }
    return SQTT_RECORD_END;
}

static void count_waves(struct engine_scan *scan)
{
    struct engine *engine = scan->engine;
    struct engine_figures *figures = scan->figures;
    uint64_t waves = engine->unattributed.waves, end = 0;
    for (const struct pipe *pipe = engine->pipes; pipe != engine->pipes + SQTT_PIPE_COUNT; pipe++) {
        end = MAX(end, pipe->last_wave_end);
        for (size_t i = 0; i < pipe->shares.count; i++)
            waves += pipe->shares.items[i].waves;
    }
    figures->work.waves = figures->wave_starts = waves;
    figures->work.wave_cycles = occupancy_close(&engine->occupancy, end);
    figures->wave_ends = waves - engine->unfinished_waves + engine->unstarted_waves;
    figures->first_start = engine->occupancy.origin;
    figures->last_end = scan->last_end;
}

static void finish_reading(struct engine_scan *scan)
{
    struct engine *engine = scan->engine;
    struct engine_figures *figures = scan->figures;
    bool waves_run = engine->occupancy.waves > 0;
    for (struct wave *wave = scan->waves; engine->occupancy.waves > 0; wave++)
        if (wave->pipe)
            abandon_wave(engine, wave, scan->time);
    for (uint32_t slot = 0; slot < SQTT_TRACED_SLOTS; slot++)
        collect_instructions(scan, slot);
    keep_distinct_programs(figures);
    count_waves(scan);

    struct sqtt_token_counts counts = sqtt_decoder_counts(scan->decoder);
    figures->register_writes = counts.register_writes;
    figures->event_tokens = counts.events;
    engine->end_offset = sqtt_decoder_offset(scan->decoder);
    /* If packets were lost, a wave may lack its end token although the stream is whole. */
    engine->output->truncated = engine->ending != SQTT_RECORD_END ||
                                marker_log_is_unfinished(&engine->log) ||
                                (waves_run && figures->packet_losses == 0);
}

void engine_read(struct engine *engine)
{
    struct analysis_engine *output = engine->output;
    for (size_t i = 0; i < SQTT_PIPE_COUNT; i++)
        pipe_init(&engine->pipes[i], i == SQTT_PIPE_GRAPHICS);

    struct engine_scan *scan = calloc(1, sizeof(*scan));
    struct sqtt_decoder *decoder = sqtt_decoder_create(&output->format, output->data, output->size);
    if (scan && decoder) {
        scan->engine = engine;
        scan->figures = &output->figures;
        scan->decoder = decoder;
        scan->pages = page_dropper_begin(output->data, engine->drops_pages);
        engine->ending = read_records(scan);
        finish_reading(scan);
    } else {
        engine->result = -ENOMEM;
    }
    free(decoder);
    free(scan);
}

void engine_finish(struct engine *engine)
{
    marker_log_finish(&engine->log);
    for (size_t i = 0; i < SQTT_PIPE_COUNT; i++) {
        free(engine->pipes[i].shares.items);
        free(engine->pipes[i].samples.items);
    }
}
