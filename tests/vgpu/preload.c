/* SPDX-License-Identifier: MIT */
/* The libc functions that the virtual GPU takes over. Mesa's shim, preloaded after it, still
 * supplies the device node and the chip's description. */
#include "kernel.h"
#include "memory.h"
#include "options.h"

#include <dlfcn.h>
#include <drm.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <linux/sync_file.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Assembler names keep the headers' large-file redirections out of the way. */
#define REPLACES(name) __asm__(name) __attribute__((visibility("default")))

int replace_ioctl(int fd, unsigned long request, ...) REPLACES("ioctl");
void *replace_mmap(void *at, size_t size, int access, int flags, int fd, long offset)
    REPLACES("mmap");
void *replace_mmap64(void *at, size_t size, int access, int flags, int fd, off64_t offset)
    REPLACES("mmap64");
int replace_munmap(void *at, size_t size) REPLACES("munmap");
int replace_flock(int fd, int operation) REPLACES("flock");
int replace_open64(const char *path, int flags, ...) REPLACES("open64");
FILE *replace_fopen64(const char *path, const char *mode) REPLACES("fopen64");
int replace_posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                        const posix_spawnattr_t *attributes, char *const *arguments,
                        char *const *environment) REPLACES("posix_spawn");

/* Declares `next`, the function that `replacement` hides. */
#define FIND_NEXT(replacement, name)                                                               \
    static void *_Atomic found;                                                                    \
    if (!found)                                                                                    \
        found = dlsym(RTLD_NEXT, name);                                                            \
    __typeof__(replacement) *next = __extension__(__typeof__(replacement) *) found

int replace_ioctl(int fd, unsigned long request, ...)
{
    FIND_NEXT(replace_ioctl, "ioctl");
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);

    request = (uint32_t)request; /* Callers that hold it in an int extend its sign. */
    if (_IOC_TYPE(request) != DRM_IOCTL_BASE && request != SYNC_IOC_MERGE)
        return next(fd, request, argument);

    int result = kernel_serve(next, fd, request, argument);
    if (result)
        errno = -result;
    return result ? -1 : 0;
}

void *replace_mmap64(void *at, size_t size, int access, int flags, int fd, off64_t offset)
{
    FIND_NEXT(replace_mmap64, "mmap64");
    if (offset < MEMORY_FIRST_OFFSET)
        return next(at, size, access, flags, fd, offset);

    void *mapped = next(at, size, access, flags, memory_file(), offset);
    if (mapped != MAP_FAILED && !memory_note_mmap(mapped, size, (uint64_t)offset)) {
        munmap(mapped, size);
        errno = EINVAL;
        return MAP_FAILED;
    }
    return mapped;
}

void *replace_mmap(void *at, size_t size, int access, int flags, int fd, long offset)
{
    return replace_mmap64(at, size, access, flags, fd, offset);
}

int replace_munmap(void *at, size_t size)
{
    FIND_NEXT(replace_munmap, "munmap");
    memory_note_munmap(at);
    return next(at, size);
}

/* ThreadSanitizer turns these calls into their forms from before glibc 2.33, which the shim lacks.
 */
#define FORWARD_OLD_STAT(name, old_name, file_type)                                                \
    int replace_##name(int version, file_type file, void *status) REPLACES(old_name);              \
    int replace_##name(int version, file_type file, void *status)                                  \
    {                                                                                              \
        (void)version;                                                                             \
        int (*next)(file_type, void *) = __extension__(__typeof__(next)) dlsym(RTLD_NEXT, #name);  \
        return next(file, status);                                                                 \
    }
#ifdef __x86_64__
FORWARD_OLD_STAT(fstat, "__fxstat", int)
FORWARD_OLD_STAT(fstat64, "__fxstat64", int)
FORWARD_OLD_STAT(stat, "__xstat", const char *)
FORWARD_OLD_STAT(stat64, "__xstat64", const char *)
#endif

#ifdef __i386__
/* The shim passes fcntl64() on to fcntl(), which takes a lock's structure for its 32-bit form. */
int replace_fcntl64(int fd, int command, ...) REPLACES("fcntl64");
int replace_fcntl64(int fd, int command, ...)
{
    FIND_NEXT(replace_fcntl64, "fcntl64");
    va_list arguments;
    va_start(arguments, command);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    return command == F_OFD_SETLK ? (int)syscall(SYS_fcntl64, fd, command, argument)
                                  : next(fd, command, argument);
}
#endif

/* Each process has a GPU of its own, but the shim's device node is /dev/null for all. */
int replace_flock(int fd, int operation)
{
    FIND_NEXT(replace_flock, "flock");
    struct stat status;
    if (fstat(fd, &status) || !S_ISCHR(status.st_mode))
        return next(fd, operation);
    if (!options.node_lock)
        return 0;

    static _Atomic int stand_in = -1;
    if (stand_in < 0)
        stand_in = open(options.node_lock, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    return next(stand_in, operation);
}

int replace_open64(const char *path, int flags, ...)
{
    FIND_NEXT(replace_open64, "open64");
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = va_arg(arguments, mode_t);
    va_end(arguments);

    /* A process may look at these files without ever opening the GPU. */
    if (strstr(path, "226:128/device/power"))
        options_read();
    if (options.isolation && !strcmp(path, "/sys/dev/char/226:128/device/enforce_isolation"))
        path = options.isolation;
    if (options.level_file && strstr(path, "/power_dpm_force_performance_level")) {
        errno = EACCES;
        if (options.level_is_read_only && (flags & O_ACCMODE) != O_RDONLY)
            return -1;
        bool is_ignored = options.level_is_ignored && (flags & O_ACCMODE) != O_RDONLY;
        path = is_ignored ? "/dev/null" : options.level_file;
    }
    if (options.power_control && strstr(path, "226:128/device/power/control"))
        path = options.power_control;
    return next(path, flags, mode);
}

/* RADV names its captures by the second, in /tmp, where parallel tests would collide. */
FILE *replace_fopen64(const char *path, const char *mode)
{
    FIND_NEXT(replace_fopen64, "fopen64");
    char moved[PATH_MAX];
    if (options.radv_folder && !strcmp(mode, "w+") && !fnmatch("/tmp/*.rgp", path, FNM_PATHNAME)) {
        snprintf(moved, sizeof(moved), "%s%s", options.radv_folder, strrchr(path, '/'));
        path = moved;
    }
    return next(path, mode);
}

/* RADV 26 is run as `ld.so --library-path A --preload B PROGRAM`, which no child inherits. A child
 * needs the same five words to see the same GPU. */
int replace_posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                        const posix_spawnattr_t *attributes, char *const *arguments,
                        char *const *environment)
{
    FIND_NEXT(replace_posix_spawn, "posix_spawn");
    const char *inherited = getenv("LD_PRELOAD");
    if (inherited && *inherited)
        return next(pid, path, actions, attributes, arguments, environment);

    char line[4 * PATH_MAX] = "", *words[32] = {line};
    int fd = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    if (fd < 0 || read(fd, line, sizeof(line) - 8) < 0)
        abort();
    close(fd);
    size_t count = 1;
    for (; count < 5; count++)
        words[count] = strchr(words[count - 1], '\0') + 1;
    words[count++] = (char *)path;
    while (*++arguments && count < COUNT_OF(words) - 1)
        words[count++] = *arguments;
    return next(pid, words[0], actions, attributes, words, environment);
}
