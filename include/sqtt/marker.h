/* SPDX-License-Identifier: MIT */
/* RGP's markers: records of a few dwords that a command stream writes to the trace's user-data
 * registers, and from which RGP takes its events, barriers, labels and pipeline binds.
 * The numbers are those of Mesa's ac_sqtt.h and of AMDVLK's sqtt_rgp_annotations.h. */
#pragma once

#include <stdint.h>

/* Markers go to USERDATA_2 and the register after it, at most two dwords a packet. */
#define MARKER_REGISTER 0x30D08u
#define MARKER_DWORDS_PER_PACKET 2u
/* GFX12 only. Two writes follow a direct draw's event: 0xF | instances << 4, then the vertices. */
#define MARKER_DRAW_SIZE_REGISTER 0x30D1Cu
#define MARKER_DRAW_SIZE_TAG 0xFu

/* Each field below is the mask of its bits. */
static inline uint32_t marker_get(uint32_t field, uint32_t dword)
{
    return (dword & field) >> __builtin_ctz(field);
}

static inline uint32_t marker_put(uint32_t field, uint32_t value)
{
    return (value << __builtin_ctz(field)) & field;
}

/* Dword 0 of every marker. Extra dwords follow the fixed ones; a label has no such field. */
#define MARKER_ID 0x0000000Fu
#define MARKER_EXTRA_DWORDS 0x00000070u

enum marker_id {
    MARKER_EVENT = 0x0,             /* type; command buffer; number; [x, y, z] */
    MARKER_COMMANDS_START = 0x1,    /* command buffer and family; device (2); VkQueueFlags */
    MARKER_COMMANDS_END = 0x2,      /* command buffer; device (2) */
    MARKER_BARRIER_START = 0x3,     /* command buffer; enum marker_barrier_reason */
    MARKER_BARRIER_END = 0x4,       /* command buffer and waits; caches */
    MARKER_LABEL = 0x5,             /* kind; unless a pop: size in bytes, text padded to dwords */
    MARKER_CALL = 0x6,              /* enum marker_call, and whether it begins or ends */
    MARKER_LAYOUT_TRANSITION = 0x9, /* operations; reserved */
    MARKER_BIND = 0xC,              /* bind point and command buffer; pipeline hash (2) */
};

/* Dword 0 of the starts and ends of command buffers and barriers. */
#define MARKER_COMMANDS_ID 0x07FFFF80u
#define MARKER_COMMANDS_FAMILY 0xF8000000u

#define MARKER_EVENT_TYPE 0x3FFFFF80u /* enum marker_event */
#define MARKER_EVENT_SEPARATE_RAY_SHADERS 0x40000000u
#define MARKER_EVENT_HAS_SIZE 0x80000000u
#define MARKER_EVENT_COMMANDS_ID 0x000FFFFFu /* dword 1 */

#define MARKER_CALL_TYPE 0x07FFFF80u
#define MARKER_CALL_IS_END 0x08000000u

#define MARKER_BIND_IS_COMPUTE 0x00000080u
#define MARKER_BIND_COMMANDS_ID 0x0FFFFF00u

#define MARKER_LABEL_KIND 0x000FF000u

enum marker_label {
    MARKER_LABEL_INSERT,
    MARKER_LABEL_POP,
    MARKER_LABEL_PUSH,
    MARKER_LABEL_OBJECT_NAME,
};

enum marker_barrier_reason {
    MARKER_BARRIER_NONE = 0,
    MARKER_BARRIER_PIPELINE = 1,
    MARKER_BARRIER_RENDER_PASS = 2,
    MARKER_BARRIER_WAIT_EVENTS = 3,
};
#define MARKER_BARRIER_IS_INTERNAL (1u << 31) /* in a reason: the driver's own barrier */
#define MARKER_BARRIER_UNKNOWN 0xFFFFFFFFu

