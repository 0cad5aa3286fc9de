/* SPDX-License-Identifier: MIT */
/* Words for the ways in which a program makes one compute shader, with or without a cache of its
 * own. The cache is a file for each variant in the folder VKSCRIPT_CACHE, or else here. With `warm`
 * a word gives the driver only what that file holds. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "newer_api.h"
#include "pipelines.h"
#include "script.h"

#define MAX_CACHE_SIZE (1 << 20)

struct cache {
    uint32_t variant;
    bool is_warm;
    size_t size;
    void *data; /* room for MAX_CACHE_SIZE bytes */
};

static FILE *open_cache_file(const struct cache *cache)
{
    const char *folder = getenv("VKSCRIPT_CACHE");
    char path[4096];
    snprintf(path, sizeof(path), "%s/variant%u.cache", folder ? folder : ".", cache->variant);
    FILE *file = fopen(path, cache->is_warm ? "rb" : "wb");
    if (!file)
        die(EXIT_FAILURE, "cannot open %s", path);
    return file;
}

static struct cache cache_open(const struct runner *runner, const struct step *step)
{
    struct cache cache = {
        .variant = step_number(runner, step, 0, 0),
        .is_warm = step_has(step, "warm"),
        .size = MAX_CACHE_SIZE,
        .data = allocated(calloc(1, MAX_CACHE_SIZE)),
    };
    if (cache.is_warm) {
        FILE *file = open_cache_file(&cache);
        cache.size = fread(cache.data, 1, MAX_CACHE_SIZE, file);
        fclose(file);
    }
    return cache;
}

static void cache_close(struct cache *cache)
{
    if (!cache->is_warm) {
        FILE *file = open_cache_file(cache);
        fwrite(cache->data, 1, cache->size, file);
        fclose(file);
    }
    free(cache->data);
}

/* Free its `pCode`. */
static VkShaderModuleCreateInfo code_of(uint32_t variant)
{
    return (VkShaderModuleCreateInfo){
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
        .codeSize = work_compute_code.size,
        .pCode = spirv_variant(work_compute_code, variant),
    };
}

static VkComputePipelineCreateInfo compute_info(const struct gpu *gpu, const void *stage_chain)
{
    return (VkComputePipelineCreateInfo){
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .pNext = stage_chain,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .pName = "main"},
        .layout = gpu->layout,
    };
}

/* False if the driver asks for the SPIR-V. */
static bool create_and_bind(struct runner *runner, const VkComputePipelineCreateInfo *info)
{
    VkPipeline pipeline;
    CHECK(vkCreateComputePipelines(runner->gpu->device, VK_NULL_HANDLE, 1, info, NULL, &pipeline));
    if (pipeline) {
        runner->pipeline = pipeline_keep(runner->gpu, pipeline);
        vkCmdBindPipeline(runner->commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    }
    return pipeline != VK_NULL_HANDLE;
}

static void bind_inline(struct runner *runner, const struct step *step)
{
    VkShaderModuleCreateInfo code = code_of(step_number(runner, step, 0, 0));
    const VkDebugUtilsObjectNameInfoEXT name = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
        .objectType = VK_OBJECT_TYPE_SHADER_MODULE,
        .pObjectName = "inline code",
    };
    const struct flags_2_info flags = {.type = STRUCTURE_TYPE_FLAGS_2_INFO};
    code.pNext = step_has(step, "named") ? &name : NULL;
    VkComputePipelineCreateInfo info = compute_info(runner->gpu, &code);
    info.pNext = step_has(step, "flags2") ? &flags : NULL;
    create_and_bind(runner, &info);
    free((void *)code.pCode);
}

/* As DXVK and vkd3d-proton do: the identifier first, and the SPIR-V if the driver asks for it. */
static void bind_identified(struct runner *runner, const struct step *step)
{
    struct gpu *gpu = runner->gpu;
    struct cache cache = cache_open(runner, step);
    VkShaderModuleIdentifierEXT *identifier = cache.data;
    VkShaderModuleCreateInfo code = code_of(cache.variant);
    if (!cache.is_warm) {
        PFN_vkGetShaderModuleCreateInfoIdentifierEXT get =
            GPU_CALL(gpu, vkGetShaderModuleCreateInfoIdentifierEXT);
        identifier->sType = VK_STRUCTURE_TYPE_SHADER_MODULE_IDENTIFIER_EXT;
        get(gpu->device, &code, identifier);
        cache.size = sizeof(*identifier);
    }
    const VkPipelineShaderStageModuleIdentifierCreateInfoEXT identified = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT,
        .identifierSize = identifier->identifierSize,
        .pIdentifier = identifier->identifier,
    };
    VkComputePipelineCreateInfo info = compute_info(gpu, &identified);
    info.flags = VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT;
    bool is_cached = create_and_bind(runner, &info);
    puts(is_cached ? "from the identifier" : "from the SPIR-V");
    if (!is_cached) {
        info = compute_info(gpu, &code);
        create_and_bind(runner, &info);
    }
    free((void *)code.pCode);
    cache_close(&cache);
}

