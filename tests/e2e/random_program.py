# SPDX-License-Identifier: MIT
"""Makes a valid vkscript program, and the layer's settings for it, from a seed."""

from __future__ import annotations

import itertools
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from harness import LAVAPIPE, Gpu, radv

# A word, or a group of words and groups. A group can be left out as a whole; a word cannot.
Node = str | list["Node"]
Step = Callable[[], list[Node]]

# Every direct dispatch has this height, and every direct draw a multiple of this many vertices,
# which tells them from the driver's own among the virtual GPU's packets.
DISPATCH_HEIGHT = 7
DRAW_VERTICES = 9

BEGIN_CAPTURE, END_CAPTURE = "capture-marker,begin_capture", "capture-marker,end_capture"
TRIGGER_FILE = "../trigger"
GPUS = [LAVAPIPE] * 3 + [radv(25, "navi21"), radv(25, "vega10"), radv(25, "navi31")]
UNSTABLE_GPUS = [Gpu(None, "lavapipe", unstable=True)] * 3 + [
    Gpu(26, chip, unstable=True) for chip in ("navi21", "navi31", "gfx1201")
]


@dataclass(frozen=True)
class Program:
    gpu: Gpu
    script: list[Node]
    settings: dict[str, object]
    vgpu: dict[str, object]

    @property
    def words(self) -> list[str]:
        return list(flatten(self.script))


def flatten(node: Node) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    else:
        for child in node:
            yield from flatten(child)


def word(name: str, *arguments: object) -> str:
    """Leaves out the arguments that are empty."""
    given = ",".join(str(argument) for argument in arguments if argument != "")
    return f"{name}={given}" if given else name


@dataclass
class Primary:
    """A recorded primary command buffer that may be submitted again."""

    slot: int
    queue: str
    usage: str
    is_pending: bool = False


