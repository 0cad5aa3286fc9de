/* SPDX-License-Identifier: MIT */
#include "samples.h"

#include <assert.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "csv/labels.h"
#include "util/macros.h"

#define NO_UNKNOWN UINT32_MAX
#define NO_PART SIZE_MAX
#define MOST_JOINED_NAMES 4

struct fit_group {
    ARRAY_OF(uint32_t) commands;
    struct sampled_command names;
    size_t part; /* while a row is split */
};

static void forget_names(struct sampled_command *names)
{
    free(names->pipeline);
    free(names->label);
    *names = (struct sampled_command){0};
}

/* "blur + scale", where a command without a pipeline goes by its type. */
static char *join_pipelines(const struct sampled_command *commands, const uint32_t *ids,
                            size_t count)
{
    const char *names[MOST_JOINED_NAMES + 1];
    size_t name_count = 0, size = 0;
    bool has_pipeline = false;
    for (size_t i = 0; i < count && name_count <= MOST_JOINED_NAMES; i++) {
        const struct sampled_command *command = &commands[ids[i]];
        names[name_count] = *command->pipeline ? command->pipeline : command->type;
        has_pipeline |= *command->pipeline != '\0';
        size_t first = 0;
        while (strcmp(names[first], names[name_count]) != 0)
            first++;
        name_count += first == name_count;
    }

    char *joined = NULL;
    FILE *stream = open_memstream(&joined, &size);
    if (!stream)
        return NULL;
    for (size_t i = 0; has_pipeline && i < name_count; i++)
        fprintf(stream, "%s%s", i > 0 ? " + " : "", i < MOST_JOINED_NAMES ? names[i] : "others");
    fclose(stream);
    return joined;
}

/* Names several commands by what they share, as the layer names a merged row. */
static bool name_together(struct sampled_command *names, const struct sampled_command *commands,
                          const uint32_t *ids, size_t count)
{
    static char mixed[] = TIMING_MIXED;
    *names = commands[ids[0]];
    names->pipeline = join_pipelines(commands, ids, count);
    names->label = strdup(names->label);
    for (size_t i = 1; names->label && i < count; i++) {
        const struct sampled_command *other = &commands[ids[i]];
        names->label[label_path_common_length(names->label, other->label)] = '\0';
        if (strcmp(names->type, other->type) != 0)
            names->type = mixed;
        if (names->count != other->count)
            names->count = 0;
        for (size_t stage = 0; stage < SHADER_STAGE_COUNT; stage++) {
            if (strcmp(names->shaders[stage], other->shaders[stage]) != 0)
                names->shaders[stage][0] = '\0';
        }
    }
    return names->pipeline && names->label;
}

/* Counts the rows that each command is in, with `last_rows` as scratch space. Returns the least
 * count for a command to be fitted: one that is in a single row teaches nothing about the others,
 * and the rarest must go if there are too many. */
static uint32_t count_rows(const struct context_timing *log, uint32_t *row_counts,
                           uint32_t *last_rows)
{
    for (uint32_t i = 0; i < log->rows.count; i++) {
        const struct sampled_row *row = &log->rows.items[i];
        for (size_t j = row->first; j < row->first + row->count; j++) {
            uint32_t id = log->row_commands.items[j];
            row_counts[id] += last_rows[id] != i + 1;
            last_rows[id] = i + 1;
        }
    }
    for (uint32_t least = 2;; least += least / 2) {
        size_t frequent = 0;
        for (size_t id = 0; id < log->commands.count; id++)
            frequent += row_counts[id] >= least;
        if (frequent <= FIT_MAX_UNKNOWNS)
            return least;
    }
}

/* Makes an equation of each row whose commands are all frequent enough, and solves them. */
static int fit_rows(struct samples *samples, uint32_t *row_counts, uint32_t *terms,
                    struct fit_equation *equations)
{
    const struct context_timing *log = samples->log;
    uint32_t least = count_rows(log, row_counts, samples->unknowns), unknown_count = 0;
    for (size_t id = 0; id < log->commands.count; id++)
        samples->unknowns[id] = NO_UNKNOWN;

