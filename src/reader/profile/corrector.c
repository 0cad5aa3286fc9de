/* SPDX-License-Identifier: MIT */
#include "corrector.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "uncertainty.h"

#define NS_PER_US 1000.0
/* Shares of the time beyond which the user gets a note. */
#define TOLERATED_RESIDUAL 0.1
#define TOLERATED_JOINT_SHARE 0.05
#define TOLERATED_UNORDERED_SHARE 0.1

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double in_row_ns(const struct timestamp_trial *trial)
{
    return trial->time_ns - trial->plain_ns;
}

static double in_all_ns(const struct timestamp_trial *trial)
{
    return trial->time_ns + trial->idle_ns - trial->plain_ns;
}

static double plain_ns(const struct timestamp_trial *trial)
{
    return trial->plain_ns;
}

/* The lower median, and at least 0. `values` has room for every trial. */
static double median_of(const struct context_timing *log, bool has_barriers,
                        double (*value)(const struct timestamp_trial *), double *values)
{
    size_t count = 0;
    for (size_t i = 0; i < log->trials.count; i++) {
        if (log->trials.items[i].has_barriers == has_barriers)
            values[count++] = value(&log->trials.items[i]);
    }
    qsort(values, count, sizeof(*values), compare_doubles);
    return count > 0 ? fmax(values[(count - 1) / 2], 0) : 0;
}

int corrector_init(struct corrector *corrector, struct profile *profile,
                   const struct range_list *frames,
                   int (*visit)(void *context, const struct timing_row *row), void *context,
                   struct error *error)
{
    *corrector = (struct corrector){
        .profile = profile, .frames = frames, .visit = visit, .context = context, .error = error};
    const struct context_timing *log = &profile->context.timing;
    double *values = calloc(log->trials.count + 1, sizeof(*values));
    if (!values)
        return profile_out_of_memory(error);
    corrector->costs = (struct timestamp_costs){
        .in_row_ns = median_of(log, false, in_row_ns, values),
        .least_ns = median_of(log, false, plain_ns, values),
        .around_barrier_ns = median_of(log, true, in_all_ns, values),
    };
    free(values);
    return samples_init(&corrector->samples, log) == 0 ? 0 : profile_out_of_memory(error);
}

void corrector_finish(struct corrector *corrector)
{
    samples_finish(&corrector->samples);
}

/* Passes on a row that starts at `*cursor`, and moves that to its end. */
static int pass_on(struct corrector *corrector, struct timing_row *row, uint64_t *cursor)
{
    row->start_stamp = *cursor;
    row->end_stamp = *cursor += (uint64_t)row->time_ns;
    if (profile_wants_frame(corrector->frames, row->frame)) {
        corrector->measured_ns += (double)row->measured_ns;
        corrector->corrected_ns += (double)row->time_ns;
    }
    return corrector->visit(corrector->context, row);
}

static struct record_field field_of(const char *text)
{
    return (struct record_field){.text = text, .length = strlen(text)};
}

static void name_part(struct timing_row *row, const struct sampled_command *names)
{
    row->text[TIMING_COLUMN_TYPE] = field_of(names->type);
    row->count = names->count;
    row->text[TIMING_COLUMN_PIPELINE] = field_of(names->pipeline);
    row->text[TIMING_COLUMN_LABEL] = field_of(names->label);
    for (size_t stage = 0; stage < SHADER_STAGE_COUNT; stage++)
        row->text[TIMING_COLUMN_VS + stage] = field_of(names->shaders[stage]);
}

/* Passes on a sampled row as one row for each of its parts. */
static int pass_on_parts(struct corrector *corrector, const struct timing_row *row,
                         uint64_t *cursor)
{
    const struct samples *samples = &corrector->samples;
    double whole_ns = 0, sum_ns = 0;
    for (size_t i = 0; i < samples->parts.count; i++)
        whole_ns += samples->parts.items[i].time_ns;

    /* Running sums are rounded, so that the parts add up to the row. */
    int64_t time_so_far = 0, measured_so_far = 0;
    int result = 0;
    for (size_t i = 0; result == 0 && i < samples->parts.count; i++) {
        const struct row_part *part = &samples->parts.items[i];
        struct timing_row piece = *row;
        sum_ns += part->time_ns;
        double share = whole_ns > 0 ? sum_ns / whole_ns : 1;
        piece.time_ns = llround(sum_ns) - time_so_far;
        piece.measured_ns = llround(share * (double)row->time_ns) - measured_so_far;
        time_so_far += piece.time_ns;
        measured_so_far += piece.measured_ns;
        piece.idle_ns = i == 0 ? row->idle_ns : 0;
        piece.commands = part->commands;
        piece.fit_group = part->group;
        if (part->names)
            name_part(&piece, part->names);
        if (!part->is_separate && profile_wants_frame(corrector->frames, row->frame))
            corrector->joint_ns += part->time_ns;
        result = pass_on(corrector, &piece, cursor);
    }
    return result;
}

