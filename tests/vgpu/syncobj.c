/* SPDX-License-Identifier: MIT */
#include "syncobj.h"

#include "kernel.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>
#include <uthash.h>
#include <utlist.h>

#define WAIT_FOR_SUBMIT_NS UINT64_C(5000000000)

struct point {
    uint64_t value;
    struct fence fence; /* Covers the earlier points too. */
    struct point *prev, *next;
};

struct syncobj {
    uint32_t handle;
    struct point *points; /* Ascending. */
    UT_hash_handle hh;
};

static struct syncobj *syncobjs;
static const struct fence signalled;

static struct syncobj *find(uint32_t handle)
{
    struct syncobj *syncobj;
    HASH_FIND(hh, syncobjs, &handle, sizeof(handle), syncobj);
    return syncobj;
}

bool syncobj_exists(uint32_t handle)
{
    return find(handle);
}

static void drop_first_point(struct syncobj *syncobj)
{
    struct point *point = syncobj->points;
    DL_DELETE(syncobj->points, point);
    free(point);
}

static int reset(uint32_t handle)
{
    struct syncobj *syncobj = find(handle);
    while (syncobj && syncobj->points)
        drop_first_point(syncobj);
    return syncobj ? 0 : -ENOENT;
}

int syncobj_set_fence(uint32_t handle, uint64_t value, const struct fence *fence)
{
    struct syncobj *syncobj = find(handle);
    if (!syncobj)
        return -ENOENT;
    if (!value)
        reset(handle);

    struct point *point = allocate(1, sizeof(*point));
    *point = (struct point){value, *fence};
    if (syncobj->points) {
        const struct point *last = syncobj->points->prev;
        fence_merge(&point->fence, &last->fence);
        point->value = value > last->value ? value : last->value;
    }
    DL_APPEND(syncobj->points, point);
    while (syncobj->points->next && fence_is_signalled(&syncobj->points->next->fence))
        drop_first_point(syncobj);
    kernel_wake();
    return 0;
}

static int look_up_fence(uint32_t handle, uint64_t value, struct fence *fence)
{
    const struct syncobj *syncobj = find(handle);
    if (!syncobj)
        return -ENOENT;
    const struct point *point = syncobj->points;
    if (point && !value)
        point = point->prev;
    while (point && point->value < value)
        point = point->next;
    if (!point)
        return -EINVAL;
    *fence = point->fence;
    return 0;
}

int syncobj_find_fence(uint32_t handle, uint64_t point, uint32_t flags, struct fence *fence)
{
    uint64_t deadline_ns = now_ns() + WAIT_FOR_SUBMIT_NS;
    int result;
    while ((result = look_up_fence(handle, point, fence)) == -EINVAL &&
           flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT) {
        if (!kernel_sleep(deadline_ns))
            return -ETIME;
    }
    return result;
}

static int create(struct drm_syncobj_create *request)
{
    static uint32_t count;
    struct syncobj *syncobj = allocate(1, sizeof(*syncobj));
    request->handle = syncobj->handle = ++count;
    HASH_ADD(hh, syncobjs, handle, sizeof(syncobj->handle), syncobj);
    if (request->flags & DRM_SYNCOBJ_CREATE_SIGNALED)
        return syncobj_set_fence(syncobj->handle, 0, &signalled);
    return 0;
}

static int destroy(const struct drm_syncobj_destroy *request)
{
    struct syncobj *syncobj = find(request->handle);
    if (!syncobj)
        return -EINVAL;
    reset(request->handle);
    HASH_DEL(syncobjs, syncobj);
    free(syncobj);
    return 0;
}

/* A wait keeps the fence that it first saw, whatever later happens to the object. */
struct awaited {
    bool available;
    struct fence fence;
};

/* 0 when the wait is over, -ETIME while it is not. */
static int poll_objects(struct drm_syncobj_timeline_wait *request, struct awaited *awaited)
{
    const uint32_t *handles = user_pointer(request->handles);
    const uint64_t *points = user_pointer(request->points);
    bool needs_signal = !(request->flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_AVAILABLE);
    bool may_be_empty = !needs_signal || request->flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT;

    uint32_t done = 0;
    for (uint32_t i = 0; i < request->count_handles; i++) {
        if (!awaited[i].available) {
            int result = look_up_fence(handles[i], points ? points[i] : 0, &awaited[i].fence);
            if (result && (result != -EINVAL || !may_be_empty))
                return result;
            awaited[i].available = !result;
        }
        if (awaited[i].available && (!needs_signal || fence_is_signalled(&awaited[i].fence)) &&
            !done++)
            request->first_signaled = i;
    }
    bool needs_all = request->flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL;
    return done >= (needs_all ? request->count_handles : 1) ? 0 : -ETIME;
}

