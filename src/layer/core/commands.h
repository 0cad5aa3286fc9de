/* SPDX-License-Identifier: MIT */
/* The one list of the vkCmd* commands that the layer logs. It feeds the dispatch table, the hooks,
 * the CSV's type words and RGP's marker types; a test holds it against the Vulkan registry.
 *
 * X(name, kind, CSV type, RGP call, RGP event, details, parameter types after the command buffer)
 *
 * `details` names a function of hooks/work.c, in which p1, p2... are those parameters. */
#pragma once

#include <stdint.h>

#include "sqtt/marker.h"
#include "vulkan.h"

enum command_kind {
    /* Work whose packets and shaders are the program's own. */
    COMMAND_KIND_DRAW,
    COMMAND_KIND_DISPATCH,
    COMMAND_KIND_TRACE_RAYS,
    /* Work that the driver carries out as it likes: copies, clears, builds, generated commands. */
    COMMAND_KIND_DRIVER_WORK,
    COMMAND_KIND_BARRIER,
    COMMAND_KIND_PASS_BEGIN,
    COMMAND_KIND_PASS_NEXT,
    COMMAND_KIND_PASS_END,
    COMMAND_KIND_EXECUTE,
    COMMAND_KIND_BIND,
    COMMAND_KIND_LABEL_BEGIN,
    COMMAND_KIND_LABEL_END,
    COMMAND_KIND_LABEL_INSERT,
    /* Queries, events and the like, for which a driver may emit work or flushes. */
    COMMAND_KIND_OTHER,
};

/* clang-format off */
#define WITH_ALIAS(X, suffix, name, ...) X(name, __VA_ARGS__) X(name##suffix, __VA_ARGS__)

#define DRAW_COUNT_TYPES VkBuffer, VkDeviceSize, VkBuffer, VkDeviceSize, uint32_t, uint32_t
#define DRAW_INDIRECT_TYPES VkBuffer, VkDeviceSize, uint32_t, uint32_t
#define RAY_TABLE_TYPES const VkStridedDeviceAddressRegionKHR *, \
    const VkStridedDeviceAddressRegionKHR *, const VkStridedDeviceAddressRegionKHR *, \
    const VkStridedDeviceAddressRegionKHR *
#define BARRIER_TYPES uint32_t, const VkMemoryBarrier *, uint32_t, const VkBufferMemoryBarrier *, \
    uint32_t, const VkImageMemoryBarrier *
#define IMAGE_PAIR_TYPES VkImage, VkImageLayout, VkImage, VkImageLayout, uint32_t

