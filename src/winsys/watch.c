/* SPDX-License-Identifier: MIT */
#include "winsys/watch.h"

#include <errno.h>
#include <stdlib.h>
#include <utlist.h>

#include "address_map.h"
#include "internal.h"
#include "ioctl_hook.h"
#include "uncached.h"
#include "util/thread.h"

/* More than the kernel takes for all rings of a gang together. */
#define MAX_IBS 384
/* RADV makes one for each queue priority. */
#define MAX_CONTEXTS 16
/* DRM_AMDGPU_USERQ, which older headers lack. */
#define USER_QUEUE_COMMAND 0x16

/* The GPU address space of one DRM file, which all its devices share. */
struct space {
    int fd;
    unsigned references;  /* under `watches_lock` */
    pthread_mutex_t lock; /* For the map. No lock is taken under it. */
    struct address_map map;
    struct space *next;
};

struct winsys_watch {
    struct space *space; /* NULL until the driver's first ioctl */
    struct winsys_device *device;
    uint32_t contexts[MAX_CONTEXTS];
    size_t context_count;
    bool user_queues;

    /* Under `watches_lock`. Only a watch with a listener is in the list. */
    winsys_listener *listener;
    void *user;
    struct winsys_watch *next;
};

/* The driver's call, behind a struct winsys_job. */
struct ioctl_call {
    ioctl_function *next;
    int fd;
    unsigned long number;
    union drm_amdgpu_cs *arguments;
    struct drm_amdgpu_cs_in in; /* The answer overwrites the driver's. */
};

/* For both lists. No lock is taken under it. */
static pthread_mutex_t watches_lock = PTHREAD_MUTEX_INITIALIZER;
static struct winsys_watch *watches;
static struct space *spaces;
static atomic_uint signal_holds;

static _Thread_local struct winsys_watch *creating;
static _Thread_local bool allocating;
static _Thread_local uint64_t last_mapping;

/* Spaces */

static struct space *space_reference(int fd, bool create)
{
    pthread_mutex_lock(&watches_lock);
    struct space *space;
    LL_SEARCH_SCALAR(spaces, space, fd, fd);
    if (!space && create && (space = calloc(1, sizeof(*space)))) {
        space->fd = fd;
        pthread_mutex_init(&space->lock, NULL);
        LL_PREPEND(spaces, space);
    }
    if (space)
        space->references++;
    pthread_mutex_unlock(&watches_lock);
    return space;
}

static void space_release(struct space *space)
{
    pthread_mutex_lock(&watches_lock);
    bool last = --space->references == 0;
    if (last && spaces)
        LL_DELETE(spaces, space);
    pthread_mutex_unlock(&watches_lock);

    if (last) {
        address_map_finish(&space->map);
        pthread_mutex_destroy(&space->lock);
        free(space);
    }
}

/* Whether this thread is creating a device on `fd`. The first file that it uses counts. */
static bool creating_on(int fd)
{
    if (creating && !creating->space)
        creating->space = space_reference(fd, true);
    return creating && creating->space && creating->space->fd == fd;
}

/* The driver's ioctls */

static void note_mapping(int fd, const struct drm_amdgpu_gem_va *change)
{
    struct space *space = space_reference(fd, creating_on(fd));
    if (!space)
        return;

    struct address_range range = {
        .address = change->va_address & PM4_ADDRESS_MASK,
        .size = change->map_size ? change->map_size : 1,
        .handle = change->handle,
        .offset = change->offset_in_bo,
        .gpu_writable = change->flags & AMDGPU_VM_PAGE_WRITEABLE,
    };
    /* libdrm's 32-bit window is the first 4 GiB of either half of the address space. */
    bool in_window = (range.address & PM4_ADDRESS_MASK >> 1) >> 32 == 0;
    bool maps = change->operation == AMDGPU_VA_OP_MAP && !(change->flags & AMDGPU_VM_PAGE_PRT);
    /* On Vega and Raven, RADV 26 follows an allocation with a read-only guard page. */
    if (maps && range.gpu_writable)
        last_mapping = change->va_address;

    pthread_mutex_lock(&space->lock);
    address_map_remove(&space->map, range.address, range.size);
    if (maps && (in_window || !range.gpu_writable))
        address_map_insert(&space->map, &range);
    pthread_mutex_unlock(&space->lock);
    space_release(space);
}

