/* SPDX-License-Identifier: MIT */
#include "engine.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Pages are dropped in steps that any page size divides. */
#define DROP_STEP ((uintptr_t)4 << 20)

struct running_wave {
    uint64_t start;
    uint32_t share;
    uint8_t pipe;
    bool runs;
};

/* The wave whose instructions a traced slot is counting. */
struct traced_wave {
    bool present;
    uint32_t sample;  /* or ANALYSIS_NONE */
    uint64_t ordinal; /* among the traced waves */
};

/* What is needed only while the stream is read. */
struct reader {
    struct engine *engine;
    struct engine_figures *figures;
    struct sqtt_decoder *decoder;
    uint64_t time;
    uintptr_t dropped_to;
    uint64_t last_programs[SQTT_PIPE_COUNT];
    struct traced_wave traced[SQTT_TRACED_SLOTS];
    struct running_wave waves[SQTT_WAVE_LOCATIONS];
};

/* Sets the engine's result on failure. */
#define PUSH(reader, array, value)                                                                 \
    do {                                                                                           \
        if (ARRAY_RESERVE(array, (array)->count + 1))                                              \
            (array)->items[(array)->count++] = (value);                                            \
        else                                                                                       \
            (reader)->engine->result = -ENOMEM;                                                    \
    } while (0)

