/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include <pthread.h>
#include <string.h>

#include "context/cpu_records.h"

static void add(struct cpu_log *log, enum cpu_entry_type type, uint64_t detail)
{
    cpu_log_add(log, &(struct cpu_entry){.start_ns = 100 + detail,
                                         .end_ns = 105 + detail,
                                         .detail = detail,
                                         .type = (uint16_t)type,
                                         .kind = CPU_CALL_ALLOCATE});
}

static bool holds(const struct context_writer *context, const char *text)
{
    return memmem(context->text.items, context->text.count, text, strlen(text)) != NULL;
}

static void a_log_that_is_off_takes_nothing(void **state)
{
    (void)state;
    struct cpu_log log = {0};
    cpu_log_call(&log, CPU_CALL_SUBMIT, cpu_log_now(&log), 0);
    cpu_log_switch(&log, false);
    assert_null(log.ring);

    cpu_log_switch(&log, true);
    cpu_log_call(&log, CPU_CALL_SUBMIT, cpu_log_now(&log), 0);
    cpu_log_switch(&log, false);
    cpu_log_call(&log, CPU_CALL_SUBMIT, cpu_log_now(&log), 0);
    assert_int_equal(cpu_log_position(&log), 1);
    cpu_log_finish(&log);
}

static void records_hold_their_stretch_and_only_whole_frames(void **state)
{
    (void)state;
    struct cpu_log log = {0};
    struct cpu_records records;
    struct context_writer context = {0};
    cpu_log_switch(&log, true);
    add(&log, CPU_ENTRY_CALL, 1);
    cpu_records_begin(&records, &log, cpu_log_position(&log), false);
    add(&log, CPU_ENTRY_CALL, 2);
    add(&log, CPU_ENTRY_CALL, 9);
    add(&log, CPU_ENTRY_FRAME, 10);
    add(&log, CPU_ENTRY_HITCH, 11);
    cpu_records_end(&records);
    add(&log, CPU_ENTRY_FRAME, 12);

    cpu_records_write(&records, &context);
    assert_true(holds(&context, "102,\"calls\":[[\"allocate\",0,5,2],[\"allocate\",7,5,9]]}\n"));
    assert_true(holds(&context, "\"frame\":11,\"start_ns\":111,\"end_ns\":116,"));
    assert_true(holds(&context, "{\"type\":\"hitch\",\"frame\":11}"));
    assert_false(holds(&context, "\"frame\":10") || holds(&context, "\"frame\":12"));
    context_writer_finish(&context);
    cpu_log_finish(&log);
}

static void a_frame_that_lost_calls_has_no_record(void **state)
{
    (void)state;
    struct cpu_log log = {0};
    struct cpu_records records;
    struct context_writer context = {0};
    cpu_log_switch(&log, true);
    cpu_records_begin(&records, &log, 0, true);
    for (int i = 0; i < CPU_LOG_CAPACITY + 1; i++)
        add(&log, CPU_ENTRY_CALL, 0);
    add(&log, CPU_ENTRY_FRAME, 7);
    add(&log, CPU_ENTRY_FRAME, 8);

    cpu_records_write(&records, &context);
    assert_int_equal(records.lost_count, 3);
    assert_false(holds(&context, "\"frame\":7"));
    assert_true(holds(&context, "\"frame\":8"));
    context_writer_finish(&context);
    cpu_log_finish(&log);
}

enum {
    WRITERS = 3,
    ENTRIES_EACH = CPU_LOG_CAPACITY / 4
};

static void *add_many(void *log)
{
    for (uint64_t i = 0; i < ENTRIES_EACH; i++)
        add(log, CPU_ENTRY_CALL, i);
    return NULL;
}

static void a_reader_beside_writers_gets_every_entry_whole(void **state)
{
    (void)state;
    struct cpu_log log = {0};
    cpu_log_switch(&log, true);
    pthread_t threads[WRITERS];
    for (int i = 0; i < WRITERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, add_many, &log), 0);

    uint64_t sum = 0;
    for (uint64_t position = 0; position < (uint64_t)WRITERS * ENTRIES_EACH; position++) {
        struct cpu_entry entry;
        while (position >= cpu_log_position(&log) ||
               cpu_log_read(&log, position, &entry) != CPU_READ_DONE)
            sched_yield();
        assert_int_equal(entry.start_ns, 100 + entry.detail);
        sum += entry.detail;
    }
    assert_int_equal(sum, (uint64_t)WRITERS * ENTRIES_EACH * (ENTRIES_EACH - 1) / 2);
    for (int i = 0; i < WRITERS; i++)
        pthread_join(threads[i], NULL);
    cpu_log_finish(&log);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_log_that_is_off_takes_nothing),
        cmocka_unit_test(records_hold_their_stretch_and_only_whole_frames),
        cmocka_unit_test(a_frame_that_lost_calls_has_no_record),
        cmocka_unit_test(a_reader_beside_writers_gets_every_entry_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
