#!/usr/bin/env python3
"""Record one training step of a small transformer and of a small CNN, with PyTorch's own count of its operations.

usage: record_counted.py FOLDER
"""

from __future__ import annotations

import gzip
import sys
from pathlib import Path

import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "resources"))
from tracemend_capture import Capture  # noqa: E402


def record(folder: Path, model: nn.Module, batch: torch.Tensor) -> None:
    with Capture(folder, skip=0, steps=1) as capture:
        model(batch).sum().backward()
        capture.step()
    for trace in folder.glob("*.json"):
        trace.with_suffix(".json.gz").write_bytes(gzip.compress(trace.read_bytes(), mtime=0))
        trace.unlink()

    with FlopCounterMode(display=False) as counter:
        model(batch).sum().backward()
    (folder / "operations.txt").write_text(f"{counter.get_total_flops()}\n")


def main() -> None:
    folder = Path(sys.argv[1])
    layer = nn.TransformerEncoderLayer(32, 4, 64, dropout=0.0, batch_first=True)
    with sdpa_kernel(SDPBackend.MATH):  # the counter has no formula for the CPU's fused attention
        record(folder / "transformer", layer, torch.ones(2, 10, 32))
    convolutions = (nn.Conv2d(3, 8, 3, padding=1), nn.ReLU(), nn.Conv2d(8, 16, 3, stride=2), nn.Flatten())
    record(folder / "cnn", nn.Sequential(*convolutions, nn.Linear(16 * 7 * 7, 10)), torch.ones(2, 3, 16, 16))


if __name__ == "__main__":
    main()
