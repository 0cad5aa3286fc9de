/* SPDX-License-Identifier: MIT */
#include "sqtt/chip.h"

#include <strings.h>

const char *gfx_level_name(enum gfx_level level)
{
    static const char *const names[GFX_LEVEL_COUNT] = {
        [GFX8] = "GFX8",   [GFX9] = "GFX9",       [GFX10] = "GFX10",     [GFX10_3] = "GFX10.3",
        [GFX11] = "GFX11", [GFX11_5] = "GFX11.5", [GFX11_7] = "GFX11.7", [GFX12] = "GFX12",
    };
    return names[level];
}

unsigned gfx_level_major(enum gfx_level level)
{
    static const uint8_t majors[GFX_LEVEL_COUNT] = {
        [GFX8] = 8,   [GFX9] = 9,     [GFX10] = 10,   [GFX10_3] = 10,
        [GFX11] = 11, [GFX11_5] = 11, [GFX11_7] = 11, [GFX12] = 12,
    };
    return majors[level];
}

uint32_t chip_working_engine_count(const struct chip *chip)
{
    uint32_t count = 0;
    for (uint32_t engine = 0; engine < chip->engine_count; engine++)
        count += chip_engine_works(chip, engine);
    return count;
}

/* The same choice as Mesa's ac_sqtt_get_active_cu, whose ffs() counts from one. */
uint32_t chip_traced_unit(const struct chip *chip, uint32_t engine)
{
    uint32_t mask = chip->cu_mask[engine][0];
    if (chip->level >= GFX12)
        return 0;
    if (chip->level >= GFX11)
        return (uint32_t)(31 - __builtin_clz(mask)) / 2;
    uint32_t unit = (uint32_t)ffs((int)mask);
    return chip->level >= GFX10 ? unit / 2 : unit;
}
