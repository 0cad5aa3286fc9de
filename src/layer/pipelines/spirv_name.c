/* SPDX-License-Identifier: MIT */
#include "spirv_name.h"

#include <string.h>

#include "spirv_words.h"

/* From the specification of that extended instruction set. */
#define DEBUG_INFO_SET "NonSemantic.Shader.DebugInfo.100"
enum {
    DEBUG_COMPILATION_UNIT = 1,
    DEBUG_SOURCE = 35,
};

/* The result ids that a name can come from; 0 for none. */
struct name_ids {
    uint32_t file;
    uint32_t function, entry_point_count;
    uint32_t debug_set, debug_source;
};

/* The text that begins at that word of an instruction, or NULL if it does not end inside it. */
static const char *text_at(const uint32_t *instruction, uint32_t word)
{
    const char *text = (const char *)(instruction + word);
    return memchr(text, '\0', (length_of(instruction) - word) * sizeof(*instruction)) ? text : NULL;
}

static bool is_debug(const uint32_t *at, const struct name_ids *ids, uint32_t number,
                     uint32_t min_length)
{
    return is(at, OP_EXT_INST, min_length) && at[3] == ids->debug_set && at[4] == number;
}

/* All but the extended instructions come before the decorations, so most modules are left there. */
static struct name_ids find_ids(struct declarations *module)
{
    struct name_ids ids = {0};
    const uint32_t *at = module->begin;
    for (; is_declaration(at, module->end) && !ids.debug_source &&
           ((ids.debug_set && !ids.file) || !is(at, OP_DECORATE, 1));
         at += length_of(at)) {
        if (is(at, OP_SOURCE, 4) && !ids.file) {
            ids.file = at[3];
        } else if (is(at, OP_ENTRY_POINT, 3)) {
            ids.function = at[2];
            ids.entry_point_count++;
        } else if (is(at, OP_EXT_INST_IMPORT, 3) && text_at(at, 2) &&
                   strcmp(text_at(at, 2), DEBUG_INFO_SET) == 0) {
            ids.debug_set = at[1];
        } else if (is_debug(at, &ids, DEBUG_COMPILATION_UNIT, 8)) {
            ids.debug_source = at[7];
        }
    }
    module->end = at;

    for (at = module->begin; ids.debug_source && at < module->end; at += length_of(at)) {
        if (is_debug(at, &ids, DEBUG_SOURCE, 6) && at[2] == ids.debug_source)
            ids.file = at[5];
    }
    return ids;
}

/* The text of the OpString or OpName for that id, or "". */
static const char *find_text(const struct declarations *module, uint32_t opcode, uint32_t id)
{
    for (const uint32_t *at = module->begin; id && at < module->end; at += length_of(at)) {
        if (is(at, opcode, 3) && at[1] == id && text_at(at, 2))
            return text_at(at, 2);
    }
    return "";
}

const char *spirv_name(const uint32_t *code, size_t size_bytes)
{
    size_t words = size_bytes / sizeof(*code);
    if (!is_spirv(code, words))
        return NULL;
    struct declarations module = {.begin = code + SPIRV_HEADER_WORDS, .end = code + words};
    const struct name_ids ids = find_ids(&module);

    const char *file = find_text(&module, OP_STRING, ids.file);
    for (const char *separator; (separator = strpbrk(file, "/\\"));)
        file = separator + 1;
    if (*file)
        return file;
    const char *function =
        find_text(&module, OP_NAME, ids.entry_point_count == 1 ? ids.function : 0);
    return *function && strcmp(function, "main") != 0 ? function : NULL;
}
