# SPDX-License-Identifier: MIT
"""Drives headless Chromium through its DevTools pipe, with real pointer and key events."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or ""
OPTIONS = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync
    --disable-background-networking --disable-component-update --disable-smooth-scrolling
    --remote-debugging-pipe""".split()
SHIFT = 8

# Notes what each canvas last drew.
SPY = """
const find = (selector) => document.querySelector(selector);
const texts = (selector) => [...document.querySelectorAll(selector)].map((e) => e.textContent);
const {getContext} = HTMLCanvasElement.prototype, {fillText} = CanvasRenderingContext2D.prototype;
HTMLCanvasElement.prototype.getContext = function (kind) {
  this.texts = [];
  return getContext.call(this, kind);
};
CanvasRenderingContext2D.prototype.fillText = function (text, x, y, room) {
  this.canvas.texts.push({text, x, y: y + this.getTransform().f, colour: this.fillStyle});
  fillText.call(this, text, x, y, room);
};
const pixels = (x, y, width = 1) =>
  [...getContext.call(find("#timeline"), "2d").getImageData(x, y, width, 1).data];
"""
# A change of size is noticed in one frame and drawn in the next.
THREE_FRAMES = "new Promise((done) => requestAnimationFrame(done))" + 2 * (
    ".then(() => new Promise((done) => requestAnimationFrame(done)))"
)


class Browser:
    def __init__(self) -> None:
        self.folder = tempfile.TemporaryDirectory(prefix="sqtt-", ignore_cleanup_errors=True)
        options = [*OPTIONS, f"--user-data-dir={self.folder.name}"]
        options += ["--no-sandbox"] if os.geteuid() == 0 else []
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", CHROMIUM, *options],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.received, self.serial = b"", 0
        self.events: list[dict[str, Any]] = []
        self.session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        self.call("Page.enable")
        self.call("Page.setLifecycleEventsEnabled", enabled=True)
        self.call("Runtime.enable")
        self.call("Page.addScriptToEvaluateOnNewDocument", source=SPY)

    def close(self) -> None:
        self.process.communicate()  # It ends when its pipe does.
        self.folder.cleanup()

    def receive(self) -> Any:
        assert self.process.stdout
        while b"\0" not in self.received:
            more = os.read(self.process.stdout.fileno(), 1 << 20)
            assert more, "the browser ended"
            self.received += more
        text, self.received = self.received.split(b"\0", 1)
        self.events.append(json.loads(text))
        assert self.events[-1].get("method") != "Runtime.exceptionThrown", text
        return self.events[-1]

    def call(self, method: str, **parameters: object) -> Any:
        assert self.process.stdin
        self.serial += 1
        request = {"id": self.serial, "method": method, "params": parameters} | self.session
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while (answer := self.receive()).get("id") != self.serial:
            pass
        assert "result" in answer, answer
        return answer["result"]

    def open(self, page: Path, width: int = 1280, height: int = 720, theme: str = "light") -> None:
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        features = [{"name": "prefers-color-scheme", "value": theme}]
        self.call("Emulation.setEmulatedMedia", features=features)
        self.events.clear()
        # The page before this one may report its own load late.
        loader = self.call("Page.navigate", url=page.as_uri())["loaderId"]
        loaded = {"name": "load", "loaderId": loader}.items()
        while not any(loaded <= event.get("params", {}).items() for event in self.events):
            self.receive()

    def __call__(self, expression: str) -> Any:
        """Its value, once the page has drawn what it had to."""
        source = f"{THREE_FRAMES}.then(() => ({expression}))"
        answer = self.call("Runtime.evaluate", expression=source, awaitPromise=True,
                           returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def mouse(self, kind: str, x: float, y: float, **more: object) -> None:
        self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, **more)

    def click(self, x: float, y: float) -> None:
        self.mouse("mouseMoved", x, y)
        for kind in "mousePressed", "mouseReleased":
            self.mouse(kind, x, y, button="left", clickCount=1)

    def box(self, selector: str, text: str = "") -> Any:
        """The place in the window of the first such element whose text begins so."""
        return self(f"""[...document.querySelectorAll({json.dumps(selector)})]
            .find((e) => e.textContent.startsWith({json.dumps(text)}))
            .getBoundingClientRect().toJSON()""")

    def click_on(self, selector: str, text: str = "") -> None:
        self(f"scrollBy(0, {max(self.box(selector, text)['bottom'], 0)} - innerHeight + 1)")
        box = self.box(selector, text)
        self.click(box["x"] + 8, box["y"] + box["height"] / 2)

    def press(self, key: str, modifiers: int = 0) -> None:
        code = f"Key{key.upper()}" if len(key) == 1 else key
        text = "\r" if key == "Enter" else ""
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key, code=code, text=text,
                  modifiers=modifiers)
        self.call("Input.dispatchKeyEvent", type="keyUp", key=key, code=code)

    def type_into(self, selector: str, text: str) -> None:
        self(f"find({json.dumps(selector)}).select()")
        self.call("Input.insertText", text=text)
        self("document.activeElement.blur()")
