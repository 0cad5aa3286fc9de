/* SPDX-License-Identifier: MIT */
/* Words for what a process does besides Vulkan. */
#include <inttypes.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <locale.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "script.h"
#include "util/clock.h"

static void sleep_ms(struct runner *runner, const struct step *step)
{
    usleep(step_number(runner, step, 0, 1) * 1000);
}

static void say(struct runner *runner, const struct step *step)
{
    (void)runner;
    puts(step->text);
}

static void read_line(struct runner *runner, const struct step *step)
{
    (void)runner;
    (void)step;
    for (int c = 0; c != '\n' && c != EOF;)
        c = getchar();
}

static void lap(struct runner *runner, const struct step *step)
{
    uint64_t now = monotonic_ns();
    if (*step->text)
        printf("%s %" PRIu64 "\n", step->text, now - runner->lap_ns);
    runner->lap_ns = monotonic_ns();
}

static void print_cpu_time(struct runner *runner, const struct step *step)
{
    (void)runner;
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    printf("%s %" PRIu64 "\n", step->text,
           (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec);
}

static void run_shell(struct runner *runner, const struct step *step)
{
    (void)runner;
    if (system(step->text) != 0)
        die(EXIT_FAILURE, "`%s` failed", step->text);
}

static void touch(struct runner *runner, const struct step *step)
{
    (void)runner;
    FILE *file = fopen(step->text, "a");
    if (!file)
        die(EXIT_FAILURE, "cannot create %s", step->text);
    fclose(file);
}

static void change_directory(struct runner *runner, const struct step *step)
{
    (void)runner;
    if (chdir(step->text) != 0)
        die(EXIT_FAILURE, "cannot enter %s", step->text);
}

static void use_locale(struct runner *runner, const struct step *step)
{
    (void)runner;
    if (!setlocale(LC_ALL, step->text))
        die(EXIT_UNSUPPORTED, "there is no locale %s", step->text);
}

static void fork_child(struct runner *runner, const struct step *step)
{
    pid_t child = fork();
    if (child == 0) {
        VkDevice device = runner->gpu->device;
        VkCommandPool pool = runner->pools[runner->family];
        if (step_has(step, "free"))
            vkFreeCommandBuffers(device, pool, 1, &runner->commands);
        if (step_has(step, "destroy"))
            vkDestroyCommandPool(device, pool, NULL);
        exit(EXIT_SUCCESS);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0)
        die(EXIT_FAILURE, "the child failed");
}

static void exit_now(struct runner *runner, const struct step *step)
{
    exit((int)step_number(runner, step, 0, 0));
}

/* Unsafe, but common. */
static void exit_at_signal(int number)
{
    (void)number;
    exit(EXIT_SUCCESS); /* NOLINT(bugprone-signal-handler,cert-sig30-c) */
}

static void end_process(void)
{
    _exit(EXIT_SUCCESS);
}

/* The handlers of the driver and the loader free memory, and so may hang after a signal. */
static void exit_on_interrupt(struct runner *runner, const struct step *step)
{
    (void)runner, (void)step;
    atexit(end_process);
    signal(SIGINT, exit_at_signal);
}

static ssize_t raise_interrupt(void *cookie, const char *text, size_t size)
{
    (void)cookie, (void)text;
    raise(SIGINT);
    return (ssize_t)size;
}

/* glibc's malloc_stats() writes to stderr while it holds the lock of the main thread's heap. */
static void interrupt_malloc(struct runner *runner, const struct step *step)
{
    (void)runner, (void)step;
    stderr = fopencookie(NULL, "w", (cookie_io_functions_t){.write = raise_interrupt});
    setbuf(stderr, NULL);
    malloc_stats();
}

static void interrupt_later(struct runner *runner, const struct step *step)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGINT};
    event._sigev_un._tid = gettid();
    uint32_t ms = step_number(runner, step, 0, 1);
    struct itimerspec delay = {.it_value = {(time_t)(ms / 1000), (long)(ms % 1000 * NS_PER_MS)}};
    timer_t timer;
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) < 0 ||
        timer_settime(timer, 0, &delay, NULL) < 0)
        die(EXIT_FAILURE, "cannot set a timer");
}

static void kill_self(struct runner *runner, const struct step *step)
{
    (void)runner;
    (void)step;
    raise(SIGKILL);
}

static void exit_at_once(struct runner *runner, const struct step *step)
{
    _exit((int)step_number(runner, step, 0, 0));
}