#define DRAW_COMMANDS(X) \
    X(Draw, DRAW, "draw", DRAW, DRAW, draw(p1, p2), uint32_t, uint32_t, uint32_t, uint32_t) \
    X(DrawIndexed, DRAW, "draw indexed", DRAW_INDEXED, DRAW_INDEXED, draw(p1, p2), \
      uint32_t, uint32_t, uint32_t, int32_t, uint32_t) \
    X(DrawMultiEXT, DRAW, "draw multi", DRAW, DRAW, multi_draw(p1, p2, p3, p5), \
      uint32_t, const VkMultiDrawInfoEXT *, uint32_t, uint32_t, uint32_t) \
    X(DrawMultiIndexedEXT, DRAW, "draw indexed multi", DRAW_INDEXED, DRAW_INDEXED, \
      multi_draw(p1, p2, p3, p5), \
      uint32_t, const VkMultiDrawIndexedInfoEXT *, uint32_t, uint32_t, uint32_t, const int32_t *) \
    X(DrawIndirect, DRAW, "draw indirect", DRAW_INDIRECT, DRAW_INDIRECT, indirect(p3), \
      DRAW_INDIRECT_TYPES) \
    X(DrawIndexedIndirect, DRAW, "draw indexed indirect", DRAW_INDEXED_INDIRECT, \
      DRAW_INDEXED_INDIRECT, indirect(p3), DRAW_INDIRECT_TYPES) \
    WITH_ALIAS(X, KHR, DrawIndirectCount, DRAW, "draw indirect count", DRAW_INDIRECT_COUNT, \
      DRAW_INDIRECT_COUNT, gpu_counted(p5), DRAW_COUNT_TYPES) \
    X(DrawIndirectCountAMD, DRAW, "draw indirect count", DRAW_INDIRECT_COUNT, \
      DRAW_INDIRECT_COUNT, gpu_counted(p5), DRAW_COUNT_TYPES) \
    WITH_ALIAS(X, KHR, DrawIndexedIndirectCount, DRAW, "draw indexed indirect count", \
      DRAW_INDEXED_INDIRECT_COUNT, DRAW_INDEXED_INDIRECT_COUNT, gpu_counted(p5), DRAW_COUNT_TYPES) \
    X(DrawIndexedIndirectCountAMD, DRAW, "draw indexed indirect count", \
      DRAW_INDEXED_INDIRECT_COUNT, DRAW_INDEXED_INDIRECT_COUNT, gpu_counted(p5), DRAW_COUNT_TYPES) \
    X(DrawIndirectByteCountEXT, DRAW, "draw indirect byte count", DRAW, DRAW, gpu_counted(p1), \
      uint32_t, uint32_t, VkBuffer, VkDeviceSize, uint32_t, uint32_t) \
    X(DrawMeshTasksEXT, DRAW, "draw mesh", DRAW_MESH_TASKS, DRAW_MESH_TASKS, grid(p1, p2, p3), \
      uint32_t, uint32_t, uint32_t) \
    X(DrawMeshTasksIndirectEXT, DRAW, "draw mesh indirect", DRAW_MESH_TASKS_INDIRECT, \
      DRAW_MESH_TASKS_INDIRECT, indirect(p3), DRAW_INDIRECT_TYPES) \
    X(DrawMeshTasksIndirectCountEXT, DRAW, "draw mesh indirect count", \
      DRAW_MESH_TASKS_INDIRECT_COUNT, DRAW_MESH_TASKS_INDIRECT_COUNT, gpu_counted(p5), \
      DRAW_COUNT_TYPES) \
    X(DrawMeshTasksNV, DRAW, "draw mesh", DRAW_MESH_TASKS, DRAW_MESH_TASKS, grid(p1, 1, 1), \
      uint32_t, uint32_t) \
    X(DrawMeshTasksIndirectNV, DRAW, "draw mesh indirect", DRAW_MESH_TASKS_INDIRECT, \
      DRAW_MESH_TASKS_INDIRECT, indirect(p3), DRAW_INDIRECT_TYPES) \
    X(DrawMeshTasksIndirectCountNV, DRAW, "draw mesh indirect count", \
      DRAW_MESH_TASKS_INDIRECT_COUNT, DRAW_MESH_TASKS_INDIRECT_COUNT, gpu_counted(p5), \
      DRAW_COUNT_TYPES) \
    X(DrawClusterHUAWEI, DRAW, "draw cluster", DRAW, DRAW, grid(p1, p2, p3), \
      uint32_t, uint32_t, uint32_t) \
    X(DrawClusterIndirectHUAWEI, DRAW, "draw cluster indirect", DRAW_INDIRECT, DRAW_INDIRECT, \
      gpu_counted(1), VkBuffer, VkDeviceSize)

#define DISPATCH_COMMANDS(X) \
    X(Dispatch, DISPATCH, "compute", DISPATCH, DISPATCH, grid(p1, p2, p3), \
      uint32_t, uint32_t, uint32_t) \
    WITH_ALIAS(X, KHR, DispatchBase, DISPATCH, "compute", DISPATCH, DISPATCH, grid(p4, p5, p6), \
      uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t) \
    X(DispatchIndirect, DISPATCH, "compute indirect", DISPATCH_INDIRECT, DISPATCH_INDIRECT, \
      gpu_counted(1), VkBuffer, VkDeviceSize) \
    X(TraceRaysKHR, TRACE_RAYS, "trace rays", DISPATCH, TRACE_RAYS, grid(p5, p6, p7), \
      RAY_TABLE_TYPES, uint32_t, uint32_t, uint32_t) \
    X(TraceRaysIndirectKHR, TRACE_RAYS, "trace rays indirect", DISPATCH, TRACE_RAYS_INDIRECT, \
      gpu_counted(1), RAY_TABLE_TYPES, VkDeviceAddress) \
    X(TraceRaysIndirect2KHR, TRACE_RAYS, "trace rays indirect", DISPATCH, TRACE_RAYS_INDIRECT, \
      gpu_counted(1), VkDeviceAddress) \
    X(TraceRaysNV, TRACE_RAYS, "trace rays", DISPATCH, TRACE_RAYS, grid(p12, p13, p14), \
      VkBuffer, VkDeviceSize, VkBuffer, VkDeviceSize, VkDeviceSize, VkBuffer, VkDeviceSize, \
      VkDeviceSize, VkBuffer, VkDeviceSize, VkDeviceSize, uint32_t, uint32_t, uint32_t)

