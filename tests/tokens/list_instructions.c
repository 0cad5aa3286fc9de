/* SPDX-License-Identifier: MIT */
/* Prints what the decoder makes of the machine code on stdin: a line for each instruction, with its
 * size, its kind, and what it does to the wait counters. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "reader/isa.h"

#define MAX_CODE_SIZE ((size_t)64 << 20)

static void print_instruction(enum gfx_level level, const uint8_t *code,
                              struct isa_instruction instruction)
{
    static const char *const counters[ISA_COUNTER_COUNT] = {"load", "store", "sample", "bvh",
                                                            "exp",  "ds",    "km"};
    struct isa_counter_use use = isa_counter_use(level, instruction.kind, code);
    printf("%u %s%s", instruction.size, isa_kind_name(instruction.kind),
           use.is_store ? " store" : "");
    for (size_t i = 0; instruction.kind == ISA_WAIT && i < ISA_COUNTER_COUNT; i++)
        if (use.awaited >> i & 1)
            printf(" %s=%u", counters[i], use.limits[i]);
    putchar('\n');
}

int main(int argc, char **argv)
{
    enum gfx_level level = GFX9;
    while (argc == 2 && level <= GFX12 && strcmp(gfx_level_name(level), argv[1]) != 0)
        level++;
    if (argc != 2 || level > GFX12) {
        fputs("usage: list_instructions GFX10.3 < CODE\n", stderr);
        return EXIT_FAILURE;
    }
    uint8_t *code = malloc(MAX_CODE_SIZE);
    size_t size = code ? fread(code, 4, MAX_CODE_SIZE / 4, stdin) * 4 : 0;
    for (size_t offset = 0; offset < size;) {
        struct isa_instruction instruction = isa_decode(level, code + offset, size - offset);
        print_instruction(level, code + offset, instruction);
        offset += instruction.size;
    }
    free(code);
    return EXIT_SUCCESS;
}
