/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include <errno.h>
#include <unistd.h>

#include "util/io.h"
#include "util/message.h"

static void control_characters_become_text(void **state)
{
    (void)state;
    char text[] = "a\033[2J\n\xc2\x9b caf\xc3\xa9";
    text_make_printable(text);
    assert_string_equal(text, "a?[2J??? caf\xc3\xa9");
}

static void a_closed_pipe_is_an_error_not_a_signal(void **state)
{
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    close(ends[0]);
    assert_int_equal(write_all(ends[1], "x", 1), -EPIPE);
    close(ends[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(control_characters_become_text),
        cmocka_unit_test(a_closed_pipe_is_an_error_not_a_signal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
