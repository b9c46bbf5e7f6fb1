"""Records real PyTorch runs on the CPU with the capture script, and checks the pairs with tracemend-cli.

Optional, since it needs PyTorch. Run it with a Python that has it, after a build:

    python tests/capture/test_capture.py

TRACEMEND_CLI names another program than build/release/bin/tracemend-cli.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CLI = os.environ.get("TRACEMEND_CLI", str(ROOT / "build/release/bin/tracemend-cli"))
TIMEOUT_SECONDS = 300


class CaptureTest(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name) / "traces"

    def start(self, *options: str) -> subprocess.Popen[str]:
        process = subprocess.Popen(
            [sys.executable, str(Path(__file__).with_name("train.py")), str(self.folder), *options],
            env={**os.environ, "PYTHONPATH": str(ROOT / "resources"), "OMP_NUM_THREADS": "1"},
            stderr=subprocess.PIPE,
            text=True,
        )
        self.addCleanup(process.kill)
        return process

    def finish(self, process: subprocess.Popen[str], status: int = 0) -> str:
        errors = process.communicate(timeout=TIMEOUT_SECONDS)[1]
        self.assertEqual(process.returncode, status, errors)
        return errors

    def assert_clean(self, steps: list[int], ranks: int = 1) -> None:
        files = sorted(self.folder.glob("*.json"))
        expected = [f"{kind}.{rank}.json" for kind in ("device", "host") for rank in range(ranks)]
        self.assertEqual([file.name for file in files], expected)
        for file in files:
            json.loads(file.read_bytes())  # finished, and written by one process
        check = subprocess.run([CLI, "check", str(self.folder), "--json"], capture_output=True, text=True)
        self.assertEqual(check.returncode, 0, check.stdout + check.stderr)
        report = json.loads(check.stdout)
        self.assertEqual(report["problems"], [])
        self.assertEqual([rank["rank"] for rank in report["ranks"]], list(range(ranks)))
        for rank in report["ranks"]:
            self.assertEqual(rank["problems"], [])
            self.assertGreater(rank["host_ops"], 0)
            self.assertEqual(rank["linked_host_ops"], rank["host_ops"])
            self.assertEqual([each["name"] for each in rank["iterations"]], [f"ProfilerStep#{n}" for n in steps])

    def test_plain_loop_from_its_first_step(self) -> None:
        self.finish(self.start("--skip", "0"))
        self.assert_clean([0, 1, 2])

    def test_an_earlier_capture_is_moved_aside(self) -> None:
        self.finish(self.start())
        first = (self.folder / "host.0.json").read_bytes()
        (self.folder / "host.1.json").write_bytes(first)
        os.utime(self.folder / "host.1.json", (0, 0))
        self.assertIn("earlier-1", self.finish(self.start("--skip", "0")))
        self.assert_clean([0, 1, 2])
        self.assertEqual((self.folder / "earlier-1/host.0.json").read_bytes(), first)

    def test_workers_forked_before_recording(self) -> None:
        self.finish(self.start("--workers", "2"))
        self.assert_clean([2, 3, 4])

    def test_workers_forked_during_recording(self) -> None:
        self.finish(self.start("--workers", "2", "--per-epoch", "1"))
        self.assert_clean([2, 3, 4])

    def test_exception_finishes_both_files(self) -> None:
        self.assertIn("the step failed", self.finish(self.start("--fail-at", "3"), status=1))
        self.assert_clean([2, 3])

    def test_loop_that_ends_early_warns(self) -> None:
        self.assertIn("after 2 of 3 steps", self.finish(self.start("--per-epoch", "4", "--total", "4")))
        self.assert_clean([2, 3, 4])  # the last holds only the loader's end

    def test_loop_that_ends_in_the_warm_up_writes_nothing(self) -> None:
        self.assertIn("after 0 of 3 steps", self.finish(self.start("--per-epoch", "1", "--total", "1")))
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_two_gloo_ranks(self) -> None:
        for process in [self.start("--rank", str(rank)) for rank in range(2)]:
            self.finish(process)
        self.assert_clean([2, 3, 4], ranks=2)

    def test_the_group_of_each_call_is_recorded(self) -> None:
        for process in [self.start("--rank", str(rank), "--subgroup") for rank in range(2)]:
            self.finish(process)
        self.assert_clean([2, 3, 4], ranks=2)
        self.assertEqual((self.folder / "host.0.json").read_text().count("process_group:use 1"), 3)


if __name__ == "__main__":
    unittest.main()