    size_t equation_count = 0;
    for (size_t i = 0; i < log->rows.count; i++) {
        const struct sampled_row *row = &log->rows.items[i];
        const uint32_t *ids = &log->row_commands.items[row->first];
        size_t frequent = 0;
        while (frequent < row->count && row_counts[ids[frequent]] >= least)
            frequent++;
        if (frequent < row->count)
            continue;
        for (size_t j = 0; j < row->count; j++) {
            if (samples->unknowns[ids[j]] == NO_UNKNOWN)
                samples->unknowns[ids[j]] = unknown_count++;
            terms[row->first + j] = samples->unknowns[ids[j]];
        }
        equations[equation_count++] = (struct fit_equation){
            .unknowns = &terms[row->first], .count = row->count, .time_ns = (double)row->time_ns};
    }

    int result = fit_solve(&samples->fit, unknown_count, equations, equation_count);
    if (result != -EDOM)
        return result;
    fit_finish(&samples->fit);
    for (size_t id = 0; id < log->commands.count; id++)
        samples->unknowns[id] = NO_UNKNOWN;
    return 0;
}

static bool name_groups(struct samples *samples)
{
    const struct context_timing *log = samples->log;
    samples->groups = calloc(samples->fit.group_count + 1, sizeof(*samples->groups));
    bool done = samples->groups != NULL;
    for (uint32_t id = 0; done && id < log->commands.count; id++) {
        if (samples->unknowns[id] != NO_UNKNOWN)
            done = ARRAY_APPEND(
                &samples->groups[samples->fit.groups[samples->unknowns[id]]].commands, id);
    }
    for (uint32_t i = 0; done && i < samples->fit.group_count; i++) {
        struct fit_group *group = &samples->groups[i];
        group->part = NO_PART;
        assert(group->commands.count > 0); /* Each unknown of the fit is some command's. */
        done = name_together(&group->names, log->commands.items, group->commands.items,
                             group->commands.count);
    }
    return done;
}

/* A struct sampled_row begins with its id, so this also orders those. */
static int compare_row_ids(const void *left, const void *right)
{
    const struct row_id *a = left, *b = right;
    return a->batch != b->batch ? COMPARE(a->batch, b->batch)
                                : COMPARE(a->event_index, b->event_index);
}

int samples_init(struct samples *samples, const struct context_timing *log)
{
    *samples = (struct samples){
        .log = log,
        .unknowns = calloc(log->commands.count + 1, sizeof(*samples->unknowns)),
        .rows = calloc(log->rows.count + 1, sizeof(*samples->rows)),
    };
    uint32_t *row_counts = calloc(log->commands.count + 1, sizeof(*row_counts));
    uint32_t *terms = calloc(log->row_commands.count + 1, sizeof(*terms));
    struct fit_equation *equations = calloc(log->rows.count + 1, sizeof(*equations));
    int result = samples->unknowns && samples->rows && row_counts && terms && equations
                     ? fit_rows(samples, row_counts, terms, equations)
                     : -ENOMEM;
    free(row_counts);
    free(terms);
    free(equations);
    if (result != 0 || !name_groups(samples))
        return -ENOMEM;

    for (size_t i = 0; i < log->rows.count; i++)
        samples->rows[i] = log->rows.items[i];
    qsort(samples->rows, log->rows.count, sizeof(*samples->rows), compare_row_ids);
    return 0;
}

void samples_finish(struct samples *samples)
{
    for (uint32_t i = 0; samples->groups && i < samples->fit.group_count; i++) {
        free(samples->groups[i].commands.items);
        forget_names(&samples->groups[i].names);
    }
    forget_names(&samples->unfitted_names);
    fit_finish(&samples->fit);
    free(samples->groups);
    free(samples->unknowns);
    free(samples->rows);
    free(samples->parts.items);
    free(samples->unfitted.items);
}

/* Makes the parts, with their fitted costs. The unfitted commands share one part. Returns its
 * index, or NO_PART. */
