/* SPDX-License-Identifier: MIT */
#include "reader/compare.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "matching.h"
#include "row_samples.h"

/* The risk of a wrong `slower`, which all rows share. It is a fifth of the 1% that the manual
 * promises, since each row is tested in several bands and real noise is not normal. */
#define RISK 0.002
/* Fewer frames say too little about the noise. */
#define MIN_FRAMES 3
/* Keeps a change of exactly the threshold from exceeding it by a rounding error. */
#define ROUNDING_MARGIN 1e-9
/* More unmeasured frames than this could hide a regression that the tests would find. */
#define MAX_LEFT_OUT_SHARE 0.05
/* A smaller correction does not keep a capture from being compared with an uncorrected one. */
#define MIN_CORRECTED_SHARE 0.01
/* A fit's uncertainty is two standard errors. Chance seldom gives four, even in 100 rows. */
#define FIT_UNCERTAINTIES 2

static const enum dimension compared_dimensions[] = {DIMENSION_FRAME, DIMENSION_PASS,
                                                     DIMENSION_LABEL, DIMENSION_PIPELINE};

struct comparer {
    struct comparison *comparison;
    struct profile *profiles;
    const struct comparison_limits *limits;
    struct measured_frames frames[2];
    struct row_samples rows[2][DIMENSION_COUNT];
    double *scratch; /* for a struct growth_test */
};

/* Only the first obstacle is kept. */
PRINTF_LIKE(2, 3) static void set_obstacle(struct comparison *comparison, const char *format, ...)
{
    if (comparison->obstacle[0])
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(comparison->obstacle, sizeof(comparison->obstacle), format, arguments);
    va_end(arguments);
}

static bool merges_commands(const struct profile *profile)
{
    for (size_t i = 0; i < profile->events.count; i++) {
        if (profile->events.items[i].timed && profile->events.items[i].commands > 1)
            return true;
    }
    return false;
}

/* Whether the cost of timestamps was taken out of the times, and made a difference. */
static bool is_corrected(const struct profile *profile)
{
    double time = 0, removed = 0;
    for (size_t i = 0; i < profile->events.count; i++) {
        time += (double)profile->events.items[i].time;
        removed += (double)profile->events.items[i].removed;
    }
    return removed > MIN_CORRECTED_SHARE * time;
}

static const char *device_of(const struct profile *profile)
{
    if (profile->context.device)
        return profile->context.device;
    return profile->trace && *profile->trace->chip.name ? profile->trace->chip.name : NULL;
}

static void check_capture(struct comparison *comparison, const struct measured_frames *frames,
                          char letter)
{
    uint32_t all = frames->count + frames->left_out;
    if (frames->profile->cut_off)
        set_obstacle(comparison, "%c was cut off; capture it again", letter);
    if (frames->profile->damaged || frames->has_unmeasured_work)
        set_obstacle(comparison, "work is missing from %c; capture it again", letter);
    if (frames->left_out > MAX_LEFT_OUT_SHARE * all)
        set_obstacle(comparison,
                     "%c has unmeasured work in %" PRIu32 " of its %" PRIu32
                     " frames; `sqtt-capture info` says why",
                     letter, frames->left_out, all);
}

static void find_obstacle(const struct comparer *comparer)
{
    struct comparison *comparison = comparer->comparison;
    const struct profile *a = &comparer->profiles[0], *b = &comparer->profiles[1];
    check_capture(comparison, &comparer->frames[0], 'A');
    check_capture(comparison, &comparer->frames[1], 'B');

    if (strcmp(a->source, b->source) != 0)
        set_obstacle(comparison, "A (%s) and B (%s) were not measured alike", a->source, b->source);
    if (merges_commands(a) != merges_commands(b))
        set_obstacle(comparison,
                     "A and B were not measured alike: only the rows of %c merge commands",
                     merges_commands(a) ? 'A' : 'B');
    if (a->correction.kind != b->correction.kind && (is_corrected(a) || is_corrected(b)))
        set_obstacle(comparison, "A and B were not measured alike: their times are not corrected "
                                 "in the same way for the cost of timestamps");
    /* The context file and the trace spell a device differently. */
    if (a->context.is_present == b->context.is_present && device_of(a) && device_of(b) &&
        strcmp(device_of(a), device_of(b)) != 0)
        set_obstacle(comparison, "A ran on %.90s, and B on %.90s", device_of(a), device_of(b));
}

static bool add_row(struct comparison *comparison, struct comparison_row row)
{
    return (row.statistic[0].frames == 0 && row.statistic[1].frames == 0) ||
           ARRAY_APPEND(&comparison->rows, row);
}

