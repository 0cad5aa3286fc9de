/* SPDX-License-Identifier: MIT */
/* A pass is known by its title (its label, else its targets' names, else their description) and by
 * how many passes of that title came before it in the frame. So a pass that runs only in some
 * frames does not rename the others. */
#include "passes.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "reader/order.h"

/* The events of one execution of a pass. */
struct execution {
    size_t first, count; /* in the finder's `events` */
    uint32_t frame;
    uint32_t label; /* the innermost that holds all of it, in the finder's `texts` */
    const struct context_pass_run *run; /* NULL without one, as is the next */
    const struct context_pass *record;
};

/* What is known of one label or title. */
struct text_use {
    uint32_t frame, count; /* passes with it, in the latest frame that had one */
    const struct context_pass *record;
    bool spans_unlike_passes;
};

struct pass_finder {
    struct profile *profile;
    struct order events;        /* those in passes, by frame and `renderpass` */
    struct order records, runs; /* the context file's, by id and by `renderpass` */
    ARRAY_OF(struct execution) executions;
    struct names texts;
    struct text_use *labels, *titles; /* by text */
};

static bool index_context(struct pass_finder *finder)
{
    const struct context_passes *context = &finder->profile->context.passes;
    bool done = true;
    for (size_t i = 0; done && i < context->passes.count; i++)
        done = order_add(&finder->records, 0, (int64_t)context->passes.items[i].id, i);
    for (size_t i = 0; done && i < context->runs.count; i++)
        done = order_add(&finder->runs, 0, context->runs.items[i].renderpass, i);
    order_sort(&finder->records);
    order_sort(&finder->runs);
    return done;
}

static void find_records(const struct pass_finder *finder, struct execution *execution,
                         int64_t renderpass)
{
    const struct context_passes *context = &finder->profile->context.passes;
    const struct order_entry *run = order_find(&finder->runs, 0, renderpass);
    if (!run)
        return;
    execution->run = &context->runs.items[run->index];
    const struct order_entry *record =
        order_find(&finder->records, 0, (int64_t)execution->run->pass_id);
    execution->record = record ? &context->passes.items[record->index] : NULL;
}

static struct profile_event *event_of(const struct pass_finder *finder,
                                      const struct execution *execution, size_t index)
{
    return &finder->profile->events.items[finder->events.items[execution->first + index].index];
}

/* The label that was open when the pass began; else the innermost that its events share. */
static const char *label_of(const struct pass_finder *finder, const struct execution *execution)
{
    if (execution->record && execution->record->label)
        return execution->record->label;
    const struct names *labels = &finder->profile->names[DIMENSION_LABEL];
    uint32_t common = event_of(finder, execution, 0)->name[DIMENSION_LABEL];
    for (size_t i = 1; i < execution->count && common != NAME_NONE; i++)
        common = names_common_ancestor(labels, common,
                                       event_of(finder, execution, i)->name[DIMENSION_LABEL]);
    return names_text(labels, common);
}

static bool find_executions(struct pass_finder *finder)
{
    const struct profile *profile = finder->profile;
    for (size_t i = 0; i < profile->events.count; i++) {
        const struct profile_event *event = &profile->events.items[i];
        if (event->renderpass &&
            !order_add(&finder->events, event->name[DIMENSION_FRAME], event->renderpass, i))
            return false;
    }
    order_sort(&finder->events);

    for (size_t first = 0, end; first < finder->events.count; first = end) {
        const struct order_entry *entries = finder->events.items, *head = &entries[first];
        for (end = first; end < finder->events.count && entries[end].group == head->group &&
                          entries[end].key == head->key;)
            end++;
        struct execution execution = {
            .first = first,
            .count = end - first,
            .frame = head->group,
        };
        find_records(finder, &execution, head->key);
        execution.label = names_add_text(&finder->texts, label_of(finder, &execution));
        if (execution.label == NAME_FAILED || !ARRAY_APPEND(&finder->executions, execution))
            return false;
    }
    return true;
}

/* Returns how many passes of the frame have had this text, this one included. */
static uint32_t count_use(struct text_use *use, uint32_t frame)
{
    use->count = use->frame == frame ? use->count + 1 : 1;
    use->frame = frame;
    return use->count;
}

static bool look_alike(const struct context_pass *a, const struct context_pass *b)
{
    return !a || !b || a == b ||
           (strcmp(a->description, b->description) == 0 &&
            strcmp(a->targets ? a->targets : "", b->targets ? b->targets : "") == 0);
}

/* A label such as "Frame", around passes with different targets, names none of them. */
static void find_shared_labels(struct pass_finder *finder)
{
    for (size_t i = 0; i < finder->executions.count; i++) {
        const struct execution *execution = &finder->executions.items[i];
        struct text_use *use = &finder->labels[execution->label];
        if (count_use(use, execution->frame) > 1 && !look_alike(use->record, execution->record))
            use->spans_unlike_passes = true;
        use->record = execution->record;
    }
}

/* NULL if the program gave the pass no name. */
static const char *given_name(const struct pass_finder *finder, const struct execution *execution)
{
    if (execution->label != NAME_NONE && !finder->labels[execution->label].spans_unlike_passes)
        return names_text(&finder->texts, execution->label);
    return execution->record ? execution->record->targets : NULL;
}

