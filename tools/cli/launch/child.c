/* SPDX-License-Identifier: MIT */
#include "launch/child.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launch/group_witness.h"
#include "util/io.h"

/* All but job control, which stops the wrapper together with the program. */
static void relayed_signals(sigset_t *signals)
{
    sigfillset(signals);
    sigdelset(signals, SIGTSTP);
    sigdelset(signals, SIGTTIN);
    sigdelset(signals, SIGTTOU);
    sigdelset(signals, SIGCONT);
}

static bool needs_relay(const siginfo_t *signal, pid_t child, const struct group_witness *witness)
{
    if (signal->si_signo == SIGCHLD)
        return false;
    if (group_witness_saw(witness, signal->si_signo) && getpgid(child) == getpgrp())
        return false;
    /* A terminal signals the whole process group, but tells only the session's leader of a hang-up.
     */
    if (signal->si_code == SI_KERNEL)
        return signal->si_signo == SIGALRM || (signal->si_signo == SIGHUP && getsid(0) == getpid());
    return signal->si_pid != child;
}

static int relay_until_exit(pid_t child, const sigset_t *signals, struct group_witness *witness)
{
    /* The start of a guardian can give the wrapper other children, above all as process 1. */
    int status;
    for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) != child && ended >= 0;) {
        siginfo_t signal;
        if (ended == witness->pid)
            witness->pid = 0;
        if (!ended && sigwaitinfo(signals, &signal) > 0 && needs_relay(&signal, child, witness))
            kill(child, signal.si_signo);
    }
    return status;
}

int child_run(char *const *argv, int *wait_status)
{
    /* The wrapper shuts down its side once the witness stands, and only then does the program
     * start. The child's side carries errno if the program cannot be executed, and closes if it
     * can. */
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return -errno;

    sigset_t signals, inherited_mask;
    relayed_signals(&signals);
    sigprocmask(SIG_BLOCK, &signals, &inherited_mask);
    /* If SIGCHLD were ignored, the kernel would discard the program's exit status. */
    sighandler_t inherited_child_action = signal(SIGCHLD, SIG_DFL);

    pid_t child = fork();
    if (child == 0) {
        close(ends[0]);
        recv(ends[1], &(char){0}, 1, 0);
        signal(SIGCHLD, inherited_child_action);
        sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
        execvp(argv[0], argv);
        write_all(ends[1], &(int){errno}, sizeof(int));
        _exit(1);
    }

    int failure = child < 0 ? errno : 0;
    close(ends[1]);
    if (child > 0) {
        struct group_witness witness;
        group_witness_start(&witness);
        shutdown(ends[0], SHUT_WR);
        if (read(ends[0], &failure, sizeof(failure)) <= 0)
            failure = 0;
        *wait_status = relay_until_exit(child, &signals, &witness);
        group_witness_stop(&witness);
    }
    close(ends[0]);
    return -failure;
}

int child_pass_status_on(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return WEXITSTATUS(wait_status);

    int number = WTERMSIG(wait_status);
    /* The wrapper's core file would replace the program's. */
    prctl(PR_SET_DUMPABLE, 0);
    signal(number, SIG_DFL);
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, number);
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    raise(number);
    return 128 + number;
}