#define TRANSFER(X, name, type, rgp, ...) X(name, DRIVER_WORK, type, rgp, rgp, none(), __VA_ARGS__)
#define TRANSFER2(X, name, ...) TRANSFER(X, name, __VA_ARGS__) TRANSFER(X, name##KHR, __VA_ARGS__)
#define TRANSFER_COMMANDS(X) \
    TRANSFER(X, CopyBuffer, "copy", COPY_BUFFER, VkBuffer, VkBuffer, uint32_t, \
      const VkBufferCopy *) \
    TRANSFER(X, CopyImage, "copy", COPY_IMAGE, IMAGE_PAIR_TYPES, const VkImageCopy *) \
    TRANSFER(X, CopyBufferToImage, "copy", COPY_BUFFER_TO_IMAGE, VkBuffer, VkImage, \
      VkImageLayout, uint32_t, const VkBufferImageCopy *) \
    TRANSFER(X, CopyImageToBuffer, "copy", COPY_IMAGE_TO_BUFFER, VkImage, VkImageLayout, \
      VkBuffer, uint32_t, const VkBufferImageCopy *) \
    TRANSFER(X, UpdateBuffer, "copy", UPDATE_BUFFER, VkBuffer, VkDeviceSize, VkDeviceSize, \
      const void *) \
    TRANSFER(X, BlitImage, "blit", BLIT_IMAGE, IMAGE_PAIR_TYPES, const VkImageBlit *, VkFilter) \
    TRANSFER(X, ResolveImage, "resolve", RESOLVE_IMAGE, IMAGE_PAIR_TYPES, const VkImageResolve *) \
    TRANSFER(X, FillBuffer, "clear", FILL_BUFFER, VkBuffer, VkDeviceSize, VkDeviceSize, uint32_t) \
    TRANSFER(X, ClearColorImage, "clear", CLEAR_COLOR_IMAGE, VkImage, VkImageLayout, \
      const VkClearColorValue *, uint32_t, const VkImageSubresourceRange *) \
    TRANSFER(X, ClearDepthStencilImage, "clear", CLEAR_DEPTH_STENCIL_IMAGE, VkImage, \
      VkImageLayout, const VkClearDepthStencilValue *, uint32_t, const VkImageSubresourceRange *) \
    TRANSFER(X, ClearAttachments, "clear", CLEAR_ATTACHMENTS, uint32_t, \
      const VkClearAttachment *, uint32_t, const VkClearRect *) \
    TRANSFER2(X, CopyBuffer2, "copy", COPY_BUFFER, const VkCopyBufferInfo2 *) \
    TRANSFER2(X, CopyImage2, "copy", COPY_IMAGE, const VkCopyImageInfo2 *) \
    TRANSFER2(X, CopyBufferToImage2, "copy", COPY_BUFFER_TO_IMAGE, \
      const VkCopyBufferToImageInfo2 *) \
    TRANSFER2(X, CopyImageToBuffer2, "copy", COPY_IMAGE_TO_BUFFER, \
      const VkCopyImageToBufferInfo2 *) \
    TRANSFER2(X, BlitImage2, "blit", BLIT_IMAGE, const VkBlitImageInfo2 *) \
    TRANSFER2(X, ResolveImage2, "resolve", RESOLVE_IMAGE, const VkResolveImageInfo2 *)

#define BUILD(X, name, type, event, ...) \
    X(name, DRIVER_WORK, type, DISPATCH, event, none(), __VA_ARGS__)
