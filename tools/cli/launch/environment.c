/* SPDX-License-Identifier: MIT */
#include "launch/environment.h"

#include <fnmatch.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "launch/variables.h"
#include "util/path.h"

void environment_enable_layer(const struct manifests *manifests)
{
    variable_set(ENABLE_VARIABLE, "1");
    if (!manifests->own[0] || strchr(manifests->own, ':'))
        return;

    /* Of two layers with one name, loader 1.3.239 takes the last and later ones the first, so ours
     * goes to both ends of the search. The "/." keeps the loader from dropping it as a repeat. */
    const char *data_dirs = variable_or("XDG_DATA_DIRS", DEFAULT_DATA_DIRS);
    if (manifests->other[0]) {
        variable_set("XDG_DATA_DIRS", "%s:%s/.", data_dirs, manifests->own);
        variable_set("XDG_CONFIG_DIRS", "%s:%s", manifests->own,
                     variable_or("XDG_CONFIG_DIRS", DEFAULT_CONFIG_DIRS));
    } else if (!manifests->own_is_searched) {
        variable_set("XDG_DATA_DIRS", "%s:%s", manifests->own, data_dirs);
    }
}

static void share_folder(const char *folder)
{
    if (strcmp(folder, "/") != 0 && !strchr(folder, ':'))
        variable_append("PRESSURE_VESSEL_FILESYSTEMS_RW", ":", folder);
}

void environment_share_folder_of(const char *file)
{
    char copy[PATH_MAX];
    if (file && path_format(copy, "%s", file))
        share_folder(dirname(copy));
}

/* Not through MESA_VK_TRACE, which these programs also heed: that starts RADV's own capture. */
static void ask_for_labels(void)
{
    /* DXVK_DEBUG holds one value, so the user's stays. */
    variable_set("DXVK_DEBUG", "%s", variable_or("DXVK_DEBUG", "markers"));
    variable_append("VKD3D_CONFIG", ",;", "debug_utils");
    variable_set("GGML_VK_DEBUG_MARKERS", "%s", variable_or("GGML_VK_DEBUG_MARKERS", "1"));
}

void environment_pass_settings(const struct settings *settings, const char *const *options)
{
    for (size_t i = 0; i < settings_table_length; i++) {
        const struct setting *setting = &settings_table[i];
        const char *value = options[i];
        if (setting->type == SETTING_PATH)
            memcpy(&value, (const char *)settings + setting->offset, sizeof(value));
        if (value)
            variable_set(setting_variable(setting).text, "%s", value);
    }
    share_folder(settings->output);
    environment_share_folder_of(settings->trigger_file);
    environment_share_folder_of(settings->log_file);
    if (settings->labels)
        ask_for_labels();
}

/* The loader's filter: a list of names, wildcards, "~implicit~" and "~all~". */
static bool loader_filter_names_layer(const char *variable)
{
    char *list = strdup(variable_or(variable, "")), *rest = list;
    bool named = false;
    for (const char *item; list && (item = strsep(&rest, ","));)
        named |= parse_choice(item, "~implicit~|~all~", &(unsigned){0}) ||
                 fnmatch(item, LAYER_NAME, FNM_CASEFOLD) == 0;
    free(list);
    return named;
}

bool environment_blocks_layer(const struct manifests *manifests, struct error *cause)
{
    if (getenv(DISABLE_VARIABLE))
        return error_set(cause, true, DISABLE_VARIABLE " is set, and any value counts; unset it");
    if (loader_filter_names_layer("VK_LOADER_LAYERS_DISABLE") &&
        !loader_filter_names_layer("VK_LOADER_LAYERS_ENABLE") &&
        !loader_filter_names_layer("VK_LOADER_LAYERS_ALLOW"))
        return error_set(cause, true, "VK_LOADER_LAYERS_DISABLE turns it off; unset that");
    if (!manifests->own[0] && !manifests->other[0])
        return error_set(cause, true,
                         "its manifest is neither in the share/ folder beside this command nor "
                         "where the loader looks; install again, or move the whole installed tree");
    if (strchr(manifests->own, ':'))
        return error_set(cause, true,
                         "the loader cannot search a folder with a colon in its path; move %s",
                         manifests->own);
    if (variable_or("VK_IMPLICIT_LAYER_PATH", NULL))
        return error_set(cause, true,
                         "VK_IMPLICIT_LAYER_PATH replaces the loader's search; unset it");
    return false;
}
