/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include <stdlib.h>
#include <string.h>

#include "core/label_stack.h"
#include "core/object_name.h"
#include "util/macros.h"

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

static void assert_stacks_equal(const struct label_stack *first, const struct label_stack *second)
{
    assert_int_equal(first->labels.count, second->labels.count);
    for (size_t i = 0; i < first->labels.count; i++) {
        assert_string_equal(first->labels.items[i].text, second->labels.items[i].text);
        assert_int_equal(first->labels.items[i].repeats, second->labels.items[i].repeats);
    }
}

static void changes_and_copies_give_the_stack_that_the_commands_would(void **state)
{
    (void)state;
    const char *const texts[] = {"", "a", "long"};
    uint64_t random = 1;
    struct label_stack direct = {0}, applied = {0};
    for (int round = 0; round < 500; round++) {
        struct label_change whole = {0}, part = {0};
        for (int parts = 0; parts < 3; parts++) {
            label_change_clear(&part);
            for (uint32_t count = random_below(&random, 6); count > 0; count--) {
                uint32_t choice = random_below(&random, 2 * ARRAY_LENGTH(texts));
                if (choice < ARRAY_LENGTH(texts)) {
                    label_stack_push(&direct, texts[choice]);
                    label_change_begin(&part, texts[choice]);
                } else {
                    label_stack_pop(&direct);
                    label_change_end(&part);
                }
            }
            label_change_append(&whole, &part);
        }
        label_change_apply(&whole, &applied);
        struct label_stack copy = {0};
        label_stack_copy(&copy, &applied);
        assert_stacks_equal(&copy, &direct);
        label_stack_finish(&copy);
        free(whole.begun.items);
        free(part.begun.items);
    }
    label_stack_finish(&direct);
    label_stack_finish(&applied);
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
        cmocka_unit_test(changes_and_copies_give_the_stack_that_the_commands_would),
        cmocka_unit_test(a_long_name_is_cut_between_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
