/* SPDX-License-Identifier: MIT */
/* Watches for the hotkey on an X11 connection of its own. It asks which keys are down instead of
 * grabbing one, which would take the key from the program and fail while a game holds the keyboard.
 * libxcb is opened here, so that only users of the hotkey need it. */
#pragma once

#include "settings/parse.h"
#include "util/message.h"

struct keyboard;

/* NULL and an error if there is no libxcb, no display that answers, or no such key. */
struct keyboard *keyboard_open(struct hotkey hotkey, struct error *error);
void keyboard_close(struct keyboard *keyboard);
/* For a forked child: lets go of the connection without disturbing the parent's use of it. */
void keyboard_abandon(struct keyboard *keyboard);

/* True once for each press. Does not wait for the server. */
bool keyboard_poll(struct keyboard *keyboard);
