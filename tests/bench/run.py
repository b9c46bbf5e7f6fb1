#!/usr/bin/env python3
"""Measure the release build on pairs of growing size, and print the figures as a table.

Each PAIR is a folder with host.json and device.json. The first is also loaded with Python's json module, as the
baseline, and is compressed and exported to linked JSON and to an ET to measure those inputs.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BIN = Path(__file__).resolve().parents[2] / "build/release/bin"
CLI = BIN / "tracemend-cli"
FILES = ("host.json", "device.json")
LOAD = "import json, sys; traces = [json.load(open(name)) for name in sys.argv[1:]]"


def measure(*command: str | Path, runs: int = 1) -> tuple[float, int]:
    """The least wall time of a command, in seconds, and its peak resident bytes."""
    results = []
    for _ in range(runs):
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            sys.exit(f"{command[0]} failed")
        results.append((time.perf_counter() - start, usage.ru_maxrss * 1024))
    return min(results)


def export(source: Path, scratch: Path, runs: int) -> tuple[float, int]:
    return measure(CLI, "export", source, "-o", scratch / "out.et", runs=runs)


def row(what: str, figure: str) -> None:
    print(f"| {what} | {figure} |", flush=True)


def compare_inputs(pair: Path, scratch: Path, seconds: float, size: int) -> None:
    host, device = (pair / name for name in FILES)
    baseline, _ = measure(sys.executable, "-c", LOAD, host, device)
    row(
        "Python's `json.load` of the first pair",
        f"{baseline:.1f} s, or {baseline / seconds:.1f} times the export",
    )

    linked, et = scratch / "linked.json", (scratch / "out.et").rename(scratch / "pair.et")
    measure(CLI, "link", "--chakra-host-trace", host, "--chakra-device-trace", device, "--output-file", linked)
    for name, source in (("Linked JSON", linked), ("ET", et)):
        taken, peak = export(source, scratch, 2)
        own = source.stat().st_size
        row(f"{name} as input", f"{taken / own / (seconds / size):.1f} times the time a byte; memory {peak / own:.0%}")

    packed, bare = scratch / "gzip", scratch / "no-ids"
    for folder in (packed, bare):
        folder.mkdir()
    for name in FILES:
        with (packed / name).open("wb") as file:
            subprocess.run(["gzip", "-c", pair / name], stdout=file, check=True)
    inflate, _ = measure("gzip", "-dc", *(packed / name for name in FILES), runs=2)
    row("gzip input", f"{export(packed, scratch, 2)[0] / inflate:.1f} times `gzip -dc`")
    (bare / "host.json").symlink_to(host.resolve())
    (bare / "device.json").write_bytes(device.read_bytes().replace(b'"Record function id"', b'"Unused"'))
    row("No record function ids", f"{export(bare, scratch, 2)[0] / seconds:.1f} times the sound pair's time")


def use_window(pair: Path, size: int) -> None:
    environment = {**os.environ, "QT_QPA_PLATFORM": "offscreen"}
    done = subprocess.run([BIN / "window-bench", pair], capture_output=True, check=True, env=environment)
    figures = json.loads(done.stdout)
    row(
        f"Window, {size / 1e9:.2f} GB",
        f"opens in {figures['open_ms'] / 1000:.1f} s; 99% of frames within {figures['frame_p99_ms']:.0f} ms; "
        f"selection {figures['select_ms']:.0f} ms; repair or undo {figures['repair_ms']:.0f} ms; "
        f"longest stall {figures['stall_ms']} ms; memory {figures['peak_bytes'] / size:.0%}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pairs", nargs="+", type=Path, metavar="PAIR")
    print("| Measure | Figure |\n|---|---|")
    first: tuple[float, int] | None = None
    for pair in parser.parse_args().pairs:
        size = sum((pair / name).stat().st_size for name in FILES)
        with tempfile.TemporaryDirectory() as folder:
            seconds, peak = export(pair, Path(folder), 1 if first else 3)
            growth = (
                f"; {seconds / size / (first[0] / first[1]):.2f} times the first pair's time a byte" if first else ""
            )
            row(f"Export, {size / 1e9:.2f} GB", f"{seconds:.2f} s; memory {peak / size:.0%} of the input{growth}")
            if first:
                use_window(pair, size)
            else:
                compare_inputs(pair, Path(folder), seconds, size)
                first = (seconds, size)


if __name__ == "__main__":
    main()
