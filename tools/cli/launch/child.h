/* SPDX-License-Identifier: MIT */
/* Runs a program so that whoever started the wrapper sees what they would without it. */
#pragma once

/* Runs `argv`, passes signals on, and gives its wait status. They stay blocked afterwards, so that
 * the wrapper can finish. Returns 0, or -errno if the program could not be started. */
int child_run(char *const *argv, int *wait_status);

/* Ends this process by the signal that ended the program, or returns the program's exit status. */
int child_pass_status_on(int wait_status);