/* Work for which RGP has no name. */
#define UNNAMED(X, name, type, ...) X(name, DRIVER_WORK, type, NONE, INTERNAL, none(), __VA_ARGS__)
#define DRIVER_WORK_COMMANDS(X) \
    BUILD(X, BuildAccelerationStructuresKHR, "build", BUILD_ACCELERATION_STRUCTURES, uint32_t, \
      const VkAccelerationStructureBuildGeometryInfoKHR *, \
      const VkAccelerationStructureBuildRangeInfoKHR *const *) \
    BUILD(X, BuildAccelerationStructuresIndirectKHR, "build", \
      BUILD_ACCELERATION_STRUCTURES_INDIRECT, uint32_t, \
      const VkAccelerationStructureBuildGeometryInfoKHR *, const VkDeviceAddress *, \
      const uint32_t *, const uint32_t *const *) \
    BUILD(X, CopyAccelerationStructureKHR, "copy", COPY_ACCELERATION_STRUCTURE, \
      const VkCopyAccelerationStructureInfoKHR *) \
    BUILD(X, CopyAccelerationStructureToMemoryKHR, "copy", COPY_ACCELERATION_STRUCTURE_TO_MEMORY, \
      const VkCopyAccelerationStructureToMemoryInfoKHR *) \
    BUILD(X, CopyMemoryToAccelerationStructureKHR, "copy", COPY_MEMORY_TO_ACCELERATION_STRUCTURE, \
      const VkCopyMemoryToAccelerationStructureInfoKHR *) \
    UNNAMED(X, BuildAccelerationStructureNV, "build", const VkAccelerationStructureInfoNV *, \
      VkBuffer, VkDeviceSize, VkBool32, VkAccelerationStructureNV, VkAccelerationStructureNV, \
      VkBuffer, VkDeviceSize) \
    UNNAMED(X, CopyAccelerationStructureNV, "copy", VkAccelerationStructureNV, \
      VkAccelerationStructureNV, VkCopyAccelerationStructureModeKHR) \
    UNNAMED(X, BuildMicromapsEXT, "build", uint32_t, const VkMicromapBuildInfoEXT *) \
    UNNAMED(X, CopyMicromapEXT, "copy", const VkCopyMicromapInfoEXT *) \
    UNNAMED(X, CopyMicromapToMemoryEXT, "copy", const VkCopyMicromapToMemoryInfoEXT *) \
    UNNAMED(X, CopyMemoryToMicromapEXT, "copy", const VkCopyMemoryToMicromapInfoEXT *) \
    UNNAMED(X, CopyMemoryIndirectNV, "copy", VkDeviceAddress, uint32_t, uint32_t) \
    UNNAMED(X, CopyMemoryToImageIndirectNV, "copy", VkDeviceAddress, uint32_t, uint32_t, VkImage, \
      VkImageLayout, const VkImageSubresourceLayers *) \
    UNNAMED(X, DecompressMemoryNV, "decompress", uint32_t, const VkDecompressMemoryRegionNV *) \
    UNNAMED(X, DecompressMemoryIndirectCountNV, "decompress", VkDeviceAddress, VkDeviceAddress, \
      uint32_t) \
    UNNAMED(X, CuLaunchKernelNVX, "compute", const VkCuLaunchInfoNVX *) \
    UNNAMED(X, PreprocessGeneratedCommandsNV, "preprocess", const VkGeneratedCommandsInfoNV *) \
    X(ExecuteGeneratedCommandsNV, DRIVER_WORK, "generated", EXECUTE_COMMANDS, INTERNAL, none(), \
      VkBool32, const VkGeneratedCommandsInfoNV *)

#define BARRIER_COMMANDS(X) \
    X(PipelineBarrier, BARRIER, "", PIPELINE_BARRIER, PIPELINE_BARRIER, barrier(p8, p9), \
      VkPipelineStageFlags, VkPipelineStageFlags, VkDependencyFlags, BARRIER_TYPES) \
    WITH_ALIAS(X, KHR, PipelineBarrier2, BARRIER, "", PIPELINE_BARRIER, PIPELINE_BARRIER, \
      barrier2(1, p1), const VkDependencyInfo *) \
    X(WaitEvents, BARRIER, "", WAIT_EVENTS, WAIT_EVENTS, barrier(p9, p10), \
      uint32_t, const VkEvent *, VkPipelineStageFlags, VkPipelineStageFlags, BARRIER_TYPES) \
    WITH_ALIAS(X, KHR, WaitEvents2, BARRIER, "", WAIT_EVENTS, WAIT_EVENTS, barrier2(p1, p3), \
      uint32_t, const VkEvent *, const VkDependencyInfo *)

