/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "winsys/imports.h"
#include "winsys/ioctl_hook.h"

/* Each gives the bytes waiting in a pipe. The last one's library is not named as a driver. */
int vulkan_radeon_lazy(int fd);
int vulkan_radeon_relro(int fd);
int vulkan_radeon_no_plt(int fd);
int bystander(int fd);

static int pipe_ends[2];
static unsigned observed, foreign_calls;
static ioctl_function *foreign_next;

static int observe(ioctl_function *next, int fd, unsigned long request, void *argument)
{
    observed++;
    return next(fd, request, argument);
}

static unsigned observations(int (*call)(int fd))
{
    observed = 0;
    assert_int_equal(call(pipe_ends[0]), 3);
    return observed;
}

static int install(void **state)
{
    (void)state;
    ioctl_hook_install(observe);
    return pipe(pipe_ends) != 0 || write(pipe_ends[1], "abc", 3) != 3;
}

static void each_kind_of_import_is_hooked_once_and_for_good(void **state)
{
    (void)state;
    for (int round = 0; round < 10; round++) {
        assert_int_equal(observations(vulkan_radeon_lazy), 1);
        assert_int_equal(observations(vulkan_radeon_lazy), 1);
        assert_int_equal(observations(vulkan_radeon_relro), 1);
        assert_int_equal(observations(vulkan_radeon_no_plt), 1);
        assert_int_equal(observations(bystander), 0);
        ioctl_hook_install(observe);
    }
}

static void a_failure_keeps_its_errno(void **state)
{
    (void)state;
    assert_int_equal(vulkan_radeon_relro(-1), -1);
    assert_int_equal(errno, EBADF);
}

static int foreign_hook(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    foreign_calls++;
    return foreign_next(fd, request, argument);
}

static bool is_relro_library(const char *name)
{
    return strstr(name, "relro");
}

static bool is_ioctl(const char *name)
{
    return strstr(name, "ioctl");
}

static import_function *chain_foreign_hook(import_function *bound)
{
    foreign_next = (ioctl_function *)bound;
    return (import_function *)foreign_hook;
}

static void another_tools_hook_stays_and_nothing_is_seen_twice(void **state)
{
    (void)state;
    imports_patch(&(struct import_patch){is_relro_library, is_ioctl, chain_foreign_hook});
    ioctl_hook_install(observe);
    assert_int_equal(observations(vulkan_radeon_relro), 1);
    assert_int_equal(observations(vulkan_radeon_lazy), 1);
    assert_int_equal(foreign_calls, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_import_is_hooked_once_and_for_good),
        cmocka_unit_test(a_failure_keeps_its_errno),
        cmocka_unit_test(another_tools_hook_stays_and_nothing_is_seen_twice),
    };
    return cmocka_run_group_tests(tests, install, NULL);
}