/* A pass's name has the same number as its key. A label that equals another pass's name gets the
 * number too, so that names stay distinct. */
static uint32_t add_pass(struct profile *profile, const char *given, const char *description,
                         uint32_t occurrence)
{
    struct names *names = &profile->names[DIMENSION_PASS];
    uint32_t number = names_end(names);
    uint32_t key = names_add_printf(&profile->pass_keys, "%" PRIu32 " %c %s", occurrence,
                                    given ? 'n' : 'd', given ? given : description);
    if (key != number)
        return key;

    uint32_t name = !given           ? names_add_printf(names, "pass %" PRIu32 "%s%s", number,
                                              *description ? ": " : "", description)
                    : occurrence > 1 ? names_add_printf(names, "%s #%" PRIu32, given, occurrence)
                                     : names_add_text(names, given);
    while (name < number)
        name = names_add_printf(names, "%s (%" PRIu32 ")", names_text(names, name), number);
    return name;
}

static bool name_execution(struct pass_finder *finder, const struct execution *execution)
{
    struct profile *profile = finder->profile;
    const char *given = given_name(finder, execution);
    const char *description = execution->record ? execution->record->description : "";
    uint32_t title = names_add_text(&finder->texts, given ? given : description);
    if (title == NAME_FAILED)
        return false;
    uint32_t occurrence = count_use(&finder->titles[title], execution->frame);

    struct profile_pass_run run = {
        .start = INT64_MAX,
        .pass = add_pass(profile, given, description, occurrence),
        .queue = event_of(finder, execution, 0)->name[DIMENSION_QUEUE],
        .frame = execution->frame,
    };
    for (size_t i = 0; i < execution->count; i++) {
        struct profile_event *event = event_of(finder, execution, i);
        event->name[DIMENSION_PASS] = run.pass;
        event->position = (uint32_t)i;
        if (event->timed) {
            run.start = MIN(run.start, event->start);
            run.end = MAX(run.end, event->end);
        }
    }
    return run.pass != NAME_FAILED &&
           (run.start > run.end || ARRAY_APPEND(&profile->pass_runs, run));
}

/* Passes are numbered as they are met. The frame with the most comes first, so that a pass's number
 * is its position in that frame. */
static bool name_executions(struct pass_finder *finder)
{
    const struct execution *executions = finder->executions.items;
    size_t count = finder->executions.count, fullest = 0, most = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && executions[end].frame == executions[first].frame)
            end++;
        if (end - first > most) {
            most = end - first;
            fullest = first;
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (!name_execution(finder, &executions[(fullest + i) % count]))
            return false;
    }
    return true;
}

static bool sum_invocations(const struct pass_finder *finder)
{
    struct profile *profile = finder->profile;
    for (size_t i = 0; i < finder->executions.count; i++) {
        const struct execution *execution = &finder->executions.items[i];
        if (!execution->run || !execution->run->has_invocations)
            continue;
        if (!profile->pass_invocations)
            profile->pass_invocations = calloc(names_end(&profile->names[DIMENSION_PASS]),
                                               sizeof(*profile->pass_invocations));
        if (!profile->pass_invocations)
            return false;
        struct pass_invocations *sum =
            &profile->pass_invocations[event_of(finder, execution, 0)->name[DIMENSION_PASS]];
        sum->vertices += (double)execution->run->vertex_invocations;
        sum->pixels += (double)execution->run->pixel_invocations;
        sum->run_count++;
    }
    return true;
}

static bool place_events_outside_passes(struct profile *profile)
{
    uint32_t *counts = calloc(names_end(&profile->names[DIMENSION_FRAME]), sizeof(*counts));
    if (!counts)
        return false;
    for (size_t i = 0; i < profile->events.count; i++) {
        struct profile_event *event = &profile->events.items[i];
        if (!event->renderpass)
            event->position = counts[event->name[DIMENSION_FRAME]]++;
    }
    free(counts);
    return true;
}

static int compare_runs(const void *left, const void *right)
{
    const struct profile_pass_run *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->pass, b->pass);
}

bool profile_find_passes(struct profile *profile)
{
    struct pass_finder finder = {.profile = profile};
    bool done = index_context(&finder) && find_executions(&finder);
    if (done) {
        /* Each record may add its targets' names and its description to the texts. */
        size_t texts = names_end(&finder.texts) + 2 * profile->context.passes.passes.count;
        finder.labels = calloc(texts, sizeof(*finder.labels));
        finder.titles = calloc(texts, sizeof(*finder.titles));
        done = finder.labels && finder.titles;
    }
    if (done)
        find_shared_labels(&finder);
    done = done && name_executions(&finder) && sum_invocations(&finder) &&
           place_events_outside_passes(profile);
    if (profile->pass_runs.count > 0)
        qsort(profile->pass_runs.items, profile->pass_runs.count, sizeof(struct profile_pass_run),
              compare_runs);

    free(finder.events.items);
    free(finder.records.items);
    free(finder.runs.items);
    free(finder.executions.items);
    free(finder.labels);
    free(finder.titles);
    names_finish(&finder.texts);
    return done;
}