#define MINOR(X, name, call, ...) X(name, OTHER, "", call, INTERNAL, none(), __VA_ARGS__)
#define MINOR2(X, name, ...) MINOR(X, name, __VA_ARGS__) MINOR(X, name##KHR, __VA_ARGS__)
#define OTHER_COMMANDS(X) \
    X(ResetQueryPool, OTHER, "", RESET_QUERY_POOL, RESET_QUERY_POOL, none(), \
      VkQueryPool, uint32_t, uint32_t) \
    X(CopyQueryPoolResults, OTHER, "", COPY_QUERY_POOL_RESULTS, COPY_QUERY_POOL_RESULTS, none(), \
      VkQueryPool, uint32_t, uint32_t, VkBuffer, VkDeviceSize, VkDeviceSize, VkQueryResultFlags) \
    MINOR(X, BeginQuery, BEGIN_QUERY, VkQueryPool, uint32_t, VkQueryControlFlags) \
    MINOR(X, EndQuery, END_QUERY, VkQueryPool, uint32_t) \
    MINOR(X, BeginQueryIndexedEXT, BEGIN_QUERY, VkQueryPool, uint32_t, VkQueryControlFlags, \
      uint32_t) \
    MINOR(X, EndQueryIndexedEXT, END_QUERY, VkQueryPool, uint32_t, uint32_t) \
    MINOR(X, WriteTimestamp, WRITE_TIMESTAMP, VkPipelineStageFlagBits, VkQueryPool, uint32_t) \
    MINOR2(X, WriteTimestamp2, WRITE_TIMESTAMP, VkPipelineStageFlags2, VkQueryPool, uint32_t) \
    MINOR(X, WriteBufferMarkerAMD, NONE, VkPipelineStageFlagBits, VkBuffer, VkDeviceSize, \
      uint32_t) \
    MINOR(X, WriteBufferMarker2AMD, NONE, VkPipelineStageFlags2, VkBuffer, VkDeviceSize, uint32_t) \
    MINOR(X, SetEvent, NONE, VkEvent, VkPipelineStageFlags) \
    MINOR(X, ResetEvent, NONE, VkEvent, VkPipelineStageFlags) \
    MINOR2(X, SetEvent2, NONE, VkEvent, const VkDependencyInfo *) \
    MINOR2(X, ResetEvent2, NONE, VkEvent, VkPipelineStageFlags2) \
    MINOR(X, BeginConditionalRenderingEXT, NONE, const VkConditionalRenderingBeginInfoEXT *) \
    MINOR(X, EndConditionalRenderingEXT, NONE, NO_PARAMETERS) \
    MINOR(X, WriteAccelerationStructuresPropertiesKHR, NONE, uint32_t, \
      const VkAccelerationStructureKHR *, VkQueryType, VkQueryPool, uint32_t) \
    MINOR(X, WriteAccelerationStructuresPropertiesNV, NONE, uint32_t, \
      const VkAccelerationStructureNV *, VkQueryType, VkQueryPool, uint32_t) \
    MINOR(X, WriteMicromapsPropertiesEXT, NONE, uint32_t, const VkMicromapEXT *, VkQueryType, \
      VkQueryPool, uint32_t)