@dataclass
class Thread:
    """Writes one thread's words, and tracks its command buffers so that each use is valid."""

    random: random.Random
    gpu: Gpu
    queues: list[str]
    frame_end: str
    triggers: list[str]  # "labels" and "file" are pulled from inside the program.
    is_alone: bool  # No other thread runs, so the semaphore and the queries are this one's.
    slots: Iterator[int] = field(default_factory=itertools.count)
    timeline: Iterator[int] = field(default_factory=lambda: itertools.count(1))
    primaries: list[Primary] = field(default_factory=list)
    # Simultaneous-use secondaries, by their queue and the words that begin them.
    shared: dict[tuple[str, str], int] = field(default_factory=dict)
    preamble: list[Node] = field(default_factory=list)  # Secondaries for the next primary.

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def maybe(self, text: str, probability: float = 0.3) -> str:
        return text if self.chance(probability) else ""

    def few(self, most: int = 3) -> range:
        return range(self.random.randint(1, most))

    def labelled(self, body: list[Node]) -> list[Node]:
        if self.chance(0.3):
            return [word("label", self.random.choice(["shadows", "a,b", "é"])), body, "endlabel"]
        if "labels" in self.triggers and self.chance(0.15):
            return [[word("insert", self.random.choice([BEGIN_CAPTURE, END_CAPTURE]))], body]
        return body

    def draws(self) -> list[Node]:
        def one() -> str:
            vertices = DRAW_VERTICES * self.random.randint(1, 5)
            draw = word("draw", vertices, self.random.randint(1, 2))
            others = ["indexed", "indirect=2", "indirect=indexed,count", "multi=3", "draw=0"]
            return self.random.choice([draw] * 5 + [draw + "*40"] + others)

        draws: list[Node] = [self.labelled([one()]) for _ in self.few()]
        return [word("bind", self.random.randrange(2)), *draws]

    def dispatches(self) -> list[Node]:
        def one() -> str:
            dispatch = word("dispatch", self.random.randint(1, 5), DISPATCH_HEIGHT)
            others = ["dispatchindirect", "dispatch=0", "barrier2"]
            return self.random.choice([dispatch] * 4 + [dispatch + "*70"] + others)

        work: list[Node] = [self.labelled([one()]) for _ in self.few()]
        if self.chance(0.1):
            work = [word("if", self.random.randrange(2)), work, "endif"]
        bind = word("compute", self.random.randrange(2))
        return [bind, word("push", self.random.randrange(4)), *work]

    def execute(self, queue: str, usage: str, *inherited: str) -> list[Node]:
        """Executes secondaries, which draw if they inherit a pass."""
        key = queue, word("secondary", *inherited)
        slots = []
        for _ in self.few(2):
            if key in self.shared and self.chance(0.5):
                slots += [self.shared[key]] * self.random.randint(1, 2)
                continue
            own_usage = self.random.choice([usage, "simultaneous"])
            slots.append(next(self.slots))
            body = self.draws() if inherited else self.dispatches()
            begin = word("secondary", own_usage, *inherited)
            self.preamble.append([word("cb", slots[-1]), begin, body, "end"])
            if own_usage == "simultaneous":
                self.shared[key] = slots[-1]
        return [word("execute", *slots)]

    def render_pass(self, usage: str, kind: str, *flags: str) -> list[Node]:
        """`flags` are those that a secondary inherits."""
        secondaries = self.maybe("secondaries")
        body = self.execute("graphics", usage, kind, *flags) if secondaries else self.draws()
        return [word(kind, secondaries, *flags), body, "end" + kind]

    def commands(self, queue: str, usage: str) -> list[Node]:
        """Each pass and transfer stands between barriers, since they all write the same places."""
        choice = self.random.randrange(7 if queue == "graphics" else 3)
        if choice < 2:
            return self.dispatches()
        if choice == 2:
            return self.execute(queue, usage)
        if choice == 3:
            transfers = ["copy", "fill", "update", "copyimage", "blit", "clear"]
            return ["barrier", self.random.choice(transfers), "barrier"]
        views = self.maybe("multiview", 0.15)
        if choice == 4:
            first = self.render_pass(usage, "rendering", views, "suspend")
            second = self.render_pass(usage, "rendering", views, "resume")
            return ["barrier", *first, *second, "barrier"]
        kind = self.random.choice(["pass", "rendering"])
        return ["barrier", *self.render_pass(usage, kind, views), "barrier"]

    def recording(self, slot: int, queue: str, usage: str, body: list[Node]) -> list[Node]:
        preamble, self.preamble = self.preamble, []
        begin = word("cb", slot), word("begin", usage)
        return [word("queue", queue), *preamble, *begin, *body, "end"]

    def record(self, slot: int, queue: str, usage: str) -> list[Node]:
        body: list[Node] = [self.labelled(self.commands(queue, usage)) for _ in self.few()]
        return self.recording(slot, queue, usage, body)

    def submit(self, *slots: int) -> str:
        return word(self.random.choice(["submit", "submit2"]), *slots)

    def wait(self) -> list[Node]:
        for primary in self.primaries:
            primary.is_pending = False
        return [text for queue in self.queues for text in (word("queue", queue), "wait")]

    # Each step_ method gives a group that stands outside any command buffer.

    def step_submit_once(self, *before: str, queue: str = "") -> list[Node]:
        queue = queue or self.random.choice(self.queues)
        slots = [next(self.slots) for _ in self.few(2)]
        recordings = [node for slot in slots for node in self.record(slot, queue, "once")]
        return [*recordings, *before, self.submit(*slots)]

    def step_record_for_later(self) -> list[Node]:
        usage = self.random.choice(["", "simultaneous"])
        self.primaries.append(Primary(next(self.slots), self.random.choice(self.queues), usage))
        return self.record(self.primaries[-1].slot, self.primaries[-1].queue, usage)

    def step_submit_again(self) -> list[Node]:
        if not self.primaries:
            return self.step_record_for_later()
        primary = self.random.choice(self.primaries)
        wait = self.wait() if primary.is_pending and not primary.usage else []
        primary.is_pending = True
        times = self.random.randint(1, 2) if primary.usage else 1
        return [*wait, word("queue", primary.queue), self.submit(*[primary.slot] * times)]

    def step_record_again(self) -> list[Node]:
        if not self.primaries:
            return self.step_record_for_later()
        primary = self.random.choice(self.primaries)
        free: list[Node] = [[word("cb", primary.slot), "free"]] if self.chance(0.3) else []
        return [*self.wait(), *free, *self.record(primary.slot, primary.queue, primary.usage)]

    def step_reset(self) -> list[Node]:
        self.primaries.clear()
        self.shared.clear()
        resets = [text for queue in self.queues for text in (word("queue", queue), "resetpool")]
        return [*self.wait(), *resets, *(["destroy"] if self.is_alone else [])]

    def step_span_two_buffers(self) -> list[Node]:
        """A suspended pass, or a label, goes on in the batch's next command buffer."""
        usage = self.random.choice(["once", "", "simultaneous"])
        slots = next(self.slots), next(self.slots)
        if self.chance(0.5):
            body = ["barrier", *self.render_pass(usage, "rendering", "suspend")]
            first = self.recording(slots[0], "graphics", usage, body)
            body = [*self.render_pass(usage, "rendering", "resume"), "barrier"]
        else:
            first = self.recording(slots[0], "graphics", usage, ["label=span", self.dispatches()])
            body = [self.dispatches(), "endlabel"]
        return [*first, *self.recording(slots[1], "graphics", usage, body), self.submit(*slots)]

    def step_end_frame(self) -> list[Node]:
        return ["queue=graphics", self.frame_end]

    def step_trigger(self) -> list[Node]:
        choices = ["sleep=2", "queue=graphics qlabel=outer submit=none qendlabel"]
        if "labels" in self.triggers:
            choices += [word("qinsert", BEGIN_CAPTURE), word("qinsert", END_CAPTURE)] * 2
        if "file" in self.triggers:
            choices += [word("touch", TRIGGER_FILE)] * 4
        return list(self.random.choice(choices).split())

    def step_wait_before_signal(self) -> list[Node]:
        """Work waits for a value that another queue or the host signals after further calls."""
        value = next(self.timeline)
        blocked = self.random.choice(self.queues)
        steps = self.step_submit_once(word("await", value), queue=blocked)
        # A present would wait for the blocked queue.
        meanwhile: list[Step] = [self.step_submit_once, self.step_trigger]
        if self.frame_end != "present":
            meanwhile.append(self.step_end_frame)
        others = [queue for queue in self.queues if queue != blocked]
        steps += [self.random.choice(meanwhile)() for _ in self.few()]
        if others and self.chance(0.6):
            steps += self.step_submit_once(word("signal", value), queue=self.random.choice(others))
        else:
            steps.append(word("hostsignal", value))
        return [*steps, *self.wait()]

    def step_wait_on_another_thread(self) -> list[Node]:
        """A thread sits in vkQueueWaitIdle, and so owns that queue, while this one goes on."""
        value = next(self.timeline)
        blocked, *others = self.random.sample(self.queues, len(self.queues))
        steps = [*self.step_submit_once(word("await", value), queue=blocked), "background=wait"]
        for queue in others:
            steps += [self.step_submit_once(queue=queue) for _ in self.few()]
        steps.append(self.step_record_for_later())
        return [*steps, word("hostsignal", value), "rejoin", *self.wait()]

    def step_own_queries(self) -> list[Node]:
        body: list[Node] = ["resetqueries", "timestamp", "barrier", "pass", "occlusion"]
        body += [self.draws(), "endocclusion", "endpass", "barrier"]
        slot = next(self.slots)
        steps = self.recording(slot, "graphics", self.random.choice(["once", ""]), body)
        return [*steps, self.submit(slot), *self.wait(), "result=occlusion"]

    def step_print_sum(self) -> list[Node]:
        return [*self.wait(), "result"]

    def step_loop(self) -> list[Node]:
        """Frames of a game: one buffer is recorded anew each time, and others are reused."""
        before = [*self.wait(), self.step_record_for_later()]
        body = [self.step_submit_again(), self.step_record_again(), self.step_submit_again()]
        times = word("repeat", self.random.choice([2, 6, 24]))
        return [*before, times, *body, self.step_end_frame(), *self.wait(), "done"]

    def further_thread(self, is_alone: bool) -> Thread:
        return Thread(self.random, self.gpu, self.queues, self.frame_end, self.triggers, is_alone)

    def step_threads(self) -> list[Node]:
        inner = self.further_thread(is_alone=False)
        return [word("threads", self.random.randint(2, 4)), *inner.steps(5), "done"]

    def step_second_device(self) -> list[Node]:
        inner = self.further_thread(is_alone=True)
        return ["device", *inner.steps(3), inner.step_print_sum(), "done"]

    def steps(self, most: int) -> list[Node]:
        weights: dict[Step, float] = {
            self.step_submit_once: 6,
            self.step_record_for_later: 3,
            self.step_submit_again: 6,
            self.step_record_again: 2,
            self.step_reset: 0.5,
            self.step_span_two_buffers: 2,
            self.step_end_frame: 5,
            self.step_trigger: 4,
        }
        if self.is_alone:
            weights |= {
                self.step_wait_before_signal: 3,
                # Debian 12's validation can stall when a signal ends another thread's wait.
                self.step_wait_on_another_thread: 2 if self.gpu.unstable else 0,
                self.step_own_queries: 1,
                self.step_print_sum: 1,
                self.step_loop: 1,
                self.step_threads: 1.5,
                # Unstable's RADV opens the GPU again, which the virtual GPU does not model.
                self.step_second_device: 0 if self.gpu.release and self.gpu.unstable else 0.2,
            }
        chosen = self.random.choices(list(weights), list(weights.values()), k=len(self.few(most)))
        return [step() for step in chosen]


