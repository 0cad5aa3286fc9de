/* SPDX-License-Identifier: MIT */
/* Student's t-test on the mean time of the frames. A few spikes or cache misses add enough noise to
 * hide a growth from that test. So it is repeated on each band of times that leaves such frames
 * out. The constants were chosen on the "design" workloads of bench/gate.c. */
#include "growth.h"

#include <math.h>
#include <sys/param.h>

#include "chance.h"

/* Timers are coarse, so a few equal times do not show that there is no noise. */
#define MIN_NOISE 0.01

/* A band begins and ends in a gap between the times, of at least this ratio. An edge amid similar
 * times would put more of one capture's frames outside for a tiny change of the clock. */
#define MIN_GAP 1.05
/* From half of the row's cost upward, each factor of sqrt(2) gives at most one edge. */
#define MAX_GAPS 11
/* A band has this share of the frames, or this share of the time. One of spikes alone has neither.
 */
#define MIN_FRAME_SHARE 0.25
#define MIN_TIME_SHARE 0.75
/* No frames are left out if the later capture has fewer slow ones, by a test with this risk. They
 * are then a part of the change, as when work is spread over more frames. */
#define LEFT_OUT_RISK 0.002

/* The chance of ruling out a growth that is there. */
#define RULE_OUT_RISK 0.02
/* To rule it out, the growth must fall short by this share of the limit. So a band whose frames
 * cost next to nothing does not speak for the row. */
#define RULE_OUT_MARGIN 0.25
/* A row's slow frames pass as spikes only if this many frames have a tenth of its cost or more. */
#define MIN_FRAMES_FOR_SPIKES 30

/* The times from `low` up to, but without, `high`. */
struct band {
    double low, high;
};

static const struct band all_times = {.low = 0, .high = INFINITY};

/* One capture's times, multiplied by `scale`. */
struct series {
    const struct frame_samples *samples;
    double scale;
};

/* How the frames of a series fall into a band. */
struct tally {
    struct series series;
    struct band band;
    double frames, inside; /* counts of frames */
    /* Of the times inside. `squares` is the sum of their squared distances from the mean. */
    double mean, squares;
};

double samples_per_frame(const struct frame_samples *samples)
{
    double sum = 0;
    for (size_t i = 0; i < samples->count; i++)
        sum += (double)samples->items[i].key;
    return samples->count > 0 ? sum / (double)samples->frames : 0;
}

static double lower_cost(const struct growth_test *test)
{
    return MIN(samples_per_frame(test->before), samples_per_frame(test->after));
}

static struct series unscaled(const struct frame_samples *samples)
{
    return (struct series){.samples = samples, .scale = 1};
}

/* The i-th shortest time, or infinity after the last. */
static double time_at(struct series series, size_t i)
{
    return i < series.samples->count ? series.scale * (double)series.samples->items[i].key
                                     : INFINITY;
}

static void set_times(double *by_frame, struct series series)
{
    for (size_t i = 0; i < series.samples->count; i++)
        by_frame[series.samples->items[i].index] = time_at(series, i);
}

static void clear_times(double *by_frame, const struct frame_samples *samples)
{
    set_times(by_frame, (struct series){.samples = samples, .scale = 0});
}

static bool band_has(struct band band, double time)
{
    return time >= band.low && time < band.high;
}

static void add_frames(struct tally *tally, double time, double count)
{
    if (count > 0 && band_has(tally->band, time)) {
        double distance = time - tally->mean;
        tally->inside += count;
        tally->mean += distance * count / tally->inside;
        tally->squares += distance * count * (time - tally->mean);
    }
}

static struct tally tally_of(struct series series, struct band band)
{
    const struct frame_samples *samples = series.samples;
    struct tally tally = {.series = series, .band = band, .frames = (double)samples->frames};
    add_frames(&tally, 0, (double)(samples->frames - samples->count));
    for (size_t i = 0; i < samples->count; i++)
        add_frames(&tally, time_at(series, i), 1);
    return tally;
}

static double deviation(const struct tally *tally, double time)
{
    return band_has(tally->band, time) ? time - tally->mean : 0;
}

/* The sum, over all frames, of the product of the two captures' deviations. Those of `b` add up to
 * 0, so a constant may be taken off those of `a`. That makes them 0 in the frames without a sample,
 * which then need no visit. */
