/* SPDX-License-Identifier: MIT */
#include "doctor/steps.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "doctor/capture_checks.h"
#include "util/io.h"
#include "util/path.h"

static const struct work_item small = {
    .kind = WORK_DISPATCH, .label = "self-test small", .groups = 48, .repeats = 1};
static const struct work_item large = {
    .kind = WORK_DISPATCH, .label = "self-test large", .groups = 192, .repeats = 1};
static const struct work_item draw = {.kind = WORK_DRAW, .label = "self-test draw", .repeats = 1};

/* Their markers alone take twice the overflow step's buffer. */
static const struct work_item many = {
    .kind = WORK_DISPATCH, .label = "self-test many", .groups = 16, .repeats = 800};

/* So many groups that the one SIMD whose instructions are traced gets some of them. */
static const struct work_item loop32 = {
    .kind = WORK_LOOP, .label = "self-test loop", .groups = 2048, .wave_size = 32, .repeats = 1};
static const struct work_item loop64 = {
    .kind = WORK_LOOP, .label = "self-test loop", .groups = 2048, .wave_size = 64, .repeats = 1};

/* It reads and writes 61 MB each, over seven times the largest L2 cache. */
static const struct work_item copy = {
    .kind = WORK_COPY, .label = "self-test copy", .groups = 60000, .repeats = 1};

static const char *cannot_draw(const struct gpu_facts *gpu)
{
    return gpu->can_draw ? NULL : "the GPU cannot draw";
}

static const char *cannot_compare(const struct gpu_facts *gpu)
{
    return gpu->mesa_release < 25 ? "RADV's capture needs a window before Mesa 25"
                                  : cannot_draw(gpu);
}

/* Wave32, counters and readings of the GPU's clock all came with GFX10. */
static const char *is_before_gfx10(const struct gpu_facts *gpu)
{
    return gpu->least_wave_size == 32 ? NULL : "the GPU is older than GFX10";
}

static const char *lacks_compute_queues(const struct gpu_facts *gpu)
{
    return gpu->compute.queue_count ? NULL : "the driver offers no compute queue";
}

static const char *lacks_transfer_queue(const struct gpu_facts *gpu)
{
    return gpu->transfer.queue_count ? NULL : "the driver offers no transfer queue";
}

static const char *never_sleeps(const struct gpu_facts *gpu)
{
    char path[PATH_MAX], control[16];
    path_format(path, "%s/power/control", gpu->sysfs_folder);
    read_text_file(path, control, sizeof(control));
    return strcmp(control, "auto") == 0 ? NULL : "the kernel never powers this GPU down";
}

#define CLOCK_STEP(level)                                                                          \
    {                                                                                              \
        .name = "clocks", .description = "dispatches at the " level " clocks",                     \
        .workload = {.items = {&many}, .submits = 1},                                              \
        .settings = {"SUBMIT=0", "COUNTERS=off", "INSTRUCTION_TIMING=off", "PSTATE=" level},       \
        .is_large = true, .obstacle = is_before_gfx10, .check = check_clock,                       \
    }

