/* SPDX-License-Identifier: MIT */
#include "ioctl_hook.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/ioctl.h>

#include "imports.h"
#include "util/macros.h"

/* Another tool may have hooked a library before us, so each distinct successor gets an entry. */
#define ENTRY_COUNT 4

/* Lets one thread at a time patch the imports. No lock of ours is taken under it. */
static pthread_mutex_t install_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(ioctl_observer *) the_observer;
static _Atomic(ioctl_function *) successors[ENTRY_COUNT];
static _Thread_local bool observing;

static int enter(size_t entry, int fd, unsigned long request, void *argument)
{
    /* GCC does not load an atomic pointer atomically if it is called directly. */
    ioctl_observer *observer = the_observer;
    ioctl_function *next = successors[entry];
    if (observing)
        return next(fd, request, argument);

    observing = true;
    int result = observer(next, fd, request, argument);
    observing = false;
    return result;
}

#define DEFINE_ENTRY(index)                                                                        \
    static int entry_##index(int fd, unsigned long request, ...)                                   \
    {                                                                                              \
        va_list arguments;                                                                         \
        va_start(arguments, request);                                                              \
        void *argument = va_arg(arguments, void *);                                                \
        va_end(arguments);                                                                         \
        return enter(index, fd, request, argument);                                                \
    }
DEFINE_ENTRY(0)
DEFINE_ENTRY(1)
DEFINE_ENTRY(2)
DEFINE_ENTRY(3)

static ioctl_function *const entries[ENTRY_COUNT] = {entry_0, entry_1, entry_2, entry_3};

static bool is_driver_library(const char *file_name)
{
    return strstr(file_name, "libdrm.so") || strstr(file_name, "vulkan_radeon");
}

static bool is_ioctl(const char *name)
{
    return strcmp(name, "ioctl") == 0 || strcmp(name, "__ioctl_time64") == 0;
}

static import_function *choose_entry(import_function *bound)
{
    /* Calling an unresolved slot would let the linker overwrite the hook. Our own import, unlike
     * RTLD_NEXT, resolves as the library's would. */
    ioctl_function *next = bound ? (ioctl_function *)bound : (ioctl_function *)ioctl;

    for (size_t i = 0; i < ENTRY_COUNT; i++) {
        if (next == entries[i])
            return NULL;
    }
    for (size_t i = 0; i < ENTRY_COUNT; i++) {
        if (!successors[i])
            successors[i] = next;
        if (successors[i] == next)
            return (import_function *)entries[i];
    }
    return NULL;
}

void ioctl_hook_install(ioctl_observer *observer)
{
    pthread_mutex_lock(&install_lock);
    the_observer = observer;
    imports_patch(&(struct import_patch){
        .wants_library = is_driver_library,
        .wants_symbol = is_ioctl,
        .replace = choose_entry,
    });
    pthread_mutex_unlock(&install_lock);
}