static double sum_products(const struct tally *a, const struct tally *b, double *scratch)
{
    if (a->frames != b->frames)
        return 0;
    const struct frame_samples *samples = a->series.samples;
    double sum = 0;
    set_times(scratch, b->series);
    for (size_t i = 0; i < samples->count; i++)
        sum += (deviation(a, time_at(a->series, i)) - deviation(a, 0)) *
               deviation(b, scratch[samples->items[i].index]);
    clear_times(scratch, b->series.samples);
    return sum;
}

/* The chance that noise alone puts the mean of `b` above that of `a` by `rise`. */
static double chance_of_rise(const struct tally *a, const struct tally *b, double rise,
                             double *scratch)
{
    if (MIN(a->inside, b->inside) < 2)
        return 1;
    double degrees = a->inside + b->inside - 2, weight = 1 / a->inside + 1 / b->inside;
    double a_divisor = a->inside * (a->inside - 1), b_divisor = b->inside * (b->inside - 1);
    /* Student's variance or Welch's: with unequal counts, either can be too small. */
    double variance = MAX((a->squares + b->squares) / degrees * weight,
                          a->squares / a_divisor + b->squares / b_divisor);
    /* What varies alike in both captures, such as the scene, is no noise. With a perfect
     * correlation this becomes the paired t-test, which has half the degrees of freedom. */
    double products = sum_products(a, b, scratch);
    if (products > 0 && MIN(a->squares, b->squares) > 0) {
        variance -= 2 * products / sqrt(a_divisor * b_divisor);
        degrees /= 1 + MIN(products / a->squares * products / b->squares, 1);
    }
    double least_noise = MAX(MIN_NOISE * a->mean, 1);
    variance = MAX(variance, least_noise * least_noise * weight);
    return chance_of_t(rise / sqrt(variance), (size_t)lround(degrees));
}

static double growth_between(const struct tally *a, const struct tally *b)
{
    return (b->mean - a->mean) * MIN(a->inside / a->frames, b->inside / b->frames);
}

/* A search of all bands for a growth from the first series to the second. */
struct search {
    struct series series[2];
    double limit, risk, left_out_risk;
    bool keeps_slow_frames;
    double *scratch;
};

static bool is_large_enough(const struct tally *tally)
{
    double share = tally->inside / tally->frames;
    double cost = tally->series.scale * samples_per_frame(tally->series.samples);
    return share >= MIN_FRAME_SHARE || share * tally->mean >= MIN_TIME_SHARE * cost;
}

/* Whether the first series has more frames of at least `time` than chance explains. A band with an
 * edge there would hide that saving. */
static bool has_saving_at(const struct series series[2], double time, double risk)
{
    struct proportion slow[2];
    for (size_t side = 0; side < 2; side++) {
        struct tally tally = tally_of(series[side], (struct band){.low = time, .high = INFINITY});
        slow[side] = (struct proportion){.hits = tally.inside, .tries = tally.frames};
    }
    return chance_of_proportions(slow[0], slow[1]) <= risk;
}

static double confirm_in_band(const struct search *search, struct band band, double risk)
{
    struct tally a = tally_of(search->series[0], band), b = tally_of(search->series[1], band);
    double growth = growth_between(&a, &b);
    bool is_confirmed = growth > search->limit && is_large_enough(&a) && is_large_enough(&b) &&
                        chance_of_rise(&a, &b, b.mean - a.mean, search->scratch) <= risk;
    return is_confirmed ? growth : 0;
}

/* Gives 0, the upper ends of the widest gaps in both series' times, and infinity. Returns how many.
 */
static size_t find_edges(const struct series series[2], double cost, double edges[MAX_GAPS + 2])
{
    struct band gaps[MAX_GAPS] = {0};
    bool has_zeros = series[0].samples->count < series[0].samples->frames ||
                     series[1].samples->count < series[1].samples->frames;
    double previous = has_zeros ? 0 : INFINITY;
    for (size_t next[2] = {0}, left = series[0].samples->count + series[1].samples->count; left > 0;
         left--) {
        size_t side = time_at(series[1], next[1]) < time_at(series[0], next[0]);
        double time = time_at(series[side], next[side]++);
        if (time > MIN_GAP * previous && time >= cost / 2) {
            struct band *widest = &gaps[(size_t)fmin(2 * log2(2 * time / cost), MAX_GAPS - 1)];
            if (widest->high == 0 || previous / time < widest->low / widest->high)
                *widest = (struct band){.low = previous, .high = time};
        }
        previous = time;
    }

    size_t count = 0;
    edges[count++] = 0;
    for (size_t i = 0; i < MAX_GAPS; i++) {
        if (gaps[i].high > 0)
            edges[count++] = gaps[i].high;
    }
    edges[count++] = INFINITY;
    return count;
}

