/* SPDX-License-Identifier: MIT */
/* Words for a program that takes every file descriptor to be its own. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "script.h"

/* The files stay empty, and open until the process ends. */
static ARRAY_OF(int) files;

static void check_files(void)
{
    for (size_t i = 0; i < files.count; i++) {
        if (lseek(files.items[i], 0, SEEK_END) != 0) {
            printf("the program's file %d was closed or written to\n", files.items[i]);
            _exit(EXIT_FAILURE);
        }
    }
}

static void close_from(struct runner *runner, const struct step *step)
{
    closefrom((int)step_number(runner, step, 0, STDERR_FILENO + 1));
}

static void open_files(struct runner *runner, const struct step *step)
{
    if (files.count == 0)
        atexit(check_files);
    for (uint32_t i = 0; i < step_number(runner, step, 0, 1); i++) {
        char name[32];
        snprintf(name, sizeof(name), "data%zu.own", files.count);
        *(int *)allocated(ARRAY_PUSH(&files)) = open(name, O_RDWR | O_CREAT | O_EXCL, 0666);
    }
}

static const struct word file_words[] = {
    {.name = "closefrom", .run = close_from, .usage = "[=N]: close every descriptor from N, or 3"},
    {.name = "open",
     .run = open_files,
     .usage = "=N: create N files, and fail at the exit if one was closed or written to"},
};
REGISTER_WORDS(file_words)
