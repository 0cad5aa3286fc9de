/* SPDX-License-Identifier: MIT */
#include "code_object.h"

#include <elf.h>
#include <msgpack.h>
#include <string.h>

#include "util/macros.h"

#define ELF_OSABI_AMDGPU_PAL 65
#define TEXT_ALIGNMENT 256

enum section {
    SECTION_NULL,
    SECTION_STRINGS,
    SECTION_TEXT,
    SECTION_SYMBOLS,
    SECTION_NOTE,
    SECTION_COUNT,
};

/* All that surrounds the code. The arrays hold the most that seven stages can need. */
struct tables {
    char strings[TEXT_ALIGNMENT - sizeof(Elf64_Ehdr)];
    size_t strings_size;
    Elf64_Sym symbols[1 + HARDWARE_STAGE_COUNT];
    char metadata[2048];
    size_t metadata_size;
    Elf64_Shdr sections[SECTION_COUNT];
};

struct note_header {
    Elf64_Nhdr header;
    char owner[8];
};

static uint32_t add_string(struct tables *tables, const char *text)
{
    size_t offset = tables->strings_size, size = strlen(text) + 1;
    assert(size <= sizeof(tables->strings) - offset);
    memcpy(tables->strings + offset, text, size);
    tables->strings_size += size;
    return (uint32_t)offset;
}

static void add_symbols(struct tables *tables, const struct rgp_code_object *object)
{
    for (uint32_t i = 0; i < object->shader_count; i++) {
        const struct rgp_shader *shader = &object->shaders[i];
        char entry[] = "_amdgpu_??_main";
        memcpy(strchr(entry, '?'), rgp_hardware_stage_name(shader->stage), 2);
        tables->symbols[1 + i] = (Elf64_Sym){
            .st_name = add_string(tables, object->function_name[0] ? object->function_name : entry),
            .st_info = ELF64_ST_INFO(STB_LOCAL, STT_FUNC),
            .st_shndx = SECTION_TEXT,
            .st_value = shader->offset,
            .st_size = shader->size,
        };
    }
}

static int append_metadata(void *context, const char *data, size_t size)
{
    struct tables *tables = context;
    assert(size <= sizeof(tables->metadata) - tables->metadata_size);
    memcpy(tables->metadata + tables->metadata_size, data, size);
    tables->metadata_size += size;
    return 0;
}

static void pack_text(msgpack_packer *packer, const char *text)
{
    msgpack_pack_str_with_body(packer, text, strlen(text));
}

/* Stages are named with a dot in front. */
static void pack_stage(msgpack_packer *packer, const char *name)
{
    msgpack_pack_str(packer, 1 + strlen(name));
    msgpack_pack_str_body(packer, ".", 1);
    msgpack_pack_str_body(packer, name, strlen(name));
}

static void pack_number(msgpack_packer *packer, const char *key, uint64_t value)
{
    pack_text(packer, key);
    msgpack_pack_uint64(packer, value);
}

static void pack_pair(msgpack_packer *packer, const char *key, uint64_t first, uint64_t second)
{
    pack_text(packer, key);
    msgpack_pack_array(packer, 2);
    msgpack_pack_uint64(packer, first);
    msgpack_pack_uint64(packer, second);
}

static void pack_api_stages(msgpack_packer *packer, const struct rgp_code_object *object)
{
    /* A geometry shader without NGG runs as two hardware stages. */
    const struct rgp_shader *shaders[SHADER_STAGE_COUNT][HARDWARE_STAGE_COUNT];
    size_t counts[SHADER_STAGE_COUNT] = {0}, present = 0;
    for (enum shader_stage stage = 0; stage < SHADER_STAGE_COUNT; stage++) {
        for (uint32_t i = 0; i < object->shader_count; i++) {
            if (object->shaders[i].api_stages & 1u << stage)
                shaders[stage][counts[stage]++] = &object->shaders[i];
        }
        present += counts[stage] > 0;
    }

    pack_text(packer, ".shaders");
    msgpack_pack_map(packer, present);
    for (enum shader_stage stage = 0; stage < SHADER_STAGE_COUNT; stage++) {
        if (counts[stage] == 0)
            continue;
        pack_stage(packer, rgp_api_stage_name(stage));
        msgpack_pack_map(packer, 2);
        pack_pair(packer, ".api_shader_hash", shaders[stage][0]->hash, 0);
        pack_text(packer, ".hardware_mapping");
        msgpack_pack_array(packer, counts[stage]);
        for (size_t i = 0; i < counts[stage]; i++)
            pack_stage(packer, rgp_hardware_stage_name(shaders[stage][i]->stage));
    }
}

static void pack_hardware_stages(msgpack_packer *packer, const struct rgp_code_object *object,
                                 const struct tables *tables)
{
    pack_text(packer, ".hardware_stages");
    msgpack_pack_map(packer, object->shader_count);
    for (uint32_t i = 0; i < object->shader_count; i++) {
        const struct rgp_shader *shader = &object->shaders[i];
        pack_stage(packer, rgp_hardware_stage_name(shader->stage));
        msgpack_pack_map(packer, 6);
        pack_text(packer, ".entry_point");
        pack_text(packer, tables->strings + tables->symbols[1 + i].st_name);
#define PACK_RESOURCE(key, member) pack_number(packer, key, shader->resources.member);
        CODE_OBJECT_RESOURCES(PACK_RESOURCE)
    }
}

