/* SPDX-License-Identifier: MIT */
/* A signal does not say whether it was sent to the wrapper or to its whole process group, where the
 * program has it already. So an idle child stands in the group: only the second kind reaches it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct group_witness {
    pid_t pid; /* not above 0 if there is none */
    int socket;
};

/* The signals to ask about must be blocked. Start it after the program's fork, so that it sees none
 * that the program has missed. Start it before the exec, so that it misses none that is handled. */
void group_witness_start(struct group_witness *witness);

/* Whether it too has had the signal that has just arrived. It then forgets that one. */
bool group_witness_saw(const struct group_witness *witness, int number);

void group_witness_stop(struct group_witness *witness);
