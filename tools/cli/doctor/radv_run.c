/* SPDX-License-Identifier: MIT */
#include "doctor/radv_run.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "launch/variables.h"
#include "settings/settings.h"
#include "util/path.h"

#define RADV_FOLDER "/tmp/"

int radv_run_prepare(struct radv_run *run)
{
    *run = (struct radv_run){.folder = RADV_FOLDER "sqtt-capture-radv-XXXXXX"};
    return mkdtemp(run->folder) ? 0 : -errno;
}

void radv_run_set_variables(const struct radv_run *run)
{
    variable_set(DISABLE_VARIABLE, "1");
    variable_set("MESA_VK_TRACE", "rgp");
    variable_set("MESA_VK_TRACE_PER_SUBMIT", "true");
    variable_set("MESA_PROCESS_NAME", "%s/radv", run->folder + strlen(RADV_FOLDER));
    variable_set("RADV_THREAD_TRACE_CACHE_COUNTERS", "false");
}

/* /tmp is often a file system of its own, where rename() would fail. */
static bool copy_file(const char *from, const char *to)
{
    int source = open(from, O_RDONLY | O_CLOEXEC);
    int target = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    ssize_t sent;
    while ((sent = sendfile(target, source, NULL, INT_MAX / 2)) > 0)
        continue;
    close(source);
    return close(target) == 0 && sent == 0;
}

bool radv_run_collect(const struct radv_run *run, const char *folder, char path[PATH_MAX])
{
    glob_t files;
    bool copied = false;
    path_format(path, "%s/*", run->folder);
    if (glob(path, 0, NULL, &files) == 0) {
        const char *first = files.gl_pathv[0];
        copied = path_format(path, "%s%s", folder, strrchr(first, '/')) && copy_file(first, path);
        for (size_t i = 0; i < files.gl_pathc; i++)
            unlink(files.gl_pathv[i]);
    }
    globfree(&files);
    rmdir(run->folder);
    return copied;
}
