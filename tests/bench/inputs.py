"""The benchmark's inputs: repeats of a real ResNet capture, and synthetic variations of them.

Where that capture is absent, a wholly synthetic pair of about that size takes its place.
Each function makes its folder once, so a second run with the same work folder skips that.
"""

from __future__ import annotations

import json
import mmap
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Callable

import synthetic_pair

ROOT = Path(__file__).resolve().parents[2]
REPEAT = ROOT / "tests/tools/repeat_pair.py"
PUBLIC = ROOT.parent / "shared/traces/public"
HAS_CAPTURE = (PUBLIC / "resnet-two-runs").is_dir()
FILES = ("host.json", "device.json")
Edit = Callable[[bytes], bytes]


@contextmanager
def making(folder: Path) -> Iterator[Path]:
    """A folder that gets its name only once it is complete."""
    draft = folder.with_name(folder.name + ".part")
    draft.mkdir(parents=True, exist_ok=True)
    yield draft
    draft.rename(folder)


def describe_source() -> str:
    if HAS_CAPTURE:
        return "Inputs: copies of the public ResNet capture in ../shared."
    return "Inputs: a synthetic pair, since the public ResNet capture is not in ../shared. Figures for the two differ."


def repeats(work: Path, copies: int) -> Path:
    """A pair in which one kernel, half way through, has lost its time."""
    folder = work / (f"{copies}-copies" if HAS_CAPTURE else f"{copies}-synthetic-copies")
    if not folder.exists():
        with making(folder) as draft:
            if HAS_CAPTURE:
                subprocess.run([sys.executable, "-B", REPEAT, str(copies), draft], check=True)
            else:
                synthetic_pair.write(draft, copies)
            with (draft / "device.json").open("r+b") as file, mmap.mmap(file.fileno(), 0) as text:
                start = text.find(b'"ts": ', text.find(b'"cat": "kernel"', len(text) // 2)) + len(b'"ts": ')
                end = text.find(b",", start)
                text[start:end] = b"0".ljust(end - start)
    return folder


def edited(pair: Path, name: str, host: Edit = bytes, device: Edit = bytes) -> Path:
    folder = pair.with_name(f"{pair.name}-{name}")
    if not folder.exists():
        with making(folder) as draft:
            for file, edit in zip(FILES, (host, device)):
                (draft / file).write_bytes(edit((pair / file).read_bytes()))
    return folder


def gzipped(pair: Path) -> Path:
    folder = pair.with_name(f"{pair.name}-gzip")
    if not folder.exists():
        with making(folder) as draft:
            for file in FILES:
                with (draft / f"{file}.gz").open("wb") as packed:
                    subprocess.run(["gzip", "-c", pair / file], stdout=packed, check=True)
    return folder


def without_ids(pair: Path) -> Path:
    return edited(pair, "no-ids", device=lambda text: text.replace(b'"Record function id"', b'"Unused"'))


def damaged(pair: Path) -> Path:
    """A name with unescaped quotes in one record of a hundred, so that hardly a chunk is sound."""

    def add_quotes(text: bytes) -> bytes:
        return text.replace(b'"name": "aten::conv2d"', b'"name": "my "best" layer"')

    return edited(pair, "damaged", add_quotes, add_quotes)


def forked(pair: Path) -> Path:
    """Every 500 records, 50 of a loader's worker that have the ids of the traced process."""

    def interleave(text: bytes) -> bytes:
        records = text.split(b"\n    },")
        for end in range(len(records) // 500 * 500 - 500, 0, -500):
            block = records[end - 50 : end]
            records[end:end] = [re.sub(rb'"name": "[^"]*"', b'"name": "aten::stack"', each, count=1) for each in block]
        return b"\n    },".join(records)

    return edited(pair, "forked", host=interleave)


def ranks(pair: Path, count: int) -> Path:
    """The pair as each rank of a run."""
    folder = pair.with_name(f"{pair.name}-{count}-ranks")
    if not folder.exists():
        host, device = ((pair / file).read_bytes() for file in FILES)
        pid = re.findall(rb'"pid": (\d+)', host)[0]
        with making(folder) as draft:
            for rank in range(count):
                own = b"%d" % (int(pid) + rank)
                place = b'"rank": %d, "world_size": %d' % (rank, count)
                (draft / f"host.{rank}.json").write_bytes(host.replace(pid, own, 1))
                renamed = device.replace(b'"pid": ' + pid, b'"pid": ' + own)
                (draft / f"device.{rank}.json").write_bytes(renamed.replace(b'"rank": 0, "world_size": 2', place, 1))
    return folder


def all_reduces(work: Path, recorded: int, world: int, count: int) -> Path:
    """Synthetic device traces of the first ranks of a job that only communicates."""
    folder = work / f"{recorded}-of-{world}-ranks-{count}-all-reduces"
    if folder.exists():
        return folder

    def event(category: str, name: str, start: int, duration: int, arguments: dict[str, object]) -> dict[str, object]:
        pid, tid = (0, 20) if category == "kernel" else (100, 100)
        place = {"pid": pid, "tid": tid, "ts": 1_000_000 + start, "dur": duration}
        return {"ph": "X", "cat": category, "name": name, **place, "args": arguments}

    events = [event("user_annotation", "ProfilerStep#1", 0, 100 * count + 10, {})]
    sizes = {"Collective name": "allreduce", "dtype": "Float", "In msg nelems": 262144, "Process Group Name": "0"}
    for nth in range(count):
        start = 100 * nth
        link: dict[str, object] = {"correlation": nth + 1}
        events.append(event("user_annotation", "nccl:all_reduce", start + 1, 20, {}))
        events.append(event("cuda_runtime", "cudaLaunchKernel", start + 5, 5, link))
        events.append(event("kernel", "ncclDevKernel_AllReduce_Sum_f32_RING_LL", start + 15, 70, {**link, **sizes}))
    with making(folder) as draft:
        for rank in range(recorded):
            trace = {"distributedInfo": {"backend": "nccl", "rank": rank, "world_size": world}, "traceEvents": events}
            (draft / f"device.{rank}.json").write_text(json.dumps(trace))
    return folder
