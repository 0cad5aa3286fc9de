/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include <string.h>

#include "label_stack.h"
#include "object_name.h"

static void labels_that_are_never_ended_take_bounded_memory(void **state)
{
    (void)state;
    struct label_stack stack = {0};
    label_stack_pop(&stack);
    for (int i = 0; i < 10000; i++)
        label_stack_push(&stack, "token");
    assert_int_equal(stack.labels.count, 1);
    for (int i = 0; i < 10000; i++)
        label_stack_push(&stack, i % 2 ? "a" : "b");
    assert_int_equal(stack.labels.count, LABEL_STACK_MAX_DEPTH);
    for (int i = 0; i < 19999; i++)
        label_stack_pop(&stack);
    assert_int_equal(stack.labels.count, 1);
    assert_string_equal(stack.labels.items[0].text, "token");
    label_stack_finish(&stack);
}

static void a_long_name_is_cut_between_characters(void **state)
{
    (void)state;
    char text[NAME_MAX_SIZE + 8] = {0};
    memset(text, 'x', NAME_MAX_SIZE);
    assert_int_equal(name_length(text), NAME_MAX_SIZE - 1);
    memcpy(text + NAME_MAX_SIZE - 3, "\xe2\x82\xac", 4);
    assert_int_equal(name_length(text), NAME_MAX_SIZE - 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(labels_that_are_never_ended_take_bounded_memory),
        cmocka_unit_test(a_long_name_is_cut_between_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
