# SPDX-License-Identifier: MIT
"""The code objects of a capture, beside what the virtual GPU ran and what RADV's capture holds."""

import json
import subprocess
from pathlib import Path
from typing import Unpack

import marked_stream
from harness import TOOL, Gpu, Options, Result, radv
from rgp_file import RgpFile, Shader
from trace_case import TraceCase, script

STAGES = (
    "begin rendering=clear bind name=plain draw bindstages=tess push draw"
    " bindstages=geometry push draw bindstages=tess,geometry push draw endrendering"
    " computememory push dispatch compute dispatch blit end submit wait"
)
PARTS = (
    "begin rendering bindstages=input name=dynamic push input draw input=3 draw"
    " bindlinked=60 name=linked push draw endrendering end submit wait"
)
RAYS = "begin bindrays name=rays push rays end submit wait"
BIND_MARKER = 12
PROLOG, EPILOG = "vertex prolog", "pixel epilog"


def stage_of(shader: Shader) -> str:
    return shader.symbol.removeprefix("_amdgpu_").removesuffix("_main")


def named(file: RgpFile, name: str) -> list[Shader]:
    return [s for o in file.code_objects if name in o.pipelines.values() for s in o.shaders]


def api_stages(file: RgpFile) -> dict[bytes, str]:
    """By each shader's code."""
    return {
        shader.code: api_stage
        for code_object in file.code_objects
        for api_stage, entry in code_object.metadata[".shaders"].items()
        for shader in code_object.shaders
        if f".{stage_of(shader)}" in entry[".hardware_mapping"]
    }


class ShaderCase(TraceCase):
    def capture(self, gpu: Gpu, words: str, **options: Unpack[Options]) -> tuple[RgpFile, Result]:
        options.setdefault("settings", {"submit": "all"})
        result = self.run_script(gpu, words, **options)
        (path,) = result.files("*.rgp")
        self.assertNotIn("missing", result.stderr)
        return self.open(path), result

    def capture_by_radv(self, gpu: Gpu, words: str) -> RgpFile:
        command = script(f"present {words} present present")
        result = self.run_on(gpu, command, layer=False, radv_capture=1)
        return self.open(result.radv_files[0])

    def open(self, path: Path) -> RgpFile:
        """The tool reads every code object through libelf and msgpack, and fails on a bad one."""
        subprocess.check_output([TOOL, "info", path])
        return RgpFile(path)

    def twin(self, shader: Shader, file: RgpFile) -> Shader:
        """Before Mesa 25.3, RADV's files have the end markers and constants after the code."""
        for other in file.shaders:
            rest = other.code[len(shader.code) :]
            if other.code.startswith(shader.code) and rest[:4] in (b"", b"\0\0\x9f\xbf"):
                return other
        self.fail(f"RADV's file lacks {shader.symbol} at {shader.address:#x}")

    def assert_binds_lead_to_the_code(self, file: RgpFile, result: Result) -> None:
        """The hash bound at each draw or dispatch has a shader at every address that ran."""
        known = {
            (api_hash, shader.address)
            for code_object in file.code_objects
            for api_hash in code_object.pipelines
            for shader in code_object.shaders
        }
        markers: dict[int, list[int]] = {}
        bound: dict[tuple[int, bool], int] = {}
        for record in result.vgpu.of("user_data", "work"):
            ring = record["ring"]
            marker = markers.setdefault(ring, [])
            if record["type"] == "work":
                for stage, address in record["shaders"].items():
                    self.assertIn((bound[ring, stage == "cs"], address), known)
                continue
            marker.append(record["value"])
            if len(marker) == marked_stream.marker_length(marker):
                if marker[0] & 15 == BIND_MARKER:
                    bound[ring, bool(marker[0] >> 7 & 1)] = marker[2] << 32 | marker[1]
                marker.clear()
        self.assertTrue(bound)

    def assert_nothing_overlaps(self, file: RgpFile) -> None:
        spans = sorted((o.address, o.address + o.text_size) for o in file.code_objects)
        for (_, end), (start, _) in zip(spans, spans[1:]):
            self.assertLessEqual(end, start)


