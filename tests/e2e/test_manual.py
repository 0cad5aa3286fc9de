# SPDX-License-Identifier: MIT
"""The help, the man page, the completion, docs/settings.md and the links between pages."""

from __future__ import annotations

import re
import subprocess
from pathlib import Path

import harness
from harness import BUILD, ROOT, TOOL


def tool(*words: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([TOOL, *words], capture_output=True, text=True, check=False)


def prose(page: Path) -> str:
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Manual(harness.Case):
    def test_every_link_between_pages_resolves(self) -> None:
        for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")]:
            for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
                with self.subTest(page=page.name, link=f"{path}#{anchor}"):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))

    def test_the_readme_lists_every_page(self) -> None:
        readme = (ROOT / "README.md").read_text()
        pages = [f"docs/{page.name}" for page in ROOT.glob("docs/*.md")]
        self.assertEqual([page for page in pages if f"]({page})" not in readme], [])

    def test_the_settings_page_is_current(self) -> None:
        self.assertEqual(
            (ROOT / "docs/settings.md").read_text(),
            (BUILD / "tools/settings.md").read_text(),
            "run `ninja -C build update-docs`",
        )

    def test_the_man_page_renders_every_option_of_the_help(self) -> None:
        page = subprocess.run(
            ["groff", "-man", "-ww", "-Tascii", "-P-cbou", BUILD / "tools/sqtt-capture.1"],
            capture_output=True,
            text=True,
            check=True,
        )
        self.assertEqual(page.stderr, "")
        commands = re.findall(r"^  (\w+) ", tool("--help").stdout, re.MULTILINE)
        self.assertEqual(commands[:3], ["run", "trigger", "doctor"])
        for command in commands:
            text = tool(command, "--help").stdout
            self.assertEqual(text, tool("help", command).stdout)
            self.assertLessEqual(max(map(len, text.splitlines())), 80)
            for option in re.findall(r"^  (-.*)", text, re.MULTILINE):
                self.assertIn(option, page.stdout)

    def test_a_wrong_command_is_a_usage_error(self) -> None:
        cases = {
            "": "Usage:",
            "docter": "did you mean doctor?",
            "vkcube": "`sqtt-capture run` launches a program",
            "doctor --self-test=1": "--self-test takes no value",
            "doctor extra": 'unexpected argument "extra"',
            "info --format=xml file": "one of text|csv|json",
        }
        for words, expected in cases.items():
            with self.subTest(words):
                result = tool(*words.split())
                self.assertEqual((result.returncode, result.stdout), (2, ""))
                self.assertIn(expected, result.stderr)

    def test_completion(self) -> None:
        folder = self.temporary_folder()
        (folder / "a capture.rgp").touch()
        (folder / "a folder").mkdir()
        script = """
            source "$0"
            COMP_WORDS=(sqtt-capture "$@") COMP_CWORD=$#
            _sqtt_capture
            printf '%s\\n' "${COMPREPLY[@]}"
        """
        cases = {
            "tr": ["trigger"],
            "run --frame-": ["--frame-label", "--frame-source"],
            "run --mode ": ["auto", "sqtt", "timing"],
            "run --frame 5 --pstate = min_s": ["min_sclk"],
            "run -o a": ["a folder"],
            "run A = b --mode = sqtt -- vkcubep": ["vkcubepp"],
            "run vkcube --mode a": ["a capture.rgp", "a folder"],
            "report --by p": ["pass", "pipeline"],
            "report --by = pass,si": ["pass,size"],
            "doctor --se": ["--self-test"],
            "info --format json a": ["a capture.rgp", "a folder"],
        }
        for line, expected in cases.items():
            with self.subTest(line):
                completion = BUILD / "tools/sqtt-capture.bash"
                offered = subprocess.check_output(
                    ["bash", "-c", script, completion, *line.split(" ")], cwd=folder, text=True
                )
                self.assertEqual(sorted(set(offered.splitlines())), expected)
