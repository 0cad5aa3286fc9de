/* SPDX-License-Identifier: MIT */
/* Summaries against a count of every tick, and comparisons. */
#include "unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "reader/compare.h"
#include "reader/counter_groups.h"
#include "reader/summary.h"

#define TICKS 256

static uint32_t add_name(struct profile *profile, enum dimension dimension, uint32_t parent,
                         uint32_t number)
{
    char text[16];
    return names_add(&profile->names[dimension], parent, text, (size_t)sprintf(text, "%u", number));
}

static struct profile_event *add_event(struct profile *profile, int64_t start, int64_t time)
{
    struct profile_event *event = ARRAY_PUSH(&profile->events);
    *event = (struct profile_event){start, start + time, time, .commands = 1, .timed = true};
    return event;
}

static struct profile random_profile(uint64_t seed)
{
    struct profile profile = {.source = "model"};
    const struct names *labels = &profile.names[DIMENSION_LABEL];
    for (uint32_t i = 0; i < 12; i++)
        add_name(&profile, DIMENSION_LABEL, random_below(&seed, names_end(labels)), i);
    uint32_t longest = 1 + random_below(&seed, TICKS / 4);
    for (uint32_t n = random_below(&seed, 40); n > 0; n--) {
        int64_t start = random_below(&seed, TICKS - longest);
        struct profile_event *event = add_event(&profile, start, random_below(&seed, longest));
        event->name[DIMENSION_LABEL] = random_below(&seed, names_end(labels));
        event->timed = random_below(&seed, 8) > 0;
        event->inferred = random_below(&seed, 8) == 0;
    }
    for (uint32_t n = random_below(&seed, 6); n > 0; n--) {
        int64_t start = random_below(&seed, TICKS - longest);
        *ARRAY_PUSH(&profile.barriers) =
            (struct profile_barrier){start, start + random_below(&seed, longest)};
    }
    return profile;
}

static bool is_within(const struct names *labels, uint32_t label, uint32_t outer)
{
    while (label != outer && names_parent(labels, label) != NAME_NONE)
        label = names_parent(labels, label);
    return label == outer;
}

static int64_t cover(bool ticks[TICKS], int64_t start, int64_t end)
{
    int64_t added = 0;
    for (int64_t tick = start; tick < end; ticks[tick++] = true)
        added += !ticks[tick];
    return added;
}

static void check_label(const struct summary *summary, uint32_t label)
{
    const struct profile *profile = summary->profile;
    struct summary_group expected = {0};
    bool ticks[TICKS] = {0};
    for (size_t i = 0; i < profile->events.count; i++) {
        const struct profile_event *event = &profile->events.items[i];
        if (!is_within(&profile->names[DIMENSION_LABEL], event->name[DIMENSION_LABEL], label))
            continue;
        expected.events++;
        expected.inferred |= event->inferred;
        expected.time += event->timed ? cover(ticks, event->start, event->end) : 0;
    }
    const struct summary_group *group = &summary->groups[DIMENSION_LABEL][label];
    assert_int_equal(group->time, expected.time);
    assert_int_equal(group->events, expected.events);
    assert_int_equal(group->inferred, expected.inferred);
}

/* Events and gaps together cover each tick between the first event and the last exactly once. */
static void check_totals(const struct summary *summary)
{
    const struct profile *profile = summary->profile;
    bool ticks[TICKS] = {0}, barrier_ticks[TICKS] = {0};
    int64_t busy = 0, in_barriers = 0, first = TICKS, last = 0;
    for (size_t i = 0; i < profile->events.count; i++) {
        const struct profile_event *event = &profile->events.items[i];
        if (event->timed) {
            busy += cover(ticks, event->start, event->end);
            first = event->start < first ? event->start : first;
            last = event->end > last ? event->end : last;
        }
    }
    for (size_t i = 0; i < profile->barriers.count; i++)
        in_barriers +=
            cover(barrier_ticks, profile->barriers.items[i].start, profile->barriers.items[i].end);
    assert_int_equal(summary->total.time, busy);
    assert_int_equal(summary->barrier_time, in_barriers);
    assert_int_equal(summary->gap_time, first <= last ? last - first - busy : 0);

    for (size_t i = 0; i < summary->gaps.count; i++) {
        const struct summary_gap *gap = &summary->gaps.items[i];
        assert_int_equal(cover(ticks, gap->start, gap->end), gap->end - gap->start);
        assert_int_equal(profile->events.items[gap->after].end, gap->start);
        assert_int_equal(profile->events.items[gap->before].start, gap->end);
        uint32_t barriers = 0;
        for (size_t j = 0; j < profile->barriers.count; j++)
            barriers += profile->barriers.items[j].start < gap->end &&
                        profile->barriers.items[j].end > gap->start;
        assert_int_equal(gap->barriers, barriers);
    }
}

