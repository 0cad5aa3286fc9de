/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>
#include <utlist.h>

#include "internal.h"
#include "util/io.h"

/* Linux 5.18 brought the stable pstate. */
#define MIN_DRM_MINOR 45

/* For the list and its reference counts. No lock is taken under it. */
static pthread_mutex_t devices_lock = PTHREAD_MUTEX_INITIALIZER;
static struct winsys_device *devices;

int context_call(const struct winsys_device *device, uint32_t operation, uint32_t context,
                 uint32_t flags)
{
    union drm_amdgpu_ctx arguments = {.in = {.op = operation, .ctx_id = context, .flags = flags}};
    int result =
        drmCommandWriteRead(device_fd(device), DRM_AMDGPU_CTX, &arguments, sizeof(arguments));
    if (result < 0)
        return result;
    if (operation == AMDGPU_CTX_OP_ALLOC_CTX)
        return (int)arguments.out.alloc.ctx_id;
    return (int)(arguments.out.pstate.flags & AMDGPU_CTX_STABLE_PSTATE_FLAGS_MASK);
}

int refuse(struct winsys_refusal *refusal, enum winsys_reason reason, int code, const char *name)
{
    refusal->reason = reason;
    refusal->code = code;
    snprintf(refusal->name, sizeof(refusal->name), "%s", name ? name : "");
    return code;
}

static bool find_node(const struct winsys_device *device, dev_t *node)
{
    struct stat status;
    if (fstat(device_fd(device), &status) != 0 || !S_ISCHR(status.st_mode))
        return false;
    *node = status.st_rdev;
    return true;
}

bool device_sysfs_path(const struct winsys_device *device, const char *name, char *path,
                       size_t size)
{
    dev_t node;
    return find_node(device, &node) && snprintf(path, size, "/sys/dev/char/%u:%u/device/%s",
                                                major(node), minor(node), name) < (int)size;
}

struct winsys_node winsys_device_node(const struct winsys_device *device)
{
    struct winsys_node node = {""};
    drmDevice *gpu;
    if (drmGetDevice2(device_fd(device), 0, &gpu) != 0)
        return node;
    if (gpu->available_nodes & 1 << DRM_NODE_RENDER)
        snprintf(node.path, sizeof(node.path), "%s", gpu->nodes[DRM_NODE_RENDER]);
    drmFreeDevice(&gpu);
    return node;
}

int winsys_device_fd(const struct winsys_device *device)
{
    return device_fd(device);
}

static int check_kernel(int fd, struct winsys_refusal *refusal)
{
    drmVersion *version = drmGetVersion(fd);
    if (!version)
        return refuse(refusal, WINSYS_NOT_DRM, -ENODEV, NULL);

    int result = 0;
    refusal->numbers[0] = (uint32_t)version->version_major;
    refusal->numbers[1] = (uint32_t)version->version_minor;
    if (strcmp(version->name, "amdgpu") != 0)
        result = refuse(refusal, WINSYS_NOT_AMDGPU, -ENOTSUP, version->name);
    else if (version->version_major != 3 || version->version_minor < MIN_DRM_MINOR)
        result = refuse(refusal, WINSYS_OLD_KERNEL, -ENOTSUP, NULL);
    drmFreeVersion(version);
    return result;
}

static struct winsys_device *new_device(int fd)
{
    struct winsys_device *device = calloc(1, sizeof(*device));
    if (device) {
        device->file = descriptor_of(fd);
        pthread_mutex_init(&device->lock, NULL);
    }
    return device;
}

int winsys_device_create(int fd, struct winsys_device **device, struct winsys_refusal *refusal)
{
    int result = check_kernel(fd, refusal);
    if (result)
        return result;

    uint32_t major, minor;
    amdgpu_device_handle handle;
    result = amdgpu_device_initialize(fd, &major, &minor, &handle);
    if (result)
        return refuse(refusal, WINSYS_LIBDRM_FAILED, result, NULL);

    pthread_mutex_lock(&devices_lock);
    struct winsys_device *found;
    LL_SEARCH_SCALAR(devices, found, handle, handle);
    if (!found && (found = new_device(amdgpu_device_get_fd(handle)))) {
        found->handle = handle;
        found->drm_minor = minor;
        LL_PREPEND(devices, found);
    }
    if (found)
        found->references++;
    pthread_mutex_unlock(&devices_lock);

    if (!found) {
        amdgpu_device_deinitialize(handle);
        return refuse(refusal, WINSYS_OUT_OF_MEMORY, -ENOMEM, NULL);
    }
    *device = found;
    return 0;
}

