/* SPDX-License-Identifier: MIT */
/* A cost per frame grows in two ways, and each has its test: the frames that do the work take
 * longer (Student's t-test), or more of the frames are slow (a G-test at each level of time). */
#include "reader/growth.h"

#include <math.h>
#include <sys/param.h>

/* A saving is taken off the growth on less evidence than the growth itself needs, so that work that
 * only moved between frames does not count. */
#define SAVING_RISK 0.01
/* Timers are coarse, so a few equal times do not show that there is no noise. */
#define MIN_NOISE 0.01
/* With fewer pairs, or pairs of fewer of the frames, pairing loses more than it is likely to gain.
 */
#define MIN_PAIRS 10
#define MIN_PAIRED_SHARE 0.8
/* The t distribution hardly changes above this, and fewer degrees only make the test stricter. */
#define MAX_DEGREES 200

double samples_per_frame(const struct frame_samples *samples)
{
    double sum = 0;
    for (size_t i = 0; i < samples->count; i++)
        sum += (double)samples->items[i].key;
    return samples->count > 0 ? sum / (double)samples->frames : 0;
}

/* The chance that Student's t exceeds `t`, which is positive: the finite series for whole degrees
 * of freedom. */
static double t_tail(double t, size_t degrees)
{
    degrees = MIN(degrees, MAX_DEGREES);
    double angle = atan(t / sqrt((double)degrees)), cosine = cos(angle);
    bool odd = degrees % 2;
    double sum = 0, term = odd ? cosine : 1;
    for (size_t power = odd; power + 2 <= degrees; power += 2) {
        sum += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }
    double within = odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
    return (1 - within) / 2;
}

struct moments {
    size_t count;
    double mean, squares; /* the sum of squared distances from the mean */
};

static void add_value(struct moments *moments, double value)
{
    double distance = value - moments->mean;
    moments->mean += distance / (double)++moments->count;
    moments->squares += distance * (value - moments->mean);
}

static struct frame_samples samples_above(struct frame_samples samples, double time)
{
    for (; samples.count > 0 && (double)samples.items->key <= time; samples.count--)
        samples.items++;
    return samples;
}

static struct moments log_moments(const struct frame_samples *samples)
{
    struct moments moments = {0};
    for (size_t i = 0; i < samples->count; i++)
        add_value(&moments, log((double)samples->items[i].key));
    return moments;
}

/* Writes the samples' times, or zeros, at the indices of their frames. */
static void set_times(double *by_frame, const struct frame_samples *samples, bool keep)
{
    for (size_t i = 0; i < samples->count; i++)
        by_frame[samples->items[i].index] = keep ? (double)samples->items[i].key : 0;
}

/* The logarithms of the ratios of the frames that have the same index in both captures. */
static struct moments paired_moments(const struct frame_samples *before,
                                     const struct frame_samples *after, double *scratch)
{
    struct moments moments = {0};
    set_times(scratch, before, true);
    for (size_t i = 0; before->frames == after->frames && i < after->count; i++) {
        double earlier = scratch[after->items[i].index];
        if (earlier > 0)
            add_value(&moments, log((double)after->items[i].key / earlier));
    }
    set_times(scratch, before, false);
    return moments;
}

static double share_of(const struct frame_samples *samples)
{
    return (double)samples->count / (double)samples->frames;
}

static double log_likelihood(size_t hits, size_t tries)
{
    double share = (double)hits / (double)tries;
    return hits == 0 || hits == tries
               ? 0
               : (double)hits * log(share) + (double)(tries - hits) * log1p(-share);
}

/* The chance that equal captures differ this much, in this direction, in their shares of the
 * frames that have a sample. */
static double chance_of_shares(const struct frame_samples *a, const struct frame_samples *b)
{
    double half_g = log_likelihood(a->count, a->frames) + log_likelihood(b->count, b->frames) -
                    log_likelihood(a->count + b->count, a->frames + b->frames);
    return erfc(sqrt(MAX(half_g, 0))) / 2;
}

