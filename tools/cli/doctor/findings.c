/* SPDX-License-Identifier: MIT */
#include "doctor/findings.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Longer than the kernel waits for a hung compute job. */
#define TIME_LIMIT_SECONDS 90

struct findings *findings_create(void)
{
    void *memory = mmap(NULL, sizeof(struct findings), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void findings_destroy(struct findings *findings)
{
    munmap(findings, sizeof(*findings));
}

void finding(struct findings *findings, enum verdict verdict, const char *topic, const char *format,
             ...)
{
    static const char *const words[VERDICT_COUNT] = {"ok", "note", "warning", "FAILED"};
    char text[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    text_make_printable(text);
    printf("%-8s%-12s%s\n", words[verdict], topic, text);
    fflush(stdout);
    findings->counts[verdict]++;
}

bool findings_gather_apart(struct findings *findings, const char *topic,
                           void (*gather)(struct findings *findings, unsigned gpu), unsigned gpu)
{
    unsigned failures = findings->counts[VERDICT_FAILURE];
    signal(SIGCHLD, SIG_DFL);
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        dup2(STDOUT_FILENO, STDERR_FILENO);
        alarm(TIME_LIMIT_SECONDS);
        gather(findings, gpu);
        exit(EXIT_SUCCESS);
    }

    int status;
    static const char cure[] = "see whether `vulkaninfo` does the same without the layer, and look "
                               "for GPU errors in `dmesg`";
    if (child < 0 || waitpid(child, &status, 0) < 0)
        finding(findings, VERDICT_FAILURE, topic, "cannot start a process: %s", strerror(errno));
    else if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
        finding(findings, VERDICT_FAILURE, topic, "hung for %d s; %s", TIME_LIMIT_SECONDS, cure);
    else if (WIFSIGNALED(status))
        finding(findings, VERDICT_FAILURE, topic, "crashed (%s); %s", strsignal(WTERMSIG(status)),
                cure);
    else if (WEXITSTATUS(status) != 0)
        finding(findings, VERDICT_FAILURE, topic, "exited with status %d; %s", WEXITSTATUS(status),
                cure);
    return findings->counts[VERDICT_FAILURE] == failures;
}
