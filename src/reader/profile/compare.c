/* SPDX-License-Identifier: MIT */
#include "reader/compare.h"

#include <math.h>
#include <stdlib.h>

#include "busy.h"

/* For normal noise, the standard error of a median is this times the spread over sqrt(frames). */
#define ERROR_PER_SPREAD (1.4826 * 1.2533)
#define CLEAR_ERRORS 2

/* One profile's statistics in one dimension. */
struct side {
    struct profile *profile;
    struct order events; /* of the frames that count, by frame */
    struct statistic *by_name;
};

static double median(const struct order_entry *sorted, size_t count)
{
    const struct order_entry *low = &sorted[(count - 1) / 2], *high = &sorted[count / 2];
    return ((double)low->key + (double)high->key) / 2;
}

static size_t group_size(const struct order *order, size_t first)
{
    size_t end = first;
    while (end < order->count && order->items[end].group == order->items[first].group)
        end++;
    return end - first;
}

/* Overwrites the sorted samples. */
static struct statistic describe(struct order samples, const struct profile *profile)
{
    double middle = median(samples.items, samples.count);
    int64_t quick = samples.items[samples.count / 20].key;
    for (size_t i = 0; i < samples.count; i++) /* doubled, as the median may end in a half */
        samples.items[i].key = (int64_t)(2 * fabs((double)samples.items[i].key - middle));
    order_sort(&samples);
    return (struct statistic){
        .frames = (uint32_t)samples.count,
        .median = profile_time(profile, middle),
        .quick = profile_time(profile, (double)quick),
        .spread = profile_time(profile, median(samples.items, samples.count) / 2),
    };
}

static bool take_samples(const struct side *side, enum dimension dimension, struct order *samples)
{
    struct busy busy;
    bool done = busy_init(&busy, &side->profile->names[dimension]);
    for (size_t first = 0, count; done && first < side->events.count; first += count) {
        count = group_size(&side->events, first);
        busy_measure(&busy, side->profile, dimension, &side->events.items[first], count);
        for (size_t i = 0; done && i < busy.seen_count; i++) {
            uint32_t name = busy.seen[i];
            done = order_add(samples, dimension == DIMENSION_FRAME ? NAME_NONE : name,
                             busy.by_name[name].time, 0);
        }
    }
    busy_finish(&busy);
    order_sort(samples);
    return done;
}

static void mark_inferred(struct side *side, enum dimension dimension)
{
    const struct names *names = &side->profile->names[dimension];
    for (size_t i = 0; i < side->profile->events.count; i++) {
        const struct profile_event *event = &side->profile->events.items[i];
        side->by_name[event->name[dimension]].inferred |= event->inferred;
    }
    for (uint32_t name = names_end(names); name-- > 0;) {
        if (names_parent(names, name) != NAME_NONE)
            side->by_name[names_parent(names, name)].inferred |= side->by_name[name].inferred;
    }
}

static bool measure_side(struct side *side, enum dimension dimension)
{
    free(side->by_name);
    side->by_name = calloc(names_end(&side->profile->names[dimension]), sizeof(*side->by_name));
    struct order samples = {0};
    bool done = side->by_name && take_samples(side, dimension, &samples);
    for (size_t first = 0, count; done && first < samples.count; first += count) {
        count = group_size(&samples, first);
        side->by_name[samples.items[first].group] =
            describe((struct order){&samples.items[first], count}, side->profile);
    }
    if (done)
        mark_inferred(side, dimension);
    free(samples.items);
    return done;
}

static bool choose_frames(struct side *side, uint32_t *left_out, bool *incomplete)
{
    const struct profile *profile = side->profile;
    bool *has_hole = calloc(names_end(&profile->names[DIMENSION_FRAME]), sizeof(*has_hole));
    if (!has_hole || !busy_order(&side->events, profile, true)) {
        free(has_hole);
        return false;
    }
    uint32_t holes = 0;
    for (size_t i = 0; i < profile->events.count; i++) {
        const struct profile_event *event = &profile->events.items[i];
        holes += event->incomplete && !has_hole[event->name[DIMENSION_FRAME]];
        has_hole[event->name[DIMENSION_FRAME]] |= event->incomplete;
    }

    size_t kept = 0;
    for (size_t i = 0; i < side->events.count; i++) {
        if (!has_hole[side->events.items[i].group])
            side->events.items[kept++] = side->events.items[i];
    }
    if (kept > 0)
        side->events.count = kept;
    *left_out = kept > 0 ? holes : 0;
    *incomplete = kept == 0 || profile->damaged;
    free(has_hole);
    return true;
}

static double change(const struct comparison_row *row)
{
    return row->statistic[1].median - row->statistic[0].median;
}

