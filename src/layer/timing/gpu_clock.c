/* SPDX-License-Identifier: MIT */
#include "gpu_clock.h"

/* How far a driver's sample of both clocks may be off. */
#define MAX_SAMPLE_ERROR_NS 1e6

void gpu_clock_init(struct gpu_clock *clock, double tick_ns, uint64_t cpu_origin_ns)
{
    *clock = (struct gpu_clock){.tick_ns = tick_ns, .cpu_origin_ns = cpu_origin_ns};
}

void gpu_clock_begin_submission(struct gpu_clock_track *track, uint32_t valid_bits,
                                uint64_t earliest_ns, uint64_t seen_ns)
{
    track->mask = valid_bits < 64 ? (UINT64_C(1) << valid_bits) - 1 : UINT64_MAX;
    track->earliest_ns = earliest_ns;
    track->seen_ns = seen_ns;
    track->starts_submission = true;
}

/* Modulo 2^64, since `to_ns` may be the earlier. */
static uint64_t ticks_between(const struct gpu_clock *clock, uint64_t from_ns, uint64_t to_ns)
{
    return (uint64_t)(int64_t)((double)(int64_t)(to_ns - from_ns) / clock->tick_ns);
}

/* The least that the track's next timestamp can be. */
static uint64_t earliest_next(const struct gpu_clock *clock, const struct gpu_clock_track *track)
{
    if (!track->starts_submission)
        return track->last;
    uint64_t submitted =
        clock->latest + ticks_between(clock, clock->latest_seen_ns, track->earliest_ns);
    return track->has_last && (int64_t)(track->last - submitted) > 0 ? track->last : submitted;
}

/* Covers drift between the clocks, and timestamps that are slightly out of order. */
static uint64_t slack_of(uint64_t mask)
{
    return mask / 64;
}

bool gpu_clock_may_hide_wrap(const struct gpu_clock *clock, const struct gpu_clock_track *track)
{
    return track->seen_ns > track->earliest_ns &&
           ticks_between(clock, track->earliest_ns, track->seen_ns) >
               track->mask - slack_of(track->mask);
}

/* The first value from about `earliest` on that ends in those bits. */
static uint64_t unwrap(uint64_t ticks, uint64_t mask, uint64_t earliest)
{
    uint64_t floor = earliest - slack_of(mask);
    return floor + ((ticks - floor) & mask);
}

int64_t gpu_clock_read(struct gpu_clock *clock, struct gpu_clock_track *track, uint64_t ticks)
{
    uint64_t elapsed;
    if (track->has_last) {
        elapsed = unwrap(ticks - track->origin, track->mask, earliest_next(clock, track));
    } else if (clock->has_origin) {
        elapsed = unwrap(ticks - clock->origin, track->mask & clock->origin_mask,
                         earliest_next(clock, track));
    } else {
        elapsed = ticks_between(clock, clock->cpu_origin_ns, track->seen_ns);
    }

    if (!track->has_last) {
        track->origin = ticks - elapsed;
        if (track->mask > clock->origin_mask) {
            clock->origin = track->origin;
            clock->origin_mask = track->mask;
        }
    }
    track->last = clock->latest = elapsed;
    clock->latest_seen_ns = track->seen_ns;
    clock->has_origin = track->has_last = true;
    track->starts_submission = false;
    return (int64_t)((double)(int64_t)elapsed * clock->tick_ns);
}

bool gpu_clock_place(const struct gpu_clock *clock, uint64_t ticks, uint64_t cpu_ns,
                     int64_t *gpu_ns)
{
    if (!clock->has_origin)
        return false;
    uint64_t earliest = clock->latest + ticks_between(clock, clock->latest_seen_ns, cpu_ns);
    uint64_t elapsed = unwrap(ticks - clock->origin, clock->origin_mask, earliest);

    /* The last timestamp was written after the CPU's origin, and before it was seen. */
    double age_ns = (double)(int64_t)(elapsed - clock->latest) * clock->tick_ns;
    if (age_ns < (double)(int64_t)(cpu_ns - clock->latest_seen_ns) - MAX_SAMPLE_ERROR_NS ||
        age_ns > (double)(int64_t)(cpu_ns - clock->cpu_origin_ns) + MAX_SAMPLE_ERROR_NS)
        return false;
    *gpu_ns = (int64_t)((double)(int64_t)elapsed * clock->tick_ns);
    return true;
}
