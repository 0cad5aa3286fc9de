# SPDX-License-Identifier: MIT
"""The HTML report, in a real browser."""

import unittest
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import harness
import reading
import test_counter_views
import test_frames
from browser import CHROMIUM, SHIFT, Browser
from harness import radv
from reading import HOSTILE_LABELS, Work
from test_frames import LOADER, MAIN, Frame

GUTTER = 104
SCENE = [
    Work(0, 10, "Frame > Shadows", "depth"),
    Work(10, 40, "Frame > Lighting", "light"),
    Work(60, 70, "Frame > Lighting", "fog"),
    Work(70, 100, "", ""),
]


def contrast(first: Sequence[int], second: Sequence[int]) -> float:
    """As in WCAG 2."""

    def luminance(colour: Sequence[int]) -> float:
        linear = [((value / 255 + 0.055) / 1.055) ** 2.4 for value in colour[:3]]
        return float(0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05)

    dark, light = sorted(map(luminance, (first, second)))
    return light / dark


@unittest.skipUnless(CHROMIUM, "needs chromium")
class Page(reading.Case):
    page: Browser

    @classmethod
    def setUpClass(cls) -> None:
        cls.page = Browser()
        cls.addClassCleanup(cls.page.close)

    def open(self, capture: Path | Sequence[Work], *options: str, **window: Any) -> Browser:
        path = capture if isinstance(capture, Path) else self.timing_file("<img src>.csv", capture)
        self.tool("report", path, "--html", "page.html", "--force", *options)
        text = (self.folder / "page.html").read_text()
        self.assertNotRegex(text[: text.index('<script id="data"')], r"(src|href)=|url\(")
        self.page.open(self.folder / "page.html", **window)
        return self.page

    def drawn(self) -> dict[str, Any]:
        return {each["text"]: each for each in self.page('find("#timeline").texts')}

    def point_at(self, track: str, share: float) -> tuple[float, float]:
        """The place in the window that far along a track."""
        box = self.page.box("#timeline")
        x = box["x"] + GUTTER + share * (box["width"] - GUTTER)
        return x, box["y"] + self.drawn()[track]["y"]

    def column(self, number: int = 1) -> Any:
        return self.page(f'texts("tbody td:nth-child({number})")')

    def picked(self) -> Any:
        return self.page('texts("tr[aria-selected=true] td:first-child")')

    def tooltip(self) -> Any:
        return self.page('find("#tooltip").hidden ? null : find("#tooltip b").textContent')

    def assert_in_window(self, selector: str) -> None:
        box, (width, height) = self.page.box(selector), self.page("[innerWidth, innerHeight]")
        self.assertTrue(min(box["top"], box["left"]) >= -1 and box["bottom"] <= height + 1, box)
        self.assertLessEqual(box["right"], width)

    def test_the_listing_follows_the_pick_and_leads_from_a_wait_to_its_load(self) -> None:
        words = "begin compute name=<b>sum push=9 dispatch computememory name=big push dispatch end"
        command = [harness.program("vkscript"), *words.split(), "submit", "wait"]
        (path,) = self.run_on(radv(), command, settings={"submit": 0}).files("*.rgp")
        page = self.open(path)
        self.assertRegex(page('texts("#shader option:checked")')[0], "% · big · compute")
        self.assertIn("limited by LDS", page('find("#shader-card").textContent'))
        offset = page('find("#listing button").textContent')
        page('find("#listing button").click()')
        awaited = page('texts("#listing .awaited td")')
        self.assertEqual(awaited[0], offset)
        self.assertRegex(awaited[-1], "^(ds|s|buffer|global|scratch)_")

        page('find("#table tbody tr:last-child").click()')
        self.assertIn("· <b>sum ·", page('texts("#shader option:checked")')[0])
        once = int(page('texts("#listing td:nth-child(2)")')[0])
        self.assertIn(str(9 * once), page('texts("#listing td:nth-child(2)")'))
        self.assertEqual(len(page('texts("#listing .loop-start")')), 1)

    def test_the_drivers_statistics_follow_the_pick(self) -> None:
        words = "begin compute name=<b>sum dispatch=9000 pass bind draw endpass end submit wait"
        command = [harness.program("vkscript"), *words.split()]
        for mode in "timing", "sqtt":
            settings = {"mode": mode, "submit": 0, "shader_details": "on"}
            (path,) = self.run_on(radv(), command, settings=settings).files()
            rows = self.json("report", path, "--by", "statistic", "--top", "all")["statistics"]
            page = self.open(path)
            self.assertIn("% · <b>sum", page('texts("#statistics-pipeline option:checked")')[0])
            names, values = (page(f'texts("#statistics td:nth-child({i})")') for i in (1, 2))
            self.assertEqual(
                {name: value.replace(",", "") for name, value in zip(names, values)},
                {r["statistic"]: str(r["value"]) for r in rows if r["pipeline"] == "<b>sum"},
            )

            page('[...find("#tabs").children].find((t) => /^Pipelines/.test(t.innerText)).click()')
            page('find("#table tbody tr:nth-child(2)").click()')
            stages = {row["stage"] for row in rows if row["pipeline"] != "<b>sum"}
            self.assertEqual(set(page('texts("#statistics th")')[1:-1]), stages)
            self.assertEqual(len(stages), 2)
        self.assertTrue(self.open(SCENE)('find("#statistics-card").hidden'))

    def test_labels_stay_text(self) -> None:
        rows = [Work(i, i + 1, text, text, queue=text) for i, text in enumerate(HOSTILE_LABELS)]
        self.open(rows, width=2400)
        self.assertEqual(self.column(), HOSTILE_LABELS)
        self.assertEqual(self.page("document.images.length"), 0)
        self.assertIn(HOSTILE_LABELS[0], self.drawn())

    def test_the_tooltip_follows_the_keys_and_zoom_follows_the_pointer(self) -> None:
        page = self.open(SCENE)
        page.mouse("mouseMoved", *self.point_at("events", 0.65))
        for _ in range(6):
            page.press("w")
        self.assertEqual(self.tooltip(), "draw · fog")
        for _ in range(10):
            page.press("d")
        self.assertEqual(self.tooltip(), "draw")

    def test_keys_inspect_and_pick(self) -> None:
        page = self.open(SCENE)
        page('find("#timeline").focus()')
        for key, title in ("ArrowRight", "draw · depth"), ("ArrowRight", "draw · light"):
            page.press(key)
            self.assertEqual(self.tooltip(), title)
        page.press("Enter")
        self.assertEqual(self.picked(), ["1"])
        page.press("ArrowUp")
        page.press("ArrowUp")
        self.assertEqual(self.tooltip(), "Frame")

    def test_sorting_by_enter_keeps_the_focus(self) -> None:
        page = self.open(SCENE)
        page('find("th button").focus()')
        orders = []
        for _ in range(2):
            page.press("Enter")
            orders.append(self.column())
        self.assertEqual((len(orders[0]), orders[0]), (4, orders[1][::-1]))

    def test_empty_cells_do_not_upset_the_order_of_texts(self) -> None:
        files = test_frames.Frames()
        files.folder = self.folder
        # A frame that waits for work without a time has no bound.
        times = [9500, None, 1000, None, 9500, None, 1000]
        waiting = Frame(10, calls=[("acquire", 1, 8, 0, MAIN)])
        path = files.capture(*(Frame(10) if time else waiting for time in times))
        starts = [1_000_000 + 10_000 * i for i in range(7)]
        rows = [
            Work(start, time and start + time, frame=frame)
            for frame, (start, time) in enumerate(zip(starts, times), 10)
        ]
        self.timing_file(path.name, rows)
        page = self.open(path)
        page.click_on("#tabs button", "Frames")
        page.click_on("th button", "bound")
        place = page('texts("#table th")').index("bound") + 1
        self.assertEqual(self.column(place), ["–"] * 3 + ["cpu"] * 2 + ["gpu"] * 2)

    def test_dimmed_names_can_be_read_in_both_themes(self) -> None:
        for theme in "light", "dark":
            page = self.open(SCENE, theme=theme)
            page.click_on("tbody td", "Frame › Shadows")
            page.click_on("#zoom-all")
            self.assertEqual(len(page('texts("#next-match:not([hidden])")')), 1)
            text = self.drawn()["draw · light"]
            behind = page(f"pixels({text['x'] - 2}, {text['y']})")
            self.assertGreater(contrast(bytes.fromhex(text["colour"][1:]), behind), 4.5)

    def test_a_narrow_window_squeezes_nothing_and_holds_a_long_tooltip(self) -> None:
        long = Work(0, 1, " > ".join(["x" * 200] * 12), "p" * 200)
        page = self.open([long, *SCENE[1:]], width=420)
        for selector in "#timeline-card .hint", "#tabs":
            self.assertGreater(page.box(selector)["width"], 200)
        self.assertLessEqual(page("document.documentElement.scrollWidth"), 420)
        page('find("#timeline").focus()')
        page.press("ArrowRight")
        self.assertIsNotNone(self.tooltip())
        self.assert_in_window("#tooltip")

    def test_a_pick_on_either_side_is_shown_on_the_other(self) -> None:
        page = self.open([Work(i, i + 1, "", f"p{i}", queue=f"q{i}") for i in range(19)])
        page.click_on("tbody td", "p18")
        self.assertIn("GPU: q18", self.drawn())
        self.assert_in_window("#scroller")
        page.click_on("#tabs button", "Queues")
        self.assertEqual((self.picked(), page('find("#next-match").hidden')), ([], True))

        page("scrollTo(0, 0)")
        page('find("#scroller").scrollTo(0, 0)')
        page.click_on("#zoom-all")
        page('find("#scroller").scrollIntoView({block: "end"})')
        text, box = self.drawn()["GPU: q0"], page.box("#timeline")
        page.click(box["x"] + GUTTER + 9, box["y"] + text["y"] + 20)
        self.assertEqual(self.picked(), ["0"])
        self.assert_in_window("tr[aria-selected=true] td")

    def test_the_filter_finds_what_is_shown_and_ends_with_its_tab(self) -> None:
        page = self.open(SCENE)
        page.click_on("tbody td", "Frame › Shadows")
        for wanted in "frame › LIGHT", "Frame>Lighting":
            page.type_into("#filter", wanted)
            self.assertEqual((self.column(), self.picked()), (["Frame › Lighting"], []))
        page.type_into("#filter", "(none)")
        self.assertEqual(self.column(), ["(none)"])
        page.click_on("#tabs button", "Events")
        self.assertEqual((len(self.column()), page('find("#filter").value')), (4, ""))
        page.type_into("#filter", "2")
        self.assertEqual(self.column(), ["2"])

    def test_a_picked_gap_is_marked_and_times_have_units(self) -> None:
        page = self.open(SCENE)
        page.click_on("#tabs button", "Idle gaps")
        self.assertLessEqual({"20.0 µs", "40.000 µs"}, set(page('texts("tbody td")')))
        page.click_on("tbody td")
        y, width = self.drawn()["events"]["y"], page.box("#timeline")["width"]
        self.assertGreater(page(f"pixels({(GUTTER + width) // 2 + 9}, {y})")[3], 0)

    def test_a_dense_capture_has_no_holes_and_its_matches_can_be_reached(self) -> None:
        rows = [Work(i, i + 1, "", "needle" if i % 1000 == 777 else "hay") for i in range(10_000)]
        page = self.open(rows)
        y, width = self.drawn()["events"]["y"], page.box("#timeline")["width"]
        self.assertEqual(set(page(f"pixels({GUTTER}, {y}, {width - GUTTER})")[3::4]), {255})
        page.type_into("#filter", "needle")
        x, y = self.point_at("events", 0.4777)
        page.mouse("mouseMoved", x + 3, y)
        self.assertEqual(self.tooltip(), "draw · needle")
        for modifiers, event in (0, "777"), (0, "1,777"), (SHIFT, "777"), (SHIFT, "9,777"):
            page.press("n", modifiers)
            self.assertIn(f"event: {event}", page('texts("#tooltip div")'))

    def test_long_names_keep_their_ends_and_whole_characters(self) -> None:
        family = "\U0001f468\u200d\U0001f469\u200d\U0001f467"
        parent = "long " * 30
        self.open([Work(0, 1, f"{parent}> one", family * 18), Work(1, 9, f"{parent}> two")])
        self.assertEqual([text[-3:] for text in self.column()[1:]], ["two", "one"])
        (cut,) = [text for text in self.drawn() if "\U0001f467" in text]
        self.assertRegex(cut, f"^[a-z ·]*({family})*…({family})+$")

    def test_a_mostly_vertical_scroll_moves_the_page(self) -> None:
        page = self.open([Work(i, i + 1, "", f"p{i}") for i in range(30)])
        page.mouse("mouseWheel", *self.point_at("events", 0.5), deltaX=5, deltaY=100)
        self.assertTrue(any(page("scrollY") for _ in range(100)))

    def test_a_picked_frame_narrows_every_table(self) -> None:
        compiles = [("pipeline", 1, 28, 3, LOADER), ("present", 29.9, 0.1, 0, MAIN)]
        files = test_frames.Frames()
        files.folder = self.folder
        path = files.capture(Frame(10), Frame(10), Frame(30, (2, 5), compiles), Frame(10))
        page = self.open(path)
        self.assertLess({"frame 12", "loader", "pipeline", "passes", "CPU"}, set(self.drawn()))
        self.assertRegex(" ".join(page('texts("#answer *")')), "Frame time median 10.0 ms")

        box = page.box("#frames")
        page.click(box["x"] + box["width"] * 0.68, box["y"] + 30)
        self.assertEqual(page('texts("#all-frames")'), ["Only frame 12 ✕"])
        for tab, cells in (
            ("Labels", ["scene", "3.00 ms", "100.0", "1", "3.00 ms"]),
            ("CPU calls", ["pipeline", "loader", "28.0 ms", "1", "28.0 ms"]),
        ):
            page.click_on("#tabs button", tab)
            self.assertEqual(page('texts("tbody tr:first-child td")'), cells)
        page.click_on("#tabs button", "Events")
        self.assertEqual(self.column(), ["2"])
        page.click_on("#all-frames")
        self.assertEqual(len(self.column()), 4)

        self.open(path, "--frame", "11")
        self.assertIn("--frame 11", page('texts("#subtitle")')[0])

    def test_cache_counters_are_charts_and_columns(self) -> None:
        words = "begin compute dispatch=20000 barrier computememory push dispatch end submit wait"
        command = [harness.program("vkscript"), *words.split()]
        result = self.run_on(radv(25, "navi31"), command, settings={"submit": 0})
        page = self.open(result.files("*.rgp")[0], height=1400)
        self.assertLess({"L0 hits", "L2 hits", "Fetched", "LDS conflicts"}, set(self.drawn()))
        self.assertNotIn("Scalar hits", self.drawn())
        page.click_on("#tabs button", "Events")
        self.assertNotIn("L2 %", page('texts("#table th")'))
        page.click_on("#counter-columns")
        headings = page('texts("#table th")')
        self.assertNotIn("waves", headings)
        hits = self.column(headings.index("L2 %") + 1)[0]
        self.assertAlmostEqual(float(hits), test_counter_views.L2_HITS, delta=0.15)
        self.assertRegex(self.column(headings.index("fetched") + 1)[0], r"^[\d.]+ MB$")

        page.click_on("tbody td")
        page.click_on("#all-charts")
        page('find("#scroller").scrollTo(0, 0)')
        self.assertIn("Scalar hits", self.drawn())
        page.mouse("mouseMoved", *self.point_at("L2 hits", 0.5))
        (shown,) = page('texts("#tooltip div")')
        self.assertAlmostEqual(float(shown[len("L2 hits: ") : -1]), float(hits), delta=0.25)

        page.click_on("#all-charts")
        page.click(*self.point_at("frames", 0.5))
        page.click_on("#tabs button", "Pipelines")
        self.assertNotIn("L2 %", page('texts("#table th")'))
        self.assertTrue(page('find("#counter-columns").hidden'))

    def test_a_trace_shows_occupancy_and_every_table(self) -> None:
        script = "begin=once label=L pass bind draw endpass endlabel barrier compute dispatch end"
        command = [harness.program("vkscript"), *script.split(), "submit", "wait"]
        (path,) = self.run_on(radv(25, "navi21"), command, settings={"submit": 0}).files("*.rgp")
        page = self.open(path)
        self.assertLess({"waves in flight", "GPU: graphics", "barriers"}, set(self.drawn()))
        self.assertIn("Occupancy", page('texts("#answer dt")'))
        for tab in "Labels", "Pipelines", "Events", "Barriers":
            page.click_on("#tabs button", tab)
            page.click_on("tbody td")
            self.assertEqual(len(self.picked()), 1, tab)
