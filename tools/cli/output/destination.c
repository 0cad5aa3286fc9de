/* SPDX-License-Identifier: MIT */
#include "output/destination.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "context/format.h"

static bool is_stdout(const struct destination *destination)
{
    return strcmp(destination->path, "-") == 0;
}

static bool is_same_file(const char *path, const struct stat *other)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_dev == other->st_dev &&
           status.st_ino == other->st_ino;
}

/* `folder` has PATH_MAX bytes. */
static const char *folder_of(const char *path, char *folder)
{
    snprintf(folder, PATH_MAX, "%.*s.", (int)(basename(path) - path), path);
    return folder;
}

bool destinations_coincide(const char *a, const char *b)
{
    struct stat status;
    char folder[PATH_MAX];
    if (strcmp(a, "-") == 0 || strcmp(b, "-") == 0)
        return strcmp(a, b) == 0;
    if (stat(a, &status) == 0)
        return is_same_file(b, &status);
    return strcmp(basename(a), basename(b)) == 0 && stat(folder_of(a, folder), &status) == 0 &&
           is_same_file(folder_of(b, folder), &status);
}

int destination_check(const struct destination *destination, struct error *error)
{
    struct stat target;
    if (is_stdout(destination) || stat(destination->path, &target) != 0)
        return 0;
    if (S_ISDIR(target.st_mode))
        return error_set(error, -EISDIR, "%s is a folder; name a file", destination->path);
    if (is_same_file(destination->input, &target))
        return error_set(error, -EEXIST, "%s is the capture itself; name another file",
                         destination->path);
    char context[PATH_MAX];
    if (context_path_of(destination->input, context) && is_same_file(context, &target))
        return error_set(error, -EEXIST, "%s is the capture's context file; name another file",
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
