/* SPDX-License-Identifier: MIT */
#include "launch.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <link.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "control/journal.h"
#include "record.h"
#include "util/io.h"
#include "util/path.h"

#define STACK_BYTES ((size_t)256 * 1024)

/* glibc's other name for clone(). Sanitizers in the program take clone() itself for a fork. */
int plain_clone(int (*run)(void *), void *stack, int flags, void *argument, ...) __asm__("__clone");

struct launch {
    char path[PATH_MAX];
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    int failure; /* an errno value */
};

/* `task` is a folder in /proc. */
static long seccomp_filters(const char *task)
{
    static const char field[] = "\nSeccomp_filters:";
    char path[48], status[8192];
    snprintf(path, sizeof(path), "/proc/%s/status", task);
    read_text_file(path, status, sizeof(status));
    const char *found = strstr(status, field);
    return found ? strtol(found + strlen(field), NULL, 10) : 0;
}

static int library_has_name(struct dl_phdr_info *library, size_t size, void *prefix)
{
    (void)size;
    const char *slash = strrchr(library->dlpi_name, '/');
    return slash && strncmp(slash + 1, prefix, strlen(prefix)) == 0;
}

static bool has_library(const char *prefix)
{
    return dl_iterate_phdr(library_has_name, (void *)prefix);
}

/* A container's filter lets programs be started. One that the program has added may kill it. */
static bool has_own_seccomp_filter(void)
{
    /* After `docker exec` the parent is out of sight, but process 1 has the container's filter. */
    char parent[16];
    snprintf(parent, sizeof(parent), "%d", MAX((int)getppid(), 1));
    /* Proton adds one to every game. It traps only calls from Windows code (install_bpf in Wine's
     * ntdll). */
    long harmless = has_library("ntdll.so");
    return seccomp_filters("thread-self") > seccomp_filters(parent) + harmless;
}

static bool is_subreaper(void)
{
    int flag = 0;
    prctl(PR_GET_CHILD_SUBREAPER, &flag);
    return flag;
}

int launch_check(struct error *error)
{
    if (has_own_seccomp_filter())
        return error_set(error, -EPERM,
                         "the program has a seccomp filter of its own, which may forbid one");
    /* Valgrind ends a program that calls clone() as we do. */
    if (has_library("vgpreload_core"))
        return error_set(error, -ENOTSUP, "the program runs under Valgrind");
    if (getpid() == 1 || (is_subreaper() && !journal_wrapper_is_parent()))
        return error_set(error, -ECHILD,
                         "the program adopts orphaned processes, so it would notice one");
    return 0;
}

/* It is installed beside the layer's library, and so has the same word size. */
static bool find_guardian(char path[PATH_MAX])
{
    static const char in_this_library;
    Dl_info library;
    char resolved[PATH_MAX];
    return dladdr(&in_this_library, &library) && realpath(library.dli_fname, resolved) &&
           path_format(path, "%s/" GUARDIAN_NAME, dirname(resolved));
}

/* Its own session keeps Ctrl-C and signals to the program's group away from it. */
static int prepare(struct launch *launch, int record_fd, int socket_fd)
{
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_setsigmask(&launch->attributes, &all);
    posix_spawnattr_setflags(&launch->attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);

    posix_spawn_file_actions_t *actions = &launch->actions;
    int result = posix_spawn_file_actions_adddup2(actions, record_fd, GUARDIAN_RECORD_FD);
    if (!result)
        result = posix_spawn_file_actions_adddup2(actions, socket_fd, GUARDIAN_SOCKET_FD);
    int last_unused = message_has_stderr() ? STDOUT_FILENO : STDERR_FILENO;
    for (int fd = STDIN_FILENO; !result && fd <= last_unused; fd++)
        result = posix_spawn_file_actions_addopen(actions, fd, "/dev/null", O_RDWR, 0);
    return result;
}

/* A child that has run exec always sends SIGCHLD. So a go-between, which sends none, starts the
 * guardian and ends. It borrows the memory of the calling thread, which sleeps meanwhile. It shares
 * the descriptors too: closing a copy of the GPU's would wait for the program's jobs. */
static int run_go_between(void *argument)
{
    struct launch *launch = argument;
    launch->failure = posix_spawn(NULL, launch->path, &launch->actions, &launch->attributes,
                                  (char *[]){launch->path, NULL}, environ);
    return 0;
}

static int launch_unnoticed(struct launch *launch)
{
    char *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED)
        return errno;

    /* A subreaper would adopt the guardian, so there the go-between is the wrapper's child. */
    int flags = CLONE_VM | CLONE_VFORK | CLONE_FILES | (is_subreaper() ? CLONE_PARENT : 0);

    /* None of the program's handlers may run in the go-between. */
    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    launch->failure = ECHILD;
    pid_t go_between = plain_clone(run_go_between, stack + STACK_BYTES, flags, launch);
    if (go_between < 0)
        launch->failure = errno;
    else if (!(flags & CLONE_PARENT))
        waitpid(go_between, NULL, (int)__WCLONE);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    munmap(stack, STACK_BYTES);
    return launch->failure;
}

int launch_guardian(int record_fd, int socket_fd, struct error *error)
{
    struct launch launch;
    if (!find_guardian(launch.path))
        return error_set(error, -ENOENT, "the layer's library has been moved");

    posix_spawn_file_actions_init(&launch.actions);
    posix_spawnattr_init(&launch.attributes);
    int failure = prepare(&launch, record_fd, socket_fd);
    if (!failure)
        failure = launch_unnoticed(&launch);
    posix_spawn_file_actions_destroy(&launch.actions);
    posix_spawnattr_destroy(&launch.attributes);
    return failure
               ? error_set(error, -failure, "%s cannot be run (%s)", launch.path, strerror(failure))
               : 0;
}
