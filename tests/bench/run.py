#!/usr/bin/env python3
"""Measure the release build, and print each figure beside its target as a Markdown table.

Its inputs take 5 GB, and 25 GB with --large. It makes them from a public capture in ../shared, or else from a
synthetic one, and says which.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any, Callable, NamedTuple

import inputs

BIN = Path(__file__).resolve().parents[2] / "build/release/bin"
CLI = BIN / "tracemend-cli"
LOAD = "import json, sys; traces = [json.load(open(name)) for name in sys.argv[1:]]"


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    user_seconds: float
    peak_bytes: int


def files_of(source: Path) -> list[Path]:
    return sorted(source.iterdir()) if source.is_dir() else [source]


def size_of(source: Path) -> int:
    return sum(file.stat().st_size for file in files_of(source))


def make(recipe: Callable[..., Path], *arguments: object) -> Path:
    """In a process of its own, since a child inherits the peak memory of the process that starts it."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(recipe, *arguments).result()


def measure(*command: str | Path, runs: int = 1) -> Usage:
    """The quickest of some runs."""
    results = []
    for _ in range(runs):
        start = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
        if status != 0:
            sys.exit(f"this failed: {' '.join(map(str, command))}")
        seconds = time.perf_counter() - start
        results.append(Usage(seconds, usage.ru_utime + usage.ru_stime, usage.ru_utime, usage.ru_maxrss * 1024))
    return min(results)


def figures_of(program: str, *arguments: str | Path) -> Any:
    environment = {**os.environ, "QT_QPA_PLATFORM": "offscreen"}
    done = subprocess.run([BIN / program, *arguments], capture_output=True, text=True, env=environment)
    if done.returncode != 0:
        sys.exit(f"{program} failed:\n{done.stderr}")
    return json.loads(done.stdout)


def row(what: str, target: str, figure: str, met: bool | None = None) -> None:
    print(f"| {what} | {target} | {figure} | {'' if met is None else 'yes' if met else '**no**'} |", flush=True)


def ratio_row(what: str, limit: float, ratio: float) -> None:
    row(what, f"{limit:g}×", f"{ratio:.2f}×", ratio <= limit)


def time_row(what: str, limit: float | None, milliseconds: float) -> None:
    figure = f"{milliseconds:.0f} ms" if milliseconds < 1000 else f"{milliseconds / 1000:.1f} s"
    row(what, f"{limit:g} ms" if limit else "", figure, milliseconds <= limit if limit else None)


def memory_row(what: str, limit: float, peak: float, size: int) -> None:
    row(what, f"{limit:.0%}", f"{peak / size:.1%}, {peak / 1e6:,.0f} MB", peak / size <= limit)


