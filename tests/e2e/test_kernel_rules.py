# SPDX-License-Identifier: MIT
"""Rules of the kernel and the hardware that the virtual GPU applies only when asked, since RADV's
own capture breaks some of them. A broken rule fails the run."""

from harness import radv
from rgp_file import RgpFile
from trace_case import DISPATCH, TraceCase, names, submits, traced_work

MIB = 1 << 20


class Hardware(TraceCase):
    def test_a_compute_ring_may_move_between_hardware_queues(self) -> None:
        result = self.run_script(
            radv(),
            f"queue=compute {submits(3)}",
            settings={"submit": "0-2"},
            vgpu={"moving_queues": 1, "log_work": 1},
        )
        self.assertEqual((names(result), len(traced_work(result))), (["submit0.rgp"], 3))

    def test_a_stop_at_exit_waits_for_the_last_tokens(self) -> None:
        result = self.run_script(
            radv(25, "navi31"),
            f"{DISPATCH} submit exit",
            settings={"submit": "all"},
            vgpu={"slow_finish": 1},
        )
        self.assertEqual(names(result), ["submit0.rgp"])

    def test_the_copy_out_of_vram_is_awaited(self) -> None:
        result = self.run_script(radv(), submits(1), settings={"submit": 0}, vgpu={"slow_dma": 1})
        self.assertEqual(names(result), ["submit0.rgp"])

    def test_a_large_trace_leaves_vram_in_several_short_jobs(self) -> None:
        result = self.run_script(
            radv(),
            submits(1),
            settings={"submit": 0},
            vgpu={"pad_bytes": "25M", "max_copy_bytes": "64M", "work_bytes": "4K"},
        )
        traces = RgpFile(*result.files()).traces
        self.assertEqual([len(trace.data) // MIB for trace in traces], [25] * 3)
        self.assertTrue(all(any(trace.data[:64]) and trace.data[-1] == 0 for trace in traces))
