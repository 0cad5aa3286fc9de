/* SPDX-License-Identifier: MIT */
#include "launch/group_witness.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/io.h"

/* `pkill sqtt-capture`, with or without -f, must not pass for a signal to the group. */
static void change_name(void)
{
    char line[1 << 17] = "";
    prctl(PR_SET_NAME, "signal-witness");
    /* The arguments follow each other in memory, from the program's name on. */
    read_text_file("/proc/self/cmdline", line, sizeof(line));
    char *argument = program_invocation_name;
    for (const char *word = line; *word && strcmp(word, argument) == 0;
         word = strchr(word, '\0') + 1) {
        size_t length = strlen(word);
        memset(argument, ' ', length);
        argument += length + 1;
    }
}

/* It ends when the wrapper's end of the socket closes. */
static _Noreturn void answer(int socket)
{
    change_name();
    dup2(socket, STDIN_FILENO);
    closefrom(STDOUT_FILENO);
    int number;
    while (recv(STDIN_FILENO, &number, sizeof(number), 0) == sizeof(number)) {
        sigset_t asked;
        sigemptyset(&asked);
        sigaddset(&asked, number);
        bool saw = sigtimedwait(&asked, NULL, &(struct timespec){0}) == number;
        send(STDIN_FILENO, &saw, sizeof(saw), MSG_NOSIGNAL);
    }
    _exit(0);
}

void group_witness_start(struct group_witness *witness)
{
    *witness = (struct group_witness){.socket = -1};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return;
    witness->pid = fork();
    if (witness->pid == 0)
        answer(ends[1]);
    close(ends[1]);
    witness->socket = ends[0];
}

/* The kernel signals a group's members from the newest to the oldest, so the witness has the signal
 * before the wrapper does. */
bool group_witness_saw(const struct group_witness *witness, int number)
{
    bool saw = false;
    if (witness->pid <= 0)
        return false;
    kill(witness->pid, SIGCONT); /* It may have been stopped with the group. */
    return send(witness->socket, &number, sizeof(number), MSG_NOSIGNAL) > 0 &&
           recv(witness->socket, &saw, sizeof(saw), 0) > 0 && saw;
}

void group_witness_stop(struct group_witness *witness)
{
    if (witness->socket >= 0)
        close(witness->socket);
    if (witness->pid > 0) {
        kill(witness->pid, SIGKILL);
        waitpid(witness->pid, NULL, 0);
    }
}
