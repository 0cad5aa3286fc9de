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

/* The chance of a wrong `slower`, which all rows share. It is half of the 1% that the manual
 * promises, since both tests are approximate. */
#define RISK 0.005
/* With fewer frames, growth that could not be confirmed is no reason to pass. */
#define MIN_FRAMES_FOR_UNCLEAR 30
/* More unmeasured frames than this could hide a regression that the tests would find. */
#define MAX_LEFT_OUT_SHARE 0.05
/* A smaller correction does not keep a capture from being compared with an uncorrected one. */
#define MIN_CORRECTED_SHARE 0.01
/* A fit's uncertainty is two standard errors. Four of those leave about RISK to 100 rows. */
#define FIT_UNCERTAINTIES 2

static const enum dimension compared_dimensions[] = {DIMENSION_FRAME, DIMENSION_PASS,
                                                     DIMENSION_LABEL, DIMENSION_PIPELINE};

struct comparer {
    struct comparison *comparison;
    struct profile *profiles;
    const struct comparison_limits *limits;
    struct measured_frames frames[2];
    struct row_samples rows[2][DIMENSION_COUNT];
    double *scratch; /* for growth_confirm() */
};

/* Keeps the first. */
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

/* The margin keeps a change of exactly the limit from passing it by a rounding error. */
static bool exceeds(double change, double percent, double whole)
{
    return change * (1 - 1e-9) * 100 > percent * whole;
}

static double whole_frame(const struct comparer *comparer)
{
    return comparer->comparison->rows.items[0].statistic[0].per_frame;
}

static bool matters(const struct comparer *comparer, double per_frame, double ratio)
{
    return exceeds(ratio, comparer->limits->threshold, 1) &&
           exceeds(per_frame, comparer->limits->min_share, whole_frame(comparer));
}

static bool is_testable(const struct comparison_row *row)
{
    uint32_t a = row->statistic[0].frames, b = row->statistic[1].frames;
    return MIN(a, b) > 0 && MAX(a, b) >= GROWTH_MIN_SAMPLES;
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

/* Growth from B to A is a saving, whose size is still taken against A. */
static bool confirm_change(const struct comparer *comparer, struct comparison_row *row, double risk)
{
    const struct frame_samples *a = &comparer->rows[0][row->dimension].samples[row->name[0]];
    const struct frame_samples *b = &comparer->rows[1][row->dimension].samples[row->name[1]];
    double unit = samples_per_unit(comparer->profiles);
    struct growth growth = growth_confirm(a, b, risk, comparer->scratch);
    if (matters(comparer, growth.per_frame / unit, growth.ratio)) {
        row->verdict = VERDICT_SLOWER;
        row->confirmed_percent = 100 * growth.ratio;
        return true;
    }
    double saving = growth_confirm(b, a, risk, comparer->scratch).per_frame;
    if (!matters(comparer, saving / unit, saving / samples_per_frame(a)))
        return false;
    row->verdict = VERDICT_FASTER;
    row->confirmed_percent = -100 * saving / samples_per_frame(a);
    return true;
}

static void judge(const struct comparer *comparer, struct comparison_row *row, double risk)
{
    const struct comparison *comparison = comparer->comparison;
    const struct statistic *a = &row->statistic[0], *b = &row->statistic[1];
    bool has_frames = MIN(comparison->frames[0], comparison->frames[1]) >= GROWTH_MIN_SAMPLES;
    if (a->frames == 0 || b->frames == 0)
        row->verdict = a->frames == 0 ? VERDICT_NEW : VERDICT_GONE;
    else if (comparison->obstacle[0] || !is_testable(row))
        row->verdict = VERDICT_UNJUDGED;
    else if (has_frames && !is_within_fit_error(comparer, row) &&
             confirm_change(comparer, row, risk))
        return;
    else if (!matters(comparer, fabs(change(row)), fabs(change(row)) / a->per_frame))
        row->verdict = VERDICT_SAME;
    else
        row->verdict = has_frames ? VERDICT_UNCLEAR : VERDICT_UNJUDGED;
}

/* Whether a row is too rare to test, and yet its runs grew by enough to fail the whole frame. */
static bool is_rare_and_large(const struct comparer *comparer, const struct comparison_row *row)
{
    const struct statistic *a = &row->statistic[0], *b = &row->statistic[1];
    double growth = (b->median - a->median) * b->frames / comparer->comparison->frames[1];
    return (row->verdict == VERDICT_UNJUDGED || row->verdict == VERDICT_UNCLEAR) &&
           MIN(a->frames, b->frames) < GROWTH_MIN_SAMPLES &&
           matters(comparer, growth, growth / whole_frame(comparer));
}

static void check_amount_of_data(const struct comparer *comparer)
{
    struct comparison *comparison = comparer->comparison;
    size_t side = comparison->frames[1] < comparison->frames[0];
    uint32_t frames = comparison->frames[side];
    if (frames < GROWTH_MIN_SAMPLES)
        set_obstacle(comparison, "%c has only %" PRIu32 " frame%s; capture at least %d, better 100",
                     side ? 'B' : 'A', frames, plural(frames), GROWTH_MIN_SAMPLES);
    for (size_t i = 0; i < comparison->rows.count; i++) {
        const struct comparison_row *row = &comparison->rows.items[i];
        if (row->verdict == VERDICT_UNCLEAR && change(row) > 0 && frames < MIN_FRAMES_FOR_UNCLEAR)
            set_obstacle(comparison,
                         "%" PRIu32
                         " frames are too few to tell a row's growth from noise; capture "
                         "at least %d, better 100",
                         frames, MIN_FRAMES_FOR_UNCLEAR);
        if (is_rare_and_large(comparer, row))
            set_obstacle(comparison,
                         "a row grew by more than the threshold of the whole frame, but ran in "
                         "fewer than %d frames; capture more of them",
                         GROWTH_MIN_SAMPLES);
    }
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
    if (fabs(change(a)) != fabs(change(b)))
        return COMPARE(fabs(change(b)), fabs(change(a)));
    size_t side = a->name[0] == b->name[0];
    return COMPARE(a->name[side], b->name[side]);
}

static void judge_rows(struct comparer *comparer)
{
    struct comparison *comparison = comparer->comparison;
    size_t tested = 0;
    for (size_t i = 0; i < comparison->rows.count; i++)
        tested += is_testable(&comparison->rows.items[i]);
    find_obstacle(comparer);
    for (size_t i = 0; i < comparison->rows.count; i++)
        judge(comparer, &comparison->rows.items[i], RISK / (double)MAX(tested, 1));
    check_amount_of_data(comparer);
    qsort(comparison->rows.items, comparison->rows.count, sizeof(*comparison->rows.items),
          compare_rows);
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
    done = done && comparer.scratch;
    if (done)
        judge_rows(&comparer);

    free(comparer.scratch);
    for (size_t side = 0; side < 2; side++) {
        free(comparer.frames[side].events.items);
        for (size_t i = 0; i < DIMENSION_COUNT; i++)
            row_samples_finish(&comparer.rows[side][i]);
    }
    return done ? 0 : profile_out_of_memory(error);
}
