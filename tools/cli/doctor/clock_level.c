/* SPDX-License-Identifier: MIT */
#include "doctor/clock_level.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "util/io.h"
#include "util/path.h"

struct clock_level clock_level_read(const struct gpu_facts *gpu)
{
    struct clock_level level = {0};
    if (gpu->sysfs_folder[0]) {
        path_format(level.path, "%s/power_dpm_force_performance_level", gpu->sysfs_folder);
        read_text_file(level.path, level.name, sizeof(level.name));
    }
    return level;
}

void clock_level_restore(const struct clock_level *level)
{
    int fd = level->name[0] ? open(level->path, O_WRONLY | O_TRUNC | O_CLOEXEC) : -1;
    if (fd >= 0) {
        write_all(fd, level->name, strlen(level->name));
        close(fd);
    }
}

static bool can_write(const char *path)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd >= 0)
        close(fd);
    return fd >= 0;
}

void check_clock_level(struct findings *findings, const struct gpu_facts *gpu,
                       const struct clock_level *before)
{
    const struct clock_level now = clock_level_read(gpu);
    if (!before->name[0])
        return;
    if (strcmp(now.name, before->name) == 0)
        finding(findings, VERDICT_OK, "level", "the performance level is %s again", now.name);
    else if (strcmp(now.name, "auto") == 0 && !can_write(now.path))
        finding(findings, VERDICT_WARNING, "level",
                "the performance level was %s and is now auto; as root, write %s to %s",
                before->name, before->name, now.path);
    else
        finding(findings, VERDICT_FAILURE, "level",
                "the performance level was %s and is now %s; as root, write %s to %s", before->name,
                now.name, before->name, now.path);
}
