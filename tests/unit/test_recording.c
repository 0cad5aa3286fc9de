/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/backend.h"

#define MAX_DATA_SIZE 100
#define MAX_COMMANDS 40

static bool is_pass(uint64_t number)
{
    return number % 3 == 0;
}

static struct pass_description pass_for(uint64_t number)
{
    return (struct pass_description){.size_bytes = sizeof(struct pass_description),
                                     .width = (uint32_t)number};
}

static void log_command(struct recording *recording, uint64_t number)
{
    if (is_pass(number)) {
        struct pass_description *pass = malloc(sizeof(*pass));
        assert_non_null(pass);
        *pass = pass_for(number);
        recording_set_pass(recording, recording_append(recording, COMMAND_BeginRendering), pass);
    } else {
        char text[32];
        snprintf(text, sizeof(text), "%" PRIu64, number);
        recording_set_label(recording, recording_append(recording, COMMAND_BeginDebugUtilsLabelEXT),
                            text);
    }
}

static void check_command(const struct recording *recording, const struct command *command,
                          uint64_t number)
{
    if (is_pass(number)) {
        const struct pass_description expected = pass_for(number);
        const struct pass_description *pass = recording_pass(recording, command);
        assert_int_equal((uintptr_t)pass % _Alignof(struct pass_description), 0);
        assert_memory_equal(pass, &expected, sizeof(expected));
    } else {
        assert_int_equal(strtoull(recording_label(recording, command), NULL, 10), number);
    }
}

static void check_backend_data(struct recording *recording)
{
    const unsigned char *data = recording->backend_data;
    for (size_t i = 0; i < recording->device->backend->recording_data_size; i++)
        assert_int_equal(data[i], 0xff);
}

static void a_log_is_whole_whatever_size_was_expected(void **state)
{
    (void)state;
    struct backend backend = {.recording_release = check_backend_data};
    struct device device = {.backend = &backend};
    recycler_init(&device.recycler);
    for (uint64_t seed = 0; seed < 2000; seed++) {
        uint64_t random = seed;
        backend.recording_data_size = random_below(&random, MAX_DATA_SIZE);
        struct log_size expected = {.commands = random_below(&random, MAX_COMMANDS),
                                    .text_bytes = (size_t)random_below(&random, MAX_COMMANDS) * 5};
        struct recording *recording = recording_create(&device, VK_NULL_HANDLE, 0, expected);
        assert_non_null(recording);
        assert_memory_equal(recording->backend_data, (char[MAX_DATA_SIZE]){0},
                            backend.recording_data_size);
        memset(recording->backend_data, 0xff, backend.recording_data_size);

        size_t count = random_below(&random, MAX_COMMANDS);
        for (size_t i = 0; i < count; i++)
            log_command(recording, seed * seed * i);
        assert_int_equal(recording->commands.count, count);
        for (size_t i = 0; i < count; i++)
            check_command(recording, &recording->commands.items[i], seed * seed * i);
        recording_unref(recording);
    }
    recycler_empty(&device.recycler);
}

static void a_log_of_the_expected_size_lies_in_one_recycled_block(void **state)
{
    (void)state;
    struct device device = {.backend = &(struct backend){.recording_release = check_backend_data}};
    recycler_init(&device.recycler);
    struct log_size expected = {0};
    for (int frame = 0; frame < 3; frame++) {
        size_t spare_bytes = device.recycler.spare_bytes;
        struct recording *recording = recording_create(&device, VK_NULL_HANDLE, 0, expected);
        assert_non_null(recording);
        for (size_t i = 0; i < MAX_COMMANDS; i++)
            log_command(recording, i);
        if (frame == 2) {
            uintptr_t start = (uintptr_t)recording, end = start + recording->size_bytes;
            assert_in_range((uintptr_t)recording->commands.items, start, end);
            assert_in_range((uintptr_t)recording->text.items, start, end);
            assert_int_equal(device.recycler.spare_bytes, spare_bytes - recording->size_bytes);
        }
        expected = (struct log_size){recording->commands.count, recording->text.count};
        recording_unref(recording);
    }
    recycler_empty(&device.recycler);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_log_is_whole_whatever_size_was_expected),
        cmocka_unit_test(a_log_of_the_expected_size_lies_in_one_recycled_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
