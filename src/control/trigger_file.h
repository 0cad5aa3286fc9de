/* SPDX-License-Identifier: MIT */
/* Watches for the trigger file. Whichever process removes it has taken it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct trigger_file {
    const char *path;
    uint64_t absent_ns; /* when it was last seen missing, or taken */
    uint64_t progress;  /* at the last look */
};

/* Removes the file if it is there. True if this process took it. */
bool trigger_file_take(const char *path);

/* The same, but a process whose `progress` stands still first leaves it to others for a while. */
bool trigger_file_poll(struct trigger_file *file, uint64_t progress, uint64_t now_ns);
