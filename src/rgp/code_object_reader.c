/* SPDX-License-Identifier: MIT */
#include "rgp/reader.h"

#include <errno.h>
#include <gelf.h>
#include <msgpack.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "code_object.h"

/* Stands in for whatever is absent or of another type, so that look-ups can be chained. */
static const msgpack_object nil = {.type = MSGPACK_OBJECT_NIL};

static bool text_is(const msgpack_object *object, const char *text)
{
    return object->type == MSGPACK_OBJECT_STR && object->via.str.size == strlen(text) &&
           memcmp(object->via.str.ptr, text, object->via.str.size) == 0;
}

static const msgpack_object *member(const msgpack_object *map, const char *key)
{
    for (uint32_t i = 0; map->type == MSGPACK_OBJECT_MAP && i < map->via.map.size; i++) {
        if (text_is(&map->via.map.ptr[i].key, key))
            return &map->via.map.ptr[i].val;
    }
    return &nil;
}

static const msgpack_object *element(const msgpack_object *array, uint32_t index)
{
    bool exists = array->type == MSGPACK_OBJECT_ARRAY && index < array->via.array.size;
    return exists ? &array->via.array.ptr[index] : &nil;
}

static uint64_t number(const msgpack_object *object)
{
    return object->type == MSGPACK_OBJECT_POSITIVE_INTEGER ? object->via.u64 : 0;
}

static void copy_text(char *to, size_t size, const msgpack_object *object)
{
    to[0] = '\0';
    if (object->type == MSGPACK_OBJECT_STR && object->via.str.size > 0) {
        size_t length = object->via.str.size < size ? object->via.str.size : size - 1;
        memcpy(to, object->via.str.ptr, length);
        to[length] = '\0';
    }
}

struct stage_key {
    char text[16];
};

static struct stage_key stage_key(const char *name)
{
    struct stage_key key;
    snprintf(key.text, sizeof(key.text), ".%s", name);
    return key;
}

static Elf_Scn *next_section(Elf *elf, Elf_Scn *section, uint32_t type, GElf_Shdr *header)
{
    while ((section = elf_nextscn(elf, section))) {
        if (gelf_getshdr(section, header) && header->sh_type == type)
            break;
    }
    return section;
}

static const char *find_metadata(Elf *elf, size_t *size)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = next_section(elf, section, SHT_NOTE, &header));) {
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Nhdr note;
        size_t next = 0, owner, body;
        while (data && data->d_buf && (next = gelf_getnote(data, next, &note, &owner, &body))) {
            const char *bytes = data->d_buf;
            if (note.n_type == CODE_OBJECT_NOTE_TYPE &&
                note.n_namesz == sizeof(CODE_OBJECT_NOTE_OWNER) &&
                memcmp(bytes + owner, CODE_OBJECT_NOTE_OWNER, note.n_namesz) == 0) {
                *size = note.n_descsz;
                return bytes + body;
            }
        }
    }
    return NULL;
}

static bool find_symbol(Elf *elf, const msgpack_object *name, GElf_Sym *symbol)
{
    GElf_Shdr header;
    Elf_Scn *section = next_section(elf, NULL, SHT_SYMTAB, &header);
    Elf_Data *symbols = section ? elf_getdata(section, NULL) : NULL;
    for (int i = 0; symbols && gelf_getsym(symbols, i, symbol); i++) {
        const char *candidate = elf_strptr(elf, header.sh_link, symbol->st_name);
        if (candidate && text_is(name, candidate))
            return true;
    }
    return false;
}

static int read_code(struct rgp_shader *shader, Elf *elf, const struct rgp_elf *file,
                     const msgpack_object *entry_point, struct error *error)
{
    const char *stage = rgp_hardware_stage_name(shader->stage);
    GElf_Sym symbol;
    GElf_Shdr text;
    if (entry_point == &nil)
        return error_set(error, -ENOTSUP, "the %s stage names no entry point", stage);
    if (!find_symbol(elf, entry_point, &symbol))
        return error_set(error, -EBADMSG, "the %s stage's entry point has no symbol", stage);
    if (!gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &text) || text.sh_type != SHT_PROGBITS ||
        text.sh_offset > file->size || text.sh_size > file->size - text.sh_offset ||
        symbol.st_value > text.sh_size || symbol.st_size > text.sh_size - symbol.st_value)
        return error_set(error, -EBADMSG, "the %s stage's code lies outside the ELF file", stage);
    shader->offset = symbol.st_value;
    shader->code = (const uint8_t *)file->data + text.sh_offset + symbol.st_value;
    shader->size = (size_t)symbol.st_size;
    return 0;
}