static void pack_function(msgpack_packer *packer, const struct rgp_code_object *object)
{
    const struct rgp_shader_resources *resources = &object->shaders[0].resources;
    pack_text(packer, ".shader_functions");
    msgpack_pack_map(packer, 1);
    pack_text(packer, object->function_name);
    msgpack_pack_map(packer, 7);
    pack_number(packer, ".stack_frame_size_in_bytes", 0);
    pack_text(packer, ".shader_subtype");
    pack_text(packer, object->function_kind);
    pack_pair(packer, ".api_shader_hash", object->hash.low, object->hash.high);
    pack_number(packer, ".sgpr_count", resources->sgprs);
    pack_number(packer, ".vgpr_count", resources->vgprs);
    pack_number(packer, ".lds_size", resources->lds_bytes);
    pack_number(packer, ".scratch_memory_size", resources->scratch_bytes);
}

/* Inlined, the packer's many calls of its callback become plain stores. */
__attribute__((flatten)) static void add_metadata(struct tables *tables,
                                                  const struct rgp_code_object *object)
{
    bool is_function = object->function_kind[0] != '\0';
    msgpack_packer packer;
    msgpack_packer_init(&packer, tables, append_metadata);

    msgpack_pack_map(&packer, 2);
    pack_pair(&packer, "amdpal.version", 2, 1);
    pack_text(&packer, "amdpal.pipelines");
    msgpack_pack_array(&packer, 1);
    msgpack_pack_map(&packer, is_function ? 7 : 6);
    /* Mesa notes that RGP needs these two, and uses neither. */
    pack_number(&packer, ".spill_threshold", 0xffff);
    pack_number(&packer, ".user_data_limit", 32);
    pack_api_stages(&packer, object);
    pack_hardware_stages(&packer, object, tables);
    pack_pair(&packer, ".internal_pipeline_hash", object->hash.low, object->hash.high);
    pack_text(&packer, ".api");
    pack_text(&packer, "Vulkan");
    if (is_function)
        pack_function(&packer, object);
}

/* Returns where the last section ends. */
static uint64_t add_sections(struct tables *tables, const struct rgp_code_object *object)
{
    const struct rgp_shader *last = &object->shaders[object->shader_count - 1];
    Elf64_Shdr *sections = tables->sections;
    sections[SECTION_TEXT] = (Elf64_Shdr){
        .sh_name = add_string(tables, ".text"),
        .sh_type = SHT_PROGBITS,
        .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
        .sh_size = align_up(last->offset + last->size, TEXT_ALIGNMENT),
        .sh_addralign = TEXT_ALIGNMENT,
    };
    sections[SECTION_SYMBOLS] = (Elf64_Shdr){
        .sh_name = add_string(tables, ".symtab"),
        .sh_type = SHT_SYMTAB,
        .sh_size = (1 + object->shader_count) * sizeof(Elf64_Sym),
        .sh_link = SECTION_STRINGS,
        .sh_info = 1 + object->shader_count, /* the number of local symbols */
        .sh_addralign = 8,
        .sh_entsize = sizeof(Elf64_Sym),
    };
    sections[SECTION_NOTE] = (Elf64_Shdr){
        .sh_name = add_string(tables, ".note"),
        .sh_type = SHT_NOTE,
        .sh_size = sizeof(struct note_header) + align_up(tables->metadata_size, 4),
        .sh_addralign = 4,
    };
    sections[SECTION_STRINGS] = (Elf64_Shdr){
        .sh_name = add_string(tables, ".strtab"),
        .sh_type = SHT_STRTAB,
        .sh_addralign = 1,
    };
    sections[SECTION_STRINGS].sh_size = tables->strings_size;

    uint64_t end = sizeof(Elf64_Ehdr);
    for (enum section i = SECTION_STRINGS; i < SECTION_COUNT; i++) {
        sections[i].sh_offset = align_up(end, sections[i].sh_addralign);
        end = sections[i].sh_offset + sections[i].sh_size;
    }
    return end;
}

void code_object_write_record(struct sink *sink, const struct rgp_code_object *object,
                              uint32_t elf_machine)
{
    assert(object->shader_count > 0);
    struct tables tables = {0};
    add_string(&tables, "");
    add_symbols(&tables, object);
    add_metadata(&tables, object);

    const Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT,
                    ELF_OSABI_AMDGPU_PAL},
        .e_type = ET_REL,
        .e_machine = EM_AMDGPU,
        .e_version = EV_CURRENT,
        .e_shoff = align_up(add_sections(&tables, object), 8),
        .e_flags = elf_machine,
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = SECTION_COUNT,
        .e_shstrndx = SECTION_STRINGS,
    };
    const struct note_header note = {
        {sizeof(CODE_OBJECT_NOTE_OWNER), (uint32_t)tables.metadata_size, CODE_OBJECT_NOTE_TYPE},
        CODE_OBJECT_NOTE_OWNER,
    };
    const uint32_t record_size = (uint32_t)(header.e_shoff + sizeof(tables.sections));
    sink_put(sink, &record_size, sizeof(record_size));

    const uint64_t start = sink->offset;
    sink_put(sink, &header, sizeof(header));
    sink_put(sink, tables.strings, tables.strings_size);
    for (uint32_t i = 0; i < object->shader_count; i++) {
        const struct rgp_shader *shader = &object->shaders[i];
        sink_pad_to(sink, start + tables.sections[SECTION_TEXT].sh_offset + shader->offset);
        sink_put(sink, shader->code, shader->size);
    }
    sink_pad_to(sink, start + tables.sections[SECTION_SYMBOLS].sh_offset);
    SINK_PUT_ARRAY(sink, tables.symbols, 1 + object->shader_count);
    sink_put(sink, &note, sizeof(note));
    sink_put(sink, tables.metadata, tables.metadata_size);
    sink_pad_to(sink, start + header.e_shoff);
    sink_put(sink, tables.sections, sizeof(tables.sections));
}