int winsys_device_open(const char *path, struct winsys_device **device,
                       struct winsys_refusal *refusal)
{
    /* libdrm keeps a duplicate, which must not get the number of a closed stdout or stderr. */
    struct low_descriptors low;
    descriptors_hold_low(&low);
    struct descriptor node;
    int result = descriptor_open(&node, path, O_RDWR);
    if (result)
        refuse(refusal, WINSYS_CANNOT_OPEN, result, path);
    else
        result = winsys_device_create(node.number, device, refusal);
    descriptor_close(&node);
    descriptors_release_low(&low);
    return result;
}

struct winsys_held_state winsys_device_holds(struct winsys_device *device)
{
    pthread_mutex_lock(&device->lock);
    struct winsys_held_state holds = {.pstate_context = device->pstate_context,
                                      .user_level = device->user_level};
    pthread_mutex_unlock(&device->lock);
    return holds;
}

struct winsys_device *winsys_device_adopt(int fd, const struct winsys_held_state *holds)
{
    struct winsys_device *device = new_device(fd);
    if (device) {
        device->pstate_context = holds->pstate_context;
        device->user_level = holds->user_level;
        device->pstate_holds = device->tracer_holds = 1;
    }
    return device;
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
        keepalive_stop(&device->keepalive); /* It still runs if a trace could not be stopped. */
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

/* AMDGPU_INFO_SENSOR_PEAK_PSTATE_GFX_*, from Linux 6.3, which older headers lack. */
#define SENSOR_PEAK_SCLK 0xa
#define SENSOR_PEAK_MCLK 0xb

struct winsys_clocks winsys_device_clocks(const struct winsys_device *device,
                                          const struct chip *chip, enum pstate pstate)
{
    /* These two are averages that lag behind a change. But the min_* levels fix only one clock,
     * and no sensor tells at what. */
    unsigned shader = AMDGPU_INFO_SENSOR_GFX_SCLK, memory = AMDGPU_INFO_SENSOR_GFX_MCLK;
    if (pstate == PSTATE_PEAK) {
        shader = SENSOR_PEAK_SCLK;
        memory = SENSOR_PEAK_MCLK;
    } else if (pstate == PSTATE_STANDARD) {
        shader = AMDGPU_INFO_SENSOR_STABLE_PSTATE_GFX_SCLK;
        memory = AMDGPU_INFO_SENSOR_STABLE_PSTATE_GFX_MCLK;
    }
    struct winsys_clocks clocks = {
        .shader_mhz = read_sensor(device, shader, chip->max_shader_clock_mhz),
        .memory_mhz = read_sensor(device, memory, chip->max_memory_clock_mhz),
    };
    if (pstate == PSTATE_MIN_SCLK && chip->min_shader_clock_mhz)
        clocks.shader_mhz = chip->min_shader_clock_mhz;
    if (pstate == PSTATE_MIN_MCLK && chip->min_memory_clock_mhz)
        clocks.memory_mhz = chip->min_memory_clock_mhz;
    return clocks;
}

/* The kernel lets GTT promise more than the system has. */
static uint64_t available_system_bytes(void)
{
    char text[512];
    const char *key = "MemAvailable:";
    const char *line =
        read_text_file("/proc/meminfo", text, sizeof(text)) == 0 ? strstr(text, key) : NULL;
    return line ? (uint64_t)strtoull(line + strlen(key), NULL, 10) * 1024 : UINT64_MAX;
}

static uint64_t free_in_heap(const struct drm_amdgpu_heap_info *heap)
{
    return heap->usable_heap_size - MIN(heap->heap_usage, heap->usable_heap_size);
}

uint64_t winsys_device_free_bytes(const struct winsys_device *device, const struct chip *chip)
{
    struct drm_amdgpu_memory_info memory = {0};
    if (amdgpu_query_info(device->handle, AMDGPU_INFO_MEMORY, sizeof(memory), &memory))
        return 0;
    /* A trace in VRAM ends up in system memory too. */
    uint64_t system_bytes = available_system_bytes();
    uint64_t bytes = MIN(free_in_heap(&memory.gtt), system_bytes);
    return chip->discrete ? MIN(bytes, free_in_heap(&memory.vram)) : bytes;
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
