/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "util/descriptor.h"
#include "util/io.h"

static void a_number_that_the_program_took_is_never_used(void **state)
{
    (void)state;
    char path[] = "/tmp/sqtt-descriptor-XXXXXX", text[16];
    close(mkstemp(path));
    struct descriptor ours;
    assert_int_equal(descriptor_open(&ours, path, O_WRONLY), 0);
    assert_int_equal(descriptor_write(ours, "ab", 2), 0);

    int original = memfd_create("the program's", 0), theirs = dup2(original, ours.number);
    assert_int_equal(descriptor_fd(ours), -1);
    assert_int_equal(descriptor_write(ours, "cde", 3), 0);
    assert_int_equal(descriptor_truncate(ours, 4), 0);
    assert_int_equal(read_text_file(path, text, sizeof(text)), 0);
    assert_string_equal(text, "abcd");

    /* Nor is another file that has taken the path. */
    ours.path = "/dev/null";
    assert_int_equal(descriptor_write(ours, "f", 1), -EBADF);
    assert_int_equal(descriptor_truncate(ours, 1), -EBADF);
    assert_int_equal(descriptor_close(&ours), 0);
    assert_int_equal(lseek(theirs, 0, SEEK_END), 0);
    close(theirs);
    close(original);
    unlink(path);
}

static void standard_input_stays_free_under_any_limit(void **state)
{
    (void)state;
    struct rlimit before;
    getrlimit(RLIMIT_NOFILE, &before);
    close(STDIN_FILENO);
    static const rlim_t limits[] = {2 * (rlim_t)DESCRIPTOR_FIRST, DESCRIPTOR_FIRST};
    for (size_t i = 0; i < sizeof(limits) / sizeof(*limits); i++) {
        const int lowest = limits[i] > DESCRIPTOR_FIRST ? DESCRIPTOR_FIRST : STDERR_FILENO + 1;
        setrlimit(RLIMIT_NOFILE,
                  &(struct rlimit){.rlim_cur = limits[i], .rlim_max = before.rlim_max});
        struct descriptor ours;
        assert_int_equal(descriptor_open(&ours, "/dev/null", O_WRONLY), 0);
        assert_true(ours.number >= lowest);

        struct low_descriptors low;
        descriptors_hold_low(&low);
        int foreign = open("/dev/null", O_WRONLY);
        descriptors_release_low(&low);
        assert_true(foreign >= lowest);
        assert_int_equal(fcntl(STDIN_FILENO, F_GETFD), -1);
        close(foreign);
        descriptor_close(&ours);
    }
    setrlimit(RLIMIT_NOFILE, &before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_number_that_the_program_took_is_never_used),
        cmocka_unit_test(standard_input_stays_free_under_any_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