class Stages(ShaderCase):
    def compare(self, gpu: Gpu, words: str = STAGES) -> None:
        ours, result = self.capture(gpu, words, vgpu={"log_work": 1})
        ran = {(r["stage"], r["address"], r["bytes"]) for r in result.vgpu.of("shader")}
        self.assertEqual({(stage_of(s), s.address, s.code.hex()) for s in ours.shaders}, ran)
        self.assertIn(f"; {len(ran)} shaders", result.stderr)
        self.assert_nothing_overlaps(ours)
        self.assert_binds_lead_to_the_code(ours, result)

        theirs = self.capture_by_radv(gpu, words)
        our_stages, their_stages = api_stages(ours), api_stages(theirs)
        for shader in ours.shaders:
            if (stage_of(shader), our_stages[shader.code]) == ("vs", ".geometry"):
                continue  # RADV's files lack the copy shader that follows a geometry shader.
            twin = self.twin(shader, theirs)
            self.assertEqual(our_stages[shader.code], their_stages[twin.code])
            expected = dict(twin.metadata)
            # Ours is the queue's size for each wave, which RADV may round up by one unit.
            excess = shader.metadata[".scratch_memory_size"] - expected[".scratch_memory_size"]
            self.assertIn(excess, (0, 256, 1024) if expected[".scratch_memory_size"] else (0,))
            expected[".scratch_memory_size"] += excess
            if gpu.release != 26:
                # Older releases count 128 SGPRs from GFX10 on, and have LDS in other units.
                expected[".lds_size"] = shader.metadata[".lds_size"]
                if expected[".sgpr_count"] == 128:
                    expected[".sgpr_count"] = 108
            self.assertEqual(shader.metadata, expected)

    def test_gfx8(self) -> None:
        self.compare(radv(26, "polaris10"))

    def test_gfx9(self) -> None:
        self.compare(radv(25, "vega10"))

    def test_gfx10_3(self) -> None:
        # RADV 22's files lack its own shaders.
        self.compare(radv(22, "navi21"), STAGES.replace("=clear", "").replace(" blit", ""))

    def test_gfx11_with_mesh_and_task_shaders(self) -> None:
        self.compare(radv(25, "navi31"), STAGES.replace("draw", "draw bindmesh=task push mesh", 1))

    def test_gfx12(self) -> None:
        self.compare(radv(26, "gfx1201"))

    def test_a_pipeline_without_a_fragment_shader_is_not_given_the_previous_one(self) -> None:
        words = "begin pass bind draw bindstages=nofragment name=depth push draw endpass end submit"
        file, _ = self.capture(radv(25, "navi21"), words)
        self.assertEqual([stage_of(shader) for shader in named(file, "depth")], ["gs"])


class Parts(ShaderCase):
    def check_parts(self, gpu: Gpu, env: dict[str, str]) -> None:
        ours, result = self.capture(gpu, PARTS, vgpu={"log_work": 1}, env=env)
        launched = {code for stage, code in result.vgpu.shaders if stage != "ps"}
        self.assertEqual({shader.code for shader in named(ours, PROLOG)}, launched)
        self.assertEqual(len(named(ours, EPILOG)), 1)

        mains = named(ours, "dynamic") + named(ours, "linked")
        self.assertEqual(len(mains), 4)
        if gpu.release != 22:  # RADV 22's own capture crashes on libraries.
            theirs = self.capture_by_radv(gpu, PARTS)
            for shader in mains:
                self.twin(shader, theirs)

        linked = [shader.address for shader in named(ours, "linked")]
        self.assertGreater(max(linked) - min(linked), 10_000)
        self.assertLess(sum(code_object.text_size for code_object in ours.code_objects), 4096)

    def test_prologs_epilogs_and_libraries_that_lie_apart(self) -> None:
        self.check_parts(radv(22, "navi21"), {"RADV_PERFTEST": "gpl"})
        self.check_parts(radv(25, "polaris10"), {})
        self.check_parts(radv(26, "gfx1201"), {})

    def test_the_shader_behind_a_prolog_with_divisors(self) -> None:
        words = "begin pass bindstages=input name=dynamic push input=3 draw endpass end submit"
        file, _ = self.capture(radv(25, "navi31"), words)
        self.assertEqual(len(named(file, PROLOG)), 1)
        self.assertEqual(sorted(stage_of(s) for s in named(file, "dynamic")), ["gs", "ps"])

    def test_shader_objects(self) -> None:
        words = "begin rendering bindobjects=tess,geometry input push draw endrendering end submit"
        for gpu in (radv(25, "vega10"), radv(26, "navi31")):
            file, _ = self.capture(gpu, words)
            parts = {name for o in file.code_objects for name in o.pipelines.values()}
            self.assertEqual(parts, {"", PROLOG, "vertex half", "domain half", EPILOG})
            stages = {api_stages(file)[shader.code] for shader in named(file, "")}
            self.assertEqual(stages, {".hull", ".geometry", ".pixel"})

    def test_ray_tracing_has_the_functions_of_radvs_file(self) -> None:
        for gpu in (radv(25, "navi21"), radv(26, "gfx1201")):
            ours, _ = self.capture(gpu, RAYS)
            theirs = self.capture_by_radv(gpu, RAYS)
            (api_hash,) = next(o.pipelines for o in theirs.code_objects if b"rgen_0" in o.elf)
            functions = [o.shaders[0] for o in theirs.code_objects if api_hash in o.pipelines]
            self.assertGreaterEqual(len(functions), 6)
            found = {shader.symbol: shader.code for shader in named(ours, "rays")}
            self.assertCountEqual(found, [shader.symbol for shader in functions])
            for shader in functions:
                # Traversal holds a hash that names the any-hit shader, and differs between runs.
                differing = sum(a != b for a, b in zip(found[shader.symbol], shader.code))
                self.assertLessEqual(differing, 4 if shader.symbol == "traversal" else 0)
                self.assertIn(len(shader.code) - len(found[shader.symbol]), (0, 20))

    def test_a_ray_tracing_library_whose_any_hit_shader_is_compiled_apart(self) -> None:
        file, _ = self.capture(radv(26, "navi31"), RAYS.replace("bindrays", "bindrays=library"))
        self.assertCountEqual(
            [shader.symbol for shader in named(file, "rays")],
            ["_amdgpu_cs_main", "traversal", "rgen_0", "miss_1", "call_2", "chit_3", "ahit_3"],
        )

    def test_ray_tracing_as_one_compute_shader(self) -> None:
        env = {"RADV_PERFTEST": "rt"}
        file, result = self.capture(radv(22, "navi21"), RAYS, vgpu={"log_work": 1}, env=env)
        self.assertEqual({("cs", s.code) for s in named(file, "rays")}, result.vgpu.shaders)