class Benchmark:
    def __init__(self, work: Path, out: Path) -> None:
        self.work, self.out = work, out
        self.pair = make(inputs.repeats, work, 10)
        self.sound = self.export(self.pair, runs=7)

    def export(self, source: Path, *options: str, runs: int = 3) -> Usage:
        results = []
        for _ in range(runs):
            (self.out / "out.et").unlink(missing_ok=True)  # replacing a file makes the file system wait for the disk
            results.append(measure(CLI, "export", source, *options, "-o", self.out / "out.et"))
        return min(results)

    def baselines(self) -> None:
        size = size_of(self.pair)
        python = measure(sys.executable, "-c", LOAD, *files_of(self.pair), runs=2).seconds
        time_row(f"Python's `json.load`, 10 copies ({size / 1e6:.0f} MB)", None, python * 1000)
        time_row("Bare simdjson pass, one core, text in memory", None, figures_of("core-bench", "parse", self.pair))
        speed = python / self.sound.seconds
        row("Export, against `json.load`", "20× faster", f"{speed:.1f}×, {self.sound.seconds:.2f} s", speed >= 20)

    def variations(self) -> None:
        for name, recipe in (("No ids", inputs.without_ids), ("Damaged", inputs.damaged), ("Forked", inputs.forked)):
            taken = self.export(make(recipe, self.pair), "--fix", "auto", runs=5).seconds
            ratio_row(f"{name}, against the sound pair", 2, taken / self.sound.seconds)
        packed = make(inputs.gzipped, self.pair)
        inflate = measure("gzip", "-dc", *files_of(packed), runs=3).seconds
        ratio_row("gzip input, against `gzip -dc`", 1.5, self.export(packed).seconds / inflate)
        time_row("gzip input, slowest of 50 dumps", 100, figures_of("core-bench", "dump", packed))

    def growth(self, copies: int, memory: float) -> Usage:
        pair = make(inputs.repeats, self.work, copies)
        small: list[Usage] = []
        large: list[Usage] = []
        for _ in range(3):  # in turns, since a machine's speed drifts
            small += [self.export(self.pair, runs=1) for _ in range(5)]
            large.append(self.export(pair, runs=1))
        size, usage = size_of(pair), sorted(large)[1]

        def growth_of(field: Callable[[Usage], float]) -> float:
            return median(map(field, large)) / size / (median(map(field, small)) / size_of(self.pair))

        time_row(f"Export, {copies} copies ({size / 1e9:.1f} GB)", None, usage.seconds * 1000)
        ratio_row("… processor time a byte, against 10 copies", 1.3, growth_of(lambda run: run.cpu_seconds))
        row("… the same without the kernel's share", "", f"{growth_of(lambda run: run.user_seconds):.2f}×")
        row("… wall time a byte, with disk waits", "", f"{growth_of(lambda run: run.seconds):.2f}×")
        memory_row("… peak memory", memory, max(run.peak_bytes for run in large), size)
        return min(large)

    def other_inputs(self, usage: Usage) -> None:
        pair = make(inputs.repeats, self.work, 50)
        linked, et = self.out / "linked.json", (self.out / "out.et").rename(self.out / "pair.et")
        host, device = (pair / name for name in inputs.FILES)
        measure(CLI, "link", "--chakra-host-trace", host, "--chakra-device-trace", device, "--output-file", linked)
        for name, source in (("Linked JSON", linked), ("ET", et)):
            own, size = self.export(source), size_of(source)
            slowness = own.seconds / size / (usage.seconds / size_of(pair))
            ratio_row(f"{name} of 50 copies ({size / 1e6:.0f} MB), time a byte against the pair", 2, slowness)
            memory_row("… peak memory", 0.3, own.peak_bytes, size)
            used = figures_of("window-bench", source, "repair")
            time_row("… in the window: the slowest kind of repair or undo", 100, max(used["repair_ms"].values()))
            memory_row("… in the window: peak memory", 0.3, used["peak_bytes"], size)
            source.unlink()

    def window(self, copies: int, memory: float) -> None:
        pair = make(inputs.repeats, self.work, copies)
        used = figures_of("window-bench", pair, "browse", "repair", "settle", f"export={self.out / 'window'}", "shift")
        limit = 100 if copies <= 50 else None
        time_row(f"Window, {copies} copies: open", None, used["open_ms"])
        time_row("… 99% of timeline frames", 16, used["frame_p99_ms"])
        time_row("… selecting, until the graph is drawn", 500, used["select_ms"])
        for name, taken in sorted(used["repair_ms"].items(), key=lambda item: float(item[1])):
            time_row(f"… repair or undo: {name}", limit, taken)
        time_row("… repairing the planted problem", limit, used["suggestion_ms"])
        time_row("… exporting all", None, used["export_whole_ms"])
        time_row("… trimming to one iteration, and exporting that", None, used["trim_ms"] + used["export_trimmed_ms"])
        memory_row("… peak memory up to here", memory, used["peak_bytes_before_shift"], size_of(pair))
        time_row("… shifting the clock, which moves every device op", limit, used["shift_ms"])
        memory_row("… peak memory with that", memory, used["peak_bytes"], size_of(pair))
        time_row("… longest stall of the UI thread in all of this", 100, used["stall_ms"])
        time_row("… cancel, until the work has stopped", 500, figures_of("core-bench", "cancel", pair))

    def millions(self) -> None:
        cases = (
            (make(inputs.with_million_unlinked, self.pair), ["settle"]),
            (make(inputs.repeats, self.work, 50), ["cycle", "settle"]),
        )
        for source, steps in cases:
            used = figures_of("window-bench", source, *steps)
            time_row(f"“{used['problem'].split(':')[0]}”: selecting", 500, used["problem_ms"])
            time_row("… 99% of timeline frames", 16, used["problem_frame_p99_ms"])
            time_row("… applying the suggestion", 100, used["suggestion_ms"])
            time_row("… undoing that", 100, used["undo_ms"])
            time_row("… longest stall of the UI thread", 100, used["stall_ms"])

    def ranks(self) -> None:
        one = make(inputs.repeats, self.work, 1)
        few, many = (make(inputs.ranks, one, count) for count in (8, 64))
        programs: dict[str, Callable[[Path], float]] = {
            "export": lambda run: measure(CLI, "export", run, "--fix", "auto", "-o", self.out / "rank").peak_bytes,
            "window": lambda run: float(figures_of("window-bench", run)["peak_bytes"]),
        }
        for name, peak in programs.items():
            row(f"Peak memory with 8 and 64 ranks: {name}", "", f"{peak(few) / 1e6:.0f} and {peak(many) / 1e6:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--large", action="store_true", help="also measure 600 copies, which are 13 GB")
    parser.add_argument("--work", type=Path, help="keep the inputs in this folder, and use those that are there")
    options = parser.parse_args()
    print(inputs.describe_source(), end="\n\n", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(options.work or Path(scratch), Path(scratch))
        print("| Measure | Target | Figure | Met |\n|---|---|---|---|")
        benchmark.baselines()
        benchmark.variations()
        benchmark.other_inputs(benchmark.growth(50, 0.3))
        benchmark.window(50, 0.3)
        benchmark.millions()
        benchmark.ranks()
        if options.large:
            benchmark.growth(600, 0.25)
            (Path(scratch) / "out.et").unlink()
            benchmark.window(600, 0.25)


if __name__ == "__main__":
    main()
