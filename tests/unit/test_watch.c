/* SPDX-License-Identifier: MIT */
/* What the watch makes of a driver that no release of RADV is. */
#include "unit.h"

#include <amdgpu_drm.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <virtgpu_drm.h>
#include <xf86drm.h>

#include "winsys/watch.h"

#define USER_QUEUE_COMMAND 0x16 /* DRM_AMDGPU_USERQ */

static bool is_virtio;

/* Stands in for the kernel: libdrm finds this before libc's. Only virtio-gpu accepts a call. */
__attribute__((visibility("default"))) int ioctl(int fd, unsigned long request, ...)
{
    (void)fd;
    if (!is_virtio) {
        errno = ENOTTY;
        return -1;
    }
    if (request == DRM_IOCTL_VERSION) {
        static const char name[] = "virtio_gpu";
        va_list arguments;
        va_start(arguments, request);
        struct drm_version *version = va_arg(arguments, struct drm_version *);
        va_end(arguments);
        if (version->name)
            memcpy(version->name, name, sizeof(name));
        version->name_len = sizeof(name) - 1;
        version->date_len = version->desc_len = 1;
    }
    return 0;
}

static enum winsys_reason refusal_after(unsigned long command, void *arguments, size_t size)
{
    struct winsys_watch *watch;
    struct winsys_device *device;
    struct winsys_refusal refusal;
    int fd = open("/dev/null", O_RDWR);

    assert_int_equal(winsys_watch_create(&watch, &refusal), 0);
    assert_int_equal(drmCommandWriteRead(fd, command, arguments, size), is_virtio ? 0 : -ENOTTY);
    assert_int_equal(winsys_watch_attach(watch, &device, &refusal), -ENOTSUP);
    winsys_watch_destroy(watch);
    close(fd);
    return refusal.reason;
}

static void a_driver_that_makes_a_user_queue_is_refused(void **state)
{
    (void)state;
    uint64_t arguments[8] = {0};
    is_virtio = false;
    assert_int_equal(refusal_after(USER_QUEUE_COMMAND, arguments, sizeof(arguments)),
                     WINSYS_USER_QUEUES);
}

static void a_driver_whose_context_failed_is_refused(void **state)
{
    (void)state;
    union drm_amdgpu_ctx context = {.in.op = AMDGPU_CTX_OP_ALLOC_CTX};
    is_virtio = false;
    assert_int_equal(refusal_after(DRM_AMDGPU_CTX, &context, sizeof(context)),
                     WINSYS_DRIVER_NOT_SEEN);
}

/* Its submit has the number of amdgpu's CTX, and with this flag looks like a new context. */
static void virtio_gpu_is_not_taken_for_amdgpu(void **state)
{
    (void)state;
    struct drm_virtgpu_execbuffer submit = {.flags = VIRTGPU_EXECBUF_FENCE_FD_IN};
    is_virtio = true;
    assert_int_equal(refusal_after(DRM_VIRTGPU_EXECBUFFER, &submit, sizeof(submit)),
                     WINSYS_NOT_AMDGPU);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_driver_that_makes_a_user_queue_is_refused),
        cmocka_unit_test(a_driver_whose_context_failed_is_refused),
        cmocka_unit_test(virtio_gpu_is_not_taken_for_amdgpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
