/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utlist.h>

#include "internal.h"

/* Linux 5.18 brought the stable pstate. */
#define MIN_DRM_MINOR 45

static pthread_mutex_t devices_lock = PTHREAD_MUTEX_INITIALIZER;
static struct winsys_device *devices;

int context_call(const struct winsys_device *device, uint32_t operation, uint32_t context,
                 uint32_t flags)
{
    union drm_amdgpu_ctx arguments = {.in = {.op = operation, .ctx_id = context, .flags = flags}};
    int result = drmCommandWriteRead(device->fd, DRM_AMDGPU_CTX, &arguments, sizeof(arguments));
    if (result < 0)
        return result;
    if (operation == AMDGPU_CTX_OP_ALLOC_CTX)
        return (int)arguments.out.alloc.ctx_id;
    return (int)(arguments.out.pstate.flags & AMDGPU_CTX_STABLE_PSTATE_FLAGS_MASK);
}

static int check_kernel(int fd, struct error *error)
{
    drmVersion *version = drmGetVersion(fd);
    if (!version)
        return error_set(error, -ENODEV, "the GPU's device file does not answer as a DRM device");

    int result = 0;
    if (strcmp(version->name, "amdgpu") != 0) {
        result =
            error_set(error, -ENOTSUP, "the GPU's kernel driver is %s, not amdgpu", version->name);
    } else if (version->version_major != 3 || version->version_minor < MIN_DRM_MINOR) {
        result = error_set(error, -ENOTSUP,
                           "the kernel's amdgpu interface is version %d.%d and cannot hold the "
                           "GPU's clocks; use Linux 5.18 or later",
                           version->version_major, version->version_minor);
    }
    drmFreeVersion(version);
    return result;
}

int winsys_device_create(int fd, struct winsys_device **device, struct error *error)
{
    int result = check_kernel(fd, error);
    if (result)
        return result;

    uint32_t major, minor;
    amdgpu_device_handle handle;
    result = amdgpu_device_initialize(fd, &major, &minor, &handle);
    if (result)
        return error_set(error, result, "libdrm cannot use the GPU: %s", strerror(-result));

    pthread_mutex_lock(&devices_lock);
    struct winsys_device *found;
    LL_SEARCH_SCALAR(devices, found, handle, handle);
    if (!found && (found = calloc(1, sizeof(*found)))) {
        found->handle = handle;
        found->fd = amdgpu_device_get_fd(handle);
        pthread_mutex_init(&found->lock, NULL);
        LL_PREPEND(devices, found);
    }
    if (found)
        found->references++;
    pthread_mutex_unlock(&devices_lock);

    if (!found) {
        amdgpu_device_deinitialize(handle);
        return error_set(error, -ENOMEM, "out of memory");
    }
    *device = found;
    return 0;
}

int winsys_device_open(const char *path, struct winsys_device **device, struct error *error)
{
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0) {
        int code = errno;
        return error_set(error, -code, "cannot open %s: %s%s", path, strerror(code),
                         code == EACCES ? "; join the group that owns it (usually render)" : "");
    }
    int result = winsys_device_create(fd, device, error);
    close(fd);
    return result;
}

void winsys_device_destroy(struct winsys_device *device)
{
    amdgpu_device_handle handle = device->handle;

    pthread_mutex_lock(&devices_lock);
    bool last = --device->references == 0;
    if (last)
        LL_DELETE(devices, device);
    pthread_mutex_unlock(&devices_lock);

    if (last) {
        if (device->job_context)
            context_call(device, AMDGPU_CTX_OP_FREE_CTX, device->job_context, 0);
        pthread_mutex_destroy(&device->lock);
        free(device);
    }
    amdgpu_device_deinitialize(handle);
}

static uint32_t read_sensor(const struct winsys_device *device, unsigned sensor, uint32_t otherwise)
{
    uint32_t value = 0;
    amdgpu_query_sensor_info(device->handle, sensor, sizeof(value), &value);
    return value ? value : otherwise;
}

struct winsys_clocks winsys_device_clocks(const struct winsys_device *device,
                                          const struct chip *chip)
{
    return (struct winsys_clocks){
        .shader_mhz = read_sensor(device, AMDGPU_INFO_SENSOR_GFX_SCLK, chip->max_shader_clock_mhz),
        .memory_mhz = read_sensor(device, AMDGPU_INFO_SENSOR_GFX_MCLK, chip->max_memory_clock_mhz),
    };
}

int winsys_device_timestamp(const struct winsys_device *device, uint64_t *ticks)
{
    return amdgpu_query_info(device->handle, AMDGPU_INFO_TIMESTAMP, sizeof(*ticks), ticks);
}

uint32_t winsys_device_shader_window(const struct winsys_device *device)
{
    uint32_t high = 0;
    amdgpu_query_sw_info(device->handle, amdgpu_sw_info_address32_hi, &high);
    return high;
}
