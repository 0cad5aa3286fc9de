/* SPDX-License-Identifier: MIT */
#include "tracer/shader_resolver.h"

#include "rgp/catalog.h"
#include "tracer/shader_facts.h"
#include "util/hash_table.h"

/* At most a null export and s_endpgm. */
#define EMPTY_SHADER_DWORDS 3

/* The code that one hardware stage runs, in order. All but `main` may be NULL. */
struct stage_code {
    const struct shader_code *prolog;
    const struct shader_code *first_half; /* of a merged stage made of two shader objects */
    const struct shader_code *main;
    const struct shader_code *callee; /* a pixel epilog, or ray traversal */
};

/* One stage of a launch, while its code is filed. */
struct filing {
    struct shader_resolver *resolver;
    const struct shader_launch *launch;
    uint64_t api_hash;
    struct rgp_shader facts;
};

bool shader_resolver_init(struct shader_resolver *resolver, const struct chip *chip,
                          uint32_t window, uint64_t start_time, const struct shader_memory *memory)
{
    *resolver = (struct shader_resolver){
        .chip = chip,
        .window = window,
        .store = {.memory = *memory, .level = chip->level},
        .catalog = rgp_catalog_create(start_time),
    };
    return resolver->catalog;
}

void shader_resolver_finish(struct shader_resolver *resolver)
{
    rgp_catalog_destroy(resolver->catalog);
    shader_store_finish(&resolver->store);
}

static const struct shader_code *read_code(struct shader_resolver *resolver, uint32_t low)
{
    return shader_store_read(&resolver->store, shader_address(low, resolver->window));
}

static struct stage_code read_stage(struct shader_resolver *resolver,
                                    const struct shader_launch *launch, enum hardware_stage stage)
{
    const struct shader_registers *registers = &launch->set.stages[stage];
    struct stage_code code = {.main = read_code(resolver, registers->program * SHADER_ALIGNMENT)};
    /* RADV then either binds an empty one, or leaves another pipeline's in the registers. */
    if (stage == HARDWARE_STAGE_PS && launch->lacks_fragment_shader)
        return code.main && code.main->count <= EMPTY_SHADER_DWORDS ? code : (struct stage_code){0};
    if (!code.main) {
        resolver->unreadable = true;
        return code;
    }

    /* A vertex prolog ends by jumping to its shader. */
    const struct shader_code *next =
        code.main->ends_in_jump && registers->prolog_argument
            ? read_code(resolver, registers->prolog_argument & ~SHADER_POINTER_PRESENT)
            : NULL;
    if (next)
        code = (struct stage_code){.prolog = code.main, .main = next};

    /* A constant can look like a jump target, so a target counts only if the code jumps. */
    next = code.main->jumps && registers->jump_target ? read_code(resolver, registers->jump_target)
                                                      : NULL;
    if (next && hardware_stage_is_merged(resolver->chip->level, stage)) {
        code.first_half = code.main;
        code.main = next;
    } else {
        code.callee = next;
    }
    return code;
}

static void add_sighting(const struct filing *filing, uint64_t api_hash,
                         struct rgp_sighting sighting, const struct shader_code *code)
{
    sighting.shader.offset = code->address;
    sighting.shader.hash = code->hash;
    sighting.shader.code = code->dwords;
    sighting.shader.size = code->count * sizeof(uint32_t);
    sighting.cpu_time = filing->launch->cpu_time;
    if (!rgp_catalog_add(filing->resolver->catalog, api_hash, &sighting))
        filing->resolver->out_of_memory = true;
}

/* A pipeline has room for one shader of each stage, so a part is filed as a pipeline of its own.
 * The trace's addresses lead to it. */
static void add_part(const struct filing *filing, const struct shader_code *code,
                     enum shader_stage stage, const char *name)
{
    if (!code)
        return;
    struct rgp_sighting sighting = {.shader = filing->facts};
    sighting.shader.api_stages = 1u << stage;
    add_sighting(filing, code->hash, sighting, code);
    rgp_catalog_name(filing->resolver->catalog, code->hash, name);
}

static void add_function(const struct filing *filing, const struct shader_code *code,
                         const char *name, const char *kind)
{
    const struct rgp_sighting sighting = {
        .shader = filing->facts,
        .function_name = name,
        .function_kind = kind,
    };
    if (code)
        add_sighting(filing, filing->api_hash, sighting, code);
}

static void add_stage(const struct filing *filing, enum hardware_stage stage,
                      const struct stage_code *code)
{
    const struct shader_launch *launch = filing->launch;
    if (stage == HARDWARE_STAGE_CS && code->main->jumps &&
        (code->callee || launch->function_count)) {
        add_function(filing, code->main, "_amdgpu_cs_main", "Unknown");
        add_function(filing, code->callee, "traversal", "Traversal");
        for (uint32_t i = 0; i < launch->function_count; i++) {
            const struct shader_function *function = &launch->functions[i];
            add_function(filing, read_code(filing->resolver, function->address), function->name,
                         function->kind);
        }
        return;
    }
    add_sighting(filing, filing->api_hash, (struct rgp_sighting){.shader = filing->facts},
                 code->main);
    add_part(filing, code->callee, SHADER_STAGE_FRAGMENT, "pixel epilog");
    add_part(filing, code->prolog, SHADER_STAGE_VERTEX, "vertex prolog");
    if (stage == HARDWARE_STAGE_GS && launch->set.stages_enable & STAGES_ENABLE_HS)
        add_part(filing, code->first_half, SHADER_STAGE_TESS_EVALUATION, "domain half");
    else
        add_part(filing, code->first_half, SHADER_STAGE_VERTEX, "vertex half");
}

uint64_t shader_resolver_add(struct shader_resolver *resolver, const struct shader_launch *launch)
{
    struct stage_code stages[HARDWARE_STAGE_COUNT] = {0};
    uint64_t code_hash = 0;
    for (enum hardware_stage stage = 0; stage < HARDWARE_STAGE_COUNT; stage++) {
        if (launch->set.stages[stage].wave_size)
            stages[stage] = read_stage(resolver, launch, stage);
        const struct shader_code *main = stages[stage].main;
        if (main)
            code_hash = XXH3_64bits_withSeed(&main->hash, sizeof(main->hash), code_hash);
    }

    struct filing filing = {
        .resolver = resolver,
        .launch = launch,
        .api_hash = launch->api_hash ? launch->api_hash : code_hash,
    };
    for (enum hardware_stage stage = 0; stage < HARDWARE_STAGE_COUNT; stage++) {
        if (!stages[stage].main)
            continue;
        filing.facts = shader_facts(resolver->chip, &launch->set, stage, launch->has_task_shader);
        add_stage(&filing, stage, &stages[stage]);
    }
    return filing.api_hash;
}

void shader_resolver_name(struct shader_resolver *resolver, uint64_t api_hash, const char *name)
{
    rgp_catalog_name(resolver->catalog, api_hash, name);
}

struct shader_results shader_resolver_results(struct shader_resolver *resolver)
{
    struct shader_results results = {
        .unreadable = resolver->unreadable,
        .out_of_memory = resolver->out_of_memory,
    };
    if (rgp_catalog_build(resolver->catalog, &results.code))
        results.shader_count = rgp_catalog_shader_count(resolver->catalog);
    else
        results.out_of_memory = true;
    return results;
}
