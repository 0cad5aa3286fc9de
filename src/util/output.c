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
    *output = (struct output){.extension = extension};
    int result = -EEXIST;
    while (result == -EEXIST) {
        if (!path_format(output->path, "%s/sqtt-capture-%d-%u.unfinished", folder, (int)getpid(),
                         serial++)) {
            result = -ENAMETOOLONG;
        } else if (access("/proc/self/fd", F_OK) == 0 &&
                   descriptor_open(&output->file, folder, O_WRONLY | O_TMPFILE) == 0) {
            output->file.path = output->path;
            output->is_nameless = true;
            result = 0;
        } else {
            /* NFS, FAT and many FUSE file systems have no nameless files. */
            result = descriptor_open(&output->file, output->path, O_WRONLY | O_CREAT | O_EXCL);
        }
    }
    if (result == 0)
        return 0;
    *output = (struct output){0};
    return folder_failed(folder, -result, error);
}

/* It fails if the name is taken. */
static int link_nameless(const struct output *output, const char *to)
{
    int fd = descriptor_fd(output->file);
    if (fd < 0)
        return -EBADF;
    char from[32];
    snprintf(from, sizeof(from), "/proc/self/fd/%d", fd);
    return linkat(AT_FDCWD, from, AT_FDCWD, to, AT_SYMLINK_FOLLOW) == 0 ? 0 : -errno;
}

static int rename_without_replacing(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return 0;
    /* NFS and many FUSE file systems lack the flag. There, claim the name first. */
    if (errno != EINVAL)
        return -errno;
    struct descriptor claim;
    int result = descriptor_open(&claim, to, O_WRONLY | O_CREAT | O_EXCL);
    if (result < 0)
        return result;
    descriptor_close(&claim);
    if (rename(from, to) == 0)
        return 0;
    result = -errno;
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
    if (length >= (int)sizeof(path))
        return -ENAMETOOLONG;
    int result = output->is_nameless ? link_nameless(output, path)
                                     : rename_without_replacing(output->path, path);
    if (result == 0) {
        memcpy(output->path, path, sizeof(path));
        output->is_nameless = false;
    }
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
    /* Closing would delete it. The file systems that have such files report no error at a close. */
    int result = output->is_nameless ? 0 : descriptor_close(&output->file);
    return result < 0 ? output_write_failed(output, result, error) : 0;
}

void output_abandon(struct output *output)
{
    descriptor_close(&output->file);
    if (!output->published && !output->is_nameless && output->path[0])
        unlink(output->path);
}

int output_write_failed(const struct output *output, int code, struct error *error)
{
    if (code == -EBADF)
        return error_set(error, code,
                         "the program closed the capture's file while it was being written; "
                         "capture earlier or later");
    bool is_full = code == -ENOSPC || code == -EDQUOT;
    return error_set(error, code, "cannot write to the folder %.*s: %s; %sgive another as --output",
                     folder_length(output), output->path, strerror(-code),
                     is_full ? "make room there or " : "");
}
