/* SPDX-License-Identifier: MIT */
/* Joining the samples that were saved during a trace with those that its ring holds at the end. */
#include <stdlib.h>

#include "tracer/counter_ring.h"
#include "unit.h"

/* Sample N ends at time 10 * N. */
static void append(struct spm_samples *samples, uint64_t first, uint64_t last)
{
    struct spm_samples piece = {.count = (size_t)(last - first + 1)};
    piece.items = calloc(piece.count, sizeof(*piece.items));
    assert_non_null(piece.items);
    for (size_t i = 0; i < piece.count; i++)
        piece.items[i].timestamp = 10 * (first + i);
    piece.items[0].follows_gap = first > 1;
    assert_true(spm_samples_append(samples, &piece));
    free(piece.items);
}

static struct rgp_queue_event work(uint64_t first_sample, uint64_t last_sample)
{
    return (struct rgp_queue_event){.type = RGP_QUEUE_SUBMIT,
                                    .gpu_times = {10 * first_sample - 5, 10 * last_sample - 5}};
}

static void assert_fitted(struct spm_samples *samples, const struct rgp_queue_event *events,
                          size_t event_count, uint64_t first, size_t count, bool lacks_work)
{
    const struct rgp_timeline timeline = {.events = events, .event_count = event_count};
    counter_samples_fit_to_work(samples, &timeline);
    assert_int_equal(samples->items[0].timestamp, 10 * first);
    assert_int_equal(samples->count, count);
    assert_int_equal(samples->wrapped, lacks_work);
    for (size_t i = 1; i < count; i++)
        assert_true(samples->items[i - 1].timestamp < samples->items[i].timestamp);
    free(samples->items);
    *samples = (struct spm_samples){0};
}

static void pieces_that_overlap_have_no_gap(void **state)
{
    (void)state;
    struct spm_samples samples = {0};
    append(&samples, 1, 10);
    append(&samples, 10, 20);
    append(&samples, 15, 30);
    assert_fitted(&samples, (struct rgp_queue_event[]){work(2, 29)}, 1, 1, 30, false);
}

static void a_gap_stays_only_where_no_work_ran(void **state)
{
    (void)state;
    const struct rgp_queue_event events[] = {work(52, 55), work(2, 10), work(30, 30)};
    for (size_t count = 0; count <= 3; count++) {
        struct spm_samples samples = {0};
        append(&samples, 1, 10);
        append(&samples, 50, 59);
        bool lacks_work = count == 0 || count == 3; /* With no times, any gap may hold work. */
        assert_fitted(&samples, events, count, lacks_work ? 50 : 1, lacks_work ? 10 : 20,
                      lacks_work);
    }
}

static void idle_samples_go_first_when_the_file_cannot_hold_all(void **state)
{
    (void)state;
    const uint64_t last = 99 + SPM_MOST_SAMPLES;
    struct spm_samples samples = {0};
    append(&samples, 1, 10);
    append(&samples, 100, last);
    assert_fitted(&samples, (struct rgp_queue_event[]){work(2, 8), work(201, 300)}, 2, 1, 9 + 102,
                  false);

    append(&samples, 1, last);
    assert_fitted(&samples, (struct rgp_queue_event[]){work(1, last)}, 1, 100, SPM_MOST_SAMPLES,
                  true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_that_overlap_have_no_gap),
        cmocka_unit_test(a_gap_stays_only_where_no_work_ran),
        cmocka_unit_test(idle_samples_go_first_when_the_file_cannot_hold_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
