/* SPDX-License-Identifier: MIT */
#include "trigger_file.h"

#include <errno.h>
#include <libgen.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/message.h"
#include "util/path.h"

/* Room for `echo 1 > file` or `date > file`. Anything longer is somebody's data. */
#define MAX_TRIGGER_BYTES 64

static void complain(const char *path, const char *problem)
{
    static atomic_bool complained;
    if (!atomic_exchange(&complained, true))
        message(
            "the trigger file %s is ignored: %s. Remove it, or set SQTT_CAPTURE_TRIGGER_FILE to "
            "an unused name in a folder of your own",
            path, problem);
}

/* If only its owner can write to the folder, the user has chosen to trust that owner by giving this
 * path. */
static bool is_from_stranger(const char *path, const struct stat *file)
{
    if (file->st_uid == geteuid() || file->st_uid == 0)
        return false;
    char copy[PATH_MAX];
    struct stat folder;
    return !path_format(copy, "%s", path) || stat(dirname(copy), &folder) < 0 ||
           (folder.st_mode & (S_IWGRP | S_IWOTH));
}

bool trigger_file_is_there(const char *path)
{
    struct stat status;
    if (lstat(path, &status) < 0) {
        if (errno != ENOENT)
            complain(path, strerror(errno));
        return false;
    }
    if (!S_ISREG(status.st_mode)) {
        complain(path, "it cannot be removed, since it is not a plain file");
        return false;
    }
    if (is_from_stranger(path, &status)) {
        complain(path, "another user made it, in a shared folder");
        return false;
    }
    if (status.st_size > MAX_TRIGGER_BYTES) {
        complain(path, "it holds data, which removing it would lose");
        return false;
    }
    return true;
}

bool trigger_file_take(const char *path)
{
    if (!trigger_file_is_there(path))
        return false;
    if (unlink(path) < 0) {
        struct error problem;
        if (error_set(&problem, errno, "it cannot be removed (%s)", strerror(errno)) != ENOENT)
            complain(path, problem.text);
        return false;
    }
    return true;
}