/* A row for each name of the first profile, with its match, then for the rest of the second's. */
static bool add_rows(struct comparer *comparer, enum dimension dimension)
{
    struct row_samples *a = &comparer->rows[0][dimension], *b = &comparer->rows[1][dimension];
    const struct names *names[2] = {&comparer->profiles[0].names[dimension],
                                    &comparer->profiles[1].names[dimension]};
    if (dimension == DIMENSION_PASS && names[0]->list.count + names[1]->list.count == 0)
        return true;
    uint32_t *match = match_names(comparer->profiles, dimension);
    bool done = match && row_samples_init(a, &comparer->frames[0], dimension) &&
                row_samples_init(b, &comparer->frames[1], dimension);
    for (uint32_t name = 0; done && name < names_end(names[0]); name++) {
        struct comparison_row row = {
            .dimension = dimension,
            .name = {name, match[name]},
            .statistic[0] = a->statistics[name],
        };
        if (match[name] != NAME_FAILED) {
            row.statistic[1] = b->statistics[match[name]];
            b->statistics[match[name]].frames = 0;
        }
        done = add_row(comparer->comparison, row);
    }
    for (uint32_t name = 0; done && name < names_end(names[1]); name++)
        done = add_row(comparer->comparison, (struct comparison_row){
                                                 .dimension = dimension,
                                                 .name[1] = name,
                                                 .statistic[1] = b->statistics[name],
                                             });
    free(match);
    return done;
}

static double change(const struct comparison_row *row)
{
    return row->statistic[1].per_frame - row->statistic[0].per_frame;
}

/* A's cost per frame. This and the limits are in the unit of the samples. */
static double whole_frame(const struct comparer *comparer)
{
    return comparer->comparison->rows.items[0].statistic[0].per_frame *
           samples_per_unit(comparer->profiles);
}

/* The largest change of a cost that does not matter. */
static double limit_for(const struct comparer *comparer, double cost)
{
    double whole = whole_frame(comparer);
    return MAX(comparer->limits->threshold * cost, comparer->limits->min_share * whole) / 100 +
           ROUNDING_MARGIN * cost;
}

static bool is_testable(const struct comparison_row *row)
{
    uint32_t a = row->statistic[0].frames, b = row->statistic[1].frames;
    return MIN(a, b) > 0 && MAX(a, b) >= MIN_FRAMES;
}

/* A fit gives a command the same cost in every frame, so the frames do not show its error. */
static bool is_within_fit_error(const struct comparer *comparer, const struct comparison_row *row)
{
    double errors[2];
    for (size_t side = 0; side < 2; side++) {
        const struct profile *profile = &comparer->profiles[side];
        const double *by_name = profile->correction.uncertainties[row->dimension];
        if (!by_name)
            return false;
        errors[side] =
            profile_time(profile, by_name[row->name[side]]) / comparer->frames[side].count;
    }
    return !(fabs(change(row)) > FIT_UNCERTAINTIES * hypot(errors[0], errors[1]));
}

static struct growth_test test_of(const struct comparer *comparer, const struct comparison_row *row,
                                  double risk)
{
    struct growth_test test = {
        .before = &comparer->rows[0][row->dimension].samples[row->name[0]],
        .after = &comparer->rows[1][row->dimension].samples[row->name[1]],
        .risk = risk,
        .scratch = comparer->scratch,
    };
    test.limit = limit_for(comparer, growth_base(&test));
    return test;
}

/* Counts the rows that share the risk (Bonferroni's correction). A steady row needs no share, as
 * chance cannot carry it past its limit (Tarone's refinement). Rows with the very same cost, such
 * as a label and its only pipeline, are one test. */
static bool count_noisy_rows(const struct comparer *comparer, size_t *count)
{
    const struct comparison *comparison = comparer->comparison;
    struct order costs = {0};
    bool done = true;
    for (size_t i = 0; done && i < comparison->rows.count; i++) {
        if (!is_testable(&comparison->rows.items[i]))
            continue;
        struct growth_test test =
            test_of(comparer, &comparison->rows.items[i], RISK / (double)comparison->rows.count);
        double cost = samples_per_frame(test.before) + samples_per_frame(test.after);
        int64_t bits;
        memcpy(&bits, &cost, sizeof(bits));
        done = !growth_is_noisy(&test) || order_add(&costs, 0, bits, i);
    }
    order_sort(&costs);
    *count = 0;
    for (size_t i = 0; i < costs.count; i++)
        *count += i == 0 || costs.items[i].key != costs.items[i - 1].key;
    free(costs.items);
    return done;
}

static uint32_t fewest_frames(const struct comparison *comparison)
{
    return MIN(comparison->frames[0], comparison->frames[1]);
}

static enum verdict test_row(const struct comparer *comparer, struct comparison_row *row,
                             double risk)
{
    struct growth_test growth = test_of(comparer, row, risk), saving = growth;
    double cost = samples_per_frame(growth.before);
    saving.before = growth.after;
    saving.after = growth.before;
    saving.limit = limit_for(comparer, cost);
    bool is_same = fabs(samples_per_frame(growth.after) - cost) <= saving.limit;
    if (fewest_frames(comparer->comparison) < MIN_FRAMES)
        return is_same ? VERDICT_SAME : VERDICT_UNJUDGED;
    if (is_within_fit_error(comparer, row))
        return is_same ? VERDICT_SAME : VERDICT_UNCLEAR;

    double confirmed = growth_confirm(&growth);
    if (confirmed > 0) {
        row->confirmed_percent = 100 * confirmed / growth_base(&growth);
        return VERDICT_SLOWER;
    }
    row->needs_more_frames =
        growth_observe(&growth) > growth.limit && !growth_is_ruled_out(&growth);
    if (row->needs_more_frames)
        return VERDICT_UNJUDGED;
    confirmed = growth_confirm(&saving);
    if (confirmed > 0) {
        row->confirmed_percent = -100 * confirmed / cost;
        return VERDICT_FASTER;
    }
    return is_same ? VERDICT_SAME : VERDICT_UNCLEAR;
}

