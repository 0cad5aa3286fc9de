/* SPDX-License-Identifier: MIT */
/* Asks the kernel, not Vulkan: a driver hides a GPU that it may not open. */
#include <errno.h>
#include <string.h>
#include <xf86drm.h>

#include "doctor/checks.h"
#include "doctor/steps.h"
#include "tracer/explain.h"
#include "tracer/gpu_trace.h"
#include "tracer/radv_capture.h"
#include "util/io.h"
#include "util/path.h"
#include "winsys/pstate.h"

#define AMD_VENDOR_ID 0x1002
#define FALLS_BACK ". Until then only timing mode works"

static struct error explained(const struct winsys_refusal *refusal)
{
    struct error error;
    explain_refusal(refusal, &error);
    return error;
}

/* False if taking the clocks would lose the user's level: the kernel always restores auto. */
static bool check_level(struct findings *findings, const drmPciBusInfo *bus)
{
    char path[PATH_MAX], level[64];
    path_format(path, "/sys/bus/pci/devices/%04x:%02x:%02x.%u/power_dpm_force_performance_level",
                bus->domain, bus->bus, bus->dev, bus->func);
    if (read_text_file(path, level, sizeof(level)) < 0 || strcmp(level, "auto") == 0 ||
        strncmp(level, "profile", strlen("profile")) == 0)
        return true;
    finding(
        findings, VERDICT_WARNING, "clocks",
        "the performance level is %s, and a thread trace leaves it at auto unless root takes it; "
        "afterwards write %s to %s as root (on a Steam Deck, turn the manual GPU clock off and on)",
        level, level, path);
    return false;
}

static void check_clocks(struct findings *findings, struct winsys_device *device)
{
    struct winsys_refusal refusal;
    enum pstate held;
    if (winsys_pstate_acquire(device, PSTATE_PEAK, &held, &refusal) < 0) {
        finding(findings, VERDICT_FAILURE, "clocks", "%s" FALLS_BACK, explained(&refusal).text);
        return;
    }
    winsys_pstate_release(device);
    if (held == PSTATE_PEAK)
        finding(findings, VERDICT_OK, "clocks", "can be held at the peak level");
    else
        finding(findings, VERDICT_NOTE, "clocks",
                "something else holds them at the %s level, at which captures will run",
                pstate_name(held));
}

static void check_vmid(struct findings *findings, struct winsys_device *device)
{
    struct winsys_refusal refusal;
    if (winsys_tracer_acquire(device, findings, &refusal) < 0) {
        finding(findings, VERDICT_FAILURE, "kernel", "%s" FALLS_BACK, explained(&refusal).text);
        return;
    }
    winsys_tracer_release(device);
    finding(findings, VERDICT_OK, "kernel", "amdgpu reserves a VMID for a trace");
}

static void check_gpu(struct findings *findings, const drmDevice *gpu)
{
    const char *node = gpu->nodes[DRM_NODE_RENDER];
    struct winsys_refusal refusal;
    struct winsys_device *device;
    int result = winsys_device_open(node, &device, &refusal);
    if (result < 0) {
        finding(findings, VERDICT_FAILURE, result == -ENOTSUP ? "kernel" : "access", "%s",
                explained(&refusal).text);
        return;
    }
    finding(findings, VERDICT_OK, "access", "%s", node);
    findings->amdgpu_count++;

    struct chip chip;
    if (winsys_device_identify(device, &chip, &refusal) < 0) {
        finding(findings, VERDICT_FAILURE, "chip", "%s", explained(&refusal).text);
    } else {
        finding(findings, VERDICT_OK, "chip", "%s, %s, PCI %04x rev %02x, %u of %u shader engines",
                chip.name, gfx_level_name(chip.level), chip.device_id, chip.revision_id,
                chip_working_engine_count(&chip), chip.engine_count);
        check_vmid(findings, device);
        if (check_level(findings, gpu->businfo.pci))
            check_clocks(findings, device);
    }
    winsys_device_destroy(device);
}

void check_amdgpu(struct findings *findings, const void *unused)
{
    (void)unused;
    drmDevice *gpus[MAX_GPUS];
    int count = drmGetDevices2(0, gpus, MAX_GPUS);
    bool found = false;
    for (int i = 0; i < count; i++) {
        if (gpus[i]->bustype == DRM_BUS_PCI && gpus[i]->available_nodes & 1 << DRM_NODE_RENDER &&
            gpus[i]->deviceinfo.pci->vendor_id == AMD_VENDOR_ID) {
            check_gpu(findings, gpus[i]);
            found = true;
        }
    }
    if (count > 0)
        drmFreeDevices(gpus, count);

    struct error error;
    if (!found)
        finding(findings, VERDICT_NOTE, "chip",
                "no AMD GPU has a render node in /dev/dri (a container must be given it), so there "
                "are no thread traces; timing mode works on any GPU");
    else if (radv_capture_check(&error) < 0)
        finding(findings, VERDICT_FAILURE, "driver", "%s", error.text);
}

static int run_stop(struct winsys_device *device, const struct chip *chip, struct error *error)
{
    const struct trace_setup setup = {.chip = chip, .engine_bytes = 1 << 20};
    struct gpu_trace trace;
    int result = gpu_trace_init(&trace, device, &trace, &setup, PSTATE_PEAK, error);
    if (result < 0)
        return result;
    result = gpu_trace_stop_alone(&trace);
    if (result < 0)
        error_set(error, result, "it did not end (%s); look for GPU errors in `dmesg`",
                  strerror(-result));
    else if (!gpu_trace_has_stopped(&trace))
        result = error_set(error, -ENODATA, "it did not read every shader engine's status");
    gpu_trace_finish(&trace);
    return result;
}

void stop_without_trace(struct findings *findings, const struct gpu_facts *gpu)
{
    struct winsys_refusal refusal;
    struct winsys_device *device;
    if (winsys_device_open(gpu->render_node, &device, &refusal) < 0) {
        finding(findings, VERDICT_FAILURE, "stop", "%s", explained(&refusal).text);
        return;
    }
    struct chip chip;
    struct error error;
    if (winsys_device_identify(device, &chip, &refusal) < 0)
        finding(findings, VERDICT_FAILURE, "stop", "%s", explained(&refusal).text);
    else if (run_stop(device, &chip, &error) < 0)
        finding(findings, VERDICT_FAILURE, "stop", "%s", error.text);
    else
        finding(findings, VERDICT_OK, "stop", "it ended, and read every shader engine's status");
    winsys_device_destroy(device);
}
