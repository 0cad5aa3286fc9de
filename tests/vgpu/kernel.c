/* SPDX-License-Identifier: MIT */
#include "kernel.h"

#include "chip.h"
#include "context.h"
#include "job.h"
#include "log.h"
#include "memory.h"
#include "options.h"
#include "processor.h"
#include "submit.h"
#include "survivor.h"
#include "syncobj.h"
#include "tracer.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sync_file.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The longest that a sleeping call keeps a signal waiting. */
#define SIGNAL_DELAY_NS 50000000

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pid_t user; /* The process that opened the GPU, if any. */
static unsigned calls_under_way;
static uint64_t last_use_ns;

/* A real kernel runs no signal handler in the middle of a call, and a handler may call exit(). So
 * the program's threads hold their signals back with the lock. */
static _Thread_local bool is_ring_thread;
static _Thread_local sigset_t program_mask;

void kernel_enter_ring_thread(void)
{
    is_ring_thread = true;
}

void kernel_lock(void)
{
    if (!is_ring_thread) {
        sigset_t all;
        sigfillset(&all);
        sigdelset(&all, SIGSEGV);
        pthread_sigmask(SIG_BLOCK, &all, &program_mask);
    }
    pthread_mutex_lock(&lock);
}

void kernel_unlock(void)
{
    pthread_mutex_unlock(&lock);
    if (!is_ring_thread)
        pthread_sigmask(SIG_SETMASK, &program_mask, NULL);
}

void kernel_note_use(void)
{
    last_use_ns = now_ns();
}

bool kernel_sleep(uint64_t deadline_ns)
{
    uint64_t now = now_ns();
    if (now >= deadline_ns)
        return false;

    /* ThreadSanitizer does not know pthread_cond_clockwait. */
    struct timespec wall;
    clock_gettime(CLOCK_REALTIME, &wall);
    struct timespec step =
        to_timespec((uint64_t)wall.tv_nsec +
                    smaller(deadline_ns - now, is_ring_thread ? 1 << 30 : SIGNAL_DELAY_NS));
    step.tv_sec += wall.tv_sec;
    pthread_cond_timedwait(&changed, &lock, &step);

    sigset_t pending;
    if (!is_ring_thread && sigpending(&pending) == 0 && !sigisemptyset(&pending)) {
        kernel_unlock();
        kernel_lock();
    }
    return true;
}

void kernel_wake(void)
{
    pthread_cond_broadcast(&changed);
}

static void start(ioctl_function *shim, int fd)
{
    user = getpid();
    options_read();
    log_open();
    memory_start(survivor_start(fd));
    context_start();
    pthread_atfork(kernel_lock, kernel_unlock, kernel_unlock);
    if (survivor_has_taken_over()) {
        log_record("takeover", "'tracing':%d", tracer_is_on());
        chip = survivor->chip;
        tracer_take_over();
        return;
    }

    /* The shim writes its own, larger version of the structure, whatever size is asked for. */
    union {
        struct drm_amdgpu_info_device device;
        char room[4096];
    } answer = {0};
    struct drm_amdgpu_info query = {(uintptr_t)&answer, sizeof(answer), AMDGPU_INFO_DEV_INFO};
    shim(fd, DRM_IOCTL_AMDGPU_INFO, &query);
    chip_alter(&answer.device);
    chip_identify(&answer.device);
    survivor->chip = chip;
}

/* The kernel lets queued jobs run when a process ends, and never stops a trace. */
__attribute__((destructor)) static void finish(void)
{
    /* Of several that take over, only the one that sends a job answers for the trace. */
    if (user != getpid() || (survivor_has_taken_over() && !job_last_serial()))
        return;
    kernel_lock();
    job_drain();
    if (tracer_is_on())
        violation("the process ended with the trace on");
    log_record("exit", "'pstate':%u,'vmid':%d", context_pstate(), context_has_vmid());
    kernel_unlock();
}

/* There is one address space, so one open file may use it at a time. The file is marked with
 * F_SETSIG, which all its duplicates share. False if the descriptor is not open. */