/* Takes the frames that do the row's work: those above half of its cost per frame, which leaves
 * out the frames in which it was skipped or came from a cache. Logarithms keep one spike from
 * outweighing the rest. Pairing the frames cancels a scene that changes alike in both runs. */
static double growth_of_working_frames(const struct frame_samples *all_before,
                                       const struct frame_samples *all_after, double risk,
                                       double *scratch)
{
    double cut = MIN(samples_per_frame(all_before), samples_per_frame(all_after)) / 2;
    struct frame_samples before = samples_above(*all_before, cut);
    struct frame_samples after = samples_above(*all_after, cut);
    if (MIN(before.count, after.count) < GROWTH_MIN_SAMPLES)
        return 0;
    struct moments a = log_moments(&before), b = log_moments(&after);
    struct moments pairs = paired_moments(&before, &after, scratch);
    bool paired = pairs.count >= MIN_PAIRS &&
                  (double)pairs.count >= MIN_PAIRED_SHARE * (double)MAX(a.count, b.count);
    size_t degrees = paired ? pairs.count - 1 : a.count + b.count - 2;
    double shift = paired ? pairs.mean : b.mean - a.mean;
    double variance = (paired ? pairs.squares / 2 : a.squares + b.squares) / (double)degrees;
    double weight = paired ? 2 / (double)pairs.count : 1 / (double)a.count + 1 / (double)b.count;
    double error = MAX(sqrt(variance), MIN_NOISE) * sqrt(weight);
    if (shift <= 0 || t_tail(shift / error, degrees) > risk)
        return 0;

    /* The geometric mean understates a growth in some of the frames, and chance spikes may hide one
     * from the plain mean. */
    double share = share_of(&before), new_share = share_of(&after);
    double longer = MAX(exp(a.mean) * expm1(shift),
                        samples_per_frame(&after) / new_share - samples_per_frame(&before) / share);
    bool runs_less_often = new_share < share && chance_of_shares(&before, &after) <= SAVING_RISK;
    return longer * (runs_less_often ? new_share : share);
}

struct area {
    double gained, saved;
};

/* Plot the share of the frames that take longer than t, over t. The area under that curve is the
 * cost per frame, so the area between two captures' curves is its change. This adds up that area
 * wherever the curves are further apart than chance explains. */
static struct area area_between(struct frame_samples before, struct frame_samples after,
                                double risk)
{
    struct area area = {0};
    for (double level = 0;;) {
        before = samples_above(before, level);
        after = samples_above(after, level);
        if (before.count == 0 && after.count == 0)
            return area;
        double next = MIN(before.count ? (double)before.items->key : INFINITY,
                          after.count ? (double)after.items->key : INFINITY);
        double more = share_of(&after) - share_of(&before);
        double chance = chance_of_shares(&before, &after);
        if (more > 0 && chance <= risk)
            area.gained += more * (next - level);
        if (more < 0 && chance <= SAVING_RISK)
            area.saved -= more * (next - level);
        level = next;
    }
}

/* The cost per frame of `before`, less its chance spikes, which would make any growth look small. A
 * frame among the slowest tenth counts only as far as the same frame of `after` is slow too. */
static double cost_without_spikes(const struct frame_samples *before,
                                  const struct frame_samples *after, double *scratch)
{
    size_t slowest = before->count / 10;
    if (slowest == 0 || before->frames != after->frames)
        return samples_per_frame(before);
    double usual = (double)before->items[before->count - 1 - slowest].key, sum = 0;
    set_times(scratch, after, true);
    for (size_t i = 0; i < before->count; i++)
        sum += MIN((double)before->items[i].key, MAX(usual, scratch[before->items[i].index]));
    set_times(scratch, after, false);
    return sum / (double)before->frames;
}

struct growth growth_confirm(const struct frame_samples *before, const struct frame_samples *after,
                             double risk, double *scratch)
{
    struct area area = area_between(*before, *after, risk / 2);
    double longer = growth_of_working_frames(before, after, risk / 2, scratch);
    double growth = MAX(longer, area.gained) - area.saved;
    if (growth <= 0)
        return (struct growth){0};
    return (struct growth){.per_frame = growth,
                           .ratio = growth / cost_without_spikes(before, after, scratch)};
}