/* What a barrier did, as bits of its end marker: dword 0 is the low half, dword 1 the high. */
#define MARKER_FLUSH_BIT(dword, bit) (UINT64_C(1) << (32 * (dword) + (bit)))
#define MARKER_FLUSH_WAIT_END_OF_PIPE MARKER_FLUSH_BIT(0, 27)
#define MARKER_FLUSH_WAIT_VS MARKER_FLUSH_BIT(0, 28)
#define MARKER_FLUSH_WAIT_PS MARKER_FLUSH_BIT(0, 29)
#define MARKER_FLUSH_WAIT_CS MARKER_FLUSH_BIT(0, 30)
#define MARKER_FLUSH_PFP_SYNC_ME MARKER_FLUSH_BIT(0, 31)
#define MARKER_FLUSH_WAIT_CP_DMA MARKER_FLUSH_BIT(1, 0)
#define MARKER_FLUSH_INVALIDATE_VECTOR MARKER_FLUSH_BIT(1, 1)
#define MARKER_FLUSH_INVALIDATE_INSTRUCTION MARKER_FLUSH_BIT(1, 2)
#define MARKER_FLUSH_INVALIDATE_SCALAR MARKER_FLUSH_BIT(1, 3)
#define MARKER_FLUSH_WRITE_L2 MARKER_FLUSH_BIT(1, 4)
#define MARKER_FLUSH_INVALIDATE_L2 MARKER_FLUSH_BIT(1, 5)
#define MARKER_FLUSH_WRITE_COLOR MARKER_FLUSH_BIT(1, 6)
#define MARKER_FLUSH_INVALIDATE_COLOR MARKER_FLUSH_BIT(1, 7)
#define MARKER_FLUSH_WRITE_DEPTH MARKER_FLUSH_BIT(1, 8)
#define MARKER_FLUSH_INVALIDATE_DEPTH MARKER_FLUSH_BIT(1, 9)
#define MARKER_FLUSH_INVALIDATE_L1 MARKER_FLUSH_BIT(1, 26)
#define MARKER_BARRIER_TRANSITIONS 0x03FFFC00u /* dword 1: a count */

/* Dword 0 of a layout transition. */
#define MARKER_TRANSITION_EXPAND_DEPTH_STENCIL (1u << 7)
#define MARKER_TRANSITION_DECOMPRESS_DCC (1u << 10)
#define MARKER_TRANSITION_DECOMPRESS_FMASK (1u << 11)
#define MARKER_TRANSITION_ELIMINATE_FAST_CLEAR (1u << 12)