static void read_api_stages(struct rgp_shader *shader, const msgpack_object *pipeline)
{
    struct stage_key hardware = stage_key(rgp_hardware_stage_name(shader->stage));
    for (enum shader_stage stage = 0; stage < SHADER_STAGE_COUNT; stage++) {
        struct stage_key api = stage_key(rgp_api_stage_name(stage));
        const msgpack_object *entry = member(member(pipeline, ".shaders"), api.text);
        const msgpack_object *mapping = member(entry, ".hardware_mapping");
        for (uint32_t i = 0; i < HARDWARE_STAGE_COUNT; i++) {
            if (!text_is(element(mapping, i), hardware.text))
                continue;
            shader->api_stages |= 1u << stage;
            shader->hash = number(element(member(entry, ".api_shader_hash"), 0));
        }
    }
}

static int compare_offsets(const void *first, const void *second)
{
    const struct rgp_shader *a = first, *b = second;
    return COMPARE(a->offset, b->offset);
}

static int read_pipeline(struct rgp_code_object *object, Elf *elf, const struct rgp_elf *file,
                         const msgpack_object *pipeline, struct error *error)
{
    const msgpack_object *hash = member(pipeline, ".internal_pipeline_hash");
    if (element(hash, 1) == &nil)
        return error_set(error, -ENOTSUP, "the metadata has no pipeline hash");
    object->hash = (struct rgp_hash){number(element(hash, 0)), number(element(hash, 1))};

    for (enum hardware_stage stage = 0; stage < HARDWARE_STAGE_COUNT; stage++) {
        struct stage_key key = stage_key(rgp_hardware_stage_name(stage));
        const msgpack_object *entry = member(member(pipeline, ".hardware_stages"), key.text);
        if (entry == &nil)
            continue;
        struct rgp_shader shader = {.stage = stage};
        int result = read_code(&shader, elf, file, member(entry, ".entry_point"), error);
        if (result < 0)
            return result;
#define READ_RESOURCE(name, field) shader.resources.field = (uint32_t)number(member(entry, name));
        CODE_OBJECT_RESOURCES(READ_RESOURCE)
        read_api_stages(&shader, pipeline);
        object->shaders[object->shader_count++] = shader;
    }
    qsort(object->shaders, object->shader_count, sizeof(object->shaders[0]), compare_offsets);

    const msgpack_object *functions = member(pipeline, ".shader_functions");
    if (functions->type == MSGPACK_OBJECT_MAP && functions->via.map.size > 0) {
        const msgpack_object_kv *function = functions->via.map.ptr;
        copy_text(object->function_name, sizeof(object->function_name), &function->key);
        copy_text(object->function_kind, sizeof(object->function_kind),
                  member(&function->val, ".shader_subtype"));
    }
    return 0;
}

static int read_elf(struct rgp_code_object *object, Elf *elf, const struct rgp_elf *file,
                    struct error *error)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header) || header.e_machine != EM_AMDGPU)
        return error_set(error, -EBADMSG, "not an ELF file for an AMD GPU");
    size_t size;
    if (elf_getshdrnum(elf, &size) != 0 || size == 0)
        return error_set(error, -EBADMSG, "the ELF file's sections lie outside it");
    const char *bytes = find_metadata(elf, &size);
    if (!bytes)
        return error_set(error, -ENOTSUP, "the ELF file has no metadata note");

    /* Mesa counts the note's padding in its size, so bytes may be left over. */
    msgpack_unpacked metadata;
    msgpack_unpacked_init(&metadata);
    int result;
    if (msgpack_unpack_next(&metadata, bytes, size, NULL) == MSGPACK_UNPACK_SUCCESS)
        result = read_pipeline(object, elf, file,
                               element(member(&metadata.data, "amdpal.pipelines"), 0), error);
    else
        result = error_set(error, -EBADMSG, "the metadata is not valid msgpack");
    msgpack_unpacked_destroy(&metadata);
    return result;
}

int rgp_code_object_parse(struct rgp_code_object *object, const struct rgp_elf *elf,
                          struct error *error)
{
    *object = (struct rgp_code_object){0};
    elf_version(EV_CURRENT);
    Elf *handle = elf_memory((char *)elf->data, elf->size); /* It only reads. */
    int result = read_elf(object, handle, elf, error);
    elf_end(handle);
    return result;
}
