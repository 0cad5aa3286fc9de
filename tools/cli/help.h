/* SPDX-License-Identifier: MIT */
/* The text of --help. */
#pragma once

#include "command.h"

#define TOOL_SUMMARY "capture and read GPU profiles of Vulkan programs"

void help_print_overview(FILE *out);
void help_print_command(const struct subcommand *command);