static bool check_file(int fd)
{
    long mark = syscall(SYS_fcntl, fd, F_GETSIG);
    if (mark < 0 || mark == SIGURG)
        return mark >= 0;
    if (context_any_exists())
        violation("a second open file of the GPU is in use, which has another address space");
    syscall(SYS_fcntl, fd, F_SETSIG, SIGURG);
    return true;
}

static int ask_shim(ioctl_function *shim, int fd, unsigned long request, void *argument)
{
    return shim(fd, request, argument) ? -EINVAL : 0;
}

/* 0 for a sensor that the kernel lacks. The peak's came with version 3.51. */
static uint32_t read_sensor(uint32_t type)
{
    enum {
        SENSOR_PEAK_SCLK = 0xa,
        SENSOR_PEAK_MCLK = 0xb,
    };
    switch (type) {
    case AMDGPU_INFO_SENSOR_GFX_SCLK: /* An average, which still shows the idle GPU's clock. */
        return chip_shader_mhz(AMDGPU_CTX_STABLE_PSTATE_NONE);
    case AMDGPU_INFO_SENSOR_GFX_MCLK:
        return chip.memory_mhz / 4;
    case AMDGPU_INFO_SENSOR_STABLE_PSTATE_GFX_SCLK:
        return chip_shader_mhz(AMDGPU_CTX_STABLE_PSTATE_STANDARD);
    case AMDGPU_INFO_SENSOR_STABLE_PSTATE_GFX_MCLK:
        return chip.memory_mhz * 3 / 4;
    case SENSOR_PEAK_SCLK:
        return options.drm_minor < 51 ? 0 : chip.shader_mhz;
    case SENSOR_PEAK_MCLK:
        return options.drm_minor < 51 ? 0 : chip.memory_mhz;
    default:
        return 0;
    }
}

static void describe_use(struct drm_amdgpu_heap_info *heap, uint32_t domain)
{
    uint64_t free_bytes = smaller(options.free_bytes, heap->usable_heap_size);
    heap->heap_usage = heap->usable_heap_size - free_bytes + memory_in_use(domain);
}

static int info_ioctl(ioctl_function *shim, int fd, const struct drm_amdgpu_info *query)
{
    union {
        struct drm_amdgpu_info_device device;
        struct drm_amdgpu_info_hw_ip ip;
        uint64_t timestamp;
        uint32_t mhz;
        struct drm_amdgpu_memory_info memory;
        char room[4096];
    } answer;
    memset(&answer, 0, sizeof(answer));

    if (query->query == AMDGPU_INFO_TIMESTAMP) {
        answer.timestamp = chip_timestamp(now_ns());
        static bool was_read;
        if (!was_read && options.preempt_ms)
            usleep((useconds_t)(1000 * options.preempt_ms));
        was_read = true;
    } else if (query->query == AMDGPU_INFO_SENSOR) {
        if (!(answer.mhz = read_sensor(query->sensor_info.type)))
            return -EINVAL;
    } else {
        struct drm_amdgpu_info roomy = *query;
        roomy.return_pointer = (uintptr_t)&answer;
        if (ask_shim(shim, fd, DRM_IOCTL_AMDGPU_INFO, &roomy))
            return -EINVAL;
        if (query->query == AMDGPU_INFO_MEMORY) {
            describe_use(&answer.memory.vram, AMDGPU_GEM_DOMAIN_VRAM);
            describe_use(&answer.memory.gtt, AMDGPU_GEM_DOMAIN_GTT);
        }
        if (query->query == AMDGPU_INFO_HW_IP_INFO)
            chip_alter_ip(query->query_hw_ip.type, &answer.ip);
        if (query->query == AMDGPU_INFO_DEV_INFO)
            chip_alter(&answer.device);
        if (query->query == AMDGPU_INFO_DEV_INFO && options.revision && context_any_exists())
            answer.device.external_rev = (uint32_t)options.revision;
    }
    memcpy(user_pointer(query->return_pointer), &answer,
           (size_t)smaller(query->return_size, sizeof(answer)));
    return 0;
}

