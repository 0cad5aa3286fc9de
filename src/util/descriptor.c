/* SPDX-License-Identifier: MIT */
#include "util/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/io.h"

struct descriptor descriptor_of(int fd)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return (struct descriptor){0};
    return (struct descriptor){
        .is_open = true,
        .number = fd,
        .device = status.st_dev,
        .inode = status.st_ino,
    };
}

static bool same_file(struct descriptor a, struct descriptor b)
{
    return a.is_open && b.is_open && a.device == b.device && a.inode == b.inode;
}

int descriptor_fd(struct descriptor descriptor)
{
    return descriptor.is_open && same_file(descriptor, descriptor_of(descriptor.number))
               ? descriptor.number
               : -1;
}

int descriptor_adopt(struct descriptor *descriptor, int fd)
{
    *descriptor = (struct descriptor){0};
    if (fd < 0)
        return -errno;
    if (fd < DESCRIPTOR_FIRST) {
        int moved = fcntl(fd, F_DUPFD_CLOEXEC, DESCRIPTOR_FIRST);
        if (moved < 0) /* the process's limit is lower */
            moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        int number = errno;
        close(fd);
        if (moved < 0)
            return -number;
        fd = moved;
    }
    *descriptor = descriptor_of(fd);
    return descriptor->is_open ? 0 : -EBADF;
}

int descriptor_open(struct descriptor *descriptor, const char *path, int flags)
{
    int result = descriptor_adopt(descriptor, open(path, flags | O_CLOEXEC | O_NOCTTY, 0666));
    descriptor->path = path;
    return result;
}

int descriptor_close(struct descriptor *descriptor)
{
    int fd = descriptor_fd(*descriptor);
    *descriptor = (struct descriptor){0};
    return fd < 0 || close(fd) == 0 ? 0 : -errno;
}

/* A number to write through, or -1. The caller closes `reopened` afterwards. */
static int writable_fd(struct descriptor descriptor, struct descriptor *reopened)
{
    *reopened = (struct descriptor){0};
    int fd = descriptor_fd(descriptor);
    if (fd >= 0 || !descriptor.is_open || !descriptor.path)
        return fd;
    descriptor_open(reopened, descriptor.path, O_WRONLY | O_APPEND | O_NONBLOCK);
    return same_file(descriptor, *reopened) ? reopened->number : -1;
}

int descriptor_write(struct descriptor descriptor, const void *data, size_t size)
{
    struct descriptor reopened;
    int fd = writable_fd(descriptor, &reopened);
    int result = fd < 0 ? -EBADF : write_all(fd, data, size);
    int closed = descriptor_close(&reopened);
    return result < 0 ? result : closed;
}

int descriptor_write_at(struct descriptor descriptor, off_t offset, const void *data, size_t size)
{
    struct descriptor reopened;
    int fd = writable_fd(descriptor, &reopened);
    /* A file that was opened again would append. */
    bool is_placed =
        (!reopened.is_open || fcntl(fd, F_SETFL, 0) == 0) && lseek(fd, offset, SEEK_SET) == offset;
    int result = is_placed ? write_all(fd, data, size) : -errno;
    int closed = descriptor_close(&reopened);
    return result < 0 ? result : closed;
}

int descriptor_truncate(struct descriptor descriptor, off_t size)
{
    struct descriptor reopened;
    int result = ftruncate(writable_fd(descriptor, &reopened), size) == 0 ? 0 : -errno;
    descriptor_close(&reopened);
    return result;
}

void descriptors_hold_low(struct low_descriptors *low)
{
    *low = (struct low_descriptors){0};
    int fd;
    while ((fd = open("/", O_PATH | O_CLOEXEC)) >= 0 && fd < DESCRIPTOR_FIRST)
        low->held[fd] = descriptor_of(fd);
    if (fd >= 0) {
        close(fd);
        return;
    }
    /* The process's limit is lower. Leave the library something to open. */
    for (fd = STDERR_FILENO + 1; fd < DESCRIPTOR_FIRST; fd++)
        descriptor_close(&low->held[fd]);
}

void descriptors_release_low(struct low_descriptors *low)
{
    for (int fd = 0; fd < DESCRIPTOR_FIRST; fd++)
        descriptor_close(&low->held[fd]);
}
