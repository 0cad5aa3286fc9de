/* SPDX-License-Identifier: MIT */
#include "tracer/explain.h"

#include <errno.h>
#include <string.h>

#include "tracer/gpu_trace.h"

static int explain_pstate(const struct winsys_refusal *refusal, struct error *error)
{
    const char *cause = refusal->reason == WINSYS_PSTATE_IGNORED
                            ? "the kernel accepted the request but changed nothing"
                        : refusal->code == -EBUSY ? "another program controls them"
                                                  : strerror(-refusal->code);
    return error_set(error, refusal->code,
                     "cannot hold the GPU's clocks at the %s level (%s); as root, write profile_%s "
                     "to /sys/class/drm/card*/device/power_dpm_force_performance_level",
                     refusal->name, cause, refusal->name);
}

int explain_refusal(const struct winsys_refusal *refusal, struct error *error)
{
    const int code = refusal->code;
    const char *name = refusal->name;
    const uint32_t *numbers = refusal->numbers;

    switch (refusal->reason) {
    case WINSYS_OUT_OF_MEMORY:
        break;
    case WINSYS_CANNOT_OPEN:
        return error_set(error, code, "cannot open %s: %s%s", name, strerror(-code),
                         code == -EACCES ? "; join the group that owns it (usually render)" : "");
    case WINSYS_NOT_DRM:
        return error_set(error, code, "the GPU's device file does not answer as a DRM device");
    case WINSYS_NOT_AMDGPU:
        return error_set(error, code, "the GPU's kernel driver is %s, not amdgpu", name);
    case WINSYS_OLD_KERNEL:
        return error_set(error, code,
                         "the kernel's amdgpu interface is version %u.%u and cannot hold the "
                         "GPU's clocks; use Linux 5.18 or later",
                         numbers[0], numbers[1]);
    case WINSYS_LIBDRM_FAILED:
        return error_set(error, code, "libdrm cannot use the GPU: %s", strerror(-code));
    case WINSYS_NO_CHIP_INFO:
        return error_set(error, code, "the kernel does not describe the GPU");
    case WINSYS_OLD_CHIP:
        return error_set(
            error, code,
            "the GPU is older than GFX8 (Radeon R9 285), the first that can be traced");
    case WINSYS_UNKNOWN_CHIP:
        return error_set(error, code,
                         "this version does not know the GPU (family %u, revision %u) and will not "
                         "guess its trace registers; try a newer sqtt-capture",
                         numbers[0], numbers[1]);
    case WINSYS_ODD_ENGINES:
        return error_set(error, code,
                         "the kernel reports %u shader engines of %u arrays for %s, which cannot "
                         "be traced; please report this",
                         numbers[0], numbers[1], name);
    case WINSYS_ISOLATION:
        return error_set(error, code,
                         "the kernel's process isolation is on, under which a trace could write to "
                         "other processes' memory; boot with amdgpu.enforce_isolation=0, or use "
                         "Linux 6.16 or later");
    case WINSYS_USER_QUEUES:
        return error_set(error, code,
                         "the driver uses user-mode queues, whose jobs bypass the kernel; unset "
                         "AMD_USERQ");
    case WINSYS_DRIVER_NOT_SEEN:
        return error_set(
            error, code,
            "the driver was not seen to talk to the amdgpu kernel driver; in a virtual "
            "machine with virtio-gpu, run the program on the host, else make sure that "
            "RADV's library is called libvulkan_radeon.so");
    case WINSYS_PRIVATE_LIBDRM:
        return error_set(error, code,
                         "the driver has a libdrm of its own, so GPU addresses cannot be shared "
                         "with it; use a RADV that is linked to the system's libdrm");
    case WINSYS_PSTATE_REFUSED:
    case WINSYS_PSTATE_IGNORED:
        return explain_pstate(refusal, error);
    case WINSYS_OTHER_PROCESS_TRACES:
        return error_set(error, code,
                         "another process is being traced, and a GPU runs one trace at a time; "
                         "choose one with --process, or capture them at different moments");
    case WINSYS_OTHER_DEVICE_TRACES:
        return error_set(error, code,
                         "another device of this program is being traced, and a GPU runs one "
                         "trace at a time; capture them at different moments");
    case WINSYS_NO_VMID:
        return error_set(error, code,
                         "the kernel reserves no VMID for the trace (%s); close any other GPU "
                         "profiler or debugger",
                         strerror(-code));
    case WINSYS_NO_VRAM:
    case WINSYS_NO_GTT:
        return error_set(error, code, "cannot allocate %u KiB of %s (%s)", numbers[0],
                         refusal->reason == WINSYS_NO_VRAM ? "VRAM" : "system memory for the GPU",
                         strerror(-code));
    }
    return error_set(error, code, "out of memory");
}

void explain_user_level(const struct winsys_user_level *level, struct result_notes *notes)
{
    if (!level->name[0])
        return;
    if (!level->is_restored)
        result_note(notes,
                    "the GPU's performance level was %s and is now auto: `echo %s | sudo tee %s` "
                    "sets it back",
                    level->name, level->name, level->path);
    else if (strcmp(level->name, "manual") == 0)
        result_note(notes, "the GPU's performance level is manual again, but clocks that were "
                           "chosen under it must be chosen anew");
}

void explain_counters(const struct gpu_trace *trace, struct result_notes *notes)
{
    const struct spm_samples *samples = &trace->counters;
    if (trace->lacks_counter_memory ||
        (trace->setup.wants_counters && !trace->setup.spm.sample_count))
        result_note(notes, "no cache counters, for lack of memory");
    else if (trace->setup.spm.sample_count && samples->count == 0)
        result_note(notes, "no cache counters, as the GPU wrote none (--counters off skips them)");
    if (samples->count == 0)
        return;

    uint64_t ticks = samples->items[samples->count - 1].timestamp - samples->items[0].timestamp;
    uint32_t khz = trace->setup.chip->timestamp_clock_khz;
    unsigned long long ms = khz ? ticks / khz : 0;
    if (samples->damaged)
        result_note(notes, "cache counters for only %llu ms, as the other samples make no sense",
                    ms);
    else if (samples->wrapped)
        result_note(notes, "cache counters for only the last %llu ms, as their ring overflowed",
                    ms);
    if (samples->saturated)
        result_note(notes, "some cache counters reached their limit, and read too low (a shorter "
                           "capture is sampled more often)");
}
