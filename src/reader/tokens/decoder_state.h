/* SPDX-License-Identifier: MIT */
/* What the two loops over a stream share: the one that counts instructions (decoder.c), and the one
 * that gives each instruction's time (traced_waves.c). */
#pragma once

#include <endian.h>
#include <string.h>

#include "token_table.h"

/* A token that begins in a window may be read this far past the window's end. */
#define WINDOW_MARGIN 16u

/* For the hot loop and its parts, which take the layout as a constant. */
#define SPECIALISED __attribute__((always_inline)) static inline

/* Stands for no record: the token has nothing to report. */
#define NO_RECORD SQTT_RECORD_PROGRESS

struct sqtt_decoder {
    const struct token_layout *layout;
    const uint8_t *data;
    size_t size;

    /* Tokens are read without bounds checks from a window, which begins at `window_offset`. Near
     * the stream's end it is a padded copy, and holds one token. */
    const uint8_t *window;
    size_t window_offset;
    size_t position, limit; /* in bits */
    uint8_t tail[2 * WINDOW_MARGIN];

    uint64_t time;
    uint64_t clock_at_zero, last_clock; /* GFX9's timestamps */
    uint32_t traced_unit;
    uint64_t programs[SQTT_PIPE_COUNT]; /* COMPUTE_PGM_HI and LO */
    struct sqtt_token_counts counts;

    uint64_t counters[SQTT_TRACED_SLOTS * ROW_SIZE];
    bool trapped[SQTT_TRACED_SLOTS];
    uint64_t rows_before_trap[SQTT_TRACED_SLOTS][SQTT_CATEGORY_COUNT];

    struct token_table table;
};

/* At least the first 60 bits of a token. */
static inline uint64_t load_short(const uint8_t *window, size_t position)
{
    uint64_t token;
    memcpy(&token, window + position / 8, sizeof(token));
    return le64toh(token) >> position % 8;
}

static inline uint64_t load_long(const uint8_t *window, size_t position)
{
    return load_short(window, position) | load_short(window, position + 60) << 60;
}

SPECIALISED bool is_traced(const struct sqtt_decoder *decoder, const struct wave_fields *fields,
                           uint64_t token)
{
    return bit_field_get(fields->unit, token) == decoder->traced_unit;
}

/* Call it when `position` has reached `limit`. Returns SQTT_RECORD_PROGRESS, or SQTT_RECORD_END. */
enum sqtt_record_kind decoder_move_window(struct sqtt_decoder *decoder);

/* Reads a token other than an instruction's, which `position` and `time` have already passed.
 * Returns whether the record must be the last of its batch. */
bool decoder_read_rare_token(struct sqtt_decoder *decoder, const struct token_entry *entry,
                             struct sqtt_record *record);
