#!/usr/bin/env python3
"""Measure the release build, and print each figure beside its target as a Markdown table.

It needs 7 GB of disk, and 30 GB with --large. It makes its inputs from a public capture in ../shared, or else from a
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
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, Callable, NamedTuple

import inputs

BIN = Path(__file__).resolve().parents[2] / "build/release/bin"
CLI = BIN / "tracemend-cli"
LOAD = "import json, sys\nfor name in sys.argv[1:]: json.load(open(name))"  # one file at a time
TURNS = 5


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: float


def build_benchmarks() -> None:
    """They are no part of the usual build."""
    subprocess.run(["cmake", "--build", BIN.parent, "--target", "core-bench", "window-bench"], check=True)


def files_of(source: Path) -> list[Path]:
    return sorted(source.iterdir()) if source.is_dir() else [source]


def size_of(source: Path) -> int:
    return sum(file.stat().st_size for file in files_of(source))


def make(recipe: Callable[..., Path], *arguments: object) -> Path:
    """In a process of its own, since a child inherits the peak memory of the process that starts it."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(recipe, *arguments).result()


def measure(*command: str | Path) -> Usage:
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status != 0:
        sys.exit(f"this failed: {' '.join(map(str, command))}")
    return Usage(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


def in_turns(*runs: Callable[[], Usage], turns: int = TURNS) -> list[Usage]:
    """The medians of each. They take turns, since a machine's speed drifts."""
    rounds = [[run() for run in runs] for _ in range(turns)]
    return [Usage._make(median(values) for values in zip(*usages)) for usages in zip(*rounds)]


def figures_of(program: str, *arguments: str | Path) -> Any:
    environment = {**os.environ, "QT_QPA_PLATFORM": "offscreen"}
    done = subprocess.run([BIN / program, *arguments], capture_output=True, text=True, env=environment)
    if done.returncode != 0:
        sys.exit(f"{program} failed:\n{done.stderr}")
    return json.loads(done.stdout)


def row(what: str, target: str, figure: str, met: bool | None = None) -> None:
    print(f"| {what} | {target} | {figure} | {'' if met is None else 'yes' if met else '**no**'} |", flush=True)


def time_row(what: str, limit: float, milliseconds: float) -> None:
    row(what, f"{limit:,g} ms", f"{milliseconds:,.0f} ms", milliseconds <= limit)


def memory_row(what: str, peak: float, size: int) -> None:
    row(what, "22% of the input", f"{peak / size:.1%}, {peak / 1e6:,.0f} MB", peak / size <= 0.22)


class Benchmark:
    def __init__(self, work: Path, out: Path) -> None:
        self.work, self.out = work, out
        self.pair = make(inputs.repeats, work, 10)

    def export(self, source: Path, *options: str) -> Usage:
        usage = measure(CLI, "export", source, *options, "--fix", "auto", "-o", self.out / "run")
        for written in self.out.iterdir():
            written.unlink()  # replacing a file would make the file system wait for the disk
        return usage

    def against_python(self) -> float:
        """Returns the baseline's seconds for a byte."""
        size = size_of(self.pair)
        load = partial(measure, sys.executable, "-c", LOAD, *files_of(self.pair))
        python, export = in_turns(load, partial(self.export, self.pair))
        bare = figures_of("core-bench", "parse", self.pair) / 1000
        row(f"Python's `json.load` of {size / 1e6:.0f} MB", "", f"{python.seconds:.1f} s")
        row("A bare simdjson pass over the same, in memory, on one core", "", f"{bare:.2f} s")
        speed = python.seconds / export.seconds
        figure = f"{speed:.1f} times: {export.seconds:.2f} s, with {export.cpu_seconds:.2f} s of processor time"
        row("Its export, against `json.load`", "20 times as fast", figure, speed >= 20)
        return python.seconds / size

    def variations(self) -> None:
        sources = [self.pair] + [make(each, self.pair) for each in (inputs.without_ids, inputs.damaged, inputs.forked)]
        sound, *others = in_turns(*(partial(self.export, source) for source in sources))
        ratio = max(others).seconds / sound.seconds
        row("The slowest export with no ids, damaged or forked", "2 times as long", f"{ratio:.2f} times", ratio <= 2)

    def ranks(self) -> None:
        one = make(inputs.repeats, self.work, 1)
        job = make(inputs.ranks, one, 64)

        def one_by_one() -> Usage:
            files = ((job / f"host.{rank}.json", job / f"device.{rank}.json") for rank in range(64))
            usages = [self.export(host, str(device), "--rank", str(rank)) for rank, (host, device) in enumerate(files)]
            return Usage(*map(sum, zip(*usages)))

        whole, apart = in_turns(partial(self.export, job), one_by_one, turns=3)
        ratio = whole.seconds / apart.seconds
        figure = f"{ratio:.2f} times, in {whole.peak_bytes / 1e6:.0f} MB"
        row("A job of 64 ranks, against 64 runs of one", "1.2 times as long", figure, ratio <= 1.2)
        used = figures_of("window-bench", job, "views")
        figure = f"{used['views_frame_p99_ms']:.0f} ms, in {used['peak_bytes'] / 1e6:.0f} MB"
        row("The window on that job: 99% of frames", "16 ms", figure, used["views_frame_p99_ms"] <= 16)

    def large(self, copies: int, baseline: float) -> None:
        pair = make(inputs.repeats, self.work, copies)
        size = size_of(pair)
        name = f"{size / 1e9:.1f} GB"
        export = self.export(pair)
        memory_row(f"Exporting {name}, in {export.seconds:.0f} s: peak memory", export.peak_bytes, size)

        viewed = figures_of("window-bench", pair, "browse", "views")
        repaired = figures_of("window-bench", pair, "repair")
        seconds = median([viewed["open_ms"], repaired["open_ms"]]) / 1000
        speed = baseline * size / seconds
        figure = f"{speed:.0f} times: {seconds:.1f} s"
        row(f"Opening {name} in the window, against `json.load` a byte", "35 times as fast", figure, speed >= 35)
        time_row("… until the files, the ranks and a first iteration are shown", 3000, viewed["first_iteration_ms"])
        time_row("… 99% of frames", 16, max(viewed["frame_p99_ms"], viewed["views_frame_p99_ms"]))
        time_row("… a selection, in all views", 500, viewed["select_ms"])
        memory_row("… peak memory, with every view", viewed["peak_bytes"], size)
        quickest, *_, slowest = sorted(repaired["repair_ms"].values())
        figure = f"{quickest:,.0f} to {slowest:,.0f} ms, in {repaired['peak_bytes'] / size:.0%} of the input"
        row("… a local repair, by its kind", "300 ms", figure, slowest <= 300)
        time_row("… cancel", 500, figures_of("core-bench", "cancel", pair))

    def cancel(self) -> None:
        pair = make(inputs.repeats, self.work, 50)
        waits = [figures_of("core-bench", "cancel", make(each, pair)) for each in (inputs.damaged, inputs.forked)]
        waits.append(figures_of("core-bench", "cancel-cycle", pair))
        time_row(f"Cancel on {size_of(pair) / 1e9:.1f} GB that is damaged, forked or cyclic", 500, max(waits))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--large", action="store_true", help="take 600 copies, which are 13 GB, in place of 50")
    parser.add_argument("--work", type=Path, help="keep the inputs in this folder, and use those that are there")
    options = parser.parse_args()
    build_benchmarks()
    print(inputs.describe_source(), end="\n\n", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(options.work or Path(scratch), Path(scratch))
        print("| Measure | Target | Figure | Met |\n|---|---|---|---|")
        baseline = benchmark.against_python()
        benchmark.variations()
        benchmark.ranks()
        benchmark.large(600 if options.large else 50, baseline)
        benchmark.cancel()


if __name__ == "__main__":
    main()