static bool is_one_dispatch(const struct timing_row *row)
{
    return row->commands == 1 &&
           strncasecmp(row->text[TIMING_COLUMN_TYPE].text, TIMING_DISPATCH_TYPE,
                       strlen(TIMING_DISPATCH_TYPE)) == 0;
}

/* A timestamp makes the GPU finish one dispatch before it starts on the next, and the row holds
 * that wait. After a barrier the GPU would have waited anyway, so no more is taken off than the two
 * timestamps there add. What is left of their cost comes out of the idle time. */
static void correct_dispatch(const struct timestamp_costs *costs, struct timing_row *row)
{
    bool follows_barrier = row->idle_ns > 0;
    double cost_ns =
        follows_barrier ? fmin(costs->in_row_ns, costs->around_barrier_ns) : costs->in_row_ns;
    double removed_ns = fmin(cost_ns, fmax((double)row->time_ns - costs->least_ns, 0));
    row->time_ns -= llround(removed_ns);
    if (follows_barrier)
        row->idle_ns =
            llround(fmax((double)row->idle_ns - (costs->around_barrier_ns - removed_ns), 0));
}

static void note_row(struct corrector *corrector, const struct timing_row *row)
{
    const struct context_timing *log = &corrector->profile->context.timing;
    corrector->has_timed_rows = true;
    corrector->has_met_first_row |= log->has_first_row && row->end_stamp == log->first_row_end &&
                                    row->id.batch == log->first_row.batch &&
                                    row->id.event_index == log->first_row.event_index;
    if (row->method != TIMING_UNSTATED && corrector->method != TIMING_ISOLATED)
        corrector->method = row->method;
    if (profile_wants_frame(corrector->frames, row->frame))
        ++*(is_one_dispatch(row) ? &corrector->dispatch_rows : &corrector->other_rows);
}

int corrector_take_row(void *context, const struct timing_row *raw)
{
    struct corrector *corrector = context;
    const struct context_timing *log = &corrector->profile->context.timing;
    struct timing_row row = *raw;
    row.measured_ns = row.time_ns;
    row.fit_group = PROFILE_NONE;
    if (row.timed)
        note_row(corrector, &row);
    /* The reader itself reports a row whose time does not fit its stamps. */
    bool is_sound = row.end_stamp >= row.start_stamp &&
                    (uint64_t)row.time_ns <= row.end_stamp - row.start_stamp + TIME_TOLERANCE_NS;
    if (!row.timed || (log->trials.count == 0 && log->rows.count == 0) ||
        (!is_sound && !row.stamps_rounded))
        return corrector->visit(corrector->context, &row);

    /* In a file that was sorted or filtered, a row may follow one that did not run before it. */
    uint64_t previous_end = row.start_stamp - (uint64_t)row.idle_ns;
    bool follows_on =
        row.id.batch == corrector->batch && row.id.event_index > 0 &&
        previous_end + TIME_TOLERANCE_NS - corrector->end_stamp <= UINT64_C(2) * TIME_TOLERANCE_NS;
    if (samples_split(&corrector->samples, &row) != 0)
        return profile_out_of_memory(corrector->error);
    if (log->trials.count > 0 && is_one_dispatch(&row) && row.id.event_index > 0) {
        correct_dispatch(&corrector->costs, &row);
        if (raw->idle_ns == 0 && profile_wants_frame(corrector->frames, row.frame))
            corrector->unordered_ns += (double)row.time_ns;
    }

    uint64_t cursor = row.start_stamp;
    if (follows_on)
        cursor -= corrector->removed_ns + (uint64_t)(raw->idle_ns - row.idle_ns);
    int result = corrector->samples.parts.count > 0 ? pass_on_parts(corrector, &row, &cursor)
                                                    : pass_on(corrector, &row, &cursor);
    corrector->batch = raw->id.batch;
    corrector->end_stamp = raw->end_stamp;
    corrector->removed_ns = raw->end_stamp - cursor;
    return result;
}

