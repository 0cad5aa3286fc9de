/* SPDX-License-Identifier: MIT */
#include "present/cells.h"

#include <stdlib.h>

struct cell cell_time(const struct profile *profile, double time)
{
    return profile->ticks_per_us > 0 ? cell_microseconds(time) : cell_real(time, 0);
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

struct cell cell_count_per_frame(const struct profile *profile, uint64_t count)
{
    size_t frames = profile->names[DIMENSION_FRAME].list.count;
    if (frames == 0)
        return cell_none();
    double mean = (double)count / (double)frames;
    return cell_real(mean, count % frames == 0 || mean >= 100 ? 0 : mean >= 1 ? 1 : 2);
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
    static const char *const unnamed[DIMENSION_COUNT] = {
        [DIMENSION_LABEL] = "(no label)",
        [DIMENSION_PIPELINE] = "(copies, clears and merged rows)",
        [DIMENSION_PASS] = "(outside passes)",
    };
    return name == NAME_NONE && format == FORMAT_TEXT ? cell_text(unnamed[dimension])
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
