/* SPDX-License-Identifier: MIT */
/* Lists the functions of objects/pipelines/ that the loader calls directly. */
#include "hooks.h"
#include "objects/pipelines/binaries.h"
#include "objects/pipelines/creation.h"
#include "objects/pipelines/modules.h"
#include "objects/pipelines/shader_objects.h"

const struct hook pipeline_hooks[] = {
    HOOK(CreateShaderModule),
    HOOK(DestroyShaderModule),
    HOOK(GetShaderModuleCreateInfoIdentifierEXT),
    HOOK(CreateGraphicsPipelines),
    HOOK(CreateComputePipelines),
    HOOK(CreateRayTracingPipelinesKHR),
    HOOK(CreateRayTracingPipelinesNV),
    HOOK(DestroyPipeline),
    HOOK(DeferredOperationJoinKHR),
    HOOK(GetDeferredOperationResultKHR),
    HOOK(GetDeferredOperationMaxConcurrencyKHR),
    HOOK(DestroyDeferredOperationKHR),
    HOOK(CreatePipelineBinariesKHR),
    HOOK(CreateShadersEXT),
    HOOK(GetShaderBinaryDataEXT),
    HOOK(DestroyShaderEXT),
    {0},
};
