/* SPDX-License-Identifier: MIT */
/* Writes to stdout a kind of stream that we have from no hardware: draws of 200 waves each. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "token_writer.h"
#include "util/macros.h"

#define SIZE (2u << 20)
#define WAVES_PER_DRAW 200u

static void add_draw(struct tokens *tokens, unsigned long instructions)
{
    static const enum sqtt_category mix[] = {SQTT_CATEGORY_VALU, SQTT_CATEGORY_VALU,
                                             SQTT_CATEGORY_VALU, SQTT_CATEGORY_VMEM,
                                             SQTT_CATEGORY_SALU};
    tokens_event(tokens, MARKER_EVENT_DRAW);
    for (uint32_t wave = 0; wave < WAVES_PER_DRAW; wave++) {
        tokens_wave_start(tokens, wave % TOKENS_UNITS, wave / TOKENS_UNITS);
        tokens_wait(tokens, 8);
    }
    tokens_work_passed(tokens, 0);
    for (uint32_t wave = 0; wave < WAVES_PER_DRAW; wave++) {
        for (size_t i = 0; wave % TOKENS_UNITS == TOKENS_TRACED_UNIT && i < instructions; i++)
            tokens_instruction(tokens, wave / TOKENS_UNITS, mix[i % ARRAY_LENGTH(mix)]);
        tokens_wave_end(tokens, wave % TOKENS_UNITS, wave / TOKENS_UNITS);
    }
}

int main(int argc, char **argv)
{
    enum gfx_level level = GFX9;
    while (argc == 3 && level < GFX_LEVEL_COUNT && strcmp(argv[1], gfx_level_name(level)) != 0)
        level++;
    if (argc != 3 || level == GFX_LEVEL_COUNT) {
        fputs("usage: make_stream GFX9|GFX10.3|... INSTRUCTIONS_PER_WAVE\n", stderr);
        return 2;
    }

    struct tokens tokens = tokens_begin(level);
    while (tokens.bytes.count < SIZE)
        add_draw(&tokens, strtoul(argv[2], NULL, 10));
    tokens_end(&tokens);
    size_t written = fwrite(tokens.bytes.items, tokens.bytes.count, 1, stdout);
    free(tokens.bytes.items);
    return written != 1;
}
