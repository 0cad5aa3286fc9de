/* SPDX-License-Identifier: MIT */
/* The ring's size, and the meaning of its samples. A full ring wraps to its first sample
 * (SpmTraceLayout in PAL's palPerfExperiment.h). */
#include <stdlib.h>
#include <string.h>

#include "spm_layout.h"
#include "util/clock.h"

/* The shortest is RADV's, and the longest fills its register's field. */
#define SHORTEST_INTERVAL 4096u
#define LONGEST_INTERVAL 65535u
#define FEWEST_SAMPLES 256u

/* A capture slows its work down, and lasts until the stop has made its way through the queues. */
#define LENGTH_MARGIN 3u
#define EXTRA_NS (20 * NS_PER_MS)
#define LONGEST_NS (60 * NS_PER_SECOND)
/* For a kernel that does not tell the chip's highest clock. */
#define FASTEST_CLOCK_MHZ 3500u

static uint32_t highest_mhz(const struct chip *chip)
{
    return chip->max_shader_clock_mhz ? chip->max_shader_clock_mhz : FASTEST_CLOCK_MHZ;
}

uint32_t spm_sample_bytes(const struct chip *chip)
{
    return spm_lay_out_sample(chip).total * SPM_LINE_BYTES;
}

struct spm_setup spm_plan(const struct chip *chip, uint64_t expected_ns, uint64_t max_bytes)
{
    uint64_t most =
        max_bytes > SPM_HEADER_BYTES ? (max_bytes - SPM_HEADER_BYTES) / spm_sample_bytes(chip) : 0;
    if (most < FEWEST_SAMPLES)
        return (struct spm_setup){0};
    if (most > SPM_MOST_SAMPLES)
        most = SPM_MOST_SAMPLES;

    uint64_t ns = (expected_ns < LONGEST_NS ? expected_ns : LONGEST_NS) * LENGTH_MARGIN + EXTRA_NS;
    uint64_t cycles = ns * highest_mhz(chip) / 1000;
    uint32_t interval = SHORTEST_INTERVAL;
    while (cycles / interval >= most && interval < LONGEST_INTERVAL)
        interval = 2 * interval < LONGEST_INTERVAL ? 2 * interval : LONGEST_INTERVAL;
    return (struct spm_setup){
        .sample_count = (uint32_t)(cycles / interval < most ? cycles / interval + 1 : most),
        .interval = interval,
    };
}

uint64_t spm_ring_bytes(const struct chip *chip, const struct spm_setup *setup)
{
    return SPM_HEADER_BYTES + (uint64_t)setup->sample_count * spm_sample_bytes(chip);
}

uint64_t spm_lap_ns(const struct chip *chip, const struct spm_setup *setup)
{
    return (uint64_t)setup->sample_count * setup->interval * 1000 / highest_mhz(chip);
}

uint32_t spm_samples_before(const struct chip *chip, uint32_t write_pointer)
{
    /* GFX11's pointer counts lines, and the others' bytes. */
    bool counts_lines = gfx_level_major(chip->level) == 11;
    return write_pointer / (spm_sample_bytes(chip) / (counts_lines ? SPM_LINE_BYTES : 1));
}

struct ring {
    const uint8_t *samples;
    size_t sample_bytes, count, oldest;
};

/* `index` counts from the oldest. */
static const uint8_t *sample_at(const struct ring *ring, size_t index)
{
    return ring->samples + (ring->oldest + index) % ring->count * ring->sample_bytes;
}

static uint64_t timestamp_at(const struct ring *ring, size_t index)
{
    uint64_t timestamp;
    memcpy(&timestamp, sample_at(ring, index), sizeof(timestamp));
    return timestamp;
}

/* How many samples in a row, from the oldest, have rising timestamps. */
static size_t count_rising(const struct ring *ring)
{
    size_t count = 0;
    for (uint64_t last = 0; count < ring->count && timestamp_at(ring, count) > last; count++)
        last = timestamp_at(ring, count);
    return count;
}

static void add_segment(struct spm_samples *samples, const struct ring *ring,
                        const struct spm_segment *segment, uint32_t first_line, uint32_t line_count)
{
    for (size_t i = 0; i < samples->count; i++) {
        const uint8_t *data = sample_at(ring, i) + (size_t)first_line * SPM_LINE_BYTES;
        for (size_t j = 0; j < (size_t)line_count * SPM_LINE_VALUES; j++) {
            const struct spm_value *value = &segment->values[j];
            uint16_t raw;
            memcpy(&raw, data + j * sizeof(raw), sizeof(raw));
            if (!value->event)
                continue;
            uint32_t *total = &samples->items[i].counts[value->event->quantity];
            uint32_t count =
                value->is_upper_half ? (uint32_t)raw << 16 : (uint32_t)raw * value->event->weight;
            if (value->event->quantity < SPM_MEMORY_BUSY_CYCLES)
                *total += count;
            else if (count > *total)
                *total = count;
            /* A count of cycles that equals the interval has lost nothing. */
            bool counts_cycles = value->event->quantity == SPM_BUSY_CYCLES ||
                                 value->event->quantity >= SPM_MEMORY_BUSY_CYCLES;
            samples->saturated |= raw == UINT16_MAX && !value->is_wide && !counts_cycles;
        }
    }
}

bool spm_read(const struct chip *chip, const void *data, size_t count, bool has_wrapped,
              struct spm_samples *samples)
{
    const struct spm_lines lines = spm_lay_out_sample(chip);
    struct ring ring = {.samples = data, .sample_bytes = spm_sample_bytes(chip), .count = count};
    *samples = (struct spm_samples){.wrapped = has_wrapped};
    /* Each lap overwrites the one before, so time goes back where the latest has got to. */
    if (samples->wrapped)
        ring.oldest = count_rising(&ring) % ring.count;
    count = count_rising(&ring);
    samples->damaged = count < ring.count;
    if (count == 0)
        return true;

    if (!(samples->items = calloc(count, sizeof(*samples->items))))
        return false;
    samples->count = count;
    samples->items[0].follows_gap = has_wrapped;
    for (size_t i = 0; i < count; i++)
        samples->items[i].timestamp = timestamp_at(&ring, i);
    for (uint32_t index = 0; index <= SPM_GLOBAL_SEGMENT; index++) {
        struct spm_segment segment;
        add_segment(samples, &ring, &segment, lines.first[index],
                    spm_lay_out_segment(chip, index, &segment));
    }
    return true;
}

bool spm_samples_append(struct spm_samples *samples, const struct spm_samples *later)
{
    samples->wrapped |= later->wrapped;
    samples->saturated |= later->saturated;
    samples->damaged |= later->damaged;
    if (later->count == 0)
        return true;

    struct spm_sample first = later->items[0];
    size_t kept = samples->count;
    while (kept > 0 && samples->items[kept - 1].timestamp >= first.timestamp)
        kept--;
    if (kept < samples->count && samples->items[kept].timestamp == first.timestamp)
        first.follows_gap = samples->items[kept].follows_gap;

    struct spm_sample *items = reallocarray(samples->items, kept + later->count, sizeof(*items));
    if (!items)
        return false;
    memcpy(items + kept, later->items, later->count * sizeof(*items));
    items[kept] = first;
    samples->items = items;
    samples->count = kept + later->count;
    return true;
}
