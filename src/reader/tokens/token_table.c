/* SPDX-License-Identifier: MIT */
#include "token_table.h"

#include <string.h>

#include "util/macros.h"

static struct token_entry make_entry(const struct token_type *type, uint32_t index, uint32_t scale)
{
    struct token_entry entry = {
        .kind = type->kind,
        .bits = type->bits,
        .delta = (uint16_t)(bit_field_get(type->delta, index) << scale),
        .counter = SPARE_COUNTER,
    };
    switch (type->kind) {
    case TOKEN_IGNORED:
    case TOKEN_JUMP_TARGET:
    case TOKEN_READY:
    case TOKEN_GFX9_TIMESTAMP:
        break;
    case TOKEN_PADDING: /* one entry passes all the padding in the index */
        entry.bits = (uint8_t)(__builtin_ctz(index | 1u << INDEX_BITS) & ~3);
        break;
    case TOKEN_SHORT_TIME:
        entry.delta += 4;
        break;
    case TOKEN_VALU:
        entry.counter = (uint16_t)(bits(index, 11, 7) * ROW_SIZE + SQTT_CATEGORY_VALU);
        break;
    case TOKEN_IMMEDIATE:
        entry.counter = (uint16_t)(bits(index, 11, 7) * ROW_SIZE + SQTT_CATEGORY_IMMED);
        break;
    case TOKEN_GFX9_MISC: /* kind 0 only passes time */
        entry.attention = GFX9_MISC_KIND_MASK;
        break;
    default:
        entry.attention = UINT16_MAX;
    }
    return entry;
}

void token_table_init(struct token_table *table, const struct token_layout *layout)
{
    static const struct token_type undefined = {.kind = TOKEN_UNDEFINED};
    const struct token_type *types[256] = {0};
    for (size_t list = 0; list < ARRAY_LENGTH(layout->types); list++)
        for (const struct token_type *type = layout->types[list]; type && type->bits; type++)
            for (unsigned byte = type->pattern; byte < 256; byte += 1u << type->pattern_bits)
                types[byte] = type;
    for (uint32_t byte = 0; byte < 256; byte++)
        for (uint32_t index = byte; index <= INDEX_MASK; index += 256)
            table->entries[index] =
                make_entry(types[byte] ? types[byte] : &undefined, index, layout->delta_scale_log2);

    memset(table->classes, CLASS_UNCOUNTED, sizeof(table->classes));
    for (size_t list = 0; list < ARRAY_LENGTH(layout->opcodes); list++)
        for (const struct opcode_range *run = layout->opcodes[list]; run && run->count; run++)
            memset(table->classes + run->first, run->class, run->count);
}
