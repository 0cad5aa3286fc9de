# SPDX-License-Identifier: MIT
"""Holds the layer's table of commands against each registry, so that no work goes unlogged."""

import os
import re
import unittest
from pathlib import Path
from xml.etree import ElementTree

from harness import ROOT

DRIVERS = Path(os.environ.get("SQTT_TEST_DRIVERS", ROOT / "build/drivers"))
VK_XML = "usr/share/vulkan/registry/vk.xml"
REGISTRIES = [Path("/") / VK_XML, *DRIVERS.glob(f"*/{VK_XML}")]
ONLY_IN_VULKAN_SC = {"RefreshObjectsKHR"}


def table() -> dict[str, list[str]]:
    lines = (ROOT / "src/layer/registry/commands.txt").read_text().splitlines()
    rows = [[cell.strip() for cell in line.split("|")] for line in lines if line and line[0] != "#"]
    return {row[0]: row for row in rows}


def commands(registry: Path) -> dict[str, ElementTree.Element]:
    """The definition of each vkCmd* command, under each of its names."""
    elements = ElementTree.parse(registry).findall("commands/command")
    found = {element.findtext("proto/name", ""): element for element in elements}
    found |= {
        alias.attrib["name"]: found[alias.attrib["alias"]]
        for alias in elements
        if alias.get("alias")
    }
    return {
        name.removeprefix("vkCmd"): element
        for name, element in found.items()
        if name.startswith("vkCmd")
    }


class CommandList(unittest.TestCase):
    def test_every_command_that_acts_has_a_row(self) -> None:
        rows = table()
        for registry in REGISTRIES:
            known = commands(registry)
            listed = {known[name] for name in rows.keys() | ONLY_IN_VULKAN_SC if name in known}
            self.assertIn(known["DrawIndirectCountAMD"], listed)
            missed = {
                name
                for name, command in known.items()
                if command.get("tasks") != "state" and command not in listed
            }
            self.assertEqual(missed, set(), registry)

    def test_an_older_build_knows_newer_state_commands_by_their_verb(self) -> None:
        rows, oldest = table(), commands(REGISTRIES[0])
        if len(REGISTRIES) == 1:
            self.skipTest("no newer registry is unpacked")
        for registry in REGISTRIES[1:]:
            known = commands(registry)
            for name in known.keys() - oldest.keys() - rows.keys() - ONLY_IN_VULKAN_SC:
                self.assertEqual(known[name].get("tasks"), "state", name)
                self.assertRegex(name, "^(Set|Bind|Push)")

    def test_parameters_in_the_table_are_the_registrys(self) -> None:
        def shape(declaration: str) -> tuple[str, str]:
            return (
                "*" if "*" in declaration else declaration.split()[0],
                re.split(r"\W", declaration)[-1],
            )

        checked = 0
        for known in map(commands, REGISTRIES):
            for name, row in table().items():
                if len(row) == 7 and name in known:
                    expected = [
                        shape("".join(each.itertext())) for each in known[name].findall("param")[1:]
                    ]
                    self.assertEqual([shape(each) for each in row[6].split(", ")], expected, name)
                    checked += 1
        if not checked:
            self.skipTest("no newer registry is unpacked")