static void raise_signal(struct runner *runner, const struct step *step)
{
    int number = (int)step_number(runner, step, 0, SIGABRT);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    signal(number, SIG_DFL);
    raise(number);
}

static void exec_shell(struct runner *runner, const struct step *step)
{
    (void)runner;
    unsetenv("LD_PRELOAD"); /* A shell can crash with a sanitizer's runtime. */
    execl("/bin/sh", "sh", "-c", step->text, (char *)NULL);
    die(EXIT_FAILURE, "cannot run a shell");
}

static volatile sig_atomic_t signals_caught;

static void count_signal(int number)
{
    (void)number;
    signals_caught++;
}

static void catch_signal(struct runner *runner, const struct step *step)
{
    const struct sigaction action = {.sa_handler = count_signal, .sa_flags = SA_RESTART};
    sigaction((int)step_number(runner, step, 0, SIGINT), &action, NULL);
}

static void report_family(struct runner *runner, const struct step *step)
{
    (void)runner;
    (void)step;
    bool has_child = waitpid(-1, NULL, WNOHANG | __WALL) >= 0;
    printf("signals %d, children %d\n", (int)signals_caught, has_child);
}

static void adopt_orphans(struct runner *runner, const struct step *step)
{
    (void)runner;
    (void)step;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

static void install_filter(struct sock_filter *rules, unsigned short count)
{
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
              &(struct sock_fprog){.len = count, .filter = rules}) < 0)
        die(EXIT_UNSUPPORTED, "cannot add a seccomp filter");
}

static void add_filter(uint32_t verdict)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socketpair, 1, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_execve, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, verdict),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    install_filter(rules, sizeof(rules) / sizeof(*rules));
}

/* The filter applies to threads that start later too. */
static void die_at_seek(struct runner *runner, const struct step *step)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_lseek, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
        BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, step_number(runner, step, 0, 0), 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    install_filter(rules, sizeof(rules) / sizeof(*rules));
}

static void add_seccomp_filter(struct runner *runner, const struct step *step)
{
    (void)runner;
    (void)step;
    add_filter(SECCOMP_RET_ALLOW);
}

static void enter_sandbox(struct runner *runner, const struct step *step)
{
    (void)runner;
    (void)step;
    add_filter(SECCOMP_RET_KILL_PROCESS);
}

static const struct word process_words[] = {
    {"sleep", sleep_ms, "=MILLISECONDS: sleep"},
    {"say", say, "=TEXT: print a line"},
    {"read", read_line, ": wait for a line on standard input"},
    {"lap", lap, "[=TEXT]: print TEXT and the nanoseconds since the last lap; silent without"},
    {"cputime", print_cpu_time, "=TEXT: print TEXT and this thread's CPU time in nanoseconds"},
    {"shell", run_shell, "=COMMAND: run it; $PPID is this process"},
    {"touch", touch, "=PATH: create that file"},
    {"chdir", change_directory, "=PATH: change the working directory"},
    {"locale", use_locale, "=NAME: set the locale"},
    {"fork", fork_child,
     "[=free|destroy]: wait for a child that does that to the buffer or its pool, and calls "
     "exit()"},
    {"exit", exit_now, "[=STATUS]: call exit() without destroying anything"},
    {"exit_on_interrupt", exit_on_interrupt, ": exit() at SIGINT, with only later exit handlers"},
    {"interrupt", interrupt_later, "=MILLISECONDS: after that time, get SIGINT"},
    {"interrupt_malloc", interrupt_malloc, ": get SIGINT while this thread holds malloc's lock"},
    {"_exit", exit_at_once, "[=STATUS]: call _exit()"},
    {"raise", raise_signal, "=NUMBER: die of that signal"},
    {"exec", exec_shell, "=COMMAND: become a shell that runs it"},
    {"catch", catch_signal, "=NUMBER: count that signal"},
    {"family", report_family, ": print the signals counted, and whether the process has a child"},
    {"subreaper", adopt_orphans, ": adopt orphaned descendants"},
    {"seccomp", add_seccomp_filter, ": add a seccomp filter that allows everything"},
    {"sandbox", enter_sandbox, ": add one that kills for socketpair() and execve()"},
    {"killatseek", die_at_seek, "=OFFSET: add one that kills for lseek() beyond that"},
    {"kill", kill_self, ": die of SIGKILL"},
};
REGISTER_WORDS(process_words)
