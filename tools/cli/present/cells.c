/* SPDX-License-Identifier: MIT */
#include "present/cells.h"

#include <stdlib.h>

struct cell cell_time(const struct profile *profile, double time)
{
    return cell_real(time, profile->ticks_per_us > 0 ? 3 : 0);
}

struct cell cell_ticks(const struct profile *profile, int64_t ticks)
{
    return cell_time(profile, profile_time(profile, (double)ticks));
}

struct cell cell_per_frame(const struct profile *profile, int64_t ticks)
{
    size_t frames = profile->names[DIMENSION_FRAME].list.count;
    return frames > 0 ? cell_time(profile, profile_time(profile, (double)ticks / (double)frames))
                      : cell_none();
}

struct cell cell_percent(double part, double whole)
{
    return whole > 0 ? cell_real(100 * part / whole, 1) : cell_none();
}

struct cell cell_name(const struct profile *profile, enum dimension dimension, uint32_t name)
{
    const char *text = names_path(&profile->names[dimension], name);
    return text && dimension == DIMENSION_FRAME ? cell_count(strtoull(text, NULL, 10))
                                                : cell_text(text);
}

struct cell cell_group_name(const struct profile *profile, enum dimension dimension, uint32_t name,
                            enum format format)
{
    return name == NAME_NONE && format == FORMAT_TEXT ? cell_text("(none)")
                                                      : cell_name(profile, dimension, name);
}

struct cell cell_marks(bool inferred, bool incomplete)
{
    if (!inferred && !incomplete)
        return cell_none();
    return cell_printf("%s%s", inferred ? INFERRED_MARK : "", incomplete ? INCOMPLETE_MARK : "");
}

struct cell cell_waves_in_flight(const struct analysis_work *work, int64_t time)
{
    return time > 0 ? cell_real((double)work->wave_cycles / (double)time, 1) : cell_none();
}

struct cell cell_occupancy(const struct profile *profile, const struct analysis_work *work,
                           int64_t time)
{
    return cell_percent((double)work->wave_cycles, (double)time * profile->trace->chip.wave_slots);
}

struct cell cell_instruction_mix(const struct analysis_work *work)
{
    uint64_t total = analysis_work_instructions(work);
    if (total == 0)
        return cell_none();
    struct cell cell = cell_printf("%s", "");
    struct analysis_work left = *work;
    for (int shown = 0, length = 0; shown < 3; shown++) {
        enum sqtt_category most = 0;
        for (enum sqtt_category category = 1; category < SQTT_CATEGORY_COUNT; category++) {
            if (left.instructions[category] > left.instructions[most])
                most = category;
        }
        if (left.instructions[most] == 0)
            break;
        length += snprintf(cell.short_text + length, sizeof(cell.short_text) - (size_t)length,
                           "%s%s %.0f%%", shown ? ", " : "", sqtt_category_name(most),
                           100 * (double)left.instructions[most] / (double)total);
        left.instructions[most] = 0;
    }
    return cell;
}
