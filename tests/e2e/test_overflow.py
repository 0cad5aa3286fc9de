# SPDX-License-Identifier: MIT
"""An overflow costs one retry, and work that will not recur needs none."""

import json
import re
import subprocess

from harness import TOOL, Gpu, Result, radv
from trace_case import TraceCase, names, script, submits

MIB = 1 << 20


def engine_sizes(result: Result) -> list[int]:
    """Of each trace."""
    return [record["size"] for record in result.vgpu.of("trace") if record["engine"] == 0]


class Advice(TraceCase):
    def follow_advice(self, gpu: Gpu, words: str, vgpu: dict[str, object]) -> tuple[Result, int]:
        """Gives the overflowed run, and the advised size as a percentage of what was needed."""
        settings: dict[str, object] = {"submit": "all", "counters": "off"}
        cut = self.run_script(gpu, words, settings=settings | {"buffer_size": "64K"}, vgpu=vgpu)
        (size,) = re.findall(r"pass --buffer-size (\w+) next time\)", cut.messages[0])
        whole = self.run_script(gpu, words, settings=settings | {"buffer_size": size}, vgpu=vgpu)
        self.assertEqual(names(whole), ["submit0.rgp"])
        needed = max(record["produced"] for record in whole.vgpu.of("trace"))
        return cut, 100 * engine_sizes(whole)[0] // needed

    def test_it_is_enough_the_first_time_and_the_files_events_are_counted(self) -> None:
        words = "begin compute dispatch*200 end submit wait"
        for gpu in radv(25, "vega10"), radv(25, "navi21"), radv(26, "gfx1201"):
            with self.subTest(str(gpu)):
                cut, percent = self.follow_advice(gpu, words, {"work_bytes": "4K"})
                self.assertIn(percent, range(145, 175))
                info = subprocess.check_output([TOOL, "info", "--format", "json", *cut.files()])
                events = json.loads(info)["event_count"]
                self.assertIn(f"; {events} events, of 200 that ran;", cut.messages[0])

    def test_a_long_capture_stops_logging_calls_that_its_buffer_cannot_hold(self) -> None:
        words = "repeat=50 begin=once pass bind draw*20 endpass end submit wait done"
        settings = {"submit": "all", "counters": "off", "buffer_size": "4K"}
        result = self.run_script(radv(), words, settings=settings, vgpu={"work_bytes": 0})
        (in_file,) = re.findall(r"; (\d+) events, of 1\d\d\d that ran", result.messages[0])
        (context,) = result.files("*.jsonl")
        records = [json.loads(line) for line in context.read_text().splitlines()]
        logged = sum(len(record["counts"]) for record in records if record["type"] == "draws")
        self.assertIn(logged, range(int(in_file), 300))

    def test_gfx8s_events_are_not_claimed(self) -> None:
        words = "begin compute dispatch*200 end submit wait"
        cut, _ = self.follow_advice(radv(25, "polaris10"), words, {"work_bytes": "4K"})
        self.assertIn("; at most 200 events;", cut.messages[0])

    def test_one_long_dispatch_is_judged_by_its_time(self) -> None:
        vgpu: dict[str, object] = {"work_bytes": "1M", "real_time": 1}
        _, percent = self.follow_advice(radv(25, "navi31"), submits(1), vgpu)
        self.assertIn(percent, range(120, 180))


class Retry(TraceCase):
    def capture_frame(self, **vgpu: object) -> Result:
        words = "repeat begin=once compute dispatch*50 end boundary submit wait sleep=2 done"
        settings = {"frame": 2, "buffer_size": "64K", "counters": "off"}
        process = self.launch(
            radv(), script(words), settings=settings, vgpu={"work_bytes": "40K", **vgpu}
        )
        process.wait_until(lambda: any(text.startswith("wrote") for text in process.messages))
        process.close()
        return process

    def test_a_frame_of_thirty_times_the_buffer_takes_one(self) -> None:
        result = self.capture_frame()
        self.assertEqual(len(engine_sizes(result)), 2)
        self.assertNotIn("truncated", names(result)[0])

    def test_it_ends_where_memory_does(self) -> None:
        result = self.capture_frame(free_bytes="200M")
        self.assertEqual(engine_sizes(result), [64 << 10] * 2)
        self.assertIn("the GPU had no more memory free", result.messages[-1])


class DefaultSize(TraceCase):
    def size(self, gpu: Gpu, settings: dict[str, object], **vgpu: object) -> int:
        words = "repeat=3 begin=once compute dispatch end boundary submit wait done"
        result = self.run_script(gpu, words, settings=settings, vgpu=vgpu)
        self.assertNotIn("TRUNCATED", result.stderr)
        self.assertEqual(result.vgpu.of("eviction"), [])
        return engine_sizes(result)[0] // MIB

    def test_work_that_will_not_recur_gets_what_is_free(self) -> None:
        size = self.size(radv(25, "navi21"), {"submit": 1}, free_bytes="1G")
        self.assertIn(3 * size, range(550, 769))  # It has three engines.
        size = self.size(radv(25, "raven"), {"frame": 0}, free_bytes="1G", pad_bytes="33M")
        self.assertIn(size, range(550, 769))

    def test_other_work_and_a_given_size_do_not(self) -> None:
        self.assertEqual(self.size(radv(), {"frame": 1}), 32)
        self.assertEqual(self.size(radv(), {"submit": 1, "buffer_size": "32M"}), 32)

    def test_an_allocation_that_fails_is_halved(self) -> None:
        size = self.size(radv(), {"submit": 1}, free_bytes="1G", fail_alloc_bytes="256M")
        self.assertIn(size, range(43, 86))
