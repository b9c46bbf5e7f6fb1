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


def ratio_row(what: str, limit: float, own: Usage, baseline: Usage) -> None:
    ratio = own.seconds / baseline.seconds
    figure = f"{ratio:.2f} times: {own.seconds:.2f} s and {baseline.seconds:.2f} s"
    row(what, f"{limit:g} times as long", figure, ratio <= limit)


def cold(source: Path, run: Callable[[], Usage]) -> Usage:
    """Runs with none of the files in the page cache."""
    for path in files_of(source):
        with path.open("rb") as file:
            os.fdatasync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return run()


def open_window(source: Path) -> Usage:
    figures = figures_of("window-bench", source)
    return Usage(figures["open_ms"] / 1000, 0, figures["peak_bytes"])


class Benchmark:
    def __init__(self, work: Path, out: Path, copies: int) -> None:
        self.work, self.out = work, out
        self.pair = make(inputs.repeats, work, 10)
        self.large = make(inputs.repeats, work, copies)
        self.large_name = f"{size_of(self.large) / 1e9:.1f} GB"
        self.middle = str(copies)  # of three iterations a copy

    def export(self, source: Path, *options: str) -> Usage:
        usage = measure(CLI, "export", source, *options, "--fix", "auto", "-o", self.out / "run")
        for written in self.out.iterdir():
            written.unlink()  # replacing a file would make the file system wait for the disk
        return usage

    def one_iteration(self) -> None:
        runs: list[Callable[[], Usage]] = [
            partial(measure, "cat", *files_of(self.large)),
            partial(self.export, self.large, "--iterations", self.middle),
            partial(open_window, self.large),
        ]
        runs[0]()  # fills the page cache
        cat, export, window = in_turns(*runs)
        ratio_row(f"One iteration of {self.large_name} exported, against `cat`", 3, export, cat)
        row("… peak memory", "300 MB", f"{export.peak_bytes / 1e6:.0f} MB", export.peak_bytes <= 300e6)
        ratio_row("The window usable on it, against `cat`", 4, window, cat)
        cat, export, window = in_turns(*(partial(cold, self.large, run) for run in runs), turns=1)
        ratio_row("… the export from a cold disk, against a cold `cat`", 3, export, cat)
        ratio_row("… the window from a cold disk", 4, window, cat)

    def from_gzip(self) -> None:
        packed = make(inputs.gzipped, self.large)
        gzip, export, window = in_turns(
            partial(measure, "gzip", "-dc", *files_of(packed)),
            partial(self.export, packed, "--iterations", self.middle),
            partial(open_window, packed),
            turns=3,
        )
        ratio_row("… the export from gzip, against `gzip -dc`", 0.3, export, gzip)
        ratio_row("… the window from gzip", 0.3, window, gzip)

    def in_window(self) -> None:
        used = figures_of("window-bench", self.large, "iterations", "repair", "check", "browse", "views")
        time_row("Another iteration shown", 300, used["iteration_ms"])
        time_row("A repair shown, of the slowest kind", 100, max(used["repair_ms"].values()))
        time_row("99% of frames", 16, max(used["frame_p99_ms"], used["views_frame_p99_ms"]))
        time_row("A selection, in all views", 500, used["select_ms"])
        figure = f"{used['check_ms'] / 1000:.0f} s, in {used['peak_bytes'] / size_of(self.large):.0%} of the input"
        row("The whole capture checked in the background", "", figure)

    def whole_exports(self) -> None:
        python, export, simulated = in_turns(
            partial(measure, sys.executable, "-c", LOAD, *files_of(self.pair)),
            partial(self.export, self.pair),
            partial(self.export, self.pair, "--target", "astra-sim"),
        )
        speed = python.seconds / export.seconds
        what = f"Whole export of {size_of(self.pair) / 1e6:.0f} MB, against `json.load`"
        row(
            what,
            "15 times as fast",
            f"{speed:.1f} times: {export.seconds:.2f} s and {python.seconds:.1f} s",
            speed >= 15,
        )
        row(
            "… a bare simdjson pass, in memory, on one core",
            "",
            f"{figures_of('core-bench', 'parse', self.pair):.0f} ms",
        )
        ratio_row("… for ASTRA-sim, against the plain export", 1.3, simulated, export)
        sources = [self.pair] + [make(each, self.pair) for each in (inputs.without_ids, inputs.damaged, inputs.forked)]
        sound, *others = in_turns(*(partial(self.export, source) for source in sources))
        ratio_row("… the slowest with no ids, damaged or forked, against the sound one", 2, max(others), sound)
        export = self.export(self.large)
        share = export.peak_bytes / size_of(self.large)
        what = f"Whole export of {self.large_name}, in {export.seconds:.0f} s: peak memory"
        row(what, "20% of the input", f"{share:.1%}: {export.peak_bytes / 1e6:,.0f} MB", share <= 0.2)

    def ranks(self) -> None:
        if (job := inputs.PUBLIC / "nanogpt-8-ranks").is_dir():
            (usage,) = in_turns(partial(self.export, job, "--threads", "2"))
            cores = usage.cpu_seconds / usage.seconds
            row(
                "Cores in use on `nanogpt-8-ranks`, of 2",
                "1.7",
                f"{cores:.2f}, for {usage.seconds:.2f} s",
                cores >= 1.7,
            )
        used = figures_of("window-bench", make(inputs.ranks, make(inputs.repeats, self.work, 1), 64), "check", "views")
        time_row("The window on a job of 64 ranks: 99% of frames", 16, used["views_frame_p99_ms"])

    def growth(self) -> None:
        def job(recorded: int, world: int, collectives: int) -> Path:
            return make(inputs.all_reduces, self.work, recorded, world, collectives)

        def check(source: Path, *options: str) -> Callable[[], Usage]:
            return partial(measure, CLI, "check", source, *options)

        fill = ("--target", "astra-sim", "--fix", "auto")
        cases: list[tuple[str, Callable[[], Usage], Callable[[], Usage]]] = [
            (
                "Filling 102,400 ranks, against 10,240",
                check(job(1, 10_240, 4), *fill),
                check(job(1, 102_400, 4), *fill),
            ),
            (
                "Filling 1,024 ranks with 10,000 collectives, against 1,000",
                check(job(1, 1024, 1000), *fill),
                check(job(1, 1024, 10_000), *fill),
            ),
            ("Checking 4,100 ranks, against 410", check(job(410, 410, 20)), check(job(4100, 4100, 20))),
            (
                "Exporting for 5,120 ranks, against 512",
                partial(self.export, job(2, 2, 20), "--world-size", "512"),
                partial(self.export, job(2, 2, 20), "--world-size", "5120"),
            ),
        ]
        for what, small, large in cases:
            ratio_row(what, 15, *in_turns(large, small, turns=3))

    def cancel(self) -> None:
        pair = make(inputs.repeats, self.work, 50)
        waits = [figures_of("core-bench", "cancel", make(each, pair)) for each in (inputs.damaged, inputs.forked)]
        waits.append(figures_of("core-bench", "cancel-cycle", pair))
        time_row(f"Cancel on {size_of(pair) / 1e9:.1f} GB that is damaged, forked or cyclic", 500, max(waits))


PARTS = ("one_iteration", "from_gzip", "in_window", "whole_exports", "ranks", "growth", "cancel")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--large", action="store_true", help="take 600 copies, which are 13 GB, in place of 50")
    parser.add_argument("--work", type=Path, help="keep the inputs in this folder, and use those that are there")
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS, help="measure only these")
    options = parser.parse_args()
    build_benchmarks()
    print(inputs.describe_source(), end="\n\n", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(options.work or Path(scratch), Path(scratch) / "out", 600 if options.large else 50)
        print("| Measure | Target | Figure | Met |\n|---|---|---|---|")
        for part in options.only:
            getattr(benchmark, part)()


if __name__ == "__main__":
    main()