/* The cache holds a key, and then the data. A compute pipeline has one binary. */
static void bind_binary(struct runner *runner, const struct step *step)
{
    struct gpu *gpu = runner->gpu;
    struct cache cache = cache_open(runner, step);
    struct pipeline_binary_key *key = cache.data;
    struct binary_data data = {.size = cache.size - sizeof(*key), .bytes = key + 1};
    uint64_t binary;
    struct pipeline_binary_list list = {
        .sType = STRUCTURE_TYPE_PIPELINE_BINARY_HANDLES, .count = 1, .pPipelineBinaries = &binary};
    struct pipeline_binary_create_info source = {.sType =
                                                     STRUCTURE_TYPE_PIPELINE_BINARY_CREATE_INFO};
    const struct binary_keys_and_data saved = {.count = 1, .keys = key, .data = &data};
    PFN_create_binaries create = GPU_CALL_AS(gpu, PFN_create_binaries, vkCreatePipelineBinariesKHR);
    VkComputePipelineCreateInfo info = compute_info(gpu, NULL);

    if (cache.is_warm) {
        source.pKeysAndDataInfo = &saved;
        CHECK(create(gpu->device, &source, NULL, &list));
        list.sType = STRUCTURE_TYPE_PIPELINE_BINARY_INFO;
        info.pNext = &list;
        create_and_bind(runner, &info);
    } else {
        const struct flags_2_info flags = {.type = STRUCTURE_TYPE_FLAGS_2_INFO,
                                           .flags = PIPELINE_CREATE_CAPTURE_DATA};
        info.pNext = &flags;
        info.stage =
            pipeline_stage(gpu, VK_SHADER_STAGE_COMPUTE_BIT, work_compute_code, cache.variant);
        create_and_bind(runner, &info);
        vkDestroyShaderModule(gpu->device, info.stage.module, NULL);
        source.pipeline = runner->pipeline;
        CHECK(create(gpu->device, &source, NULL, &list));
        const struct pipeline_binary_data_info which = {
            .sType = STRUCTURE_TYPE_PIPELINE_BINARY_DATA_INFO, .pipelineBinary = binary};
        PFN_get_binary_data get = GPU_CALL_AS(gpu, PFN_get_binary_data, vkGetPipelineBinaryDataKHR);
        key->sType = STRUCTURE_TYPE_PIPELINE_BINARY_KEY;
        CHECK(get(gpu->device, &which, key, &data.size, NULL));
        CHECK(get(gpu->device, &which, key, &data.size, data.bytes));
        cache.size = sizeof(*key) + data.size;
    }
    GPU_CALL_AS(gpu, PFN_destroy_object, vkDestroyPipelineBinaryKHR)(gpu->device, binary, NULL);
    cache_close(&cache);
}

/* The shader is left for the process's end to free. */
static void bind_object(struct runner *runner, const struct step *step)
{
    struct gpu *gpu = runner->gpu;
    struct cache cache = cache_open(runner, step);
    VkShaderModuleCreateInfo code = code_of(cache.variant);
    const struct shader_object_create_info info = {
        .sType = STRUCTURE_TYPE_SHADER_CREATE_INFO,
        .stage = VK_SHADER_STAGE_COMPUTE_BIT,
        .codeType = cache.is_warm ? SHADER_OBJECT_CODE_BINARY : SHADER_OBJECT_CODE_SPIRV,
        .codeSize = cache.is_warm ? cache.size : code.codeSize,
        .pCode = cache.is_warm ? cache.data : code.pCode,
        .pName = "main",
        .pushConstantRangeCount = 1,
        .pPushConstantRanges =
            &(VkPushConstantRange){VK_SHADER_STAGE_ALL, 0, sizeof(struct push_constants)},
    };
    uint64_t shader;
    PFN_create_shaders create = GPU_CALL_AS(gpu, PFN_create_shaders, vkCreateShadersEXT);
    PFN_get_shader_binary get = GPU_CALL_AS(gpu, PFN_get_shader_binary, vkGetShaderBinaryDataEXT);
    PFN_bind_shaders bind = GPU_CALL_AS(gpu, PFN_bind_shaders, vkCmdBindShadersEXT);
    CHECK(create(gpu->device, 1, &info, NULL, &shader));
    if (!cache.is_warm && !step_has(step, "unsaved")) {
        CHECK(get(gpu->device, shader, &cache.size, NULL));
        CHECK(get(gpu->device, shader, &cache.size, cache.data));
    }
    bind(runner->commands, 1, &info.stage, &shader);
    free((void *)code.pCode);
    cache_close(&cache);
}

static const struct word cache_words[] = {
    {.name = "computeinline",
     .run = bind_inline,
     .usage =
         "[=VARIANT,flags2,named]: bind a new compute pipeline with inline SPIR-V; `push` follows",
     .extension = "VK_KHR_maintenance5"},
    {.name = "computeidentifier",
     .run = bind_identified,
     .usage = "[=VARIANT,warm]: the same from a module identifier",
     .extension = "VK_KHR_maintenance5 VK_EXT_shader_module_identifier"},
    {.name = "computebinary",
     .run = bind_binary,
     .usage = "[=VARIANT,warm]: the same with pipeline binaries",
     .extension = "VK_KHR_maintenance5 VK_KHR_pipeline_binary"},
    {.name = "computeobject",
     .run = bind_object,
     .usage = "[=VARIANT,warm,unsaved]: the same with a shader object",
     .extension = "VK_EXT_shader_object"},
};
REGISTER_WORDS(cache_words)
