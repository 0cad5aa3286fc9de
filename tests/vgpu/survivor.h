/* SPDX-License-Identifier: MIT */
/* What the kernel keeps of a dead process while another holds its open file of the GPU.
 *
 * The virtual GPU lives inside each process, so it keeps that state at the start of the file that
 * holds the buffers. That file then takes the place of the process's descriptor, and goes wherever
 * the descriptor is sent. Jobs that had not ended at the death are dropped, as after SIGKILL. */
#pragma once

#include "chip.h"

#include <stdatomic.h>

/* Marks a variable of the hardware that outlives the process. It must hold no pointer. */
#define SURVIVES __attribute__((section("vgpu_hardware")))

#define SURVIVOR_BUFFERS (1u << 20)
#define SURVIVOR_CONTEXTS 4096
#define SURVIVOR_HARDWARE_BYTES 32768

struct surviving_buffer {
    uint64_t offset, size, flags; /* `size` is 0 once it is closed. */
    uint64_t address;             /* Of its latest mapping as a whole, or 0. */
    uint32_t access;
};

struct survivor {
    uint64_t magic;
    struct chip chip;
    uint32_t buffer_count, context_count;
    uint64_t buffer_bytes;
    uint32_t pstate, pstate_owner;
    bool vmid_reserved;
    bool context_exists[SURVIVOR_CONTEXTS];

    /* Two copies, so that one is whole whenever the process dies. */
    atomic_uint saves;
    char hardware[2][SURVIVOR_HARDWARE_BYTES];

    struct surviving_buffer buffers[SURVIVOR_BUFFERS]; /* By handle. */
};

/* Under the kernel's lock. */
extern struct survivor *survivor;

/* Gives the file for the buffers: a new one, or the dead process's if `fd` came from one. */
int survivor_start(int fd);

/* Whether this process took over from a dead one, and whether `fd` is the file that it got. */
bool survivor_has_taken_over(void);
bool survivor_is_inherited(int fd);

bool survivor_carries_state(int fd);

/* Makes `fd` carry the state to whichever process it is sent to. */
void survivor_attach(int fd);

/* After each job, under the hardware's lock. */
void survivor_save_hardware(void);