/* Returns the largest growth that a band confirms. Each gap is another chance of a false alarm,
 * so the bands that end in one divide the risk by the number of gaps. */
static double search_bands(const struct search *search, double cost)
{
    double largest = confirm_in_band(search, all_times, search->risk), edges[MAX_GAPS + 2];
    size_t last = find_edges(search->series, cost, edges) - 1;
    for (size_t i = 1; i < last; i++) {
        if (has_saving_at(search->series, edges[i], search->left_out_risk))
            return largest;
    }
    for (size_t high = search->keeps_slow_frames ? last : 1; high <= last; high++) {
        for (size_t low = high == last; low < high; low++) {
            struct band band = {.low = edges[low], .high = edges[high]};
            largest =
                fmax(largest, confirm_in_band(search, band, search->risk / (double)(last - 1)));
        }
    }
    return largest;
}

double growth_confirm(const struct growth_test *test)
{
    struct search search = {
        .series = {unscaled(test->before), unscaled(test->after)},
        .limit = test->limit,
        .risk = test->risk,
        .left_out_risk = LEFT_OUT_RISK,
        .scratch = test->scratch,
    };
    return search_bands(&search, lower_cost(test));
}

/* Adds twice the limit to the earlier capture, and confirms that this is slower than the later. */
bool growth_is_ruled_out(const struct growth_test *test)
{
    double cost = lower_cost(test);
    struct band not_idle = {.low = cost / 10, .high = INFINITY};
    double frames = fmax(tally_of(unscaled(test->before), not_idle).inside,
                         tally_of(unscaled(test->after), not_idle).inside);
    struct search search = {
        .series = {unscaled(test->after),
                   {.samples = test->before, .scale = 1 + 2 * test->limit / growth_base(test)}},
        .limit = RULE_OUT_MARGIN * test->limit,
        .risk = RULE_OUT_RISK,
        /* A band that is wrongly refused can fail the gate, so this takes the row's own risk. */
        .left_out_risk = test->risk,
        .keeps_slow_frames = frames < MIN_FRAMES_FOR_SPIKES,
        .scratch = test->scratch,
    };
    return search_bands(&search, cost) > 0;
}

/* Frames below half of the cost skipped the work, or had it in a cache. */
double growth_observe(const struct growth_test *test)
{
    struct band working = {.low = lower_cost(test) / 2, .high = INFINITY};
    const struct series series[2] = {unscaled(test->before), unscaled(test->after)};
    if (has_saving_at(series, working.low, LEFT_OUT_RISK))
        working = all_times;
    struct tally a = tally_of(series[0], working), b = tally_of(series[1], working);
    return growth_between(&a, &b);
}

bool growth_is_noisy(const struct growth_test *test)
{
    struct tally a = tally_of(unscaled(test->before), all_times);
    struct tally b = tally_of(unscaled(test->after), all_times);
    return chance_of_rise(&a, &b, test->limit, test->scratch) > test->risk;
}

/* A frame among the slowest tenth counts only as far as the same frame of `after` is slow too. */
static double cost_without_spikes(const struct growth_test *test)
{
    const struct frame_samples *before = test->before;
    if (before->frames != test->after->frames)
        return samples_per_frame(before);
    size_t slowest = before->count / 10;
    double usual = (double)before->items[before->count - 1 - slowest].key, sum = 0;
    set_times(test->scratch, unscaled(test->after));
    for (size_t i = 0; i < before->count; i++)
        sum += MIN((double)before->items[i].key, MAX(usual, test->scratch[before->items[i].index]));
    clear_times(test->scratch, test->after);
    return sum / (double)before->frames;
}

/* Spikes that make up more than half of the cost are the row's work. */
double growth_base(const struct growth_test *test)
{
    double cost = lower_cost(test);
    double base = fmin(cost, fmax(cost_without_spikes(test), cost / 2));
    return fmax(base, 1 / (double)test->before->frames);
}
