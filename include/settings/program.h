/* SPDX-License-Identifier: MIT */
/* Which program this is, and whether the user means it. */
#pragma once

#include <stdbool.h>

/* This process's name without its folder: "vkcube", or under Wine "Game.exe". Never empty. It is
 * the user's text, so it may hold any character but a slash or a backslash. */
const char *program_name(void);

/* The same from an argv[0] and the path of the executable. Points into one of the two. */
const char *program_name_of(const char *argv0, const char *executable);

/* Whether `name` passes the --process setting, which may be NULL. */
bool program_is_selected(const char *filter, const char *name);
