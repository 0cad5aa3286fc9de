/* SPDX-License-Identifier: MIT */
/* Each field is set by VGPU_<its name>. Switches take 0 or 1; numbers may end in K, M or G. */
#pragma once

#include "base.h"

/* Picks a submission: "start" and "stop" are the first that start and finish a trace, "traced" is
 * the first between those, and a number counts all submissions from 1. */
enum submission {
    SUBMISSION_NONE = 0,
    SUBMISSION_START = -1,
    SUBMISSION_TRACED = -2,
    SUBMISSION_STOP = -3,
};

enum pstate_fault {
    PSTATE_WORKS,
    PSTATE_HELD,        /* "held": another process holds PEAK, so setting gives EBUSY. */
    PSTATE_BUSY,        /* "busy": another process owns the pstate, at no profiling level. */
    PSTATE_INEFFECTIVE, /* "ineffective": setting succeeds and changes nothing. */
    PSTATE_REFUSED,     /* "refused": setting gives EINVAL. */
};

/* What the process that takes over finds, if the first died of SIGKILL. */
enum killed {
    KILLED_NOTHING,
    KILLED_CONTEXTS, /* "contexts": they take no more jobs, as on Linux 6.12. */
    KILLED_VM,       /* "vm": nor does any other in that address space, as from Linux 6.18. */
};

/* The default of `work_bytes`. */
#define FOLLOW_SHADERS UINT64_MAX

struct options {
    const char *log;         /* The file that log.h appends to. */
    bool log_work;           /* Also log user data, work and shaders while tracing. */
    bool log_packets;        /* Also log every executed packet. */
    bool log_payload;        /* Also log the bytes of each trace. */
    bool log_counters;       /* Also log how the counters are set up. */
    const char *radv_folder; /* Takes the .rgp files that RADV would write to /tmp. */

    bool execute;                /* Default 1. With 0, jobs finish at once and do nothing. */
    uint64_t latency_us;         /* From submission to execution. Default 200. */
    uint64_t compute_latency_us; /* Added on compute rings. */
    bool in_order;               /* A context's jobs on all rings run in order. */
    uint64_t timestamp_ns;       /* What writing a timestamp costs, before it is read. */
    uint64_t preempt_ms;         /* The first call that reads the GPU's clock returns this late. */

    /* Instruction tokens per engine for each draw or dispatch, in place of those of its shaders. */
    uint64_t work_bytes;
    uint64_t pad_bytes; /* No-op tokens that end each engine's trace. They take no time. */
    /* Traces keep step with the GPU's clock, idle time included, and hold readings of it. Their
     * times then differ from run to run. */
    bool real_time;
    bool waves_only;      /* Leave out register and event tokens. */
    uint64_t pixel_waves; /* What each draw launches, in place of two on each engine. */
    uint64_t exact_steps; /* After so many instructions a wave's conditions are invented. */

    /* What a busy GPU reads from memory in each cycle, and also writes. Default: invented. */
    uint64_t traffic_bytes;
    uint64_t counter_scale; /* Multiplies the invented counts. Default 1. */
    bool idle_samples;      /* As in hardware. A slow machine may then overflow the ring. */
    /* Right after each job with work, idle samples fill this percentage of the ring. */
    uint64_t idle_percent;
    bool mute_counters; /* No sample reaches the ring. */

    uint64_t free_bytes;       /* Of each heap, before any buffer is made. Default: all of it. */
    uint64_t fail_alloc_bytes; /* Buffers of this size or more give ENOMEM. */
    uint64_t fail_alloc;       /* The buffer with this number in the log gives ENOMEM. */
    int64_t fail_submit;       /* An enum submission that gives `submit_errno`. */
    uint64_t submit_failures;  /* How often it does. Default 1. */
    uint64_t submit_errno;     /* Default EINVAL. */
    int64_t lose_device;       /* An enum submission that hangs, so that the GPU is reset. */
    bool soft_recovery;        /* Instead only its ring is lost, and a trace stays on. */
    bool interrupt;            /* Every other submission gives EINTR. */
    enum pstate_fault pstate;
    const char *node_lock; /* Stands for the device node in flock(), so processes can share it. */
    bool fail_vmid;        /* Reserving gives EINVAL. */
    uint64_t drm_minor;    /* The kernel's version. Before 45 it has no pstate calls. */
    enum killed killed;
    uint64_t suspend_ms; /* After this long without an ioctl or a job, the trace's state is lost. */
    const char *level_file;    /* Stands for power_dpm_force_performance_level. */
    bool level_is_read_only;   /* As it is for anyone but root. */
    bool level_is_ignored;     /* Writing it succeeds and changes nothing. */
    const char *power_control; /* The file that stands for the device's power/control. */
    uint64_t clock_percent;    /* Traces run at this share of the level's clock. Default 100. */
    uint64_t untraced_ring;    /* The waves of this compute ring, from 1, leave no tokens. */
    bool moving_queues;        /* Each job of a compute ring runs on the next hardware queue. */
    bool slow_finish; /* From GFX11, a trace's last tokens arrive only while STATUS is polled. */
    bool slow_dma;    /* A compute job does not wait for a CP DMA copy that lacks CP_SYNC. */
    uint64_t max_copy_bytes; /* A job that copies more times out. */
    bool harvest_rb;       /* Disables a render back end, which breaks FINISH_DONE on some chips. */
    bool hides_overflow;   /* From GFX10, a full buffer's write pointer is a line short. */
    bool write_error;      /* The trace's status reports a memory error. */
    uint64_t lost_bytes;   /* GFX8 and GFX9 count this many more than they have produced. */
    uint64_t revision;     /* The chip's, for whoever asks after the driver has made a context. */
    uint64_t gc_11_7;      /* A GFX11.5 chip calls itself GC 11.7, with this revision. */
    const char *isolation; /* The file that stands for the kernel's enforce_isolation. */
};

extern struct options options;

/* Only the first call does anything. Aborts on a value that it does not know. */
void options_read(void);