def choose_settings(rng: random.Random, gpu: Gpu, triggers: list[str]) -> dict[str, object]:
    def ranges() -> str:
        first = rng.randrange(6)
        return rng.choice(["all", f"{first}", f"{first}-{first + 3}", f"{first},{first + 1},9,21"])

    mode = rng.choice(["sqtt", "sqtt", "timing"]) if gpu.release else "timing"
    settings: dict[str, object] = {"mode": mode}
    options: dict[str, object] = {"count": rng.randint(2, 3), "shader_details": "on"}
    if mode == "sqtt":
        settings["buffer_size"] = rng.choice(["4K", "1M", "1M"])
    else:
        options |= rng.choice(
            [
                {"timing": "isolated", "granularity": rng.choice(["shader", "pass", "frame"])},
                {"timing": "sampled"},
            ]
        )
    settings |= {name: value for name, value in options.items() if rng.random() < 0.3}
    # Isolation on RADV takes an extension that Debian 12's validation does not know.
    if gpu.release and not gpu.unstable and settings.get("timing") == "isolated":
        del settings["timing"]
    by_setting: dict[str, object] = {
        "frame": ranges(),
        "submit": ranges(),
        "delay": f"{rng.randint(1, 300)}ms",
        "slow_frame": "1ms",
    }
    settings |= {name: value for name, value in by_setting.items() if name in triggers}
    if "file" in triggers:
        settings["trigger_file"] = TRIGGER_FILE
    # A capture of the whole run leaves no room for another trigger, which the layer refuses.
    if "all" in (settings.get("frame"), settings.get("submit")) and len(triggers) > 1:
        settings |= {name: "0-99" for name in ("frame", "submit") if settings.get(name) == "all"}
    return settings


def generate(seed: int, unstable: bool = False) -> Program:
    rng = random.Random(seed)
    gpu = rng.choice(UNSTABLE_GPUS if unstable else GPUS)
    kinds = ["frame", "submit", "submit", "labels", "file", "delay", "slow_frame", "none"]
    triggers = sorted(set(rng.sample(kinds, rng.choice([1, 1, 2]))))
    settings = choose_settings(rng, gpu, triggers)
    frame_end = rng.choice(["present", "qinsert=AmdFrameEnd", "qinsert=tick"])
    if frame_end == "qinsert=tick":
        settings["frame_label"] = "tick"

    queues = ["graphics", "compute", "compute,1"] if gpu.release else ["graphics"]
    main = Thread(rng, gpu, queues[: rng.randint(1, 3)], frame_end, triggers, is_alone=True)
    script = [main.step_record_for_later(), *main.steps(8), *main.steps(8), main.step_print_sum()]
    if rng.random() < 0.15:
        script.append(["exit"])
    vgpu: dict[str, object] = {"latency_us": rng.choice([0, 200, 3000])} if gpu.release else {}
    return Program(gpu, script, settings, vgpu)
