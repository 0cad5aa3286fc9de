/* SPDX-License-Identifier: MIT */
#include <errno.h>

#include "token_layout.h"
#include "util/macros.h"

#define HEADER_SIZE 8u
/* How far into a GFX9 stream its first timestamp is looked for. */
#define GFX9_OPENING_SIZE 64u

static uint32_t load_word(const uint8_t *data)
{
    return (uint32_t)data[0] | (uint32_t)data[1] << 8;
}

/* GFX9 has no header: it opens with a reset of the time, and then a timestamp. */
static bool opens_as_gfx9(const uint8_t *data, size_t size)
{
    bool reset = false;
    for (size_t at = 0; at + 2 <= size && at < GFX9_OPENING_SIZE; at += 2) {
        uint32_t word = load_word(data + at);
        if (word & 0xF)
            return reset && (word & 0xFFEF) == 1;
        reset |= word >> 13 == GFX9_MISC_TIME_RESET;
    }
    return false;
}

/* rocprof_trace_decoder_gfx9_header_t: 0 or 0x11 in bits 12:0, and a version of 4 to 6. */
static bool is_rocm_header(uint32_t word)
{
    return ((word & 0x1FFF) == 0 || (word & 0x1FFF) == 0x11) && word >> 13 >= 4 && word >> 13 <= 6;
}

int sqtt_detect(const uint8_t *data, size_t size, struct sqtt_format *format)
{
    static const enum gfx_level levels[] = {GFX10, GFX10_3, GFX11, GFX12};

    if (size < HEADER_SIZE)
        return -EINVAL;
    *format = (struct sqtt_format){.level = GFX9};
    if (opens_as_gfx9(data, size))
        return 0;

    uint32_t word = load_word(data);
    if (is_rocm_header(word) && opens_as_gfx9(data + HEADER_SIZE, size - HEADER_SIZE)) {
        format->prefix_size = HEADER_SIZE;
        format->traced_cu = load_word(data + 2) >> 4 & 0x1F;
        return 0;
    }

    uint32_t version = word >> 7 & 0x3F;
    if ((word & 0x7F) != 0x11 || version == 0 || version > ARRAY_LENGTH(levels) + 1)
        return -EINVAL;
    if (version > ARRAY_LENGTH(levels))
        return -ENOTSUP;
    format->level = levels[version - 1];
    return 0;
}
