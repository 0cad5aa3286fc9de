/* SPDX-License-Identifier: MIT */
#include "util/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "util/path.h"

static int folder_failed(const char *folder, int number, struct error *error)
{
    return error_set(error, -number, "cannot write to the folder %s: %s; give another as --output",
                     folder, strerror(number));
}

int output_check_folder(const char *folder, struct error *error)
{
    int result = path_make_folder(folder);
    return result < 0 ? folder_failed(folder, -result, error) : 0;
}

int output_open(struct output *output, const char *folder, const char *extension,
                struct error *error)
{
    static atomic_uint serial;
    output->extension = extension;
    output->published = false;
    do {
        int length = snprintf(output->path, sizeof(output->path), "%s/.sqtt-capture-%d-%u.tmp",
                              folder, (int)getpid(), serial++);
        output->fd = -1;
        errno = ENAMETOOLONG;
        if (length < (int)sizeof(output->path))
            output->fd = open(output->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (output->fd < 0 && errno == EEXIST);

    if (output->fd >= 0)
        return 0;
    output->path[0] = '\0';
    return folder_failed(folder, errno, error);
}

static int rename_without_replacing(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return 0;
    /* NFS and many FUSE file systems lack the flag. There, claim the name first. */
    if (errno != EINVAL)
        return -errno;
    int claim = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (claim < 0)
        return -errno;
    close(claim);
    if (rename(from, to) == 0)
        return 0;
    int result = -errno;
    unlink(to);
    return result;
}

static int folder_length(const struct output *output)
{
    return (int)(strrchr(output->path, '/') - output->path);
}

static int rename_output(struct output *output, const char *stem, const char *suffix)
{
    char path[PATH_MAX];
    int length = snprintf(path, sizeof(path), "%.*s/%s%s%s", folder_length(output), output->path,
                          stem, suffix, output->extension);
    int result =
        length < (int)sizeof(path) ? rename_without_replacing(output->path, path) : -ENAMETOOLONG;
    if (result == 0)
        memcpy(output->path, path, sizeof(path));
    return result;
}

int output_publish(struct output *output, struct output *companion, const char *stem,
                   struct error *error)
{
    char suffix[16] = "";
    int result = -EEXIST;
    for (unsigned attempt = 2; result == -EEXIST; attempt++) {
        result = rename_output(companion, stem, suffix);
        if (result == 0)
            result = rename_output(output, stem, suffix);
        snprintf(suffix, sizeof(suffix), ".%u", attempt);
    }
    if (result < 0)
        return output_write_failed(output, result, error);
    output->published = companion->published = true;
    return 0;
}

int output_close(struct output *output, struct error *error)
{
    int result = close(output->fd) == 0 ? 0 : output_write_failed(output, -errno, error);
    output->fd = -1;
    return result;
}

void output_abandon(struct output *output)
{
    if (output->fd >= 0)
        close(output->fd);
    output->fd = -1;
    if (!output->published && output->path[0])
        unlink(output->path);
}

int output_write_failed(const struct output *output, int code, struct error *error)
{
    bool is_full = code == -ENOSPC || code == -EDQUOT;
    return error_set(error, code, "cannot write to the folder %.*s: %s; %sgive another as --output",
                     folder_length(output), output->path, strerror(-code),
                     is_full ? "make room there or " : "");
}
