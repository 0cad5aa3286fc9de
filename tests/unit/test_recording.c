/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/backend.h"

#define MAX_DATA_SIZE 100
#define MAX_LABELS 40

static void label_text(char text[32], uint64_t seed, size_t index)
{
    snprintf(text, 32, "%" PRIu64, seed * seed * index);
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
    for (uint64_t seed = 0; seed < 2000; seed++) {
        uint64_t random = seed;
        backend.recording_data_size = random_below(&random, MAX_DATA_SIZE);
        struct log_size expected = {.commands = random_below(&random, MAX_LABELS),
                                    .text_bytes = (size_t)random_below(&random, MAX_LABELS) * 5};
        struct recording *recording = recording_create(&device, VK_NULL_HANDLE, 0, expected);
        assert_non_null(recording);
        assert_memory_equal(recording->backend_data, (char[MAX_DATA_SIZE]){0},
                            backend.recording_data_size);
        memset(recording->backend_data, 0xff, backend.recording_data_size);

        char text[32];
        size_t count = random_below(&random, MAX_LABELS);
        for (size_t i = 0; i < count; i++) {
            label_text(text, seed, i);
            recording_set_label(recording,
                                recording_append(recording, COMMAND_BeginDebugUtilsLabelEXT), text);
        }
        assert_int_equal(recording->commands.count, count);
        for (size_t i = 0; i < count; i++) {
            label_text(text, seed, i);
            assert_string_equal(recording_label(recording, &recording->commands.items[i]), text);
        }
        recording_unref(recording);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_log_is_whole_whatever_size_was_expected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
