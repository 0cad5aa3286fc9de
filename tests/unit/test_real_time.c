/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include <math.h>
#include <stdlib.h>

#include "random.h"
#include "reader/real_time.h"

#define WRAP (UINT64_C(1) << 36)

/* Readings come late by up to 1,500 cycles, as on real streams, and the counter wraps. */
static void the_rate_and_times_survive_scatter_a_wrap_and_a_long_stream(void **state)
{
    (void)state;
    const uint64_t first = 5 * WRAP - 1000000;
    const double rate = 23.5;
    uint64_t seed = 1;
    struct real_time log = {0};
    for (uint64_t ticks = 0; ticks < 20000000; ticks += 200) {
        uint64_t cycles = 9000 + (uint64_t)((double)ticks * rate) - random_below(&seed, 1500);
        real_time_add(&log, cycles, (first + ticks) % WRAP);
    }
    assert_true(fabs(real_time_rate(&log).cycles_per_tick - rate) < 1e-4);
    assert_in_range(log.points.count, 2048, 4096);
    for (uint64_t ticks = 0; ticks < 21000000; ticks += 77777)
        assert_true(fabs(real_time_cycles(&log, first + ticks) - 9000 - (double)ticks * rate) <
                    1600);
    free(log.points.items);
}

static void a_clock_that_changes_is_followed(void **state)
{
    (void)state;
    struct real_time log = {0};
    for (uint64_t ticks = 0; ticks <= 200000; ticks += 100)
        real_time_add(&log, ticks <= 100000 ? 10 * ticks : 30 * ticks - 2000000, ticks);
    assert_int_equal(lround(real_time_cycles(&log, 100000)), 1000000);
    assert_int_equal(lround(real_time_cycles(&log, 150050)), 2501500);
    free(log.points.items);
}

static void a_few_close_or_repeated_readings_give_no_rate(void **state)
{
    (void)state;
    struct real_time log = {0};
    for (uint64_t i = 0; i < 10; i++)
        real_time_add(&log, 256 * i, 8 * i);
    for (uint64_t i = 0; i < 1000; i++)
        real_time_add(&log, 4096 * i, 72);
    assert_true(real_time_rate(&log).cycles_per_tick == 0);
    free(log.points.items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_rate_and_times_survive_scatter_a_wrap_and_a_long_stream),
        cmocka_unit_test(a_clock_that_changes_is_followed),
        cmocka_unit_test(a_few_close_or_repeated_readings_give_no_rate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
