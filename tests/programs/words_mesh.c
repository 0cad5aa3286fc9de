/* SPDX-License-Identifier: MIT */
/* Words for mesh and task shaders. */
#include "script.h"

static void bind_mesh(struct runner *runner, const struct step *step)
{
    runner->pipeline = pipeline_get_mesh(runner->gpu, runner->pass, step_has(step, "task"));
    vkCmdBindPipeline(runner->commands, VK_PIPELINE_BIND_POINT_GRAPHICS, runner->pipeline);
}

static void draw_mesh(struct runner *runner, const struct step *step)
{
    PFN_vkCmdDrawMeshTasksEXT call = GPU_CALL(runner->gpu, vkCmdDrawMeshTasksEXT);
    call(runner->commands, step_number(runner, step, 0, 1), 1, 1);
}

/* A dispatch's parameters serve as a mesh draw's. */
static void draw_mesh_indirect(struct runner *runner, const struct step *step)
{
    struct gpu *gpu = runner->gpu;
    VkDeviceSize offset = offsetof(struct gpu_data, dispatch);
    uint32_t stride = sizeof(gpu->data->dispatch);
    if (step_has(step, "count")) {
        PFN_vkCmdDrawMeshTasksIndirectCountEXT call =
            GPU_CALL(gpu, vkCmdDrawMeshTasksIndirectCountEXT);
        call(runner->commands, gpu->buffer, offset, gpu->buffer, gpu_number_offset(1), 1, stride);
    } else {
        PFN_vkCmdDrawMeshTasksIndirectEXT call = GPU_CALL(gpu, vkCmdDrawMeshTasksIndirectEXT);
        call(runner->commands, gpu->buffer, offset, 1, stride);
    }
}

static const struct word mesh_words[] = {
    {"bindmesh", bind_mesh, "[=task]: bind a mesh pipeline that suits the pass; `push` follows",
     "VK_EXT_mesh_shader"},
    {"mesh", draw_mesh, "[=GROUPS]: a mesh draw"},
    {"meshindirect", draw_mesh_indirect, "[=count]: an indirect mesh draw of one group"},
};
REGISTER_WORDS(mesh_words)