bool corrector_has_foreign_context(const struct corrector *corrector)
{
    const struct context_timing *log = &corrector->profile->context.timing;
    return log->is_present && corrector->has_timed_rows && !corrector->has_met_first_row;
}

static double added_percent(const struct corrector *corrector)
{
    return 100 * (corrector->measured_ns - corrector->corrected_ns) /
           fmax(corrector->corrected_ns, 1);
}

static int conclude_fit(struct corrector *corrector)
{
    struct profile *profile = corrector->profile;
    struct correction *correction = &profile->correction;
    const struct fit *fit = &corrector->samples.fit;
    correction->kind = CORRECTION_FITTED;
    correction->residual = fit->covariance ? fit->residual : NAN;
    if (fit->timestamp_ns > 0)
        snprintf(correction->statement, sizeof(correction->statement),
                 "added %.1f%% (%.2f us each, as fitted), which is taken off",
                 added_percent(corrector), fit->timestamp_ns / NS_PER_US);
    else
        snprintf(correction->statement, sizeof(correction->statement),
                 "are left in: there are few, and the samples show no cost for them");
    if (!uncertainty_measure(profile, fit))
        return profile_out_of_memory(corrector->error);

    int result = 0;
    double joint_share = corrector->joint_ns / fmax(corrector->corrected_ns, 1);
    if (joint_share > TOLERATED_JOINT_SHARE)
        result = notes_add(&profile->notes, corrector->error,
                           "%.0f%% of the time could not be split by command, so such commands "
                           "are shown together, as \"a + b\"; capture more frames of work that "
                           "repeats and is recorded anew, or use --timing submitted",
                           100 * joint_share);
    if (result == 0 && correction->residual > TOLERATED_RESIDUAL)
        result = notes_add(&profile->notes, corrector->error,
                           "the fit misses the measured rows by %.0f%%, so commands do not cost "
                           "the same each time: totals hold and averages are estimates, but "
                           "single events mean little; --timing submitted times each",
                           100 * correction->residual);
    return result;
}

static int conclude_calibration(struct corrector *corrector)
{
    struct correction *correction = &corrector->profile->correction;
    const struct timestamp_costs *costs = &corrector->costs;
    correction->kind = CORRECTION_CALIBRATED;
    snprintf(correction->statement, sizeof(correction->statement),
             "added %.0f%% (up to %.2f us a dispatch, as calibrated), which is taken off%s",
             added_percent(corrector), costs->in_row_ns / NS_PER_US,
             corrector->other_rows > 0 ? "; other commands are as measured" : "");

    double share = corrector->unordered_ns / fmax(corrector->corrected_ns, 1);
    bool prevents_overlap = costs->in_row_ns > costs->least_ns;
    if (!prevents_overlap || share <= TOLERATED_UNORDERED_SHARE)
        return 0;
    return notes_add(&corrector->profile->notes, corrector->error,
                     "%.0f%% of the time is in dispatches with no barrier before them; the "
                     "timestamps made them run in turn, and no correction can tell how far they "
                     "would overlap, but --timing sampled can",
                     100 * share);
}

static const char *reason_for_no_correction(const struct corrector *corrector)
{
    const struct context_timing *log = &corrector->profile->context.timing;
    if (corrector->method == TIMING_INTEL_MEASURE)
        return "INTEL_MEASURE does not record their cost";
    if (!log->is_present)
        return corrector->method == TIMING_SAMPLED
                   ? "the fit needs the capture's context file"
                   : "their cost is recorded in a context file, and this capture has none";
    if (corrector->method == TIMING_ISOLATED)
        return "each command ran alone, between two of them";
    if (log->merges_rows)
        return "merged rows need few of them";
    if (log->is_software)
        return "on a software renderer their cost depends on the work";
    return corrector->dispatch_rows > 0 ? "their cost could not be measured"
                                        : "their cost is measured only for dispatches";
}

int corrector_conclude(struct corrector *corrector)
{
    const struct context_timing *log = &corrector->profile->context.timing;
    struct correction *correction = &corrector->profile->correction;
    if (log->rows.count > 0)
        return conclude_fit(corrector);

    if (log->trials.count > 0 && corrector->dispatch_rows > 0)
        return conclude_calibration(corrector);
    snprintf(correction->statement, sizeof(correction->statement), "are left in: %s",
             reason_for_no_correction(corrector));
    return 0;
}
