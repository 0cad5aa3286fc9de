/* SPDX-License-Identifier: MIT */
#include "settings/program.h"

#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static const char *without_folder(const char *path)
{
    const char *name = path;
    for (const char *c = path; *c; c++) {
        if (*c == '/' || *c == '\\')
            name = c + 1;
    }
    return name;
}

void program_name_of(char name[NAME_MAX + 1], const char *argv0, const char *executable_link)
{
    char executable[PATH_MAX] = "";
    ssize_t length = readlink(executable_link, executable, sizeof(executable) - 1);

    /* Under Wine the executable is Wine's loader, and only argv[0] names the game. Chromium, on the
     * other hand, appends its arguments to argv[0]. */
    bool has_arguments =
        length > 0 && strncmp(argv0, executable, (size_t)length) == 0 && argv0[length] == ' ';
    const char *found = without_folder(argv0);
    if (has_arguments || !*found)
        found = without_folder(executable);
    snprintf(name, NAME_MAX + 1, "%.*s", NAME_MAX, *found ? found : "unknown");
}

static char own_name[NAME_MAX + 1];

static void find_own_name(void)
{
    program_name_of(own_name, program_invocation_name, "/proc/self/exe");
}

const char *program_name(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_own_name);
    return own_name;
}

static bool matches(const char *pattern, const char *name)
{
    /* A name may hold brackets, which a pattern would take for a set. */
    return strcasecmp(pattern, name) == 0 || fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}

bool program_is_selected(const char *filter, const char *name)
{
    if (!filter)
        return true;
    filter = without_folder(filter);
    char filter_exe[NAME_MAX + 1], name_exe[NAME_MAX + 1];
    snprintf(filter_exe, sizeof(filter_exe), "%s.exe", filter);
    snprintf(name_exe, sizeof(name_exe), "%s.exe", name);
    /* Not as a pattern: "*.exe" means the Windows programs. */
    return matches(filter, name) || matches(filter_exe, name) || strcasecmp(filter, name_exe) == 0;
}