class Pipelines(ShaderCase):
    def test_destroyed_pipelines_are_kept_and_their_successors_loaded_later(self) -> None:
        one = "begin=once compute={0} name=number{0} dispatch end submit wait destroy "
        for release in (22, 25, 26):
            # The blit's shaders keep the driver from freeing their whole arena.
            words = "begin=once blit end " + one.format(1) + one.format(2)
            gpu, env = radv(release, "navi21"), {"RADV_DEBUG": "nocache"}
            file, result = self.capture(gpu, words, vgpu={"log_work": 1}, env=env)
            (first,), (second,) = named(file, "number1"), named(file, "number2")
            ran = [bytes.fromhex(record["bytes"]) for record in result.vgpu.of("shader")]
            self.assertEqual([first.code, second.code], ran)
            self.assertEqual(first.address, second.address)
            times = {o.shaders[0].code: o.load_time for o in file.code_objects}
            submits = [event.cpu_time for event in file.queue_events]
            self.assertTrue(times[first.code] < submits[1] <= times[second.code])

    def test_each_pipeline_has_its_last_name_and_shared_shaders_are_stored_once(self) -> None:
        long_name = "x" * 62 + "\N{EURO SIGN}"
        words = (
            f"begin pass bind=0 name=old draw bind=1 name={long_name} draw bind=0 name=a~b draw"
            " endpass blit end submit wait"
        )
        file, _ = self.capture(radv(25, "navi21"), words)
        names = {name for o in file.code_objects for name in o.pipelines.values()}
        self.assertEqual(names, {"a b", "x" * 62, ""})
        self.assertEqual(len({shader.address for shader in file.shaders}), len(file.shaders))

        export = subprocess.check_output([TOOL, "export", file.path, "--format", "json"])
        pipelines = [event["pipeline"] for event in json.loads(export)["events"]]
        self.assertEqual(pipelines[:3], ["a b", "x" * 62, "a b"])

    def test_unprobed_work_has_its_shaders(self) -> None:
        words = "begin compute dispatch end repeat=10 submit present wait done"
        settings = {"frame": 8, "probe": "armed"}
        gpu = radv(25, "navi21")
        file, result = self.capture(gpu, words, settings=settings, vgpu={"log_work": 1})
        self.assertIn("unattributed", result.stderr)
        self.assertEqual({("cs", shader.code) for shader in file.shaders}, result.vgpu.shaders)
        self.assert_binds_lead_to_the_code(file, result)


class OtherReaders(ShaderCase):
    def output_of(self, *command: object) -> str:
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
        self.assertEqual(done.stderr, "")
        return done.stdout

    def test_llvm_reads_and_disassembles_every_object(self) -> None:
        file, _ = self.capture(radv(25, "navi21"), f"{STAGES} {PARTS} {RAYS}", validation=True)
        folder = self.temporary_folder()
        paths = [folder / f"{index}.elf" for index in range(len(file.code_objects))]
        for path, code_object in zip(paths, file.code_objects):
            path.write_bytes(code_object.elf)

        listing = self.output_of("llvm-readelf", "--all", *paths)
        self.assertEqual(listing.count("NT_AMDGPU_METADATA"), len(paths))
        self.assertEqual(listing.count(" FUNC "), len(file.shaders))

        listings = self.output_of("llvm-objdump", "-d", "--mcpu=gfx1030", *paths)
        for text, code_object in zip(listings.split("file format")[1:], file.code_objects):
            self.assertNotRegex(text, r"\.long|\.byte|unknown")
            for shader in code_object.shaders:
                code = text.split(f"<{shader.symbol}>:")[1].split(">:")[0]
                self.assertRegex(code, "s_endpgm|s_setpc_b64")
            if EPILOG in code_object.pipelines.values():
                self.assertIn("exp mrt0", text)
