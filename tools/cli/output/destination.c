/* SPDX-License-Identifier: MIT */
#include "output/destination.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_stdout(const struct destination *destination)
{
    return strcmp(destination->path, "-") == 0;
}

int destination_check(const struct destination *destination, struct error *error)
{
    struct stat target, input;
    if (is_stdout(destination) || stat(destination->path, &target) != 0)
        return 0;
    if (S_ISDIR(target.st_mode))
        return error_set(error, -EISDIR, "%s is a folder; name a file", destination->path);
    if (stat(destination->input, &input) == 0 && input.st_dev == target.st_dev &&
        input.st_ino == target.st_ino)
        return error_set(error, -EEXIST, "%s is the capture itself; name another file",
                         destination->path);
    if (S_ISREG(target.st_mode) && !destination->force)
        return error_set(error, -EEXIST, "%s exists; name another, or add --force to replace it",
                         destination->path);
    return 0;
}

static int write_failed(const struct destination *destination, struct error *error)
{
    int cause = errno ? errno : EIO;
    return error_set(error, -cause, "cannot write %s: %s", destination->path, strerror(cause));
}

int destination_write(const struct destination *destination,
                      int (*write)(FILE *file, const void *context, struct error *error),
                      const void *context, struct error *error)
{
    if (is_stdout(destination))
        return write(stdout, context, error);
    int result = destination_check(destination, error);
    if (result != 0)
        return result;

    struct stat status;
    bool is_device_or_pipe = stat(destination->path, &status) == 0 && !S_ISREG(status.st_mode);
    FILE *file = fopen(destination->path, destination->force || is_device_or_pipe ? "we" : "wxe");
    if (!file)
        return write_failed(destination, error);
    result = write(file, context, error);
    if (ferror(file))
        result = write_failed(destination, error);
    if (fclose(file) != 0 && result == 0)
        result = write_failed(destination, error);
    if (result != 0 && lstat(destination->path, &status) == 0 && S_ISREG(status.st_mode))
        unlink(destination->path);
    return result;
}