static int compare_addresses(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static void keep_distinct_programs(struct engine_figures *figures)
{
    uint64_t *addresses = figures->start_pcs.items;
    if (!addresses)
        return;
    qsort(addresses, figures->start_pcs.count, sizeof(*addresses), compare_addresses);
    size_t kept = 1;
    for (size_t i = 1; i < figures->start_pcs.count && kept < ANALYSIS_LIST_LIMIT; i++)
        if (addresses[i] != addresses[kept - 1])
            addresses[kept++] = addresses[i];
    figures->start_pcs.count = kept;
}

static void note_program(struct reader *reader, uint32_t pipe)
{
    uint64_t address = sqtt_decoder_compute_program(reader->decoder, pipe);
    if (address == reader->last_programs[pipe])
        return;
    reader->last_programs[pipe] = address;
    if (reader->figures->start_pcs.count == 2 * (size_t)ANALYSIS_LIST_LIMIT)
        keep_distinct_programs(reader->figures);
    PUSH(reader, &reader->figures->start_pcs, address);
}

static void collect_instructions(struct reader *reader, uint32_t slot)
{
    struct engine *engine = reader->engine;
    const struct traced_wave *wave = &reader->traced[slot];
    uint64_t counts[SQTT_CATEGORY_COUNT], total = 0;
    sqtt_decoder_take_instructions(reader->decoder, slot, counts);
    if (!wave->present)
        return;

    uint64_t *owner = wave->sample == ANALYSIS_NONE
                          ? engine->unattributed.instructions
                          : engine->samples.items[wave->sample].instructions;
    for (size_t category = 0; category < SQTT_CATEGORY_COUNT; category++) {
        owner[category] += counts[category];
        reader->figures->work.instructions[category] += counts[category];
        total += counts[category];
    }
    if (wave->ordinal < reader->figures->wave_instructions.count)
        reader->figures->wave_instructions.items[wave->ordinal] = total;
}

static void trace_wave(struct reader *reader, uint32_t slot, struct event_share *share)
{
    struct engine *engine = reader->engine;
    struct engine_figures *figures = reader->figures;
    collect_instructions(reader, slot);
    if (figures->wave_instructions.count < ANALYSIS_LIST_LIMIT)
        PUSH(reader, &figures->wave_instructions, 0);
    if (share && share->sample == ANALYSIS_NONE) {
        share->sample = (uint32_t)engine->samples.count;
        PUSH(reader, &engine->samples, (struct wave_sample){0});
    }
    if (engine->result < 0)
        return;

    if (share)
        engine->samples.items[share->sample].waves++;
    else
        engine->unattributed.traced_waves++;
    reader->traced[slot] = (struct traced_wave){
        .present = true,
        .sample = share ? share->sample : ANALYSIS_NONE,
        .ordinal = figures->work.traced_waves++,
    };
}

static struct event_share *share_of(const struct reader *reader, const struct running_wave *wave)
{
    return wave->share == ANALYSIS_NONE
               ? NULL
               : &reader->engine->pipes[wave->pipe].shares.items[wave->share];
}

static inline void retire_wave(struct reader *reader, struct running_wave *wave)
{
    struct engine *engine = reader->engine;
    occupancy_advance(&engine->occupancy, reader->time);
    engine->occupancy.waves--;
    engine->pipes[wave->pipe].running_waves--;
    wave->runs = false;

    uint64_t cycles = reader->time - wave->start;
    reader->figures->work.wave_cycles += cycles;
    struct event_share *share = share_of(reader, wave);
    if (share) {
        share->wave_cycles += cycles;
        share->end = reader->time;
    } else {
        engine->unattributed.wave_cycles += cycles;
    }
}

/* For a wave whose end token is missing. */
static void abandon_wave(struct reader *reader, struct running_wave *wave)
{
    struct event_share *share = share_of(reader, wave);
    if (share)
        share->incomplete = true;
    reader->engine->unfinished_waves++;
    retire_wave(reader, wave);
}

/* At an event's first wave, and at each wave of no event. */
static void open_work(struct reader *reader, uint32_t pipe_index, struct event_share *share)
{
    const struct pipe *pipe = &reader->engine->pipes[pipe_index];
    if (share) {
        share->start = reader->time;
        share->inferred = pipe->target_is_inferred;
    }
    if (pipe->target_is_dispatch)
        note_program(reader, pipe_index);
}

static void start_wave(struct reader *reader, const struct sqtt_record *record)
{
    struct engine *engine = reader->engine;
    struct running_wave *wave = &reader->waves[record->wave.location];
    if (UNLIKELY(wave->runs))
        abandon_wave(reader, wave);

    /* How a graphics wave names its stage is not public, and may look like a compute pipe. */
    uint32_t pipe_index = record->pipe;
    if (!engine->pipes[pipe_index].launches_seen && !engine->pipes[pipe_index].shares.count)
        pipe_index = SQTT_PIPE_GRAPHICS;
    struct pipe *pipe = &engine->pipes[pipe_index];

    *wave = (struct running_wave){reader->time, pipe->target, (uint8_t)pipe_index, true};
    pipe->running_waves++;
    occupancy_advance(&engine->occupancy, reader->time);
    engine->occupancy.waves++;
    reader->figures->wave_starts++;

    struct event_share *share = share_of(reader, wave);
    if (!share || share->waves == 0)
        open_work(reader, pipe_index, share);
    if (share)
        share->waves++;
    else
        engine->unattributed.waves++;
    if (record->wave.traced_slot != SQTT_NOT_TRACED)
        trace_wave(reader, record->wave.traced_slot, share);
}

static void end_wave(struct reader *reader, const struct sqtt_record *record)
{
    struct running_wave *wave = &reader->waves[record->wave.location];
    reader->figures->wave_ends++;
    reader->figures->last_end = reader->time;
    if (LIKELY(wave->runs))
        retire_wave(reader, wave);
    else
        reader->engine->unstarted_waves++;
}

static bool waits_for_shaders(const uint32_t *barrier_end)
{
    return barrier_end[0] & (MARKER_FLUSH_WAIT_END_OF_PIPE | MARKER_FLUSH_WAIT_VS |
                             MARKER_FLUSH_WAIT_PS | MARKER_FLUSH_WAIT_CS);
}

static void read_userdata(struct reader *reader, const struct sqtt_record *record)
{
    struct engine *engine = reader->engine;
    if (reader->figures->userdata_dwords++ < ANALYSIS_LIST_LIMIT)
        PUSH(reader, &reader->figures->userdata, record->userdata.value);
    int added = marker_log_add(&engine->log, record);
    if (added < 0)
        engine->result = added;
    if (added <= 0)
        return;

    const struct logged_marker *marker = &engine->log.markers.items[engine->log.markers.count - 1];
    const uint32_t *dwords = marker_log_dwords(&engine->log, marker);
    struct pipe *pipe = &engine->pipes[marker->pipe];
    uint32_t id = marker_get(MARKER_ID, dwords[0]);
    if (id == MARKER_EVENT) {
        if (!pipe_add_event(pipe, marker->offset, event_work_of(dwords[0]) == EVENT_DRAWS))
            engine->result = -ENOMEM;
    } else if (id == MARKER_BARRIER_END && waits_for_shaders(dwords)) {
        pipe_settle(pipe);
    }
}

static void note_loss(struct reader *reader)
{
    struct engine *engine = reader->engine;
    if (reader->figures->packet_losses++ == 0)
        engine->first_loss_offset = sqtt_decoder_offset(reader->decoder);
    marker_log_lose_step(&engine->log);
    for (size_t i = 0; i < SQTT_PIPE_COUNT; i++)
        pipe_lose_tokens(&engine->pipes[i]);
}

static void note_progress(struct reader *reader)
{
    struct engine *engine = reader->engine;
    size_t offset = sqtt_decoder_offset(reader->decoder);
    atomic_store_explicit(&engine->bytes_read, offset, memory_order_relaxed);

    uintptr_t read_to = (uintptr_t)(engine->output->data + offset) & ~(DROP_STEP - 1);
    if (engine->drops_pages && read_to > reader->dropped_to) {
        madvise((void *)reader->dropped_to, read_to - reader->dropped_to, MADV_DONTNEED);
        reader->dropped_to = read_to;
    }
}

static enum sqtt_record_kind read_records(struct reader *reader)
{
    struct engine *engine = reader->engine;
    struct sqtt_record record;
    while (engine->result == 0) {
        enum sqtt_record_kind kind = sqtt_decoder_next(reader->decoder, &record);
        /* GFX9 corrects its time now and then, which can move it back a little. */
        if (UNLIKELY(record.time < reader->time))
            record.time = reader->time;
        reader->time = record.time;

        switch (kind) {
        case SQTT_RECORD_WAVE_START:
            start_wave(reader, &record);
            break;
        case SQTT_RECORD_WAVE_END:
            end_wave(reader, &record);
            break;
        case SQTT_RECORD_USERDATA:
            read_userdata(reader, &record);
            break;
        case SQTT_RECORD_LAUNCH:
            pipe_launch(&engine->pipes[record.pipe]);
            break;
        case SQTT_RECORD_WORK_PASSED:
            pipe_pass(&engine->pipes[record.pipe], record.stage);
            break;
        case SQTT_RECORD_LOSS:
            note_loss(reader);
            break;
        case SQTT_RECORD_PROGRESS:
            note_progress(reader);
            break;
        default:
            return kind;
        }
    }
    return SQTT_RECORD_END;
}

static void finish_reading(struct reader *reader)
{
    struct engine *engine = reader->engine;
    struct engine_figures *figures = reader->figures;
    bool waves_run = engine->occupancy.waves > 0;
    for (struct running_wave *wave = reader->waves; engine->occupancy.waves > 0; wave++)
        if (wave->runs)
            abandon_wave(reader, wave);
    for (uint32_t slot = 0; slot < SQTT_TRACED_SLOTS; slot++)
        collect_instructions(reader, slot);
    keep_distinct_programs(figures);

    struct sqtt_token_counts counts = sqtt_decoder_counts(reader->decoder);
    figures->register_writes = counts.register_writes;
    figures->event_tokens = counts.events;
    figures->first_start = engine->occupancy.origin;
    figures->work.waves = figures->wave_starts;
    engine->end_offset = sqtt_decoder_offset(reader->decoder);
    /* After a loss, a wave that never ends has another explanation. */
    engine->output->truncated = engine->ending != SQTT_RECORD_END ||
                                marker_log_is_unfinished(&engine->log) ||
                                (waves_run && figures->packet_losses == 0);
}

void engine_read(struct engine *engine)
{
    struct analysis_engine *output = engine->output;
    for (size_t i = 0; i < SQTT_PIPE_COUNT; i++)
        pipe_init(&engine->pipes[i], i == SQTT_PIPE_GRAPHICS);

    struct reader *reader = calloc(1, sizeof(*reader));
    struct sqtt_decoder *decoder = sqtt_decoder_create(&engine->format, output->data, output->size);
    if (reader && decoder) {
        reader->engine = engine;
        reader->figures = &output->figures;
        reader->decoder = decoder;
        reader->dropped_to = (uintptr_t)align_up((uintptr_t)output->data, DROP_STEP);
        engine->ending = read_records(reader);
        finish_reading(reader);
    } else {
        engine->result = -ENOMEM;
    }
    free(decoder);
    free(reader);
}

void engine_finish(struct engine *engine)
{
    marker_log_finish(&engine->log);
    for (size_t i = 0; i < SQTT_PIPE_COUNT; i++)
        free(engine->pipes[i].shares.items);
    free(engine->samples.items);
}