static enum verdict judge(const struct comparer *comparer, struct comparison_row *row, double risk)
{
    if (row->statistic[0].frames == 0)
        return VERDICT_NEW;
    if (row->statistic[1].frames == 0)
        return VERDICT_GONE;
    if (comparer->comparison->obstacle[0])
        return VERDICT_UNJUDGED;
    if (is_testable(row))
        return test_row(comparer, row, risk);
    /* Work that ran once or twice, as when a program loads, varies too much to be held to its own
     * cost. It stops the gate only if it grew by enough to fail the whole frame. */
    struct growth_test test = test_of(comparer, row, risk);
    row->needs_more_frames = growth_observe(&test) > limit_for(comparer, whole_frame(comparer));
    return VERDICT_UNJUDGED;
}

static void check_amount_of_data(const struct comparer *comparer)
{
    struct comparison *comparison = comparer->comparison;
    uint32_t frames = fewest_frames(comparison);
    if (frames < MIN_FRAMES)
        set_obstacle(comparison, "%c has only %" PRIu32 " frame%s; capture at least %d, better 100",
                     frames == comparison->frames[0] ? 'A' : 'B', frames, plural(frames),
                     MIN_FRAMES);
    size_t rows = 0;
    for (size_t i = 0; i < comparison->rows.count; i++)
        rows += comparison->rows.items[i].needs_more_frames;
    if (rows > 0)
        set_obstacle(comparison,
                     "%zu row%s grew beyond the threshold, in too few frames to tell that from "
                     "noise; capture more frames, or leave small rows out with --min-share",
                     rows, plural(rows));
}

static size_t rank_of(enum dimension dimension)
{
    size_t rank = 0;
    while (compared_dimensions[rank] != dimension)
        rank++;
    return rank;
}

static int compare_rows(const void *left, const void *right)
{
    const struct comparison_row *a = left, *b = right;
    if (a->dimension != b->dimension)
        return COMPARE(rank_of(a->dimension), rank_of(b->dimension));
    if ((a->verdict == VERDICT_SLOWER) != (b->verdict == VERDICT_SLOWER))
        return a->verdict == VERDICT_SLOWER ? -1 : 1;
    if (a->needs_more_frames != b->needs_more_frames)
        return a->needs_more_frames ? -1 : 1;
    if (fabs(change(a)) != fabs(change(b)))
        return COMPARE(fabs(change(b)), fabs(change(a)));
    size_t side = a->name[0] == b->name[0];
    return COMPARE(a->name[side], b->name[side]);
}

static bool judge_rows(struct comparer *comparer)
{
    struct comparison *comparison = comparer->comparison;
    find_obstacle(comparer);
    size_t noisy;
    if (!count_noisy_rows(comparer, &noisy))
        return false;
    double risk = RISK / (double)MAX(noisy, 1);
    for (size_t i = 0; i < comparison->rows.count; i++)
        comparison->rows.items[i].verdict = judge(comparer, &comparison->rows.items[i], risk);
    check_amount_of_data(comparer);
    qsort(comparison->rows.items, comparison->rows.count, sizeof(*comparison->rows.items),
          compare_rows);
    return true;
}

int comparison_init(struct comparison *comparison, struct profile profiles[2],
                    const struct comparison_limits *limits, struct error *error)
{
    *comparison = (struct comparison){0};
    struct comparer comparer = {.comparison = comparison, .profiles = profiles, .limits = limits};
    bool done = true;
    for (size_t side = 0; done && side < 2; side++) {
        done = measured_frames_init(&comparer.frames[side], &profiles[side]);
        comparison->frames[side] = comparer.frames[side].count;
        comparison->frames_left_out[side] = comparer.frames[side].left_out;
    }
    for (size_t i = 0; done && i < ARRAY_LENGTH(compared_dimensions); i++)
        done = add_rows(&comparer, compared_dimensions[i]);
    comparer.scratch =
        calloc(MAX(comparison->frames[0], comparison->frames[1]) + 1, sizeof(double));
    done = done && comparer.scratch && judge_rows(&comparer);

    free(comparer.scratch);
    for (size_t side = 0; side < 2; side++) {
        free(comparer.frames[side].events.items);
        for (size_t i = 0; i < DIMENSION_COUNT; i++)
            row_samples_finish(&comparer.rows[side][i]);
    }
    return done ? 0 : profile_out_of_memory(error);
}
