"""Record a host trace and a device trace that Tracemend links cleanly.

    from tracemend_capture import Capture

    with Capture("traces", skip=5, steps=3) as capture:
        for batch in loader:
            train_step(batch)
            capture.step()

Every rank writes ``host.<rank>.json`` and ``device.<rank>.json``. Both cover the same whole steps, once.
An earlier capture in the folder is first moved into a subfolder, such as ``earlier-1``.
"""

from __future__ import annotations

import itertools
import os
import re
import time
import warnings
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import Any

import torch
from torch.profiler import ExecutionTraceObserver, ProfilerActivity, profile, record_function


class Capture:
    """Records ``steps`` steps of a loop, after ``skip`` steps of warm-up. Call :meth:`step` as each one ends."""

    _recording: Capture | None = None

    def __init__(self, folder: str | os.PathLike[str], *, skip: int = 5, steps: int = 3) -> None:
        if skip < 0 or steps < 1:
            raise ValueError("skip must be at least 0, and steps at least 1")
        self._folder = Path(folder)
        self._first = skip
        self._end = skip + steps
        self._step = 0
        self._warming: profile | None = None
        self._observer: ExecutionTraceObserver | None = None
        self._host_path = self._folder
        self._traces = ExitStack()  # undoes _start() in reverse, and goes on past an exception
        self._mark = ExitStack()

    def __enter__(self) -> Capture:
        self._folder.mkdir(parents=True, exist_ok=True)
        self._begin_step()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._stop()
        if kind is None and self._step < self._end:
            recorded = max(self._step - self._first, 0)
            warnings.warn(f"the loop ended after {recorded} of {self._end - self._first} steps to record", stacklevel=2)

    def step(self) -> None:
        """Marks the end of a step."""
        self._mark.close()
        self._step += 1
        self._begin_step()

    def _begin_step(self) -> None:
        if self._step == self._first - 1:
            self._warming = _prepare_profiler()  # so that its start-up falls in a step that is not recorded
        elif self._step == self._first:
            self._start()
        elif self._step == self._end:
            self._stop()
        if Capture._recording is self:
            self._mark.enter_context(record_function(f"ProfilerStep#{self._step}"))

    def _start(self) -> None:
        distributed = torch.distributed.is_available() and torch.distributed.is_initialized()
        rank = torch.distributed.get_rank() if distributed else int(os.environ.get("RANK", "0"))
        self._move_earlier_capture(rank, distributed)
        self._host_path = self._folder / f"host.{rank}.json"
        profiler = self._warming = self._warming or _prepare_profiler()
        _synchronize()  # so that no kernel of an earlier step is recorded without its launch

        self._observer = ExecutionTraceObserver()
        self._observer.register_callback(str(self._host_path))
        self._traces.callback(self._observer.unregister_callback)  # stop() alone leaves the file unfinished
        profiler.start_trace()
        self._warming = None
        self._traces.callback(profiler.export_chrome_trace, str(self._folder / f"device.{rank}.json"))
        self._traces.callback(profiler.stop_trace)
        if distributed:
            _mark_groups(self._traces)
        self._observer.start()
        self._traces.callback(self._observer.stop)
        self._traces.callback(_synchronize)  # so that no launch is recorded without its kernel
        Capture._recording = self

    def _move_earlier_capture(self, rank: int, distributed: bool) -> None:
        """Moves this rank's earlier files away, and those of ranks that will not do so themselves.

        Another rank may be writing already. So its files are earlier ones only if it is not of this job, or if they
        are nearer in age to this rank's own earlier ones than to now.
        """
        ages = {}
        for path in self._folder.iterdir():
            if name := re.fullmatch(r"(?:host|device)\.(\d+)\.json(?:\.gz)?", path.name):
                with suppress(FileNotFoundError):  # another rank has just moved it
                    ages[path] = int(name[1]), path.stat().st_mtime
        own = [written for owner, written in ages.values() if owner == rank]
        ranks = torch.distributed.get_world_size() if distributed else int(os.environ.get("WORLD_SIZE", "0"))
        before = (max(own) + time.time()) / 2 if own else 0.0
        for path, (owner, written) in ages.items():
            if owner == rank or 0 < ranks <= owner or written < before:
                _move_into_subfolder(path)

    def _stop(self) -> None:
        if Capture._recording is self:
            Capture._recording = None
        if self._warming is not None:  # the only way out of the warm-up is through a trace, which is thrown away
            profiler, self._warming = self._warming, None
            profiler.start_trace()
            profiler.stop_trace()
        try:
            self._mark.close()
        finally:
            self._traces.close()

    @staticmethod
    def _leave_forked_child() -> None:
        """A forked worker inherits the observer, its open file and what it has not yet flushed."""
        capture, Capture._recording = Capture._recording, None
        if capture is None or capture._observer is None:
            return
        capture._observer.stop()
        trace = capture._host_path.stat()
        nowhere = os.open(os.devnull, os.O_WRONLY)
        for descriptor in map(int, os.listdir("/dev/fd")):
            try:
                if os.path.samestat(os.fstat(descriptor), trace):
                    os.dup2(nowhere, descriptor)
            except OSError:
                continue  # the descriptor that listed the folder, which is closed by now
        os.close(nowhere)


def _move_into_subfolder(path: Path) -> None:
    folders = (path.with_name(f"earlier-{number}") for number in itertools.count(1))
    folder = next(each for each in folders if not (each / path.name).exists())
    with suppress(FileNotFoundError):  # another rank has just moved it
        folder.mkdir(exist_ok=True)
        path.rename(folder / path.name)
        warnings.warn(f"an earlier capture was moved into {folder}", stacklevel=1)


def _synchronize() -> None:
    if torch.cuda.is_available() and torch.cuda.is_initialized():
        torch.cuda.synchronize()


def _mark_groups(undo: ExitStack) -> None:
    """Gloo does not record the group of a call, so this puts an annotation with its name into each one."""
    groups = torch.distributed.distributed_c10d._world.pg_map
    if len(groups) < 2 or all(backend == "nccl" for backend, _ in groups.values()):
        return
    if not hasattr(torch.distributed.ProcessGroup, "unbox"):
        warnings.warn("this PyTorch is too old for the capture to name Gloo's process groups", stacklevel=2)
        return

    library = torch.library.Library("c10d", "IMPL")
    undo.callback(library._destroy)
    later_keys = torch._C._dispatch_keyset_full_after(torch._C.DispatchKey.BackendSelect)

    def mark(operator: Any, keys: Any, *arguments: Any, **options: Any) -> Any:
        group = next(each for each in arguments if isinstance(each, torch.ScriptObject))
        with record_function(f"process_group:use {torch.distributed.ProcessGroup.unbox(group).group_name}"):
            pass
        return operator.redispatch(keys & later_keys, *arguments, **options)

    # Every call passes BackendSelect, also those that DDP and the functional collectives make from C++.
    for qualified in torch._C._dispatch_get_all_op_names():
        namespace, _, name = qualified.partition("::")
        if namespace == "c10d" and "." not in name:
            operator = getattr(torch.ops.c10d, name).default
            if "c10d.ProcessGroup" in str(operator._schema):
                library.impl(name, partial(mark, operator), "BackendSelect", with_keyset=True)


def _prepare_profiler() -> profile:
    if torch.cuda.is_available():
        profiler = profile(
            activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA],
            record_shapes=True,
            experimental_config=torch.profiler._ExperimentalConfig(enable_cuda_sync_events=True),
        )
    else:
        profiler = profile(activities=[ProfilerActivity.CPU], record_shapes=True)
    profiler.prepare_trace()
    return profiler


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=Capture._leave_forked_child)
