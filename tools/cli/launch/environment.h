/* SPDX-License-Identifier: MIT */
/* The environment in which a program loads the layer. */
#pragma once

#include "launch/manifests.h"
#include "settings/settings.h"

/* Turns on the copy of the layer that came with this command. */
void environment_enable_layer(const struct manifests *manifests);

/* Passes on the settings, with absolute paths that Steam's container can reach too, and asks for
 * labels. `options` is what settings_read() was given. */
void environment_pass_settings(const struct settings *settings, const char *const *options);

/* Shows the folder of this file inside Steam's container. */
void environment_share_folder_of(const char *file);

/* Why the loader would leave the layer out, with the cure; false if the environment shows no cause.
 */
bool environment_blocks_layer(const struct manifests *manifests, struct error *cause);