static int wait_timeline(struct drm_syncobj_timeline_wait *request)
{
    struct awaited *awaited = allocate(request->count_handles, sizeof(*awaited));
    uint64_t deadline_ns = request->timeout_nsec > 0 ? (uint64_t)request->timeout_nsec : 0;
    int result;
    while ((result = poll_objects(request, awaited)) == -ETIME && kernel_sleep(deadline_ns))
        continue;
    free(awaited);
    return result;
}

static int wait_binary(struct drm_syncobj_wait *request)
{
    struct drm_syncobj_timeline_wait general = {
        .handles = request->handles,
        .timeout_nsec = request->timeout_nsec,
        .count_handles = request->count_handles,
        .flags = request->flags,
    };
    int result = wait_timeline(&general);
    request->first_signaled = general.first_signaled;
    return result;
}

static int query(uint32_t handle, uint32_t flags, uint64_t *value)
{
    const struct syncobj *syncobj = find(handle);
    if (!syncobj)
        return -ENOENT;
    *value = 0;
    for (const struct point *point = syncobj->points; point; point = point->next) {
        if (flags & DRM_SYNCOBJ_QUERY_FLAGS_LAST_SUBMITTED || fence_is_signalled(&point->fence))
            *value = point->value;
    }
    return 0;
}

static int change_binaries(unsigned number, const struct drm_syncobj_array *request)
{
    const uint32_t *handles = user_pointer(request->handles);
    int result = 0;
    for (uint32_t i = 0; !result && i < request->count_handles; i++) {
        result = number == _IOC_NR(DRM_IOCTL_SYNCOBJ_RESET)
                     ? reset(handles[i])
                     : syncobj_set_fence(handles[i], 0, &signalled);
    }
    return result;
}

static int visit_timelines(unsigned number, const struct drm_syncobj_timeline_array *request)
{
    const uint32_t *handles = user_pointer(request->handles);
    uint64_t *points = user_pointer(request->points);
    int result = 0;
    for (uint32_t i = 0; !result && i < request->count_handles; i++) {
        result = number == _IOC_NR(DRM_IOCTL_SYNCOBJ_QUERY)
                     ? query(handles[i], request->flags, &points[i])
                     : syncobj_set_fence(handles[i], points ? points[i] : 0, &signalled);
    }
    return result;
}

static int transfer(const struct drm_syncobj_transfer *request)
{
    struct fence fence;
    int result =
        syncobj_find_fence(request->src_handle, request->src_point, request->flags, &fence);
    return result ? result : syncobj_set_fence(request->dst_handle, request->dst_point, &fence);
}

/* A sync file is a file that holds a struct fence. Polling it does not wait. */
static int write_sync_file(const struct fence *fence, int *fd)
{
    *fd = memfd_create("vgpu-sync", MFD_CLOEXEC);
    return *fd < 0 || write(*fd, fence, sizeof(*fence)) < 0 ? -errno : 0;
}

static bool read_sync_file(int fd, struct fence *fence)
{
    return pread(fd, fence, sizeof(*fence), 0) == sizeof(*fence);
}

static int export_fence(struct drm_syncobj_handle *request)
{
    if (!(request->flags & DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE))
        return -ENOTTY;
    struct fence fence;
    int result = look_up_fence(request->handle, 0, &fence);
    return result ? result : write_sync_file(&fence, &request->fd);
}

static int import_fence(const struct drm_syncobj_handle *request)
{
    if (!(request->flags & DRM_SYNCOBJ_FD_TO_HANDLE_FLAGS_IMPORT_SYNC_FILE))
        return -ENOTTY;
    struct fence fence;
    if (!read_sync_file(request->fd, &fence))
        return -EINVAL;
    return syncobj_set_fence(request->handle, 0, &fence);
}

int sync_file_merge_ioctl(int fd, struct sync_merge_data *request)
{
    struct fence first, second;
    if (!read_sync_file(fd, &first) || !read_sync_file(request->fd2, &second))
        return -ENOENT;
    fence_merge(&first, &second);
    return write_sync_file(&first, &request->fence);
}

int syncobj_ioctl(unsigned number, void *argument)
{
    switch (number) {
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_CREATE):
        return create(argument);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_DESTROY):
        return destroy(argument);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_WAIT):
        return wait_binary(argument);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT):
        return wait_timeline(argument);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_RESET):
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_SIGNAL):
        return change_binaries(number, argument);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_QUERY):
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_TIMELINE_SIGNAL):
        return visit_timelines(number, argument);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_TRANSFER):
        return transfer(argument);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD):
        return export_fence(argument);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE):
        return import_fence(argument);
    default:
        return -ENOTTY;
    }
}
