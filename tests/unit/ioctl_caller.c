/* SPDX-License-Identifier: MIT */
/* A library that imports ioctl, as a driver does. test_ioctl_hook links it in several ways. */
#include <sys/ioctl.h>

__attribute__((visibility("default"))) int CALLER(int fd);

int CALLER(int fd)
{
    int bytes;
    return ioctl(fd, FIONREAD, &bytes) == 0 ? bytes : -1;
}
