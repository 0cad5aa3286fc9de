/* SPDX-License-Identifier: MIT */
#include "reader/real_time.h"

#include <math.h>

#include "builder.h"
#include "rgp/reader.h"

#define MAX_POINTS 4096u
#define MAX_RELATIVE_ERROR 0.01
/* A reading takes the time of the token before it. On real streams that is up to 1,500 cycles
 * earlier, so a few readings that happen to lie on a line prove no more than this. */
#define LEAST_SCATTER_CYCLES 256.0
/* The counter's rate on every chip that has these tokens. A raw stream does not tell it. */
#define USUAL_TIMESTAMP_HZ 100e6

/* Streams hold only the counter's low bits, which wrap after 11 minutes on GFX11. */
static int64_t ticks_between(uint64_t from, uint64_t to)
{
    const uint64_t half = UINT64_C(1) << (SQTT_REAL_TIME_BITS - 1);
    return (int64_t)((to - from + half) % (2 * half)) - (int64_t)half;
}

static void keep_point(struct real_time *log, struct real_time_point point)
{
    if (log->readings % (UINT64_C(1) << log->stride_log2) != 0)
        return;
    if (log->points.count == MAX_POINTS) {
        log->points.count /= 2;
        for (size_t i = 0; i < log->points.count; i++)
            log->points.items[i] = log->points.items[2 * i];
        log->stride_log2++;
    }
    /* Without memory, times are interpolated between fewer points. */
    struct real_time_point *kept = ARRAY_PUSH(&log->points);
    if (kept)
        *kept = point;
}

void real_time_add(struct real_time *log, uint64_t cycles, uint64_t timestamp)
{
    if (log->readings == 0)
        log->first_timestamp = timestamp;
    int64_t step = ticks_between(log->first_timestamp + log->last_ticks, timestamp);
    if (step <= 0 && log->readings > 0)
        return;
    log->last_ticks += (uint64_t)step;
    keep_point(log, (struct real_time_point){.cycles = cycles, .ticks = log->last_ticks});

    /* Welford's method, which keeps its precision over a long stream. */
    double x = (double)log->last_ticks, y = (double)cycles, count = (double)++log->readings;
    double dx = x - log->mean_ticks, dy = y - log->mean_cycles;
    log->mean_ticks += dx / count;
    log->mean_cycles += dy / count;
    log->ticks_ticks += dx * (x - log->mean_ticks);
    log->ticks_cycles += dx * (y - log->mean_cycles);
    log->cycles_cycles += dy * (y - log->mean_cycles);
}

struct real_time_rate real_time_rate(const struct real_time *log)
{
    if (log->readings < 3 || log->points.count == 0)
        return (struct real_time_rate){0};
    double slope = log->ticks_cycles / log->ticks_ticks;
    double variance =
        (log->cycles_cycles - slope * log->ticks_cycles) / (double)(log->readings - 2);
    double error =
        sqrt(fmax(variance, LEAST_SCATTER_CYCLES * LEAST_SCATTER_CYCLES) / log->ticks_ticks);
    if (!(error <= MAX_RELATIVE_ERROR * slope))
        return (struct real_time_rate){0};
    return (struct real_time_rate){.cycles_per_tick = slope, .error = error};
}

double real_time_cycles(const struct real_time *log, uint64_t timestamp)
{
    uint64_t middle = log->last_ticks / 2;
    double ticks = (double)middle + (double)ticks_between(log->first_timestamp + middle, timestamp);

    const struct real_time_point *points = log->points.items;
    size_t low = 0, high = log->points.count;
    while (high - low > 1) {
        size_t between = low + (high - low) / 2;
        if ((double)points[between].ticks <= ticks)
            low = between;
        else
            high = between;
    }
    const struct real_time_point *before = &points[low], *after = before + 1;
    double rate =
        high < log->points.count && ticks >= (double)before->ticks
            ? (double)(after->cycles - before->cycles) / (double)(after->ticks - before->ticks)
            : log->ticks_cycles / log->ticks_ticks;
    return (double)before->cycles + (ticks - (double)before->ticks) * rate;
}

static bool has_rate(const struct engine *engine)
{
    return real_time_rate(&engine->output->real_time).cycles_per_tick > 0;
}

bool real_time_of_reference(const struct builder *builder, const struct engine *engine,
                            uint64_t *reference_time, uint64_t *time)
{
    if (!has_rate(builder->reference) || !has_rate(engine))
        return false;
    /* Each engine has a clock of its own, and real ones differ by 0.1%. So they are made to agree
     * where the engine's work begins. */
    const struct real_time *own = &engine->output->real_time;
    const struct real_time_point *point = own->points.items;
    while (point + 1 < own->points.items + own->points.count &&
           point[1].cycles <= engine->output->figures.first_start)
        point++;
    double cycles = real_time_cycles(&builder->reference->output->real_time,
                                     own->first_timestamp + point->ticks);
    *time = point->cycles;
    *reference_time = cycles > 0 && cycles < 0x1p62 ? (uint64_t)cycles : 0;
    return *reference_time > 0;
}

void measure_clock(struct builder *builder)
{
    struct analysis *analysis = builder->analysis;
    /* Events have the reference's times. */
    const struct engine *engine = builder->reference;
    for (size_t i = 0; i < analysis->engines.count && !has_rate(engine); i++)
        engine = &builder->engines[i];
    if (!has_rate(engine))
        return;
    analysis->real_time = &engine->output->real_time;
    analysis->real_time_offset = engine->time_offset;

    struct real_time_rate rate = real_time_rate(analysis->real_time);
    double timestamp_hz =
        analysis->container ? (double)analysis->container->asic.timestamp_hz : USUAL_TIMESTAMP_HZ;
    double hz = rate.cycles_per_tick * timestamp_hz;
    /* The file's clock is exact, if it is right. It stands unless the readings contradict it. */
    if (hz >= 1e6 && hz < 1e11 &&
        fabs(hz - (double)analysis->chip.shader_clock_hz) > 3 * rate.error * timestamp_hz) {
        analysis->chip.shader_clock_hz = (uint64_t)hz;
        analysis->chip.shader_clock_is_measured = true;
    }
}
