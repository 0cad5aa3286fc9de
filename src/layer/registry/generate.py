#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Writes the layer's lists of commands and structures from vk.xml and commands.txt."""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Iterable, Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

PREFIX = "vkCmd"
PREAMBLE = "/* Written by generate.py. Do not edit. */\n#pragma once\n"
WORK_KINDS = {"DRAW", "DISPATCH", "TRACE_RAYS", "DRIVER_WORK", "BARRIER", "OTHER"}
UNLOGGED_KINDS = {"STATE", "UNREPEATABLE"}


@dataclass(frozen=True)
class Parameter:
    declaration: str
    name: str


@dataclass(frozen=True)
class Command:
    """A row of commands.txt. `parameters` is None if nothing gives their types."""

    name: str
    kind: str
    csv_type: str = ""
    call: str = ""
    event: str = ""
    work: str = ""
    parameters: tuple[Parameter, ...] | None = None


def is_for_vulkan(element: Element, attribute: str = "api") -> bool:
    """The registry also describes Vulkan SC."""
    return "vulkan" in element.get(attribute, "vulkan").split(",")


class Registry:
    """The part of vk.xml that vulkan_core.h declares."""

    def __init__(self, path: Path) -> None:
        self.root = ElementTree.parse(path).getroot()
        parts = [feature for feature in self.root.findall("feature") if is_for_vulkan(feature)]
        for extension in self.root.findall("extensions/extension"):
            if is_for_vulkan(extension, "supported") and not extension.get("platform"):
                parts.append(extension)
        self.declared = {
            item.get("name")
            for part in parts
            for block in filter(is_for_vulkan, part.findall("require"))
            for item in block
        }

    def commands(self) -> Iterator[tuple[list[str], Element]]:
        """Each vkCmd* command's names, without that prefix, and its definition."""
        elements = list(filter(is_for_vulkan, self.root.findall("commands/command")))
        for element in elements:
            name = element.findtext("proto/name", "")
            if name.startswith(PREFIX):
                names = [name] + [
                    other.attrib["name"] for other in elements if other.get("alias") == name
                ]
                yield [
                    each.removeprefix(PREFIX) for each in names if each in self.declared
                ], element

    def structures(self) -> Iterator[tuple[str, str]]:
        """Each structure's sType and name."""
        for element in filter(is_for_vulkan, self.root.findall("types/type")):
            member = element.find("member[@values]")
            if member is not None and element.get("name") in self.declared:
                yield member.attrib["values"], element.attrib["name"]


def parameters_of(definition: Element) -> tuple[Parameter, ...]:
    return tuple(
        Parameter(" ".join("".join(parameter.itertext()).split()), parameter.findtext("name", ""))
        for parameter in filter(is_for_vulkan, definition.findall("param"))
    )[1:]


def only_sets_state(definition: Element) -> bool:
    """Whether it does no work, and gives the program nothing back."""
    has_output = definition.findtext("proto/type") != "void" or any(
        "*" in parameter.declaration and "const" not in parameter.declaration
        for parameter in parameters_of(definition)
    )
    return definition.get("tasks") == "state" and not has_output


def read_table(path: Path) -> dict[str, Command]:
    table = {}
    for line in path.read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            cells = [cell.strip() for cell in line.split("|")]
            name, kind, csv_type, call, event, work, declarations = cells + [""] * (7 - len(cells))
            parameters = tuple(
                Parameter(text, text.split()[-1].lstrip("*"))
                for text in declarations.split(", ")
                if text
            )
            table[name] = Command(name, kind, csv_type, call, event, work, parameters or None)
    return table


def join(table: dict[str, Command], registry: Registry) -> list[Command]:
    """Every command of either. One that acts and has no row is unrepeatable, which is safe."""
    commands = dict(table)
    for names, definition in registry.commands():
        default = Command("", "STATE" if only_sets_state(definition) else "UNREPEATABLE")
        row = next((table[name] for name in names if name in table), default)
        # An unrepeatable command may have a result, which the typed hooks cannot pass on.
        parameters = None if row.kind == "UNREPEATABLE" else parameters_of(definition)
        for name in names:
            commands[name] = replace(row, name=name, parameters=parameters)
    return list(commands.values())


def x_macro(name: str, comment: str, rows: Iterable[str]) -> str:
    return (
        f"\n/* {comment} */\n#define {name}(X)"
        + "".join(f" \\\n    X({row})" for row in rows)
        + "\n"
    )


def signature(name: str, parameters: tuple[Parameter, ...]) -> str:
    declarations = "".join(f", {parameter.declaration}" for parameter in parameters)
    arguments = "".join(f", {parameter.name}" for parameter in parameters)
    return (
        f"#define PARAMETERS_{name} VkCommandBuffer commandBuffer{declarations}\n"
        f"#define ARGUMENTS_{name}(handle) handle{arguments}\n"
    )


def log_row(command: Command) -> str:
    markers = f'{command.call or "NONE"}, {command.event or "INTERNAL"}'
    return f'{command.name}, {command.kind}, "{command.csv_type}", {markers}'


def command_header(commands: list[Command]) -> str:
    typed = [command for command in commands if command.parameters is not None]
    logged = [command for command in commands if command.kind not in UNLOGGED_KINDS]
    untyped = [command for command in commands if command.parameters is None]
    return "".join(
        [
            PREAMBLE,
            *(signature(command.name, command.parameters or ()) for command in typed),
            x_macro(
                "TYPED_COMMANDS",
                "X(name), with PARAMETERS_name and ARGUMENTS_name",
                (c.name for c in typed),
            ),
            x_macro(
                "LOGGED_COMMANDS",
                "X(name, kind, CSV type, RGP call, RGP event)",
                map(log_row, logged),
            ),
            x_macro(
                "WORK_COMMANDS",
                "X(name, size of the work): typed, logged, and changing no tracked state",
                (
                    f"{c.name}, {c.work or 'work_of_unknown_size()'}"
                    for c in typed
                    if c.kind in WORK_KINDS
                ),
            ),
            x_macro(
                "COPIED_COMMANDS",
                "X(name): typed, and not logged",
                (c.name for c in typed if c.kind == "STATE"),
            ),
            x_macro("UNTYPED_LOGGED_COMMANDS", "X(name)", (c.name for c in untyped if c in logged)),
            x_macro(
                "UNTYPED_COPIED_COMMANDS", "X(name)", (c.name for c in untyped if c.kind == "STATE")
            ),
            x_macro(
                "UNREPEATABLE_COMMANDS",
                "X(name)",
                (c.name for c in untyped if c.kind == "UNREPEATABLE"),
            ),
        ]
    )


def structure_header(registry: Registry) -> str:
    rows = (f"{value}, {name}" for value, name in registry.structures())
    return PREAMBLE + x_macro("REGISTRY_STRUCTURES", "X(sType, structure)", rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("registry", "table", "command_header", "structure_header"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    registry = Registry(arguments.registry)
    commands = join(read_table(arguments.table), registry)
    arguments.command_header.write_text(command_header(commands), encoding="utf-8")
    arguments.structure_header.write_text(structure_header(registry), encoding="utf-8")


if __name__ == "__main__":
    main()
