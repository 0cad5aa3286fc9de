/* SPDX-License-Identifier: MIT */
/* Which program this is, and whether the user means it. */
#pragma once

#include <limits.h>
#include <stdbool.h>

/* This process's name without its folder: "vkcube", or under Wine "Game.exe". Never empty. It is
 * the user's text, so it may hold any character but a slash or a backslash. */
const char *program_name(void);

/* The same for any process, from its argv[0] and the link to its executable in /proc. */
void program_name_of(char name[NAME_MAX + 1], const char *argv0, const char *executable_link);

/* Whether `name` passes the --process setting, which may be NULL. */
bool program_is_selected(const char *filter, const char *name);
