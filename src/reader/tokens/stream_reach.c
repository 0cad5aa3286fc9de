/* SPDX-License-Identifier: MIT */
#include "reader/stream_reach.h"

#include <stdlib.h>

#include "reader/marker_log.h"

struct scan {
    struct stream_reach *reach;
    struct marker_log log;
    uint64_t time, waves;
    bool has_seen_wave;
};

static bool is_busy(const struct scan *scan)
{
    bool busy = scan->waves > 0;
    for (size_t pipe = 0; pipe < SQTT_PIPE_COUNT; pipe++)
        busy |= scan->log.pipes[pipe].open_command_buffers > 0;
    return busy;
}

/* False when out of memory. */
static bool read_record(struct scan *scan, const struct sqtt_record *record)
{
    if (record->time > scan->time) {
        scan->reach->busy_cycles += is_busy(scan) ? record->time - scan->time : 0;
        scan->time = record->time;
    }
    if (record->kind == SQTT_RECORD_WAVE_START && !scan->has_seen_wave) {
        scan->has_seen_wave = true;
        scan->reach->quiet_cycles = scan->reach->busy_cycles;
    }
    scan->waves += record->kind == SQTT_RECORD_WAVE_START;
    scan->waves -= record->kind == SQTT_RECORD_WAVE_END && scan->waves > 0;
    if (record->kind == SQTT_RECORD_LOSS)
        marker_log_lose_step(&scan->log);
    return record->kind != SQTT_RECORD_USERDATA || marker_log_add(&scan->log, record) >= 0;
}

bool stream_measure_reach(const struct sqtt_format *format, const uint8_t *data, size_t size,
                          struct stream_reach *reach)
{
    *reach = (struct stream_reach){0};
    struct scan scan = {.reach = reach};
    struct sqtt_decoder *decoder = sqtt_decoder_create(format, data, size);
    struct sqtt_record *records = calloc(SQTT_BATCH_SIZE, sizeof(*records));
    bool done = decoder && records;
    for (bool ended = false; done && !ended;) {
        size_t count = sqtt_decoder_read(decoder, records);
        for (size_t i = 0; done && i < count; i++)
            done = read_record(&scan, &records[i]);
        enum sqtt_record_kind last = records[count - 1].kind;
        ended = last == SQTT_RECORD_END || last == SQTT_RECORD_CORRUPT;
    }

    for (size_t i = 0; i < scan.log.markers.count; i++) {
        uint32_t head = *marker_log_dwords(&scan.log, &scan.log.markers.items[i]);
        reach->events += marker_get(MARKER_ID, head) == MARKER_EVENT;
    }
    reach->ends_in_work = is_busy(&scan);
    marker_log_finish(&scan.log);
    free(records);
    free(decoder);
    return done;
}
