/* SPDX-License-Identifier: MIT */
/* What the watch makes of a driver that no release of RADV is. */
#include "unit.h"

#include <amdgpu_drm.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <xf86drm.h>

#include "winsys/watch.h"

/* DRM_AMDGPU_USERQ, and virtio-gpu's DRM_VIRTGPU_EXECBUFFER, which has the number of amdgpu's CTX.
 */
#define USER_QUEUE_COMMAND 0x16
#define VIRTIO_SUBMIT_COMMAND 0x02

static void assert_refused_after(unsigned long command, enum winsys_reason reason)
{
    struct winsys_watch *watch;
    struct winsys_device *device;
    struct winsys_refusal refusal;
    int fd = open("/dev/null", O_RDWR);
    uint64_t arguments[8] = {0};

    assert_int_equal(winsys_watch_create(&watch, &refusal), 0);
    assert_int_equal(drmCommandWriteRead(fd, command, arguments, sizeof(arguments)), -ENOTTY);
    assert_int_equal(winsys_watch_attach(watch, &device, &refusal), -ENOTSUP);
    assert_int_equal(refusal.reason, reason);
    winsys_watch_destroy(watch);
    close(fd);
}

static void a_driver_that_makes_a_user_queue_is_refused(void **state)
{
    (void)state;
    assert_refused_after(USER_QUEUE_COMMAND, WINSYS_USER_QUEUES);
}

static void a_driver_that_makes_no_context_is_refused(void **state)
{
    (void)state;
    assert_refused_after(VIRTIO_SUBMIT_COMMAND, WINSYS_DRIVER_NOT_SEEN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_driver_that_makes_a_user_queue_is_refused),
        cmocka_unit_test(a_driver_that_makes_no_context_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
