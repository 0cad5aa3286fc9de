/* SPDX-License-Identifier: MIT */
#include "token_table.h"

#include <string.h>

#include "util/macros.h"

/* These first bits give any token's entry, so the table repeats after them. */
#define BASE_BITS 12u
#define BASE_COUNT (1u << BASE_BITS)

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
    case TOKEN_SHORT_TIME:
        entry.kind = TOKEN_IGNORED;
        entry.delta += 4;
        break;
    case TOKEN_VALU:
        entry.counter = (uint16_t)(bits(index, VALU_SLOT) * ROW_SIZE + SQTT_CATEGORY_VALU);
        break;
    case TOKEN_IMMEDIATE:
        entry.counter = (uint16_t)(bits(index, IMMEDIATE_SLOT) * ROW_SIZE + SQTT_CATEGORY_IMMED);
        break;
    case TOKEN_GFX9_MISC: /* kind 0 only passes time */
        entry.attention = GFX9_MISC_KIND_MASK;
        break;
    default:
        entry.attention = UINT16_MAX;
    }
    return entry;
}

static bool only_takes_time(const struct token_entry *entry, uint32_t max_bits)
{
    return entry->bits <= max_bits && entry->kind == TOKEN_IGNORED;
}

static void pass_next_tokens(struct token_entry *entry, uint32_t index,
                             const struct token_entry base[BASE_COUNT])
{
    for (;;) {
        const struct token_entry *next = &base[(index >> entry->bits) % BASE_COUNT];
        if (!only_takes_time(next, INDEX_BITS - entry->bits))
            return;
        entry->bits = (uint8_t)(entry->bits + next->bits);
        entry->delta = (uint16_t)(entry->delta + next->delta);
    }
}

/* Fills the 256 entries of the tokens that begin with `byte`. */
static void fill_entries(struct token_table *table, uint32_t byte,
                         const struct token_entry base[BASE_COUNT])
{
    const size_t period = BASE_COUNT / 256;
    struct token_entry *entries = &table->entries[token_index(byte)];
    for (size_t second = 0; second < period; second++)
        entries[second] = base[second << 8 | byte];
    for (size_t filled = period; filled < 256; filled *= 2)
        memcpy(entries + filled, entries, filled * sizeof(*entries));

    if (entries->kind == TOKEN_VALU || entries->kind == TOKEN_IMMEDIATE) {
        for (size_t second = 0; second < period; second++)
            entries[second].bits = INDEX_BITS; /* Here a nibble of padding follows the token. */
    } else if (only_takes_time(entries, BASE_BITS)) {
        for (uint32_t second = 0; second < 256; second++)
            pass_next_tokens(&entries[second], second << 8 | byte, base);
    }
}

void token_table_init(struct token_table *table, const struct token_layout *layout)
{
    static const struct token_type undefined = {.kind = TOKEN_UNDEFINED};
    const struct token_type *types[256] = {0};
    for (size_t list = 0; list < ARRAY_LENGTH(layout->types); list++)
        for (const struct token_type *type = layout->types[list]; type && type->bits; type++)
            for (unsigned byte = type->pattern; byte < 256; byte += 1u << type->pattern_bits)
                types[byte] = type;
    struct token_entry base[BASE_COUNT];
    for (uint32_t byte = 0; byte < 256; byte++)
        for (uint32_t index = byte; index < BASE_COUNT; index += 256)
            base[index] =
                make_entry(types[byte] ? types[byte] : &undefined, index, layout->delta_scale_log2);
    for (uint32_t byte = 0; byte < 256; byte++)
        fill_entries(table, byte, base);

    memset(table->classes, CLASS_UNCOUNTED, sizeof(table->classes));
    for (size_t list = 0; list < ARRAY_LENGTH(layout->opcodes); list++)
        for (const struct opcode_range *run = layout->opcodes[list]; run && run->count; run++)
            memset(table->classes + run->first, run->class, run->count);
}