/* Counters stay off until their own step, since their registers differ most from RADV's. */
const struct step steps[] = {
    {
        .name = "dispatches",
        .description = "two dispatches in one submit",
        .workload = {.items = {&small, &large}, .submits = 1},
        .settings = {"SUBMIT=0", "COUNTERS=off"},
        .works_in_timing_mode = true,
        .check = check_start_addresses,
    },
    {
        .name = "draw",
        .description = "a draw between two dispatches",
        .workload = {.items = {&small, &draw, &large}, .submits = 1},
        .settings = {"SUBMIT=0", "COUNTERS=off"},
        .works_in_timing_mode = true,
        .obstacle = cannot_draw,
    },
    {
        .name = "radv",
        .description = "the same under RADV's own capture, without the layer",
        .runner = RUN_UNDER_RADV,
        .workload = {.items = {&small, &draw, &large}, .submits = 1},
        .obstacle = cannot_compare,
        .check = check_against_radv,
    },
    {
        .name = "loops",
        .description = "a counted loop in wave64",
        .workload = {.items = {&loop64}, .submits = 1},
        .settings = {"SUBMIT=0", "COUNTERS=off", "INSTRUCTION_TIMING=on"},
        .check = check_loop,
    },
    {
        .name = "loops",
        .description = "a counted loop in wave32",
        .workload = {.items = {&loop32}, .submits = 1},
        .settings = {"SUBMIT=0", "COUNTERS=off", "INSTRUCTION_TIMING=on"},
        .obstacle = is_before_gfx10,
        .check = check_loop,
    },
    CLOCK_STEP("peak"),
    CLOCK_STEP("standard"),
    CLOCK_STEP("min_sclk"),
    CLOCK_STEP("min_mclk"),
    {
        .name = "compute",
        .description = "eight submits, on each compute queue in turn",
        .workload = {.items = {&small, &large}, .plan = SUBMIT_ON_COMPUTE_QUEUES, .submits = 8},
        .settings = {"SUBMIT=0-7", "COUNTERS=off"},
        .obstacle = lacks_compute_queues,
    },
    {
        .name = "transfer",
        .description = "a capture that begins and ends on a transfer queue",
        .workload = {.items = {&large}, .plan = SUBMIT_BETWEEN_TRANSFERS, .submits = 1},
        .settings = {"SUBMIT=0-2", "COUNTERS=off"},
        .obstacle = lacks_transfer_queue,
    },
    {
        .name = "counters",
        .description = "cache counters, on a copy of known size",
        .workload = {.items = {&copy}, .submits = 1},
        .settings = {"SUBMIT=0", "INSTRUCTION_TIMING=off"},
        .obstacle = is_before_gfx10,
        .check = check_counters,
    },
    {
        .name = "defaults",
        .description = "800 dispatches with the default settings, and so the largest buffer",
        .workload = {.items = {&many}, .submits = 1},
        .settings = {"SUBMIT=0", "BUFFER_SIZE="},
        .is_large = true,
        .check = note_costs,
    },
    {
        .name = "overflow",
        .description = "a frame that overflows its buffer, and the retry",
        .workload = {.items = {&many}, .plan = SUBMIT_AS_FRAMES, .submits = 1},
        .settings = {"FRAME=2", "FRAME_LABEL=" WORKLOAD_FRAME_LABEL, "PROBE=always",
                     "BUFFER_SIZE=32K"},
        .check = check_retry,
    },
    {
        /* Even an idle GPU writes readings of its clock, and the slowest clock writes fewest. */
        .name = "idle",
        .description = "a capture with ten idle seconds in it",
        .workload = {.items = {&large}, .plan = SUBMIT_WITH_IDLE_TIME, .submits = 2},
        .settings = {"SUBMIT=0-1", "COUNTERS=off", "PSTATE=min_sclk", "BUFFER_SIZE=96M"},
        .is_large = true,
        .obstacle = never_sleeps,
    },
    {
        .name = "stop",
        .description = "the stop that follows a GPU reset, with no trace running",
        .runner = RUN_STOP_ALONE,
    },
    {
        .name = "interrupt",
        .description = "a program that gets Ctrl-C during its trace",
        .workload = {.items = {&small, &large}, .submits = 2, .fatal_signal = SIGINT},
        .settings = {"SUBMIT=all"},
        .check = check_rescue,
    },
    {
        .name = "kill",
        .description = "a program that gets SIGKILL during its trace",
        .workload = {.items = {&many}, .submits = 2, .fatal_signal = SIGKILL},
        .settings = {"SUBMIT=all"},
        .check = check_rescue,
    },
};

const size_t step_count = ARRAY_LENGTH(steps);

/* Takes the next name off a list, and tells the first step that has it, or else `step_count`. */
static size_t take_name(const char **list)
{
    char name[32];
    size_t length = strcspn(*list, ","), index = 0;
    snprintf(name, sizeof(name), "%.*s", (int)length, *list);
    *list = (*list)[length] ? *list + length + 1 : NULL;
    while (index < step_count && !parse_choice(name, steps[index].name, &(unsigned){0}))
        index++;
    return index;
}

int steps_check_list(const char *list, struct error *error)
{
    bool is_valid = true;
    for (const char *rest = list; rest;)
        is_valid &= take_name(&rest) < step_count;
    if (is_valid)
        return 0;

    char names[256] = "";
    for (size_t i = 0; i < step_count; i++) {
        size_t used = strlen(names);
        if (i == 0 || strcmp(steps[i].name, steps[i - 1].name) != 0)
            snprintf(names + used, sizeof(names) - used, "%s%s", i ? "," : "", steps[i].name);
    }
    return error_set(error, -EINVAL, "--step is \"%s\"; give any of %s", list, names);
}

bool step_is_listed(const struct step *step, const char *list)
{
    const struct step *next = step + 1;
    const bool is_compared = next < steps + step_count && next->runner == RUN_UNDER_RADV;
    for (const char *rest = list; rest;) {
        const struct step *named = &steps[take_name(&rest)];
        if (strcmp(named->name, step->name) == 0 || (is_compared && named == next))
            return true;
    }
    return !list;
}
