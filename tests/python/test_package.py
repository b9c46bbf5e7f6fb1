"""Tests the Python package: as it is installed, or with the program that TRACEMEND_CLI names."""

import inspect
import os
import pickle
import re
import subprocess
import sys
import tempfile
import typing
import unittest
from pathlib import Path

import tracemend
from tracemend import program, report

program.PROGRAM = Path(os.environ.get("TRACEMEND_CLI", program.PROGRAM))


def run(*arguments):
    return subprocess.run([program.PROGRAM, *arguments], check=True, capture_output=True, text=True).stdout


class PackageTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(scratch.name)
        run("sample", "traces")
        run("sample", "--cycle", "cycle")

    def test_check_returns_the_errors(self):
        problems = tracemend.check("cycle")["ranks"][0]["problems"]
        self.assertIn(("cycle", "error"), [(each["kind"], each["severity"]) for each in problems])

    def test_export_raises_while_errors_remain(self):
        with self.assertRaisesRegex(tracemend.ErrorsRemain, "cycle: ") as raised:
            tracemend.export("cycle", "out/run")
        self.assertEqual(pickle.loads(pickle.dumps(raised.exception)).report["written"], [])
        self.assertEqual(list(Path().glob("out/*")), [])

    def test_export_writes_what_the_command_writes(self):
        rules = ["forward@1=2", "kernel:*gemm*=0.5"]
        tracemend.export(Path("traces").iterdir(), Path("ours/run"), fix="auto", iterations="1-2", scale=rules)
        options = ["--fix", "auto", "--iterations", "1-2", "--scale", rules[0], "--scale", rules[1]]
        run("export", "traces", *options, "-o", "theirs/run")
        for name in ("run.0.et", "run.1.et"):
            self.assertEqual(Path("ours", name).read_bytes(), Path("theirs", name).read_bytes())

    def test_zero_is_a_value(self):
        ranks = tracemend.check("traces", rank=0, iterations=0)["ranks"]
        self.assertEqual([each["rank"] for each in ranks], [0])
        self.assertEqual([each["kept"] for each in ranks[0]["iterations"]], [True, False, False, False, False])

    def test_an_input_may_look_like_an_option(self):
        os.rename("traces", "--my traces")
        self.assertEqual(len(tracemend.check("--my traces")["ranks"]), 2)

    def test_unusable_input_names_the_cause(self):
        with self.assertRaisesRegex(tracemend.TracemendError, "absent.json"):
            tracemend.check("absent.json")

    def test_collectives_warn_of_errors(self):
        with self.assertWarnsRegex(UserWarning, "have errors"):
            tracemend.collectives("cycle")

    def test_the_keywords_are_the_options(self):
        for function in (tracemend.check, tracemend.export, tracemend.collectives):
            listed = re.findall(r"^ +(?:-\w, ?)? *--([a-z-]+)", run(function.__name__, "--help"), re.MULTILINE)
            options = {each.replace("-", "_") for each in listed} - {"help", "json", "report", "verbose"}
            self.assertEqual(set(inspect.signature(function).parameters) - {"inputs"}, options)

    @unittest.skipIf(sys.version_info < (3, 10), "this Python cannot evaluate the annotations")
    def test_the_types_are_those_of_the_reports(self):
        exported = tracemend.export("traces", "out/run", fix="auto", target="astra-sim")
        listed = tracemend.collectives("traces", fix="auto")
        rank = tracemend.check("traces")["ranks"][0]
        for kind, value in [
            (report.Report, exported),
            (report.Rank, rank),
            (report.Iteration, rank["iterations"][0]),
            (report.Problem, rank["problems"][0]),
            (report.Collectives, listed),
            (report.Transfer, listed["collectives"][0]),
        ]:
            hints = typing.get_type_hints(kind)
            self.assertEqual(set(hints), set(value), kind)
            for key, hint in hints.items():
                if hint in (int, str, bool):
                    self.assertIsInstance(value[key], hint, key)

    def test_neither_torch_nor_protobuf_is_imported(self):
        self.assertFalse({"torch", "google.protobuf"} & set(sys.modules))


if __name__ == "__main__":
    unittest.main()