/* The margin keeps a change of exactly the limit from passing it by a rounding error. */
static bool exceeds(double change, double percent, double whole)
{
    return change * (1 - 1e-9) * 100 > percent * whole;
}

static enum verdict judge(const struct comparison_row *row, double whole_frame,
                          const struct comparison_limits *limits)
{
    const struct statistic *a = &row->statistic[0], *b = &row->statistic[1];
    if (a->frames == 0 || b->frames == 0)
        return a->frames == 0 ? VERDICT_NEW : VERDICT_GONE;
    double size = fabs(change(row));
    if (!exceeds(size, limits->threshold, a->median) ||
        !exceeds(size, limits->min_share, whole_frame))
        return VERDICT_SAME;

    /* Other load only ever adds time, and spares some frames. Changed work moves those too. */
    double quick_change = copysign(1, change(row)) * (b->quick - a->quick);
    double error =
        ERROR_PER_SPREAD * hypot(a->spread / sqrt(a->frames), b->spread / sqrt(b->frames));
    if (size <= CLEAR_ERRORS * error || !exceeds(quick_change, limits->threshold, a->quick))
        return VERDICT_UNCLEAR;
    return change(row) > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
}

static bool add_row(struct comparison *comparison, struct comparison_row row)
{
    if (row.statistic[0].frames == 0 && row.statistic[1].frames == 0)
        return true;
    struct comparison_row *added = ARRAY_PUSH(&comparison->rows);
    if (added)
        *added = row;
    return added != NULL;
}

/* A row for each name of the first profile, with its match, then for the rest of the second's. */
static bool pair_names(struct comparison *comparison, struct side sides[2],
                       enum dimension dimension)
{
    const struct names *a = &sides[0].profile->names[dimension];
    struct names *b = &sides[1].profile->names[dimension];
    uint32_t *match = calloc(names_end(a), sizeof(*match));
    bool done = match != NULL;
    for (uint32_t name = 0; done && name < names_end(a); name++) {
        if (name != NAME_NONE)
            match[name] = names_find(b, match[names_parent(a, name)], names_text(a, name));
        struct comparison_row row = {dimension, {name, match[name]}, {sides[0].by_name[name]}};
        if (match[name] != NAME_FAILED) {
            row.statistic[1] = sides[1].by_name[match[name]];
            sides[1].by_name[match[name]].frames = 0;
        }
        done = add_row(comparison, row);
    }
    for (uint32_t name = 0; done && name < names_end(b); name++)
        done =
            add_row(comparison,
                    (struct comparison_row){dimension, {0, name}, {{0}, sides[1].by_name[name]}});
    free(match);
    return done;
}

static int compare_rows(const void *left, const void *right)
{
    const struct comparison_row *a = left, *b = right;
    if ((a->verdict == VERDICT_SLOWER) != (b->verdict == VERDICT_SLOWER))
        return a->verdict == VERDICT_SLOWER ? -1 : 1;
    if (fabs(change(a)) != fabs(change(b)))
        return fabs(change(a)) > fabs(change(b)) ? -1 : 1;
    size_t side = a->name[0] == b->name[0];
    return (a->name[side] > b->name[side]) - (a->name[side] < b->name[side]);
}

static bool compare_dimension(struct comparison *comparison, struct side sides[2],
                              enum dimension dimension, const struct comparison_limits *limits)
{
    size_t first = comparison->rows.count;
    if (!measure_side(&sides[0], dimension) || !measure_side(&sides[1], dimension) ||
        !pair_names(comparison, sides, dimension))
        return false;
    struct comparison_row *rows = comparison->rows.items;
    for (size_t i = first; i < comparison->rows.count; i++)
        rows[i].verdict = judge(&rows[i], rows[0].statistic[0].median, limits);
    qsort(rows + first, comparison->rows.count - first, sizeof(*rows), compare_rows);
    return true;
}

int comparison_init(struct comparison *comparison, struct profile profiles[2],
                    const struct comparison_limits *limits, struct error *error)
{
    *comparison = (struct comparison){0};
    struct side sides[2] = {{&profiles[0]}, {&profiles[1]}};
    bool done = true;
    for (size_t i = 0; done && i < 2; i++)
        done =
            choose_frames(&sides[i], &comparison->frames_left_out[i], &comparison->incomplete[i]);
    done = done && compare_dimension(comparison, sides, DIMENSION_FRAME, limits) &&
           compare_dimension(comparison, sides, DIMENSION_LABEL, limits) &&
           compare_dimension(comparison, sides, DIMENSION_PIPELINE, limits);
    for (size_t i = 0; i < 2; i++) {
        free(sides[i].events.items);
        free(sides[i].by_name);
    }
    return done ? 0 : profile_out_of_memory(error);
}