/* Commands newer than the oldest headers that we build with, so their structures are opaque. */
#define NEWER_COMMANDS(X) \
    X(DrawIndirect2KHR, DRAW, "draw indirect", DRAW_INDIRECT, DRAW_INDIRECT, \
      indirect(p1->drawCount), const struct draw_indirect_info *) \
    X(DrawIndexedIndirect2KHR, DRAW, "draw indexed indirect", DRAW_INDEXED_INDIRECT, \
      DRAW_INDEXED_INDIRECT, indirect(p1->drawCount), const struct draw_indirect_info *) \
    X(DrawMeshTasksIndirect2EXT, DRAW, "draw mesh indirect", DRAW_MESH_TASKS_INDIRECT, \
      DRAW_MESH_TASKS_INDIRECT, indirect(p1->drawCount), const struct draw_indirect_info *) \
    X(DrawIndirectCount2KHR, DRAW, "draw indirect count", DRAW_INDIRECT_COUNT, \
      DRAW_INDIRECT_COUNT, gpu_counted(1), const void *) \
    X(DrawIndexedIndirectCount2KHR, DRAW, "draw indexed indirect count", \
      DRAW_INDEXED_INDIRECT_COUNT, DRAW_INDEXED_INDIRECT_COUNT, gpu_counted(1), const void *) \
    X(DrawMeshTasksIndirectCount2EXT, DRAW, "draw mesh indirect count", \
      DRAW_MESH_TASKS_INDIRECT_COUNT, DRAW_MESH_TASKS_INDIRECT_COUNT, gpu_counted(1), \
      const void *) \
    X(DrawIndirectByteCount2EXT, DRAW, "draw indirect byte count", DRAW, DRAW, gpu_counted(p1), \
      uint32_t, uint32_t, const void *, uint32_t, uint32_t) \
    X(DispatchIndirect2KHR, DISPATCH, "compute indirect", DISPATCH_INDIRECT, DISPATCH_INDIRECT, \
      gpu_counted(1), const void *) \
    X(ExecuteGeneratedCommandsEXT, DRIVER_WORK, "generated", EXECUTE_COMMANDS, INTERNAL, none(), \
      VkBool32, const void *) \
    UNNAMED(X, PreprocessGeneratedCommandsEXT, "preprocess", const void *, VkCommandBuffer) \
    TRANSFER(X, CopyMemoryKHR, "copy", COPY_BUFFER, const void *) \
    TRANSFER(X, CopyMemoryToImageKHR, "copy", COPY_BUFFER_TO_IMAGE, const void *) \
    TRANSFER(X, CopyImageToMemoryKHR, "copy", COPY_IMAGE_TO_BUFFER, const void *) \
    TRANSFER(X, UpdateMemoryKHR, "copy", UPDATE_BUFFER, const void *, VkFlags, VkDeviceSize, \
      const void *) \
    TRANSFER(X, FillMemoryKHR, "clear", FILL_BUFFER, const void *, VkFlags, uint32_t) \
    UNNAMED(X, CopyMemoryIndirectKHR, "copy", const void *) \
    UNNAMED(X, CopyMemoryToImageIndirectKHR, "copy", const void *) \
    UNNAMED(X, CopyTensorARM, "copy", const void *) \
    UNNAMED(X, DecompressMemoryEXT, "decompress", const void *) \
    UNNAMED(X, DecompressMemoryIndirectCountEXT, "decompress", VkFlags64, VkDeviceAddress, \
      VkDeviceAddress, uint32_t, uint32_t) \
    UNNAMED(X, BuildClusterAccelerationStructureIndirectNV, "build", const void *) \
    UNNAMED(X, BuildPartitionedAccelerationStructuresNV, "build", const void *) \
    UNNAMED(X, ConvertCooperativeVectorMatrixNV, "copy", uint32_t, const void *) \
    UNNAMED(X, CudaLaunchKernelNV, "compute", const void *) \
    X(CopyQueryPoolResultsToMemoryKHR, OTHER, "", COPY_QUERY_POOL_RESULTS, \
      COPY_QUERY_POOL_RESULTS, none(), \
      VkQueryPool, uint32_t, uint32_t, const void *, VkFlags, VkQueryResultFlags) \
    MINOR(X, BeginConditionalRendering2EXT, NONE, const void *) \
    MINOR(X, WriteMarkerToMemoryAMD, NONE, const void *) \
    MINOR(X, BeginCustomResolveEXT, NONE, const void *)

/* Those below change what the layer knows of a command buffer, probed or not. Their `details`
 * name a function of hooks/state.c. */