/* X(identifier, number, name) */
#define MARKER_EVENTS(X)                                                                           \
    X(DRAW, 0, "vkCmdDraw")                                                                        \
    X(DRAW_INDEXED, 1, "vkCmdDrawIndexed")                                                         \
    X(DRAW_INDIRECT, 2, "vkCmdDrawIndirect")                                                       \
    X(DRAW_INDEXED_INDIRECT, 3, "vkCmdDrawIndexedIndirect")                                        \
    X(DRAW_INDIRECT_COUNT_AMD, 4, "vkCmdDrawIndirectCountAMD")                                     \
    X(DRAW_INDEXED_INDIRECT_COUNT_AMD, 5, "vkCmdDrawIndexedIndirectCountAMD")                      \
    X(DISPATCH, 6, "vkCmdDispatch")                                                                \
    X(DISPATCH_INDIRECT, 7, "vkCmdDispatchIndirect")                                               \
    X(COPY_BUFFER, 8, "vkCmdCopyBuffer")                                                           \
    X(COPY_IMAGE, 9, "vkCmdCopyImage")                                                             \
    X(BLIT_IMAGE, 10, "vkCmdBlitImage")                                                            \
    X(COPY_BUFFER_TO_IMAGE, 11, "vkCmdCopyBufferToImage")                                          \
    X(COPY_IMAGE_TO_BUFFER, 12, "vkCmdCopyImageToBuffer")                                          \
    X(UPDATE_BUFFER, 13, "vkCmdUpdateBuffer")                                                      \
    X(FILL_BUFFER, 14, "vkCmdFillBuffer")                                                          \
    X(CLEAR_COLOR_IMAGE, 15, "vkCmdClearColorImage")                                               \
    X(CLEAR_DEPTH_STENCIL_IMAGE, 16, "vkCmdClearDepthStencilImage")                                \
    X(CLEAR_ATTACHMENTS, 17, "vkCmdClearAttachments")                                              \
    X(RESOLVE_IMAGE, 18, "vkCmdResolveImage")                                                      \
    X(WAIT_EVENTS, 19, "vkCmdWaitEvents")                                                          \
    X(PIPELINE_BARRIER, 20, "vkCmdPipelineBarrier")                                                \
    X(RESET_QUERY_POOL, 21, "vkCmdResetQueryPool")                                                 \
    X(COPY_QUERY_POOL_RESULTS, 22, "vkCmdCopyQueryPoolResults")                                    \
    X(PASS_COLOR_CLEAR, 23, "render pass color clear")                                             \
    X(PASS_DEPTH_STENCIL_CLEAR, 24, "render pass depth/stencil clear")                             \
    X(PASS_RESOLVE, 25, "render pass resolve")                                                     \
    X(INTERNAL, 26, "driver-internal")                                                             \
    X(DRAW_INDIRECT_COUNT, 27, "vkCmdDrawIndirectCount")                                           \
    X(DRAW_INDEXED_INDIRECT_COUNT, 28, "vkCmdDrawIndexedIndirectCount")                            \
    X(TRACE_RAYS, 30, "vkCmdTraceRaysKHR")                                                         \
    X(TRACE_RAYS_INDIRECT, 31, "vkCmdTraceRaysIndirectKHR")                                        \
    X(BUILD_ACCELERATION_STRUCTURES, 32, "vkCmdBuildAccelerationStructuresKHR")                    \
    X(BUILD_ACCELERATION_STRUCTURES_INDIRECT, 33, "vkCmdBuildAccelerationStructuresIndirectKHR")   \
    X(COPY_ACCELERATION_STRUCTURE, 34, "vkCmdCopyAccelerationStructureKHR")                        \
    X(COPY_ACCELERATION_STRUCTURE_TO_MEMORY, 35, "vkCmdCopyAccelerationStructureToMemoryKHR")      \
    X(COPY_MEMORY_TO_ACCELERATION_STRUCTURE, 36, "vkCmdCopyMemoryToAccelerationStructureKHR")      \
    X(DRAW_MESH_TASKS, 41, "vkCmdDrawMeshTasksEXT")                                                \
    X(DRAW_MESH_TASKS_INDIRECT_COUNT, 42, "vkCmdDrawMeshTasksIndirectCountEXT")                    \
    X(DRAW_MESH_TASKS_INDIRECT, 43, "vkCmdDrawMeshTasksIndirectEXT")                               \
    X(UNKNOWN, 0x7FFF, "unattributed")

