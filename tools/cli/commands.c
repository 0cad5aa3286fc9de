/* SPDX-License-Identifier: MIT */
#include "command.h"

#define COMMAND(name) extern const struct subcommand name##_command;
#include "commands.def"
#undef COMMAND

const struct subcommand *const commands[] = {
#define COMMAND(name) &name##_command,
#include "commands.def"
    NULL,
};
