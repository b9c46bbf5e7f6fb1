"""A small training loop under the capture script, which test_capture.py runs in a process of its own."""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

import torch
from torch.utils.data import DataLoader, TensorDataset
from tracemend_capture import Capture


def batches(workers: int, per_epoch: int, total: int) -> Iterator[list[torch.Tensor]]:
    """Each epoch forks its workers anew."""
    data = TensorDataset(torch.randn(4 * per_epoch, 8), torch.randn(4 * per_epoch, 1))
    loader = DataLoader(data, batch_size=4, num_workers=workers, multiprocessing_context="fork" if workers else None)
    for _ in range(total // per_epoch):
        yield from loader


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--skip", type=int, default=2)
    parser.add_argument("--workers", type=int, default=0)
    parser.add_argument("--per-epoch", type=int, default=8)
    parser.add_argument("--total", type=int, default=8)
    parser.add_argument("--fail-at", type=int)
    parser.add_argument("--rank", type=int, help="be this one of two Gloo ranks")
    parser.add_argument("--subgroup", action="store_true", help="reduce the gradients in a second group")
    options = parser.parse_args()

    model: torch.nn.Module = torch.nn.Sequential(torch.nn.Linear(8, 16), torch.nn.ReLU(), torch.nn.Linear(16, 1))
    if options.rank is not None:
        os.environ["GLOO_SOCKET_IFNAME"] = "lo"
        store = torch.distributed.FileStore(str(options.folder.parent / "store"), 2)
        torch.distributed.init_process_group(
            "gloo", store=store, rank=options.rank, world_size=2, timeout=timedelta(minutes=3)
        )
        group = torch.distributed.new_group([0, 1]) if options.subgroup else None
        model = torch.nn.parallel.DistributedDataParallel(model, process_group=group)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)

    with Capture(options.folder, skip=options.skip, steps=3) as capture:
        for step, (inputs, targets) in enumerate(batches(options.workers, options.per_epoch, options.total)):
            optimizer.zero_grad()
            loss = torch.nn.functional.mse_loss(model(inputs), targets)
            if step == options.fail_at:
                raise RuntimeError("the step failed")
            loss.backward()
            optimizer.step()
            capture.step()

    if options.rank is not None:
        torch.distributed.barrier()
        torch.distributed.destroy_process_group()


if __name__ == "__main__":
    main()