static size_t list_parts(struct samples *samples, const uint32_t *ids, size_t count)
{
    bool is_equation = true;
    for (size_t i = 0; i < count; i++)
        is_equation &= samples->unknowns[ids[i]] != NO_UNKNOWN;

    struct row_part *parts = samples->parts.items;
    size_t rest = NO_PART;
    for (size_t i = 0; i < count; i++) {
        uint32_t unknown = samples->unknowns[ids[i]];
        uint32_t number = unknown == NO_UNKNOWN ? PROFILE_NONE : samples->fit.groups[unknown];
        struct fit_group *group = number == PROFILE_NONE ? NULL : &samples->groups[number];
        bool is_separate = group && group->commands.count == 1;
        /* A group's sum is known only for the combinations of its commands that the fit has
         * seen. */
        if (!is_separate && !is_equation)
            group = NULL;

        size_t alone = NO_PART, *part = is_separate ? &alone : group ? &group->part : &rest;
        if (*part == NO_PART) {
            *part = samples->parts.count++;
            parts[*part] = (struct row_part){
                .names = group ? &group->names : &samples->unfitted_names,
                .group = group ? number : PROFILE_NONE,
                .is_separate = is_separate,
            };
        }
        parts[*part].commands++;
        if (group)
            parts[*part].time_ns += samples->fit.costs_ns[unknown];
        else
            samples->unfitted.items[samples->unfitted.count++] = ids[i];
    }
    for (size_t i = 0; i < samples->parts.count; i++) {
        if (parts[i].group != PROFILE_NONE)
            samples->groups[parts[i].group].part = NO_PART;
    }
    return rest;
}

/* The measured time is shared out in proportion to the costs, so that each frame keeps its own
 * total. What is left over goes to the unfitted commands. If a row took far longer than its
 * commands explain, the excess becomes a part of its own. */
static void share_time(struct samples *samples, double time_ns, size_t rest)
{
    struct row_part *parts = samples->parts.items;
    if (samples->parts.count == 1) {
        parts[0].time_ns = time_ns;
        return;
    }
    double fitted_ns = 0;
    for (size_t i = 0; i < samples->parts.count; i++) {
        parts[i].time_ns = fmax(parts[i].time_ns, 0);
        fitted_ns += parts[i].time_ns;
    }
    if (rest == NO_PART &&
        (fitted_ns == 0 || time_ns > FIT_OUTLIER_RATIO * (fitted_ns + samples->fit.timestamp_ns))) {
        rest = samples->parts.count++;
        parts[rest] = (struct row_part){.group = PROFILE_NONE};
    }

    double shared_ns = rest == NO_PART ? time_ns : fmin(time_ns, fitted_ns);
    for (size_t i = 0; fitted_ns > 0 && i < samples->parts.count; i++)
        parts[i].time_ns *= shared_ns / fitted_ns;
    if (rest != NO_PART)
        parts[rest].time_ns = time_ns - shared_ns;
}

int samples_split(struct samples *samples, const struct timing_row *row)
{
    const struct context_timing *log = samples->log;
    samples->parts.count = samples->unfitted.count = 0;
    forget_names(&samples->unfitted_names);
    const struct sampled_row *logged =
        bsearch(&row->id, samples->rows, log->rows.count, sizeof(*samples->rows), compare_row_ids);
    if (!logged || logged->count != row->commands)
        return 0;
    if (!ARRAY_RESERVE(&samples->parts, logged->count + 1) ||
        !ARRAY_RESERVE(&samples->unfitted, logged->count))
        return -ENOMEM;

    size_t rest = list_parts(samples, &log->row_commands.items[logged->first], logged->count);
    double removed_ns = row->id.event_index > 0 ? samples->fit.timestamp_ns : 0;
    share_time(samples, fmax((double)row->time_ns - removed_ns, 0), rest);
    if (rest == NO_PART)
        return 0;
    samples->parts.items[rest].is_separate = samples->unfitted.count == 1;
    return name_together(&samples->unfitted_names, log->commands.items, samples->unfitted.items,
                         samples->unfitted.count)
               ? 0
               : -ENOMEM;
}