#define STATE(X, name, kind, call, ...) X(name, kind, "", call, INTERNAL, __VA_ARGS__)
#define STATE2(X, name, ...) STATE(X, name, __VA_ARGS__) STATE(X, name##KHR, __VA_ARGS__)
#define STATE_COMMANDS(X) \
    STATE(X, BeginRenderPass, PASS_BEGIN, BEGIN_RENDER_PASS, begin_render_pass(step, p1, p2), \
      const VkRenderPassBeginInfo *, VkSubpassContents) \
    STATE2(X, BeginRenderPass2, PASS_BEGIN, BEGIN_RENDER_PASS, \
      begin_render_pass(step, p1, p2->contents), \
      const VkRenderPassBeginInfo *, const VkSubpassBeginInfo *) \
    STATE2(X, BeginRendering, PASS_BEGIN, BEGIN_RENDER_PASS, begin_rendering(step, p1), \
      const VkRenderingInfo *) \
    STATE(X, NextSubpass, PASS_NEXT, NEXT_SUBPASS, next_subpass(step, p1), VkSubpassContents) \
    STATE2(X, NextSubpass2, PASS_NEXT, NEXT_SUBPASS, next_subpass(step, p1->contents), \
      const VkSubpassBeginInfo *, const VkSubpassEndInfo *) \
    STATE(X, EndRenderPass, PASS_END, END_RENDER_PASS, end_pass(step), NO_PARAMETERS) \
    STATE2(X, EndRenderPass2, PASS_END, END_RENDER_PASS, end_pass(step), const VkSubpassEndInfo *) \
    STATE2(X, EndRendering, PASS_END, END_RENDER_PASS, end_pass(step), NO_PARAMETERS) \
    STATE(X, BeginDebugUtilsLabelEXT, LABEL_BEGIN, NONE, label(step, p1->pLabelName), \
      const VkDebugUtilsLabelEXT *) \
    STATE(X, InsertDebugUtilsLabelEXT, LABEL_INSERT, NONE, label(step, p1->pLabelName), \
      const VkDebugUtilsLabelEXT *) \
    STATE(X, EndDebugUtilsLabelEXT, LABEL_END, NONE, end_label(step), NO_PARAMETERS) \
    STATE(X, DebugMarkerBeginEXT, LABEL_BEGIN, NONE, label(step, p1->pMarkerName), \
      const VkDebugMarkerMarkerInfoEXT *) \
    STATE(X, DebugMarkerInsertEXT, LABEL_INSERT, NONE, label(step, p1->pMarkerName), \
      const VkDebugMarkerMarkerInfoEXT *) \
    STATE(X, DebugMarkerEndEXT, LABEL_END, NONE, end_label(step), NO_PARAMETERS)

#define NEWER_STATE_COMMANDS(X) \
    STATE(X, EndRendering2KHR, PASS_END, END_RENDER_PASS, end_pass(step), const void *) \
    STATE(X, EndRendering2EXT, PASS_END, END_RENDER_PASS, end_pass(step), const void *)

/* These have hooks written by hand. */
#define SPECIAL_COMMANDS(X) \
    STATE(X, BindPipeline, BIND, BIND_PIPELINE, by_hand, VkPipelineBindPoint, VkPipeline) \
    STATE(X, BindShadersEXT, BIND, BIND_PIPELINE, by_hand, uint32_t, \
      const VkShaderStageFlagBits *, const uint64_t *) \
    STATE(X, ExecuteCommands, EXECUTE, EXECUTE_COMMANDS, by_hand, uint32_t, const VkCommandBuffer *)

#define PLAIN_COMMANDS(X) \
    DRAW_COMMANDS(X) DISPATCH_COMMANDS(X) TRANSFER_COMMANDS(X) DRIVER_WORK_COMMANDS(X) \
    BARRIER_COMMANDS(X) OTHER_COMMANDS(X)
#define ALL_COMMANDS(X) \
    PLAIN_COMMANDS(X) NEWER_COMMANDS(X) STATE_COMMANDS(X) NEWER_STATE_COMMANDS(X) \
    SPECIAL_COMMANDS(X)
/* clang-format on */

enum command_id {
#define X(name, ...) COMMAND_##name,
    ALL_COMMANDS(X)
#undef X
    COMMAND_ID_COUNT
};

struct command_info {
    const char *name;     /* "vkCmdDraw" */
    const char *csv_type; /* empty unless it is work */
    enum command_kind kind;
    enum marker_call call;
    enum marker_event event; /* of the draws and dispatches that it emits */
};

extern const struct command_info command_infos[COMMAND_ID_COUNT];
