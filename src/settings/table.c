/* SPDX-License-Identifier: MIT */
/* After a change here, renew docs/settings.md with `ninja -C build update-docs`. */
#include "settings/settings.h"

#define FIELD(name) offsetof(struct settings, name)

/* clang-format off */
const struct setting settings_table[] = {
    {"General",
     {"mode", "auto|sqtt|timing",
      "What to capture. sqtt writes a thread trace (.rgp) and needs an AMD GPU. timing writes the "
      "GPU time of each command (.csv) on any GPU. auto takes sqtt where it can, and says which.",
      "auto"},
     SETTING_CHOICE, FIELD(mode)},
    {NULL,
     {"output", "DIR",
      "Where captures are written. A file that is already there is never replaced.", "."},
     SETTING_PATH, FIELD(output)},
    {NULL,
     {"process", "NAME",
      "Capture only in processes of this name, and leave launchers and helpers alone. Case and a "
      "final .exe do not count; * and ? are wildcards. Under Wine it is the Windows program's name."},
     SETTING_TEXT, FIELD(process)},
    {NULL,
     {"log-file", "PATH", "Also append the messages to this file, for launchers that hide stderr."},
     SETTING_PATH, FIELD(log_file)},
    {NULL,
     {"labels", "on|off",
      "Whether sqtt-capture run asks DXVK, vkd3d-proton and llama.cpp to label their work.", "on"},
     SETTING_SWITCH, FIELD(labels)},
    {NULL,
     {"shader-details", "on|off",
      "Also save the SPIR-V of the captured pipelines, with the driver's statistics and listings. "
      "Timing mode then counts each pass's vertex and pixel invocations too. "
      "The driver may then compile every pipeline anew, as if its shader cache were empty.",
      "off"},
     SETTING_SWITCH, FIELD(shader_details)},

    {"When to capture",
     {"frame", "LIST",
      "Capture these frames: 100, 100-102 (one capture of three frames), 5,100 (two captures) or "
      "all. Frame 0 is the work before the first present."},
     SETTING_RANGES, FIELD(frames)},
    {NULL,
     {"submit", "LIST",
      "Capture these queue submissions, counted from 0, for programs that never present. all is "
      "the whole run."},
     SETTING_RANGES, FIELD(submits)},
    {NULL,
     {"delay", "TIME",
      "Take one capture after this time: 500ms, 30s, 2min. A bare number is seconds. With "
      "--slow-frame, only start watching then."},
     SETTING_DELAY, FIELD(delay_ns)},
    {NULL,
     {"slow-frame", "TIME",
      "Keep the latest frames, and write those around each frame that lasts longer than this, such "
      "as 33ms. Unless they are given, --mode is then timing and --granularity is pass. With --mode "
      "sqtt it takes one trace, of a later frame."},
     SETTING_DURATION, FIELD(slow_frame_ns)},
    {NULL,
     {"max-hitches", "N", "After this many slow frames, --slow-frame stops watching.", "20"},
     SETTING_NUMBER, FIELD(max_hitches), 1, MAX_COUNT},
    {NULL,
     {"trigger-file", "PATH", "Take one capture each time this file appears, and remove the file."},
     SETTING_PATH, FIELD(trigger_file)},
    {NULL,
     {"hotkey", "KEY",
      "Take one capture at each press of this key, on X11 and Xwayland: F1 to F12, Print, Pause, "
      "Scroll_Lock, Insert, Delete, Home, End, Page_Up, Page_Down, a letter or a digit, after any "
      "of Shift+, Ctrl+ and Alt+.",
      "off"},
     SETTING_HOTKEY, FIELD(hotkey)},
    {NULL,
     {"count", "N", "How many frames or submissions in a row each trigger captures.", "1"},
     SETTING_NUMBER, FIELD(count), 1, MAX_COUNT},
    {NULL,
     {"frame-source", "auto|present|amd-label|extension|vr-marker|label",
      "What ends a frame: a present, the AmdFrameBegin and AmdFrameEnd queue labels, "
      "VK_EXT_frame_boundary, the VR frame marker, or the label named by --frame-label. Only one "
      "source counts, and auto follows the program.",
      "auto"},
     SETTING_CHOICE, FIELD(frame_source)},
    {NULL,
     {"frame-label", "TEXT",
      "Count a frame at each debug label of this name, such as llama.cpp's "
      "ggml_backend_vk_graph_compute."},
     SETTING_TEXT, FIELD(frame_label)},
    {NULL,
     {"probe", "auto|always|armed",
      "Which command buffers are prepared for a capture as they are recorded: all of them, only "
      "those recorded while a capture is armed, or (auto) also those that may be submitted again "
      "later. Work that was not prepared has no names in a capture.",
      "auto"},
     SETTING_CHOICE, FIELD(probe)},

    {"Thread traces",
     {"buffer-size", "SIZE", 
      "The trace buffer of each shader engine: bytes, or K, M or G. Unless this is given, work that "
      "will not recur gets as much as the GPU has free.",
      "32M"},
     SETTING_SIZE, FIELD(buffer_size), 4096, UINT64_C(1) << 40},
    {NULL,
     {"grow", "PERCENT",
      "After an overflow the buffer becomes this share of the size needed, as reported or "
      "estimated, else of its own size.",
      "150"},
     SETTING_NUMBER, FIELD(grow_percent), 101, 10000},
    {NULL,
     {"instruction-timing", "on|off",
      "Whether single instructions are traced. Traces are much smaller without them.", "on"},
     SETTING_SWITCH, FIELD(instruction_timing)},
    {NULL,
     {"counters", "on|off",
      "Whether cache hit rates and memory traffic are sampled too, from GFX10 on.", "on"},
     SETTING_SWITCH, FIELD(counters)},
    {NULL,
     {"pstate", "peak|standard|min_sclk|min_mclk",
      "The fixed clocks held during a capture. Timing mode leaves the clocks alone unless this is "
      "given.",
      "peak"},
     SETTING_CHOICE, FIELD(pstate)},

    {"Timing mode",
     {"granularity", "draw|shader|pass|batch|frame",
      "What one row measures: a command, a run of commands with the same shaders, a render pass, "
      "a command buffer or a frame.",
      "draw"},
     SETTING_CHOICE, FIELD(granularity)},
    {NULL,
     {"interval", "N",
      "Merge this many rows into one. With --timing sampled, a number above 1 replaces the average "
      "of 64 commands in a row.",
      "1"},
     SETTING_NUMBER, FIELD(interval), 1, UINT32_MAX},
    {NULL,
     {"timing", "submitted|isolated|sampled",
      "Time each command as it was submitted, where neighbours may overlap, or isolated by "
      "barriers. sampled barely slows work that repeats: it times random runs of commands, and "
      "report works out the cost of each.",
      "submitted"},
     SETTING_CHOICE, FIELD(timing)},
};
/* clang-format on */

const size_t settings_table_length = ARRAY_LENGTH(settings_table);
