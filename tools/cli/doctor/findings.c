/* SPDX-License-Identifier: MIT */
#include "doctor/findings.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/clock.h"

/* Longer than the kernel waits for a hung compute job. */
#define TIME_LIMIT_SECONDS 90
#define CRASH_CURE                                                                                 \
    "see whether `vulkaninfo` does the same without the layer, and look for GPU errors in `dmesg`"

/* Each process has its own. A child's lines reach its parent's through their pipe. */
static struct {
    FILE *stream;
    char *text;
    size_t length;
} transcript;

struct findings *findings_create(void)
{
    transcript.stream = open_memstream(&transcript.text, &transcript.length);
    void *memory = mmap(NULL, sizeof(struct findings), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED || !transcript.stream ? NULL : memory;
}

void findings_destroy(struct findings *findings)
{
    munmap(findings, sizeof(*findings));
    fclose(transcript.stream);
    free(transcript.text);
}

void findings_print(const char *format, ...)
{
    FILE *const streams[] = {stdout, transcript.stream};
    for (size_t i = 0; i < ARRAY_LENGTH(streams); i++) {
        va_list arguments;
        va_start(arguments, format);
        vfprintf(streams[i], format, arguments);
        va_end(arguments);
        fflush(streams[i]);
    }
}

const char *findings_transcript(void)
{
    return transcript.text ? transcript.text : "";
}

void finding(struct findings *findings, enum verdict verdict, const char *topic, const char *format,
             ...)
{
    static const char *const words[VERDICT_COUNT] = {
        [VERDICT_OK] = "ok",           [VERDICT_NOTE] = "note",      [VERDICT_STEP] = "step",
        [VERDICT_WARNING] = "warning", [VERDICT_FAILURE] = "FAILED",
    };
    char text[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    text_make_printable(text);
    findings_print("%s%-*s%-*s%s\n", verdict == VERDICT_STEP ? "\n" : "", FINDING_TOPIC_COLUMN,
                   words[verdict], FINDING_TEXT_COLUMN - FINDING_TOPIC_COLUMN, topic, text);
    findings->counts[verdict]++;
}

/* Prints what comes through the pipe until its last writer has ended. False if that takes longer
 * than a child and then its guardian may. */
static bool relay(int fd)
{
    char text[4096];
    struct pollfd input = {.fd = fd, .events = POLLIN};
    while (poll(&input, 1, 2 * TIME_LIMIT_SECONDS * 1000) > 0) {
        ssize_t length = read(fd, text, sizeof(text));
        if (length <= 0)
            return true;
        findings_print("%.*s", (int)length, text);
    }
    return false;
}

static void judge_end(struct findings *findings, const char *topic, int status)
{
    if (WIFSIGNALED(status) && WTERMSIG(status) == findings->planned_signal)
        return;
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
        finding(findings, VERDICT_FAILURE, topic, "hung for %d s; " CRASH_CURE, TIME_LIMIT_SECONDS);
    else if (WIFSIGNALED(status))
        finding(findings, VERDICT_FAILURE, topic, "crashed (%s); " CRASH_CURE,
                strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status) != 0)
        finding(findings, VERDICT_FAILURE, topic, "exited with status %d; " CRASH_CURE,
                WEXITSTATUS(status));
}

bool findings_gather_apart(struct findings *findings, const char *topic,
                           void (*gather)(struct findings *findings, const void *argument),
                           const void *argument)
{
    unsigned failures = findings->counts[VERDICT_FAILURE];
    findings->first_submit_ns = 0;
    findings->planned_signal = 0;
    signal(SIGCHLD, SIG_DFL);

    int ends[2] = {-1, -1};
    pid_t child = pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        alarm(TIME_LIMIT_SECONDS);
        gather(findings, argument);
        exit(EXIT_SUCCESS);
    }

    int code = errno, status;
    close(ends[1]);
    if (child < 0)
        finding(findings, VERDICT_FAILURE, topic, "cannot start a process: %s", strerror(code));
    else if (!relay(ends[0]))
        finding(findings, VERDICT_FAILURE, topic,
                "a process does not end; look for GPU errors in `dmesg`");
    else if (waitpid(child, &status, 0) == child)
        judge_end(findings, topic, status);
    close(ends[0]);
    return findings->counts[VERDICT_FAILURE] == failures;
}

void findings_die_as_planned(struct findings *findings, int signal_number)
{
    findings->planned_signal = signal_number;
    findings->planned_death_ns = monotonic_ns();
    /* A shell starts background jobs with SIGINT ignored. */
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}