static int observe_context(ioctl_function *next, int fd, unsigned long number,
                           union drm_amdgpu_ctx *arguments)
{
    bool allocates = arguments->in.op == AMDGPU_CTX_OP_ALLOC_CTX;
    int result = next(fd, number, arguments);
    if (result == 0 && allocates && creating_on(fd) && creating->context_count < MAX_CONTEXTS)
        creating->contexts[creating->context_count++] = arguments->out.alloc.ctx_id;
    return result;
}

static bool owns_context(const struct winsys_watch *watch, uint32_t context)
{
    for (size_t i = 0; i < watch->context_count; i++) {
        if (watch->contexts[i] == context)
            return true;
    }
    return false;
}

static int observe_job(ioctl_function *next, int fd, unsigned long number,
                       union drm_amdgpu_cs *arguments)
{
    struct winsys_watch *watch;
    pthread_mutex_lock(&watches_lock);
    LL_FOREACH (watches, watch) {
        if (watch->space->fd == fd && owns_context(watch, arguments->in.ctx_id))
            break;
    }
    pthread_mutex_unlock(&watches_lock);

    struct winsys_ib ibs[MAX_IBS];
    size_t count = watch ? cs_request_read_ibs(&arguments->in, ibs, MAX_IBS) : 0;
    if (count == 0 || count > MAX_IBS)
        return next(fd, number, arguments);

    struct ioctl_call request = {
        .next = next,
        .fd = fd,
        .number = number,
        .arguments = arguments,
        .in = arguments->in,
    };
    int result = watch->listener(
        watch->user, &(struct winsys_job){.ibs = ibs, .ib_count = count, .request = &request});
    if (result == 0)
        return 0;
    errno = -result;
    return -1;
}

static int observe_call(ioctl_function *next, int fd, unsigned long number, void *argument)
{
    /* Structures grow, so only the command is matched. Other kernel drivers use the same commands:
     * no pointer in a structure is followed before the file is known. */
    size_t size = _IOC_TYPE(number) == DRM_IOCTL_BASE && argument ? _IOC_SIZE(number) : 0;
    unsigned long command = _IOC_NR(number) - DRM_COMMAND_BASE;

    if (command == DRM_AMDGPU_CS && size == sizeof(union drm_amdgpu_cs))
        return observe_job(next, fd, number, argument);
    if (command == DRM_AMDGPU_CTX && size >= sizeof(union drm_amdgpu_ctx) && creating)
        return observe_context(next, fd, number, argument);
    if (command == USER_QUEUE_COMMAND && size && creating_on(fd))
        creating->user_queues = true;
    if (command == DRM_AMDGPU_GEM_CREATE && size >= sizeof(union drm_amdgpu_gem_create) &&
        allocating) {
        union drm_amdgpu_gem_create *buffer = argument;
        buffer->in.domains = AMDGPU_GEM_DOMAIN_VRAM;
        buffer->in.domain_flags |= AMDGPU_GEM_CREATE_VM_ALWAYS_VALID;
    }

    int result = next(fd, number, argument);
    if (command == DRM_AMDGPU_GEM_VA && size >= offsetof(struct drm_amdgpu_gem_va, map_size) + 8 &&
        result == 0)
        note_mapping(fd, argument);
    return result;
}

/* Holds back signals, as winsys_watch_hold_signals() describes. Only the CS and GEM_VA calls need
 * that, since only they take our locks. Neither waits long in the kernel, so no signal is late. */
static int observe(ioctl_function *next, int fd, unsigned long number, void *argument)
{
    unsigned long command = _IOC_NR(number) - DRM_COMMAND_BASE;
    if (!signal_holds || (command != DRM_AMDGPU_CS && command != DRM_AMDGPU_GEM_VA))
        return observe_call(next, fd, number, argument);

    sigset_t mask;
    thread_hold_exit_signals(&mask);
    int result = observe_call(next, fd, number, argument), call_errno = errno;
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    errno = call_errno;
    return result;
}

void winsys_watch_hold_signals(void)
{
    signal_holds++;
}

void winsys_watch_release_signals(void)
{
    signal_holds--;
}

int winsys_job_send(const struct winsys_job *job, const struct winsys_job_edit *edit,
                    struct winsys_fence *fence)
{
    const struct ioctl_call *request = job->request;
    struct cs_request own = {.arguments.in = request->in};
    if (edit && !cs_request_init(&own, &request->in, edit->ibs, edit->ib_count, edit->waits,
                                 edit->wait_count))
        return -ENOMEM;