static void overlap_counts_once(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 1000; seed++) {
        struct profile profile = random_profile(seed);
        struct summary summary;
        assert_int_equal(summary_init(&summary, &profile, &(struct error){0}), 0);
        for (uint32_t label = 0; label < names_end(&profile.names[DIMENSION_LABEL]); label++)
            check_label(&summary, label);
        check_totals(&summary);
        summary_finish(&summary);
        profile_finish(&profile);
    }
}

/* With one byte fetched in each tick, a group's bytes are its time. */
static void overlap_counts_once_in_cache_counters(void **state)
{
    (void)state;
    enum {
        INTERVAL = 8,
        SAMPLES = TICKS / INTERVAL
    };
    for (uint64_t seed = 0; seed < 300; seed++) {
        struct profile profile = random_profile(seed);
        profile.counters = (struct cache_counters){
            .sample_count = SAMPLES,
            .interval = INTERVAL,
            .times = calloc(SAMPLES + 1, sizeof(*profile.counters.times)),
            .totals = calloc(SAMPLES + 1, sizeof(*profile.counters.totals)),
        };
        for (int64_t i = 0; i <= SAMPLES; i++) {
            profile.counters.times[i] = i * INTERVAL;
            profile.counters.totals[i][0][RGP_COUNTER_FETCHED] = (double)(i * INTERVAL);
        }
        struct summary summary;
        struct counter_groups groups;
        assert_int_equal(summary_init(&summary, &profile, &(struct error){0}), 0);
        assert_true(counter_groups_init(&groups, &profile, 1u << DIMENSION_LABEL));
        assert_int_equal(groups.total.sums.part[RGP_COUNTER_FETCHED], summary.total.time);
        for (uint32_t label = 0; label < names_end(&profile.names[DIMENSION_LABEL]); label++) {
            const struct counter_group *group = &groups.by_name[DIMENSION_LABEL][label];
            int64_t time = summary.groups[DIMENSION_LABEL][label].time;
            assert_int_equal(group->sums.part[RGP_COUNTER_FETCHED], time);
            if (time > 0 && time < INTERVAL)
                assert_true(counter_group_is_rough(&profile, group));
        }
        counter_groups_finish(&groups);
        summary_finish(&summary);
        profile_finish(&profile);
    }
}

static void labels_are_matched_by_their_whole_path(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 300; seed++) {
        struct profile profiles[2] = {random_profile(seed), random_profile(seed + seed % 2)};
        add_event(&profiles[0], 0, 1);
        add_event(&profiles[1], 0, 1);
        struct comparison comparison;
        assert_int_equal(comparison_init(&comparison, profiles, &(struct comparison_limits){0},
                                         &(struct error){0}),
                         0);
        for (size_t i = 0; i < comparison.rows.count; i++) {
            const struct comparison_row *row = &comparison.rows.items[i];
            if (seed % 2 == 0)
                assert_true(row->statistic[0].frames == row->statistic[1].frames &&
                            row->statistic[0].per_frame == row->statistic[1].per_frame);
            if (row->name[0] && row->verdict != VERDICT_NEW && row->verdict != VERDICT_GONE)
                assert_string_equal(names_path(&profiles[0].names[row->dimension], row->name[0]),
                                    names_path(&profiles[1].names[row->dimension], row->name[1]));
        }
        free(comparison.rows.items);
        profile_finish(&profiles[0]);
        profile_finish(&profiles[1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(overlap_counts_once),
        cmocka_unit_test(overlap_counts_once_in_cache_counters),
        cmocka_unit_test(labels_are_matched_by_their_whole_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
