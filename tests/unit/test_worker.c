/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include "core/worker.h"
#include "util/clock.h"

#define IDLE_LIMIT_NS (20 * NS_PER_MS)
#define NO_LIMIT_NS UINT64_MAX

static struct worker worker;
static sem_t gate;
static atomic_int tasks_run;

static void count(struct worker_task *task)
{
    (void)task;
    tasks_run++;
}

static void block_and_post(struct worker_task *task)
{
    sem_wait(&gate);
    task->run = count;
    worker_post(&worker, task);
}

static void a_stuck_task_does_not_hold_up_the_end_and_is_not_lost(void **state)
{
    (void)state;
    struct worker_task first = {.run = block_and_post}, second = {.run = count};
    sem_init(&gate, 0, 0);
    worker_init(&worker);
    assert_int_equal(worker_start(&worker), 0);
    worker_post(&worker, &first);
    worker_post(&worker, &second);
    assert_false(worker_stop(&worker, IDLE_LIMIT_NS));
    assert_int_equal(tasks_run, 0);

    sem_post(&gate);
    assert_true(worker_stop(&worker, NO_LIMIT_NS));
    assert_int_equal(tasks_run, 2);
    assert_true(worker_stop(&worker, IDLE_LIMIT_NS));
}

static void pause_for_long(struct worker_task *task)
{
    worker_pause(&worker, 3600 * NS_PER_SECOND);
    count(task);
}

static void only_its_end_cuts_a_pause_short(void **state)
{
    (void)state;
    struct worker_task first = {.run = pause_for_long}, second = {.run = count};
    tasks_run = 0;
    worker_init(&worker);
    assert_int_equal(worker_start(&worker), 0);
    worker_post(&worker, &first);
    worker_post(&worker, &second);
    assert_false(worker_stop(&worker, IDLE_LIMIT_NS));
    assert_int_equal(tasks_run, 0);

    worker_end_pause(&worker);
    assert_true(worker_stop(&worker, 10 * NS_PER_SECOND));
    assert_int_equal(tasks_run, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stuck_task_does_not_hold_up_the_end_and_is_not_lost),
        cmocka_unit_test(only_its_end_cuts_a_pause_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
