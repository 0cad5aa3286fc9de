/* SPDX-License-Identifier: MIT */
/* What can be checked without a GPU: manifests, the library and the settings. */
#include <dlfcn.h>
#include <errno.h>
#include <json.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "doctor/checks.h"
#include "settings/settings.h"
#include "util/path.h"

#define REINSTALL "install sqtt-capture again"

/* Gives the library that the manifest names, or false after a failure. */
static bool check_manifest(struct findings *findings, const char *share, const char *kind,
                           char library[PATH_MAX])
{
    char path[PATH_MAX];
    manifest_path(path, share, kind);
    if (access(path, R_OK) < 0) {
        finding(findings, VERDICT_FAILURE, "manifest", "%s: %s; " REINSTALL, path, strerror(errno));
        return false;
    }

    json_object *manifest = json_object_from_file(path), *value;
    bool good = manifest && json_pointer_get(manifest, "/layer/library_path", &value) == 0 &&
                json_object_is_type(value, json_type_string);
    if (good) {
        finding(findings, VERDICT_OK, "manifest", "%s", path);
        const char *named = json_object_get_string(value);
        if (named[0] != '/' && strchr(named, '/'))
            path_format(library, "%s/%s", dirname(path), named);
        else
            path_format(library, "%s", named);
    } else {
        finding(findings, VERDICT_FAILURE, "manifest", "%s is damaged; " REINSTALL, path);
    }
    json_object_put(manifest);
    return good;
}

/* The loader passes over a library that it cannot open without a word. */
static void check_library(struct findings *findings, const char *library)
{
    char resolved[PATH_MAX];
    void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    if (!handle) {
        finding(findings, VERDICT_FAILURE, "library", "%s; install what is missing, or " REINSTALL,
                dlerror());
        return;
    }
    finding(findings, VERDICT_OK, "library", "%s",
            realpath(library, resolved) ? resolved : library);
    dlclose(handle);
}

void check_manifests(struct findings *findings, const struct manifests *manifests)
{
    const char *share = manifests->own[0] ? manifests->own : manifests->other;
    if (!share[0])
        return;

    char library[PATH_MAX], unused[PATH_MAX];
    bool has_library = check_manifest(findings, share, IMPLICIT_FOLDER, library);
    check_manifest(findings, share, EXPLICIT_FOLDER, unused);
    if (has_library)
        check_library(findings, library);

    if (manifests->own[0] && manifests->other[0])
        finding(findings, VERDICT_WARNING, "search",
                "without `sqtt-capture run` the loader may take another copy of the layer, in %s; "
                "remove the one that you do not use",
                manifests->other);
    else if (manifests->own[0] && !manifests->own_is_searched)
        finding(findings, VERDICT_NOTE, "search",
                "to use the layer without `sqtt-capture run`, export "
                "XDG_DATA_DIRS=\"%s:${XDG_DATA_DIRS:-" DEFAULT_DATA_DIRS "}\"",
                manifests->own);
    else
        finding(findings, VERDICT_OK, "search", "the loader looks in %s", share);
}

/* The layer creates a missing folder, so what counts is the nearest one that exists. */
static void check_output(struct findings *findings, const char *output)
{
    char copy[PATH_MAX];
    path_format(copy, "%s", output);
    char *folder = copy, inside[PATH_MAX];
    while (access(folder, F_OK) < 0 && errno == ENOENT && strlen(folder) > 1)
        folder = dirname(folder);
    if (path_format(inside, "%s/.", folder) && access(inside, W_OK | X_OK) == 0)
        finding(findings, VERDICT_OK, "output", "%s", output);
    else
        finding(findings, VERDICT_WARNING, "output",
                "cannot write to %s: %s; give `sqtt-capture run` another --output", output,
                strerror(errno));
}

void check_settings(struct findings *findings)
{
    struct error error;
    struct settings settings;
    const char *enable = getenv(ENABLE_VARIABLE);
    if (enable && strcmp(enable, "1") != 0)
        finding(findings, VERDICT_WARNING, "settings",
                ENABLE_VARIABLE " is \"%s\", which leaves the layer off; the loader takes only 1",
                enable);
    settings_warn_of_unknown_variables();
    if (settings_read(&settings, NULL, &error) < 0)
        finding(findings, VERDICT_FAILURE, "settings", "%s", error.text);
    else
        check_output(findings, settings.output);
    settings_finish(&settings);
}
