/* SPDX-License-Identifier: MIT */
#include "frame_log.h"

#include "util/macros.h"

void frame_log_end(struct frame_log *frames, struct cpu_log *log, uint64_t frame, bool is_slow,
                   uint64_t now_ns)
{
    if (frames->start_ns && log->is_on)
        cpu_log_add(log, &(struct cpu_entry){.type = is_slow ? CPU_ENTRY_HITCH : CPU_ENTRY_FRAME,
                                             .start_ns = frames->start_ns,
                                             .end_ns = now_ns,
                                             .detail = frame});
    frames->positions[(frame + 1) % ARRAY_LENGTH(frames->positions)] = cpu_log_position(log);
}

void frame_log_begin(struct frame_log *frames, const struct cpu_log *log, uint64_t now_ns)
{
    frames->start_ns = log->is_on ? now_ns : 0;
}

uint64_t frame_log_position(const struct frame_log *frames, uint64_t frame)
{
    return frames->positions[frame % ARRAY_LENGTH(frames->positions)];
}
