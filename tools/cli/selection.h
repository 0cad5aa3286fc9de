/* SPDX-License-Identifier: MIT */
/* The options of `report` that say whose instructions are shown, and where their code is. */
#pragma once

#include "command.h"
#include "present/shaders/shader_view.h"

#define SELECTION_OPTIONS                                                                          \
    {.name = "pipeline",                                                                           \
     .argument = "NAME",                                                                           \
     .help = "List the instructions of this pipeline: its name, a part of that, or its hash."},    \
        {.name = "event", .argument = "N", .help = "List the instructions of this event."},        \
        {.name = "code",                                                                           \
         .argument = "FILE@ADDRESS",                                                               \
         .help = "The shader code of a raw stream: an ELF file or bare machine code, and the "     \
                 "address at which it was loaded."},                                               \
    {                                                                                              \
        .name = "llvm", .argument = "LIBRARY",                                                     \
        .help = "The LLVM library that gives instructions their text; by default the newest one "  \
                "installed."                                                                       \
    }

/* Reads the options, and follows the waves that they select. Returns an exit status, after a
 * message if it is not 0. Always finish the view. */
int selection_open(const struct arguments *arguments, struct profile *profile,
                   bool shows_instructions, struct shader_view *view);
