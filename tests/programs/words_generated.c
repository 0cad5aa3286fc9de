/* SPDX-License-Identifier: MIT */
/* The word for VK_EXT_device_generated_commands, which is newer than the oldest headers. */
#include "script.h"

#define TYPE(number) ((VkStructureType)(1000572000 + (number)))
#define TOKEN_DRAW 6
#define TOKEN_DISPATCH 9
#define PM4_NOP_DWORD 0xffff1000u

struct token {
    VkStructureType type;
    const void *next;
    uint32_t kind;
    const void *data;
    uint32_t offset;
};

struct layout_info {
    VkStructureType type;
    const void *next;
    VkFlags flags, stages;
    uint32_t stride;
    VkPipelineLayout pipeline_layout;
    uint32_t token_count;
    const struct token *tokens;
};

struct pipeline_info {
    VkStructureType type;
    void *next;
    VkPipeline pipeline;
};

struct memory_info {
    VkStructureType type;
    const void *next;
    uint64_t execution_set, layout;
    uint32_t sequences, draws;
};

struct commands_info {
    VkStructureType type;
    const void *next;
    VkFlags stages;
    uint64_t execution_set, layout;
    VkDeviceAddress input, input_size, output, output_size;
    uint32_t sequences;
    VkDeviceAddress count_address;
    uint32_t draws;
};

typedef VkResult(VKAPI_PTR *create_layout_function)(VkDevice, const struct layout_info *,
                                                    const void *, uint64_t *);
typedef void(VKAPI_PTR *get_memory_function)(VkDevice, const struct memory_info *,
                                             VkMemoryRequirements2 *);
typedef void(VKAPI_PTR *execute_function)(VkCommandBuffer, VkBool32, const struct commands_info *);

/* A GPU that does not run the driver's generating shader finds empty packets there. */
static VkDeviceAddress create_output(struct gpu *gpu, const VkMemoryRequirements *requirements)
{
    const VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = requirements->size,
        .usage = VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT,
    };
    VkBufferDeviceAddressInfo address = {VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO};
    CHECK(vkCreateBuffer(gpu->device, &info, NULL, &address.buffer));
    VkDeviceMemory memory =
        gpu_allocate(gpu, requirements,
                     VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    CHECK(vkBindBufferMemory(gpu->device, address.buffer, memory, 0));
    void *mapped;
    CHECK(vkMapMemory(gpu->device, memory, 0, VK_WHOLE_SIZE, 0, &mapped));
    for (size_t i = 0; i < requirements->size / sizeof(uint32_t); i++)
        ((uint32_t *)mapped)[i] = PM4_NOP_DWORD;
    return vkGetBufferDeviceAddress(gpu->device, &address);
}

static void generate(struct runner *runner, const struct step *step)
{
    struct gpu *gpu = runner->gpu;
    bool draws = step_has(step, "draw");
    const struct token token = {TYPE(7), NULL, draws ? TOKEN_DRAW : TOKEN_DISPATCH};
    const struct pipeline_info pipeline = {TYPE(13), NULL, runner->pipeline};
    struct commands_info info = {
        .type = TYPE(4),
        .next = &pipeline,
        .stages = draws ? VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT
                        : VK_SHADER_STAGE_COMPUTE_BIT,
        .input = gpu->buffer_address +
                 (draws ? offsetof(struct gpu_data, draws) : offsetof(struct gpu_data, dispatch)),
        .input_size = draws ? sizeof(VkDrawIndirectCommand) : sizeof(VkDispatchIndirectCommand),
        .sequences = 1,
    };
    const struct layout_info layout = {
        TYPE(6), NULL, 0, info.stages, (uint32_t)info.input_size, gpu->layout, 1, &token};
    create_layout_function create = (create_layout_function)vkGetDeviceProcAddr(
        gpu->device, "vkCreateIndirectCommandsLayoutEXT");
    CHECK(create(gpu->device, &layout, NULL, &info.layout));

    VkMemoryRequirements2 needs = {VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2};
    get_memory_function get_memory = (get_memory_function)vkGetDeviceProcAddr(
        gpu->device, "vkGetGeneratedCommandsMemoryRequirementsEXT");
    get_memory(gpu->device, &(struct memory_info){TYPE(2), &pipeline, 0, info.layout, 1}, &needs);
    info.output = create_output(gpu, &needs.memoryRequirements);
    info.output_size = needs.memoryRequirements.size;

    execute_function execute =
        (execute_function)vkGetDeviceProcAddr(gpu->device, "vkCmdExecuteGeneratedCommandsEXT");
    execute(runner->commands, VK_FALSE, &info);
}

static const struct word generated_words[] = {
    {"generate", generate,
     "[=draw]: a device-generated dispatch or draw; its objects are never freed",
     "VK_EXT_device_generated_commands"},
};
REGISTER_WORDS(generated_words)
