/* SPDX-License-Identifier: MIT */
#include "launch/manifests.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "launch/variables.h"
#include "layout.h"
#include "util/path.h"

void manifest_path(char path[PATH_MAX], const char *share, const char *kind)
{
    path_format(path, "%s/%s/" MANIFEST_NAME, share, kind);
}

static bool has_manifest(const char *share)
{
    char path[PATH_MAX];
    manifest_path(path, share, IMPLICIT_FOLDER);
    return access(path, R_OK) == 0;
}

static void find_own(char own[PATH_MAX])
{
    static const char *const places[] = {DATA_FROM_INSTALLED_TOOL, DATA_FROM_BUILT_TOOL};
    char tool[PATH_MAX], share[PATH_MAX];
    /* /proc/self/exe names the dynamic linker where that was asked to run the command. */
    const char *folder = realpath((const char *)getauxval(AT_EXECFN), tool) ? dirname(tool) : NULL;
    for (size_t i = 0; folder && i < ARRAY_LENGTH(places); i++) {
        if (path_format(share, "%s/%s", folder, places[i]) && has_manifest(share) &&
            realpath(share, own))
            return;
    }
    own[0] = '\0';
}

static void search_folders(struct manifests *manifests, const char *list)
{
    for (size_t length; *list; list += length + (list[length] == ':')) {
        length = strcspn(list, ":");
        char folder[PATH_MAX], share[PATH_MAX];
        if (!path_format(folder, "%.*s", (int)length, list) || !realpath(folder, share) ||
            !has_manifest(share))
            continue;
        if (strcmp(share, manifests->own) == 0)
            manifests->own_is_searched = true;
        else
            memcpy(manifests->other, share, sizeof(share));
    }
}

static void search_home(struct manifests *manifests, const char *variable, const char *fallback)
{
    char folder[PATH_MAX];
    path_format(folder, "%s/%s", variable_or("HOME", ""), fallback);
    search_folders(manifests, variable_or(variable, folder));
}

void manifests_find(struct manifests *manifests)
{
    *manifests = (struct manifests){0};
    find_own(manifests->own);
    /* The loader's LoaderLayerInterface.md, "Linux Layer Discovery". */
    search_home(manifests, "XDG_CONFIG_HOME", ".config");
    search_folders(manifests, variable_or("XDG_CONFIG_DIRS", DEFAULT_CONFIG_DIRS));
    search_folders(manifests, "/etc");
    search_home(manifests, "XDG_DATA_HOME", ".local/share");
    search_folders(manifests, variable_or("XDG_DATA_DIRS", DEFAULT_DATA_DIRS));
}