static int serve(ioctl_function *shim, int fd, unsigned long request, void *argument)
{
    if (request == SYNC_IOC_MERGE)
        return sync_file_merge_ioctl(fd, argument);
    /* Mesa's shim itself tries a DRM ioctl on every descriptor that is duplicated. */
    struct stat status;
    if (!user && !survivor_carries_state(fd) && (fstat(fd, &status) || !S_ISCHR(status.st_mode)))
        return -ENOTTY;
    if (!user)
        start(shim, fd);

    /* Structures grow, so only the number identifies a request. */
    switch (_IOC_NR(request)) {
    case _IOC_NR(DRM_IOCTL_VERSION): {
        int result = ask_shim(shim, fd, request, argument);
        ((struct drm_version *)argument)->version_minor = (int)options.drm_minor;
        return result;
    }
    case _IOC_NR(DRM_IOCTL_GET_CAP):
        if (((struct drm_get_cap *)argument)->capability == DRM_CAP_ADDFB2_MODIFIERS)
            return -EOPNOTSUPP;
        return ask_shim(shim, fd, request, argument);
    case _IOC_NR(DRM_IOCTL_AMDGPU_GEM_METADATA):
    case _IOC_NR(DRM_IOCTL_AMDGPU_GEM_OP):
        return 0;
    case _IOC_NR(DRM_IOCTL_AMDGPU_INFO):
        return info_ioctl(shim, fd, argument);
    default:
        break;
    }

    unsigned space = survivor_has_taken_over() && !survivor_is_inherited(fd);
    if (!survivor_has_taken_over() && !check_file(fd))
        return -EBADF;
    switch (_IOC_NR(request)) {
    case _IOC_NR(DRM_IOCTL_AMDGPU_GEM_CREATE):
        return memory_create_ioctl(argument);
    case _IOC_NR(DRM_IOCTL_AMDGPU_GEM_USERPTR):
        return memory_userptr_ioctl(argument);
    case _IOC_NR(DRM_IOCTL_AMDGPU_GEM_MMAP):
        return memory_offset_ioctl(argument);
    case _IOC_NR(DRM_IOCTL_AMDGPU_GEM_VA):
        return memory_va_ioctl(argument, space);
    case _IOC_NR(DRM_IOCTL_GEM_CLOSE):
        return memory_close_ioctl(argument);
    case _IOC_NR(DRM_IOCTL_AMDGPU_CTX):
        return context_ioctl(argument);
    case _IOC_NR(DRM_IOCTL_AMDGPU_VM):
        if (space)
            return -EINVAL;
        survivor_attach(fd);
        return context_vmid_ioctl(argument);
    case _IOC_NR(DRM_IOCTL_AMDGPU_CS):
        return submit_ioctl(argument, space);
    case _IOC_NR(DRM_IOCTL_AMDGPU_WAIT_CS):
        return submit_wait_ioctl(argument);
    default: {
        int result = syncobj_ioctl(_IOC_NR(request), argument);
        if (result == -ENOTTY)
            fprintf(stderr, "vgpu: ioctl %#lx is not modelled\n", request);
        return result;
    }
    }
}

/* An open file, the pstate and the VMID do not keep a GPU awake (amdgpu_pmops_runtime_suspend). */
static void wake_up(void)
{
    bool is_idle = calls_under_way++ == 0 && last_use_ns && job_oldest_serial() > job_last_serial();
    if (options.suspend_ms && is_idle && now_ns() - last_use_ns > options.suspend_ms * 1000000) {
        log_record("suspend", "'tracing':%d", tracer_is_on());
        kernel_unlock();
        processor_reset();
        kernel_lock();
    }
}

int kernel_serve(ioctl_function *shim, int fd, unsigned long request, void *argument)
{
    kernel_lock();
    wake_up();
    int result = serve(shim, fd, request, argument);
    calls_under_way--;
    kernel_note_use();
    kernel_unlock();
    memory_reclaim();
    return result;
}
