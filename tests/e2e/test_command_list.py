# SPDX-License-Identifier: MIT
"""Holds the layer's command list against the Vulkan registry, so that no work goes unlogged."""

import os
import re
import subprocess
import unittest
from xml.etree import ElementTree

from harness import ROOT

REGISTRY = os.environ.get("SQTT_TEST_VK_XML", "/usr/share/vulkan/registry/vk.xml")

# Commands that do more than set state and are left alone all the same, with the reason.
UNLOGGED = {
    r"Video|OpticalFlow|DataGraph": "runs on queue families that take no probes",
    r"Checkpoint|Marker.*INTEL|ShaderInstrumentation|Gpa": "only annotates, for another tool",
    r"SubpassShadingHUAWEI|TileQCOM": "part of a tile-based pass, where a probe would break it up",
    r"Graph.*AMDX": "provisional: its parameters have changed between releases",
    r"UpdatePipelineIndirectBufferNV|RefreshObjects": "driver housekeeping",
}


def logged_commands() -> set[str]:
    source = '#include "core/commands.h"\n#define X(name, ...) LOGGED name\nALL_COMMANDS(X)\n'
    command = ["cc", "-E", "-I", str(ROOT / "include"), "-I", str(ROOT / "src/layer"), "-"]
    text = subprocess.check_output(command, input=source, text=True)
    return {"vkCmd" + name for name in re.findall(r"LOGGED (\w+)", text)}


class CommandList(unittest.TestCase):
    def test_every_command_that_acts_is_logged_under_every_name(self) -> None:
        commands = ElementTree.parse(REGISTRY).findall("commands/command")
        acting = {
            command.findtext("proto/name", "")
            for command in commands
            if command.get("tasks", "state") != "state"
        }
        acting |= {command.get("name", "") for command in commands if command.get("alias") in acting}
        self.assertIn("vkCmdDrawIndirectCountAMD", acting)
        missed = {name for name in acting - logged_commands() if name.startswith("vkCmd")}
        self.assertEqual({name for name in missed if not re.search("|".join(UNLOGGED), name)}, set())