    int result;
    do {
        result = request->next(request->fd, request->number, &own.arguments) ? -errno : 0;
    } while (result == -EINTR || result == -EAGAIN);

    if (result == 0) {
        request->arguments->out = own.arguments.out;
        *fence = (struct winsys_fence){
            .ring = job->ibs[job->ib_count - 1].ring,
            .sequence = own.arguments.out.handle,
        };
    }
    cs_request_finish(&own);
    return result;
}

/* Watches */

static void before_fork(void)
{
    pthread_mutex_lock(&watches_lock);
}

static void after_fork_in_parent(void)
{
    pthread_mutex_unlock(&watches_lock);
}

/* The parent's devices are not the child's to watch. */
static void after_fork_in_child(void)
{
    watches = NULL;
    spaces = NULL;
    pthread_mutex_unlock(&watches_lock);
}

static void handle_forks(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

int winsys_watch_create(struct winsys_watch **watch, struct winsys_refusal *refusal)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, handle_forks);

    *watch = creating = calloc(1, sizeof(**watch));
    if (!*watch)
        return refuse(refusal, WINSYS_OUT_OF_MEMORY, -ENOMEM, NULL);
    ioctl_hook_install(observe);
    return 0;
}

int winsys_watch_attach(struct winsys_watch *watch, struct winsys_device **device,
                        struct winsys_refusal *refusal)
{
    creating = NULL;
    if (watch->user_queues)
        return refuse(refusal, WINSYS_USER_QUEUES, -ENOTSUP, NULL);
    if (watch->context_count == 0)
        return refuse(refusal, WINSYS_DRIVER_NOT_SEEN, -ENOTSUP, NULL);

    int result = winsys_device_create(watch->space->fd, &watch->device, refusal);
    if (result)
        return result;
    if (watch->device->file.number != watch->space->fd)
        return refuse(refusal, WINSYS_PRIVATE_LIBDRM, -ENOTSUP, NULL);
    *device = watch->device;
    return 0;
}

void winsys_watch_listen(struct winsys_watch *watch, winsys_listener *listener, void *user)
{
    pthread_mutex_lock(&watches_lock);
    if (listener)
        LL_PREPEND(watches, watch);
    else if (watches)
        LL_DELETE(watches, watch);
    watch->listener = listener;
    watch->user = user;
    pthread_mutex_unlock(&watches_lock);
}

void winsys_watch_destroy(struct winsys_watch *watch)
{
    if (creating == watch)
        creating = NULL;
    if (watch->space)
        space_release(watch->space);
    if (watch->device)
        winsys_device_destroy(watch->device);
    free(watch);
}

/* The driver's memory */

void winsys_watch_begin_allocation(void)
{
    allocating = true;
}

uint64_t winsys_watch_end_allocation(void)
{
    allocating = false;
    return last_mapping;
}

bool winsys_watch_find(struct winsys_watch *watch, uint64_t address, struct winsys_mapping *mapping)
{
    address &= PM4_ADDRESS_MASK;
    pthread_mutex_lock(&watch->space->lock);
    const struct address_range *range = address_map_find(&watch->space->map, address);
    if (range) {
        *mapping = (struct winsys_mapping){
            .address = range->address,
            .size = range->size,
            .offset = range->offset,
            .handle = range->handle,
            .gpu_writable = range->gpu_writable,
        };
    }
    pthread_mutex_unlock(&watch->space->lock);
    return range;
}

size_t winsys_watch_read(struct winsys_watch *watch, uint64_t address, void *to, size_t size)
{
    struct space *space = watch->space;
    address &= PM4_ADDRESS_MASK;

    pthread_mutex_lock(&space->lock);
    struct address_range *range = address_map_find(&space->map, address);
    const char *view = range ? address_map_view(&space->map, range, space->fd) : NULL;
    if (view) {
        uint64_t offset = address - range->address;
        if (size > range->size - offset)
            size = (size_t)(range->size - offset);
        copy_from_uncached(to, view + offset, size);
    }
    pthread_mutex_unlock(&space->lock);
    return view ? size : 0;
}

void winsys_watch_trim(struct winsys_watch *watch)
{
    pthread_mutex_lock(&watch->space->lock);
    address_map_drop_views(&watch->space->map);
    pthread_mutex_unlock(&watch->space->lock);
}