/* X(identifier, number, name) */
#define MARKER_CALLS(X)                                                                            \
    X(BIND_PIPELINE, 0, "vkCmdBindPipeline")                                                       \
    X(BIND_DESCRIPTOR_SETS, 1, "vkCmdBindDescriptorSets")                                          \
    X(BIND_INDEX_BUFFER, 2, "vkCmdBindIndexBuffer")                                                \
    X(BIND_VERTEX_BUFFERS, 3, "vkCmdBindVertexBuffers")                                            \
    X(DRAW, 4, "vkCmdDraw")                                                                        \
    X(DRAW_INDEXED, 5, "vkCmdDrawIndexed")                                                         \
    X(DRAW_INDIRECT, 6, "vkCmdDrawIndirect")                                                       \
    X(DRAW_INDEXED_INDIRECT, 7, "vkCmdDrawIndexedIndirect")                                        \
    X(DRAW_INDIRECT_COUNT_AMD, 8, "vkCmdDrawIndirectCountAMD")                                     \
    X(DRAW_INDEXED_INDIRECT_COUNT_AMD, 9, "vkCmdDrawIndexedIndirectCountAMD")                      \
    X(DISPATCH, 10, "vkCmdDispatch")                                                               \
    X(DISPATCH_INDIRECT, 11, "vkCmdDispatchIndirect")                                              \
    X(COPY_BUFFER, 12, "vkCmdCopyBuffer")                                                          \
    X(COPY_IMAGE, 13, "vkCmdCopyImage")                                                            \
    X(BLIT_IMAGE, 14, "vkCmdBlitImage")                                                            \
    X(COPY_BUFFER_TO_IMAGE, 15, "vkCmdCopyBufferToImage")                                          \
    X(COPY_IMAGE_TO_BUFFER, 16, "vkCmdCopyImageToBuffer")                                          \
    X(UPDATE_BUFFER, 17, "vkCmdUpdateBuffer")                                                      \
    X(FILL_BUFFER, 18, "vkCmdFillBuffer")                                                          \
    X(CLEAR_COLOR_IMAGE, 19, "vkCmdClearColorImage")                                               \
    X(CLEAR_DEPTH_STENCIL_IMAGE, 20, "vkCmdClearDepthStencilImage")                                \
    X(CLEAR_ATTACHMENTS, 21, "vkCmdClearAttachments")                                              \
    X(RESOLVE_IMAGE, 22, "vkCmdResolveImage")                                                      \
    X(WAIT_EVENTS, 23, "vkCmdWaitEvents")                                                          \
    X(PIPELINE_BARRIER, 24, "vkCmdPipelineBarrier")                                                \
    X(BEGIN_QUERY, 25, "vkCmdBeginQuery")                                                          \
    X(END_QUERY, 26, "vkCmdEndQuery")                                                              \
    X(RESET_QUERY_POOL, 27, "vkCmdResetQueryPool")                                                 \
    X(WRITE_TIMESTAMP, 28, "vkCmdWriteTimestamp")                                                  \
    X(COPY_QUERY_POOL_RESULTS, 29, "vkCmdCopyQueryPoolResults")                                    \
    X(PUSH_CONSTANTS, 30, "vkCmdPushConstants")                                                    \
    X(BEGIN_RENDER_PASS, 31, "vkCmdBeginRenderPass")                                               \
    X(NEXT_SUBPASS, 32, "vkCmdNextSubpass")                                                        \
    X(END_RENDER_PASS, 33, "vkCmdEndRenderPass")                                                   \
    X(EXECUTE_COMMANDS, 34, "vkCmdExecuteCommands")                                                \
    X(SET_VIEWPORT, 35, "vkCmdSetViewport")                                                        \
    X(SET_SCISSOR, 36, "vkCmdSetScissor")                                                          \
    X(SET_LINE_WIDTH, 37, "vkCmdSetLineWidth")                                                     \
    X(SET_DEPTH_BIAS, 38, "vkCmdSetDepthBias")                                                     \
    X(SET_BLEND_CONSTANTS, 39, "vkCmdSetBlendConstants")                                           \
    X(SET_DEPTH_BOUNDS, 40, "vkCmdSetDepthBounds")                                                 \
    X(SET_STENCIL_COMPARE_MASK, 41, "vkCmdSetStencilCompareMask")                                  \
    X(SET_STENCIL_WRITE_MASK, 42, "vkCmdSetStencilWriteMask")                                      \
    X(SET_STENCIL_REFERENCE, 43, "vkCmdSetStencilReference")                                       \
    X(DRAW_INDIRECT_COUNT, 44, "vkCmdDrawIndirectCount")                                           \
    X(DRAW_INDEXED_INDIRECT_COUNT, 45, "vkCmdDrawIndexedIndirectCount")                            \
    X(DRAW_MESH_TASKS, 47, "vkCmdDrawMeshTasksEXT")                                                \
    X(DRAW_MESH_TASKS_INDIRECT_COUNT, 48, "vkCmdDrawMeshTasksIndirectCountEXT")                    \
    X(DRAW_MESH_TASKS_INDIRECT, 49, "vkCmdDrawMeshTasksIndirectEXT")

/* What a draw or dispatch was for. */
enum marker_event {
#define X(identifier, number, name) MARKER_EVENT_##identifier = (number),
    MARKER_EVENTS(X)
#undef X
};

/* The API call that a pair of MARKER_CALL brackets. */
enum marker_call {
    MARKER_CALL_NONE = -1,
#define X(identifier, number, name) MARKER_CALL_##identifier = (number),
    MARKER_CALLS(X)
#undef X
};

/* Both give NULL for a number that is not listed. */
const char *marker_event_name(uint32_t event);
const char *marker_call_name(uint32_t call);
